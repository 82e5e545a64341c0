"""Running a reader so that a bad file costs that file only."""

from collections.abc import Iterator

from ccfind.agents import load
from ccfind.agents.files import BadFile, Problem, reason_for
from ccfind.agents.reading import Reading, StartOver
from ccfind.agents.scan import Scan, Source
from ccfind.model import Event, Message


def find_sources(agent: str, scan: Scan) -> list[Source]:
    found: list[Source] = []
    try:
        found.extend(load(agent).sources(scan))
    except Exception as error:
        scan.problems.append(Problem(scan.root, _explain(error)))
        scan.unreadable.append(scan.root)
    return [source for source in found if source.path.isascii() or _is_text(source.path, scan)]


def read_events(agent: str, source: Source, reading: Reading) -> Iterator[Event]:
    """The events that hold something. Raises OSError if the source should be tried again later."""
    try:
        for event in load(agent).read(source, reading):
            if reading.hasty:
                reading.notice(event)
            if (
                not isinstance(event, Message)
                or event.tool_calls
                or (event.text and not event.text.isspace())
            ):
                yield event
    except (OSError, StartOver):
        raise
    except Exception as error:
        reading.skip(source.path, _explain(error))
        reading.marks.clear()  # this pass cannot be continued


def _explain(error: Exception) -> str:
    if isinstance(error, BadFile | OSError):
        return reason_for(error)
    return f"not understood ({type(error).__name__}: {error})"


def _is_text(path: str, scan: Scan) -> bool:
    try:
        path.encode()
    except UnicodeEncodeError:
        scan.problems.append(Problem(path.encode(errors="replace").decode(), "name is not valid UTF-8"))
        return False
    return True
