"""grep must give exactly what a plain scan of the messages gives, in any state of the index."""

import random
import re
import sqlite3
import sys
from contextlib import closing

import pytest
from hypothesis import given, reject
from hypothesis import strategies as st

from ccfind import History
from ccfind.index import Lane, blocks, shard_writer, sync, terms
from ccfind.index.words import passages
from ccfind.reading import sieve
from running import ccfind, index_folder, write_settings
from stores.claude import Chat

WORDS = "reset Reset ECONNRESET parseXmlFile snake_case x 7 2026 deadbeef 3fa9c01 src/app.py"
FOREIGN = "café CAFÉ cafe\u0301 straße STRASSE İstanbul ısı \u212aelvin ſo ΟΔΟΣ οδος µ Привет 数据库 검색"
SIGNS = '   \n\t\0"\\.(-*\u2028🚀→…½ﬁ'
PIECES = [*WORDS.split(), *FOREIGN.split(), *SIGNS, "=>", "NOT", "a" * 300]


def text_from(rng):
    return (
        "".join(rng.choice(PIECES) + rng.choice(["", " "]) for _ in range(rng.randint(1, 12))).strip() or "x"
    )


def add_turns(chat, written, rng):
    for _ in range(rng.randint(1, 3)):
        asked, command, output, said = (text_from(rng) for _ in range(4))
        index = written[-1][0] + 1 if written else 0
        chat.user(asked).tool("Bash", {"command": command}, output).reply(said)
        written += [(index, Lane.PROMPTS, asked), (index + 1, Lane.TOOLS, command)]
        written += [(index + 1, Lane.TOOLS, output), (index + 2, Lane.REPLIES, said)]


@pytest.fixture(autouse=True)
def no_builder():
    write_settings("background_index = false")


@pytest.fixture(params=["indexed", "appended since", "appended and searched", "not indexed", "half indexed"])
def history(request, home, monkeypatch):
    # Tiny blocks, passages and slices put their borders everywhere.
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 150)
    monkeypatch.setattr(terms, "SLICE", 20)
    for owner, name, size in (
        (shard_writer, "SAID_SIZE", 20),
        (shard_writer, "TOOL_SIZE", 30),
        (passages, "OVERLAP", 5),
    ):
        monkeypatch.setattr(owner, name, size)
    rng = random.Random(request.param)
    chats = {Chat(home, f"chat-{number}"): [] for number in range(12)}
    for chat, written in chats.items():
        add_turns(chat, written, rng)
    if request.param != "not indexed":
        History().local.build()
    if request.param != "indexed":
        for chat in list(chats)[::2]:
            add_turns(chat, chats[chat], rng)
    if request.param in ("not indexed", "half indexed"):
        monkeypatch.setattr(sync, "SMALL_CHANGE", 0)
    with History(live=False) as opened:
        if request.param == "appended and searched":
            opened.search("reset")
        assert opened.doctor()["index"]["waiting"] == {"not indexed": 12, "half indexed": 6}.get(
            request.param, 0
        )
        yield opened, {chat.id: written for chat, written in chats.items()}


def check(history, pattern, expected, lanes=frozenset(Lane), ignore_case=None, **how):
    opened, sessions = history
    scanned = {
        id: sorted({index for index, lane, text in written if lane in lanes and expected.search(text)})
        for id, written in sessions.items()
    }
    how |= {"ignore_case": ignore_case is True, "case_sensitive": ignore_case is False}
    hits = opened.grep(pattern, parts=[lane.name for lane in lanes], **how)
    found = {hit.session.id: hit.matched_messages for hit in hits}
    assert found == {id: at for id, at in scanned.items() if at}
    first_only = opened.grep(pattern, parts=[lane.name for lane in lanes], full=False, **how)
    assert [(hit.session.id, hit.snippet) for hit in first_only] == [(h.session.id, h.snippet) for h in hits]


@given(data=st.data(), ignore_case=st.sampled_from([None, True, False]), word=st.booleans())
def test_any_fragment(history, data, ignore_case, word):
    text = data.draw(st.sampled_from([text for written in history[1].values() for *_, text in written]))
    start = data.draw(st.integers(0, len(text) - 1))
    fragment = text[start : start + data.draw(st.sampled_from([1, 2, 3, 4, 6, 9, 15, 40, 400]))]
    fragment = data.draw(st.sampled_from([str, str.lower, str.upper]))(fragment)
    lanes = data.draw(st.sets(st.sampled_from(Lane), min_size=1))
    folds = not any(map(str.isupper, fragment)) if ignore_case is None else ignore_case
    source = rf"(?<!\w){re.escape(fragment)}(?!\w)" if word else re.escape(fragment)
    check(history, fragment, re.compile(source, re.I * folds), lanes, ignore_case, word=word)


