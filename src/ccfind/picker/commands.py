"""What the picker needs of the command line."""

from collections.abc import Callable, Sequence
from typing import Protocol

from ccfind.picker.guard import Guard
from ccfind.picker.view import Printed


class CommandRunner(Protocol):
    """ccfind's commands, run where the index is already open."""

    checkpoint: Callable[[], object]

    @property
    def must_index(self) -> bool:
        """Whether the picker must update the index itself, because no other process does."""

    @property
    def can_refine(self) -> bool:
        """Whether search by meaning is on, so that a pause may bring better rows."""

    def run(self, argv: Sequence[str], on_output: Callable[[str], object] = ...) -> Printed: ...

    def run_isolated(self, argv: Sequence[str], guard: Guard) -> Printed: ...

    def has_changed(self) -> bool:
        """Return whether the history may have changed. The picker asks this whenever it is idle."""

    def awaited(self) -> list[int]:
        """Return the file descriptors that become readable when another host sends rows."""

    def has_arrivals(self) -> bool:
        """Return whether new rows have arrived from another host."""

    def notices(self) -> list[str]:
        """Return the notices that belong above every list of sessions."""

    def copy(self, text: str, what: str) -> str:
        """Copy text to the clipboard, and return a sentence that says whether that worked."""
