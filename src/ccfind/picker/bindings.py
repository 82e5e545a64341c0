"""fzf's options and actions. Nothing of a transcript is ever part of an action."""

from collections.abc import Sequence
from itertools import chain, product
from shlex import quote

from ccfind.picker.link import FzfLink
from ccfind.picker.view import PickerView, RowId
from ccfind.render.layout import wrapped
from ccfind.render.text import cut, one_line, shares, width

SIDE_PREVIEW_FROM = 140  # columns
SIDE_PREVIEW_PERCENT = 40
LIST_LINES = 6  # for the box, a hit and the hints, in the half of the screen above a preview
# Every key that some view gives a meaning: fzf cannot bind one once it runs.
KEYS = (
    "enter", "esc", "tab", "btab", "f1", "left", "right", "?", "/", "q", "j", "k", "ctrl-space",
    "ctrl-a", "ctrl-b", "ctrl-d", "ctrl-e", "ctrl-f", "ctrl-g", "ctrl-j", "ctrl-k", "ctrl-n", "ctrl-o",
    "ctrl-p", "ctrl-r", "ctrl-t", "ctrl-u", "ctrl-x", "ctrl-y", "alt-a", "alt-c", "alt-m",
    "alt-up", "alt-down", "alt-h", "alt-n", "alt-o", "alt-p", "alt-t", "alt-u", "alt-z",
)  # fmt: skip
LETTERS = "j,k,q,/"  # are text while there is a box to type in
MOVES = {
    **dict.fromkeys(["down", "j", "ctrl-j", "ctrl-n"], "down"),
    **dict.fromkeys(["up", "k", "ctrl-k", "ctrl-p"], "up"),
}
# While there is a query these keys edit it, whatever else the view binds them to.
EDITS = {
    "left": "backward-char",
    "right": "forward-char",
    "ctrl-f": "forward-char",
    "ctrl-a": "beginning-of-line",
    "ctrl-b": "backward-char",
    "ctrl-e": "end-of-line",
    "ctrl-u": "unix-line-discard",
    "?": "put(?)",
}
SCROLLS = {"ctrl-d": "preview-half-page-down", "ctrl-u": "preview-half-page-up"}
SWAP = "swap"  # arrives as a key does, when fzf is ready to take new rows
# With the scores of this scheme, a whole word beats any scattered letters.
MATCHING = ("--read0", "--with-nth=3..-2", "--scheme=history")

RELOAD = 'reload-sync(eval "$CCFIND_ROWS")'
HEADER = 'transform-header(eval "$CCFIND_HEADER")'
# A blank label says that the list may be behind the query.
BEHIND, SETTLED = "change-header-label( )", "change-header-label()"


def variables(link: FzfLink) -> dict[str, str]:
    """Return the shell commands that fzf runs. As variables, they need no second layer of quoting."""
    return {
        "CCFIND_KEY": link.keys.command('"$1"', '"$FZF_DIRECTION"'),
        "CCFIND_TYPED": link.typing.notice(),
        "CCFIND_ROWS": link.rows.command(),
        "CCFIND_PREVIEW": link.preview.command('"$1"', '"$2"', '"$3"', '"$FZF_PREVIEW_LINES"'),
        "CCFIND_HEADER": link.header_command(),
    }


