"""Passing a call on to the picker that made it.

fzf runs this file on every key, as a script with no site packages, so it imports next to nothing.
"""

import sys

SOCKET = "ccfind.sock"
FLAG = "--through"


def forward(folder: str, argv: list[str]) -> int:
    import _socket  # `socket` adds enum and selectors: three times the cost of starting Python this way

    connection = _socket.socket(_socket.AF_UNIX)
    try:
        connection.connect(f"{folder}/{SOCKET}")
        connection.sendall("\0".join([*argv, "\n"]).encode(sys.getfilesystemencoding(), "surrogateescape"))
        while answer := connection.recv(1 << 18):
            sys.stdout.buffer.write(answer)
        sys.stdout.buffer.flush()
    except OSError:  # the picker has ended, or fzf has moved on
        pass
    return 0


if __name__ == "__main__":
    sys.exit(forward(sys.argv[2], sys.argv[3:]))
