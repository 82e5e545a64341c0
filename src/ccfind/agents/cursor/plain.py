"""A transcript in plain text, where a tool's arguments can hold anything that the format itself uses."""

import re
from collections.abc import Iterable, Iterator
from textwrap import dedent

from ccfind.agents.cursor.shared import CLOSE, OPEN, typed_prompt, unredacted
from ccfind.agents.cursor.tools import TOOLS
from ccfind.reading.events import Event, ToolOutput
from ccfind.reading.files import read_text
from ccfind.reading.messages import reply
from ccfind.reading.values import embedded

ROLES = USER, ASSISTANT = "user:", "assistant:"
MARKS = CALL, RESULT = "[Tool call]", "[Tool result]"
BLOCK = re.compile(r"^\[(Thinking|Tool call|Tool result)\](.*)((?:\n+[ \t].*)*)", re.MULTILINE)
ARGUMENT = re.compile(r"^(\w+)(?:: |=)", re.MULTILINE)
# A file or a script may have lines that look like arguments. After one, only these names are believed.
LONG = ("code_edit", "command", "content", "contents", "new_string", "old_string", "patch")
KNOWN = (*LONG, "description", "explanation", "path", "replace_all", "target_file", "working_directory")
FOLD = "\ud800"  # joins the lines of a value; decoded text never has it


def read(path: str) -> Iterator[Event]:
    waiting: list[tuple[str, str]] = []  # the names and ids of the calls that have no result yet
    for turn, (role, body) in enumerate(_turns(re.split(r"\r?\n", read_text(path)))):
        if role == USER:
            waiting.clear()
            yield from filter(None, [typed_prompt(body)])
            continue
        end = 0
        for block in BLOCK.finditer(body):
            said, end = unredacted(body[end : block.start()]), block.end()
            name, content = block[2].strip(), dedent(block[3]).strip()
            if block[1] == "Tool call":
                waiting.append((name, f"{turn}.{end}"))
                yield reply(said, calls=[TOOLS.call(name, _arguments(content), waiting[-1][1])])
                continue
            yield reply(said)
            if block[1] == "Tool result":
                named = [call for call in waiting if call[0] == name]
                id = waiting.pop(waiting.index(named[0]) if named else -1)[1] if waiting else ""
                if output := content if named else f"{name}\n{content}".strip():
                    yield ToolOutput(id, output)
        yield reply(unredacted(body[end:]))


def _turns(lines: list[str]) -> Iterator[tuple[str, str]]:
    role, quoting, at = "", False, 0
    body: list[str] = []
    last_result = max((n for n, line in enumerate(lines) if line.startswith(RESULT)), default=-1)
    while at < len(lines):
        line, at = lines[at], at + 1
        if line.rstrip() in ROLES and not quoting:
            if role:
                yield role, "\n".join(body)
            role, body = line.rstrip(), []
        elif role == ASSISTANT and line.startswith(CALL):
            start, at = at, _end_of_arguments(lines, at, last_result)
            body += [line, *_folded(lines[start:at])]
        else:
            body.append(line)
            # What was typed may itself hold such a line.
            quoting = role == USER and (quoting or line == OPEN) and CLOSE not in line
    if role:
        yield role, "\n".join(body)


def _end_of_arguments(lines: list[str], start: int, last_result: int) -> int:
    """The line that ends a call's arguments: the next call or result, unless a real turn comes first."""
    mark = next((n for n in range(start, len(lines)) if lines[n].startswith(MARKS)), len(lines))
    turns = [n for n in range(start, mark) if lines[n].rstrip() in ROLES and not lines[n - 1].strip()]
    for before, turn, end in zip([None, *turns], turns, [*turns[1:], mark], strict=False):
        is_answered = end < mark or mark == len(lines)
        if lines[turn].rstrip() == USER and is_answered and any(OPEN in line for line in lines[turn:end]):
            return before if before and lines[before].rstrip() == ASSISTANT else turn
    return turns[0] if turns and mark > last_result else mark


def _folded(lines: Iterable[str]) -> list[str]:
    """Fold each argument into one line. Only the first line of a value is indented."""
    arguments: list[list[str]] = []
    is_long = False
    for line in lines:
        named = re.match(r"[ \t]+(\w+)(?:: |=)", line)
        if not arguments or (named and (not is_long or named[1] in KNOWN)):
            arguments.append([line if named else f"  {line.lstrip()}"])
            is_long = bool(named and named[1] in LONG)
        else:
            arguments[-1].append(line)
            is_long = True
    return [FOLD.join(argument).rstrip(FOLD) for argument in arguments]


def _arguments(content: str) -> object:
    before, *pairs = (part.replace(FOLD, "\n") for part in ARGUMENT.split(content))
    if before or not pairs:
        return embedded(content.replace(FOLD, "\n")) if content else None
    named = {key: value.strip() for key, value in zip(pairs[::2], pairs[1::2], strict=True)}
    return named if 2 * len(named) == len(pairs) else content.replace(FOLD, "\n")