def options(link: FzfLink, view: PickerView, hints: str, is_streamed: bool) -> list[str]:
    start = [BEHIND]
    if view.prompt:
        start.append(f"unbind({LETTERS})")
    if not is_streamed:
        start.append(RELOAD)
    bindings = [
        *(f"{key}:{press(key)}" for key in KEYS),
        # Once the list has caught up, fzf moves by itself, however busy we are.
        *(
            f'{key}:transform:[ "$FZF_HEADER_LABEL" ] || {{ echo {key}; exit; }}; {_call(key)}'
            for key in ("up", "down")
        ),
        f"start:{'+'.join(start)}",
        # fzf is slow to give up a reload, so we start one only once the newest query's rows are ready.
        f'change:first+{BEHIND}+bg-transform:[ "$FZF_INPUT_STATE" = enabled ] || eval "$CCFIND_TYPED"',
        *(f"{event}:{HEADER}" for event in ("zero", "focus")),
        f"ctrl-/:toggle-preview+{RELOAD}",
        "double-click:trigger(enter),right-click:ignore,shift-left-click:ignore,shift-right-click:ignore",
    ]
    return [
        *(*MATCHING, "--info=inline-right", f"--listen={link.socket}"),
        *([f"--prompt={view.prompt}", f"--query={view.query}"] if view.prompt else ["--no-input"]),
        *([] if view.is_filtered else ["--disabled"]),
        f"--footer={hints}",
        '--preview=set -- {1} {2} {-1}; eval "$CCFIND_PREVIEW"',
        f"--preview-window=right,{SIDE_PREVIEW_PERCENT}%,border-left,noinfo,"
        f"<{_side_preview(SIDE_PREVIEW_FROM)}(down,50%,border-top)",
        *(f"--bind={binding}" for binding in bindings),
    ]


def press(key: str) -> str:
    return f"transform({_call(key)})"


def usual(key: str, view: PickerView) -> str:
    """Return fzf's action for a key that the view does not handle."""
    return (SCROLLS | EDITS if view.prompt else SCROLLS).get(key, "")


def change(old: PickerView, new: PickerView, typed: str, *more: str) -> str:
    """Return the actions that lead from one view to another. The query is last, where any text is safe."""
    actions = ["enable-search" if new.is_filtered else "disable-search"]
    if new.preview_window != old.preview_window:
        actions += [
            f"change-preview-window({new.preview_window})",
            f"change-preview-label({new.preview_label})",
        ]
    if new.prompt:
        actions += ["show-input", f"unbind({LETTERS})", f"change-prompt({new.prompt})"]
    else:
        actions += ["hide-input", f"rebind({LETTERS})"]
    query = [f"change-query:{new.query}"] if new.prompt and new.query != typed else []
    return "+".join([*actions, *filter(None, more), *query])


def place(rows: Sequence[RowId], position: int, selected: Sequence[RowId]) -> str:
    """Return the actions that restore the selection, and then the cursor."""
    wanted = set(selected)
    marks = [f"pos({number})+select" for number, row in enumerate(rows, 1) if row in wanted]
    actions = [SETTLED, "change-multi(0)"]  # a limit of 0 clears the selection
    if wanted:
        actions += ["change-multi", *marks]
    return "+".join([*actions, f"pos({position + 1})"])


def change_footer(text: str) -> str:
    return f"change-footer({text})"


def cells_for(columns: int, preview_columns: int | None = None) -> int:
    """Return the width of a row. Until fzf reports the width of its preview, the default is assumed."""
    if preview_columns is None:
        preview_columns = _side_preview(columns) - 2 if columns >= SIDE_PREVIEW_FROM else 0
    is_beside = 0 < preview_columns < columns - 6
    return columns - preview_columns - 5 if is_beside else columns - 3


def header(notices: Sequence[str], cells: int, screen_lines: int) -> list[str]:
    """Wrap the notices, since each ends with its remedy. If they would hide the rows, cut each short."""
    wholes = [wrapped(notice, cells) for notice in dict.fromkeys(map(one_line, notices)) if notice.strip()]
    given = shares(screen_lines // 2 - LIST_LINES, list(map(len, wholes)), [1] * len(wholes))
    lines = []
    for whole, count in zip(wholes, given, strict=True):
        last = max(0, count - 1)
        lines += [*whole[:last], cut(" ".join(whole[last:]), cells)]
    return lines


def footer(view: PickerView, cells: int) -> str:
    groups = view.hints()
    whole = " · ".join(chain.from_iterable(groups))
    if width(whole) <= cells:
        return whole
    for hints, spare in product(groups, view.spare_hints):
        if spare in hints and width(" · ".join(hints)) > cells:
            hints.remove(spare)
    return "\n".join(map(" · ".join, groups))


def _side_preview(columns: int) -> int:
    """Return the width of a preview beside the list, with its border."""
    return columns * SIDE_PREVIEW_PERCENT // 100


def _call(key: str) -> str:
    return f'set -- {quote(key)}; eval "$CCFIND_KEY"'
