"""Warnings about a session: a word for its row in the picker, and a sentence for `show`."""

import math
from collections.abc import Iterator

from ccfind.cli.app import App
from ccfind.model import Session
from ccfind.resume.status import Status


def warnings(app: App, status: Status, session: Session) -> Iterator[tuple[str, str]]:
    if session.lost:
        yield "", "Lost: the transcript is gone, and only these prompts survive."
    if session.lost or app.is_demo:
        return
    library = app.library
    root, source = library.root(session), library.source(session)
    if running := status.running(session, root):
        yield "running", f"Running now, as process {running.pid}."
    if session.cwd and not status.is_folder(session.cwd) and not library.is_remote(session):
        yield "gone", "Its folder is gone."
    if source and (days := status.days_left(session, root, source.modified_ms)) is not None:
        left = f"{math.floor(days)}d" if days >= 1 else "now"
        when = f"in {left}" if days >= 1 else "any time now"
        yield f"expires {left}", f"The agent deletes it {when}; `ccfind doctor` tells how to prevent that."
