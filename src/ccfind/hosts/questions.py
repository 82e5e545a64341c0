"""A question as the arguments of the ccfind on another host."""

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from ccfind.hosts.frames import HOME
from ccfind.model import Error, is_within
from ccfind.search.filters import Filters
from ccfind.search.options import Options

# Every release knows these fields. A newer host adds its further ones unasked.
SESSION = (
    "key", "agent", "id", "title", "first_prompt", "cwd", "branch",
    "created_ms", "updated_ms", "message_count", "path", "yolo", "lost", "kept",
)  # fmt: skip


class Question(NamedTuple):
    command: str
    options: tuple[str, ...]  # each as one word: --since=2w
    subject: str = ""
    fields: tuple[str, ...] = ()  # the fields of each row, if the question asks for a list
    limit: int | None = None

    @property
    def argv(self) -> list[str]:
        # Its own workspace_only would mean the folder that ssh happens to start in.
        words = [self.command, "--all", *self.options]
        words += ["--json", f"--fields={','.join(self.fields)}"] if self.fields else []
        words += [f"--last={self.limit}"] if self.limit else []
        return [*words, "--", self.subject]


def question(
    command: str, subject: str, options: Mapping[str, object], fields: Iterable[str] = ()
) -> Question:
    """Build a question. `options` are named as on the command line, with times in Unix ms."""
    if HOME in f"{subject}{''.join(map(str, options.values()))}":
        raise Error("a NUL character cannot be sent to another host")
    return Question(command, tuple(_words(options)), subject, tuple(fields))


def filter_options(given: Options, wanted: Filters, confinement: str | None) -> dict[str, object] | None:
    """Turn filters into options; None if no session can pass. Of several folders, the innermost counts."""
    folders = [*(spellings[0] for spellings in wanted.workspaces), *filter(None, [confinement])]
    innermost = max(folders, key=len, default=None)
    if not all(is_within(innermost, [folder]) for folder in folders):
        return None
    return {
        "since": wanted.since,
        "until": wanted.until,
        "by": given.get("by"),
        "agent": ",".join(sorted(wanted.agents or ())) or None,
        "branch": given.get("branch"),
        "workspace": innermost,
        "file": next(iter(wanted.files), None),
        "changed": next(iter(wanted.changed), None),
        "model": given.get("model"),
        "automated": wanted.automated,
        "no-automated": wanted.automated is False,
        "thread": wanted.thread and wanted.thread.partition("@")[0],
        "spec": wanted.spec,
        "tag": tuple(wanted.tags),
        "pinned": wanted.pinned,
        "hidden": bool(wanted.hidden),
    }


def _words(options: Mapping[str, object]) -> Iterator[str]:
    for name, value in options.items():
        if name in ("since", "until") and isinstance(value, int):
            value = datetime.fromtimestamp(value / 1000, UTC).isoformat(timespec="milliseconds")
        elif name in ("workspace", "file", "changed") and isinstance(value, str):
            value = _portable(value)
        elif name == "in" and isinstance(value, set):
            value = ",".join(sorted(lane.name.lower() for lane in value))
        if isinstance(value, tuple):
            yield from (f"--{name}={item}" for item in value)
        elif value is not None and value is not False:
            yield f"--{name}" if value is True else f"--{name}={value}"


def _portable(path: str) -> str:
    """Make a path relative to the home, below which a project mostly has the same place on each machine."""
    path, home = os.path.expanduser(path), os.path.expanduser("~").rstrip("/")
    if path.startswith(("./", "../")):
        path = os.path.abspath(path)
    return HOME + path.removeprefix(home) if home and is_within(path, [home]) else path