LITERALS = st.builds(
    lambda piece, a, b: re.escape(piece[a:][:b] or "x"),
    st.sampled_from(PIECES),
    st.integers(0, 3),
    st.integers(1, 12),
)
REGEXES = st.recursive(
    LITERALS | st.sampled_from([r"\w", r"\d+", r"\s", ".", ".*", "[a-f]", r"\b", "^", "$"]),
    lambda inner: st.builds(
        str.format,
        st.sampled_from(
            [
                "{}{}",
                "{} {}",
                "({}|{})",
                "(?:{})?{}",
                "(?:{}){{1,2}}{}",
                "(?i:{}){}",
                "{}(?!{})",
                "({}|){}",
                "{}(?#c)*{}",
                "(?={}){}",
                "{}{{e}}|{}",
                "(?x:{}) {}",
            ]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)


@given(source=REGEXES, ignore_case=st.booleans())
def test_any_regex(history, source, ignore_case):
    try:
        re.compile(source)
    except re.error:
        reject()
    check(history, source, re.compile(source, re.M | re.I * ignore_case), ignore_case=ignore_case, regex=True)


def test_characters_that_ignorecase_equates_give_the_same_word():
    cased = "".join(c for c in map(chr, range(sys.maxunicode)) if c.lower() != c or c.upper() != c)
    for character in cased:
        for equal in re.findall(re.escape(character), cased, re.IGNORECASE):
            assert terms.plain(equal) == terms.plain(character), (character, equal)


@pytest.fixture
def unpacked(monkeypatch):
    """The blocks that this process has read."""
    read, unpack = [], blocks.Block.unpack
    monkeypatch.setattr(blocks.Block, "unpack", lambda *stored: read.append(stored) or unpack(*stored))
    return read


def test_the_index_spares_reading_other_blocks(home, unpacked):
    for number in range(20):
        Chat(home).user(f"question {number}").reply("an ECONNRESET" if number == 7 else "fine")
    ccfind("index")
    unpacked.clear()
    with History() as opened:
        (hit,) = opened.grep("onnres")
    assert (hit.session.title, len(unpacked)) == ("question 7", 1)


def test_an_unindexed_file_without_the_word_is_not_parsed(home, monkeypatch):
    monkeypatch.setattr(sync, "SMALL_CHANGE", 0)
    Chat(home, "plain").user("a Kingfisher")
    Chat(home, "other").user("a heron")
    Chat(home, "look-alike").user("a \u212aingfi\u017fher")
    Chat(home, "pasted").user('king\n\n<pasted_content id="1">\nfisher\n</pasted_content id="1">\n')
    escaped = Chat(home, "escaped").user("a kingfisher").path
    escaped.write_text(escaped.read_text().replace("kingfisher", "\\u006bingfisher"))
    spilling = Chat(home, "spilled").user("run")
    spilling.tool("Bash", {}, "<persisted-output>\nFull output saved to: /old/out.txt")
    spilled = spilling.path.with_suffix("") / "tool-results" / "out.txt"
    spilled.parent.mkdir(parents=True)
    spilled.write_text("x" * (sieve.CHUNK - 4) + "kingfisher")
    with History() as opened:
        hits = opened.grep("kingfisher")
        assert {hit.session.id for hit in hits} == {"plain", "look-alike", "pasted", "escaped", "spilled"}
    with closing(sqlite3.connect(index_folder() / "index.db")) as database:
        assert ("other",) not in database.execute("SELECT id FROM sessions").fetchall()


def test_a_short_fragment_of_a_regex_narrows_the_blocks_too(home, unpacked):
    for number in range(20):
        Chat(home).user(f"question {number}").reply("ConnectionRefusedQx7" if number == 7 else "connection")
    ccfind("index")
    unpacked.clear()
    with History() as opened:
        (hit,) = opened.grep(r"connection\w+qx\d", regex=True)
    assert (hit.session.title, len(unpacked)) == ("question 7", 1)


@pytest.mark.parametrize(
    "source", ["(a+)+$", "(a|aa)+$", "(a*)*$b", "a*" * 12 + "$b?x", r"(\w+\s?)+$", "(.*a){25}$"]
)
@pytest.mark.parametrize(
    "command", [["grep", "-E", "{}"], ["search", "re:{}"], ["show", "a", "--match", "re:{}", "-C0"]]
)
def test_a_regex_that_would_never_end_is_answered_or_refused(home, source, command):
    Chat(home, "a").user("a" * 60 + "!")
    done = ccfind(*(word.format(source) for word in command), status=None)
    assert done.status == 1 or (done.status == 2 and "takes too long" in done.err)


def test_a_repeat_inside_a_repeat_still_finds_what_python_would(home):
    Chat(home).user("log(f'{e}') after one two three")
    assert len(ccfind("grep", "-E", r"{e}'\) (\w+\s?)+$").rows) == 1
    ccfind("grep", "-E", "{٣}", status=1)
    ccfind("grep", "-E", r"logs{e}(\w+\s?)+$", status=1)
