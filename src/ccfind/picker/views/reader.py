"""One conversation: `ccfind messages`, with the whole of a message from `ccfind show` as the preview."""

import os
from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import partial

from ccfind.picker.view import (
    Ask,
    Choice,
    CopyText,
    Key,
    KeyPress,
    NoRow,
    Page,
    PageRequest,
    PickerView,
    RowId,
    is_regex,
    shown,
)
from ccfind.picker.views.help import help_key
from ccfind.picker.views.parts import copy_from
from ccfind.picker.views.resuming import resuming_keys
from ccfind.render.columns import FIRST_ROWS, message_line
from ccfind.render.text import MATCH, Paint, safe

NEAR, SCREENFUL = 200, 2 * FIRST_ROWS  # messages, and hits


@dataclass(frozen=True, kw_only=True)
class Reader(PickerView):
    """A view of every message, with hits of `match` marked. Typing lists only the messages that match."""

    key: str
    match: str = ""
    is_folded: bool = False
    kept: str = ""  # the message that the cursor was on at the fold, which stays listed

    without_rows = "No message matches."
    spare_hints = ("^T fold", "^T unfold", "^O resume", "alt-↑↓ prompts")
    marks = (("*", "a hit"), ("❯ ● ▸", "a prompt, a reply, a tool call"), ("◦ ≡", "a subagent, a summary"))

    @property
    def prompt(self) -> str:
        return "find> "

    def hints(self) -> list[list[str]]:
        fold, out = "^T unfold" if self.is_folded else "^T fold", "esc back" if self.back else "esc quit"
        return [["^N/^P hits", "alt-↑↓ prompts", fold, "^Y copy", "^O resume", "F1 keys", out]]

    def keymap(self) -> list[Key]:
        return [
            Key("ctrl-n", "go to the next hit", partial(self._next, _hits, 1)),
            Key("ctrl-p", "go to the previous hit", partial(self._next, _hits, -1)),
            Key("alt-down ctrl-e", "go to the next prompt", partial(self._next, _prompts, 1)),
            Key("alt-up ctrl-b", "go to the previous prompt", partial(self._next, _prompts, -1)),
            Key("enter", "show this hit within the whole conversation", self._in_context),
            Key("ctrl-t", "fold or unfold what tools did and printed", self._fold),
            Key("ctrl-y", "copy the message, a command or a code block", self._copy),
            *resuming_keys(lambda _: self.key),
            Key(
                "esc",
                "clear the query, or go back" if self.back else "clear the query, or quit",
                self._escape,
            ),
            help_key(self),
        ]

    def page_key(self, query: str) -> Hashable:
        return "messages", self.key, self.is_folded and self.kept, query.strip() or (self.match,)

    def page(self, ask: Ask, request: PageRequest) -> Page:
        typed, paint = request.query.strip(), Paint(request.has_colour)
        words = typed or self.match
        best, notes = self._messages(ask, words, "--best") if words else ([], [])
        start = best
        if not (typed or best):
            start, trouble = self._messages(ask, "", "--last=1")
            notes += trouble
        if not start:
            return Page([], notes)
        page = Page([], notes, start=RowId(self.key, start[0][0]))
        # A key brings only the part of a long conversation that it opens at.
        middle = self.cursor.place if self.cursor and request.query == self.query else start[0][0]
        count = 0 if request.limit > FIRST_ROWS or request.waits else SCREENFUL if typed else NEAR
        span = [f"--around={middle}", f"--last={count}"] if count else []
        listed, _ = self._messages(ask, typed, *span)
        page.has_more = page.is_provisional = 0 < count == len(listed)
        hits = listed if typed else []
        if listed and best and not typed:
            hits, _ = self._messages(ask, words, f"--range={listed[0][0]}:{int(listed[-1][0]) + 1}")
        found = {hit[0]: hit for hit in hits}
        for message in listed:
            index, time, kind, text = found.get(message[0], message)
            if self.is_folded and kind in ("tool", "subagent") and index not in found and index != self.kept:
                continue
            page.lines.append(f"{self.key}\t{index}\t{message_line(time, kind, text, index in found, paint)}")
            if kind == "prompt":
                page.prompts.append(RowId(self.key, index))
        page.hits = [RowId(self.key, index) for index in found]
        if page.lines and page.start not in page.rows:  # it is folded away
            page.start = page.rows[-1]
        return page

    def preview(self, ask: Ask, row: RowId, page: Page, query: str) -> str:
        how = [f"--range={row.place}", "--no-header"]
        if not self.is_folded:
            how.append("--tools")
        if row not in page.hits:
            return shown(ask("show", *how, "--", self.key))
        how += [f"--match={query.strip() or self.match}", "--", self.key]
        text = shown(ask("show", *how))
        return _hit_first(text, text if f"{MATCH}m" in text else ask("show", "--color=always", *how).out)

    def _messages(self, ask: Ask, words: str, *how: str) -> tuple[list[list[str]], list[str]]:
        how += ("--fields=index,time,kind,snippet", f"--match={words}" if words else "--color=never")
        out, notes = ask("messages", *how, "--", self.key, isolated=is_regex(words))
        rows = [line.split("\t") for line in out.split("\n")[:-1]]
        # Of the colour, only that of the matched words is kept.
        return [[*map(safe, row[:3]), row[3]] for row in rows] if words else rows, notes

    def _in_context(self, press: KeyPress) -> PickerView:
        return replace(
            self, match=press.query.strip() or self.match, query="", cursor=press.row, limit=0, notice=""
        )

    def _next(self, among: Callable[[Page], list[RowId]], direction: int, press: KeyPress) -> RowId:
        """Return the next or previous row of a kind, wrapping around at either end."""
        here, page = int(press.row.place), press.listing.page

        def ahead(page: Page) -> list[RowId]:
            return [row for row in among(page)[::direction] if (int(row.place) - here) * direction > 0]

        if page.has_more and not ahead(page):
            page = self.page(press.ask, PageRequest(press.query, 0, False, FIRST_ROWS, waits=True))
        if not (rows := ahead(page) or among(page)[::direction]):
            raise NoRow
        return rows[0]

    def _fold(self, press: KeyPress) -> PickerView:
        return replace(self.at(press), is_folded=not self.is_folded, kept=press.row.place)

    def _copy(self, press: KeyPress) -> PickerView | CopyText:
        return copy_from(press.ask, press.row, self.at(press))

    def _escape(self, press: KeyPress) -> PickerView | Choice:
        if not press.query:
            return self.leave(press)
        return self._in_context(press) if press.listing.rows else replace(self, query="", notice="")


def _hit_first(text: str, painted: str) -> str:
    """Repeat at the top a hit that is far down, since a preview cannot be scrolled in advance."""
    lines, hit = text.split("\n"), painted.count("\n", 0, max(0, painted.find(f"{MATCH}m")))
    if hit < int(os.environ["FZF_PREVIEW_LINES"]) - 1:
        return text
    return "\n".join([lines[0], "  …", *lines[hit - 1 : hit + 3], "── from its start ──", *lines[1:]])


def _hits(page: Page) -> list[RowId]:
    return page.hits


def _prompts(page: Page) -> list[RowId]:
    return page.prompts
