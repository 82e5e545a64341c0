"""The protobuf wire format, read with no schema. Everything here raises BadFile."""

from collections import defaultdict
from collections.abc import Iterator

from ccfind.reading.files import BadFile

VARINT, DELIMITED = 0, 2
FIXED_LENGTHS = {1: 8, 5: 4}


def delimited_fields(message: bytes) -> dict[int, list[bytes]]:
    """The strings and nested messages in a message, by field number."""
    fields = defaultdict(list)
    for number, value in _fields(message):
        if isinstance(value, bytes):
            fields[number].append(value)
    return fields


def field_at(message: object, *numbers: int) -> object:
    """The value reached by following field numbers into nested messages, or None."""
    for wanted in numbers:
        if not isinstance(message, bytes):
            return None
        message = next((value for number, value in _fields(message) if number == wanted), None)
    return message


def _fields(message: bytes) -> Iterator[tuple[int, int | bytes]]:
    at = 0
    while at < len(message):
        tag, at = _varint(message, at)
        number, wire_type = divmod(tag, 8)
        if wire_type == VARINT:
            value, at = _varint(message, at)
            yield number, value
            continue
        size, at = _varint(message, at) if wire_type == DELIMITED else (FIXED_LENGTHS.get(wire_type, -1), at)
        if not 0 <= size <= len(message) - at:
            raise BadFile("not valid protobuf")
        data, at = message[at : at + size], at + size
        yield number, data if wire_type == DELIMITED else int.from_bytes(data, "little")


def _varint(message: bytes, at: int) -> tuple[int, int]:
    value = 0
    for place, byte in enumerate(message[at : at + 10]):
        value |= (byte & 0x7F) << 7 * place
        if byte < 0x80:
            return value, at + place + 1
    raise BadFile("not valid protobuf")
