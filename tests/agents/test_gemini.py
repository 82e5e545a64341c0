import json

import pytest

from ccfind.agents import load
from ccfind.agents.base import Retention
from ccfind.reading.scan import Scan
from readers import read_all
from stores import CWD, START_MS, iso, write_json, write_jsonl
from stores.gemini import ID, build, call, header, message, result, write_document, write_log

ASKED, SAID = message(1, "user", "one"), message(2, "gemini", "two")
SNAPSHOT = message(10, "user", [{"text": "<state_snapshot>digest</state_snapshot>"}])


def only(root=None):
    (read,) = read_all("gemini", root).values()
    return read


def texts():
    return [message.text for message in only().messages]


def test_a_message_is_replaced_in_place(home):
    write_log(home, ASKED, message(2, "gemini", "draft"), message(3, "user", "three"), SAID)
    assert texts() == ["one", "two", "three"]


@pytest.mark.parametrize(("target", "left"), [("m2", ["one", "four"]), ("unknown", ["four"])])
def test_rewind(home, target, left):
    write_log(
        home, ASKED, SAID, message(3, "user", "three"), {"$rewindTo": target}, message(4, "user", "four")
    )
    assert texts() == left


def test_compression_neither_loses_nor_doubles(home):
    copies = [message(11, "user", "one"), message(12, "gemini", "two")]
    patch = {"$patch": {"removeIds": ["m1", "m2"]}}
    later = [message(13, "user", "undone"), {"$rewindTo": "m11"}, message(14, "user", "after")]
    write_log(home, ASKED, SAID, SNAPSHOT, *copies, patch, *later)
    assert texts() == ["one", "two", "after"]


def test_a_compression_cut_short_hides_nothing_later(home):
    resumed = [{"$set": {"sessionId": ID}}, message(20, "user", "after"), {"$patch": {"removeIds": ["m0"]}}]
    write_log(home, ASKED, SNAPSHOT, message(11, "user", "one", second=10), *resumed)
    assert texts() == ["one", "after"]


def test_setting_the_list_replaces_it_unless_it_compresses(home):
    write_log(home, ASKED, {"$set": {"messages": [SAID]}})
    assert texts() == ["two"]
    write_log(home, ASKED, SAID, {"$set": {"messages": [SNAPSHOT, message(11, "gemini", "two")]}})
    assert texts() == ["one", "two"]


def test_patches(home):
    calls = [call("a", {}, "whole", "1"), call("b", {}, None, "2")]
    shortened = [{"id": id, "result": result("short", id)} for id in "12"]
    write_log(
        home,
        message(2, "gemini", "draft", toolCalls=calls),
        {"$patch": {"id": "m2", "content": [{"text": "hmm", "thought": True}, {"text": "final"}]}},
        {"$patch": {"updates": [{"id": "m2", "toolCalls": shortened}]}},
    )
    assert (texts(), [call.output for call in only().calls]) == (["final"], ["whole", "short"])


def test_only_what_was_typed_and_said(home):
    shell = "I ran the following shell command:\n```sh\nls\n```\n\n"
    shell += "This produced the following result:\n```\na\n```"
    write_log(
        home,
        message(1, "user", [{"text": "see @a"}, {"text": "code"}], displayContent=[{"text": "see @a"}]),
        message(2, "user", "old @a\n--- Content from referenced files ---\ncode"),
        message(3, "user", "an expansion", displayContent="/review now"),
        message(
            4, "user", [{"text": shell}, {"text": "<b>typed"}, {"text": "<hook_context>x</hook_context>"}]
        ),
        message(5, "info", "Request cancelled."),
        message(6, "gemini", [{"text": "[The previous response was interrupted before it completed.]"}]),
        message(7, "gemini", "", toolCalls=[call("read_file", {})]),
        message(8, "user", [*result("late"), {"text": "from the tool"}]),
    )
    read = only()
    assert read.texts("prompt") == ["see @a", "old @a", "<b>typed"]
    assert (read.texts("command"), read.texts("reply")) == (["/review now", "!ls"], [])
    assert [call.output for call in read.calls] == ["a", "late"]


def test_slash_commands_come_from_the_input_history(home):
    path = write_log(home, ASKED, message(3, "user", "an expansion", displayContent="/review"))
    typed = [
        (ID, 900, "one"),
        (ID, 2000, "/model"),
        (ID, 2900, "/review"),
        (ID, 4000, "/quit"),
        ("x", 5000, "/no"),
    ]
    entries = [{"sessionId": id, "timestamp": iso(START_MS + ms), "message": text} for id, ms, text in typed]
    write_json(path.parents[1] / "logs.json", entries)
    assert texts() == ["one", "/model", "/review", "/quit"]
    before = only().source.stamp
    write_json(path.parents[1] / "logs.json", entries[:-1])
    assert only().source.stamp == before


def test_parts_and_copies_make_one_session(home):
    later = [message(6, "user", "six"), message(7, "user", "undone")]
    for project in ({}, {"project": "bob-s-app"}):
        write_document(home, ASKED, SAID, **project)
        write_document(home, *later, second=5, summary="Named", **project)
    write_log(
        home,
        *later,
        message(9, "gemini", "undone too"),
        {"$rewindTo": "m7"},
        message(8, "user", "eight"),
        second=5,
    )
    facts = only().facts
    assert texts() == ["one", "two", "six", "eight"]
    assert (facts.title, facts.cwd, facts.created_ms) == ("Named", CWD, START_MS)


