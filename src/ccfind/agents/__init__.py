"""The agents that ccfind reads. A reader is imported only when its store exists."""

import os
from collections.abc import Callable, Iterable, Mapping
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
    colour: int  # an index into the 256-colour palette
    places: Places  # read with no set-up
    editor_places: Places = lambda m: ()  # hold more than chats, so they need consent
    session_variable: str | None = None  # tells the programs that it runs which session they are run from
    start: tuple[str, ...] = ()  # the argv of a new session on a prompt, which is appended to the last word
    built_on: str | None = None  # an agent whose reader would take this one's files for its own


VSCODE_PRODUCTS = ("Code", "Code - Insiders", "VSCodium")
KIRO_STORAGE = ("User", "globalStorage", "kiro.kiroagent")
AIDER_HISTORY = ".aider.chat.history.md"
FORK_COLOUR = 146


def _extension_storage(machine: Machine, extension: str) -> list[str]:
    below = ("User", "globalStorage", extension)
    products = (*VSCODE_PRODUCTS, "Cursor", "Windsurf")
    places = [place for product in products for place in machine.applications(product, *below)]
    return [*places, machine.home(".vscode-server", "data", *below)]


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
    "cline": Listing(
        "Cline",
        75,
        lambda m: [
            m.var("CLINE_DATA_DIR") or m.var("CLINE_DIR", "data") or m.home(".cline", "data"),
            m.var("CLINE_SESSION_DATA_DIR"),
        ],
        lambda m: _extension_storage(m, "saoudrizwan.claude-dev"),
    ),
    "roo": Listing(
        "Roo Code",
        137,
        lambda m: [],
        lambda m: _extension_storage(m, "rooveterinaryinc.roo-cline"),
        built_on="cline",
    ),
    "kilo": Listing(
        "Kilo CLI",
        185,
        # A relative KILO_DB counts from the data folder.
        lambda m: [m.xdg_data("kilo"), (name := m.var("KILO_DB")) and m.xdg_data("kilo", name)],
        built_on="opencode",
    ),
    "omp": Listing(
        "Oh My Pi", 176, lambda m: [m.home(".omp", "agent"), m.var("XDG_DATA_HOME", "omp")], built_on="pi"
    ),
    "openclaw": Listing(
        "OpenClaw",
        203,
        lambda m: [m.var("OPENCLAW_STATE_DIR") or m.home(".openclaw")],
        built_on="pi",
    ),
    "hermes": Listing(
        "Hermes",
        178,
        lambda m: [
            m.var("HERMES_HOME") or m.home(".hermes"),
            m.local_data("hermes") if m.system == "windows" else None,
        ],
    ),
    "droid": Listing("Droid", 166, lambda m: [m.home(".factory")]),
    "continue": Listing(
        "Continue", 109, lambda m: [m.var("CONTINUE_GLOBAL_DIR") or m.home(".continue")], built_on="kiro"
    ),
    # Most of Aider's files are in projects: see stores/projects.py.
    "aider": Listing("Aider", 35, lambda m: [m.var("AIDER_CHAT_HISTORY_FILE"), m.home(AIDER_HISTORY)]),
    "goose": Listing(
        "Goose",
        102,
        lambda m: [
            m.var("GOOSE_PATH_ROOT", "data") or m.xdg_data("goose"),
            *(m.applications("Block", "goose", "data") if m.system == "windows" else ()),
        ],
    ),
}
BUILT_IN = tuple(TABLE)
STARTERS = [name for name, listing in TABLE.items() if listing.start]


def set_forks(forks: Mapping[str, str]) -> None:
    """Put these agents in TABLE, in place of any earlier forks. Each is read as the agent that it maps to."""
    for name in [name for name in TABLE if name not in BUILT_IN and name not in forks]:
        del TABLE[name]
    for name, original in forks.items():
        if name not in BUILT_IN:  # a later release may have gained a reader of that name
            TABLE[name] = Listing(name, FORK_COLOUR, lambda m: (), built_on=original)


def reader_name(name: str) -> str:
    """Return the built-in agent whose reader reads the agent `name`."""
    return name if name in BUILT_IN else TABLE[name].built_on or name


def load(name: str) -> Agent:
    return _reader(reader_name(name))


@cache
def _reader(name: str) -> Agent:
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
    """Return the edits that a call made. A call that failed or was refused made none."""
    return load(agent).tools.edits(call) if call.action else []
