"""The changes that a call made to files, by a tool or through the shell."""

import re
from collections.abc import Iterator, Sequence

from ccfind import agents
from ccfind.calls.shell import PipelineStage, pipelines
from ccfind.model import Edit, ToolCall
from ccfind.reading.tools import located

MAY_WRITE = r"(?<![\d=-])>(?!&| ?/dev/)|<<|\btee\b|\s--?\w*i|-Content|Out-File|write|open\("
PRINTERS = ("echo", "printf")
IN_PLACE = r"-\w*i|--in-place"
POWERSHELL_WRITERS = ("set-content", "add-content", "out-file")
POWERSHELL_SWITCHES = ("-append", "-force", "-noclobber", "-nonewline", "-passthru")  # which take no value
INTERPRETER = r"python[\d.]*|py|uv|node|ruby|bun|deno"
SCRIPT_WRITES = r"""write_text|writeFile|File\.write|open\([^()]*,\s*(mode=)?['"][wa]"""
LITERAL = r"""(?s)('{3}|"{3}|['"`])((?:\\.|(?!\1)[^\\])*+)\1"""
SOUGHT = r"(?i)(\b(old|before|needle|anchor)\w*\s*=|\.(replace\w*|g?sub|r?index|r?find|count)\(|assert)\s*r?$"
OPENED = r"(\b(open|Path|writeFile\w*|File\.write)\(|\b(p|f|fn|\w*path|\w*file\w*)\s*=)\s*r?$"
SUBSTITUTION = r"(?s)(?<![A-Za-z])s([/|#@,!~:])((?:\\.|(?!\1)[^\\])*+)\1((?:\\.|(?!\1)[^\\])*+)\1"
ESCAPES = {"n": "\n", "t": "\t"}


def edits_by(agent: str, call: ToolCall) -> list[Edit]:
    """Return the edits that a call made, with paths as the agent wrote them."""
    if edits := agents.edits_of(agent, call):
        return edits
    command = agents.command_of(agent, call)
    return list(edits_in(command)) if command and re.search(MAY_WRITE, command) else []


def edits_in(command: str) -> Iterator[Edit]:
    """Yield the edits whose text a command spells out. What a program generates is not in the transcript."""
    folder = ""
    for stages in pipelines(command):
        if stages[0].program == "cd" and stages[0].operands:
            folder = located(stages[0].operands[0], folder)
        for edit in _edits_of_pipeline(stages):
            if edit.path and not edit.path.startswith("/dev/"):
                yield edit._replace(path=located(edit.path, folder))


def _edits_of_pipeline(stages: Sequence[PipelineStage]) -> Iterator[Edit]:
    text = ""  # what flows through it, where that is known
    for stage in stages:
        program, operands, text = stage.program, stage.operands, stage.stdin or text
        if program in PRINTERS:
            text = _unescaped("\n".join(operands))
        elif program == "tee":
            yield from (Edit(path, "", text) for path in operands if text)
        elif program in POWERSHELL_WRITERS:
            yield _powershell_write(stage.words[1:], text)
        elif program not in ("cat", ""):
            if program in ("sed", "gsed", "perl") and any(re.match(IN_PLACE, word) for word in stage.words):
                yield from _substitutions(operands)
            elif re.fullmatch(INTERPRETER, program):
                yield from _edits_of_script(text or "\n".join(operands))
            text = ""
        yield from (Edit(path, "", text) for path in stage.outputs if text)


def _powershell_write(words: Sequence[str], piped: str) -> Edit:
    named, placed, remaining = dict[str, str](), [], iter(words)
    for word in remaining:
        if not re.fullmatch("-[A-Za-z]+", word):
            placed.append(word)
        elif word.lower() not in POWERSHELL_SWITCHES:
            named["-path" if word.lower().endswith("path") else word.lower()] = next(remaining, "")
    path, *values = [named["-path"], *placed] if "-path" in named else placed or [""]
    return Edit(path, "", piped or named.get("-value") or named.get("-inputobject") or "\n".join(values))


def _substitutions(operands: Sequence[str]) -> Iterator[Edit]:
    paths = [word for word in operands[1:] if re.fullmatch(r"[\w.@~/\\: -]*[\w]", word)]
    for script in (word for word in operands if word not in paths):
        changes = [(old, new) for _, old, new in re.findall(SUBSTITUTION, script)]
        if inserted := re.match(r"(?s)(?:[\d,$]+|/.*?/)\s*[aic][\\ ](.+)", script):
            changes = [("", inserted[1])]
        yield from (Edit(path, _unescaped(old), _unescaped(new)) for path in paths for old, new in changes)


def _edits_of_script(script: str) -> Iterator[Edit]:
    """Yield an inline script's edits: the strings that it looks for as removed, and its others as added."""
    if not re.search(SCRIPT_WRITES, script):
        return
    paths, removed, added = [], [], []
    for literal in re.finditer(LITERAL, script):
        lead = script[max(0, literal.start() - 60) : literal.start()]
        if re.search(OPENED, lead) and re.fullmatch(r"[^\n{}*]*[./][\w-]+", literal[2]):
            paths.append(literal[2])
        elif re.search(SOUGHT, lead):
            removed.append(_unescaped(literal[2]))
        else:
            added.append(_unescaped(literal[2]))
    yield from (Edit(path, "\n".join(removed), "\n".join(added)) for path in dict.fromkeys(paths))


def _unescaped(text: str) -> str:
    return re.sub(r"(?s)\\(.)", lambda found: ESCAPES.get(found[1], found[1]), text)
