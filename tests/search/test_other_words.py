"""Finding a session by what it was about, and by words that are written another way."""

import pytest

from ccfind import History
from running import write_settings
from stores import START_MS
from stores.claude import Chat


@pytest.fixture(autouse=True)
def no_builder(home):
    write_settings("background_index = false")


def search(text, **options):
    notes = []
    with History(note=notes.append) as history:
        hits = history.search(text, **options)
    assert not [note for note in notes if note.startswith("no session has")]
    return [(hit.session.id, list(hit.missing)) for hit in hits]


@pytest.mark.parametrize(
    ("typed", "written"),
    [
        ("smoketest", "smoke test"),
        ("work tree", "worktree"),
        ("k8s", "Kubernetes"),
        ("creds", "credentials"),
        ("pull request", "PR"),
        ("colours", "color"),
    ],
)
def test_another_form_of_a_word_counts_as_the_word(home, typed, written):
    Chat(home, "wanted").user(f"look at the {written} now")
    Chat(home, "other").user("shuffle the cards")
    for all_words in (False, True):
        assert search(typed, all_words=all_words) == [("wanted", [])]


def test_the_word_as_typed_comes_before_its_other_form(home):
    Chat(home, "long").title("Database").user("the database")
    Chat(home, "typed").user("hello").tool("Bash", {}, "db")
    assert search("db") == [("typed", []), ("long", [])]


def test_a_synonym_orders_sessions_and_finds_none(home):
    Chat(home, "synonym").user("billing modal")
    Chat(home, "newer", start_ms=START_MS + 60_000).user("billing totals")
    Chat(home, "only a synonym").user("login popup")
    assert search("billing dialog") == [("synonym", ["dialog"]), ("newer", ["dialog"])]


def test_the_closing_reply_counts_for_more_than_an_earlier_one(home):
    said, other = "The webhook drops duplicates.", "The tests all pass."
    Chat(home, "closing").user("carry on").reply(other).reply(said)
    Chat(home, "passing", start_ms=START_MS + 60_000).user("carry on").reply(said).reply(other)
    assert search("duplicates webhook") == [("closing", []), ("passing", [])]


def test_so_does_the_reply_that_closes_an_earlier_turn(home):
    said, other = "The webhook drops duplicates.", "The tests all pass."
    Chat(home, "closing").user("carry on").reply(other).reply(said).user("thanks").reply("Bye.")
    passing = Chat(home, "passing", start_ms=START_MS + 60_000)
    passing.user("carry on").reply(said).reply(other).user("thanks").reply("Bye.")
    assert search("duplicates webhook") == [("closing", []), ("passing", [])]


def test_one_wrong_detail_does_not_sink_the_rest(home):
    Chat(home, "right").title("Stripe webhook retries").user("the stripe webhook retries twice")
    scattered = f"paypal {'filler ' * 900} webhook {'filler ' * 900} retries {'filler ' * 900} twice"
    Chat(home, "every word").user("list the files").tool("Bash", {}, scattered)
    assert search("paypal webhook retries twice") == [("right", ["paypal"]), ("every word", [])]
