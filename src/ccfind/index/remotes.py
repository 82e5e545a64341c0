"""The catalog's `repository` column: what a session shows of the repository that it was in."""

from collections.abc import Iterable, Mapping

from ccfind.model import is_within
from ccfind.reading.checkouts import existing_top, remotes_of
from ccfind.reading.remotes import remote_name


def repository_column(url: str | None, cwd: str | None, printed: Mapping[str, Iterable[str]]) -> str | None:
    """Return two lines of tab-separated remotes: those of the store or the folder, and those printed.

    `printed` holds the remotes that commands showed, by the folder in which they ran.
    """
    recorded = remote_name(url or "")
    top = None if recorded else existing_top(cwd)
    known = remotes_of(top) if top else [recorded or ""]
    shown = {name for folder, names in printed.items() if _is_own(folder, cwd) for name in names}
    lines = ["\t".join(filter(str.isprintable, names)) for names in (known, sorted(shown))]
    return "\n".join(lines) if any(lines) else None


def remotes_in(column: str) -> tuple[list[str], list[str]]:
    """Split what `repository_column` made."""
    known, _, printed = column.partition("\n")
    return list(filter(None, known.split("\t"))), list(filter(None, printed.split("\t")))


def _is_own(folder: str, cwd: str | None) -> bool:
    """Tell whether a command ran in the session's very folder. One below it may be another repository."""
    return folder == "." or bool(cwd and is_within(folder, [cwd]) and is_within(cwd, [folder]))
