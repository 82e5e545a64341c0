import json
from pathlib import Path

import pytest

from auditing import opened_by
from ccfind.agents import load
from ccfind.reading.lines import Reading
from ccfind.system.machine import Machine
from growing import Follower
from readers import changes, find_sources, paths, read_all, read_source
from running import ccfind
from stores import CWD, NOISE, START_MS, write_json
from stores.claude import Chat


@pytest.fixture
def chat(home):
    return Chat(home, "s1")


def only():
    (read,) = read_all("claude").values()
    return read


def said(read):
    return [(message.kind, message.text) for message in read.messages]


def side(chat):
    return chat.path.with_suffix("")


def subagent(home, chat, old=False):
    child = Chat(home, chat.id, start_ms=chat.clock)
    child.path = (chat.path.parent if old else side(chat) / "subagents") / f"agent-{chat.clock}.jsonl"
    return child


def queue(chat, operation, content=None, **fields):
    return chat.raw(type="queue-operation", operation=operation, content=content, **fields)


def attach(chat, text, mode="prompt"):
    return chat.record(
        "attachment", attachment={"type": "queued_command", "commandMode": mode, "prompt": text}
    )


@pytest.mark.parametrize(
    ("content", "typed"),
    [
        ("  plain\n", "plain"),
        ("<div> is broken", "<div> is broken"),
        ("<command-name> is a tag", "<command-name> is a tag"),
        ("[Request interrupted by user] means what?", "[Request interrupted by user] means what?"),
        ([{"type": "text", "text": "[Image #1] why"}, {"type": "image", "source": {}}], "[Image #1] why"),
        ('see \n\n<pasted_content id="f6">\na\nb\n</pasted_content id="f6">\n, ok', "see a\nb, ok"),
        ("<ide_selection>a\nb</ide_selection>\n<ide_opened_file>c</ide_opened_file>explain", "explain"),
        (
            [
                {"type": "text", "text": "<ide_opened_file>c</ide_opened_file>"},
                {"type": "text", "text": "go"},
            ],
            "go",
        ),
        ("why <system-reminder>x</system-reminder>?", "why <system-reminder>x</system-reminder>?"),
    ],
)
def test_a_prompt_is_what_was_typed(chat, content, typed):
    chat.user(content)
    assert said(only()) == [("prompt", typed)]


@pytest.mark.parametrize("source", ["typed", "queued"])
def test_a_marked_prompt_counts_whatever_it_looks_like(chat, source):
    chat.user("<bash-stdout> is a tag", promptSource=source).user("<task-notification>", promptSource=source)
    assert only().texts("prompt") == ["<bash-stdout> is a tag", "<task-notification>"]


def test_user_records_that_nobody_typed_are_dropped(chat):
    chat.user(NOISE, isMeta=True).user("This session is being continued", isCompactSummary=True)
    chat.user(NOISE, promptSource="system")
    for tag in ("local-command-stdout", "local-command-stderr", "task-notification", "ide_selection"):
        chat.user(f"<{tag}>\x1b[1m{NOISE}</{tag}>")
    chat.user("[Request interrupted by user]")
    chat.user([{"type": "text", "text": "[Request interrupted by user for tool use]"}])
    chat.user("hello")
    assert said(only()) == [("prompt", "hello")]


def test_other_records_are_ignored_however_long_and_wherever_they_stand(chat):
    message = {"role": "user", "content": NOISE * 5000}
    for kind in ("api-request-blob", "api-request-shape", "file-history-snapshot", "last-prompt"):
        chat.raw(type=kind, message=message, lastPrompt=NOISE).raw(message=message, type=kind)
    chat.record("attachment", attachment={"type": "prompt_snapshot", "prompt": NOISE})
    chat.user("hello").record("system", subtype="turn_duration", content=NOISE)
    chat.raw(type="cost-state", message=message).raw(type="novelty").raw(type="novelty", count=1)
    read = only()
    assert (said(read), read.skipped) == (
        [("prompt", "hello")],
        {str(chat.path): {"unknown record type 'novelty'": 2}},
    )


