from ccfind.agents import edits_of
from readers import read_all
from stores import omp, pi


def test_titles_forks_and_subagents(home):
    chat = omp.chat(home, parentSession="/s/2026-03-01T10-00-00-000Z_abc.jsonl").user("go")
    chat.entry("title_change", title="Renamed").entry("novel")
    pi.Chat(home, folder=chat.path.with_suffix("")).user("look")
    (read,) = read_all("omp").values()
    assert (read.facts.title, read.facts.parent, read.texts("subagent")) == ("Renamed", "abc", ["look"])
    assert list(read.skipped.values()) == [{"unknown record type 'novel'": 1}]


def test_an_edit_by_hash_adds_its_lines(home):
    chat = omp.chat(home).user("go").tool("edit", {"input": "[f#1A2B]\nreplace 1..1:\n+b\n+c"}, "ok")
    assert edits_of("omp", read_all("omp")[chat.id].calls[0]) == [("f", "", "b\nc")]


def test_a_skill_and_a_guests_prompt_were_typed(home):
    chat = omp.chat(home).entry(
        "custom_message", customType="collab-prompt", content="go", attribution="user"
    )
    for marks in ({"attribution": "user"}, {}):
        details = {"name": "tidy", "args": "the menu"}
        chat.entry("custom_message", customType="skill-prompt", content="steps", details=details, **marks)
    assert [message.text for message in read_all("omp")[chat.id].messages] == ["go", "/skill:tidy the menu"]
