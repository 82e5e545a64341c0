"""How Kiro 0.x names its folders and files."""

import binascii
import re
from contextlib import suppress
from functools import cache
from itertools import islice, product

EDITOR_STORE = "kiro.kiroagent"
SAVES = "414d1636299d2b9e4ce7e17fb11f63e9"  # hashed("KIRO::EXECUTION::SAVES")
GUESSES = 256


def hashed(name: str) -> str:
    from hashlib import sha256

    return sha256(name.encode(errors="replace")).hexdigest()[:32]


def workspace_of(key: str) -> str | None:
    """The path that a folder name stands for. A best guess: `_` may be any of `/`, `+` and `=`."""
    for padding in (2, 1, 0):
        body = key[: len(key) - padding]
        if key[len(body) :].strip("_="):
            continue
        pieces = body.replace("-", "+").split("_")
        for signs in islice(product("/+", repeat=len(pieces) - 1), GUESSES):
            digits = "".join(piece + sign for piece, sign in zip(pieces, (*signs, ""), strict=True))
            if path := _decoded(digits):
                return path
    return None


def may_name(key: str, folder: str) -> bool:
    """Return whether the workspace with this key can be `folder` or lie below it."""
    if not key.startswith("L") or not folder.startswith("/"):  # not a POSIX path, so case may differ
        return True
    own, beginnings = _keys(folder.rstrip("/").encode(errors="replace"))
    key = _blurred(key)
    return key.rstrip("_") == own or key.startswith(beginnings)


@cache
def _keys(folder: bytes) -> tuple[str, tuple[str, ...]]:
    """A folder's key, and how those below it begin: the slash may share a digit with the byte after it."""
    digits = len(_encoded(folder + b"/"))
    beginnings = {_blurred(_encoded(b"%s/%c" % (folder, byte)))[:digits] for byte in range(256)}
    return _blurred(_encoded(folder)).rstrip("_"), tuple(beginnings)


def _encoded(path: bytes) -> str:
    return binascii.b2a_base64(path, newline=False).decode().rstrip("=")


def _decoded(digits: str) -> str | None:
    with suppress(ValueError):
        path = binascii.a2b_base64(digits + "==")
        if _encoded(path) == digits and re.match(rb"[/\\]|[A-Za-z]:", path) and b"\0" not in path:
            return path.decode()
    return None


def _blurred(key: str) -> str:
    return re.sub("[^A-Za-z0-9]", "_", key)
