"""The picker's layout and key bindings, as fzf options.

A transform's output is parsed as actions, so each prints fixed text only. Nothing of a transcript but the
key ever reaches a shell, and the query does only as fzf's own quoted placeholder.
"""

from collections.abc import Iterator
from shlex import join, quote
from typing import NamedTuple

from ccfind.picker import fzf
from ccfind.picker.server import calling

SIDE_PREVIEW_FROM = 140  # columns
FILTER_PROMPT, SEARCH_PROMPT = "filter> ", "search> "
LETTER_KEYS = "j,k,q,/"
COPY_BUTTON, BACK_BUTTON = "Copy to clipboard & Exit", "Back"

BROWSE_HINTS = "j/k move · / filter · ^G search · enter details · ^Y copy · ^O resume · q quit"
FILTER_HINTS = "^G search content · enter details · ^Y copy · ^O resume · esc clear"
SEARCH_HINTS = "^G back to titles · enter details · ^Y copy · ^O resume · esc clear"
QUICK_HINTS = "^G titles/content · enter resume · tab details · ^Y copy · esc quit"
DETAIL_HINTS = "tab switch · enter confirm · j/k scroll · ^O resume · esc back"

HAS_ROW = '[ "$FZF_MATCH_COUNT" -gt 0 ]'
IS_BEHIND = '[ -n "$FZF_BORDER_LABEL" ]'
# Keys that serve as procedures: triggering one does nothing while it is unbound.
PUT_OFF, KEEP_CURSOR, SEARCH, AFTER_DETAILS = "f9", "f10", "f11", "f12"

# Files in the picker's private folder, which this variable names.
FOLDER = "CCFIND_PICKER"
CHOICE, NOTICE, SELECTED, DETAIL_SOCKET = "choice", "notice", "selected", "detail.sock"


class Commands(NamedTuple):
    """Shell commands, complete but for the options that are added here."""

    rows: str
    show: str


