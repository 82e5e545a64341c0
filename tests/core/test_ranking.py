import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccfind.agents import TABLE
from ccfind.index import updates
from ccfind.search.filters import Filters, Selection
from ccfind.search.query import parse_query
from ccfind.search.ranked import Search
from inprocess import index_all, open_library
from running import ccfind
from stores import START_MS
from stores.claude import Chat

DAY = 86_400_000


@pytest.fixture(params=["indexed", "not indexed"])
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
    if request.param == "indexed":
        index_all()
    else:
        monkeypatch.setattr(updates, "SMALL_CHANGE", 0)
    with open_library() as library:

        def run(typed, **options):
            query, filters = parse_query(typed, Filters(), TABLE)
            return Search(Selection(library, filters), **options).run(query)

        yield run


def ids(results):
    return [hit.session.id for hit in results.hits]


def test_title_and_prompt_then_reply_then_tool_and_recency_breaks_ties(search):
    assert ids(search("wombat")) == ["in-title", "in-prompt", "in-reply", "in-old-reply", "in-tool"]
    assert ids(search("wombat", limit=2)) == ["in-title", "in-prompt"]
    assert ids(search("wombat", lanes={2})) == ["in-tool"]


def test_the_phrase_outranks_all_the_words_which_outrank_corrected_ones(search):
    results = search("connection pool leak")
    assert [(hit.session.id, int(hit.score)) for hit in results.hits] == [("together", 2), ("apart", 1)]
    corrected = search("conenction pool leak")
    assert [(hit.session.id, int(hit.score)) for hit in corrected.hits] == [("together", 0), ("apart", 0)]
    assert corrected.corrections == [("conenction", "connection")]


@pytest.mark.parametrize(
    ("typed", "found", "marked"),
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
        ("c++", ["signs"], "C++"),
        ("C++ template", ["signs"], "C++ template"),
        ("load file:///srv/x.mjs", ["signs"], "load file:///srv/x.mjs"),
        ("permisions", ["signs"], "Permissions"),
        ("getPremissions", ["signs"], "getPermissions"),
        ("=>", ["languages"], "=>"),
        ("NOT (x", ["languages"], "NOT (x"),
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
def test_finds_and_shows_why(search, typed, found, marked):
    results = search(typed)
    assert ids(results) == found
    start, end = results.hits[0].spans[0]
    assert results.hits[0].snippet[start:end] == marked


@pytest.mark.parametrize(
    "typed", ["wombat pool", "zeppelin", '"leak pool"', "10.9.7.8", "wombat agent:codex", "接连"]
)
def test_an_unrelated_session_is_no_result(search, typed):
    assert ids(search(typed)) == (["shuffled"] if typed == "接连" else [])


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
    assert search("wombat", every_message=True).hits[-1].matched_messages == [2]


TRICKY = "wombat pool hello fine a the AND NOT OR NEAR re: agent: since:x dir: 连"
WORDS = st.sampled_from([*TRICKY.split(), *'"*()^:- '])


@given(typed=st.lists(WORDS | st.text(max_size=4), max_size=5).map(" ".join))
def test_no_query_is_an_error_and_scores_descend(search, typed):
    results = search(typed)
    scores = [hit.score for hit in results.hits]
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
