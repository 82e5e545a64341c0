"""Every agent's fixture, through the real command."""

import shlex
from pathlib import Path

import pytest

import stores
from auditing import audited
from ccfind import agents
from running import ccfind


def readers_among(opened):
    package = Path(agents.__file__).parent
    parts = (path.relative_to(package).parts for path in opened.within(package))
    modules = {part.partition(".")[0].replace("_", "-") for path in parts for part in path[:2]}
    return modules & set(agents.TABLE)


def test_all_agents_work_alike(home):
    expected = {agent: stores.build(agent, home) for agent in agents.TABLE}
    ccfind("config", "--auto")
    listed = ccfind("list", "--json").objects
    assert sorted(row["agent"] for row in listed) == sorted(expected)
    for row in listed:
        own = expected[row["agent"]]
        assert (row["id"], row["resume"], row["branch"]) == (own.id, own.resume, own.branch)
        assert (row["title"], row["first_prompt"]) == (own.title or stores.PROMPTS[0], stores.PROMPTS[0])
        assert (row["cwd"], row["message_count"]) == (stores.CWD, 4)
        assert stores.START_MS <= row["created_ms"] <= row["updated_ms"] < stores.START_MS + 3_600_000

    ccfind("index")
    again, opened = audited("list", "--json")
    assert again.objects == listed
    assert not [path for path in opened.within(home) if path.is_file() and "ccfind" not in path.parts]

    keys = [row["key"] for row in listed]
    for arguments in (
        ["grep", "修复 the login", "--in", "prompts"],
        ["grep", "quokka", "--in", "replies"],
        ["grep", stores.TOOL_OUTPUT, "--in", "tools"],
        ["list", "--file", f"{stores.CWD}/{stores.FILE}"],
    ):
        assert [row[0] for row in ccfind(*arguments).rows] == keys
    assert sorted(row[0] for row in ccfind("search", "narwhal").rows) == sorted(keys)
    ccfind("grep", stores.NOISE, status=1)

    turns = [line for turn in zip(stores.PROMPTS, stores.REPLIES, strict=True) for line in turn]
    commands = ccfind("resume-cmd", *keys).out.splitlines()
    for row, shown, command in zip(listed, ccfind("show", "--json", *keys).objects, commands, strict=True):
        messages = shown.pop("messages")
        assert shown == row | {"length": len(messages), "changed": shown["changed"]}
        spoken = [(m["role"], m["text"]) for m in messages if m["kind"] in ("prompt", "reply")]
        assert spoken == list(zip(["user", "assistant"] * 2, turns, strict=True))
        (call,) = (call for message in messages for call in message["tool_calls"])
        assert stores.TOOL_OUTPUT in call["output"]
        assert shlex.split(command) == ["cd", stores.CWD, "&&", *row["resume"]]


@pytest.mark.parametrize("agent", ["vscode", "kiro", "cursor"])
def test_an_editor_is_opened_on_the_folder_with_a_hint(home, agent):
    id = stores.build(agent, home).id
    ccfind("config", "--auto")
    assert 'pick "Fix the menu" in the chat history' in ccfind("resume-cmd", id).err


@pytest.mark.parametrize("agent", ["claude", "opencode", "cursor-cli"])
def test_an_agent_that_is_not_installed_is_not_imported(home, agent):
    stores.build(agent, home)
    stores.build("vscode", home)  # nor is an editor, before consent
    for arguments in (["list"], ["grep", "quokka"], ["search", "quokka"]):
        assert readers_among(audited(*arguments)[1]) in ({agent}, {agent, agent.removesuffix("-cli")})


def test_every_agent_is_documented():
    manual = (Path(__file__).parents[2] / "docs/agents.md").read_text("utf-8")
    assert [agent for agent in agents.TABLE if f"| `{agent}` |" not in manual] == []