def list_cells(columns: int, has_preview: bool = True) -> int:
    is_shared = has_preview and columns >= SIDE_PREVIEW_FROM
    return (columns - columns // 2 if is_shared else columns) - 3


class Keys(NamedTuple):
    commands: Commands
    is_quick: bool
    has_colour: bool
    query: str
    columns: int

    def argv(self) -> list[str]:
        is_typing = self.is_quick or bool(self.query)
        hints = QUICK_HINTS if self.is_quick else FILTER_HINTS if is_typing else self._browse_hints
        return fzf.argv(
            self.has_colour,
            *("--with-nth=2..", "--nth=1,2,4", "--accept-nth=1", "--tiebreak=index", "--info=inline-right"),
            *(f"--prompt={FILTER_PROMPT}", f"--query={self.query}", *([] if is_typing else ["--no-input"])),
            *(f"--footer={hints}", "--footer-border=none", f"--preview={self._preview()}"),
            f"--preview-window=right,50%,border-left,noinfo,<{SIDE_PREVIEW_FROM // 2}(down,50%,border-top)",
            *(f"--bind={binding}" for binding in self._bindings()),
        )

    def variables(self) -> dict[str, str]:
        """The longer commands, kept out of the bindings so that they need no second layer of quoting."""
        detail = fzf.argv(
            self.has_colour,
            *("--no-input", "--cycle", "--sync", f"--footer={DETAIL_HINTS}", "--footer-border=none"),
            f'--preview=eval "$CCFIND_CALL"; {self._show} --prompts 20 -- "$key"',
            *("--preview-window=up,99%,border-rounded,follow,~4", "--preview-label= Last 20 prompts "),
            "--bind=tab:down,btab:up,left:up,right:down,j:preview-down,k:preview-up,q:abort",
            f"--bind=ctrl-y:become(echo {quote(COPY_BUTTON)}),ctrl-o:become(echo resume)",
            "--bind=ctrl-c:become(echo quit),ctrl-d:preview-half-page-down,ctrl-u:preview-half-page-up",
        )
        # It notes the key that it was opened with: the list may be reloaded beneath it.
        return {
            "CCFIND_CALL": calling(f'"${FOLDER}"'),
            "CCFIND_DETAIL": f"""export key
                case $(printf '%s\\n' {quote(COPY_BUTTON)} {BACK_BUTTON} |
                        {join(detail)} --listen={_file(DETAIL_SOCKET)}) in
                    Copy*) echo "copy $key" > {_file(CHOICE)} ;;
                    resume) echo "resume $key" > {_file(CHOICE)} ;;
                    quit) echo quit > {_file(CHOICE)} ;;
                esac; rm -f {_file(DETAIL_SOCKET)}""",
            "CCFIND_ROWS": f"""[ "$FZF_PROMPT" = {quote(SEARCH_PROMPT)} ] || query=
                eval "$CCFIND_CALL"
                {self.commands.rows} "$FZF_COLUMNS" "$FZF_PREVIEW_COLUMNS" "$effort" "$query" """,
            "CCFIND_SHOW": f'eval "$CCFIND_CALL"; {self._show} --match="$query" -- "$key"',
        }

    @property
    def _browse_hints(self) -> str:
        """Where they would be cut, the one that nobody needs gives way."""
        room = list_cells(self.columns) + (self.columns < SIDE_PREVIEW_FROM)
        return BROWSE_HINTS if len(BROWSE_HINTS) <= room else BROWSE_HINTS.partition(" · ")[2]

    @property
    def _show(self) -> str:
        return f'{self.commands.show} --width "$FZF_PREVIEW_COLUMNS"'

    def _preview(self, query: str = "") -> str:
        return f'key={{1}} query={query}; [ -z "$key" ] || eval "$CCFIND_SHOW"'

    def _bindings(self) -> Iterator[str]:
        is_searching = f'[ "$FZF_PROMPT" = {quote(SEARCH_PROMPT)} ]'
        to_search = f"change-prompt({SEARCH_PROMPT})+disable-search+rebind({SEARCH})"
        to_search += f"+change-preview~{self._preview('{q}')}~"
        to_filter = f"change-prompt({FILTER_PROMPT})+enable-search+unbind({SEARCH})"
        to_filter += f"+change-preview~{self._preview()}~"
        details = f'execute(key={{1}}; eval "$CCFIND_DETAIL")+trigger({AFTER_DETAILS})'
        # This one cannot be put off: opened by an event, the view would lose its first key to the list.
        details = _if(f"{HAS_ROW} && ! {{ {is_searching} && {IS_BEHIND}; }}", details)
        resume = "print(resume)+accept"
        is_browsing = '[ "$FZF_INPUT_STATE" = hidden ]'
        # A refresh that is under way must not take the cursor back, nor a key that was put off act.
        anew = f"unbind({PUT_OFF},{KEEP_CURSOR})+first+bg-cancel+change-border-label(behind)"
        yield f"start:unbind({PUT_OFF},{KEEP_CURSOR},{SEARCH})"
        if self.is_quick:
            yield _on_row("enter", resume)
            yield f"tab:{details}"
        else:
            typing = f"show-input+unbind({LETTER_KEYS})"
            to_search = f"{typing}+{to_search}+change-footer({SEARCH_HINTS})"
            browsing = f"hide-input+rebind({LETTER_KEYS})+change-footer({self._browse_hints})"
            yield f"j:down,k:up,q:abort,/:{typing}+change-footer({FILTER_HINTS})"
            if self.query:
                yield f"start:+unbind({LETTER_KEYS})"
            yield f"enter:{details}"
            # A transform that hides the input has its change to the query undone, so that comes first.
            leave = _if(is_browsing, "abort", f"{to_filter}+{browsing}+{reload()}")
            yield f"esc:clear-query+{leave}"
            to_filter += f"+change-footer({FILTER_HINTS})"
        yield f"ctrl-g:{anew}+{_if(is_searching, f'{to_filter}+{reload()}', f'{to_search}+{reload()}')}"
        # It is bound only while searching, which spares a filtering key the start of a shell.
        yield f"change:{anew}+trigger({SEARCH})"
        yield f"{SEARCH}:{reload()}"
        yield _on_row("ctrl-y", "print(copy)+accept")
        yield _on_row("ctrl-o", resume)
        yield f"{AFTER_DETAILS}:{_if(f'[ -s {_file(CHOICE)} ]', 'abort')}"
        yield "double-click:trigger(enter),ctrl-d:preview-half-page-down"
        yield f"ctrl-u:{_if(is_browsing, 'preview-half-page-up', 'unix-line-discard')}"
        yield f"ctrl-/:toggle-preview+{refresh()}"
        yield f"resize:{refresh()}+refresh-preview"
        notices = f'while IFS= read -r line; do printf "%s\\n" "$line"; done < {_file(NOTICE)}'
        yield f"load:change-border-label()+trigger({KEEP_CURSOR})+trigger({PUT_OFF})"
        yield f'{PUT_OFF}:unbind({PUT_OFF})+transform:echo "trigger($FZF_LIST_LABEL)"'
        yield f"result:bg-transform:{is_searching} || echo 'change-border-label()'"
        yield f"result:+bg-transform-header:{notices}; {HAS_ROW} || echo 'No sessions match.'"
        # After a refresh the cursor keeps its row number, not its session: find the session again, and
        # add any steps that were taken meanwhile.
        yield (
            f"{KEEP_CURSOR}:unbind({KEEP_CURSOR})+transform:read -r was key < {_file(SELECTED)}; "
            'steps=$((was > FZF_MATCH_COUNT ? 0 : FZF_POS - was)); awk -v key="$key" -v steps="$steps" '
            """'$0 == key "" { print "pos(" (NR + steps > 1 ? NR + steps : 1) ")" }' {*f1}"""
        )


def reload(thorough: bool = False) -> str:
    return f'reload-sync(query={{q}} effort={"thorough" if thorough else "hasty"}; eval "$CCFIND_ROWS")'


def refresh() -> str:
    """The actions that bring in new rows and keep the selection."""
    return f"transform(echo $FZF_POS {{1}} > {_file(SELECTED)})+rebind({KEEP_CURSOR})+{reload(thorough=True)}"


def _on_row(key: str, actions: str) -> str:
    """A key that comes hard on the query's heels is put off until the rows are those of that query.

    Two labels that are never drawn say that the rows are behind, and which key waits.
    """
    later = f"change-list-label({key})+rebind({PUT_OFF})+{reload()}"
    return f"{key}:transform:if {IS_BEHIND}; then {_say(later)}; elif {HAS_ROW}; then {_say(actions)}; fi"


def _file(name: str) -> str:
    return f'"${FOLDER}/{name}"'


def _if(test: str, then: str, otherwise: str = "") -> str:
    return f"transform:if {test}; then {_say(then)}; else {_say(otherwise)}; fi"


def _say(actions: str) -> str:
    """Placeholders are escaped, so that the action which the transform prints is what expands them."""
    return "printf %s " + quote(actions).replace("{", "\\{")
