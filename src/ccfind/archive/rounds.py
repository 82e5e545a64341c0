"""Keeping many sessions, and saying how that went."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from ccfind.archive import Archive
from ccfind.archive.keeping import keep
from ccfind.archive.listing import is_keepable, is_kept
from ccfind.model import Session
from ccfind.reading.files import BadFile, reason_for
from ccfind.reading.scan import Source

MOST_NAMED = 5


class Round(NamedTuple):
    kept: list[Session]  # those that the archive now has in full
    copied: list[Session]  # of them, those that were new or had changed
    unrestorable: list[Session]  # and those of which it has only the conversation
    failures: dict[Session, str]
    remarks: list[str]

    @property
    def complaint(self) -> str | None:
        if not self.failures:
            return None
        named = [f"cannot keep {s.key}: {reason}" for s, reason in list(self.failures.items())[:MOST_NAMED]]
        rest = len(self.failures) - len(named)
        return "; ".join(named) + f"; nor {rest} more" * (rest > 0)


def keep_all(
    archive: Archive,
    sessions: Sequence[tuple[Session, Source | None]],
    verify: bool,
    progress: Callable[[int, int], object],
) -> Round:
    """One that fails does not stop the rest. The oldest come first: they are the next to be deleted."""
    archive.check_version()
    result = Round([], [], [], {}, [])
    done, total = 0, sum(source.size for _, source in sessions if source)
    for session, source in sorted(sessions, key=lambda pair: pair[0].updated_ms):
        progress(done, total)
        done += source.size if source else 0
        if source is None:
            result.failures[session] = "its store cannot be read"
        elif not is_keepable(session, source):
            result.failures[session] = "its transcript is gone"
        elif is_kept(source):
            result.kept.append(session)
        else:
            _keep(archive, session, source, verify, result)
    progress(total, total)
    return result


def _keep(archive: Archive, session: Session, source: Source, verify: bool, result: Round) -> None:
    try:
        outcome = keep(archive, session, source, verify)
    except (OSError, BadFile) as error:
        where = (error.filename or archive.folder) if isinstance(error, OSError) else None
        result.failures[session] = f"{where}: {reason_for(error)}" if where else reason_for(error)
        return
    result.kept.append(session)
    result.copied.extend([session] * outcome.changed)
    result.unrestorable.extend([session] * (not outcome.restorable and not session.lost))
    if outcome.shrunk:
        result.remarks.append(f"{session.key} was cut short in its store; the archive still has all of it")
    if outcome.rewritten:
        result.remarks.append(f"{session.key} was rewritten; the archive has the earlier generation too")
    result.remarks.extend(f"{session.key} is kept without {p.path}: {p.reason}" for p in outcome.missed)
