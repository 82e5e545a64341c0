"""What VS Code and its forks have in common: the `User` folder, its key-value stores, and windows."""

import os
import re
import sqlite3
from functools import partial
from typing import Any, NamedTuple

from ccfind.reading.events import Facts
from ccfind.reading.files import DOCUMENT_LIMIT, MIB, BadFile
from ccfind.reading.scan import Scan
from ccfind.reading.values import Json, commented_object, loads, obj, objects, read_json, text

STATE = "state.vscdb"
DRIVE = r"/?([A-Za-z]):(?=[/\\]|$)"


class Window(NamedTuple):
    """The project of an editor window, and the arguments that open it again."""

    cwd: str | None = None
    target: str | None = None  # a path, or a URI that needs the flag
    flag: str | None = None
    remote: bool = False

    def facts(self) -> Facts:
        target = [word for word in (self.flag, self.target) if word]
        return Facts(
            cwd=self.cwd, remote=self.remote, hint='pick "{title}" in the chat history', target=target
        )


def storage_folders(scan: Scan) -> tuple[str, list[str]]:
    """The global storage and each workspace's. The root is `User`, its parent, or a folder below it."""
    root = scan.root
    user = os.path.join(root, "User") if os.path.isdir(os.path.join(root, "User")) else root
    shared, workspaces = os.path.join(user, "globalStorage"), os.path.join(user, "workspaceStorage")
    if os.path.isdir(shared) or os.path.isdir(workspaces):
        return shared, scan.folders(workspaces)
    name = os.path.basename(os.path.normpath(root))
    if name == "globalStorage":
        return root, []
    return shared, scan.folders(root) if name == "workspaceStorage" else [root]


def window_of(scan: Scan, storage: str) -> Window:
    """The window that a folder in `workspaceStorage` belongs to."""
    path = os.path.join(storage, "workspace.json")
    window = Window(*scan.remember(path, partial(_recorded_window, path)) or ())
    if window.target and window.target != window.cwd and not window.remote:
        # A workspace file: the one thing outside a store that is ever read.
        cwd, remote = scan.remember(window.target, partial(_first_folder, window.target)) or (None, False)
        return window._replace(cwd=cwd, remote=remote) if cwd else window
    return window


def folder_window(uri: object) -> Window:
    """The window on a folder, given as a URI or as the object that the editor makes of one."""
    from urllib.parse import unquote

    address = _address(uri) if isinstance(uri, dict) else text(uri)
    parts = re.fullmatch(r"([A-Za-z][\w+.-]*)://([^/]*)(/.*)", address)
    if not parts or "\0" in unquote(address):
        return Window()
    scheme, host, path = parts[1], unquote(parts[2]), unquote(parts[3])
    path = native_path(f"//{host}{path}" if scheme == "file" and host else path.rstrip("/") or "/")
    if scheme == "file" and path.startswith("/") == (os.sep == "/"):
        return Window(path, path)
    return Window(path, address, "--folder-uri", remote=True)


def path_window(path: str) -> Window:
    return folder_window({"fsPath": path})


def native_path(path: str) -> str:
    """The path of a URI, as the system that it belongs to writes it."""
    if drive := re.match(DRIVE, path):
        return f"{drive[1].upper()}:{path[drive.end() :] or '/'}".replace("/", "\\")
    return path.replace("/", "\\") if path.startswith("//") else path


def stored_bytes(database: sqlite3.Connection, table: str, key: str) -> bytes | None:
    """The value of one key. These tables also hold login tokens, so nothing reads them whole."""
    try:
        row = database.execute(f"SELECT CAST(value AS BLOB) FROM {table} WHERE key = ?", (key,)).fetchone()
    except sqlite3.DataError:
        raise BadFile(f"value is over the limit of {DOCUMENT_LIMIT // MIB} MiB") from None
    return row[0] if row else None


def stored_json(database: sqlite3.Connection, table: str, key: str) -> Any:
    data = stored_bytes(database, table, key)
    return loads(data) if data else None


def optional_item(database: sqlite3.Connection, key: str) -> Json:
    """The object under a key of `ItemTable`; an empty one if it cannot be had."""
    try:
        return obj(stored_json(database, "ItemTable", key))
    except BadFile:
        return {}


def keys_starting(database: sqlite3.Connection, table: str, prefix: str) -> list[str]:
    """The keys with a prefix, found as a range: `LIKE` would read the whole table, which can be many GB."""
    end = prefix[:-1] + chr(ord(prefix[-1]) + 1)
    query = f"SELECT key FROM {table} WHERE key >= ? AND key < ? ORDER BY key"
    return [key for (key,) in database.execute(query, (prefix, end))]


def _address(uri: Json) -> str:
    from urllib.parse import quote

    if external := text(uri.get("external")):
        return external
    path = text(uri.get("path")) or text(uri.get("fsPath")).replace("\\", "/")
    if not path.startswith("/"):
        path = f"/{path}" if re.match(DRIVE, path) else ""
    return f"{text(uri.get('scheme')) or 'file'}://{quote(text(uri.get('authority')))}{quote(path)}"


def _recorded_window(path: str) -> list[Any]:
    record = obj(read_json(path))
    if "folder" in record:
        return list(folder_window(record["folder"]))
    file = folder_window(record.get("workspace"))
    folder = re.sub(r"[/\\][^/\\]*$", "", file.cwd or "") or None
    return list(file._replace(cwd=folder, flag=file.flag and "--file-uri"))


def _first_folder(path: str) -> list[Any] | None:
    for folder in objects(commented_object(path).get("folders")):
        if named := text(folder.get("path")):
            window = path_window(os.path.normpath(os.path.join(os.path.dirname(path), named)))
        else:
            window = folder_window(folder.get("uri"))
        if window.cwd:
            return [window.cwd, window.remote]
    return None
