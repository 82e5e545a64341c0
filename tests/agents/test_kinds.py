"""Faults that several agents' stores can have, through the real commands."""

import json
import os
import shutil
from pathlib import Path

import pytest

from running import ccfind
from stores import (
    CWD,
    START_MS,
    antigravity,
    claude,
    codex,
    copilot,
    gemini,
    grok,
    kimi,
    kiro,
    opencode,
    pi,
    qwen,
    vscode,
    write_json,
    write_jsonl,
)


def listed(*options):
    return ccfind("list", "--json", *options, status=None).objects


def prompts():
    (row,) = listed()
    messages = ccfind("show", "--json", row["key"]).objects[0]["messages"]
    return [message["text"] for message in messages if message["kind"] == "prompt"]


def reasons():
    return [
        s["reason"] for agent in ccfind("doctor", "--json").objects[0]["agents"] for s in agent["skipped"]
    ]


def refusing(agent, home, said):
    if agent == "claude":
        text = f"The user doesn't want to proceed with this tool use. To tell you how, the user said:\n{said}"
        text += "\n\nNote: The user's next message may contain a correction."
        result = {"type": "tool_result", "tool_use_id": "1", "content": text, "is_error": True}
        claude.Chat(home).user("go").call("Bash", {}, "1").user([result])
    elif agent == "copilot":
        chat = copilot.Chat(home).user("go").event("tool.execution_start", toolCallId="1", toolName="bash")
        error = {"message": f"The user rejected this tool call. User feedback: {said}"}
        chat.event("tool.execution_complete", toolCallId="1", success=False, error=error)
    elif agent == "kimi":
        text = f'Tool "Bash" was not run because the user rejected the approval request. Reason: {said}'
        wire = kimi.Wire(home).user("go").event("tool.call", toolCallId="1", name="Bash")
        wire.event("tool.result", toolCallId="1", result={"output": text, "isError": True})
    elif agent == "opencode":
        text = (
            f"The user rejected permission to use this specific tool call with the following feedback: {said}"
        )
        opencode.V1(home).user("go").assistant(opencode.tool("bash", {}, error=text))
    else:
        text = f"Plan rejected. User feedback: {said}\n\nThe plan is stored at: /plan.md\nRevise the plan."
        asking = gemini.message(2, "gemini", "", toolCalls=[gemini.call("exit_plan_mode", {}, text)])
        gemini.write_log(home, gemini.message(1, "user", "go"), asking)


@pytest.mark.parametrize("agent", ["claude", "copilot", "gemini", "kimi", "opencode"])
def test_words_typed_instead_of_approving_are_a_prompt(home, agent):
    refusing(agent, home, "use the\nbucket")
    assert prompts() == ["go", "use the\nbucket"]
    assert ccfind("show", "--tools", listed()[0]["key"]).out.count("bucket") == 1


def with_a_child(agent, home):
    """The id of a session whose subagent says "hoatzin", and the session's own file."""
    if agent == "claude":
        chat, child = claude.Chat(home).user("go"), claude.Chat(home)
        child.path = chat.path.with_suffix("") / "subagents/workflows/run/agent-1.jsonl"
        write_jsonl(child.user("look").reply("hoatzin").path.with_name("journal.jsonl"), [{"type": "novel"}])
    elif agent == "codex":
        (chat := codex.Rollout(home).user("go")).child().user("look").child().reply("hoatzin")
    elif agent == "qwen":
        (chat := qwen.Chat(home).user("go")).child().user("look").reply("hoatzin")
    elif agent == "pi":
        chat = pi.Chat(home).user("go")
        child = pi.Chat(home, folder=chat.path.with_suffix("") / "a/run-0/session/b/run-1").user("look")
        child.reply("hoatzin").path.rename(child.path.with_name("session.jsonl"))
    elif agent == "kimi":
        kimi.Wire(home, agent="agent-0").user("look", "system_trigger").reply("hoatzin")
        return kimi.ID, kimi.Wire(home).user("go").path
    elif agent == "grok":
        grok.Chat(home, "c", session_kind="subagent", parent_session_id="p").user("look").reply("hoatzin")
        return "p", grok.Chat(home, "p").user("go").folder / "updates.jsonl"
    else:
        path = gemini.write_log(home, gemini.message(1, "user", "go"))
        said = [gemini.message(1, "user", "look"), gemini.message(2, "gemini", "hoatzin")]
        write_jsonl(path.parent / gemini.ID / "c.jsonl", [gemini.header("c", kind="subagent"), *said])
        return gemini.ID, path
    return chat.id, chat.path


