"""The file of an approved plan, which the session that implements it only names."""

import os
import re
from contextlib import suppress

from ccfind.model import leaves
from ccfind.reading.files import BadFile, is_inside, mentions, read_text, reason_for
from ccfind.reading.lines import Reading
from ccfind.reading.values import obj

NAME = "approved-plan.md"
NAMED = r"attachments[/\\]+([\w-]+)[/\\]+approved-plan\.md"


def read_plan(root: str, sent: str, reading: Reading) -> str:
    """The text of the plan that a prompt names; empty if it names none, or the file is gone."""
    path = _path_in(root, sent)
    try:
        return read_text(path).strip() if path else ""
    except FileNotFoundError:
        return ""
    except (OSError, BadFile) as error:
        reading.skip(path, reason_for(error))
        return ""


def plan_files(root: str, rollout: str) -> set[str]:
    """The plans that the prompts of a rollout name."""
    found = set()
    with suppress(BadFile, FileNotFoundError):
        for record in Reading().records(rollout) if mentions(rollout, NAME.encode()) else ():
            payload = obj(record, "payload")
            is_event = (
                obj(payload, "item").get("type") == "UserMessage" or payload.get("type") == "user_message"
            )
            if is_event or payload.get("role") == "user":
                found.add(_path_in(root, leaves(payload)))
    return found - {""}


def _path_in(root: str, sent: str) -> str:
    # The recorded path is stale once a home has moved, and not to be trusted anyway: take its end.
    named = re.search(NAMED, sent) if NAME in sent else None
    path = os.path.join(root, "attachments", named[1], NAME) if named else ""
    return path if path and is_inside(path, root) else ""
