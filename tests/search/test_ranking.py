import random
import time
from unicodedata import normalize

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccfind import History
from running import ccfind, write_settings
from stores import START_MS
from stores.claude import Chat

DAY = 86_400_000


@pytest.fixture(autouse=True)
def no_builder():
    write_settings("background_index = false")


@pytest.fixture(params=["on disk", "in memory"])
def search(request, home, monkeypatch):
    def chat(id, age=0, asked="hello", said="fine", printed="ok", **place):
        made = Chat(home, id, start_ms=START_MS - age * DAY, **place).user("hi").user(asked)
        return made.tool("Read", {"file_path": f"/work/{id}.txt"}, printed).reply(said)

    chat("in-tool", 0, printed="a wombat")
    chat("in-reply", 1, said="a wombat")
    chat("in-old-reply", 40, said="a wombat")
    chat("in-prompt", 2, asked="a wombat")
    chat("in-title", 3).title("A wombat")
    chat("apart", 0, asked="the pool has a leak in its connection").title("Connection leak in the pool")
    chat("together", 9, printed="FATAL: connection pool leak")
    chat("names", said="call parseXmlManifest in src/billing/reconcile_v9.py; ECONNRESET from 10.9.8.7")
    chat("scattered", said="src of billing, to reconcile 7 8 9 10; import it")
    chat("languages", asked="数据库连接池泄漏 à la crème brûlée, Ärger => NOT (x")
    chat("joined", said="see authMiddleware.py and getUser_name")
    chat("signs", asked="a C++ template", printed="Cannot load file:///srv/x.mjs in getPermissionsFromCache")
    chat("no-signs", asked="plan c, or cc++")
    chat("shuffled", asked="池 接 连")
    chat("placed", cwd="/src/lighthouse", branch="fix/beacon-drift")
    if request.param == "in memory":
        (home / "file").touch()
        monkeypatch.setenv("XDG_CACHE_HOME", str(home / "file"))
    with History(live=False) as history:
        yield history.search


def ids(hits):
    return [hit.session.id for hit in hits]


def found(*arguments, **options):
    return ccfind("search", "--json", *arguments, **options).objects


def test_title_and_prompt_then_reply_then_tool_and_recency_breaks_ties(search):
    assert ids(search("wombat")) == ["in-title", "in-prompt", "in-reply", "in-old-reply", "in-tool"]
    assert ids(search("wombat", limit=2)) == ["in-title", "in-prompt"]
    assert ids(search("wombat", parts="tools")) == ["in-tool"]


def test_the_phrase_outranks_all_the_words_which_outrank_some(search):
    tiers = lambda typed: [(hit.session.id, int(hit.score), hit.missing) for hit in search(typed)]  # noqa: E731
    assert tiers("connection pool leak") == [("together", 2, []), ("apart", 1, [])]
    assert tiers("conenction pool leak") == [("together", 0, []), ("apart", 0, [])]
    assert tiers("the FATAL connection leaks") == [("together", 1, []), ("apart", 0, ["FATAL"])]
    assert tiers("is it a zeppelin, or a Pool?")[0] == ("apart", 0, ["zeppelin"])


@pytest.mark.parametrize(
    ("typed", "whole", "marked"),
    [
        ("manifest", ["names"], "Manifest"),
        ("xml", ["names"], "Xml"),
        ("xm", ["names"], "Xm"),
        ("u", ["joined"], "U"),
        ("parse_xml", ["names"], "parseXml"),
        ("parsexmlm", ["names"], "parseXmlM"),
        ("billing/reconcile", ["names"], "billing/reconcile"),
        ("reconcile_v9.py", ["names"], "reconcile_v9.py"),
        ("auth_middleware.py", ["joined"], "authMiddleware.py"),
        ('"get user name"', ["joined"], "getUser_name"),
        ("reset", ["names"], "RESET"),
        ("onnr", ["names"], "ONNR"),
        ("10.9.8.7", ["names"], "10.9.8.7"),
        ("连接池", ["languages"], "连接池"),
        ("漏", ["languages"], "漏"),
        ("creme BRULEE", ["languages"], "crème brûlée"),
        ("ärger", ["languages"], "Ärger"),
        ("leaking pools", ["apart", "together"], "pool"),
        ("c++", ["signs"], "C++"),
        ("C++ template", ["signs"], "C++ template"),
        ("load file:///srv/x.mjs", ["signs"], "load file:///srv/x.mjs"),
        ("permisions", ["signs"], "Permissions"),
        ("getPremissions", ["signs"], "getPermissions"),
        ("=>", ["languages"], "=>"),
        ("=> NOT (x ärger", ["languages"], "Ärger"),
        ('"pool leak"', ["together"], "pool leak"),
        ('"pool le', ["together", "apart"], "pool le"),
        ("re:FATAL:\\s\\w+", ["together"], "FATAL: connection"),
        ("lighthouse beacon", ["placed"], "lighthouse"),
        ("in-old", ["in-old-reply"], "in-old"),
        ("wombat since:2026-02-28", ["in-reply", "in-tool"], "wombat"),
        ("wombat file:in-tool.txt agent:cla", ["in-tool"], "wombat"),
        ("hello dir:light", ["placed"], "hello"),
        ("hello dir:/src branch:fix/beacon-drift", ["placed"], "hello"),
    ],
)
def test_finds_and_shows_why(search, typed, whole, marked):
    hits = search(typed)
    assert ids(search(typed, all_words=True)) == ids(hits[: len(whole)]) == whole
    assert all(hit.missing and hit.score < 1 for hit in hits[len(whole) :])
    start, end = hits[0].spans[0]
    assert hits[0].snippet[start:end] == marked