def test_slash_and_shell_commands(chat):
    chat.user("<command-name>/model</command-name>\n<command-args>opus</command-args>")
    chat.user("<command-message>review</command-message>\n<command-name>/review</command-name>")
    chat.user(NOISE, isMeta=True)
    chat.record("system", subtype="local_command", content="<command-name>/cost</command-name>")
    chat.record("system", subtype="local_command", content="<local-command-stdout>$1</local-command-stdout>")
    chat.user("<bash-input>ls -a</bash-input>")
    chat.user("<bash-stdout>a.py</bash-stdout><bash-stderr>oops</bash-stderr>").reply("Reviewed.")
    read = only()
    assert (read.texts("command"), read.texts("prompt")) == (
        ["/model opus", "/review", "/cost", "!ls -a"],
        [],
    )
    assert [call.output for call in read.calls] == ["a.py\noops"]


def test_a_prompt_sent_mid_turn_counts_once_in_a_new_transcript(chat):
    queue(chat, "enqueue", "first")
    queue(chat, "dequeue").user("first", promptSource="sdk")
    queue(chat, "enqueue", "second")
    queue(chat, "remove", "second", reason="absorbed")
    attach(chat, "second")
    attach(chat, NOISE, mode="task-notification")
    queue(chat, "enqueue", "third")
    attach(chat, [{"type": "text", "text": "third"}])
    queue(chat, "remove")
    assert only().texts("prompt") == ["first", "second", "third"]


def test_an_old_transcript_has_it_only_in_the_queue(chat):
    queue(chat, "enqueue", "taken back")
    queue(chat, "popAll")
    queue(chat, "enqueue", "mid-turn")
    queue(chat, "enqueue", "next turn")
    queue(chat, "remove")
    queue(chat, "dequeue").user("next turn")
    assert only().texts("prompt") == ["mid-turn", "next turn"]


NOTICE = "<task-notification>done</task-notification>"


@pytest.mark.parametrize(
    ("steps", "typed"),
    [
        (f"enqueue {NOTICE}, user {NOTICE}, enqueue a, remove", "a"),
        (f"enqueue {NOTICE}, enqueue a, remove, reply, dequeue, user a", "a"),
        (f"enqueue {NOTICE}, enqueue a, remove, popAll a, user b", "b"),
        (f"enqueue a, enqueue {NOTICE}, remove {NOTICE}, popAll a, user b", "b"),
        (f"enqueue {NOTICE}, enqueue a, dequeue, user {NOTICE}, user b, remove", "b a"),
        ('enqueue {"task_id":"1","task_type":"bash"}, remove, enqueue {"a":1}, remove', '{"a":1}'),
        ('user {"task_id":"1","task_type":"bash"}, user a', "a"),
        ("enqueue a, remove, user a", "a"),
        ("enqueue a, remove, reply, user a", "a a"),
        ("enqueue a, remove, reply, enqueue a, remove", "a a"),
        ("enqueue a, remove, reply, enqueue a, dequeue, user a", "a a"),
        ("enqueue a, remove, reply, enqueue a, popAll a", "a"),
        ("enqueue a, enqueue b, dequeue, dequeue, user a\nb, remove", "a b"),
        ("enqueue /model, dequeue, user b, remove", "b"),
    ],
)
def test_the_queue_is_not_first_in_first_out(chat, steps, typed):
    chat.user("go")
    for step, _, content in (step.partition(" ") for step in steps.split(", ")):
        if step in ("user", "reply"):
            getattr(chat, step)(content or "Yes.")
        else:
            chat.record("queue-operation", operation=step, content=content or None)
    assert " ".join(only().texts("prompt")).split() == ["go", *typed.split()]
    Follower("claude", chat.id).replay(chat.path)


@pytest.mark.parametrize("marks", [{}, {"promptSource": "sdk", "origin": {"kind": "human"}}])
def test_notices_are_not_prompts_and_other_agents_are_not_the_person(chat, marks):
    for tag in ("task-notification", "agent-notification", "bash-notification", "ci-monitor-event"):
        queue(chat.user(f"<{tag}>{NOISE}</{tag}>", **marks), "enqueue", f"<{tag}>{NOISE}</{tag}>")
    queue(chat, "remove").user(f"Operation stopped by hook: {NOISE}", **marks)
    chat.user('<agent-message from="a" summary="x > y">one</agent-message>', **marks)
    chat.user(
        "Another Claude session sent a message:\n<teammate-message>two</teammate-message> Mind it.", **marks
    )
    chat.user(
        [{"type": "text", "text": "go"}, {"type": "text", "text": "<system-reminder>x</system-reminder>"}]
    )
    assert only().texts("prompt") == ["go"]
    assert only().texts("subagent") == ["one", "two"]


