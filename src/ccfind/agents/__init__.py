"""The agents that ccfind reads. A reader is imported only when its store exists."""

import os
from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from ccfind.agents.base import Agent
from ccfind.model import Edit, ToolCall
from ccfind.reading.scan import Source
from ccfind.system.machine import Machine

Places = Callable[[Machine], Iterable[str | None]]


class Listing(NamedTuple):
    label: str
    colour: int  # of the 256-colour palette
    places: Places  # read with no set-up
    editor_places: Places = lambda m: ()  # hold more than chats, so they need consent
    session_variable: str | None = None  # tells the programs that it runs which session they are run from
    start: tuple[str, ...] = ()  # the argv of a new session on a prompt, which is appended to the last word


VSCODE_PRODUCTS = ("Code", "Code - Insiders", "VSCodium")
KIRO_STORAGE = ("User", "globalStorage", "kiro.kiroagent")

# The reader of NAME is the `AGENT` of the module NAME, with "-" written as "_".
TABLE = {
    "claude": Listing(
        "Claude Code",
        173,
        lambda m: [m.var("CLAUDE_CONFIG_DIR") or m.home(".claude"), *m.profiles(".claude-", "projects")],
        lambda m: list(filter(os.path.isdir, m.applications("Claude", "local-agent-mode-sessions"))),
        session_variable="CLAUDE_CODE_SESSION_ID",
        start=("claude", "--", ""),
    ),
    "codex": Listing(
        "Codex",
        72,
        lambda m: [m.var("CODEX_HOME") or m.home(".codex")],
        session_variable="CODEX_THREAD_ID",
        start=("codex", "--", ""),
    ),
    "copilot": Listing(
        "Copilot CLI",
        140,
        lambda m: [m.var("COPILOT_HOME") or m.home(".copilot")],
        session_variable="COPILOT_AGENT_SESSION_ID",
        start=("copilot", "--interactive="),
    ),
    "vscode": Listing(
        "Copilot in VS Code",
        32,
        lambda m: [],
        lambda m: [
            *(place for product in VSCODE_PRODUCTS for place in m.applications(product, "User")),
            m.home(".vscode-server", "data", "User"),
        ],
    ),
    "crush": Listing(
        "Crush",
        205,
        lambda m: [
            m.var("CRUSH_GLOBAL_DATA")
            or m.var("XDG_DATA_HOME", "crush")
            or (m.local_data("crush") if m.system == "windows" else m.xdg_data("crush"))
        ],
    ),
    "opencode": Listing(
        "OpenCode",
        180,
        lambda m: [m.xdg_data("opencode"), m.var("OPENCODE_DB")],
        start=("opencode", "--prompt="),
    ),
    "vibe": Listing(
        "Mistral Vibe", 208, lambda m: [m.var("VIBE_HOME") or m.home(".vibe")], start=("vibe", "")
    ),
    "kiro": Listing(
        "Kiro",
        99,
        lambda m: [m.var("KIRO_HOME", "sessions"), m.home(".kiro", "sessions")],
        lambda m: [
            *m.applications("Kiro", *KIRO_STORAGE),
            m.home(".kiro-server", "data", *KIRO_STORAGE),
            *m.applications("Kiro", "workspace-sessions"),
            m.xdg_data("Kiro", "workspace-sessions") if m.system == "linux" else None,
        ],
    ),
    "kiro-cli": Listing(
        "Kiro CLI",
        135,
        lambda m: [
            m.var("KIRO_HOME", "sessions", "cli") or m.home(".kiro", "sessions", "cli"),
            m.local_data("kiro-cli"),
        ],
        start=("kiro-cli", "chat", ""),
    ),
    "cursor": Listing(
        "Cursor", 110, lambda m: [m.home(".cursor", "projects")], lambda m: m.applications("Cursor", "User")
    ),
    "cursor-cli": Listing(
        "Cursor CLI",
        67,
        lambda m: [
            m.home(".cursor", "chats"),
            m.home(".cursor", "acp-sessions"),
            m.var("CURSOR_CONFIG_DIR", "chats"),
            m.var("XDG_CONFIG_HOME", "cursor", "chats"),
            m.var("XDG_CONFIG_HOME", "Cursor", "chats"),
        ],
        start=("cursor-agent", ""),
    ),
    "gemini": Listing(
        "Gemini CLI",
        69,
        lambda m: [
            m.var("GEMINI_CLI_HOME", ".gemini") or m.home(".gemini"),
            m.home(".cache", ".gemini") if m.system == "macos" else None,
        ],
        start=("gemini", "--prompt-interactive="),
    ),
    "qwen": Listing(
        "Qwen Code",
        105,
        lambda m: [m.var("QWEN_RUNTIME_DIR") or m.var("QWEN_HOME") or m.home(".qwen")],
        start=("qwen", "--prompt-interactive="),
    ),
    "pi": Listing(
        "Pi",
        143,
        lambda m: [
            m.var("PI_CODING_AGENT_DIR") or m.home(".pi", "agent"),
            m.var("PI_CODING_AGENT_SESSION_DIR"),
        ],
        session_variable="PI_SESSION_ID",
        start=("pi", "--", ""),
    ),
    "kimi": Listing("Kimi Code", 38, lambda m: [m.var("KIMI_CODE_HOME") or m.home(".kimi-code")]),
    "antigravity": Listing(
        "Antigravity",
        107,
        lambda m: [m.home(".gemini", "antigravity-cli")],
        start=("agy", "--prompt-interactive", ""),
    ),
    "grok": Listing("Grok Build", 167, lambda m: [m.var("GROK_HOME") or m.home(".grok")], start=("grok", "")),
}
STARTERS = [name for name, listing in TABLE.items() if listing.start]


@cache
def load(name: str) -> Agent:
    agent: Agent = import_module(f"{__name__}.{name.replace('-', '_')}").AGENT
    return agent


def reader_of(name: str, source: Source) -> Agent:
    """Return the reader of one source, which is its agent's unless the source names another."""
    if source.reader is None:
        return load(name)
    reader: Agent = import_module(source.reader).AGENT
    return reader


def command_of(agent: str, call: ToolCall) -> str | None:
    """The shell command that a call ran, exactly. A person's own `!` command is not the agent's."""
    return load(agent).tools.command(call) if call.action else None


def edits_of(agent: str, call: ToolCall) -> list[Edit]:
    """What a call changed. One that failed or was refused changed nothing."""
    return load(agent).tools.edits(call) if call.action else []
