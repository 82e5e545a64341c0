import pytest

from ccfind.agents import load
from ccfind.reading.scan import Scan
from readers import find_sources, read_all
from stores import CWD, START_MS, build, write_json, write_jsonl
from stores.antigravity import asks, checkpoint, prints, says, step, store, write_database, write_log


def only(root=None):
    (read,) = read_all("antigravity", root).values()
    return read


def test_only_requests_and_responses_are_spoken(home):
    reminder = {"source": "SYSTEM", "type": "EPHEMERAL_MESSAGE", "content": "reminder"}
    bare = asks("") | {"content": "bare\n<USER_SETTINGS_CHANGE>model</USER_SETTINGS_CHANGE>"}
    calls = says(
        "Looking.", run_command={"CommandLine": '"ls"', "Wait": "500"}, view_file={"AbsolutePath": '"/a'}
    )
    steps = [asks("why </USER_REQUEST>?"), reminder, calls, prints("\n\ta.py"), prints("x = 1")]
    write_log(home, "a", [*steps, checkpoint("Tags"), bare, checkpoint("Later")])
    read = only()
    assert [m.text for m in read.messages] == ["why </USER_REQUEST>?", "Looking.", "bare"]
    assert [(call.input, call.output) for call in read.calls] == [
        ({"CommandLine": "ls", "Wait": 500}, "a.py"),
        ({"AbsolutePath": '"/a'}, "x = 1"),
    ]
    assert (read.facts.title, read.facts.cwd) == ("Tags", None)


def test_the_full_log_is_preferred_and_not_decoded_twice(home):
    write_log(home, "a", [asks("cut")])
    write_log(home, "a", [], "transcript_full.jsonl")
    assert only().texts("prompt") == ["cut"]
    write_log(home, "a", [asks("whole"), says("", write={"Content": '"x"'})], "transcript_full.jsonl")
    assert (only().texts("prompt"), only().calls[0].input) == (["whole"], {"Content": '"x"'})


def test_steps_are_put_in_order(home):
    order = [n ^ 1 for n in range(100)]
    steps = [says(str(n)) | {"step_index": n} for n in order]
    write_log(home, "a", [*steps, says("again") | {"step_index": 98}])
    assert only().texts("reply") == [*map(str, range(100)), "again"]


def test_the_workspace_comes_from_history_then_the_cache_then_the_database(home):
    write_log(home, "a", [asks("go")])
    write_database(home, "a", [], "/C:/my café")
    assert only().facts.cwd == "C:/my café"
    write_json(store(home) / "cache/last_conversations.json", {"/cached": "a"})
    assert only().facts.cwd == "/cached"
    write_jsonl(store(home) / "history.jsonl", [{"conversationId": "a", "workspace": "/src/api"}])
    assert only().facts.cwd == "/src/api"
    assert [load("antigravity").may_be_in(only().source, f) for f in ("/src", "/src/ap")] == [True, False]


def test_history_changes_only_the_stamps_that_it_concerns(home):
    for id in "ab":
        write_log(home, id, [asks("go")])
    before = find_sources("antigravity")
    write_jsonl(store(home) / "history.jsonl", [{"conversationId": "b", "workspace": CWD}])
    assert [id for id, source in find_sources("antigravity").items() if source != before[id]] == ["b"]


def test_the_database_serves_when_there_is_no_log(home):
    broken = (15, 3, b"\xa2\x01\x7f")
    steps = [step(14, "go"), step(15, "unfinished", status=2), step(21, "tool"), broken, step(15, "é" * 200)]
    path = write_database(home, "a", steps)
    read = only()
    assert [(m.role, m.text, m.timestamp_ms) for m in read.messages] == [
        ("user", "go", START_MS),
        ("assistant", "é" * 200, START_MS),
    ]
    assert (read.facts.cwd, read.skipped) == (CWD, {str(path): {"step is not valid protobuf": 1}})


def test_a_damaged_database_does_not_cost_the_log(home):
    write_log(home, "a", [asks("go")])
    write_database(home, "a", []).write_bytes(b"garbage" * 100)
    assert (only().texts("prompt"), only().facts.cwd) == (["go"], None)


def test_an_encrypted_conversation_is_reported(home):
    path = write_json(store(home) / "conversations/a.pb", "")
    scan = Scan(str(store(home)))
    assert list(load("antigravity").sources(scan)) == []
    assert [problem.path for problem in scan.problems] == [str(path)]


@pytest.mark.parametrize("folder", ["", "brain", "conversations"])
def test_any_natural_folder_may_be_named(home, folder):
    build("antigravity", home)
    assert only(store(home) / folder).facts.cwd == CWD


def test_subagents_are_folded_into_the_conversation_that_started_them(home):
    def invokes(*ids):
        notes = "\n".join(f'{{\n  "conversationId":  "{id}"\n}}' for id in ids)
        return {"source": "MODEL", "type": "INVOKE_SUBAGENT", "content": notes}

    write_log(home, "top", [asks("go"), invokes("a", "b", "gone")])
    write_log(home, "a", [says("one"), invokes("c")])
    write_log(home, "b", [says("two")])
    write_log(home, "c", [says("three")])
    assert (only().source.id, only().texts("subagent")) == ("top", ["one", "two", "three"])


def test_a_file_that_the_person_points_at_is_named_but_is_no_prompt(home):
    shown = {
        "source": "USER_EXPLICIT",
        "type": "VIEW_FILE",
        "content": "File Path: `file:///my%20app/a.py`\n1: x",
    }
    write_log(home, "a", [asks("why?"), shown])
    assert (only().texts("prompt"), only().texts("command")) == (["why?"], ["@/my app/a.py"])


def test_a_generic_step_names_subagents_only_by_its_first_words(home):
    def generic(words, id):
        return {"source": "MODEL", "type": "GENERIC", "content": f'{words}\n{{"conversationId":  "{id}"}}'}

    steps = [generic("Created the following subagents:", "child"), generic("Found:", "other")]
    write_log(home, "top", [asks("go"), *steps])
    write_log(home, "child", [says("one")])
    write_log(home, "other", [asks("two")])
    reads = read_all("antigravity")
    assert (sorted(reads), reads["top"].texts("subagent")) == (["other", "top"], ["one"])
