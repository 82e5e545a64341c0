"""The parts of a message that can be copied, where it has several."""

import os
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import Any

from ccfind.picker.view import Ask, CopyText, Key, KeyPress, NoRow, Page, PageRequest, PickerView, RowId
from ccfind.render.layout import wrapped
from ccfind.render.markdown import code_blocks
from ccfind.render.text import one_line

CopyablePart = tuple[str, str]  # what it is, and its text exactly


@dataclass(frozen=True, kw_only=True)
class Parts(PickerView):
    back: PickerView
    parts: tuple[CopyablePart, ...]

    def hints(self) -> list[list[str]]:
        return [["j/k move", "enter copy", "esc back"]]

    def keymap(self) -> list[Key]:
        return [Key("enter ctrl-y", "", self._copy), Key("esc q", "", self.leave)]

    def page_key(self, query: str) -> Hashable:
        return "parts", self.parts

    def page(self, ask: Ask, request: PageRequest) -> Page:
        cells = max(len(what) for what, _ in self.parts)
        lines = (f"{what:{cells}}  {one_line(text[:500])}" for what, text in self.parts)
        return Page([f"part\t{number}\t{line}" for number, line in enumerate(lines)])

    def preview(self, ask: Ask, row: RowId, page: Page, query: str) -> str:
        return "\n".join(wrapped(self.parts[int(row.place)][1], int(os.environ["FZF_PREVIEW_COLUMNS"] or 0)))

    def _copy(self, press: KeyPress) -> CopyText:
        return _copied(self.parts[int(press.row.place)], self.back)


def copy_from(ask: Ask, row: RowId, back: PickerView) -> PickerView | CopyText:
    import json

    if not (printed := ask("show", "--json", f"--range={row.place}", "--", row.key).out):
        raise NoRow
    parts = tuple(part for part in _parts_of(json.loads(printed)["messages"][0]) if part[1])
    if not parts:
        raise NoRow
    return Parts(parts=parts, back=back) if len(parts) > 1 else _copied(parts[0], back)


def _parts_of(message: dict[str, Any]) -> Iterator[CopyablePart]:
    yield "message", message["text"]
    yield from (("code block", code) for code in code_blocks(message["text"]))
    yield from (("command", call["command"]) for call in message["tool_calls"])
    yield from (("output", call["output"]) for call in message["tool_calls"])


def _copied(part: CopyablePart, back: PickerView) -> CopyText:
    return CopyText(part[1], f"the {part[0]}", back)
