"""The settings file, and ccfind's own folders."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from ccfind.model import Error
from ccfind.system.moves import is_absolute
from ccfind.system.private import folder_lock, replace_file

FORMAT_VERSION = 1
TOP_KEYS = {
    "version": int,
    "workspace_only": bool,
    "quick": bool,
    "background_index": bool,
    "model": str,
    "fzf_options": list,
    "ignore": list,
    "keep": bool,
    "all_hosts": bool,
}
AGENT_KEYS = {
    "enabled": bool,
    "editor": bool,
    "path": str,
    "program": str,
    "args": list,
    "extra_paths": list,
    "like": str,
}
FORK_NAME = r"[a-z][a-z0-9_-]{0,31}"  # it names a folder of the archive, and is typed in queries
HOST_KEYS = {"program": str, "timeout": int}
LOCAL, ALL_HOSTS = "local", "all"
# An ssh destination, of which no part could pass for an option or mean something to a ProxyCommand's shell.
HOST_NAME = r"(?a)(?!.*[@/]-)\w[\w.@:/%+-]{0,254}"
TYPE_NAMES = {int: "a whole number", bool: "true or false", str: "a string", list: "a list of strings"}
COMMON_TYPOS = {  # they are hard to see in an editor
    r'"[^"]*\\': "put a path with backslashes in 'single quotes'",
    "[\xa0\u200b\u3000]": "it has a space that is not a plain one",
    "[\u2018\u2019\u201c\u201d]": "use straight quotes",
}


class AgentSettings(NamedTuple):
    enabled: bool = True
    editor: bool | None = None  # may the editor's own folder be read? None until the user is asked
    path: str | None = None
    program: str | None = None
    args: Sequence[str] = ()
    extra_paths: Sequence[str] = ()  # read as well as the usual stores
    like: str | None = None  # the known agent that this one is a fork of


class HostSettings(NamedTuple):
    program: str | None = None
    timeout: int = 10  # seconds


class Settings(NamedTuple):
    workspace_only: bool = False
    quick: bool = True
    background_index: bool = True
    model: str | None = None
    fzf_options: Sequence[str] = ()
    ignore: Sequence[str] = ()  # folders whose sessions are not listed, indexed or kept
    keep: bool | None = None  # None keeps what an agent would delete by its own default
    all_hosts: bool = False
    agents: Mapping[str, AgentSettings] = {}
    hosts: Mapping[str, HostSettings] = {}
    moved: Mapping[str, str] = {}

    def of(self, agent: str) -> AgentSettings:
        return self.agents.get(agent) or AgentSettings()


def _own_folder(variable: str, *default: str) -> str:
    base = os.environ.get(variable, "")
    # The XDG specification says to ignore a relative path.
    return os.path.join(
        base if os.path.isabs(base) else os.path.join(os.path.expanduser("~"), *default), "ccfind"
    )


def cache_folder() -> str:
    return _own_folder("XDG_CACHE_HOME", ".cache")


def data_folder() -> str:
    return _own_folder("XDG_DATA_HOME", ".local", "share")


def settings_path() -> str:
    return os.path.join(_own_folder("XDG_CONFIG_HOME", ".config"), "config.toml")


def load(agent_names: Collection[str]) -> Settings:
    source, _ = _read()
    if not source:
        return Settings()
    import tomllib

    try:
        document = tomllib.loads(source)
    except tomllib.TOMLDecodeError as error:
        raise _bad_syntax(source, str(error)) from None
    except RecursionError:
        raise Error(f"{settings_path()}: nested too deeply") from None

    def check(table: object, where: list[str], known: Mapping[str, type]) -> dict[str, Any]:
        if not isinstance(table, dict):
            raise _mistake(source, where, "must be a table")
        for key, value in table.items():
            if key not in known:
                raise _mistake(source, [*where, key], f"is not known; use one of: {', '.join(known)}")
            of_strings = not isinstance(value, list) or all(isinstance(item, str) for item in value)
            if type(value) is not known[key] or not of_strings:
                raise _mistake(source, [*where, key], f"must be {TYPE_NAMES.get(known[key], 'a table')}")
        return {k: _expanded(v) if k in ("path", "model") else v for k, v in table.items()}

    version = document.get("version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise _mistake(source, ["version"], "is that of a newer ccfind")
    top = check(document, [], TOP_KEYS | {"agents": dict, "hosts": dict, "moved": dict})
    agents = {}
    for name, table in top.pop("agents", {}).items():
        where, choices = ["agents", name], ", ".join(agent_names)
        if name not in agent_names and not (isinstance(table, dict) and "like" in table):
            raise _mistake(
                source, where, f"is not known; use one of: {choices}; or give it `like` and `path`"
            )
        own = AgentSettings(**check(table, where, AGENT_KEYS))
        if own.like is not None and own.like not in agent_names:
            raise _mistake(source, [*where, "like"], f"must be one of: {choices}")
        if name not in agent_names and not re.fullmatch(FORK_NAME, name):
            raise _mistake(source, where, "must be a short name of small letters, digits, - and _")
        if name not in agent_names and not own.path:
            raise _mistake(source, where, "needs a `path`: the folder of its sessions")
        agents[name] = own._replace(extra_paths=tuple(filter(None, map(_expanded, own.extra_paths))))
    hosts = {}
    for name, table in top.pop("hosts", {}).items():
        if fault := fault_in_host_name(name):
            raise _mistake(source, ["hosts", name], fault)
        hosts[name] = HostSettings(**check(table, ["hosts", name], HOST_KEYS))
        if not 0 < hosts[name].timeout <= 3600:
            raise _mistake(source, ["hosts", name, "timeout"], "must be from 1 to 3600 seconds")
        if not (hosts[name].program or "").isprintable():
            raise _mistake(source, ["hosts", name, "program"], "must be a path on that host")
    for old, new in top.get("moved", {}).items():
        if not is_absolute(old) or not isinstance(new, str) or not new or "\0" in new:
            raise _mistake(source, ["moved", old], 'must be like "/old/folder" = "/new/folder"')
        top["moved"][old] = _expanded(new)
    top.pop("version", None)
    top["ignore"] = tuple(filter(None, map(_expanded, top.get("ignore", ()))))
    return Settings(**top, agents=agents, hosts=hosts)


def fault_in_host_name(name: str) -> str | None:
    if name in (LOCAL, ALL_HOSTS):
        return "is a name that --host keeps for itself; give that host another in ~/.ssh/config"
    return (
        None if re.fullmatch(HOST_NAME, name) else "is not an ssh destination, such as devbox or me@10.0.0.7"
    )


def save(changes: Mapping[tuple[str, ...], object]) -> None:
    """Set the value at each path of keys (None removes it), and keep the rest of the file as it is."""
    # Or of two calls at once, the later would write back what it read before the other's change.
    with folder_lock(os.path.dirname(settings_path()), wait=True, name=".lock"):
        source, newline = _read()
        edited = source.removesuffix("\n") or f"version = {FORMAT_VERSION}"
        edited += "\n"  # or tomlkit would go on in the last line
        for keys, value in changes.items():
            # Among dotted keys a new [table] would swallow the lines after it, and an inline one does not.
            changed = _edited(edited, keys, value, inline=False) or _edited(edited, keys, value, inline=True)
            if not changed:
                name = ".".join(keys)
                raise Error(f"{settings_path()}: cannot keep its layout; set {name} by hand")
            edited = changed
        replace_file(settings_path(), edited.replace("\n", newline).encode())


def _edited(source: str, keys: Sequence[str], value: object, inline: bool) -> str | None:
    """Return the source with one value set, or None if the result would not say what was meant."""
    import tomllib

    import tomlkit

    document, meant = tomlkit.parse(source), tomllib.loads(source)
    table: Any = document
    plain = meant
    try:
        for name in keys[:-1]:
            if name not in table:
                table[name] = tomlkit.inline_table() if inline else tomlkit.table(name == keys[0] != "moved")
            table, plain = table[name], plain.setdefault(name, {})
        for each in (table, plain):
            if value is None:
                each.pop(keys[-1], None)
            else:
                each[keys[-1]] = value
        written = tomlkit.dumps(document) or "\n"
        empty: dict[str, object] = {"hosts": {}, "moved": {}}  # a table goes with its last entry
        return written if empty | tomllib.loads(written) == empty | meant else None
    except (ValueError, tomlkit.exceptions.TOMLKitError):
        return None


def _read() -> tuple[str, str]:
    """Return the file's text with plain line ends, and the line end to save it with."""
    try:
        with open(settings_path(), "rb") as file:
            import webencodings

            text, _ = webencodings.decode(file.read(), "utf-8", "strict")
        return re.sub("\r\n?", "\n", text), "\r\n" if "\r\n" in text else "\n"
    except (FileNotFoundError, NotADirectoryError):
        return "", "\n"
    except OSError as error:
        raise Error(f"{settings_path()}: {error.strerror}") from None
    except UnicodeDecodeError as error:
        number = error.object.count(b"\n", 0, error.start) + 1
        raise Error(f"{settings_path()}, line {number}: not UTF-8; save the file as UTF-8") from None