def test_only_the_persons_own_words_in_a_refusal_are_a_prompt(chat):
    refusal = "The user doesn't want to proceed with this tool use. So, the user said:\n"
    chat.user("go").tool("Bash", {"command": "cat notes"}, f"{refusal}quoted")
    result = {"type": "tool_result", "content": f"{refusal}The user wants to clarify these", "is_error": True}
    chat.user([result])
    assert only().texts("prompt") == ["go"]


def test_commits_and_pull_requests_that_the_client_noted_can_be_found(chat):
    url = "https://example.com/shop/pull/96"
    for number, output in enumerate(["", "[main 752e16ce] Fix"]):
        chat.call("Bash", {}, str(number)).result(
            output, str(number), toolUseResult={"gitOperation": {"commit": {"sha": "752e16ce"}}}
        )
    last = chat.clock - 2000
    chat.record("pr-link", prUrl=url).record("pr-link", prUrl=url)
    assert [(call.input, call.output) for call in only().calls] == [
        ({}, "[committed 752e16ce]"),
        ({}, "[main 752e16ce] Fix"),
        ({"url": url}, None),
    ]
    for wanted in ("committed 752e", "pull/96"):
        assert [hit["updated_ms"] for hit in ccfind("grep", "--json", wanted).objects] == [last]


def test_a_transcript_moved_by_hand_is_in_the_folder_that_it_is_filed_under(home):
    chat = Chat(home, cwd="/src/new").user("go", cwd="/src/old", gitBranch="stale")
    assert only().facts.cwd == "/src/old"
    chat.user("on").reply("cd", cwd="/src/new/lib")
    assert (only().facts.cwd, only().facts.branch) == ("/src/new", "main")


def test_replies_are_the_models_text_alone(chat):
    chat.user("go").record("assistant", message={"content": [{"type": "thinking", "thinking": NOISE}]})
    chat.reply("Gone.").record(
        "assistant", message={"model": "<synthetic>", "content": "No response requested."}
    )
    assert [(m.role, m.text, m.timestamp_ms) for m in only().messages] == [
        ("user", "go", START_MS),
        ("assistant", "Gone.", START_MS + 2000),
    ]


def test_each_output_finds_its_call(chat):
    chat.user("go").call("Read", {"file_path": "a.py"}, "1").call("Write", {"file_path": "b.py"}, "2")
    blocks = [
        {"type": "text", "text": "one"},
        {"type": "image", "source": {}},
        {"type": "text", "text": "two"},
    ]
    chat.result("written", "2", toolUseResult={"stdout": NOISE}).result(blocks, "1", toolUseResult=NOISE)
    assert [(call.name, call.output, paths(call), changes(call)) for call in only().calls] == [
        ("Read", "one\ntwo", ["a.py"], False),
        ("Write", "written", ["b.py"], True),
    ]


@pytest.mark.parametrize(
    ("recorded", "output"),
    [
        ("/old/home/tool-results/big.txt", "the whole"),
        ("C:\\old\\tool-results\\big.txt", "the whole"),
        ("/old/home/tool-results/gone.txt", "the start"),
        ("{home}/secret.txt", "the start"),
        ("../../../../../secret.txt", "the start"),
        ("link.txt", "the start"),
    ],
)
def test_spilled_output_is_taken_from_the_sessions_own_folder(home, chat, recorded, output):
    (folder := side(chat) / "tool-results").mkdir(parents=True)
    (folder / "big.txt").write_text("the whole")
    (home / "secret.txt").write_text("secret")
    (folder / "link.txt").symlink_to(home / "secret.txt")
    result = {"stdout": "the start", "persistedOutputPath": recorded.format(home=home)}
    chat.call("Bash", {}, "1").result("<persisted-output>\npreview", "1", toolUseResult=result)
    assert only().calls[0].output == output


def test_the_best_kind_of_title_wins_and_then_the_last(chat):
    assert only_title(chat.user("go")) is None
    chat.raw(type="ai-title", aiTitle="Guess").raw(type="ai-title", aiTitle="Better guess")
    assert only_title(chat) == "Better guess"
    write_json(side(chat) / "custom-title.json", {"customTitle": "From the side"})
    assert only_title(chat) == "From the side"
    chat.title("Named").title("Renamed").raw(type="ai-title", aiTitle="Again")
    assert only_title(chat) == "Renamed"


def only_title(chat):
    return read_all("claude")[chat.id].facts.title or None