def test_subagents(home):
    chats = write_log(home, ASKED, message(9, "gemini", "done")).parent
    write_jsonl(chats / ID / "kid.jsonl", [header("kid", kind="subagent"), message(3, "user", "brief")])
    write_log(home, ASKED, id="strayed-kid", kind="subagent")
    assert (texts(), only().texts("subagent")) == (["one", "brief", "done"], ["brief"])


@pytest.mark.parametrize(
    ("name", "content"),
    [("projects.json", {"projects": {CWD: "app"}}), ("trustedFolders.json", {CWD: "TRUST"})],
)
def test_an_old_folder_is_found_by_its_hash(home, name, content):
    write_document(home, ASKED)
    before = only()
    assert (before.facts.cwd, bool(before.facts.hint)) == (None, True)
    assert load("gemini").may_be_in(before.source, "/anywhere")
    write_json(home / ".gemini" / name, content)
    after = only()
    assert (after.facts.cwd, after.facts.hint) == (CWD, None)
    assert after.source.stamp != before.source.stamp
    assert load("gemini").may_be_in(after.source, "/home/dev")
    assert not load("gemini").may_be_in(after.source, CWD[:-1])


def test_an_old_folder_is_found_among_the_paths_of_tools(home):
    calls = [call("read_file", {"file_path": "/etc/hosts"}), call("glob", {}, f"Found:\n{CWD}/src/a.py")]
    write_document(home, ASKED, message(2, "gemini", "", toolCalls=calls))
    assert only().facts.cwd == CWD


def test_leaves_checkpoints_and_qwen_alone(home):
    path = write_document(home, ASKED, message(2, "qwen", "two"))
    write_json(path.parents[1] / "checkpoint-tag.json", header("saved", messages=[ASKED]))
    assert read_all("gemini") == {}


@pytest.mark.parametrize("folder", ["", "tmp", "tmp/bob-s-app", "tmp/bob-s-app/chats"])
def test_accepts_sub_folders(home, folder):
    write_log(home / "work", ASKED)
    root = home / "work/.gemini" / folder
    assert only(root).facts.cwd == CWD
    assert load("gemini").environment(str(root)) == {"GEMINI_CLI_HOME": str(home / "work")}
    assert load("gemini").environment(str(home / ".gemini" / folder)) == {}


def test_an_unchanged_store_is_not_opened_again(home):
    build(home)
    first = Scan(str(home / ".gemini"))
    found = list(load("gemini").sources(first))
    second = Scan(first.root, lambda: json.loads(json.dumps(first.remembered)))
    assert list(load("gemini").sources(second)) == found
    assert not second.learned


@pytest.mark.parametrize(
    ("rule", "days"),
    [
        ({}, 30),
        ({"maxAge": "12h"}, 0.5),
        ({"maxAge": "2w"}, 14),
        ({"maxAge": "3m"}, 90),
        ({"maxAge": "soon"}, None),
        ({"enabled": False}, None),
    ],
)
def test_retention(home, rule, days):
    settings = write_json(
        home / ".gemini/settings.json", {"url": "http://x", "general": {"sessionRetention": rule}}
    )
    settings.write_text(f"// mine\n{settings.read_text()} /* end */")
    expected = days and Retention(
        days, f"general.sessionRetention in {settings}", from_last_message=True, is_default=not rule
    )
    assert load("gemini").retention(str(home / ".gemini")) == expected


def test_retention_is_on_without_settings(home):
    assert load("gemini").retention(str(home / ".gemini")).days == 30


def test_a_turn_that_the_client_rolls_back_stays(home):
    working = message(4, "gemini", "Moving.", toolCalls=[call("run_shell_command", {}, "moved")])
    write_log(
        home, ASKED, SAID, message(3, "user", "move"), working, {"$rewindTo": "m3"}, message(5, "user", "so?")
    )
    assert texts() == ["one", "two", "move", "Moving.", "so?"]


def test_masking_by_copies_keeps_the_originals(home):
    def copies(start):
        masked = result("<tool_output_masked>who…</tool_output_masked>")
        return [
            message(start, "user", "one"),
            message(start + 1, "user", masked),
            message(start + 2, "gemini", "two"),
        ]

    working = message(3, "gemini", "", toolCalls=[call("read_file", {}, "whole")])
    masking = [
        record for start in (10, 20) for record in (*copies(start), {"$set": {"messages": copies(start)}})
    ]
    write_log(home, ASKED, working, SAID, *masking, message(30, "user", "three"))
    assert (texts(), only().calls[0].output) == (["one", "", "two", "three"], "whole")


def test_the_clients_nudges_are_not_prompts(home):
    nudges = ["System: Please continue.", "System: Potential loop detected. Stop.", "[System: You must]"]
    repeating = [
        message(10 + n, "user", t, displayContent="one") for n, t in enumerate([*nudges, "Please continue."])
    ]
    write_log(
        home, ASKED, *repeating, message(20, "user", nudges[0]), message(21, "user", "Please continue.")
    )
    assert texts() == ["one", "Please continue."]
