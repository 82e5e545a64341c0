"""The list of sessions: `ccfind list`, or `ccfind search` once something is typed."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

from ccfind.agents import TABLE
from ccfind.picker.view import (
    Ask,
    Choice,
    Key,
    KeyPress,
    Page,
    PageRequest,
    PickerView,
    Printed,
    RowId,
    is_regex,
    limit_of,
    row_of,
    shown,
)
from ccfind.picker.views.resuming import resuming_keys
from ccfind.render.folding import count_in_threads
from ccfind.search.options import names_in

BROWSE, FILTER, SEARCH = "", "filter> ", "search> "
MOST_AT_ONCE = 10_000  # sessions; all of 50,000 would take fzf 400 MB

FOLDING = "open the thread; show or fold automated sessions"
LABELLING = "name; tag; pin or unpin"
HIDING = "hide; undo hiding"


@dataclass(frozen=True, kw_only=True)
class Sessions(PickerView):
    is_quick: bool
    mode: str
    filters: tuple[str, ...] = ()  # each as one word: --since=2w
    count: int  # roughly how many sessions there are
    is_large: bool = False  # a whole search takes longer than a key may
    is_here: bool = False
    agent: str = ""
    chosen: tuple[RowId, ...] = ()
    turn_on_meaning: Callable[[], object] | None = None  # while search by meaning is on offer
    shows_automated: bool = False
    edit_count: int = 0  # changes of labels, each of which outdates the cached pages
    hidden: tuple[tuple[RowId, ...], ...] = ()  # what each press of the key hid, for undoing

    is_live = True
    marks = (
        ("[running]", "an agent has the session open now"),
        ("[gone]", "its folder is gone; resuming offers another"),
        ("[expires 3d]", "its agent deletes it soon; see `ccfind keep`"),
        ("[kept]", "only the archive has it; resuming restores it"),
        ("[lost]", "only its prompts are left; it cannot be resumed"),
        ("[3 sessions]", "the row stands for so many of one thread"),
        ("[pinned] #tag", "your own labels"),
        ("title ↳ text", "the last prompt, where two rows look alike"),
        ("lacks WORD", "the session does not have that word"),
        ("only by meaning", "the session has none of the words"),
    )
    spare_hints = ("j/k move", "^Y copy", "^O resume", "tab details", "esc clear")

    @property
    def prompt(self) -> str | None:
        return self.mode or None

    @property
    def is_filtered(self) -> bool:
        return self.mode == FILTER and not self._is_long

    @property
    def selected(self) -> tuple[RowId, ...]:
        return self.chosen

    @property
    def notices(self) -> list[str]:
        only = []
        if self.back:
            only.append("one thread (esc goes back)")
        if self.is_here:
            only.append("this repository (^T for all)")
        if self.agent:
            only.append(f"{self.agent} (alt-a for the next, then all)")
        return [f"Only: {', '.join(only)}", self.notice] if only else [self.notice]

    @property
    def without_rows(self) -> str:
        # Where fzf does the matching, no command is run that could name the filters.
        names = dict.fromkeys(word.partition("=")[0] for word in self.filters if not word.startswith("--by="))
        if self.is_filtered and names:
            return f"No sessions match. Try without {', '.join(names)}."
        return "No sessions match."

    def hints(self) -> list[list[str]]:
        if self.chosen:
            return [[f"{len(self.chosen)} selected", "enter print them", "F1 keys"]]
        other = "^G names only" if self.mode == SEARCH else "^G search"
        if self.is_quick:
            return [["enter resume", "^R read", other, "tab details", "^Y copy", "F1 keys", "esc quit"]]
        acts = ["enter details", "^Y copy", "^O resume"]
        if self.mode:
            return [[other, "^R read", *acts, "F1 keys", "esc clear"]]
        return [["j/k move", "/ filter", other, *acts, "q quit"], ["^R read", "? keys"]]

    def keymap(self) -> list[Key]:
        # The other views are imported late: together they would hold up the first rows by 15 ms.
        from ccfind.picker.views.help import help_key

        if self.is_quick:
            own = [
                Key("enter", "resume, or print the selection", self._enter),
                Key("tab", "details", self._details),
            ]
        else:
            own = [
                Key("enter", "details, or print the selection", self._enter),
                Key("/", "filter by name", lambda press: replace(self.at(press), mode=FILTER)),
            ]
        if self.turn_on_meaning:
            own.append(Key("alt-m", "download the model for search by meaning", self._accept_offer))
        return [
            *own,
            Key("ctrl-g", "switch between names only and everything", self._switch),
            Key("ctrl-r", "read the conversation", self._read),
            Key("ctrl-y", "copy the resume command and exit", lambda at: Choice("copy", [at.row.key])),
            *resuming_keys(lambda press: press.row.key),
            Key("ctrl-t", "only this repository, or all again", self._toggle_here),
            Key("alt-a ctrl-a", "only one agent, each in turn", self._next_agent),
            Key(
                "ctrl-space btab" if self.is_quick else "ctrl-space btab tab",
                "select or unselect",
                self._select,
            ),
            Key("alt-o", FOLDING, self._open_thread),
            Key("alt-z", FOLDING, self._toggle_automated),
            Key("alt-n", LABELLING, partial(self._ask_label, "name")),
            Key("alt-t", LABELLING, partial(self._ask_label, "tag")),
            Key("alt-p", LABELLING, self._pin),
            Key("alt-h", HIDING, self._hide),
            Key("alt-u", HIDING, self._undo_hiding),
            Key("esc", "quit" if self.is_quick else "clear the query, or quit", self._escape),
            *([] if self.is_quick else [Key("q", "quit", self.leave)]),
            help_key(self),
        ]

    def page_key(self, query: str) -> Hashable:
        return self._words(query), self._names(query), self.edit_count, *self._folding(), *self._filters()

    def stream(self, cells: int) -> list[str]:
        is_whole = not (self._is_long or self._words(self.query))
        return ["list", f"--fzf={cells}", *self._folding(), *self._filters()] if is_whole else []

    def page(self, ask: Ask, request: PageRequest) -> Page:
        if words := self._words(request.query):
            return self._hits(ask, request, words)
        names, (limit, is_all) = self._names(request.query), limit_of(3 * request.limit, self.filters)
        how = [f"--fzf={request.cells}", *self._folding()]
        if self._is_long:
            how.append(f"--last={limit}")
        results = self._named(ask, names, how)
        lines = [line for printed in results for line in printed.out.split("\0")[:-1]]
        if len(results) > 1:
            lines = list({row_of(line): line for line in lines}.values())
        page = Page(lines[:limit] if self._is_long else lines, results[0].notes)
        page.has_more = self._is_long and len(lines) >= limit and not is_all
        if page.has_more and not names:
            page.notices.append(f"Of about {self.count} sessions, more are listed as you move down.")
        return page

    def preview(self, ask: Ask, row: RowId, page: Page, query: str) -> str:
        words = self._words(query)
        return shown(ask("show", "--brief", f"--match={words}", "--", row.key))

    def _named(self, ask: Ask, names: Sequence[str], how: Sequence[str]) -> list[Printed]:
        """List the sessions that have the words, then those of each agent that one of the words names."""
        filters = self._filters()
        results = [ask("list", *filters, *how, "--", *names)]
        others = [word for word in filters if not word.startswith("--agent=")]
        given = ",".join(word.removeprefix("--agent=") for word in filters if word.startswith("--agent="))
        for agent in names_in(given or None, TABLE) or TABLE:
            if agent in names:
                rest = [name for name in names if name != agent]
                results.append(ask("list", *others, f"--agent={agent}", *how, "--", *rest))
        found = [printed for printed in results if printed.out]
        exact = [p for p in found if not any(note.endswith("fuzzy matches") for note in p.notes)]
        return exact or found or results[:1]

    def _hits(self, ask: Ask, request: PageRequest, words: str) -> Page:
        limit, is_all = limit_of(request.limit, self.filters)
        how = [f"--fzf={request.cells}", *self._folding(), *self._filters(), f"--last={limit}"]
        if not request.waits:
            how.append("--no-wait")
        is_unrefined = not (request.waits or request.refines)
        if is_unrefined:
            how.append("--no-semantic")
        is_rough = is_unrefined and self.is_large
        if is_rough:
            how.append("--rough")
        # A regular expression may run for seconds between two checkpoints.
        out, notes = ask("search", *how, "--", words, isolated=is_regex(words))
        lines = out.split("\0")[:-1]
        return Page(
            lines,
            notes,
            has_more=len(lines) + count_in_threads(notes) == limit and not is_all,
            is_provisional=not request.waits,
            is_unrefined=is_unrefined,
            is_rough=is_rough,
        )

    @property
    def _is_long(self) -> bool:
        """Whether the list is too long for fzf. It then comes in pages, filtered by `list WORDS`."""
        return self.count > MOST_AT_ONCE

    def _names(self, query: str) -> tuple[str, ...]:
        return tuple(query.lower().split()) if self.mode == FILTER and self._is_long else ()

    def _words(self, query: str) -> str:
        return query.strip() if self.mode == SEARCH else ""

    def _folding(self) -> list[str]:
        """Return the option that folds the rows. Sessions that were asked for one by one are not folded."""
        if any(word.startswith(("--thread=", "--only=")) for word in self.filters):
            return []
        return ["--fold=threads" if self.shows_automated or "--automated" in self.filters else "--fold=all"]

    def _filters(self) -> list[str]:
        given = [word for word in self.filters if not (self.agent and word.startswith("--agent="))]
        if self.is_here:
            given.append("--here")
        if self.agent:
            given.append(f"--agent={self.agent}")
        return given

    def _with(self, press: KeyPress, **changes: Any) -> PickerView:
        return replace(self, query=press.query, cursor=None, notice="", **changes)

    def _enter(self, press: KeyPress) -> PickerView | Choice:
        if self.chosen:
            return Choice("print", [row.key for row in self.chosen])
        return Choice("resume", [press.row.key]) if self.is_quick else self._details(press)

    def _accept_offer(self, press: KeyPress) -> PickerView:
        assert self.turn_on_meaning
        self.turn_on_meaning()
        return self.at(press)

    def _details(self, press: KeyPress) -> PickerView:
        from ccfind.picker.views.details import Details

        return Details(key=press.row.key, back=self.at(press))

    def _read(self, press: KeyPress) -> PickerView:
        from ccfind.picker.views.reader import Reader

        return Reader(key=press.row.key, match=self._words(press.query), back=self.at(press))

    def _switch(self, press: KeyPress) -> PickerView:
        return self._with(press, mode=FILTER if self.mode == SEARCH else SEARCH)

    def _toggle_here(self, press: KeyPress) -> PickerView:
        return self._with(press, is_here=not self.is_here)

    def _next_agent(self, press: KeyPress) -> PickerView:
        printed = press.ask("list", "--fields=agent", "--color=never", *replace(self, agent="")._filters())
        return self._with(press, agent=min((a for a in printed.out.split() if a > self.agent), default=""))

    def _select(self, press: KeyPress) -> PickerView:
        row, (_, rows, position) = press.row, press.listing
        others = tuple(other for other in self.chosen if other != row)
        chosen = others if row in self.chosen else (*others, row)
        return replace(self.at(press), chosen=chosen, cursor=rows[min(position + 1, len(rows) - 1)])

    def _open_thread(self, press: KeyPress) -> PickerView:
        row, here = press.row, self.at(press)
        if self.back:
            return here
        only_thread = f"--thread={row.key}"
        keys = press.ask("list", only_thread, "--fields=key", "--color=never", "--host=local").out.split()
        if len(keys) < 2:
            return replace(here, notice="This session is in no thread with others.")
        return replace(
            here, back=here, filters=(only_thread,), count=len(keys), query="", is_here=False, agent=""
        )

    def _toggle_automated(self, press: KeyPress) -> PickerView:
        return self._with(press, shows_automated=not self.shows_automated)

    def _edited(self, press: KeyPress, **changes: Any) -> PickerView:
        """Return this view as it should be after a change of labels."""
        return replace(self.at(press), edit_count=self.edit_count + 1, chosen=(), **changes)

    def _ask_label(self, kind: Literal["name", "tag"], press: KeyPress) -> PickerView:
        from ccfind.picker.views.labelling import LabelPrompt

        rows = self.chosen if self.chosen and kind == "tag" else (press.row,)
        return LabelPrompt(kind=kind, rows=rows, back=self.at(press), after=self._edited(press))

    def _pin(self, press: KeyPress) -> PickerView:
        from ccfind.picker.views.labelling import is_set, label

        rows, after = self.chosen or (press.row,), self._edited(press)
        option = "--unpin" if is_set(press.ask, rows[0], "pinned") else "--pin"
        return replace(after, notice=label(press.ask, rows, option))

    def _hide(self, press: KeyPress) -> PickerView:
        from ccfind.picker.views.labelling import is_set, label

        rows, (_, listed, position) = self.chosen or (press.row,), press.listing
        was_hidden = is_set(press.ask, rows[0], "hidden")
        if failure := label(press.ask, rows, "--unhide" if was_hidden else "--hide"):
            return replace(self.at(press), notice=failure)
        nearest = (row for row in (*listed[position:], *reversed(listed[:position])) if row not in rows)
        cursor = next(nearest, None)
        if was_hidden:
            return self._edited(press, cursor=cursor, notice="No longer hidden.")
        return self._edited(
            press, cursor=cursor, hidden=(*self.hidden, rows), notice="Hidden (alt-u undoes it)."
        )

    def _undo_hiding(self, press: KeyPress) -> PickerView:
        from ccfind.picker.views.labelling import label

        here = self.at(press)
        if not self.hidden:
            return replace(here, notice="Nothing to undo; `ccfind --hidden` lists what is hidden.")
        rows = self.hidden[-1]
        if failure := label(press.ask, rows, "--unhide"):
            return replace(here, notice=failure)
        return self._edited(press, cursor=rows[0], hidden=self.hidden[:-1])

    def leave(self, press: KeyPress) -> PickerView | Choice:
        if isinstance(self.back, Sessions):  # what was done within the thread still holds
            return replace(self.back, edit_count=self.edit_count, hidden=self.hidden, chosen=self.chosen)
        return super().leave(press)

    def _escape(self, press: KeyPress) -> PickerView | Choice:
        if self.is_quick or self.mode == BROWSE or (self.back and not press.query):
            return self.leave(press)
        return replace(self, mode=BROWSE, query="", cursor=None, notice="")
