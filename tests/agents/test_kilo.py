import json

from readers import read_all
from stores import kilo


def test_a_headless_run_is_automated_until_it_is_resumed(home):
    chat = kilo.session(home).user("go")
    chat.sql("ALTER TABLE session ADD permission").sql("ALTER TABLE session ADD model")
    rules = [{"permission": "question", "action": "deny"}]
    chat.sql("UPDATE session SET permission = ?, model = ?", json.dumps(rules), json.dumps({"id": "m-1"}))
    facts = read_all("kilo")[chat.id].facts
    assert (facts.automated, facts.model) == (True, "m-1")
    chat.user("more")
    assert read_all("kilo")[chat.id].facts.automated is False


def test_a_relative_database_counts_from_the_data_folder(home, monkeypatch):
    path = kilo.session(home).user("go").path
    path.rename(path.with_name("work.db"))
    assert not read_all("kilo")
    monkeypatch.setenv("KILO_DB", "work.db")
    assert list(read_all("kilo")) == ["ses_k"]
