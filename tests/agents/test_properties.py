"""What holds for every agent, whatever the system, the folders and the words."""

import os
import tempfile
from contextlib import closing
from datetime import UTC, datetime, timedelta, timezone
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import stores
from auditing import opened_by
from ccfind.agents import TABLE, load
from ccfind.index import Index, Setup
from ccfind.model import Error
from ccfind.reading.values import content_text, unix_ms
from ccfind.search.filters import Filters, Selection
from ccfind.stores.local import places
from ccfind.stores.recognition import stores_in
from ccfind.system.machine import Machine
from ccfind.system.settings import AgentSettings, Settings
from readers import find_sources, read_all
from stores import claude, codex, copilot, grok, kimi, kiro, pi, qwen

# Each example of these writes a store.
fewer = settings(max_examples=max(1, settings().max_examples // 5))

letters = st.characters(codec="utf-8", exclude_characters="\0")
texts = st.text(letters, max_size=20).map(lambda middle: f"a{middle}z")
names = st.text(st.sampled_from("abAB2 -_.é日😀%'"), min_size=1, max_size=5).filter(
    lambda name: name.strip(".")
)
paths = st.lists(names, min_size=1, max_size=3).map(lambda parts: "/" + "/".join(parts))
systems = st.sampled_from(["linux", "macos", "windows"])
times = st.integers(10**12, 4 * 10**12)
# Few names that look alike, so that folders often nest or nearly do.
near = st.lists(st.sampled_from(["api", "api2", "api-v2", "API", "é😀"]), min_size=1, max_size=3)

WRITERS = {
    "claude": lambda home, id, cwd: claude.Chat(home, id, cwd),
    "codex": lambda home, id, cwd: codex.Rollout(home, id, cwd),
    "copilot": lambda home, id, cwd: copilot.Chat(home, id, {"cwd": cwd}),
    "grok": lambda home, id, cwd: grok.Chat(home, id, cwd),
    "kimi": lambda home, id, cwd: kimi.Wire(home, id).state(cwd=cwd),
    "kiro": lambda home, id, cwd: kiro.Chat(home, id, cwd),
    "pi": lambda home, id, cwd: pi.Chat(home, id, cwd),
    "qwen": lambda home, id, cwd: qwen.Chat(home, id, cwd),
}
OVERRIDES = {
    "claude": "CLAUDE_CONFIG_DIR",
    "codex": "CODEX_HOME",
    "copilot": "COPILOT_HOME",
    "crush": "CRUSH_GLOBAL_DATA",
    "vibe": "VIBE_HOME",
    "qwen": "QWEN_RUNTIME_DIR",
    "pi": "PI_CODING_AGENT_DIR",
    "kimi": "KIMI_CODE_HOME",
    "grok": "GROK_HOME",
}
STORES = {
    "claude": [".claude", ".claude/projects", ".claude/projects/*"],
    "codex": [".codex", ".codex/sessions", ".codex/sessions/*"],
    "copilot": [".copilot", ".copilot/session-state"],
    "vscode": ["**/Code", "**/Code/User", "**/workspaceStorage", "**/w1", "**/chatSessions"],
    "crush": ["crush-data"],
    "opencode": [".local/share/opencode", "**/storage", "**/storage/session"],
    "vibe": [".vibe", ".vibe/logs", ".vibe/logs/session", "**/unified"],
    "kiro": [".kiro", ".kiro/sessions", ".config/Kiro", "**/kiro.kiroagent", "**/workspace-sessions"],
    "kiro-cli": [".kiro", ".kiro/sessions", ".kiro/sessions/cli"],
    "cursor": ["**/Cursor", "**/Cursor/User", "**/globalStorage"],
    "cursor-cli": [".cursor", ".cursor/chats", ".cursor/chats/*"],
    "gemini": [".gemini", ".gemini/tmp", ".gemini/tmp/bob-s-app", ".gemini/tmp/bob-s-app/chats"],
    "qwen": [".qwen", ".qwen/projects", ".qwen/projects/*", "**/chats"],
    "pi": [".pi", ".pi/agent", ".pi/agent/sessions", ".pi/agent/sessions/*"],
    "kimi": [".kimi-code", ".kimi-code/sessions", ".kimi-code/sessions/*"],
    "antigravity": [".gemini/antigravity-cli", "**/brain"],
    "grok": [".grok", ".grok/sessions", ".grok/sessions/*"],
    "cline": [".cline", ".cline/data", ".cline/data/sessions"],
    "roo": ["**/rooveterinaryinc.roo-cline", "**/tasks"],
    "kilo": [".local/share/kilo"],
    "omp": [".omp", ".omp/agent", ".omp/agent/sessions"],
    "openclaw": [".openclaw", ".openclaw/agents"],
    "hermes": [".hermes"],
    "droid": [".factory", ".factory/sessions"],
    "continue": [".continue", ".continue/sessions"],
    "goose": [".local/share/goose", "**/goose/sessions"],
}


def move_home(home, name="home"):
    """A new, empty home. The `home` fixture puts the variable back."""
    (folder := Path(tempfile.mkdtemp(dir=home), name)).mkdir()
    os.environ["HOME"] = str(folder)
    return folder


def session_id(number):
    return f"00000000-0000-4000-8000-{number:012d}"


def listed(home, filters=None, chosen=None, workspace=()):
    setup = Setup(Machine.current(), chosen or Settings(), str(home / "cache"), str(home / "data"), workspace)
    with closing(Index(setup)) as index:
        index.sync()
        return Selection(index, filters or Filters()).sessions()


def roots(host, agent):
    return [place.root for place in places(host, Settings(), [agent])]


@given(paths, systems)
def test_with_no_variables_every_place_is_in_the_home_and_only_editors_need_consent(folder, system):
    found = places(Machine(folder, {}, system), Settings())
    assert {place.agent for place in found} == set(TABLE)
    assert all(place.root.startswith(f"{folder}/") for place in found)
    assert {place.agent for place in found if place.access != "allowed"} == {
        "kiro",
        "cursor",
        "vscode",
        "cline",
        "roo",
    }
    dotted = [f"{folder}/.{name}" for name in ("claude", "codex", "kiro/sessions", "cursor/projects")]
    assert set(dotted) <= {place.root for place in found if place.access == "allowed"}


@given(paths, systems, st.dictionaries(st.sampled_from(["XDG_CONFIG_HOME", "APPDATA"]), paths | st.just("")))
def test_editors_are_where_the_system_keeps_applications(folder, system, variables):
    base = {
        "linux": variables.get("XDG_CONFIG_HOME") or f"{folder}/.config",
        "macos": f"{folder}/Library/Application Support",
        "windows": variables.get("APPDATA") or f"{folder}/AppData/Roaming",
    }[system]
    asked = {
        p.root for p in places(Machine(folder, variables, system), Settings()) if p.access == "not asked"
    }
    assert {
        f"{base}/{p}" for p in ("Code/User", "Cursor/User", "Kiro/User/globalStorage/kiro.kiroagent")
    } <= asked


@given(
    paths, systems, st.dictionaries(st.sampled_from(["XDG_DATA_HOME", "LOCALAPPDATA"]), paths | st.just(""))
)
def test_data_folders_follow_each_agents_own_convention(folder, system, variables):
    host = Machine(folder, variables, system)
    xdg = variables.get("XDG_DATA_HOME") or f"{folder}/.local/share"
    local = variables.get("LOCALAPPDATA") or f"{folder}/AppData/Local"
    native = {"linux": xdg, "macos": f"{folder}/Library/Application Support", "windows": local}[system]
    assert roots(host, "opencode") == [f"{xdg}/opencode"]
    assert f"{native}/kiro-cli" in roots(host, "kiro-cli")
    crush_data = local if system == "windows" and not variables.get("XDG_DATA_HOME") else xdg
    assert roots(host, "crush") == [f"{crush_data}/crush"]


@given(paths, systems, st.sampled_from(list(OVERRIDES)), paths)
def test_an_agents_variable_moves_that_agent_alone(folder, system, agent, moved):
    usual, host = Machine(folder, {}, system), Machine(folder, {OVERRIDES[agent]: moved}, system)
    assert all(roots(host, name) == ([moved] if name == agent else roots(usual, name)) for name in TABLE)


@given(paths, systems, st.sampled_from(list(TABLE)), paths, paths)
def test_a_configured_path_is_the_only_place_whatever_the_variables(folder, system, agent, path, moved):
    host = Machine(
        folder, dict.fromkeys([*OVERRIDES.values(), "XDG_CONFIG_HOME", "KIRO_HOME"], moved), system
    )
    found = places(host, Settings(agents={agent: AgentSettings(path=path)}), [agent])
    assert [(place.root, place.access) for place in found] == [(path, "allowed")]


@pytest.mark.parametrize("agent", [name for name in TABLE if name != "aider"])  # which has no store
@settings(max_examples=max(3, settings().max_examples // 100))
@given(name=names)
def test_each_natural_folder_is_recognised_and_nothing_outside_what_is_saved_is_opened(home, agent, name):
    backup = move_home(home, name)
    id = stores.build(agent, backup).id
    usual = move_home(home)
    stores.build(agent, usual)
    for pattern in STORES[agent]:
        ((found, root),) = stores_in(str(next(backup.glob(pattern))), TABLE).items()
        chosen = Settings(agents={a: AgentSettings(a == agent, True, root) for a in TABLE})
        cache = move_home(home)
        os.environ["HOME"] = str(usual)
        with opened_by() as opened:
            (session,) = listed(cache, chosen=chosen)
            load(agent).retention(root)
        assert (found, session.id) == (agent, id)
        assert opened.within(root)
        assert opened.within(home) - opened.within(cache) - {usual} == opened.within(root)


@fewer
@given(st.sampled_from(list(WRITERS)), st.lists(st.sampled_from(["empty", "garbage", "valid"]), max_size=3))
def test_a_folder_is_accepted_exactly_if_it_holds_a_valid_session(home, agent, contents):
    folder = move_home(home)
    for number, content in enumerate(contents):
        WRITERS[agent](folder, session_id(number), "/src").user("hello")
        if content != "valid":
            Path(find_sources(agent)[session_id(number)].path).write_bytes(
                b"\x00{]\n" * (content == "garbage")
            )
    root = roots(Machine.current(), agent)[0]
    if "valid" in contents:
        assert stores_in(root, TABLE) == {agent: root}
    else:
        with pytest.raises(Error, match="no valid session"):
            stores_in(root, TABLE)


@pytest.mark.parametrize("agent", TABLE)
@settings(max_examples=max(1, settings().max_examples // 10))
@given(words=st.lists(texts, min_size=4, max_size=4, unique=True))
def test_any_words_come_back_as_they_were_said(home, agent, words):
    usual = [*stores.PROMPTS, *stores.REPLIES]
    try:  # in place, since every fixture has imported the two lists
        stores.PROMPTS[:], stores.REPLIES[:] = words[::2], words[1::2]
        stores.build(agent, move_home(home))
    finally:
        stores.PROMPTS[:], stores.REPLIES[:] = usual[:2], usual[2:]
    (read,) = read_all(agent).values()
    assert [m.text for m in read.messages if m.kind in ("prompt", "reply")] == words


@pytest.mark.parametrize("agent", [name for name in WRITERS if name != "grok"])  # it joins chunks
@fewer
@given(
    turns=st.lists(st.tuples(st.sampled_from(["user", "assistant"]), texts, times), min_size=1, max_size=6)
)
def test_order_and_roles_are_the_files_and_times_are_unix_ms(home, agent, turns):
    chat = WRITERS[agent](move_home(home), session_id(1), "/src")
    for role, text, time in turns:
        chat.clock = time
        (chat.user if role == "user" else chat.reply)(text)
    (read,) = read_all(agent).values()
    assert [(m.role, m.text) for m in read.messages] == [turn[:2] for turn in turns]
    # A writer's clock goes on by a second for each record of a turn.
    assert all(
        m.timestamp_ms - turn[2] in (0, 1000, 2000) for m, turn in zip(read.messages, turns, strict=True)
    )


@given(st.lists(st.tuples(st.sampled_from(["text", "bare", "image", "thinking", "odd"]), texts)))
def test_content_is_its_text_blocks_in_order(parts):
    forms = {"bare": lambda text: text, "odd": lambda text: [text]}
    blocks = [forms[kind](text) if kind in forms else {"type": kind, "text": text} for kind, text in parts]
    flat = "\n".join(text for kind, text in parts if kind in ("text", "bare"))
    assert content_text(blocks) == content_text(flat) == flat


@given(times, st.integers(-12 * 60, 14 * 60))
def test_every_spelling_of_a_time_is_the_same_unix_ms(ms, offset):
    moment = datetime.fromtimestamp(0, UTC) + timedelta(milliseconds=ms)
    zoned = moment.astimezone(timezone(timedelta(minutes=offset))).isoformat()
    bare = moment.replace(tzinfo=None).isoformat(" ", "microseconds")
    assert {unix_ms(form) for form in (ms, str(ms), ms / 1000, zoned, bare, f"{bare}000Z")} == {ms}
    assert unix_ms(ms // 1000) == ms - ms % 1000


@given(st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.datetimes().map(str))
def test_anything_is_a_plausible_time_or_none(value):
    ms = unix_ms(value)
    assert ms is None or (type(ms) is int and 0 <= ms <= 7_258_118_400_000)


moments = st.integers(0, 6).map(lambda step: stores.START_MS + step)


@fewer
@given(st.lists(st.tuples(moments, moments).map(sorted), max_size=5), st.data())
def test_a_time_filter_keeps_exactly_what_lies_within_it_newest_first(home, spans, data):
    folder = move_home(home)
    for number, (created, updated) in enumerate(spans):
        chat = claude.Chat(folder, str(number), start_ms=created).user("go")
        chat.clock = updated
        chat.reply("Gone.")
    for place, by in enumerate(["created", "updated"]):
        since, until = data.draw(st.tuples(st.none() | moments, st.none() | moments))
        found = [int(session.id) for session in listed(folder, Filters(since, until, by))]
        kept = [n for n, span in enumerate(spans) if (since or 0) <= span[place] <= (until or 10**14)]
        assert sorted(found) == kept
        assert [spans[n][place] for n in found] == sorted((spans[n][place] for n in kept), reverse=True)


@fewer
@given(st.lists(st.tuples(st.sampled_from(list(WRITERS)), near), min_size=3, max_size=8), st.data())
def test_a_workspace_has_exactly_the_sessions_in_or_below_it(home, sessions, data):
    folder = move_home(home)
    for number, (agent, parts) in enumerate(sessions):
        WRITERS[agent](folder, session_id(number), "/" + "/".join(parts)).user(f"topic {number}")

    def check(cache, isolated):
        wanted = data.draw(st.sampled_from(sessions))[1][: data.draw(st.integers(1, 2))]
        workspace = ["/" + "/".join(wanted)]
        own = {f"topic {n}" for n, (_, parts) in enumerate(sessions) if parts[: len(wanted)] == wanted}
        found = (
            listed(cache, workspace=workspace) if isolated else listed(cache, Filters(workspaces=[workspace]))
        )
        assert {session.title for session in found} == own
        return own

    own = check(folder, isolated=True)
    kept = b"".join(path.read_bytes() for path in (folder / "cache").rglob("*") if path.is_file())
    assert {f"topic {n}" for n in range(len(sessions)) if b"topic %d" % n in kept} == own
    for isolated in (True, False, True):
        check(folder, isolated)
