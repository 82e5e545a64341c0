"""What a session says of itself: its model, its parent, its plan, and whether anybody typed in it."""

import json

import pytest

from ccfind.agents import load
from growing import Follower
from readers import find_sources, read_all, read_source
from stores import claude, codex, new_id, pi

PLAN = "# Plan: Faster carts\n\nCache the totals."
REMOTE = "https://example.com/a/shop.git"


def only(agent):
    (read,) = read_all(agent).values()
    return read


@pytest.mark.parametrize("marks", [{}, {"origin": {"kind": "auto-continuation"}, "promptSource": "system"}])
def test_a_plan_opens_a_claude_session_and_names_its_parent(home, marks):
    parent, asked = new_id(), f"Implement the following plan:\n\n{PLAN}"
    details = "If you need specific details from before exiting plan mode, read the full transcript at:"
    claude.Chat(home).user(f"{asked}\n\n{details} /p/{parent}.jsonl", planContent=PLAN, **marks)
    read = only("claude")
    assert (read.texts("prompt"), read.skipped) == ([asked], {})
    assert (read.facts.plan, read.facts.parent, read.facts.opening) == (PLAN, parent, "Faster carts")


@pytest.mark.parametrize(
    ("clients", "automated"),
    [
        ("cli", False),
        ("claude-desktop", False),
        ("sdk-cli sdk-cli", True),
        ("sdk-cli cli sdk-cli", False),
        ("sdk-ts", True),
        ("sdk-ts sdk-ts", False),
    ],
)
def test_a_claude_session_is_automated_until_a_person_types(home, clients, automated):
    chat = claude.Chat(home)
    for client in clients.split():
        chat.user("go", entrypoint=client).reply("Done.")
    assert only("claude").facts.automated is automated
    Follower("claude", chat.id).replay(chat.path)


def test_a_claude_fork_shares_its_first_record(home):
    original, other = claude.Chat(home).user("go"), claude.Chat(home).user("go")
    fork = claude.Chat(home).user("go", uuid=original.last_uuid, forkedFrom={"sessionId": original.id})
    for model in ("old", "new", "<synthetic>"):
        fork.record("assistant", message={"model": model, "content": "Yes."})
    facts = {id: read.facts for id, read in read_all("claude").items()}
    assert facts[fork.id].first_record == facts[original.id].first_record != facts[other.id].first_record
    assert (facts[fork.id].parent, facts[fork.id].model) == (original.id, "new")


def test_a_pi_fork_names_its_parent(home):
    original = pi.Chat(home).user("go")
    fork = pi.Chat(home, parentSession=str(original.path)).user("go")
    fork.message("assistant", content="Yes.", model="new")
    facts = read_all("pi")[fork.id].facts
    assert (facts.parent, facts.model) == (original.id, "new")


def test_a_headless_codex_session_that_is_resumed_by_hand(home):
    rollout = codex.Rollout(home, source="exec", forked_from_id="earlier", git={"repository_url": REMOTE})
    rollout.record("turn_context", model="old", approval_policy="never").user("go").reply("Done.")
    facts = only("codex").facts
    assert (facts.automated, facts.parent, facts.repository) == (True, "earlier", REMOTE)
    rollout.record("turn_context", model="unanswered", approval_policy="on-request").user("why?")
    facts = only("codex").facts
    assert (facts.automated, facts.model) == (False, "old")


def test_an_approved_plan_is_read_and_kept_with_its_codex_session(home):
    path = home / ".codex/attachments" / new_id() / "approved-plan.md"
    path.parent.mkdir(parents=True)
    path.write_text(PLAN)
    codex.Rollout(home).user(f"Read /old/home/attachments/{path.parent.name}/{path.name} and implement it.")
    read = only("codex")
    assert (read.texts("subagent"), read.facts.plan, read.facts.opening) == ([PLAN], PLAN, "Faster carts")
    assert str(path) in load("codex").holdings(read.source).shared
    path.unlink()
    assert (len(only("codex").messages), only("codex").facts.plan) == (1, None)


def reviewer(home, parent, **header):
    return codex.Rollout(home, source={"subagent": "review"}, parent_thread_id=parent, **header)


@pytest.mark.parametrize("verdict", ["Sound.", json.dumps({"overall_explanation": "Sound."})])
def test_a_review_is_shown_once(home, verdict):
    parent = codex.Rollout(home, source="exec").completed("EnteredReviewMode").user("Review it")
    child = (
        reviewer(home, parent.id, start_ms=parent.clock).user("Review it").reply("Looking.").reply(verdict)
    )
    follower = Follower("codex", parent.id)
    follower.catch_up()
    parent.clock = child.clock
    parent.completed("ExitedReviewMode").reply("Sound.").event("task_complete")
    assert follower.catch_up() == ["Review it", "Looking.", "Sound."]
    assert (only("codex").skipped, follower.facts.automated) == ({}, True)


def test_a_review_that_is_stored_alone_is_automated_and_not_lost(home):
    child = reviewer(home, "never-stored").user("Review it").reply("Sound.")
    read = read_source("codex", find_sources("codex")["never-stored"])
    assert (read.facts.automated, read.facts.lost, read.resume[-1]) == (True, False, child.id)


@pytest.mark.parametrize("boundary", ["turn id", "handover", "none"])
def test_a_subagent_does_not_repeat_its_parents_history(home, boundary):
    def first_turn(rollout):
        rollout.event("task_started", turn_id="0199c0dd-0000-7000-8000-000000000000")
        return rollout.user("go").reply("On it.")

    parent = first_turn(codex.Rollout(home))
    child = parent.child(codex.thread_id(2), forked_from_id=parent.id).record("session_meta", id=parent.id)
    first_turn(child)
    if boundary == "turn id":
        child.event("task_started", turn_id="0199c0df-0000-7000-8000-000000000000")
    elif boundary == "handover":
        child.result("You are the newly spawned agent.", "c")
    child.user("survey").reply("Seen.")
    assert [message.text for message in only("codex").messages] == ["go", "On it.", "survey", "Seen."]