@pytest.mark.parametrize("agent", ["claude", "codex", "gemini", "grok", "kimi", "pi", "qwen"])
def test_a_subagent_is_found_under_its_parent_even_once_that_is_gone(home, agent):
    def found():
        return [(hit["id"], hit["title"], hit["lost"]) for hit in ccfind("grep", "--json", "hoatzin").objects]

    id, path = with_a_child(agent, home)
    assert (found(), prompts(), reasons()) == ([(id, "go", False)], ["go"], [])
    path.unlink()
    assert (found(), listed()) == ([(id, "look", True)], [])


@pytest.mark.parametrize("agent", ["claude", "grok", "qwen"])
def test_subagents_left_behind_by_a_copy_or_a_move_stay_with_their_session(home, agent):
    _, path = with_a_child(agent, home)
    moved = Path(str(path).replace("bob", "moved"))
    moved.parent.mkdir(parents=True)
    moved.write_text(path.read_text().replace("2026-03-01", "2026-03-02") + "\n")
    assert ccfind("grep", "--fields", "path", "hoatzin").rows == [[str(moved)]]
    path.unlink()
    assert ccfind("grep", "hoatzin").titles == ["go"]


def test_a_codex_subagent_may_name_its_parent_only_as_its_session(home):
    parent = codex.Rollout(home).user("go")
    codex.Rollout(home, source={"subagent": "review"}, session_id=parent.id).reply("hoatzin")
    assert ccfind("grep", "hoatzin").titles == ["go"]


def test_a_lost_claude_session_has_both_its_prompts_and_its_subagents(home):
    id, path = with_a_child("claude", home)
    path.unlink()
    entry = {"display": "asked", "timestamp": START_MS, "project": CWD, "sessionId": id}
    write_jsonl(home / ".claude/history.jsonl", [entry])
    assert ccfind("grep", "hoatzin").titles == ["[lost] asked"]


def two_copies(agent, home):
    """The files of a copy that stopped, though it is the larger, and of one that went on."""
    if agent == "vscode":
        first = vscode.request("one", "x" * 999, timestamp=START_MS)
        later = [vscode.request("one", timestamp=START_MS), vscode.request("two", timestamp=START_MS + 9)]
        stale = write_json(
            vscode.workspace(home, "a") / "chatSessions/s.jsonl", {"kind": 0, "v": vscode.document(first)}
        )
        return stale, write_json(vscode.workspace(home, "b") / "chatSessions/s.json", vscode.document(*later))
    id, elsewhere = "0" * 32, {"profile": ".claude-work"} if agent == "profiles" else {"cwd": "/moved"}
    chat = qwen.Chat if agent == "qwen" else claude.Chat
    stale = chat(home, id).user("one").reply("x" * 999)
    if agent == "linked":
        stale.path.parent.symlink_to(stale.path.parent.rename(home / "disk"))
    return stale.path, chat(home, id, **elsewhere).user("one").reply("x").user("two").path


@pytest.mark.parametrize("agent", ["claude", "linked", "profiles", "qwen", "vscode"])
def test_of_two_copies_the_one_with_the_latest_message_is_the_session(home, agent):
    _, live = two_copies(agent, home)
    os.utime(live, (1, 1))
    ccfind("config", "--auto")
    assert prompts() == ["one", "two"]
    live.unlink()
    assert prompts() == ["one"]


