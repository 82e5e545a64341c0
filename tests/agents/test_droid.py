from readers import read_all
from stores.droid import Chat, say


def test_a_subagent_is_under_its_caller(home):
    Chat(home, "a", sessionTitle="New Session").message("user", say("go"))
    Chat(home, "b", callingSessionId="a").message("user", say("look"))
    (read,) = read_all("droid").values()
    assert (read.facts.title, read.facts.model, read.texts("subagent")) == (None, "m-1", ["look"])


def test_a_damaged_header_costs_only_itself(home):
    path = Chat(home, "a").message("user", say("go")).path
    path.write_bytes(path.read_bytes()[5:])
    read = read_all("droid")["a"]
    assert (read.texts("prompt"), list(read.skipped)) == (["go"], [str(path)])
