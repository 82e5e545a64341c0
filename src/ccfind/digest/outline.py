"""The work of a span, grouped for reading: by project, and then by thread."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from ccfind.digest.links import commit_url
from ccfind.model import SessionCommit, Work
from ccfind.render.columns import project_name
from ccfind.render.rows import shown_title
from ccfind.render.text import counted, one_line

NO_PROJECT = "(no project)"
MINOR_COMMITS = ("chore", "docs", "style", "wip", "Merge ")  # how their subjects start


@dataclass
class Item:
    """One line of a digest: a thread, or all the automated runs of a project."""

    is_automated: bool
    works: list[Work] = field(default_factory=list)

    @property
    def latest(self) -> Work:
        return max(self.works, key=lambda work: work.last_ms)

    @property
    def title(self) -> str:
        if self.is_automated:
            return counted(len(self.works), "automated run")
        return shown_title(self.latest.session)

    @property
    def headline(self) -> str:
        """The title or, where that is only the opening prompt or command, the subject of its main commit."""
        session = self.latest.session
        prompt = " ".join((session.first_prompt or "").split())
        is_prompt = session.title.startswith("/") or prompt.startswith(session.title.rstrip("…"))
        if self.is_automated or not is_prompt:
            return self.title
        subjects = [one_line(made.subject) for made in self.commits if made.subject]
        return min(subjects, key=lambda subject: subject.startswith(MINOR_COMMITS), default=self.title)

    @property
    def commits(self) -> dict[SessionCommit, str | None]:
        """The item's commits, each with its web address if that is known."""
        return {
            made: commit_url(work.repository_url, made.hash) if work.repository_url and made.hash else None
            for work in self.works
            for made in work.committed
        }

    @property
    def pull_requests(self) -> list[str]:
        return list(dict.fromkeys(url for work in self.works for url in work.pull_requests))

    @property
    def changed(self) -> list[str]:
        return list(dict.fromkeys(path for work in self.works for path in work.changed))

    @property
    def prompts(self) -> list[str]:
        return [] if self.is_automated else [prompt for work in self.works for prompt in work.prompts]

    @property
    def left_open(self) -> Sequence[str]:
        """The unfinished work of the item's latest session, which took over from the earlier ones."""
        return () if self.is_automated else self.latest.left_open


Projects = Mapping[str, Sequence[Item]]


def by_project(
    works: Sequence[Work],
    threads: Mapping[str, str],
    repository_of: Callable[[str], str | None],
    folds_automated: bool,
) -> Projects:
    """Group work by thread, under the project of the thread's first row."""
    projects: dict[str, list[Item]] = {}
    items: dict[tuple[bool, str], Item] = {}
    for work in works:
        project, key = project_name(work.session, repository_of) or NO_PROJECT, work.session.key
        is_folded = folds_automated and bool(work.session.automated)
        group = is_folded, project if is_folded else threads.get(key, key)
        if group not in items:
            items[group] = Item(is_folded)
            projects.setdefault(project, []).append(items[group])
        items[group].works.append(work)
    return {name: sorted(own, key=_place) for name, own in projects.items()}


def _place(item: Item) -> tuple[bool, bool, bool]:
    """Put commits and pull requests first, then other changes, then talk, and automated runs last."""
    has_landed = bool(item.commits or item.pull_requests)
    return item.is_automated, not has_landed, not (has_landed or item.changed)
