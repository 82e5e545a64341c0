"""The shell commands that agents ran: `ccfind commands`. Choosing one never runs it."""

from collections.abc import Hashable
from dataclasses import dataclass
from zlib import crc32

from ccfind.picker.view import Ask, Choice, Copy, Key, Moment, Page, Row, View, Wish, limit_of, shown
from ccfind.picker.views.help import help_key
from ccfind.picker.views.reader import Reader
from ccfind.render.columns import command_line
from ccfind.render.text import Paint


@dataclass(frozen=True, kw_only=True)
class ShellCommands(View):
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
            Key("enter", "print the command and exit", lambda moment: Choice("take", [_command(moment)])),
            Key("ctrl-y", "copy it", lambda moment: Copy(_command(moment), "the command", self.at(moment))),
            Key("ctrl-r", "read the conversation in which it was run", self._read),
            Key("esc", "quit", self.leave),
            help_key(self),
        ]

    def question(self, query: str) -> Hashable:
        return "commands", query.strip()

    def page(self, ask: Ask, wish: Wish) -> Page:
        import json

        limit, is_all = limit_of(2 * wish.limit, self.filters)
        how = ["--json", "--fields=key,index,updated,project,command", f"--last={limit}"]
        words, paint = wish.query.split(), Paint(wish.has_colour)
        out, notes = ask("commands", *self.filters, *how, "--", *words)
        page = Page([], notes)
        for found in map(json.loads, out.split("\n")[:-1]):
            # One message may run several.
            row = Row(found["key"], f"{found['index']}:{crc32(found['command'].encode()):x}")
            text = command_line(
                found["command"], words, found["project"], found["updated"], wish.cells, paint
            )
            page.lines.append(f"{row.key}\t{row.place}\t{text}")
            page.texts[row] = found["command"]
        page.has_more = len(page.lines) == limit and not is_all
        return page

    def preview(self, ask: Ask, row: Row, page: Page, query: str) -> str:
        return shown(ask("show", f"--range={_message(row).place}", "--tools", "--no-header", "--", row.key))

    def _read(self, moment: Moment) -> View:
        return Reader(key=moment.row.key, cursor=_message(moment.row), back=self.at(moment))


def _command(moment: Moment) -> str:
    return moment.listing.page.texts[moment.row]


def _message(row: Row) -> Row:
    return Row(row.key, row.place.partition(":")[0])
