"""Telling what a person typed from what Codex's clients put around it."""

import re

PLAN = "A previous agent produced the plan below"
INJECTED = (
    "<environment_context>", "<user_instructions>", "# AGENTS.md instructions", "<turn_aborted>",
    "<user_shell_command>", "<subagent_notification>", "<codex_internal_context", "<recommended_plugins>",
    "<skill>", "<image ", "<image>", "</image>",
)  # fmt: skip
REQUEST = r"(?m)^## My request(?: for Codex)?:"
COMMENTS = r"(?m)^# Diff comments:"
COMMENT = r"(?m)^## (?:User )?Comment \d+[ \t]*\r?$"
NEXT_SECTION = r"(?m)^# \S.*:[ \t]*\r?$"


def typed_part(sent: str) -> str:
    """An editor's context ends in a heading. Of what comes before that, only review comments were typed."""
    *context, request = re.split(REQUEST, sent, maxsplit=1)
    if not context and re.match(COMMENTS, sent.lstrip()):
        context, request = [sent], ""
    reviews = re.split(COMMENTS, "".join(context), maxsplit=1)[1:]
    comments = [_comment(block) for review in reviews for block in re.split(COMMENT, review)[1:]]
    return "\n\n".join(filter(None, [*comments, request.strip()]))


def _comment(block: str) -> str:
    """The lines of a quoted hunk are marked or fenced, so the first bare `Comment:` is the field."""
    fields = re.split(r"(?m)^Comment:", re.sub(r"(?ms)^Diff hunk:\s*```.*?^```", "", block), maxsplit=1)
    return re.split(NEXT_SECTION, fields[1], maxsplit=1)[0].strip() if len(fields) > 1 else ""
