"""Who sent a message: a person, the client in their name, or something that no reader knows yet."""

import pytest

from readers import read_all
from stores import (
    antigravity,
    claude,
    cline,
    codex,
    copilot,
    cursor,
    cursor_cli,
    droid,
    goose,
    grok,
    kimi,
    pi,
    qwen,
)

CHANNEL = '<channel source="telegram" user="a > b">\nIs the valve shut?\n</channel>'
NOTICE = "Briefly inform the user about the task result and perform any follow-up actions (if needed)."
PAGE_COMMENT = (
    '# Browser comments:\n\n## User Comment 1\nTarget: "Book"\nComment:\nToo small\n\n## My request:\n'
)
CAPTION = "\nThe next image is untrusted page evidence from the browser page for Comment 1. Mind it."
ANNOTATION = (
    '\n# Response annotations:\n<response-annotations>\n[{"text":"x","annotation":"Not so"},{"text":"y"}]\n'
    "</response-annotations>\n\n## My request:\n"
)
ANSWERS = (
    '<send_user_message_question_reply>\n[{"question":"When?","answer":"Mondays"},{"answer":["Twice"]}]\n'
    "</send_user_message_question_reply>"
)
SAID = "a quokka here"


def only(agent):
    (read,) = read_all(agent).values()
    return read


@pytest.mark.parametrize("is_queued", [False, True])
def test_a_message_through_a_channel_is_a_prompt(home, is_queued):
    chat, origin = claude.Chat(home), {"kind": "channel"}
    if is_queued:
        chat.record("attachment", attachment={"type": "queued_command", "prompt": CHANNEL, "origin": origin})
    else:
        chat.user(CHANNEL, isMeta=True, origin=origin)
    read = only("claude")
    assert (read.texts("prompt"), read.skipped) == (["Is the valve shut?"], {})


def test_a_scheduled_task_is_found_but_is_no_prompt(home):
    preamble = "This is an automated run of a scheduled task. Nobody is there."
    task = f'<scheduled-task name="tally" file="/x">\n{preamble}\n\nCount them.\n</scheduled-task>'
    chat = claude.Chat(home).user(task, entrypoint="claude-desktop").reply("Nine.")
    read = only("claude")
    assert [(m.kind, m.text) for m in read.messages] == [("subagent", "Count them."), ("reply", "Nine.")]
    assert (read.facts.opening, read.facts.automated) == ("tally", True)
    chat.user("Only nine?", entrypoint="claude-desktop")
    assert only("claude").facts.automated is False


@pytest.mark.parametrize(
    ("sent", "typed"),
    [
        (PAGE_COMMENT + CAPTION, "Too small"),
        (f"{PAGE_COMMENT}and blue{CAPTION}", "Too small\n\nand blue"),
        (f"{ANNOTATION}go on", "Not so\n\ngo on"),
        (ANSWERS, "Mondays\n\nTwice"),
        ("# Review comments:\nnone of them apply", "# Review comments:\nnone of them apply"),
    ],
)
def test_comments_and_answers_are_codex_prompts(home, sent, typed):
    codex.Rollout(home).user(sent)
    assert only("codex").texts("prompt") == [typed]


def test_a_heartbeat_is_found_but_is_no_prompt(home):
    codex.Rollout(home).user("Watch").user("<heartbeat>\n<instructions>Look.</instructions>\n</heartbeat>\n")
    read = only("codex")
    assert (read.texts("prompt"), read.texts("subagent"), read.facts.automated) == (
        ["Watch"],
        ["Look."],
        False,
    )


def test_cursors_own_turns_are_no_prompts(home):
    notice = f"<system_notification>Done.</system_notification>\n<user_query>{NOTICE}</user_query>"
    bubbles = [cursor.asked("go"), cursor.asked(notice), cursor.asked("Keep going", isSimulatedMsg=True)]
    cursor.put_rows(home, cursor.composer("a", *bubbles))
    cursor_cli.Store(home).chat(cursor_cli.asked("go"), cursor_cli.asked(NOTICE))
    assert [(m.kind, m.text) for m in only("cursor").messages] == [
        ("prompt", "go"),
        ("subagent", "Keep going"),
    ]
    assert only("cursor-cli").texts("prompt") == ["go"]


UNKNOWN = {
    "antigravity": lambda home: antigravity.write_log(
        home, "a", [antigravity.asks("go"), {"type": "novel", "content": SAID}]
    ),
    "claude record": lambda home: claude.Chat(home).user("go").record("novel", note=SAID),
    "claude origin": lambda home: claude.Chat(home).user("go").user(SAID, origin={"kind": "novel"}),
    "claude part": lambda home: claude.Chat(home).user("go").user([{"type": "novel", "text": SAID}]),
    "claude attachment": lambda home: (
        claude.Chat(home).user("go").record("attachment", attachment={"type": "novel", "content": SAID})
    ),
    "claude notice": lambda home: (
        claude.Chat(home).user("go").record("system", subtype="novel", content=SAID)
    ),
    "cline": lambda home: cline.Chat(home).user("go").message("user", {"type": "novel", "body": SAID}),
    "copilot subject": lambda home: copilot.Chat(home).user("go").event("session.novel", content=SAID),
    "copilot subagent": lambda home: copilot.Chat(home).user("go").event("novel", "a", content=SAID),
    "droid": lambda home: droid.Chat(home).message("user", droid.say("go"), {"type": "novel", "body": SAID}),
    "goose": lambda home: goose.Chat(home).message("user", goose.say("go"), {"type": "novel", "body": SAID}),
    "kimi subject": lambda home: kimi.Wire(home).user("go").record("turn.novel", note=SAID),
    "codex record": lambda home: codex.Rollout(home).user("go").record("novel", note=SAID),
    "codex item": lambda home: codex.Rollout(home).user("go").completed("novel", text=SAID),
    "copilot": lambda home: copilot.Chat(home).user("go").event("novel", content=SAID),
    "grok": lambda home: grok.Chat(home, "a").user("go").update("novel", note=SAID),
    "kimi": lambda home: kimi.Wire(home).user("go").user(SAID, "novel"),
    "pi": lambda home: pi.Chat(home).user("go").entry("novel", content=SAID),
    "qwen": lambda home: qwen.Chat(home).user("go").user(SAID, provenance="novel"),
}


@pytest.mark.parametrize("where", UNKNOWN)
def test_text_of_an_unknown_type_is_found_but_is_no_prompt(home, where):
    UNKNOWN[where](home)
    read = only(where.split()[0])
    assert (read.texts("prompt"), read.texts("subagent")) == (["go"], [SAID])
    assert read.skipped


def test_a_new_notice_without_text_is_no_complaint(home):
    claude.Chat(home).user("go").record("attachment", attachment={"type": "novel", "count": 1})
    assert not only("claude").skipped
