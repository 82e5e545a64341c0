"""The keys that hand a session over to an agent, which every view of a session has."""

from collections.abc import Callable

from ccfind.picker.view import Choice, Key, KeyPress


def resuming_keys(key_at: Callable[[KeyPress], str]) -> list[Key]:
    return [
        Key("ctrl-o", "resume the session", lambda press: Choice("resume", [key_at(press)])),
        Key("alt-c ctrl-f", "fork it: go on in a copy", lambda press: Choice("fork", [key_at(press)])),
        Key("ctrl-x", "carry it on in another agent", lambda press: Choice("hand over", [key_at(press)])),
    ]
