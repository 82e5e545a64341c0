"""What an agent wrote to shorten its context serves a brief, and is no part of the conversation."""

import pytest

import stores
from ccfind.agents import TABLE, load
from ccfind.model import Message
from ccfind.reading.lines import Reading
from ccfind.reading.scan import Scan
from ccfind.system.machine import Machine
from stores import claude, codex, copilot, opencode


def in_claude(home):
    chat = claude.Chat(home).user("hello").user("older", isCompactSummary=True)
    orders = "Continue the conversation from where it left off."
    chat.user(
        f"This session is being continued from a previous one.\n\nSo far.\n{orders}", isCompactSummary=True
    )
    chat.user("a subagent's", isCompactSummary=True, isSidechain=True)
    return "claude", ".claude"


def in_codex(home):
    codex.Rollout(home).user("hello").record("compacted", message="So far.").record("compacted", message="")
    return "codex", ".codex"


def in_copilot(home):
    copilot.Chat(home).user("hello").event("session.compaction_complete", summaryContent="So far.")
    return "copilot", ".copilot"


def in_opencode_1(home):
    opencode.V1(home).user("hello").assistant(opencode.say("So far."), summary=True)
    return "opencode", opencode.DATA


def in_opencode_2(home):
    opencode.V2(home).user("hello").entry("compaction", summary="So far.")
    return "opencode", opencode.DATA


@pytest.mark.parametrize("build", [in_claude, in_codex, in_copilot, in_opencode_1, in_opencode_2])
def test_the_last_summary(home, build):
    name, root = build(home)
    (source,) = load(name).find(Scan(str(home / root)))
    assert load(name).summary(source) == "So far."
    assert [e.text for e in load(name).events(source, Reading()) if isinstance(e, Message)] == ["hello"]


@pytest.mark.parametrize("name", ["crush", "gemini", "kiro-cli"])
def test_the_summary_in_an_agents_usual_store(home, name):
    id = stores.build(name, home).id
    roots = filter(None, TABLE[name].places(Machine.current()))
    summaries = [load(name).summary(s) for root in roots for s in load(name).find(Scan(root)) if s.id == id]
    assert any(summary.endswith(stores.NOISE) for summary in summaries)


def test_a_recap_adds_to_the_summary(home):
    chat = claude.Chat(home).user("hello").user("So far.", isCompactSummary=True)
    recaps = [f"{said} (disable recaps in /config)" for said in ("Earlier.", "Lately.")]
    stores.write_jsonl(
        chat.path, [{"type": "system", "subtype": "away_summary", "content": r} for r in recaps], "a"
    )
    (source,) = load("claude").find(Scan(str(home / ".claude")))
    assert load("claude").summary(source) == "So far.\n\nLately."
