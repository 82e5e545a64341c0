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


def test_what_was_typed_after_a_note_during_a_turn_or_for_a_skill(home):
    chat = Chat(home).message("user", "[System note: The chat [x] was reset.]\n\ngo")
    chat.tool(
        "terminal", {}, '{"output": "ok"}\n\n[OUT-OF-BAND USER MESSAGE]\nstop\n[/OUT-OF-BAND USER MESSAGE]'
    )
    chat.message("user", "[Continuing toward your standing goal]\nGoal: go")
    skill = '[IMPORTANT: The user has invoked the "tidy" skill.]\nalongside the skill invocation: the menu'
    chat.message("user", f"{skill}\n\n[Runtime note: none]")
    read = read_all("hermes")[chat.id]
    assert (read.texts("prompt"), read.texts("command")) == (["go", "stop"], ["/tidy the menu"])
    assert read.calls[0].output == "ok"


def test_a_scheduled_task_is_found_but_is_no_prompt(home):
    chat = Chat(home, source="cron")
    chat.message("user", "[IMPORTANT: You are running as a scheduled cron job. Or [SILENT].]\n\nSum it up")
    chat.message("assistant", "Nothing new.")
    read = read_all("hermes")[chat.id]
    assert (read.texts("prompt"), read.texts("subagent"), read.facts.opening) == (
        [],
        ["Sum it up"],
        "Sum it up",
    )
