"""The offer to turn search by meaning on, and the download that follows a yes."""

import os
import subprocess
from contextlib import suppress
from tempfile import TemporaryFile
from typing import IO

from ccfind.local import Local
from ccfind.meaning import has_packages
from ccfind.system import private
from ccfind.system.machine import own_argv

OFFERED = "offered"  # a file in the cache: the picker has made its one offer


class Offer:
    def __init__(self, local: Local) -> None:
        self.local, self.setup = local, local.setup()  # the settings may be broken later on
        self._is_shown: bool | None = None
        self._download: tuple[subprocess.Popen[bytes], IO[bytes]] | None = None
        self._failure = ""

    def is_open(self) -> bool:
        """Return whether search by meaning is off, and a download could turn it on."""
        is_offline = os.environ.get("HF_HUB_OFFLINE", "").upper() in ("1", "ON", "YES", "TRUE")
        if is_offline or self.local.demo or self.setup.settings.model or self._is_on():
            return False
        return has_packages()

    def accept(self) -> None:
        """Download and embed in another process, which no key waits for and which outlives the picker."""
        if self._download or self._is_on():
            return
        argv = [*own_argv(), "index", "--semantic", "--background"]
        if self.local.everywhere:
            argv.append("--all")
        errors = TemporaryFile()  # noqa: SIM115
        process = subprocess.Popen(
            argv, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=errors, start_new_session=True
        )
        self._download, self._failure, self._is_shown = (process, errors), "", False

    def notice(self) -> str:
        """Return the picker's line: the offer in the first picker only, then how the download is going."""
        if self._download:
            process, errors = self._download
            if process.poll() is None:
                return "" if self._is_on() else "Downloading the model; words answer meanwhile."
            with errors:
                errors.seek(0)
                last = errors.read().decode(errors="replace").strip().rpartition("\n")[2]
            self._download = None
            if process.returncode:
                cause = last.removeprefix("ccfind: ") if process.returncode > 0 else ""
                self._failure = f"Searching by words: {cause or 'the download was interrupted'}"
        if self._is_shown is None:
            self._is_shown = self._claim_first_offer()
        return "alt-m: search by meaning too (downloads 24 MB, once)" if self._is_shown else self._failure

    def _claim_first_offer(self) -> bool:
        folder = self.setup.cache_folder
        if os.path.exists(os.path.join(folder, OFFERED)) or not self.is_open():
            return False
        with suppress(OSError):
            private.private_file(folder, OFFERED)
            return True
        return False

    def _is_on(self) -> bool:
        return os.path.isdir(self.setup.vectors_folder)
