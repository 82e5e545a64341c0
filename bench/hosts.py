"""What other hosts add to a key in the picker. They are homes behind one sshd on loopback."""

import asyncio
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from statistics import median, quantiles

import picker
from commands import duration
from scratch import Scratch, make_history

sys.path.append(str(Path(__file__).resolve().parents[1] / "tests"))
from sshd import Sshd, free_port

SESSIONS, MEGABYTES = 200, 20  # on each machine
CASES = [(0, 0), (1, 0), (1, 50), (8, 0), (8, 50)]  # hosts, and the round trip in ms
HEADER = (
    "| hosts | round trip | key to all rows, median | 95th | cursor move to preview, median | 95th |\n"
    "|--:|--:|--:|--:|--:|--:|"
)


def distant(port: int, round_trip_ms: int) -> int:
    """A port that leads to the given one, as a longer wire would."""

    async def carry(source: asyncio.StreamReader, target: asyncio.StreamWriter) -> None:
        later = asyncio.get_running_loop().call_later
        with suppress(OSError):
            while data := await source.read(1 << 16):
                later(round_trip_ms / 2000, target.write, data)
        later(round_trip_ms / 2000, target.close)

    async def join(*near: asyncio.StreamReader | asyncio.StreamWriter) -> None:
        far = await asyncio.open_connection("127.0.0.1", port)
        await asyncio.gather(carry(near[0], far[1]), carry(far[0], near[1]))

    loop = asyncio.new_event_loop()
    loop.run_until_complete(asyncio.start_server(join, "127.0.0.1", entrance := free_port()))
    threading.Thread(target=loop.run_forever, daemon=True).start()
    return entrance


def indexed(home: Path) -> Scratch:
    make_history(home, SESSIONS, MEGABYTES)
    (scratch := Scratch(home)).run(["ccfind", "index"])
    scratch.use_default_settings()
    return scratch


def report() -> Iterator[str]:
    with tempfile.TemporaryDirectory() as folder, closing(Sshd(Path(folder, "sshd"))) as sshd:
        here, names = indexed(Path(folder, "home")), [f"host{number}" for number in range(8)]
        for name in names:
            indexed(sshd.add(name, f"HostKeyAlias [127.0.0.1]:{sshd.port}"))
            here.run(["ccfind", "config", "--add-host", name])
        yield HEADER
        for count, round_trip_ms in CASES:
            port = distant(sshd.port, round_trip_ms) if round_trip_ms else sshd.port
            here.variables["CCFIND_SSH"] = f"{sshd.command} -p {port}"
            with picker.Terminal(here) as terminal:
                terminal.start(f"ccfind pick --style quick --host {','.join(['local', *names[:count]])}")
                terminal.rest(5)
                moves = [*filter(None, (terminal.press("\x1b[B", picker.preview) for _ in range(20)))]
                keys = terminal.typing(picker.SEARCHES[1:3], picker.rows)
            times = (
                time
                for times in (keys, moves)
                for time in (median(times), quantiles(times, n=20, method="inclusive")[-1])
            )
            yield f"| {count} | {round_trip_ms} ms | {' | '.join(map(duration, times))} |"