def test_an_old_summary_names_the_session_that_holds_its_leaf(home):
    def titles():
        return dict(ccfind("list", "--fields", "id,title").rows)

    earlier, named = (
        Chat(home, "earlier").user("one").reply("ok"),
        Chat(home, "named").user("two").title("Mine"),
    )
    assert titles() == {"earlier": "one", "named": "Mine"}
    later = Chat(home, "later")
    for leaf, summary in ((earlier.last_uuid, "Of the earlier"), (named.last_uuid, NOISE), ("gone", NOISE)):
        later.raw(type="summary", summary=summary, leafUuid=leaf)
    assert titles() == {"earlier": "Of the earlier", "named": "Mine"}
    later.user("three")
    earlier.user("resumed")
    expected = {"earlier": "Of the earlier", "named": "Mine", "later": "three"}
    assert titles() == expected
    ccfind("index", XDG_CACHE_HOME=home / "anew")
    assert dict(ccfind("list", "--fields", "id,title", XDG_CACHE_HOME=home / "anew").rows) == expected


def test_the_folder_is_the_first_or_the_last_relocation_and_the_branch_is_that_folders(chat):
    def place():
        facts = only().facts
        return facts.cwd, facts.branch

    chat.user("go").reply("ok", gitBranch="fix").reply("cd", cwd=f"{CWD}/lib", gitBranch="other")
    assert place() == (CWD, "fix")
    chat.raw(type="relocated", relocatedCwd="/tree").reply("in", cwd="/tree", gitBranch="tree")
    assert place() == ("/tree", "tree")
    chat.raw(type="relocated", relocatedCwd=CWD).raw(type="worktree-state", worktreeSession=None)
    assert place() == (CWD, "fix")


@pytest.mark.parametrize("branch", ["", "HEAD"])
def test_outside_git_there_is_no_branch(home, branch):
    Chat(home, branch=branch).user("go")
    assert only().facts.branch is None


def test_the_last_permission_mode_tells_whether_approvals_were_off(chat):
    chat.user("go")
    assert only().facts.yolo is None
    chat.raw(type="permission-mode", permissionMode="bypassPermissions")
    assert only().facts.yolo is True
    chat.user("careful now", permissionMode="default")
    assert only().facts.yolo is False


def test_file_order_keeps_compacted_and_rewound_turns(chat):
    first = chat.user("one").last_uuid
    chat.user("abandoned", parentUuid=first).user("instead", parentUuid=first)
    chat.record("system", subtype="compact_boundary", parentUuid=None, logicalParentUuid=chat.last_uuid)
    chat.user(NOISE, isCompactSummary=True).user("after")
    assert only().texts("prompt") == ["one", "abandoned", "instead", "after"]


def test_a_fork_is_a_session_of_its_own_named_by_its_file(chat):
    chat.user("shared")
    chat.path.with_name("fork.jsonl").write_bytes(chat.path.read_bytes())
    assert {id: read.resume[-1] for id, read in read_all("claude").items()} == {"s1": "s1", "fork": "fork"}


@pytest.mark.parametrize("old", [False, True])
def test_a_subagent_is_folded_in_by_time(home, chat, old):
    chat.user("go").call("Task", {"prompt": "look"}, "1")
    child = (
        subagent(home, chat, old).user("look", isSidechain=True, cwd="/tmp").reply("Seen.", isSidechain=True)
    )
    child.title("Not the parent's")
    chat.clock = child.clock
    subagent(home, chat, old=True).user("Warmup").reply(NOISE)
    chat.result("Seen.", "1").reply("Done.")
    read = only()
    assert said(read)[2:] == [("subagent", "look"), ("subagent", "Seen."), ("reply", "Done.")]
    assert (read.texts("prompt"), read.facts.cwd, read.facts.title or None) == (["go"], CWD, None)


def test_a_command_whose_work_a_subagent_did_is_a_session(home, chat):
    chat.user("<command-name>/audit</command-name>")
    subagent(home, chat).user("check the ledger").reply("One quokka is missing.")
    idle = Chat(home, "idle")
    subagent(home, idle).user("Warmup").reply("A quokka, ready.")
    idle.clock += 500
    idle.user("<command-name>/exit</command-name>")
    found = ccfind("grep", "quokka", "--json").objects
    assert [(hit["id"], hit["title"]) for hit in found] == [("s1", "/audit")]


def test_a_subagent_that_vanishes_costs_only_itself(home, chat):
    child = subagent(home, chat.user("go")).user("look")
    source = find_sources("claude")["s1"]
    child.path.unlink()
    read = read_source("claude", source)
    assert (said(read), list(read.skipped)) == ([("prompt", "go")], [str(child.path)])


