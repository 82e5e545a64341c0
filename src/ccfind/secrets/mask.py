"""Replacing secrets. Mask a text before cutting it: half of a secret may not be found."""

import re
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from ccfind.model import FIRST_PROMPT_LENGTH, Session
from ccfind.render.text import ESCAPE
from ccfind.secrets import find
from ccfind.secrets.values import Finding

MASK = "[masked]"
PROGRAM_FIELDS = ("command", "cmd", "program", "executable")
MOST_ARGUMENTS = 200
DEEPEST = 100
TITLE_REACH = 500  # characters of a prompt beyond its title that may show a secret to be one
T = TypeVar("T")
Report = Callable[[Finding, str], object]  # is told of each secret, and its value


def mask(text: str) -> str:
    """Return the text with [masked] for each secret. Text with no secret comes back as it is."""
    return Masker().text(text)


def masked(value: T) -> T:
    """Return a copy of a session, a message or any JSON value, with all its texts masked."""
    copy: T = Masker().value(value)
    return copy


class Masker:
    """Walks through a value, in which a field's name or the word before may give a secret away."""

    def __init__(self, report: Report | None = None) -> None:
        self.report = report

    def text(self, text: str, names: Sequence[str] = ()) -> str:
        plain = re.sub(ESCAPE, "", text) if "\x1b" in text or "\x9b" in text else text  # as of grep --color
        findings = find.in_field(plain, names)
        return self._replaced(plain, findings) if findings else text

    def value(self, value: Any, names: Sequence[str] = (), program: str = "", depth: int = 0) -> Any:
        if isinstance(value, str):
            return self.text(value, names)
        if value is None or isinstance(value, bool | float):
            return value
        if isinstance(value, Session):
            return self._session(value)
        if depth > DEEPEST:
            return MASK
        if isinstance(value, dict):
            return self._fields(value, names, depth + 1)
        if hasattr(value, "_make"):
            return value._make(self.value(item, depth=depth + 1) for item in value)
        if isinstance(value, list | tuple):
            return type(value)(self._items(value, names, program, depth + 1))
        if names and type(value) is int and value > 999 and self.text(str(value), names) == MASK:
            return MASK
        return value

    def _fields(self, fields: dict[Any, Any], names: Sequence[str], depth: int) -> dict[Any, Any]:
        called = find.names_of_fields(fields, names)
        programs = [name for name in map(fields.get, PROGRAM_FIELDS) if isinstance(name, str)]
        program = programs[0][-100:] if programs else ""
        return {
            self.value(key): self.value(item, called[key], program, depth) for key, item in fields.items()
        }

    def _items(self, items: Sequence[Any], names: Sequence[str], program: str, depth: int) -> list[Any]:
        copies = [self.value(item, names, depth=depth) for item in items]
        if not _may_be_arguments(copies, program):
            return copies
        words = [str(item) if isinstance(item, str | int) else "" for item in copies]
        for at, findings in enumerate(find.in_arguments(words, program)):
            if findings and MASK not in words[at]:
                copies[at] = self._replaced(words[at], findings)
        if len(copies) == 2 and re.fullmatch(r"[A-Z][A-Z\d_]+|[A-Z][\w]*(?:-\w+)+|Authorization", words[0]):
            copies[1] = self.value(copies[1], words[:1], depth=depth)  # a variable or header, and its value
        return copies

    def _session(self, session: Session) -> Session:
        """Mask a session. Its title and first prompt may already have been cut in the middle of a secret."""
        prompt = session.first_prompt
        if prompt and len(prompt) >= FIRST_PROMPT_LENGTH:
            prompt = _without_last_word(prompt)
        return session._replace(
            title=masked_title(session),
            first_prompt=prompt and self.text(prompt),
            cwd=session.cwd and self.text(session.cwd),
            branch=session.branch and self.text(session.branch),
            resume=self.value(session.resume),
        )

    def _replaced(self, text: str, findings: Sequence[Finding]) -> str:
        pieces, position = [], 0
        for finding in findings:
            pieces += [text[position : finding.start], MASK]
            position = finding.end
            if self.report:
                self.report(finding, text[finding.start : position])
        return "".join([*pieces, text[position:]])


def _may_be_arguments(items: Sequence[Any], program: str) -> bool:
    return (1 if program else 2) <= len(items) <= MOST_ARGUMENTS and any(isinstance(i, str) for i in items)


def masked_title(session: Session) -> str:
    """Mask a title. One that is the start of the first prompt is made again from the masked prompt."""
    title, start = session.title, session.title.rstrip(".…")
    prompt = session.first_prompt or ""
    if not start or not " ".join(prompt.split(None, len(start))).startswith(start):
        return mask(_without_last_word(title[:-1]) if title.endswith("…") else title)
    words = re.match(rf"(?:\s*+\S++){{0,{start.count(' ') + 1}}}", prompt)
    source = prompt[: (words.end() if words else 0) + TITLE_REACH]
    line = " ".join(mask(source).split())
    if line.startswith(start):
        return title
    return line if len(line) <= len(title) else f"{line[: len(start)]}…"


def _without_last_word(text: str) -> str:
    return text.rstrip("".join(map(chr, range(33, 127)))) + "…"
