from readers import read_all
from stores import CWD, START_MS, write_jsonl
from stores.goose import SESSIONS, Chat, say


def test_the_kinds_of_session(home):
    for id, kind in {"a": "scheduled", "b": "hidden", "c": "sub_agent"}.items():
        Chat(home, id, session_type=kind, parent_session_id="a" if id == "c" else None).message(
            "user", say(id)
        )
    (read,) = read_all("goose").values()
    assert (read.source.id, read.facts.automated, read.texts("subagent")) == ("a", True, ["c"])


def test_an_old_file_is_read_until_it_is_imported(home):
    message = {"role": "user", "created": START_MS // 1000, "content": [say("old")]}
    write_jsonl(home / SESSIONS / "a.jsonl", [{"description": "Menu", "working_dir": CWD}, message])
    read = read_all("goose")["a"]
    assert (read.facts.title, read.facts.cwd, read.texts("prompt")) == ("Menu", CWD, ["old"])
    Chat(home, "a").message("user", say("new"))
    assert read_all("goose")["a"].texts("prompt") == ["new"]
