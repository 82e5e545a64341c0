"""The keys that hand a session over to an agent, which every view of a session has."""

from collections.abc import Callable

from ccfind.picker.view import Choice, Key, Moment


def resuming_keys(key_at: Callable[[Moment], str]) -> list[Key]:
    return [
        Key("ctrl-o", "resume the session", lambda moment: Choice("resume", [key_at(moment)])),
        Key("alt-c ctrl-f", "fork it: go on in a copy", lambda moment: Choice("fork", [key_at(moment)])),
        Key("ctrl-x", "carry it on in another agent", lambda moment: Choice("hand over", [key_at(moment)])),
    ]