def _expanded(path: str) -> str | None:
    """Make a path absolute. A relative one starts at the settings file, whatever the current folder."""
    whole = os.path.join(os.path.dirname(settings_path()), os.path.expanduser(path))
    return os.path.normpath(whole) if path else None


def _bad_syntax(source: str, error: str) -> Error:
    complaint, _, where = error.rpartition(" (at ")
    at = re.match(r"line (\d+)", where)
    number = int(at[1]) if at else source.rstrip().count("\n") + 1
    line = source.split("\n")[number - 1].strip(" \t")[:200]
    advice = "".join(f" ({advice})" for sign, advice in COMMON_TYPOS.items() if re.search(sign, line))
    return Error(f"{settings_path()}, line {number}: {complaint or error}: {line}{advice}")


def _mistake(source: str, keys: list[str], complaint: str) -> Error:
    return Error(f"{settings_path()}, line {_line_of(source, keys)}: {'.'.join(keys)} {complaint}")


def _line_of(source: str, keys: list[str]) -> int:
    """Find the line that sets a key. tomllib keeps no positions, so ever more of the file is parsed."""
    import tomllib

    lines, whole_lines = source.split("\n"), 0
    for count in range(1, len(lines) + 1):
        try:
            table = tomllib.loads("\n".join(lines[:count]))
        except tomllib.TOMLDecodeError:  # cut inside a value of several lines
            continue
        for key in keys[:-1]:
            table = table.get(key, {})
        if keys[-1] in table:
            break
        whole_lines = count
    setting_it = range(whole_lines, count)
    return next((place for place in setting_it if keys[-1] in lines[place]), whole_lines) + 1
