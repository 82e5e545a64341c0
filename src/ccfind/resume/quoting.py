"""A plan as one line for a shell."""

import re

from ccfind.model import Error
from ccfind.resume.plan import Plan

SHELLS = ("posix", "sh", "bash", "zsh", "fish", "powershell")
BARE = r"[A-Za-z0-9_./:+@-][A-Za-z0-9_./:+@=-]*"
# What a terminal may act on, and Python's stand-ins for bytes that are not UTF-8.
CONTROL = "[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\udc80-\udcff]"


def command_line(plan: Plan, shell: str = "posix") -> str:
    """Return a plan as one line for a shell. For `posix`, it is right in sh, bash, zsh and fish."""
    if shell not in SHELLS:
        raise Error(f"the shell {shell!r} is not one of {', '.join(SHELLS)}")
    if shell == "powershell":
        return _powershell_line(plan)
    assignments = [f"{name}={quoted(value)}" for name, value in plan.variables.items()]
    words = [word if re.fullmatch(BARE, word) else quoted(word) for word in plan.argv]
    program = quoted(plan.argv[0]) if "=" in words[0] else words[0]  # unquoted, it is an assignment
    line = " ".join([*assignments, program, *words[1:]])
    if plan.brief_command:
        line = f"{command_line(Plan(list(plan.brief_command), None))} && {line}"
    if not plan.cwd:
        return line
    folder = f"./{plan.cwd}" if plan.cwd.startswith(("-", "+")) else plan.cwd
    if folder.endswith("\n"):
        folder += "/"
    return f"cd {quoted(folder)} && {line}"


def quoted(word: str) -> str:
    if not re.search(CONTROL, word):
        # Inside single quotes fish gives a backslash a meaning and sh does not, so it goes outside them.
        return "'" + re.sub(r"['\\]", r"'\\\g<0>'", word) + "'"
    # Spelled out, so that printing the line cannot drive the terminal. $(...) drops final newlines.
    body = word.rstrip("\n")
    spelled = re.sub(rf"{CONTROL}|[\\'\"%!$`()]|^-", _octal, body)
    return f"\"$(printf '{spelled}')\"" + (f"'{word[len(body) :]}'" if body != word else "")


def _octal(found: re.Match[str]) -> str:
    return "".join(f"\\{byte:03o}" for byte in found[0].encode(errors="surrogateescape"))


def _powershell_line(plan: Plan) -> str:
    words = list(map(_powershell_word, plan.argv))
    line = " ".join(["&", *words])
    # A variable would stay set for every later command, so it is put back.
    for number, (name, value) in enumerate(plan.variables.items()):
        line = (
            f"& {{ $before{number} = $env:{name}; try {{ $env:{name} = {_powershell_word(value)}; {line} }} "
            f"finally {{ $env:{name} = $before{number} }} }}"
        )
    if plan.brief_command:
        line = f"{_powershell_line(Plan(list(plan.brief_command), None))}; if ($?) {{ {line} }}"
    if not plan.cwd:
        return line
    return f"Set-Location -LiteralPath {_powershell_word(plan.cwd)} -ErrorAction Stop; {line}"


def _powershell_word(word: str) -> str:
    # PowerShell takes typographic quotes for quotes too.
    if not re.search(CONTROL, word):
        return "'" + re.sub("['\u2018-\u201b]", r"\g<0>\g<0>", word) + "'"
    escaped = re.sub('[`$"\u201c-\u201e]', r"`\g<0>", word)
    return '"' + re.sub(CONTROL, lambda found: f"$([char]{ord(found[0])})", escaped) + '"'
