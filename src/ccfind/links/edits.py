"""The changes that a call made to files, by a tool or through the shell."""

import re
import shlex
from collections.abc import Iterator, Sequence

from ccfind import agents
from ccfind.model import Edit, ToolCall
from ccfind.reading.tools import located

MAY_WRITE = r"(?<![\d=-])>(?!&| ?/dev/)|<<|\btee\b|\s-\w*i|-Content|Out-File|write|open\("
HERE_DOCUMENT = (
    r"""(?ms)(?<!<)<<-?[ \t]*(?P<quote>['"\\]?)(?P<end>[\w.-]+)['"]?(?P<rest>[^\n]*)\n"""
    r"(?P<body>.*?)^[ \t]*(?P=end)\r?$"
    r"""|@(?P<mark>['"])\r?\n(?P<string>.*?)^(?P=mark)@"""  # PowerShell's
)
TOKEN = r"""(?s)(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s;&|<>()'"\\])+(?<!\s\d)|\d?>>?&?|&&|\|\||[;&|\n()]"""
BODY = "\0"  # stands for a here-document, with its number after it
ENDS = (";", "&", "&&", "||", "\n", "(", ")")
PRINTERS = ("echo", "printf")
WRITERS = ("tee", "set-content", "add-content", "out-file")
INTERPRETER = r"python[\d.]*|py|node|ruby|bun|deno"
SCRIPT_WRITES = r"""write_text|writeFile|File\.write|open\([^()]*,\s*(mode=)?['"][wa]"""
LITERAL = r"""(?s)('{3}|"{3}|['"`])((?:\\.|(?!\1)[^\\])*+)\1"""
SOUGHT = r"(?i)(\b(old|before|needle|anchor)\w*\s*=|\.(replace\w*|g?sub|r?index|r?find|count)\(|assert)\s*r?$"
OPENED = r"(\b(open|Path|writeFile\w*|File\.write)\(|\b(p|f|fn|\w*path|\w*file\w*)\s*=)\s*r?$"
SUBSTITUTION = r"(?s)(?<![A-Za-z])s([/|#@,!~:])((?:\\.|(?!\1)[^\\])*+)\1((?:\\.|(?!\1)[^\\])*+)\1"
ESCAPES = {"n": "\n", "t": "\t"}


def edits_by(agent: str, call: ToolCall) -> list[Edit]:
    """With paths as the agent wrote them."""
    if edits := agents.edits_of(agent, call):
        return edits
    command = agents.command_of(agent, call)
    return list(edits_in(command)) if command and re.search(MAY_WRITE, command) else []


def edits_in(command: str) -> Iterator[Edit]:
    """Those whose text the command spells out. What a program generates is not in the transcript."""
    bodies: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        body = found["body"] or found["string"] or ""
        bodies.append(re.sub(r"\\([$`\\])", r"\1", body) if found["quote"] == "" else body)
        return f" {BODY}{len(bodies) - 1} {found['rest'] or ''}"

    folder = ""
    for pipeline in _pipelines(re.sub(HERE_DOCUMENT, set_aside, command.replace(BODY, ""))):
        if pipeline[0][0] == "cd" and pipeline[0][1:]:
            folder = located(pipeline[0][-1], folder)
        for edit in _edits_of_pipeline(pipeline, bodies):
            if edit.path and not edit.path.startswith("/dev/"):
                yield edit._replace(path=located(edit.path, folder))


def _pipelines(command: str) -> Iterator[list[list[str]]]:
    stages: list[list[str]] = [[]]
    for token in [*re.findall(TOKEN, command.replace("\\\n", " ")), ";"]:
        if token in ENDS:
            if all(stages):
                yield stages
            stages = [[]]
        elif token == "|":
            stages.append([])
        elif stages[-1] or not re.match(r"(do|then|else|sudo|\{)$|\w+=", token):
            stages[-1].append(_unquoted(token))


def _unquoted(word: str) -> str:
    """Outside quotes a backslash is left alone, since it may be part of a Windows path."""
    return "".join(shlex.split(word)) if "'" in word or '"' in word else word


def _edits_of_pipeline(stages: Sequence[Sequence[str]], bodies: Sequence[str]) -> Iterator[Edit]:
    text = ""  # what flows through it, where that is known
    for words in stages:
        program = re.split(r"[/\\]", words[0])[-1].lower()
        redirection = next((at for at, word in enumerate(words) if re.fullmatch(r"\d?>>?&?", word)), None)
        operands = [word for word in words[1:redirection] if not re.match(rf"-[\w-]+$|{BODY}|$", word)]
        given = "\n".join(bodies[int(word[1:])] for word in words if re.fullmatch(rf"{BODY}\d+", word))
        if program in PRINTERS:
            text = _unescaped("\n".join(operands))
        elif program in WRITERS:
            text = given or text or "\n".join(operands[1:])
            yield from (Edit(path, "", text) for path in operands[: None if program == "tee" else 1])
        elif program in ("sed", "gsed", "perl") and any(re.match(r"-\w*i|--in-place", w) for w in words):
            yield from _substitutions(operands)
        elif re.fullmatch(INTERPRETER, program) or words[:2] == ["uv", "run"]:
            yield from _edits_of_script(given or text or "\n".join(operands))
            text = ""
        else:
            text = (given or text) if program == "cat" or program.startswith(BODY) else ""
        if text:
            yield from (Edit(words[at + 1], "", text) for at, w in enumerate(words[:-1]) if w in (">", ">>"))


def _substitutions(operands: Sequence[str]) -> Iterator[Edit]:
    paths = [word for word in operands[1:] if re.fullmatch(r"[\w.@~/\\: -]*[\w]", word)]
    for script in (word for word in operands if word not in paths):
        changes = [(old, new) for _, old, new in re.findall(SUBSTITUTION, script)]
        if inserted := re.match(r"(?s)(?:[\d,$]+|/.*?/)\s*[aic][\\ ](.+)", script):
            changes = [("", inserted[1])]
        yield from (Edit(path, _unescaped(old), _unescaped(new)) for path in paths for old, new in changes)


def _edits_of_script(script: str) -> Iterator[Edit]:
    """The strings that a throw-away script looks for are taken as removed, and its others as added."""
    if not re.search(SCRIPT_WRITES, script):
        return
    paths, removed, added = [], [], []
    for literal in re.finditer(LITERAL, script):
        lead = script[max(0, literal.start() - 60) : literal.start()]
        if re.search(OPENED, lead) and re.fullmatch(r"[^\n{}*]+\w", literal[2]):
            paths.append(literal[2])
        elif re.search(SOUGHT, lead):
            removed.append(_unescaped(literal[2]))
        else:
            added.append(_unescaped(literal[2]))
    yield from (Edit(path, "\n".join(removed), "\n".join(added)) for path in dict.fromkeys(paths))


def _unescaped(text: str) -> str:
    return re.sub(r"(?s)\\(.)", lambda found: ESCAPES.get(found[1], found[1]), text)
