"""Decoding JSON that nobody vouches for, and taking values of the expected type out of it."""

import re
from datetime import UTC, datetime
from typing import Any

from ccfind.reading.files import MIB, BadFile, decode, open_regular, read_bytes, read_text, split_lines

Json = dict[str, Any]
TOO_DEEP = "nested over the limit of about 1,000 levels"
TEXT_KEYS = ("text", "content", "message", "prompt", "summary", "body")
NOT_PROSE_KEYS = r"(?i)cwd|time|reasoning|thinking|thought|encrypted|signature|^(git)?branch$"
YEAR_2200_MS = 7_258_118_400_000


def loads(data: bytes | str) -> Any:
    """Parse JSON, forgiving what real clients write. Raises BadFile."""
    import orjson  # slow to import, and a call that finds nothing changed has no use for it

    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError as error:
        if "depth" in error.msg:  # from 3.12 on, `json` would go much deeper
            raise BadFile(TOO_DEEP) from None
        return _loads_leniently(data)


def _loads_leniently(data: bytes | str) -> Any:
    """Parse JSON that has a BOM, NaN, invalid UTF-8, raw control characters or half an emoji."""
    import json

    source = decode(data) if isinstance(data, bytes) else data
    try:
        value = json.loads(source.strip("\0\ufeff \r\n"), strict=False)
        # Lone surrogates parse, but nothing downstream can encode them.
        whole = re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))
        return json.loads(whole)
    except RecursionError:
        raise BadFile(TOO_DEEP) from None
    except ValueError:
        raise BadFile("not valid JSON") from None


def read_json(path: str) -> Any:
    """Parse a file that is one JSON document. Raises BadFile or OSError."""
    return loads(read_bytes(path))


def commented_object(path: str) -> Json:
    """The object in a file of settings, where comments and trailing commas are allowed."""
    string = r'("(?:[^"\\\n]|\\.)*")'  # matched first, to be kept as it is
    bare = re.sub(rf"(?s){string}|//[^\n]*|/\*.*?(?:\*/|\Z)", r"\1", read_text(path, MIB))
    return obj(loads(re.sub(rf"{string}|,(?=\s*[]}}])", r"\1", bare)))


def optional_object(path: str) -> Json:
    """The object in a file such as an agent's settings; an empty one if it cannot be had."""
    try:
        return obj(read_json(path))
    except (OSError, BadFile):
        return {}


def first_record(path: str) -> Json:
    """The object on the first line of a file that is not blank. Raises BadFile or OSError."""
    with open_regular(path) as file:
        line = next((line for line in split_lines(file) if line and line.strip()), None)
    return obj(loads(line)) if line else {}


def embedded(value: object) -> Any:
    """JSON that was stored inside a string, or else the value as it is."""
    if not isinstance(value, str | bytes):
        return value
    try:
        return loads(value)
    except BadFile:
        return value if isinstance(value, str) else decode(value)


def text(value: object) -> str:
    return value if isinstance(value, str) else ""


def obj(value: object, *keys: str) -> Json:
    """The object found by following `keys`; an empty one if anything on the way is of another type."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def items(value: object) -> list[Any]:
    return value if isinstance(value, list) else []


def objects(value: object) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def content_text(content: object, *types: str | None) -> str:
    """The text of content that is a string, or a list of blocks of which the given types hold `text`."""
    if isinstance(content, str):
        return content
    wanted = types or ("text",)
    parts = (
        block.get("text") if isinstance(block, dict) and block.get("type") in wanted else block
        for block in items(content)
    )
    return "\n".join(part for part in parts if part and isinstance(part, str))


def prose(record: object) -> str:
    """The readable text in a record of unknown shape, without its ids, times and encoded data."""
    found: dict[str, None] = {}
    stack: list[tuple[str, object]] = [("text", record)]
    while stack:
        key, value = stack.pop()
        if isinstance(value, dict):
            stack += [item for item in reversed(value.items()) if not re.search(NOT_PROSE_KEYS, item[0])]
        elif isinstance(value, list):
            stack += [(key, item) for item in reversed(value)]
        elif isinstance(value, str) and (key in TEXT_KEYS or " " in value or not value.isascii()):
            found[value.strip()] = None
    return "\n".join(filter(None, found))


def unix_ms(value: object) -> int | None:
    """Milliseconds since 1970, from an ISO time (UTC unless it has a zone) or from seconds or ms."""
    try:
        if isinstance(value, str) and value[4:5] == "-":
            moment = datetime.fromisoformat(value)
            ms = (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp() * 1000
        elif isinstance(value, str | int | float) and not isinstance(value, bool):
            # 1e11 seconds is the year 5138, and 1e11 ms is 1973.
            number = float(value)
            ms = number * 1000 if number < 1e11 else number
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return round(ms) if 0 < ms < YEAR_2200_MS else None


def uri_path(uri: str) -> str:
    """The path in a `file://` URI, with no slash before a drive."""
    from urllib.parse import unquote

    return re.sub("^/(?=[A-Za-z]:)", "", unquote(uri.removeprefix("file://")))
