"""Links between sessions and specs. Both directions come from `links_of`, so they always agree."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ccfind.index import Block, Index, Lane
from ccfind.model import Error, Session
from ccfind.search.filters import Filters, Selection
from ccfind.search.grep import proposed
from ccfind.search.pattern import Pattern
from ccfind.specs import manual

SLASH = r"[/\\]+"
NAME = r"\w(?:[\w.-]*\w)?"
SPEC_FOLDER = Pattern(
    rf"(?<![\w-])(?:\.kiro{SLASH}specs{SLASH}"
    rf"|openspec{SLASH}changes{SLASH}(?:archive{SLASH}[\d-]{{11}}|(?!archive\b(?!-)))"
    rf"|specs{SLASH}(?=\d{{3,}}-))({NAME})",
    is_regex=True,
    ignore_case=False,
)
FILE_NAME = re.compile(r"\.(md|txt|json|ya?ml|toml|[jt]sx?|py|rb)$")
TOUCHED, NAMED = 0.9, 0.7
Similar = Iterable[tuple[str, str, str, float]]  # the agent, native id, spec and confidence of a link


class Link(NamedTuple):
    spec: str
    type: str  # manual, file_ref or semantic
    confidence: float


def spec_name(given: str) -> str:
    """Return the spec that a name, or the path of its folder or of one of its files, stands for."""
    found = SPEC_FOLDER.regex.search(given)
    return found[1] if found else given.strip().rstrip("/")


def links_of(
    index: Index, sessions: Sequence[Session], similar: Similar, spec: str | None = None
) -> dict[str, list[Link]]:
    """Return by key the surest link to each spec, surest first. Naming a `spec` only saves work."""
    references = _references(index, sessions, spec)
    found = {session.key: references.get(session.key, []) for session in sessions}
    keys = {(session.agent, session.id): session.key for session in sessions}
    for agent, id, name in manual.read(index.setup.data_folder):
        if key := keys.get((agent, id)):
            found[key].append(Link(name, "manual", 1.0))
    for agent, id, name, closeness in similar:
        # What a session names or touches is better evidence than any likeness.
        key = keys.get((agent, id))
        if key and all(link.spec != name for link in found[key]):
            found[key].append(Link(name, "semantic", closeness))
    return {key: _surest(link for link in links if spec in (None, link.spec)) for key, links in found.items()}


def keys_of_spec(index: Index, spec: str, similar: Similar) -> set[str]:
    found = links_of(index, index.sessions(), similar, spec_name(spec))
    return {key for key, links in found.items() if links}


def edit(folder: str, session: Session, add: Sequence[str], remove: Sequence[str]) -> None:
    if unfit := [given for given in (*add, *remove) if not (spec_name(given) and given.isprintable())]:
        raise Error(f"{unfit[0]!r} is not the name of a spec")
    if add or remove:
        manual.edit(folder, session, map(spec_name, add), map(spec_name, remove))


def _surest(links: Iterable[Link]) -> list[Link]:
    best = {link.spec: link for link in sorted(links, key=lambda link: link.confidence)}
    return sorted(best.values(), key=lambda link: (-link.confidence, link.spec))


def _references(index: Index, sessions: Sequence[Session], spec: str | None) -> dict[str, list[Link]]:
    selection = Selection(index, Filters(keys={session.key for session in sessions}, lost=None, hidden=None))
    if len(sessions) == 1 and not index.text_id(sessions[0]):  # no reason to read any other
        return {sessions[0].key: _references_in(index.blocks(sessions[0]))}
    found = selection.scan(_references_in) if len(sessions) > 1 else {}
    needs = [*SPEC_FOLDER.needs, *Pattern(f"/{spec or ''}").needs]
    return found | {
        s.key: _references_in(blocks) for s, blocks in proposed(selection, needs, tuple(Lane)) if blocks
    }


def _references_in(blocks: Iterator[Block]) -> list[Link]:
    """Find the specs named outside tool output, where one `ls` would link a session to every spec."""
    links = {
        Link(name, "file_ref", TOUCHED if block.lane == Lane.TOOLS else NAMED)
        for block in blocks
        for place, text in SPEC_FOLDER.matches(block)
        if block.entries[place][2] != "output"
        for name in SPEC_FOLDER.regex.findall(text)
        if not FILE_NAME.search(name)
    }
    return list(links)
