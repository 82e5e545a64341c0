"""Keeping many sessions at once, and reporting the result."""

import os
from collections.abc import Callable, Sequence
from typing import NamedTuple

from ccfind import agents
from ccfind.archive import Archive, health
from ccfind.archive.keeping import KeepRequest, keep
from ccfind.archive.listing import is_keepable, is_kept
from ccfind.archive.policy import KeepPolicy
from ccfind.model import Session
from ccfind.reading.diverged import separate
from ccfind.reading.files import BadFile, reason_for
from ccfind.reading.scan import Source

MOST_NAMED = 5


class KeepReport(NamedTuple):
    """The result of keeping several sessions: which were kept, and which were not."""

    kept: list[Session]  # the sessions that the archive now has in full
    copied: list[Session]  # the kept sessions that were new or had changed
    unrestorable: list[Session]  # the kept sessions of which it has only the conversation
    failures: dict[Session, str]
    remarks: list[str]

    @property
    def complaint(self) -> str | None:
        named = [f"cannot keep {s.key}: {reason}" for s, reason in list(self.failures.items())[:MOST_NAMED]]
        if len(self.failures) > len(named):
            named.append(f"nor {len(self.failures) - len(named)} more")
        return "; ".join(named) or None


def keep_all(
    archive: Archive,
    sessions: Sequence[tuple[Session, Source | None]],
    progress: Callable[[int, int], object],
    verify: bool = False,
    policy: KeepPolicy | None = None,
) -> KeepReport:
    """Keep the sessions, or with a `policy` those that it keeps by default.

    One that fails does not stop the rest. The oldest come first: they are the next to be deleted.
    """
    archive.check_version()
    result = KeepReport([], [], [], {}, [])
    done, total = 0, sum(source.size for _, source in sessions if source)
    for session, source in sorted(sessions, key=lambda pair: pair[0].updated_ms):
        progress(done, total)
        if source is None:
            result.failures[session] = "its store cannot be read"
            continue
        done += source.size
        if not is_keepable(session, source):
            result.failures[session] = "its transcript is gone"
            continue
        try:
            if not is_kept(source):
                _keep_copies(archive, session, source, verify, policy, result)
            if verify:
                _verify(archive, session)
        except (OSError, BadFile) as error:
            where = f"{error.filename or archive.folder}: " if isinstance(error, OSError) else ""
            result.failures[session] = where + reason_for(error)
        else:
            result.kept.append(session)
    progress(total, total)
    return result


def _keep_copies(
    archive: Archive,
    session: Session,
    source: Source,
    verify: bool,
    policy: KeepPolicy | None,
    result: KeepReport,
) -> None:
    main, *others = (copy for copy in separate(source) if not is_kept(copy))
    copies = [main, *(copy for copy in others if agents.load(session.agent).holdings(copy))]
    outcomes = []
    for copy in copies:
        expires_ms = policy.default_expiry_ms(session, copy) if policy else None
        if policy and expires_ms is None:
            from ccfind.archive.forgetting import withdraw_default_copy

            withdraw_default_copy(archive, session, copy, is_unwanted=policy.setting is None)
            continue
        other_paths = [other.path for other in copies if other is not copy]
        outcomes.append(keep(archive, KeepRequest(session, copy, expires_ms, other_paths), verify))
    if any(outcome.changed for outcome in outcomes):
        result.copied.append(session)
    if not session.lost and not all(outcome.restorable for outcome in outcomes):
        result.unrestorable.append(session)
    for outcome in outcomes:
        if outcome.shrunk:
            result.remarks.append(
                f"{session.key} was cut short in its store; the archive still has all of it"
            )
        if outcome.rewritten:
            result.remarks.append(f"{session.key} was rewritten; the archive has the earlier generation too")
        result.remarks.extend(f"{session.key} is kept without {p.path}: {p.reason}" for p in outcome.missed)


def _verify(archive: Archive, session: Session) -> None:
    """Raise BadFile if any copy of the session is still damaged, since no source could mend it."""
    for folder in filter(os.path.isdir, archive.possible_folders(session.agent, session.id)):
        for reason in health.damage_in(archive, session.agent, folder):
            raise BadFile(f"its copy is {reason}, and its agent no longer has that part")
