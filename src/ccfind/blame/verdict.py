"""Weighing the evidence: which session it was, at which edit, and on which prompt."""

import re
from collections import Counter
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from ccfind.blame.evidence import CallEvidence, evidence_for
from ccfind.blame.git import Commit
from ccfind.blame.project import Project
from ccfind.blame.target import Target
from ccfind.index import Index
from ccfind.model import DAY_MS, Blame, BlamedLine, Error, Session
from ccfind.search.filters import Selection
from ccfind.search.snippets import snippet_of

# A score is the share of the lines that a session wrote, and these.
OF_COMMIT, OF_PULL_REQUEST = 0.3, 1.0
OVERWRITTEN = 0.3  # what a line counts for if another session wrote it again
# Of a commit; less is chance. Over time a file gathers edits, and some will have a line or two in common.
LEAST_SHARE, LEAST_SHARE_OF_OLD, RECENT_MS = 0.02, 0.15, DAY_MS
AGREEING = r"y|yes|yep|yeah|ok|okay|sure|please|go|ahead|on|let's|do|it|this|that|continue|proceed|\d|[a-d]"
ASSENT = rf"(?i)(\W*\b({AGREEING})\b)+\W*"


class ScoredSession(NamedTuple):
    score: float
    main: CallEvidence  # the call that its row points at
    evidence: Sequence[CallEvidence]


def blame(selection: Selection, target: Target) -> list[Blame]:
    """Return the sessions that wrote the target, likeliest first."""
    evidence, writers = _gather(selection, target)
    by_session: dict[Session, list[CallEvidence]] = {}
    for item in evidence:
        by_session.setdefault(item.session, []).append(item)
    scored = filter(None, map(Scorer(target, writers).score, by_session.values()))
    ranked = sorted(scored, key=lambda each: (each.score, *_priority(each.main)), reverse=True)
    if not ranked and target.problem:
        raise Error(target.problem)
    return [
        Blame(
            main.session,
            _prompt_for(selection.index, main),
            main.message,
            sorted({item.kind for item in own}),
            sorted({item.message for item in own}),
            round(score, 4),
        )
        for score, main, own in ranked[: selection.filters.last]
    ]


def annotate(selection: Selection, target: Target) -> list[BlamedLine]:
    """Return each line of a file, with the session that wrote it or else the one that committed it."""
    evidence, writers = _gather(selection, target)
    committers = {item.commit: item for item in evidence if item.commit}
    known = {}
    for position, line in enumerate(target.lines):
        best = writers.get(position) or (committers.get(line.commit) if line.commit else None)
        if best:
            for number in line.numbers:
                known[number] = (best.session, best.message, [best.kind])
    return [BlamedLine(n, text, *known.get(n, (None, None, []))) for n, text in (target.text or {}).items()]


def _gather(selection: Selection, target: Target) -> tuple[list[CallEvidence], dict[int, CallEvidence]]:
    """Return all the evidence, and the call that wrote each line, by the line's position in the target.

    That call is the last before the line's commit, from a folder named like this project if any is.
    """
    project = Project(selection.index, target, target.repository) if target.repository else None
    evidence = list(evidence_for(selection, target, project))
    best: dict[int, tuple[tuple[bool, bool, float, int, int], CallEvidence]] = {}
    for item in evidence:
        is_here = bool(project and project.is_named_in(item.session.cwd or ""))
        for position, confidence in item.lines.items():
            commit = target.lines[position].commit
            rank = (not commit or _time(item) <= commit.committed_ms, is_here, confidence, *_priority(item))
            if position not in best or rank > best[position][0]:
                best[position] = rank, item
    return evidence, {position: item for position, (_, item) in best.items()}


class Scorer:
    """Scores sessions against one target."""

    def __init__(self, target: Target, writers: dict[int, CallEvidence]) -> None:
        self.target, self.writers = target, writers
        self.weight_by_commit: Counter[Commit | None] = Counter()
        for line in target.lines:
            self.weight_by_commit[line.commit] += line.weight
        self.total_weight = self.weight_by_commit.total()
        self.merged = set(target.merged)
        self.first_authored_ms = min((commit.authored_ms for commit in target.commits), default=inf)

    def score(self, evidence: Sequence[CallEvidence]) -> ScoredSession | None:
        """Score the evidence of one session. Return None if it is no more than chance."""
        credit: dict[int, float] = {}
        by_message: Counter[int] = Counter()
        for item in evidence:
            for position, confidence in item.lines.items():
                weight = self.target.lines[position].weight * confidence
                if self.writers[position] is not item:
                    weight *= OVERWRITTEN
                credit[position] = max(weight, credit.get(position, 0))
                by_message[item.message] += round(10 * weight)
        share = sum(credit.values()) / self.total_weight if credit else 0
        main = max(evidence, key=lambda item: by_message[item.message])
        kinds = {item.kind for item in evidence}
        is_recent = self.first_authored_ms - RECENT_MS < _time(main)
        is_small = share < (LEAST_SHARE if is_recent else LEAST_SHARE_OF_OLD)
        if is_small and kinds == {"lines"} and not self.target.text:
            return None
        # Lines count for more: a session may commit what another wrote.
        score = share + OF_COMMIT * self._committed_share({item.commit for item in evidence if item.commit})
        if "pull_request" in kinds:
            score += OF_PULL_REQUEST
        return ScoredSession(score, main, evidence)

    def _committed_share(self, commits: set[Commit]) -> float:
        """Return how much of the target these commits hold: of its lines, or of what a merge brought in."""
        of_merged = len(commits & self.merged) / len(self.merged) if self.merged else 0.0
        if self.total_weight:
            return max(
                of_merged, sum(self.weight_by_commit[commit] for commit in commits) / self.total_weight
            )
        return 1.0 if commits - self.merged else of_merged


def _priority(item: CallEvidence) -> tuple[int, int]:
    """Return a key that prefers the later call, and an original to its fork, which went on for longer."""
    return _time(item), -item.session.updated_ms


def _time(item: CallEvidence) -> int:
    return item.time_ms or item.session.created_ms


def _prompt_for(index: Index, item: CallEvidence) -> str:
    """Return the prompt that led to a call. Time counts too: a subagent may be listed after later prompts."""
    earlier = [
        prompt.text
        for number, prompt in index.last_prompts(item.session, None)
        if number < item.message and (not item.time_ms or (prompt.timestamp_ms or 0) <= item.time_ms)
    ]
    requests = (text for text in reversed(earlier) if not re.fullmatch(ASSENT, text[:80]))
    asked = next(requests, item.session.title)
    # A bare "yes" says nothing without what was asked before it.
    return " → ".join(snippet_of(text, ())[0] for text in dict.fromkeys([asked, *earlier[-1:]]))
