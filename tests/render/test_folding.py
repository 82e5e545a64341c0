from ccfind.model import Session
from ccfind.render.folding import Folding, count_in_threads


def session(key, **fields):
    return Session(key, "claude", key, key, None, None, None, 0, 0, 1, "", **fields)


def test_pins_come_first_and_the_rest_is_folded():
    folding = Folding({"fork": "plan", "plan": "plan"})
    sessions = [
        session("review", automated=True),
        session("fork"),
        session("plan"),
        session("old", pinned=True),
    ]
    assert [row.key for row in folding.plain_list(sessions, folds_automated=True)] == ["old", "fork"]
    assert folding.others == {"fork": [sessions[2]]}
    assert "1 automated" in folding.notice()
    assert count_in_threads([folding.notice()]) == 1


def test_a_list_of_only_automated_sessions_is_shown():
    folding, sessions = Folding({}), [session("review", automated=True)]
    assert folding.plain_list(sessions, folds_automated=True) == sessions
    assert folding.notice() == ""
