"""Telling what a person typed from what Codex's clients put around it."""

import re

from ccfind.reading.messages import tagged
from ccfind.reading.values import embedded, items, obj, objects, prose, text

PLAN = "A previous agent produced the plan below"
INJECTED = (
    "<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>",
    "<user_shell_command>", "<subagent_notification>", "<codex_internal_context", "<recommended_plugins>",
    "<skill>", "<image ", "<image>", "</image>",
)  # fmt: skip
REQUEST = r"(?m)^## My request(?: for Codex)?:"
COMMENTS = r"(?m)^# \w+ comments:"  # on a diff, on a page in the browser, and the like
COMMENT = r"(?m)^## (?:User )?Comment \d+[ \t]*\r?$"
NEXT_SECTION = r"(?m)^# \S.*:[ \t]*\r?$"
CAPTION = r"(?m)The next image [^\n]*\bComment \d+[^\n]*$"
ANNOTATIONS = "# Response annotations:"
QUESTION_REPLY = "send_user_message_question_reply"
HEARTBEAT = r"(?s)\s*<heartbeat>.*</heartbeat>\s*"
AUTOMATION = r"Automation: .*\nAutomation ID: "


def typed_part(sent: str) -> str:
    """The request that ends a client's context, after the comments that the person made in that context."""
    *before, request = re.split(REQUEST, sent, maxsplit=1)
    context = "".join(before)
    if not before and (re.match(COMMENTS, sent.lstrip()) or sent.lstrip().startswith(ANNOTATIONS)):
        context, request = sent, ""
    reviews = re.split(COMMENTS, re.sub(CAPTION, "", context), maxsplit=1)[1:]
    comments = [_comment(block) for review in reviews for block in re.split(COMMENT, review)[1:]]
    if comments:
        request = re.sub(CAPTION, "", request)
    typed = "\n\n".join(
        filter(None, [*_annotations(context), *comments, _with_bare_answers(request.strip())])
    )
    return typed if typed or before else sent.strip()


def heartbeat_instructions(sent: str) -> str | None:
    """Return what a scheduled run was told to do, or None if the message is not the start of such a run."""
    if not re.fullmatch(HEARTBEAT, sent):
        return None
    return tagged("instructions", sent) or re.sub(r"</?\w+>", "", sent).strip()


def _comment(block: str) -> str:
    """The typed text of one comment. A quoted hunk is fenced, so the first bare `Comment:` is the field."""
    fields = re.split(r"(?m)^Comment:", re.sub(r"(?ms)^Diff hunk:\s*```.*?^```", "", block), maxsplit=1)
    return re.split(NEXT_SECTION, fields[1], maxsplit=1)[0].strip() if len(fields) > 1 else ""


def _annotations(context: str) -> list[str]:
    """The comments on selected parts of an earlier reply."""
    listed = tagged("response-annotations", context)
    decoded = embedded(listed) if listed else []
    if not isinstance(decoded, list):
        return [prose(decoded)]
    return [text(item.get("annotation")).strip() for item in objects(decoded)]


def _with_bare_answers(request: str) -> str:
    """Replace the envelope around the answers to Codex's questions by the answers."""
    if not request.startswith(f"<{QUESTION_REPLY}>"):
        return request
    decoded = embedded(tagged(QUESTION_REPLY, request))
    given = [obj(item).get("answer") for item in items(decoded) or [decoded]]
    answers = [text(each).strip() for answer in given for each in items(answer) or [answer]]
    if all(answer is None for answer in given):
        return request
    after = request.rpartition(f"</{QUESTION_REPLY}>")[2].strip()
    return "\n\n".join(filter(None, [*answers, after]))
