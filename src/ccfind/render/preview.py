"""A session on one screen: how it began, or where it matches, and how it ended."""

from collections.abc import Iterator, Sequence
from itertools import chain, zip_longest

from ccfind.model import Message
from ccfind.render.text import DIM, counted, cut, shares
from ccfind.render.transcript import Numbered, Transcript

REACH = 40  # how many messages from either end are worth offering
LEAST_LINES = 4  # a message is worth showing only with this many lines, counting its opening ones
MOST_LINES = 150
END_LENGTH = 4000  # this many characters are kept at each end of a very long text
CRAMPED = 10  # with fewer rows, none is spent between messages


class Preview:
    def __init__(self, transcript: Transcript, rows: int, at_hit: bool) -> None:
        """Prepare a preview. Its lines may be one cell wider than the transcript's, for an ellipsis."""
        self.transcript, self.rows, self.at_hit = transcript, rows, at_hit
        self.is_whole, self.has_gaps = True, rows >= CRAMPED

    def lines(self, opening: Sequence[Numbered], ending: Sequence[Numbered]) -> Iterator[str]:
        """Yield the preview's lines. `ending` holds the last prompt and the last messages."""
        transcript, messages = self.transcript, dict(chain(opening, ending))
        shown = self._chosen(opening, ending)
        expected, previous = opening[0][0] if opening else 0, None
        for index, content in sorted(shown.items()):
            follows = index == expected and self.has_gaps
            lines = transcript.opening(index, messages[index], previous if follows else None)
            if not self.has_gaps:
                del lines[0]
            elif not follows:
                lines[0] = self._remark(f"  ⋮ {counted(index - expected, 'message')}")
            yield from (*lines, *content)
            expected, previous = index + 1, messages[index]
        if not self.is_whole or len(shown) < len(messages):
            yield self._remark(f"… `ccfind show {transcript.session.key}` has the rest")

    def _chosen(self, opening: Sequence[Numbered], ending: Sequence[Numbered]) -> dict[int, list[str]]:
        """Return the lines of the main messages, cut to fit. Spare room goes to their neighbours."""
        early = [pair for pair in opening if not self.transcript.hides(pair[1])]
        late = [p for p in reversed(ending) if p[0] >= opening[0][0] and not self.transcript.hides(p[1])]
        main = self._main_messages(early, late)
        contents = [self._content(pair[1], is_hit=self.at_hit and not n) for n, pair in enumerate(main)]
        room = self.rows - len(main) * (2 if self.has_gaps else 1)
        weights = [3 if self.at_hit else 2, 2, 1, 1, 1][: len(main)]
        given = shares(room, list(map(len, contents)), weights)
        lowest = max((index for index, _ in main), default=0)
        chosen = {
            index: self._with_end(lines) if index == lowest else self._shortened(lines, max(1, most))
            for (index, _), lines, most in zip(main, contents, given, strict=True)
        }
        room -= sum(map(len, chosen.values()))
        near = filter(None, chain.from_iterable(zip_longest(early, late)))
        for index, message in sorted(near, key=lambda pair: not pair[1].text):
            if index not in chosen:
                if room < 3:
                    break
                lines = self._content(message)
                if len(lines) + 2 > room:
                    break
                chosen[index], room = lines, room - len(lines) - 2
        return chosen

    def _main_messages(self, early: Sequence[Numbered], late: Sequence[Numbered]) -> list[Numbered]:
        """Return as many of the main messages as have room, the most important first."""
        first = early[:1] if self.at_hit else _first(early, "prompt") or early[:1]
        last = _first(late, "reply") or late[:1]
        others = [*_first(late, "prompt"), *_first(late, "reply", "tool"), *_first(early, "reply")]
        return [*dict([*first, *last, *others]).items()][: max(2, self.rows // LEAST_LINES)]

    def _content(self, message: Message, is_hit: bool = False) -> list[str]:
        if is_hit:
            message = self._from_best_place(message)
        text = message.text
        if len(text) > 2 * END_LENGTH:
            message = message._replace(text=f"{text[:END_LENGTH]}\n…\n{text[-END_LENGTH:]}")
            self.is_whole = False
        return list(self.transcript.content(message._replace(tool_calls=message.tool_calls[:MOST_LINES])))

    def _shortened(self, lines: list[str], most: int) -> list[str]:
        lines = lines if len(lines) <= most else [line for line in lines if line]
        if len(lines) <= most:
            return lines
        self.is_whole = False
        return [*lines[: most - 1], lines[most - 1] + self.transcript.paint("…", DIM)]

    def _with_end(self, lines: list[str]) -> list[str]:
        """Keep both ends of the last message, which may run off the screen and be scrolled to."""
        half = MOST_LINES // 2
        return lines if len(lines) <= MOST_LINES else [*self._shortened(lines[:-half], half), *lines[-half:]]

    def _from_best_place(self, message: Message) -> Message:
        """Return a message from the place on where most words of the match meet."""
        texts = message.texts()
        number, spans, _ = self.transcript.layout.match.best_place(texts)
        text, position = texts[number], spans[0][0] if spans else 0
        lead = self.transcript.layout.cells // 2
        if position > lead or "\n" in text[:position]:
            start = text.rfind("\n", 0, position) + 1
            if start < (earliest := position - lead):  # from a word's start, if one is in reach
                start = text.find(" ", earliest - 1, position) + 1 or earliest
            text, self.is_whole = f"…{text[start:]}", False
        if number == 0:
            return message._replace(text=text)
        place, is_output = divmod(number - 1, 2)
        call, *later = message.tool_calls[place:]
        return message._replace(
            text="", tool_calls=[call._replace(output=text) if is_output else call, *later]
        )

    def _remark(self, text: str) -> str:
        return self.transcript.paint(cut(text, self.transcript.layout.cells), DIM)


def _first(messages: Sequence[Numbered], *kinds: str) -> list[Numbered]:
    return [pair for pair in messages if pair[1].kind in kinds][:1]
