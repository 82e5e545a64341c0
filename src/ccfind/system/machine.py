"""The machine whose stores are read: its home, variables and system."""

import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from typing import Literal, NamedTuple

from ccfind.model import composed

System = Literal["linux", "macos", "windows"]
SYSTEMS: dict[str, System] = {"darwin": "macos", "win32": "windows"}


class Machine(NamedTuple):
    folder: str
    variables: Mapping[str, str]
    system: System
    cwd: str | None = None  # None where no project may be looked into, as in the demo

    @classmethod
    def current(cls) -> "Machine":
        home = cwd = os.path.expanduser("~")
        with suppress(OSError):  # the current folder may have been deleted
            cwd = os.getcwd()
        return cls(home, os.environ, SYSTEMS.get(sys.platform, "linux"), cwd)

    def home(self, *parts: str) -> str:
        return os.path.join(self.folder, *parts)

    def var(self, name: str, *parts: str) -> str | None:
        """Return a path below the one that a variable names, if it is set."""
        value = self.variables.get(name)
        return os.path.join(os.path.expanduser(value), *parts) if value else None

    def xdg_data(self, *parts: str) -> str:
        return self.var("XDG_DATA_HOME", *parts) or self.home(".local", "share", *parts)

    def local_data(self, *parts: str) -> str:
        if self.system == "macos":
            return self.home("Library", "Application Support", *parts)
        if self.system == "windows":
            return self.var("LOCALAPPDATA", *parts) or self.home("AppData", "Local", *parts)
        return self.xdg_data(*parts)

    def applications(self, *parts: str) -> list[str]:
        """Return where desktop applications keep their data. Inside WSL, that includes Windows' folder."""
        if self.system == "macos":
            return [self.local_data(*parts)]
        if self.system == "windows":
            return [self.var("APPDATA", *parts) or self.home("AppData", "Roaming", *parts)]
        places = [self.var("XDG_CONFIG_HOME", *parts) or self.home(".config", *parts)]
        if "WSL_DISTRO_NAME" in self.variables and (user := self.variables.get("USER")):
            places.append(os.path.join("/mnt/c/Users", user, "AppData", "Roaming", *parts))
        return places

    def profiles(self, prefix: str, holding: str) -> list[str]:
        """Return the folders in the home that start with `prefix` and hold a folder of the given name."""
        try:
            names = sorted(name for name in os.listdir(self.folder) if name.startswith(prefix))
        except OSError:
            return []
        return [self.home(name) for name in names if os.path.isdir(self.home(name, holding))]


def own_argv() -> list[str]:
    """Return the argv that starts this very ccfind, whatever PATH holds."""
    return [sys.executable] if getattr(sys, "frozen", False) else [sys.executable, "-P", "-m", "ccfind"]


def on_disk(folder: str) -> str:
    """Return a folder as the disk spells it, where that differs only in how accents are composed."""
    parent, name = os.path.split(folder)
    if folder.isascii() or not name or os.path.isdir(folder) or len(folder) > 1000:
        return folder
    with suppress(OSError, ValueError):
        parent = on_disk(parent)
        for other in os.listdir(parent):
            if composed(other) == composed(name):
                return os.path.join(parent, other)
    return folder
