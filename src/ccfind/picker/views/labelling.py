"""The box in which a name or tags are typed. Like every change of a label, it runs `ccfind label`."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

from ccfind.picker.view import Ask, Key, KeyPress, Page, PageRequest, PickerView, RowId, shown

ADVICE = {
    "name": "Type a name. An empty one brings back the agent's title.",
    "tag": "Type tags, with spaces between. -TAG removes one.",
}


def label(ask: Ask, rows: Sequence[RowId], *options: str) -> str:
    """Change the labels of the rows' sessions. Return why that failed, or nothing."""
    out, notes = ask("label", "--fields=key", *options, "--", *(row.key for row in rows))
    return "" if out else " ".join(notes)


def is_set(ask: Ask, row: RowId, field: Literal["pinned", "hidden"]) -> bool:
    return ask("label", f"--fields={field}", "--color=never", "--", row.key).out.strip() == "true"


@dataclass(frozen=True, kw_only=True)
class LabelPrompt(PickerView):
    kind: Literal["name", "tag"]
    rows: tuple[RowId, ...]
    after: PickerView  # opens once the labels are changed

    @property
    def prompt(self) -> str:
        return f"{self.kind}> "

    @property
    def notices(self) -> list[str]:
        return [ADVICE[self.kind]]

    def hints(self) -> list[list[str]]:
        return [["enter save", "esc cancel"]]

    def keymap(self) -> list[Key]:
        return [Key("enter", "", self._save), Key("esc", "", self.leave)]

    def page_key(self, query: str) -> Hashable:
        return "label", self.kind, self.rows, self.after

    def page(self, ask: Ask, request: PageRequest) -> Page:
        keys = ",".join(row.key for row in self.rows)
        out, _ = ask("list", f"--fzf={request.cells}", f"--only={keys}", "--host=local")
        return Page(out.split("\0")[:-1])

    def preview(self, ask: Ask, row: RowId, page: Page, query: str) -> str:
        return shown(ask("show", "--brief", "--", row.key))

    def _save(self, press: KeyPress) -> PickerView:
        if self.kind == "name":
            options = [f"--name={press.query}"]
        else:
            words = press.query.split()
            options = [f"--untag={word[1:]}" if word[0] == "-" else f"--tag={word}" for word in words]
        return replace(self.after, notice=label(press.ask, self.rows, *options))
