"""Weighing the evidence: which session it was, at which edit, and on which prompt."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from ccfind.blame.evidence import Deed, deeds_for
from ccfind.blame.target import Target
from ccfind.index import Index
from ccfind.model import DAY_MS, Blame, BlamedLine, Session, project_of
from ccfind.search.filters import Selection
from ccfind.search.snippets import snippet_of

# A score is the share of the lines that a session wrote, and these.
OF_COMMIT, OF_PULL_REQUEST = 0.3, 1.0
OUTDONE = 0.3  # what a line counts for if another session wrote it again
# Of a commit; less is chance. Over time a file gathers edits, and some will have a line or two in common.
LEAST_SHARE, LEAST_SHARE_OF_OLD, RECENT_MS = 0.02, 0.15, DAY_MS
AGREEING = r"y|yes|yep|yeah|ok|okay|sure|please|go|ahead|on|let's|do|it|this|that|continue|proceed|\d|[a-d]"
ASSENT = rf"(?i)(\W*\b({AGREEING})\b)+\W*"


class Weighed(NamedTuple):
    score: float
    main: Deed
    deeds: Sequence[Deed]


def blame(selection: Selection, target: Target) -> list[Blame]:
    deeds = list(deeds_for(selection, target))
    writers = _writers(target, deeds)
    by_session: dict[Session, list[Deed]] = {}
    for deed in deeds:
        by_session.setdefault(deed.session, []).append(deed)
    weighed = filter(None, (_weighed(target, own, writers) for own in by_session.values()))
    ranked = sorted(weighed, key=lambda each: (each.score, *_priority(each.main)), reverse=True)
    return [
        Blame(
            main.session,
            _prompt_for(selection.index, main),
            main.message,
            sorted({deed.kind for deed in own}),
            sorted({deed.message for deed in own}),
            round(score, 4),
        )
        for score, main, own in ranked[: selection.filters.last]
    ]


def annotate(selection: Selection, target: Target) -> list[BlamedLine]:
    deeds = list(deeds_for(selection, target))
    writers = _writers(target, deeds)
    makers = {deed.commit: deed for deed in deeds if deed.commit}
    known = {
        line.number: (deed.session, deed.message, [deed.kind])
        for place, line in enumerate(target.lines)
        if (deed := writers.get(place) or (line.commit and makers.get(line.commit)))
    }
    return [BlamedLine(n, text, *known.get(n, (None, None, []))) for n, text in (target.text or {}).items()]


def _writers(target: Target, deeds: Sequence[Deed]) -> dict[int, Deed]:
    """Of each line: the last to write it before its commit, in a folder named like this one if any was."""
    project = project_of(target.root)
    best: dict[int, tuple[tuple[bool, bool, float, int, int], Deed]] = {}
    for deed in deeds:
        is_here = project in re.split(r"[/\\]", deed.session.cwd or "")
        for place, sureness in deed.lines.items():
            commit = target.lines[place].commit
            merit = (not commit or _time(deed) <= commit.committed_ms, is_here, sureness, *_priority(deed))
            if place not in best or merit > best[place][0]:
                best[place] = merit, deed
    return {place: deed for place, (_, deed) in best.items()}


def _weighed(target: Target, deeds: Sequence[Deed], writers: dict[int, Deed]) -> Weighed | None:
    credit: dict[int, float] = {}
    by_message: Counter[int] = Counter()
    for deed in deeds:
        for place, sureness in deed.lines.items():
            weight = target.lines[place].weight * sureness * (1 if writers[place] is deed else OUTDONE)
            credit[place] = max(weight, credit.get(place, 0))
            by_message[deed.message] += round(10 * weight)
    total = sum(line.weight for line in target.lines)
    share = sum(credit.values()) / total if credit else 0
    made = {deed.commit for deed in deeds if deed.commit}
    # Lines come first: a session may commit what another wrote.
    committed = (
        sum(line.weight for line in target.lines if line.commit in made) / total if total else bool(made)
    )
    score = share + OF_COMMIT * committed + OF_PULL_REQUEST * any(d.kind == "pull_request" for d in deeds)
    main = max(deeds, key=lambda deed: by_message[deed.message])
    is_recent = any(commit.authored_ms - RECENT_MS < _time(main) for commit in target.commits)
    is_chance = share < (LEAST_SHARE if is_recent else LEAST_SHARE_OF_OLD) and not target.text
    return None if is_chance and all(deed.kind == "lines" for deed in deeds) else Weighed(score, main, deeds)


def _priority(deed: Deed) -> tuple[int, int]:
    """The later deed. A fork has a copy of each, and is told from the original by having gone on longer."""
    return _time(deed), -deed.session.updated_ms


def _time(deed: Deed) -> int:
    return deed.time_ms or deed.session.created_ms


def _prompt_for(index: Index, deed: Deed) -> str:
    """By time as well as place, since a subagent's messages may be listed after later prompts."""
    earlier = [
        prompt.text
        for number, prompt in index.last_prompts(deed.session, None)
        if number < deed.message and (not deed.time_ms or (prompt.timestamp_ms or 0) <= deed.time_ms)
    ]
    telling = (text for text in reversed(earlier) if not re.fullmatch(ASSENT, text[:80]))
    asked = next(telling, deed.session.title)
    # A bare "yes" says nothing without what was asked before it.
    return " → ".join(snippet_of(text, ())[0] for text in dict.fromkeys([asked, *earlier[-1:]]))
