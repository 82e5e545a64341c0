import itertools
import re
import time
from contextlib import ExitStack

import pytest

from stores.claude import Chat
from terminal import Stubs, Terminal

HOUR_MS = 3_600_000


class Picker(Terminal):
    def start(self, command="ccfind --style browse"):
        """Its stdout is captured, as in any `$(ccfind)`."""
        self.run(f'clear; out=$({command}); echo "status=$? out=[$out]"')
        return self

    def ending(self):
        """The exit status and what was printed."""
        pattern = r"(?s)status=(\d+) out=\[(.*)\]\s+ready>"
        found = re.search(pattern, self.wait_until(lambda screen: re.search(pattern, screen), joined=True))
        return int(found[1]), found[2]

    def wait_for_cursor(self, title, *texts, without=()):
        self.wait_for(f"▌ {title}", *texts, without=without)

    def wait_for_rows(self, *titles):
        """Exactly these, from the top."""

        def holds(screen):
            rows = self.rows(screen)
            return len(rows) == len(titles) and all(map(str.startswith, (row[2:] for row in rows), titles))

        return self.rows(self.wait_until(holds))

    @staticmethod
    def rows(screen):
        return re.findall(r"(?m)^[▌ ] .* (?:claude|codex) +(?:now|\w+ ago)", screen)


@pytest.fixture
def stubs(tmp_path, monkeypatch):
    return Stubs(tmp_path, monkeypatch)


@pytest.fixture
def terminal(stubs):
    with ExitStack() as stack:
        yield lambda *size, **how: stack.enter_context(Picker(*size, **how))


@pytest.fixture
def chat(home):
    """Makes a session in a folder that exists; each is an hour older than the one before."""
    ages = itertools.count(1)

    def make(prompt, project="shop", hours=None, **how):
        (folder := home / project).mkdir(exist_ok=True)
        start_ms = int(time.time() * 1000 - (next(ages) if hours is None else hours) * HOUR_MS - 120_000)
        return Chat(home, cwd=folder, start_ms=start_ms, **how).user(prompt)

    return make


@pytest.fixture
def chats(chat):
    return [
        chat("Fix the login loop").reply("The cookie was dropped by the middleware."),
        chat("Speed up the build", "infra", branch="perf/quokka").tool(
            "Bash", {"command": "make"}, "ECONNRESET"
        ),
        chat("make the zebra crossing wider").title("Paint roads").reply("Done, with a cookie."),
    ]
