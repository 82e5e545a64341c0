"""The agents that ccfind reads. A reader is imported only when its store exists."""

from collections.abc import Callable, Iterable
from functools import cache
from importlib import import_module
from typing import NamedTuple

from ccfind.agents.base import Agent
from ccfind.machine import Machine
from ccfind.model import Edit, ToolCall

Places = Callable[[Machine], Iterable[str | None]]


class Listing(NamedTuple):
    label: str
    colour: int  # of the 256-colour palette
    places: Places  # read with no set-up
    editor_places: Places = lambda host: ()  # hold more than chats, so they need consent
    session_variable: str | None = None  # tells the programs that it runs which session they are run from
    start: tuple[str, ...] = ()  # the argv of a new session on a prompt, which is appended to the last word


VSCODE_PRODUCTS = ("Code", "Code - Insiders", "VSCodium")
KIRO_STORAGE = ("User", "globalStorage", "kiro.kiroagent")

# The reader of NAME is the `AGENT` of the module NAME, with "-" written as "_".
TABLE = {
    "claude": Listing(
        "Claude Code",
        173,
        lambda h: [h.var("CLAUDE_CONFIG_DIR") or h.home(".claude"), *h.profiles(".claude-", "projects")],
        session_variable="CLAUDE_CODE_SESSION_ID",
        start=("claude", "--", ""),
    ),
    "codex": Listing(
        "Codex",
        72,
        lambda h: [h.var("CODEX_HOME") or h.home(".codex")],
        session_variable="CODEX_THREAD_ID",
        start=("codex", "--", ""),
    ),
    "copilot": Listing(
        "Copilot CLI",
        140,
        lambda h: [h.var("COPILOT_HOME") or h.home(".copilot")],
        session_variable="COPILOT_AGENT_SESSION_ID",
        start=("copilot", "--interactive="),
    ),
    "vscode": Listing(
        "Copilot in VS Code",
        32,
        lambda h: [],
        lambda h: [
            *(place for product in VSCODE_PRODUCTS for place in h.applications(product, "User")),
            h.home(".vscode-server", "data", "User"),
        ],
    ),
    "crush": Listing(
        "Crush",
        205,
        lambda h: [
            h.var("CRUSH_GLOBAL_DATA")
            or h.var("XDG_DATA_HOME", "crush")
            or (h.local_data("crush") if h.system == "windows" else h.xdg_data("crush"))
        ],
    ),
    "opencode": Listing(
        "OpenCode",
        180,
        lambda h: [h.xdg_data("opencode"), h.var("OPENCODE_DB")],
        start=("opencode", "--prompt="),
    ),
    "vibe": Listing(
        "Mistral Vibe", 208, lambda h: [h.var("VIBE_HOME") or h.home(".vibe")], start=("vibe", "")
    ),
    "kiro": Listing(
        "Kiro",
        99,
        lambda h: [h.var("KIRO_HOME", "sessions"), h.home(".kiro", "sessions")],
        lambda h: [
            *h.applications("Kiro", *KIRO_STORAGE),
            h.home(".kiro-server", "data", *KIRO_STORAGE),
            *h.applications("Kiro", "workspace-sessions"),
            h.xdg_data("Kiro", "workspace-sessions") if h.system == "linux" else None,
        ],
    ),
    "kiro-cli": Listing(
        "Kiro CLI",
        135,
        lambda h: [
            h.var("KIRO_HOME", "sessions", "cli") or h.home(".kiro", "sessions", "cli"),
            h.local_data("kiro-cli"),
        ],
        start=("kiro-cli", "chat", ""),
    ),
    "cursor": Listing(
        "Cursor", 110, lambda h: [h.home(".cursor", "projects")], lambda h: h.applications("Cursor", "User")
    ),
    "cursor-cli": Listing(
        "Cursor CLI",
        67,
        lambda h: [
            h.home(".cursor", "chats"),
            h.home(".cursor", "acp-sessions"),
            h.var("CURSOR_CONFIG_DIR", "chats"),
            h.var("XDG_CONFIG_HOME", "cursor", "chats"),
            h.var("XDG_CONFIG_HOME", "Cursor", "chats"),
        ],
        start=("cursor-agent", ""),
    ),
    "gemini": Listing(
        "Gemini CLI",
        69,
        lambda h: [
            h.var("GEMINI_CLI_HOME", ".gemini") or h.home(".gemini"),
            h.home(".cache", ".gemini") if h.system == "macos" else None,
        ],
        start=("gemini", "--prompt-interactive="),
    ),
    "qwen": Listing(
        "Qwen Code",
        105,
        lambda h: [h.var("QWEN_RUNTIME_DIR") or h.var("QWEN_HOME") or h.home(".qwen")],
        start=("qwen", "--prompt-interactive="),
    ),
    "pi": Listing(
        "Pi",
        143,
        lambda h: [
            h.var("PI_CODING_AGENT_DIR") or h.home(".pi", "agent"),
            h.var("PI_CODING_AGENT_SESSION_DIR"),
        ],
        session_variable="PI_SESSION_ID",
        start=("pi", "--", ""),
    ),
    "kimi": Listing("Kimi Code", 38, lambda h: [h.var("KIMI_CODE_HOME") or h.home(".kimi-code")]),
    "antigravity": Listing(
        "Antigravity",
        107,
        lambda h: [h.home(".gemini", "antigravity-cli")],
        start=("agy", "--prompt-interactive", ""),
    ),
    "grok": Listing("Grok Build", 167, lambda h: [h.var("GROK_HOME") or h.home(".grok")], start=("grok", "")),
}
STARTERS = [name for name, listing in TABLE.items() if listing.start]


@cache
def load(name: str) -> Agent:
    agent: Agent = import_module(f"{__name__}.{name.replace('-', '_')}").AGENT
    return agent


def command_of(agent: str, call: ToolCall) -> str | None:
    """The shell command that a call ran, exactly. A person's own `!` command is not the agent's."""
    return load(agent).tools.command(call) if call.action else None


def edits_of(agent: str, call: ToolCall) -> list[Edit]:
    """What a call changed. One that failed or was refused changed nothing."""
    return load(agent).tools.edits(call) if call.action else []
