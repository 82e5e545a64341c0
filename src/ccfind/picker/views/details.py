"""A session's last prompts, with two buttons."""

from collections.abc import Hashable
from dataclasses import dataclass

from ccfind.picker.view import Ask, Choice, Key, KeyPress, Page, PageRequest, PickerView, RowId, shown
from ccfind.picker.views.help import help_key
from ccfind.picker.views.reader import Reader
from ccfind.picker.views.resuming import resuming_keys

PROMPTS = 20
BUTTONS = {"copy": "Copy to clipboard & Exit", "back": "Back"}


@dataclass(frozen=True, kw_only=True)
class Details(PickerView):
    key: str
    preview_window = "default,up,99%,follow,~4"
    preview_label = f" Last {PROMPTS} prompts "
    spare_hints = ("^O resume", "j/k scroll", "^R read")

    def hints(self) -> list[list[str]]:
        return [["tab switch", "enter confirm", "j/k scroll", "^R read", "^O resume", "esc back"]]

    def keymap(self) -> list[Key]:
        return [
            Key("tab btab left right", "switch between the buttons", self._other_button),
            Key("enter", "press the button", self._confirm),
            Key("j", "scroll down", "preview-down"),
            Key("k", "scroll up", "preview-up"),
            Key("ctrl-r", "read it", lambda press: Reader(key=self.key, back=self.at(press))),
            Key("ctrl-y", "copy the resume command and exit", lambda _: Choice("copy", [self.key])),
            *resuming_keys(lambda _: self.key),
            Key("esc q", "go back", self.leave),
            help_key(self),
        ]

    def page_key(self, query: str) -> Hashable:
        return "details", self.key

    def page(self, ask: Ask, request: PageRequest) -> Page:
        return Page([f"{self.key}\t{name}\t{label}" for name, label in BUTTONS.items()])

    def preview(self, ask: Ask, row: RowId, page: Page, query: str) -> str:
        return shown(ask("show", "--brief", f"--prompts={PROMPTS}", "--", self.key))

    def _other_button(self, press: KeyPress) -> RowId:
        return RowId(self.key, "back" if press.row.place == "copy" else "copy")

    def _confirm(self, press: KeyPress) -> PickerView | Choice:
        return Choice("copy", [self.key]) if press.row.place == "copy" else self.leave(press)
