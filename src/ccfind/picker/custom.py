"""The user's own fzf options, from the setting `fzf_options`."""

import re
import shlex
from collections.abc import Sequence

from ccfind.model import Error
from ccfind.picker import fzf

# Colours and layout. The rest would change which rows there are, their order, or what fzf prints.
ALLOWED = r"""(?x) --(no-)? (
    bind | color | bold | black | style | layout | reverse | height | min-height | margin | padding | unicode
    | ((list|input|header|footer|preview)-)?border | (border|list|input|footer)-label(-pos)? | header-first
    | preview-window | info | separator | scrollbar | pointer | marker | marker-multi-line | gutter | ghost
    | gap | gap-line | highlight-line | cycle | scroll-off | mouse | filepath-word | ambidouble
)"""
EVENTS = r"start|load|result|resize|change|focus|multi|zero|one"
# These replace rows, change how they are matched or chosen, or hide from us what fzf is doing.
HARMFUL = r"""(?x) accept.* | become | print.* | reload.* | exclude.* | .*search | toggle-sort
    | .*-nth | .*-raw | .*-input | (un|re|toggle-)bind | (bg-)?transform | change-(preview|multi)
    | .*-header-label | .*track.* | (de)?select(-all)? | toggle(-(all|in|out|up|down))?
    | clear-(multi|selection) | jump-accept"""
ARGUMENT = r"""(?xs) (?<=[:+]) ([a-z-]+) (?: :.* | (?: \(.*?\) | \[.*?\] | \{.*?\} | <.*?>
    | ([~!@\#$%^&*;/|]).*?\2 ) (?=[+,]|$) )"""


def checked(given: Sequence[str], has_colour: bool, where: str) -> list[str]:
    """Return the user's options as arguments for fzf. Raise Error for one that would break the picker."""
    arguments = []
    for text in given:
        try:
            for name, value in _options(text):
                _check(name, value)
                if has_colour or name != "--color":
                    arguments.append(name if value is None else f"{name}={value}")
        except ValueError as error:
            raise Error(f"{where}: fzf_options has {text!r}: {error}") from None
    if arguments:
        done = fzf.run([fzf.executable(), *arguments, "--filter="])
        if done.returncode > 1:
            raise Error(f"{where}: fzf does not take these fzf_options: {done.stderr.strip()}")
    return arguments


def _options(text: str) -> list[tuple[str, str | None]]:
    """Split text into names and values. It is written as in FZF_DEFAULT_OPTS, or is one unquoted --bind."""
    if re.match(r"--bind=[^'\"]", text):
        return [("--bind", text.removeprefix("--bind="))]
    options: list[tuple[str, str | None]] = []
    for word in shlex.split(text):
        if options and options[-1][1] is None and not word.startswith("--"):
            options[-1] = (options[-1][0], word)
        else:
            name, has_value, value = word.partition("=")
            options.append((name, value if has_value else None))
    return options


def _check(name: str, value: str | None) -> None:
    if not re.fullmatch(ALLOWED, name):
        raise ValueError(f"{name} would break the picker, which takes only colours, layout and --bind")
    if name == "--height" and (value or "").startswith("~"):
        raise ValueError("the height cannot follow the rows, which change; leave out the ~")
    for binding in re.sub(ARGUMENT, r"\1", (value or "").lower()).split(",") if name == "--bind" else ():
        key, _, actions = binding.rpartition(":") if ":" in binding else (binding, "", "")
        if re.fullmatch(EVENTS, key):
            raise ValueError(f"the picker needs the event {key} for itself")
        for action in actions.split("+"):
            if re.fullmatch(HARMFUL, action):
                raise ValueError(
                    f"{action} would break the picker; trigger(KEY) does what one of its keys does"
                )
