"""The parts of a conversation that another agent needs in order to carry it on."""

from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ccfind.model import Message

Numbered = tuple[int, Message]
MOST_TURNS, MOST_STEPS = 20, 12
GOAL_TURNS, GOAL_LENGTH = 3, 20  # after "hello" or "continue", the goal is yet to come


class Turn(NamedTuple):
    """What the user said, and how the agent's work on it ended."""

    prompt: Numbered | None  # a transcript may start in the middle of a turn
    steps: deque[Numbered]


class Essentials(NamedTuple):
    goal: list[Numbered]
    summary: str  # the last that the agent wrote, if any
    turns: list[Turn]  # the last few, oldest first
    last_index: int

    def mapped(self, change: Callable[[Any], Any]) -> "Essentials":
        """Return a copy with the summary and each message changed. Tool output, never shown, is dropped."""

        def changed(numbered: Numbered) -> Numbered:
            index, message = numbered
            calls = [call._replace(output=None) for call in message.tool_calls]
            return index, change(message._replace(tool_calls=calls))

        turns = [
            Turn(turn.prompt and changed(turn.prompt), deque(map(changed, turn.steps))) for turn in self.turns
        ]
        return Essentials(list(map(changed, self.goal)), change(self.summary), turns, self.last_index)


def essentials(messages: Iterable[Numbered], summary: str) -> Essentials:
    """Read the messages in one pass, keeping little: a session may not fit in memory."""
    goal: list[Numbered] = []
    turns = deque([Turn(None, deque(maxlen=MOST_STEPS))], MOST_TURNS)
    index = 0

    def consider(prompt: Numbered | None) -> None:
        is_known = len(goal) == GOAL_TURNS or sum(len(said.text) for _, said in goal) >= GOAL_LENGTH
        if prompt and not is_known and prompt not in goal:
            goal.append(prompt)

    for index, message in messages:
        if message.kind in ("prompt", "command"):
            if _is_idle(turns[-1]):
                turns.pop()
            turns.append(Turn((index, message), deque(maxlen=MOST_STEPS)))
        elif message.kind != "subagent":
            _add(turns[-1].steps, (index, message))
        if not _is_idle(turns[-1]):
            consider(turns[-1].prompt)
    return Essentials(goal, summary, [turn for turn in turns if not _is_idle(turn)], index)


def _is_idle(turn: Turn) -> bool:
    """Return whether the turn is a command that the agent never worked on, such as /model."""
    return not turn.steps and (turn.prompt is None or turn.prompt[1].kind == "command")


def _add(steps: deque[Numbered], step: Numbered) -> None:
    """Add a step to a turn. A long run of tool calls must not push out the agent's last reply."""
    if len(steps) == steps.maxlen and not any(later.text for _, later in [*steps, step][1:]):
        del steps[1]
    steps.append(step)