@pytest.mark.parametrize(
    "typed", ["the zeppelin", '"leak pool"', '"pool lea"', "10.9.7.8", "wombat agent:codex", "池库"]
)
def test_an_unrelated_session_is_no_result(search, typed):
    assert ids(search(typed)) == []


@pytest.mark.parametrize(
    "both", ["branch:main branch:fix/beacon-drift", "dir:bob dir:light", "file:x file:placed.txt"]
)
def test_filters_narrow_each_other(search, both):
    assert ids(search(f"hello {both.split()[1]}")) == ["placed"]
    assert ids(search(f"hello {both}")) == []


@pytest.mark.parametrize(
    ("typed", "said"),
    [("agent:nope", "the agents are claude, codex"), ("since:soon", "'soon'"), ("re:a(b", "missing )")],
)
def test_what_is_not_understood_is_text_and_is_explained(home, typed, said):
    Chat(home).user("agent:nope since:soon a(b")
    done = ccfind("search", typed)
    assert len(done.rows) == 1
    assert said in done.err and "is taken as text" in done.err


def test_matched_messages(search):
    assert search("wombat")[-1].matched_messages == [2]


TRICKY = "wombat pool hello fine a the AND NOT OR NEAR re: agent: since:x not: not:a today dir: 连"
WORDS = st.sampled_from([*TRICKY.split(), *'"*()^:- '])


@given(typed=st.lists(WORDS | st.text(max_size=4), max_size=5).map(" ".join))
def test_no_query_is_an_error_and_scores_descend(search, typed):
    results = search(typed)
    scores = [hit.score for hit in results]
    assert scores == sorted(scores, reverse=True)
    assert len(set(ids(results))) == len(scores)


def test_the_command(home):
    for number in range(55):
        Chat(home, start_ms=START_MS + number * DAY).user(f"middleware {number}")
    done = ccfind("search", "midleware", "--json")
    assert done.err == "ccfind: no session has 'midleware'; searched for 'middleware' instead\n"
    assert [hit["title"] for hit in done.objects] == [f"middleware {number}" for number in range(54, 4, -1)]
    assert {"score", "snippet", "matched_messages", "cwd", "created_ms"} <= done.objects[0].keys()
    assert len(ccfind("search", "middleware", "--last", 100).rows) == 55
    key = done.objects[7]["key"]
    assert ccfind("search", key[:6]).rows[0][0] == key


def test_words_count_when_they_are_close(home):
    scattered = Chat(home, "scattered")
    for word in ("webhook", "signature", "rejected", "midnight"):
        scattered.user(f"about the {word}. " + "Now something else entirely. " * 60).reply("Done. " * 200)
    Chat(home, "close").user("hello").reply("The webhook was rejected because its signature had expired.")
    first, second = found("webhook signature rejected at midnight")
    assert (first["id"], first["missing"], second["missing"]) == ("close", ["midnight"], [])
    assert 1 > first["score"] > second["score"]
    assert [hit["id"] for hit in found("--all-words", "webhook signature rejected at midnight")] == [
        "scattered"
    ]


def test_an_error_is_found_though_its_numbers_hashes_and_paths_differ(home):
    error = "/tmp/{}/build.py:{}: fatal: bad object {} while packing refs after {}ms"
    Chat(home, "same").user("push it").tool("Bash", {}, error.format("tmpk3j_x9", 212, "9fc3a41be", 48))
    Chat(home, "numbers").user("object 77 of 5be01d7aa took 1302ms").tool("Bash", {}, "77 1302ms 5be01d7aa")
    Chat(home, "words").user("packing refs is bad").reply("A fatal build while the object waits.")
    hit, *_ = found(error.format("tmpz81_qq", 77, "5be01d7aa", 1302))
    assert hit["id"] == "same" and "bad object 9fc3a41be" in hit["snippet"]


