from ccfind.hosts.merging import by_score, rescaled
from ccfind.model import Hit, Session


def hits(host, *scores):
    session = Session("k", "claude", "id", "", None, None, None, 0, 0, 0, "", host=host)
    return [Hit(session, "", score=score) for score in scores]


def hosts_of(found):
    return "".join(hit.session.host for hit in found)


def test_machines_take_turns_among_equals():
    assert hosts_of(by_score([hits("a", 1.5, 1.5, 1.5, 0.2), hits("b", 2.1, 1.5, 1.5)])) == "baababa"


def test_an_older_scale_neither_floods_nor_sinks():
    new = hits("n", 1.5, 1.4, 1.3, 0.5)
    for old in (hits("o", 2.1, 1.99, 1.98, 1.97), hits("o", 2.1, 1.03, 1.02, 1.01)):
        merged = by_score([new, rescaled(old, [new])])
        assert hosts_of(merged) == "onononon"
        assert [int(hit.score) for hit in merged] == [2, 1, 1, 1, 1, 1, 1, 0]
