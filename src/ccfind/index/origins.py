"""What a session's messages say about where its work came from, in a form small enough for the catalog."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from ccfind.model import Message

IMPLEMENT = "Implement the following plan:"
AFTER_PLAN = "If you need specific details from before exiting plan mode"
PROPOSED = r"(?s)<proposed_plan>(.*?)(?:</proposed_plan>|\Z)"
PLAN_FILE = r"[/\\]plans[/\\][^/\\]+\.md$"
SHORTEST_PLAN = 30  # characters; two sessions may have a shorter one in common by chance
BRIEF_FILE = r"ccfind-briefs[\w-]*[/\\]+([0-9a-f]{8})[/\\]+brief\.md"
BRIEF_MARK = "made by ccfind so that the work can be carried on"
BRIEF_KEY = r"(?m)^[ \t]*ccfind show ([0-9a-z]{7,10}) "


class Origin(NamedTuple):
    """The evidence that may link a session to others."""

    key: str
    agent: str
    id: str
    created_ms: int
    updated_ms: int
    listed: bool
    parent: str | None
    first_record: str | None
    implements: str | None  # the digest of the plan that it was opened with
    proposes: str | None  # the digests of the plans that it wrote, with spaces between them
    handed_from: str | None  # the key in the brief that it was opened with, or the name of that file's folder


def plan_digest(plan: str) -> str | None:
    """Return what identifies a plan however it is wrapped, or None if it is too short to be evidence."""
    letters = "".join(plan.partition(AFTER_PLAN)[0].split())
    if len(letters) < SHORTEST_PLAN:
        return None
    from hashlib import blake2b

    return blake2b(letters.encode(errors="replace"), digest_size=8).hexdigest()


def plans_in(message: Message) -> Iterator[str]:
    """Yield the texts in a message of the agent's that may be plans."""
    if message.kind == "reply":
        if "<proposed_plan>" in message.text:
            yield from re.findall(PROPOSED, message.text)
        elif message.text.startswith("#"):
            yield message.text
    for call in message.tool_calls:
        if not isinstance(call.input, dict):
            continue
        plan = call.input.get("plan")
        if call.action == "edit" and any(re.search(PLAN_FILE, file.path) for file in call.files):
            plan = call.input.get("content")
        if isinstance(plan, str):
            yield plan


def implemented_plan(prompt: str) -> str | None:
    """Return the digest of the plan that a first prompt hands over."""
    return plan_digest(prompt.removeprefix(IMPLEMENT)) if prompt.startswith(IMPLEMENT) else None


def brief_source(prompt: str) -> str | None:
    """Return the key in the brief that a first prompt holds, or the folder of the brief that it names."""
    if BRIEF_MARK in prompt and (keys := re.findall(BRIEF_KEY, prompt)):
        return str(keys[-1])
    named = re.search(BRIEF_FILE, prompt) if "ccfind-briefs" in prompt else None
    return named[1] if named else None