def test_a_full_hash_finds_the_short_one_and_the_reverse(home):
    Chat(home, "short").user("commit it").tool("Bash", {}, "[main 9fc3a41] Fix it")
    Chat(home, "full").user("look").tool("Bash", {}, "commit 9fc3a41be07d5c2f9fc3a41be07d5c2f9fc3a41b")
    for typed in ("9fc3a41", "9fc3a41be07d5c2f9fc3a41be07d5c2f9fc3a41b"):
        assert {hit["id"] for hit in found(typed)} == {"short", "full"}


@pytest.mark.parametrize(
    ("when", "first"), [("yesterday", 1), ("last week", 7), ("two months ago", 61), (None, 150)]
)
def test_a_time_favours_and_excludes_nothing(home, midday, when, first):
    now = time.time()
    for days in (0, 1, 7, 61, 150):
        if days != 1 or first == 1:  # on a Monday, yesterday was last week
            Chat(home, f"d{days}", start_ms=int(now * 1000) - days * DAY).user("the flaky login test")
    when = when or time.strftime("in %B", time.localtime(now - 150 * 86_400))
    hits = found(f"flaky login {when}")
    assert (hits[0]["id"], len(hits)) == (f"d{first}", 4 + (first == 1))
    assert all(hit["missing"] == [] for hit in hits)


def test_a_slip_is_corrected_though_it_is_in_the_middle_of_a_name(home):
    Chat(home, "meant").user("rename the button labels")
    Chat(home, "chance").user("a button").tool("Read", {}, "availableSpace = 3, ECONNRESET, the rest")
    assert next((hit["id"], hit["missing"]) for hit in found("button lables")) == ("meant", [])
    assert found("lables")[0]["id"] == found("button reset")[0]["id"] == "chance"


def test_the_snippet_and_messages_are_the_best_passage_and_its_rarest_words(home):
    for _ in range(5):
        Chat(home).user("run the test").reply("The test passes.")
    chat = Chat(home, "it").user("run the test").reply("The test fails. " + "More of the log. " * 80)
    chat.user("why").reply("The test " + "goes on for a while, and then, " * 8 + "the quokka test deadlocks.")
    hit, *_ = found("test quokka deadlock")
    assert (hit["id"], hit["matched_messages"]) == ("it", [3])
    assert "quokka test deadlocks" in hit["snippet"]


def test_not_leaves_out_sessions_with_the_word(home):
    Chat(home, "plain").user("deploy the catalog")
    Chat(home, "cats").user("deploy it").tool("Bash", {}, "two cats sat")
    for typed, left in {
        "deploy not:cat": ["plain"],
        "not:cats": ["plain"],
        "not:catalog re:dep.oy": ["cats"],
        'deploy not:"sat cats" not:catalog': ["cats"],
    }.items():
        assert [hit["id"] for hit in found(typed)] == left
    ccfind("search", "deploy not:deploy", status=1)


def test_the_answer_is_the_same_before_and_after_indexing(home):
    Chat(home, "inside").user("it says econnreset after the timeout").reply("See retry-policy.")
    Chat(home, "many").user(" ".join(f"reset{number}" for number in range(400))).reply(
        "timeout, retry; policy"
    )
    before = [found(typed) for typed in ("reset", "timeout retry-policy")]
    assert {hit["id"] for hit in before[0]} == {"inside", "many"}
    ccfind("index", "--rebuild")
    assert [found(typed) for typed in ("reset", "timeout retry-policy")] == before


def test_a_session_with_a_rare_form_of_the_word_is_not_crowded_out(home):
    big = Chat(home, "big")
    for _ in range(300):
        big.tool("Bash", {}, "parse parser parsing parsed parsedate parseargs parsetree " * 40)
    Chat(home, "rare").user("hello").tool("Bash", {}, "the parsezulu thing")
    Chat(home, "once").user("hello").tool("Bash", {}, "parse " + "other " * 200)
    assert [hit["id"] for hit in found("parse")] == ["big", "once", "rare"]


@pytest.mark.parametrize(
    ("written", "typed"),
    [("ＡＰＩ", "api"), ("api", "ＡＰＩ"), ("ﬁx Straße", "FIX strasse"), ("Łódź", "lodz"), ("ﾃﾞｰﾀ", "データ")],
)
def test_list_and_search_agree_on_what_a_word_is(home, written, typed):
    Chat(home).user(f"the {written} thing")
    for command in ("list", "search"):
        done = ccfind(command, typed)
        assert (len(done.rows), done.err) == (1, "")