def test_what_is_not_a_session(home, chat):
    chat.user("go")
    Chat(home, "commands").user("<command-name>/exit</command-name>")
    Chat(home, "summaries").raw(type="summary", summary="Title", leafUuid="x")
    Chat(home, "synthetic").record("assistant", message={"model": "<synthetic>", "content": "No response"})
    subagent(home, Chat(home, "deleted"), old=True).user("Warmup").reply(NOISE)
    chat.path.with_name("empty.jsonl").touch()
    for name in ("memory/notes.jsonl", "s1.jsonl.superseded-1", "sessions-index.json"):
        write_json(chat.path.parent / name, json.loads(chat.path.read_text()))
    assert list(read_all("claude")) == ["s1"]


def test_a_linked_project_folder_is_followed_and_listed_once(home, chat):
    chat.user("go")
    projects = chat.path.parents[1]
    (projects / "-alias").symlink_to(chat.path.parent)
    (projects / "-away").symlink_to(Chat(home, "s2", profile="disk").user("far").path.parent)
    (projects / "-dangling").symlink_to("nowhere")
    assert sorted(ccfind("list").titles) == ["far", "go"]


@pytest.mark.parametrize(
    ("slug", "folder", "possible"),
    [
        ("-src-my-app-v2----", "/src/my_app.v2-日本語", True),
        ("-src---x", "/src/😀x", True),
        ("-src---x", "/src/éx", False),
        ("-src-api-lib", "/src/api", True),
        ("-src-api2", "/src/api", False),
        ("-src-api", "/", True),
        ("C--src-api", "C:\\src", True),
        ("-" + "a" * 199 + "-1x2y3z", "/" + "a" * 250, True),
        ("named-by-the-user", "/src", True),
    ],
)
def test_the_slug_tells_where_a_session_cannot_be(chat, slug, folder, possible):
    chat.path = chat.path.parents[1] / slug / chat.path.name
    chat.user("go")
    assert load("claude").may_be_in(only().source, folder) == possible


def test_another_profile_is_read_and_resumed_with_its_variable(home, monkeypatch):
    Chat(home, "s1", profile="work").user("go")
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(work := home / "work"))
    project = next(work.glob("projects/*"))
    assert only().source.root == str(work)
    for root in (work, project.parent, project):
        assert load("claude").environment(str(root)) == {"CLAUDE_CONFIG_DIR": str(work)}
    assert load("claude").environment(str(home / ".claude")) == {}


@pytest.mark.parametrize(("settings", "days"), [({}, 30), ({"cleanupPeriodDays": 365}, 365), ([], 30)])
def test_retention(home, chat, settings, days):
    chat.user("go")
    write_json(home / ".claude/settings.json", settings)
    assert load("claude").retention(str(home / ".claude")).days == days
    assert load("claude").retention(str(home / ".claude/projects")) is None


def test_a_quick_reading_has_the_first_prompt_and_the_last_message(chat):
    chat.raw(type="api-request-blob", content=NOISE * 5000).user("first")
    for _ in range(40):
        chat.reply("middle " * 200)
    chat.reply("last").title("Named")
    read = read_source("claude", find_sources("claude")["s1"], Reading(ends_only=True))
    assert (said(read), read.facts.title) == ([("prompt", "first"), ("reply", "last")], "Named")


def test_continuing_equals_a_fresh_reading_wherever_the_file_is_cut(chat):
    chat.user("one é").tool("Bash", {"command": "ls"}, "a.py").raw(type="ai-title", aiTitle="Guess")
    queue(chat, "enqueue", "two")
    queue(chat, "remove")
    attach(chat, "two").user("<bash-input>ls</bash-input>").user("<bash-stdout>a.py</bash-stdout>")
    chat.raw(type="relocated", relocatedCwd="/tree").reply("Done.", cwd="/tree", gitBranch="tree").title(
        "Named"
    )
    follower = Follower("claude", "s1")
    assert follower.replay(chat.path) == ["one é", "two", "!ls", "Done."]
    assert follower.fresh_starts == 1


def test_continuing_takes_in_new_subagents_and_a_renaming(home, chat):
    follower = Follower("claude", chat.user("go").call("Task", {}, "1").id)
    follower.catch_up()
    child = subagent(home, chat).user("look")
    follower.catch_up()
    chat.clock = child.reply("Seen.").clock
    chat.result("Seen.", "1").reply("Done.")
    follower.catch_up()
    write_json(side(chat) / "custom-title.json", {"customTitle": "Named"})
    assert follower.catch_up() == ["go", "look", "Seen.", "Done."]
    assert (follower.facts.title, follower.fresh_starts) == ("Named", 1)
    child.path.unlink()
    assert follower.catch_up() == ["go", "Done."]


