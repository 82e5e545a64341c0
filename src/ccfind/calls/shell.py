"""As much of a shell's grammar as it takes to see what a command writes or commits."""

import re
import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

HERE_DOCUMENT = (
    r"""(?ms)(?<!<)<<-?[ \t]*(?P<quote>['"\\]?)(?P<end>[\w.-]+)['"]?(?P<rest>[^\n]*)\n"""
    r"(?P<body>.*?)^[ \t]*(?P=end)\r?$"
    r"""|@(?P<mark>['"])\r?\n(?P<string>.*?)^(?P=mark)@"""  # PowerShell's
)
TOKEN = (
    r"(?s)#[^\n]*|\d?>>?&?|&&|\|\||[;&|\n()]"
    r"""|(?:'[^']*'|"(?:\\.|[^"\\])*+"|\\.|[^\s;&|<>()'"\\])++"""
)
BODY = r"\0(\d+)"  # stands for a here-document
ENDS = (";", "&", "&&", "||", "\n", "(", ")")
PREFIX = r"(do|then|else|sudo|\{)$|\w+="


class PipelineStage(NamedTuple):
    """One program of a pipeline."""

    words: Sequence[str]  # a here-document within a word takes that word's place
    stdin: str  # the here-document that it reads
    outputs: Sequence[str]  # the files that its output goes to

    @property
    def program(self) -> str:
        return re.split(r"[/\\]", self.words[0])[-1].lower() if self.words else ""

    @property
    def operands(self) -> list[str]:
        return [word for word in self.words[1:] if not re.fullmatch(r"(-[\w-]+)?", word)]


def pipelines(command: str) -> Iterator[list[PipelineStage]]:
    """Split a command line into its pipelines, each a list of programs."""
    bodies: list[str] = []

    def set_aside(found: re.Match[str]) -> str:
        body = found["body"] or found["string"] or ""
        bodies.append(re.sub(r"\\([$`\\])", r"\1", body) if found["quote"] == "" else body)
        return f" \0{len(bodies) - 1} {found['rest'] or ''}"

    bare = re.sub(HERE_DOCUMENT, set_aside, command.replace("\0", "")).replace("\\\n", " ")
    stages: list[list[str]] = [[]]
    for token in [*re.findall(TOKEN, bare), ";"]:
        if token in ENDS:
            yield [_stage(tokens, bodies) for tokens in stages]
            stages = [[]]
        elif token == "|":
            stages.append([])
        elif token[0] != "#" and (stages[-1] or not re.match(PREFIX, token)):
            stages[-1].append(token)


def _stage(tokens: Sequence[str], bodies: Sequence[str]) -> PipelineStage:
    words, stdin, outputs = [], "", []
    remaining = iter(tokens)
    for token in remaining:
        if re.fullmatch(r"\d?>>?&?", token):
            path = _unquoted(next(remaining, ""))
            if token.lstrip("1") in (">", ">>"):
                outputs.append(path)
        elif not (body := re.search(BODY, token)):
            words.append(_unquoted(token))
        elif body[0] == token:
            stdin += bodies[int(body[1])]
        else:
            words.append(bodies[int(body[1])])
    return PipelineStage(words, stdin, outputs)


def _unquoted(word: str) -> str:
    """Remove a word's quotes. A word with none keeps its backslashes, since it may be a Windows path."""
    return "".join(shlex.split(word)) if "'" in word or '"' in word else word
