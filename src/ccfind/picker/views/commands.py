"""The shell commands that agents ran: `ccfind commands`. Choosing one never runs it."""

from collections.abc import Hashable
from dataclasses import dataclass
from zlib import crc32

from ccfind.picker.view import (
    Ask,
    Choice,
    CopyText,
    Key,
    KeyPress,
    Page,
    PageRequest,
    PickerView,
    RowId,
    limit_of,
    shown,
)
from ccfind.picker.views.help import help_key
from ccfind.picker.views.reader import Reader
from ccfind.render.columns import command_line
from ccfind.render.text import Paint


@dataclass(frozen=True, kw_only=True)
class ShellCommands(PickerView):
    filters: tuple[str, ...] = ()

    is_live = True
    without_rows = "No commands match."

    @property
    def prompt(self) -> str:
        return "commands> "

    def hints(self) -> list[list[str]]:
        return [["enter take", "^Y copy", "^R read", "F1 keys", "esc quit"]]

    def keymap(self) -> list[Key]:
        return [
            Key("enter", "print the command and exit", lambda press: Choice("take", [_command(press)])),
            Key("ctrl-y", "copy it", lambda press: CopyText(_command(press), "the command", self.at(press))),
            Key("ctrl-r", "read the conversation in which it was run", self._read),
            Key("esc", "quit", self.leave),
            help_key(self),
        ]

    def page_key(self, query: str) -> Hashable:
        return "commands", query.strip()

    def page(self, ask: Ask, request: PageRequest) -> Page:
        import json

        limit, is_all = limit_of(2 * request.limit, self.filters)
        how = ["--json", "--fields=key,index,updated,project,command", f"--last={limit}"]
        words, paint = request.query.split(), Paint(request.has_colour)
        out, notes = ask("commands", *self.filters, *how, "--", *words)
        page = Page([], notes)
        for found in map(json.loads, out.split("\n")[:-1]):
            # One message may run several.
            row = RowId(found["key"], f"{found['index']}:{crc32(found['command'].encode()):x}")
            text = command_line(
                found["command"], words, found["project"], found["updated"], request.cells, paint
            )
            page.lines.append(f"{row.key}\t{row.place}\t{text}")
            page.texts[row] = found["command"]
        page.has_more = len(page.lines) == limit and not is_all
        return page

    def preview(self, ask: Ask, row: RowId, page: Page, query: str) -> str:
        return shown(ask("show", f"--range={_message(row).place}", "--tools", "--no-header", "--", row.key))

    def _read(self, press: KeyPress) -> PickerView:
        return Reader(key=press.row.key, cursor=_message(press.row), back=self.at(press))


def _command(press: KeyPress) -> str:
    return press.listing.page.texts[press.row]


def _message(row: RowId) -> RowId:
    return RowId(row.key, row.place.partition(":")[0])