def test_two_copies_of_one_size_are_told_apart_too(home):
    claude.Chat(home, "a", cwd="/old").user("old")
    os.utime(claude.Chat(home, "a", cwd="/new", start_ms=START_MS + 9000).user("new").path, (1, 1))
    assert prompts() == ["new", "old"]


NOVELTIES = {
    "antigravity": lambda home: antigravity.write_log(home, "a", [antigravity.asks("go"), {"type": "novel"}]),
    "claude": lambda home: claude.Chat(home).user("go").raw(type="novel"),
    "codex": lambda home: codex.Rollout(home).user("go").record("novel"),
    "codex event": lambda home: codex.Rollout(home).user("go").event("novel"),
    "codex item": lambda home: codex.Rollout(home).user("go").completed("novel"),
    "codex response": lambda home: codex.Rollout(home).user("go").item("novel"),
    "copilot": lambda home: copilot.Chat(home).user("go").event("novel"),
    "gemini": lambda home: gemini.write_log(
        home, gemini.message(1, "user", "go"), gemini.message(2, "novel", "")
    ),
    "grok": lambda home: grok.Chat(home, "a").user("go").update("novel"),
    "kimi": lambda home: kimi.Wire(home).user("go").record("novel"),
    "kiro": lambda home: kiro.Chat(home, "a").user("go").add("novel"),
    "opencode": lambda home: opencode.V2(home).user("go").entry("novel"),
    "pi": lambda home: pi.Chat(home).user("go").entry("novel"),
    "qwen": lambda home: qwen.Chat(home).user("go").record("novel"),
}


@pytest.mark.parametrize("where", NOVELTIES)
def test_an_unknown_type_of_record_shows_in_doctor(home, where):
    NOVELTIES[where](home)
    assert reasons() == ["unknown record type 'novel'"]


def test_so_does_a_new_way_to_record_what_was_said(home):
    claude.Chat(home).user("go").user("on", origin={"kind": "novel"})
    copilot.Chat(home).user("go").event("assistant.novel")
    qwen.Chat(home).user("go").user("on", provenance="novel")
    kimi.Wire(home).user("go").record("context.novel").event("novel")
    assert sorted(reasons()) == [
        "unknown event type 'novel'",
        *["unknown message type 'novel'"] * 2,
        "unknown record type 'assistant.novel'",
        "unknown record type 'context.novel'",
    ]


def test_what_claude_adds_to_a_persons_words_is_left_out(home):
    refusal = "The user doesn't want to proceed; the user said:\nno\n\n<system-reminder>x</system-reminder>"
    plan = "Implement the following plan:\n\n# Cart"
    chat = claude.Chat(home).user(
        f"{plan}\n\nIf you need specific details from before exiting plan mode.\n\nGo"
    )
    chat.call("Bash", {}, "1").user([{"type": "tool_result", "content": refusal, "is_error": True}])
    chat.user([{"type": "text", "text": text} for text in ("[Request interrupted by user]", "stop")])
    assert prompts() == [f"{plan}\n\nGo", "no", "stop"]


def test_an_unknown_marker_stays_a_prompt_and_shows_in_doctor(home):
    typed = ["<div>a</div> is broken", '<new-notice id="1">\nDone.\n</new-notice>', "<NEW_NOTE />"]
    claude.Chat(home).user(typed[0]).user(typed[1]).user(typed[2])
    assert prompts() == typed
    assert reasons() == [f"unknown marker <{tag}>, shown as typed" for tag in ("new-notice", "NEW_NOTE")]


