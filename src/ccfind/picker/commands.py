"""What the picker needs of the command line."""

from collections.abc import Callable, Sequence
from typing import Protocol

from ccfind.picker.guard import Guard
from ccfind.picker.view import Printed


class Commands(Protocol):
    """ccfind's commands, run where the index is already open."""

    checkpoint: Callable[[], object]

    @property
    def must_index(self) -> bool:
        """Whether no other process brings the index up to date."""

    def run(self, argv: Sequence[str], on_output: Callable[[str], object] = ...) -> Printed: ...

    def run_apart(self, argv: Sequence[str], guard: Guard) -> Printed: ...

    def has_changed(self) -> bool:
        """Asked in each quiet moment: whether the answers may be different by now."""

    def awaited(self) -> list[int]:
        """Descriptors, of which one is readable when rows may have arrived from another host."""

    def has_arrivals(self) -> bool:
        """Whether some have."""

    def notices(self) -> list[str]:
        """What holds for every list of sessions just now."""

    def copy(self, text: str, what: str) -> str:
        """The result says how it went."""
