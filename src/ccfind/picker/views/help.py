"""The keys of another view, and the marks in its rows."""

from collections.abc import Hashable
from dataclasses import dataclass
from itertools import groupby

from ccfind.picker.view import Ask, Key, KeyPress, Page, PageRequest, PickerView

SPELLINGS = {"btab": "Shift-Tab", "ctrl-/": "Ctrl-/"}
EVERYWHERE = (
    ("ctrl-a/e/b/f/w/u", "only edit the query, while there is one"),
    ("shift-up shift-down", "scroll the preview by a line"),
    ("ctrl-d ctrl-u", "scroll it by half a page"),
    ("ctrl-/", "hide or show the preview"),
    ("ctrl-c", "quit"),
)


@dataclass(frozen=True, kw_only=True)
class Help(PickerView):
    back: PickerView
    preview_window = "default,0"

    def hints(self) -> list[list[str]]:
        return [["j/k scroll", "esc back"]]

    def keymap(self) -> list[Key]:
        return [Key("esc q enter ? f1", "", self.leave)]

    def page_key(self, query: str) -> Hashable:
        return "help", self.back

    def page(self, ask: Ask, request: PageRequest) -> Page:
        # Neighbouring keys with one explanation share a line.
        groups = groupby((key for key in self.back.keymap() if key.meaning), key=lambda key: key.meaning)
        keys = [*((" ".join(key.names for key in group), meaning) for meaning, group in groups), *EVERYWHERE]
        entries = [(", ".join(map(_label, names.split())), meaning) for names, meaning in keys]
        entries += self.back.marks
        cells = max(len(name) for name, _ in entries)
        return Page([f"{n}\t\t{name:{cells}}  {meaning}" for n, (name, meaning) in enumerate(entries)])


def help_key(view: PickerView) -> Key:
    def show(press: KeyPress) -> PickerView:
        return Help(back=view.at(press))

    return Key("f1 ?", "", show)


def _label(name: str) -> str:
    return SPELLINGS.get(name) or (name.title() if len(name) > 1 else name)
