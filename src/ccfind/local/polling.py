"""How a process that stays open (the picker, `watch`, a host) looks for changes."""

import time

from ccfind.local.finder import Finder

SHARE_OF_TIME = 0.03  # at most so much of it is spent on looking


class Poller:
    """Refreshes a history now and then: less often, the longer that takes."""

    def __init__(self, finder: Finder, least_seconds: float = 0) -> None:
        self.finder, self.least_seconds = finder, least_seconds
        self.next_time = 0.0

    def is_due(self) -> bool:
        return time.monotonic() >= self.next_time

    def poll(self) -> bool:
        """Refresh now, and return whether anything had changed."""
        began = time.monotonic()
        try:
            return self.finder.refresh()
        finally:
            self.next_time = began + max(self.least_seconds, (time.monotonic() - began) / SHARE_OF_TIME)
