"""The keys of another view."""

from collections.abc import Hashable
from dataclasses import dataclass

from ccfind.picker.view import Ask, Key, Moment, Page, View, Wish

SPELLINGS = {"btab": "Shift-Tab", "ctrl-/": "Ctrl-/"}
EVERYWHERE = (
    ("up down", "move; in a list with no box, so do k and j"),
    ("shift-up shift-down", "scroll the preview by a line"),
    ("ctrl-d ctrl-u", "scroll it by half a page; in a box, Ctrl-U erases"),
    ("ctrl-/", "hide or show the preview"),
    ("ctrl-c", "quit"),
)


@dataclass(frozen=True, kw_only=True)
class Help(View):
    back: View
    preview_window = "default,0"

    def hints(self) -> list[list[str]]:
        return [["esc back"]]

    def keymap(self) -> list[Key]:
        return [Key("esc q enter ? f1", "", self.leave)]

    def question(self, query: str) -> Hashable:
        return "help", self.back

    def page(self, ask: Ask, wish: Wish) -> Page:
        keys = [*((key.names, key.meaning) for key in self.back.keymap() if key.meaning), *EVERYWHERE]
        names = [", ".join(map(_spelt, names.split())) for names, _ in keys]
        cells = max(map(len, names))
        return Page([f"{n}\t\t{names[n]:{cells}}  {meaning}" for n, (_, meaning) in enumerate(keys)])


def help_key(view: View) -> Key:
    def show(moment: Moment) -> View:
        return Help(back=view.at(moment))

    return Key("f1 ?", "list the keys; after other text, ? is text", show)


def _spelt(name: str) -> str:
    return SPELLINGS.get(name) or (name.title() if len(name) > 1 else name)