@pytest.mark.parametrize("again", ["hi", "GO", "a longer one"])
def test_a_file_that_was_rewritten_is_read_anew(chat, again):
    follower = Follower("claude", chat.user("go").id)
    follower.catch_up()
    chat.path.write_bytes(b"")
    chat.user(again)
    assert follower.catch_up() == [again]


@pytest.mark.parametrize(
    ("answer", "notes", "typed"),
    [
        ("Redis", "", []),
        ("Redis, Disk (fast, small)", "", []),
        ("neither,\nuse a quokka ", "", ["neither,\nuse a quokka"]),
        ("Redis, and a quokka", "", ["and a quokka"]),
        ("Redis", "mind the quokka", ["mind the quokka"]),
        ("a quokka ", "a quokka", ["a quokka"]),
    ],
)
def test_an_answer_in_the_persons_own_words_is_a_prompt(home, answer, notes, typed):
    questions = [{"question": "Which?", "options": [{"label": "Redis"}, {"label": "Disk (fast, small)"}]}]
    result = {
        "questions": questions,
        "answers": {"Which?": answer},
        "annotations": {"Which?": {"notes": notes}},
    }
    output = f'User has answered your questions: "Which?"="{answer}"' + f" user notes: {notes}" * bool(notes)
    chat = Chat(home).user("go").call("AskUserQuestion", {"questions": questions}, "q")
    chat.result(f"{output}. You can now continue.", "q", toolUseResult=result)
    read = read_all("claude")[chat.id]
    assert read.texts("prompt") == ["go", *typed]
    assert "quokka" not in read.calls[0].output
    assert ("Redis" in read.calls[0].output) == ("Redis" in answer)


@pytest.mark.parametrize(
    "marks", [None, {}, {"origin": {"kind": "task-notification"}, "promptSource": "sdk"}]
)
def test_a_background_tasks_report_is_a_subagents(home, marks):
    notice = (
        "<task-notification>\n<task-id>a1</task-id>\n<summary>Agent finished</summary>\n<note>noise</note>\n"
        "<result>A <summary>quokka</summary></result>\n</task-notification>\nFull transcript available at: /x"
    )
    chat = Chat(home).user("go").raw(type="queue-operation", operation="enqueue", content=notice)
    if marks is None:
        attach(chat, notice, mode="task-notification")
    else:
        chat.user(notice, **marks)
    assert [(m.kind, m.text) for m in only().messages] == [
        ("prompt", "go"),
        ("subagent", "Agent finished\n\nA <summary>quokka</summary>"),
    ]


def desktop_file(*parts):
    return Path(Machine.current().applications("Claude", *parts)[0])


def test_the_desktop_apps_name_is_the_title(chat):
    chat.user("go").raw(type="ai-title", aiTitle="Guess")
    path, stamps = desktop_file("claude-code-sessions", "a", "b", "local_1.json"), set()
    for title in ("Named", "Renamed"):
        write_json(path, {"cliSessionId": chat.id, "title": title})
        assert only().facts.title == title
        stamps.add(only().source.stamp)
    assert len(stamps) == 2
    assert str(path) not in load("claude").holdings(only().source).own


def test_only_the_desktop_apps_documents_about_sessions_are_opened(chat):
    chat.user("go")
    account = desktop_file("claude-code-sessions", "a", "b")
    own = write_json(account / "local_1.json", {"cliSessionId": chat.id, "title": "Named"})
    for other in (desktop_file("config.json"), desktop_file("Cookies"), account / "scheduled-tasks.json"):
        write_json(other, {})
    with opened_by() as opened:
        assert only().facts.title == "Named"
    assert {path for path in opened.within(desktop_file()) if path.is_file()} == {own}


def test_each_cowork_task_has_a_store_of_its_own():
    task = desktop_file("local-agent-mode-sessions", "a", "b", "local_1")
    chat = Chat(task).user("sort these", entrypoint="local-agent")
    write_json(task.with_suffix(".json"), {"cliSessionId": chat.id, "title": "Receipts"})
    read = only()
    assert (read.source.id, read.facts.title, read.resume[-1]) == (chat.id, "Receipts", str(chat.path))
    assert load("claude").environment(read.source.root) == {}
