from readers import read_all
from stores.hermes import Chat


def test_a_fork_is_listed_and_a_subagent_is_not(home):
    Chat(home, "a").message("user", "go")
    Chat(home, "b", source="subagent", parent_session_id="a").message("user", "look")
    Chat(home, "c", parent_session_id="a", model="m-1").message("user", "go on")
    reads = read_all("hermes")
    assert (sorted(reads), reads["a"].texts("subagent")) == (["a", "c"], ["look"])
    assert (reads["c"].facts.parent, reads["c"].facts.model) == ("a", "m-1")


def test_compacted_turns_stay_and_undone_ones_go(home):
    chat = Chat(home).message("user", "old", active=0, compacted=1).message("user", "undone", active=0)
    chat.message("user", "[CONTEXT SUMMARY]: all").message("user", '\0json:[{"type": "text", "text": "new"}]')
    assert read_all("hermes")[chat.id].texts("prompt") == ["old", "new"]


def test_a_profile_is_named_in_the_command(home):
    Chat(home, "a", ".hermes/profiles/work", source="cron").message("user", "go")
    read = read_all("hermes")["a"]
    assert (read.resume, read.facts.automated) == (["hermes", "--profile", "work", "--resume", "a"], True)