@pytest.mark.parametrize("word", ["회의록", "책", "データベース", "ぱ"])
@pytest.mark.parametrize(("stored_as", "typed_as"), [("NFD", "NFC"), ("NFC", "NFD"), ("NFD", "NFD")])
def test_a_syllable_is_the_same_whole_or_in_pieces(home, word, stored_as, typed_as):
    stored, typed = normalize(stored_as, word), normalize(typed_as, word)
    Chat(home, "has").user(f"open {stored}.txt")
    Chat(home, "lacks").user(normalize(stored_as, "open 회사 채 テキスト は.txt"))
    (hit,) = found(typed)
    assert (hit["id"], hit["missing"]) == ("has", [])
    with History() as history:
        (hit,) = history.search(typed)
    assert [hit.snippet[start:end] for start, end in hit.spans] == [stored]
    assert [row["id"] for row in ccfind("list", "--json", typed).objects] == ["has"]
    ccfind("index")
    assert [row["id"] for row in ccfind("grep", "--json", f"{stored[-1]}.txt").objects] == ["has"]


def test_a_sentence_of_cjk_finds_a_part_of_itself(home):
    Chat(home, "pool").user("数据库连接池泄漏")
    Chat(home, "other").user("为了接下来的库")
    assert [hit["id"] for hit in found("为什么连接池会泄漏")] == ["pool"]


def test_a_quoted_phrase_is_found_wherever_passages_are_cut(home):
    for number in range(30):
        Chat(home).user("x " * (330 + number) + "the socket did hang up " + "y " * 500)
    assert len(found('"socket did hang up"')) == 30


@pytest.mark.parametrize("typed", ["thread", "thread lock", "lock the socket in a thread"])
def test_a_higher_limit_only_adds_rows_at_the_end(home, typed):
    rng, words = random.Random(1), ["thread", "lock", "socket", *(f"w{number}" for number in range(30))]
    for _ in range(260):
        said = [" ".join(rng.choices(words, k=rng.randint(5, 60))) for _ in range(3)]
        Chat(home).user(said[0]).tool("Bash", {}, said[1]).reply(said[2])
    with History(live=False) as history:
        longest = ids(history.search(typed, limit=1000, full=False))
        assert len(longest) > 220
        for limit in (1, 20, 70):
            assert ids(history.search(typed, limit=limit, full=False)) == longest[:limit]


@pytest.mark.parametrize("lane", ["user", "tool"])
def test_a_phrase_is_found_among_many_with_its_words_apart(home, lane):
    for number in range(61):
        chat = Chat(home, f"s{number}").user("hello")
        said = (
            "code review before exit, exit poll on code" if number else "it ended and its exit code was odd"
        )
        chat.user(said) if lane == "user" else chat.tool("Bash", {}, said)
    for typed in ("exit code", '"exit code"'):
        first, *_ = found(typed)
        assert (first["id"], int(first["score"])) == ("s0", 2)


def test_a_compound_is_found_after_many_passages_with_its_parts_apart(home):
    chat = Chat(home, "has").user("hello")
    for _ in range(30):
        chat.tool("Bash", {}, "the package is in json " + "filler " * 400)
    chat.tool("Bash", {"command": "cat package.json"}, "filler " * 400)
    Chat(home, "part").user("a package only")
    first, second = found("package.json")
    assert (first["id"], first["missing"], second["missing"]) == ("has", [], ["package.json"])
    assert "cat package.json" in first["snippet"]


def test_the_middle_of_a_name_is_a_phrase(home):
    Chat(home, "name").user("hello").reply("call findUserById")
    Chat(home, "words").user("the user is here")
    assert [(hit["id"], int(hit["score"])) for hit in found("UserBy")] == [("name", 2), ("words", 0)]


@pytest.mark.parametrize("length", [128, 600])
def test_very_long_words_are_told_apart(home, length):
    one, other, absent = (random.Random(seed).randbytes(length // 2).hex() for seed in range(3))
    for id, word in (("one", one), ("other", other)):
        Chat(home, id).user("hello").tool("Bash", {}, f"sum {word}")
    for typed in (one, one[:12]):
        assert [hit["id"] for hit in found(typed)] == ["one"]
    ccfind("search", absent, status=1)
    assert [hit["id"] for hit in found(f"sum not:{one}")] == ["other"]


def test_the_answer_after_appends_is_that_of_a_new_index(home):
    chats = [Chat(home).user(f"retry the timeout {'policy ' * number}") for number in range(4)]
    for _ in range(3):
        found("retry")
        chats[0].user("retry again").reply("another timeout")
    before = found("timeout retry-policy")
    ccfind("index", "--rebuild")
    assert found("timeout retry-policy") == before


def test_an_absurd_time_and_a_stray_quote_are_text(home):
    Chat(home).user("a heron")
    assert len(found("heron in 99999999999 days ago")) == 1
    ccfind("search", 'heron 5" not:heron', status=1)
