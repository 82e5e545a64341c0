from ccfind.hosts.merging import by_score
from ccfind.model import Hit, Session


def hits(host, *scores):
    session = Session("k", "claude", "id", "", None, None, None, 0, 0, 0, "", host=host)
    return [Hit(session, "", score=score) for score in scores]


def hosts_of(found):
    return "".join(hit.session.host for hit in found)


def test_machines_take_turns_among_equals():
    assert hosts_of(by_score([hits("a", 1.5, 1.5, 1.5, 0.2), hits("b", 2.1, 1.5, 1.5)])) == "baababa"
