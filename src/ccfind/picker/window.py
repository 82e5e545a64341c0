"""One run of the picker, from the first rows to the choice."""

import os
import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from typing import NamedTuple

from ccfind.model import Cancelled
from ccfind.picker import fzf, keys
from ccfind.picker.server import Backend, Server, tell_fzf

FZF_SOCKET = "fzf.sock"
LONGEST_FOLDER = 70  # a socket's whole path must fit in about 100 bytes


class Choice(NamedTuple):
    action: str  # copy or resume
    key: str


class Window:
    def __init__(self, bindings: keys.Keys) -> None:
        self.bindings = bindings

    def run(self, backend: Backend, first_rows: Callable[[], Iterator[list[str]]]) -> Choice:
        self.folder = _private_folder()
        try:
            self.notify([])
            self.server = Server(self.folder)
            command = [*self.bindings.argv(), f"--listen={self._path(FZF_SOCKET)}"]
            variables = self.bindings.variables() | {keys.FOLDER: self.folder}
            with fzf.started(command, variables, on_leaving=self._close_details) as process:
                assert process.stdout
                fzf.feed(process, first_rows())
                self.server.serve(backend, process.stdout.fileno())
                chosen = fzf.output_of(process)
            with suppress(FileNotFoundError), open(self._path(keys.CHOICE)) as file:
                chosen = file.read().split()
        finally:
            shutil.rmtree(self.folder, ignore_errors=True)
        if len(chosen) != 2:
            raise Cancelled
        return Choice(*chosen)

    def notify(self, lines: Sequence[str]) -> None:
        """What the header says above the next rows. The text must be safe already."""
        with open(self._path(keys.NOTICE), "w", encoding="utf-8") as file:
            file.writelines(f"{line}\n" for line in lines)

    def is_showing_list(self) -> bool:
        return not os.path.exists(self._path(keys.DETAIL_SOCKET))

    def refresh(self) -> bool:
        return tell_fzf(self._path(FZF_SOCKET), keys.refresh())

    def giving_way(self) -> AbstractContextManager[None]:
        return self.server.giving_way()

    def _close_details(self) -> None:
        """The list cannot end while it waits for the detail view."""
        tell_fzf(self._path(keys.DETAIL_SOCKET), "abort")

    def _path(self, name: str) -> str:
        return os.path.join(self.folder, name)


def _private_folder() -> str:
    import tempfile

    is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_FOLDER
    return tempfile.mkdtemp(prefix="ccfind-", dir=None if is_short else "/tmp")
