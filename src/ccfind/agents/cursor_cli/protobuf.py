"""As much of the protobuf wire format as it takes to follow ids from blob to blob."""

from collections import defaultdict

from ccfind.agents.files import BadFile

VARINT, DELIMITED = 0, 2
FIXED_LENGTHS = {1: 8, 5: 4}


def delimited_fields(data: bytes) -> dict[int, list[bytes]]:
    """The strings and nested messages in a message, by field number. Raises BadFile."""
    fields: dict[int, list[bytes]] = defaultdict(list)
    position = 0
    while position < len(data):
        tag, position = _varint(data, position)
        number, wire_type = divmod(tag, 8)
        if wire_type == VARINT:
            _, position = _varint(data, position)
        elif wire_type == DELIMITED:
            length, position = _varint(data, position)
            fields[number].append(data[position : position + length])
            position += length
        elif wire_type in FIXED_LENGTHS:
            position += FIXED_LENGTHS[wire_type]
        else:
            raise BadFile("not valid protobuf")
    if position > len(data):
        raise BadFile("not valid protobuf")
    return fields


def _varint(data: bytes, start: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[start : start + 10]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise BadFile("not valid protobuf")
