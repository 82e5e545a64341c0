"""What makes one key after another quick must not change an answer."""

import pytest

from ccfind import History
from running import ccfind, write_settings
from stores.claude import Chat


@pytest.fixture(autouse=True)
def no_builder(home):
    write_settings("background_index = false")


def found(history, text, **how):
    return {hit.session.id: list(hit.missing) for hit in history.search(text, **how)}


def test_a_rough_search_skips_tool_text_and_claims_no_word_to_be_missing(home):
    Chat(home, "said").user("the webhook").tool("Bash", {}, "timeout")
    Chat(home, "printed").user("hello").tool("Bash", {}, "webhook")
    assert found(History(), "webhook timeout") == {"said": [], "printed": ["timeout"]}
    assert found(History(), "webhook timeout", rough=True) == {"said": []}


def test_if_that_finds_nothing_it_is_a_whole_search(home):
    Chat(home, "printed").user("hello").tool("Bash", {}, "ECONNRESET")
    assert ccfind("search", "--rough", "econnreset", "--fields=id").rows == [["printed"]]


def test_what_one_query_found_out_holds_only_for_the_same_parts_and_text(home):
    chat = Chat(home, "live").user("the webhook").tool("Bash", {}, "timeout")
    Chat(home, "other").user("a timeout, and a wombat")
    with History() as history:
        assert found(history, "webhook timeout", parts="prompts")["live"] == ["timeout"]
        assert found(history, "webhook timeout")["live"] == []
        assert found(history, "webhook wombat")["live"] == ["wombat"]
        chat.reply("A wombat.")
        assert found(history, "webhook wombat")["live"] == []


@pytest.mark.parametrize(("typed", "messages"), [("x", [0, 2]), ("xm", [0, 2]), ("zebra x", [0, 1, 2])])
def test_a_letter_or_two_match_the_starts_of_words_and_of_their_parts(home, typed, messages):
    chat = Chat(home).user("an xml file").reply("a zebra in a box").tool("Bash", {}, "parseXml")
    assert History().match(chat.id, typed).messages == messages


def test_a_message_is_among_the_matched_only_if_it_has_the_words_near_each_other(home):
    chat = Chat(home).user("the webhook hit a timeout").reply("Timeout in that webhook again.")
    chat.tool("Bash", {}, f"webhook {'filler ' * 900} timeout").user("the webhook alone")
    (hit,) = History().search("webhook timeout")
    assert hit.matched_messages == [0, 1]
