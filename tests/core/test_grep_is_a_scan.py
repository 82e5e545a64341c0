"""grep must give exactly what a plain scan of the messages gives, in any state of the index."""

import random
import re
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccfind.index import blocks, library, terms
from ccfind.index.blocks import Lane
from ccfind.reading import sieve
from ccfind.search.exact import Grep
from ccfind.search.filters import Selection
from ccfind.search.pattern import Pattern
from inprocess import index_all, open_library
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


@pytest.fixture(params=["indexed", "appended since", "not indexed", "half indexed"])
def history(request, home, monkeypatch):
    # Tiny blocks and slices put their borders everywhere.
    monkeypatch.setattr(blocks, "BLOCK_SIZE", 150)
    monkeypatch.setattr(terms, "SLICE", 20)
    rng = random.Random(request.param)
    chats = {Chat(home, f"chat-{number}"): [] for number in range(12)}
    for chat, written in chats.items():
        add_turns(chat, written, rng)
    if request.param != "not indexed":
        index_all()
    if request.param != "indexed":
        for chat in list(chats)[::2]:
            add_turns(chat, chats[chat], rng)
    if request.param in ("not indexed", "half indexed"):
        monkeypatch.setattr(library.updates, "SMALL_CHANGE", 0)
    with open_library() as opened:
        opened.sessions()
        assert len(opened.ledger.stale) == {"not indexed": 12, "half indexed": 6}.get(request.param, 0)
        yield opened, {chat.id: written for chat, written in chats.items()}


def check(history, pattern, regex, lanes=frozenset(Lane)):
    opened, sessions = history
    scanned = {
        id: sorted({index for index, lane, text in written if lane in lanes and regex.search(text)})
        for id, written in sessions.items()
    }
    hits = Grep(pattern, lanes, every_message=True).run(Selection(opened))
    assert {hit.session.id: hit.matched_messages for hit in hits} == {
        id: at for id, at in scanned.items() if at
    }
    first_only = Grep(pattern, lanes).run(Selection(opened))
    assert [(hit.session, hit.snippet) for hit in first_only] == [(hit.session, hit.snippet) for hit in hits]


@given(data=st.data(), ignore_case=st.sampled_from([None, True, False]), word=st.booleans())
def test_any_fragment(history, data, ignore_case, word):
    text = data.draw(st.sampled_from([text for written in history[1].values() for *_, text in written]))
    start = data.draw(st.integers(0, len(text) - 1))
    fragment = text[start : start + data.draw(st.sampled_from([1, 2, 3, 4, 6, 9, 15, 40, 400]))]
    fragment = data.draw(st.sampled_from([str, str.lower, str.upper]))(fragment)
    lanes = data.draw(st.sets(st.sampled_from(Lane), min_size=1))
    folds = not any(map(str.isupper, fragment)) if ignore_case is None else ignore_case
    source = rf"(?<!\w){re.escape(fragment)}(?!\w)" if word else re.escape(fragment)
    check(history, Pattern(fragment, False, ignore_case, word), re.compile(source, re.I * folds), lanes)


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
            ["{}{}", "{} {}", "({}|{})", "(?:{})?{}", "(?:{}){{1,2}}{}", "(?i:{}){}", "{}(?!{})", "({}|){}"]
        ),
        inner,
        inner,
    ),
    max_leaves=4,
)


@given(source=REGEXES, ignore_case=st.booleans())
def test_any_regex(history, source, ignore_case):
    check(history, Pattern(source, True, ignore_case), re.compile(source, re.M | re.I * ignore_case))


def test_characters_that_ignorecase_equates_give_the_same_word():
    cased = "".join(c for c in map(chr, range(sys.maxunicode)) if c.lower() != c or c.upper() != c)
    for character in cased:
        for equal in re.findall(re.escape(character), cased, re.IGNORECASE):
            assert terms.plain(equal) == terms.plain(character), (character, equal)


def test_the_index_spares_reading_other_blocks(home, monkeypatch):
    for number in range(20):
        Chat(home).user(f"question {number}").reply("an ECONNRESET" if number == 7 else "fine")
    index_all()
    read, unpack = [], blocks.Block.unpack
    monkeypatch.setattr(blocks.Block, "unpack", lambda *stored: read.append(stored) or unpack(*stored))
    with open_library() as opened:
        (hit,) = Grep(Pattern("onnres")).run(Selection(opened))
    assert (hit.session.title, len(read)) == ("question 7", 1)


def test_an_unindexed_file_without_the_word_is_not_parsed(home, monkeypatch):
    monkeypatch.setattr(library.updates, "SMALL_CHANGE", 0)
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
    with open_library() as opened:
        hits = Grep(Pattern("kingfisher")).run(Selection(opened))
        assert {hit.session.id for hit in hits} == {"plain", "look-alike", "pasted", "escaped", "spilled"}
        assert ("claude", "other") not in opened.ledger.rows
