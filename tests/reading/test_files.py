import io
import tracemalloc

import pytest
import zstandard

from ccfind.reading import files
from ccfind.reading.files import MIB, decode, is_slug_of, mentions, split_lines, without_verbatim_prefix
from ccfind.reading.lines import MOST_REASONS, Reading


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_byte_order_mark_names_the_encoding(encoding):
    mark = "\ufeff" if encoding == "utf-16-be" else ""
    assert decode(f"{mark}café 修复".encode(encoding)) == "café 修复"


def test_bad_bytes_cost_only_themselves():
    assert decode(b"a\xffb") == "a\ufffdb"


@pytest.mark.parametrize("packed", [False, True])
def test_long_lines_are_whole_and_longer_ones_are_marked(monkeypatch, packed):
    monkeypatch.setattr(files, "LINE_LIMIT", 3 * MIB)
    lines = [b"a\n", b"b" * (MIB - 1) + b"\n", b"c" * 2 * MIB + b"\n", b"d" * 3 * MIB + b"\n", b"e" * 2 * MIB]
    data = b"".join(lines)
    raw = zstandard.ZstdDecompressor().stream_reader(zstandard.compress(data)) if packed else io.BytesIO(data)
    assert list(split_lines(io.BufferedReader(raw))) == [*lines[:3], None, lines[4]]


def test_a_line_over_the_limit_is_never_in_memory(tmp_path):
    with (path := tmp_path / "log.jsonl").open("wb") as file:
        file.seek(files.LINE_LIMIT)
        file.write(b'\n{"a": 1}\n')
    tracemalloc.start()
    records = list(Reading().follow(str(path)))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (records, peak < 8 * MIB) == ([{"a": 1}], True)


@pytest.mark.parametrize("offset", [0, (1 << 17) - 3, 1 << 17])
def test_a_mention_is_found_across_blocks(tmp_path, offset):
    (path := tmp_path / "log").write_bytes(b" " * offset + b"needle")
    assert (mentions(str(path), b"hay", b"needle"), mentions(str(path), b"hay")) == (True, False)


@pytest.mark.parametrize(
    ("recorded", "path"),
    [
        (r"\\?\D:\src", r"D:\src"),
        (r"\\?\UNC\host\share", r"\\host\share"),
        ("//?/D:/src", "D:/src"),
        (r"\\host\share", r"\\host\share"),
    ],
)
def test_verbatim_paths(recorded, path):
    assert without_verbatim_prefix(recorded) == path


@pytest.mark.parametrize(
    ("folder", "name", "fits"),
    [
        ("/src/my_app", "-src-my-app", True),
        ("/src", "-src---", False),
        ("/src/App", "-src-app", False),
        ("C:\\Src", "c--src", True),
        ("/" + "a" * 250, "-" + "a" * 199 + "-1x2y", True),
    ],
)
def test_slugs(folder, name, fits):
    assert is_slug_of(folder, name) == fits


def test_unknown_types_are_noted_within_bounds():
    reading = Reading()
    for kind in (None, [], "known", *(f"{n}" * 500 for n in range(99))):
        reading.expect("log", kind, {"known"})
    assert len(reading.skipped["log"]) == MOST_REASONS
    assert next(iter(reading.skipped["log"])) == f"unknown record type '{'0' * 60}'"
