"""Links between sessions and specs. Both directions come from `links_of`, so they always agree."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ccfind.index.blocks import Block, Lane
from ccfind.index.library import Library
from ccfind.links import manual
from ccfind.model import Error, Session
from ccfind.search.exact import index_query
from ccfind.search.pattern import Pattern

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


class Link(NamedTuple):
    spec: str
    type: str  # manual, file_ref or semantic
    confidence: float


def spec_name(given: str) -> str:
    """The spec that a name, or the path of its folder or of one of its files, stands for."""
    found = SPEC_FOLDER.regex.search(given)
    return found[1] if found else given.strip().rstrip("/")


def links_of(library: Library, sessions: Sequence[Session], spec: str | None = None) -> dict[str, list[Link]]:
    """By key, the surest link to each spec, surest first. Naming a `spec` only saves work."""
    references = _references(library, sessions, spec)
    found = {session.key: references.get(session.key, []) for session in sessions}
    keys = {(session.agent, session.id): session.key for session in sessions}
    for agent, id, name in manual.read(library.scope.data_folder):
        if key := keys.get((agent, id)):
            found[key].append(Link(name, "manual", 1.0))
    if os.path.isdir(library.scope.vectors_folder):
        from ccfind.search.semantic.store import spec_links

        for agent, id, name, closeness in spec_links(library.scope):
            # What a session names or touches is better evidence than any likeness.
            if (key := keys.get((agent, id))) and all(link.spec != name for link in found[key]):
                found[key].append(Link(name, "semantic", closeness))
    return {key: _surest(link for link in links if spec in (None, link.spec)) for key, links in found.items()}


def keys_of_spec(library: Library, spec: str) -> set[str]:
    return {key for key, links in links_of(library, library.sessions(), spec_name(spec)).items() if links}


def edit(folder: str, session: Session, add: Sequence[str], remove: Sequence[str]) -> None:
    if unfit := [given for given in (*add, *remove) if not (spec_name(given) and given.isprintable())]:
        raise Error(f"{unfit[0]!r} is not the name of a spec")
    if add or remove:
        manual.edit(folder, session, map(spec_name, add), map(spec_name, remove))


def _surest(links: Iterable[Link]) -> list[Link]:
    best = {link.spec: link for link in sorted(links, key=lambda link: link.confidence)}
    return sorted(best.values(), key=lambda link: (-link.confidence, link.spec))


def _references(library: Library, sessions: Sequence[Session], spec: str | None) -> dict[str, list[Link]]:
    wanted = {session.key for session in sessions}
    only = sessions[0] if len(sessions) == 1 else None
    found = library.scan(_references_in, lambda session: session.key in wanted, only)
    texts, needs = library.texts, [*SPEC_FOLDER.needs, *Pattern(f"/{spec or ''}").needs]
    proposed = texts.holding(index_query(texts, needs))
    for session in sessions:
        if session.key in proposed and library.text_of(session):
            found[session.key] = _references_in(texts.block(block) for _, block in proposed[session.key])
    return found


def _references_in(blocks: Iterator[Block]) -> list[Link]:
    """Not in tool output: one `ls` would link a session to every spec."""
    links = {
        Link(name, "file_ref", TOUCHED if block.lane == Lane.TOOLS else NAMED)
        for block in blocks
        for place, text in SPEC_FOLDER.matches(block)
        if block.entries[place][2] != "output"
        for name in SPEC_FOLDER.regex.findall(text)
        if not FILE_NAME.search(name)
    }
    return list(links)
