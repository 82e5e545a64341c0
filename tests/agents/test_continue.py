from importlib import import_module

from ccfind.agents import command_of
from readers import read_all

store = import_module("stores.continue")  # a keyword


def test_a_fork_shares_its_first_record(home):
    start = [store.item("user", "go"), store.item("assistant", "Gone.")]
    store.write(home, "a", start)
    store.write(home, "b", [*start, store.item("user", "more")])
    store.write(home, "c", [start[0], store.item("assistant", "No.")])
    first = {id: read.facts.first_record for id, read in read_all("continue").items()}
    assert first["a"] == first["b"] != first["c"]


def test_a_session_of_the_extension_with_a_cancelled_call(home):
    history = [
        store.item("user", [{"type": "text", "text": "go"}]),
        store.tool("Bash", {"command": "rm x"}, "", "canceled"),
    ]
    store.write(home, "a", history, folder="file:///src/my%20app")
    read = read_all("continue")["a"]
    assert (read.facts.cwd, read.facts.title, read.texts("prompt")) == ("/src/my app", None, ["go"])
    assert (command_of("continue", read.calls[0]), "in a copy" in read.facts.hint) == (None, True)