@pytest.mark.parametrize(
    ("plan", "title"),
    [
        ("# Plan: Retry webhooks\n\n## Context", "Retry webhooks"),
        ("Some words first.\n\n## Fix: the cart\r\n", "Fix: the cart"),
        ("# Plan\nsteps", "Plan"),
        ("```sh\n# a comment\n```\n## Port to C# ##", "Port to C#"),
        ("Just do\nit.", "Just do it."),
    ],
)
def test_a_session_that_opens_with_a_plan_is_named_after_it(home, plan, title):
    claude.Chat(home).user(f"Implement the following plan:\n\n{plan}").user("commit")
    codex.Rollout(home).user(f"A previous agent produced the plan below to do the task.\n\n{plan}")
    assert [row["title"] for row in listed()] == [title, title]


@pytest.mark.parametrize(
    ("command", "answered", "typed", "title"),
    [
        ("/review the cart", True, "commit that, please", "/review the cart"),
        ("/todos", True, "8", "/todos"),
        ("/todos", True, "fix the cart first", "fix the cart first"),
        ("/model opus", False, "8", "8"),
    ],
)
def test_a_command_is_the_title_if_it_set_the_work_going_and_says_more(home, command, answered, typed, title):
    name, _, arguments = command.partition(" ")
    chat = claude.Chat(home).user(
        f"<command-name>{name}</command-name><command-args>{arguments}</command-args>"
    )
    (chat.reply("Which?") if answered else chat).user(typed).reply("Done.")
    assert [(row["title"], row["first_prompt"]) for row in listed()] == [(title, typed)]


def test_a_verbatim_windows_path_is_the_plain_one(home):
    codex.Rollout(home, cwd=r"\\?\D:\src").user("go")
    claude.Chat(home, cwd=r"\\?\UNC\host\src").user("go")
    assert {row["cwd"] for row in listed()} == {r"D:\src", r"\\host\src"}


@pytest.mark.parametrize("cache", ["kept", "refused"])
def test_a_session_sent_to_the_background_is_listed_once(home, cache):
    def ids():
        return sorted(row["id"] for row in listed())

    if cache == "refused":
        (home / ".cache").write_text("not a folder")
    old, new = claude.Chat(home, "old").user("quokka"), claude.Chat(home, "new")
    old.raw(type="continued-in", continuedInSessionId="new").raw(type="last-prompt")
    assert ids() == ["old"]
    new.path.touch()
    assert ids() == ["old"]
    new.raw(type="ai-title", aiTitle="A message").raw(type="agent-name", agentName="message")
    assert ids() == ["old"]
    new.user("quokka").user("on")
    assert ids() == [hit["id"] for hit in ccfind("grep", "--json", "quokka").objects] == ["new"]
    new.path.unlink()
    assert ids() == [hit["id"] for hit in ccfind("search", "--json", "quokka").objects] == ["old"]
    new.user("quokka")
    assert ids() == ["new"]
    old.user("back here")
    assert ids() == ["new", "old"]


def test_an_imported_copy_is_a_session_once_it_goes_on_or_its_original_is_gone(home):
    original, copy = claude.Chat(home).user("go"), codex.Rollout(home)
    copy.event("task_started", turn_id="external-import-turn-1").user("go").reply(
        "<EXTERNAL SESSION IMPORTED>"
    )
    record = {"source_path": str(original.path), "imported_thread_id": copy.id}
    write_json(home / ".codex/external_agent_session_imports.json", {"records": [record]})
    assert [row["agent"] for row in listed()] == ["claude"]
    shutil.move(original.path, home / "aside")
    assert [(row["agent"], row["message_count"]) for row in listed()] == [("codex", 1)]
    shutil.move(home / "aside", original.path)
    copy.event("task_started", turn_id="1").user("on")
    assert {row["agent"] for row in listed()} == {"claude", "codex"}


def test_a_chat_that_is_one_line_of_over_64_mib(home):
    chat = vscode.document(vscode.request("go", "quokka"), padding=["x" * (1 << 20)] * 70)
    (folder := vscode.workspace(home) / "chatSessions").mkdir()
    (folder / "s.jsonl").write_text(json.dumps({"kind": 0, "v": chat}) + "\n")
    ccfind("config", "--auto")
    assert ccfind("grep", "quokka").titles == ["go"]
