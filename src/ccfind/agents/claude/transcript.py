"""The records of one Claude Code transcript, as messages."""

import os
import re
from collections import deque
from collections.abc import Iterator

from ccfind.agents.claude import typed
from ccfind.agents.claude.queue import Queue
from ccfind.agents.claude.tools import PULL_REQUEST, TOOLS
from ccfind.model import Message
from ccfind.reading.events import Event, Facts, ToolOutput
from ccfind.reading.files import BadFile, is_inside, is_slug_of, read_text, reason_for
from ccfind.reading.lines import Reading
from ccfind.reading.messages import (
    as_subagent,
    failure,
    plan_title,
    prompt,
    record_id,
    reply,
    summary,
    untyped,
)
from ccfind.reading.scan import Scan
from ccfind.reading.values import Json, content_text, obj, text, unix_ms

# Nine tenths of a new transcript. A line that starts any other way is decoded, and ignored then.
BULK = (b'{"type":"api-request', b'{"type":"file-history-')
SILENT = frozenset({
    "agent-color", "agent-name", "agent-setting", "api-request", "api-request-blob", "api-request-route",
    "api-request-shape", "atis-latch", "bridge-session", "call-started", "cost-state", "file-history-delta",
    "file-history-snapshot", "frame-link", "last-prompt", "mode", "progress", "tag", "tools-used",
    "worktree-state",
})  # fmt: skip
# Context for the model, and notices of the client.
ATTACHMENTS = frozenset({
    "agent_listing_delta", "agent_mention", "already_read_file", "auto_mode", "auto_mode_exit", "budget_usd",
    "command_permissions", "compact_file_reference", "companion_intro", "critical_system_reminder", "date",
    "date_change", "deferred_tools_delta", "diagnostics", "directory", "dynamic_skill", "edited_text_file",
    "environment", "file", "goal_status", "hook_additional_context", "hook_blocking_error", "hook_cancelled",
    "hook_error_during_execution", "hook_non_blocking_error", "hook_permission_decision",
    "hook_stopped_continuation", "hook_success", "hook_system_message", "invoked_skills", "max_turns_reached",
    "mcp_instructions_delta", "model", "nested_memory", "opened_file_in_ide", "output_style",
    "plan_file_reference", "plan_mode", "plan_mode_exit", "plan_mode_reentry", "prompt_snapshot",
    "remote_session_change", "selected_lines_in_ide", "session_context", "skill_listing", "task_reminder",
    "task_status", "todo", "todo_reminder", "token_usage", "total_tokens_reminder", "ultra_effort_enter",
    "ultrathink_effort",
})  # fmt: skip
NOTICES = frozenset({
    "api_error", "bridge_status", "compact_boundary", "informational", "microcompact_boundary",
    "model_refusal_fallback", "stop_hook_summary", "turn_duration",
})  # fmt: skip
# With one of these origins, a record that is marked `isMeta` is only context for the model.
PLAIN_ORIGINS = ("human", "peer", "task-notification", "coordinator")
ORIGINS = (*PLAIN_ORIGINS, "channel", "auto-continuation")
BLOCKS = (
    "text", "tool_use", "tool_result", "thinking", "redacted_thinking", "image", "document", "fallback",
    "server_tool_use", "web_search_tool_result", "advisor_tool_result",
)  # fmt: skip
HEADLESS = ("sdk-cli", "mcp", "claude-code-github-action")
SDKS = ("sdk-ts", "sdk-py")
TITLE_KEYS = {"custom-title": "customTitle", "ai-title": "aiTitle"}
SPILLED_PATH = r"Full output saved to: (.+)"
ANCHOR_LENGTH = 13  # the first 48 random bits of a UUID
ANCHOR_LIMIT = 50_000
DESKTOP = ("claude-desktop", "local-agent")  # the second is Cowork
AROUND_SUMMARY = (  # what the client says to its own model
    r"(?s)\AThis session is being continued[^\n]*\s*(?:<system-reminder>.*?</system-reminder>)?"
    r"|\n(?:If you need specific details from before|(?:Please c|C)ontinue the conversation from).*"
)


class ClaudeTranscript:
    def __init__(self, path: str, side_folder: str, reading: Reading, subagent: bool = False) -> None:
        self.path, self.side_folder, self.reading, self.subagent = path, side_folder, reading, subagent
        self.seen: Json = {} if subagent else reading.state  # what the facts are made of, once all is read
        self.queue = Queue(path, Reading() if subagent else reading, typed.is_prompt)
        self.anchors = deque[object](maxlen=ANCHOR_LIMIT)

    def events(self, is_timed: bool = True) -> Iterator[tuple[int, Event]]:
        """Yield each event with a time to merge it by. This loop is most of the cost of reading."""
        clock, place = 0, None
        for record in self.reading.follow(self.path, BULK):
            kind = record.get("type")
            if "first record" not in self.seen and kind in ("user", "assistant"):
                self._note_first(record)
            if kind == "assistant":
                events = self._assistant(record)
            elif kind == "user":
                events = self._user(record)
            elif kind == "progress":
                continue
            else:
                events = list(self._other(kind, record))
            is_aside = not self.subagent and record.get("isSidechain") is True
            if self.subagent or is_aside:
                events = list(as_subagent(events))
            if "cwd" in record and not is_aside:
                self.anchors.append(record.get("uuid"))
                here = (record["cwd"], record.get("gitBranch"), record.get("entrypoint"))
                if here != place:
                    place = here
                    self._note_place(record)
            if is_timed:
                clock = max(clock, unix_ms(record.get("timestamp")) or 0)
            record.clear()  # a huge line need not stay in memory beside the text taken from it
            for event in events:
                yield clock, event

    def facts(self, renamed: str = "") -> Facts:
        """The session's facts, once `events` has ended. `renamed` is a title from outside the transcript."""
        seen, branches = self.seen, self.seen.get("branches", {})
        # `cwd` follows the agent's shell, and is stale in a transcript that was moved by hand.
        project = os.path.basename(os.path.dirname(self.side_folder))
        filed = [folder for folder in branches if is_slug_of(folder, project)]
        cwd = seen.get("relocated") or next(iter(filed or branches), "")
        title = seen.get("custom-title") or renamed or seen.get("ai-title", "")
        anchors = [f"{id[:ANCHOR_LENGTH]} " for id in self.anchors if type(id) is str and not title]
        return Facts(
            title=title,
            opening=seen.get("opening"),
            cwd=cwd,
            branch=branches.get(cwd, ""),
            yolo=seen.get("yolo"),
            desktop=seen.get("desktop"),
            successor=self._successor(),
            labels=seen.get("labels"),
            anchors="".join(anchors),
            model=seen.get("model"),
            automated=seen.get("automated"),
            parent=seen.get("parent"),
            first_record=seen.get("first record"),
        )

    def _assistant(self, record: Json) -> list[Event]:
        message = record.get("message")
        if type(message) is not dict or message.get("model") == "<synthetic>":
            return []
        said, uses = _text_and_blocks(message.get("content"), "tool_use")
        unknown = self._unknown_blocks(message)
        if not (said or uses):
            return unknown
        self.seen["continued-in"] = ""
        if not record.get("isSidechain") and (model := text(message.get("model"))):
            self.seen["model"] = model
        if self.queue.sent:
            self.queue.answered()
        calls = [TOOLS.call(use.get("name"), use.get("input"), use.get("id")) for use in uses]
        return [reply(said, unix_ms(record.get("timestamp")), calls), *unknown]

    def _unknown_blocks(self, message: object) -> list[Event]:
        found: list[Event] = []
        content = message.get("content") if type(message) is dict else None
        for block in content if type(content) is list else ():
            if type(block) is dict and block.get("type") not in BLOCKS:
                found += self.reading.unknown(self.path, block.get("type"), (), block, "part")
        return found

    def _user(self, record: Json) -> list[Event]:
        message = record.get("message")
        content, results = _text_and_blocks(
            message.get("content") if type(message) is dict else "", "tool_result"
        )
        events = self._unknown_blocks(message)
        for result in results:
            id, output = text(result.get("tool_use_id")), content_text(result.get("content"))
            details = record.get("toolUseResult")
            if output.startswith("<persisted-output>"):
                output = self._spilled(output, obj(details)) or output
            if type(details) is dict and "gitOperation" in details:
                output = _with_git_facts(output, obj(details["gitOperation"]))
            if result.get("is_error"):
                output, status, words = failure(output, typed.REFUSAL)
                events += [ToolOutput(id, output, status), prompt(words, unix_ms(record.get("timestamp")))]
            elif type(details) is dict and "answers" in details and (answers := typed.own_answers(details)):
                self.seen["automated"] = False
                events.append(ToolOutput(id, typed.without_answers(output, answers)))
                events.append(prompt("\n\n".join(answers), unix_ms(record.get("timestamp"))))
            else:
                events.append(ToolOutput(id, output))
        if record.get("isCompactSummary"):
            events.append(summary(re.sub(AROUND_SUMMARY, "", content)))
        elif content and not _is_only_context(record, content):
            events += self._sent(content, record, unix_ms(record.get("timestamp")))
            self.queue.delivered()
        return events

    def _other(self, kind: object, record: Json) -> Iterator[Event]:
        match kind:
            case "attachment":
                queued = obj(record.get("attachment"))
                if queued.get("type") == "queued_command":
                    content, time = content_text(queued.get("prompt")), unix_ms(record.get("timestamp"))
                    mode = queued.get("commandMode", "prompt")
                    if mode == "prompt":
                        yield from self._sent(content, record | queued, time, attached=True)
                    else:
                        known = ("task-notification", "bash")
                        yield from self.reading.unknown(self.path, mode, known, content, "message")
                        yield from typed.reports(typed.unwrapped(content), time)
                else:
                    yield from self.reading.unknown_text(
                        self.path, queued.get("type"), ATTACHMENTS, queued, "attachment"
                    )
            case "system" if record.get("subtype") == "away_summary":
                yield summary(text(record.get("content")).partition("(disable recaps")[0], is_recap=True)
            case "system" if record.get("subtype") != "local_command":
                yield from self.reading.unknown_text(
                    self.path, record.get("subtype"), NOTICES, record, "notice"
                )
            case "system":
                content = text(record.get("content"))
                if content.startswith("<command-"):
                    yield from typed.events_in(content, unix_ms(record.get("timestamp")))
            case "queue-operation":
                for content in self.queue.operate(record):
                    yield prompt(typed.unwrapped(content), unix_ms(record.get("timestamp")))
            case "pr-link":  # written again and again, also on leaving: its time is no sign of work
                url, linked = text(record.get("prUrl")), self.seen.setdefault("pull requests", [])
                if url and url not in linked and "branches" in self.seen:
                    linked.append(url)
                    yield reply("", None, [TOOLS.call(PULL_REQUEST, {"url": url})])
            case _:
                if not self._note_fact(text(kind), record):
                    yield from self.reading.unknown(self.path, kind, SILENT, record)

    def _sent(self, content: str, marks: Json, time: int | None, attached: bool = False) -> Iterator[Event]:
        """The events of a message in the person's name. The desktop app marks notices as it does prompts."""
        source, origin = marks.get("promptSource"), obj(marks, "origin").get("kind", "human")
        self.reading.expect(self.path, origin, ORIGINS, "message")
        bare = typed.unwrapped(content)
        is_typed = source in ("typed", "queued") or origin == "channel"
        opens_plan = origin == "auto-continuation" and ("planContent" in marks or bare.startswith(typed.PLAN))
        if "-notification>" in content and not is_typed:
            yield from typed.reports(bare, time)
        if not is_typed and (task := typed.scheduled_task(bare)):
            name, instructions = task
            self.seen.setdefault("opening", name or instructions)
            self.seen.setdefault("automated", True)
            yield untyped(instructions, time)
        elif origin == "peer":
            yield from typed.peer_message(content, time)
        elif (
            origin == "channel" or opens_plan or (source != "system" and (origin == "human" or self.subagent))
        ):
            self._note_fact("permission-mode", marks)
            for event in typed.events_in(bare, time, is_typed):
                if not isinstance(event, Message) or event.kind not in ("prompt", "command"):
                    yield event
                elif event.kind == "command":
                    if marks.get("entrypoint") in HEADLESS:
                        self.seen.setdefault("automated", True)
                    yield event
                elif event.text and self.queue.is_new(content.strip(), attached):
                    self._note_sender(marks, is_typed)
                    if "opening" not in self.seen:
                        yield from self._opening(event.text, content, marks)
                    self.seen["continued-in"] = ""
                    yield event
        elif origin not in PLAIN_ORIGINS:
            yield untyped(bare, time)

    def _opening(self, asked: str, content: str, marks: Json) -> Iterator[Facts]:
        """Note the first prompt. If it hands over a plan, the plan names the session and its parent."""
        plan = text(marks.get("planContent")).strip()
        if not plan and asked.startswith(typed.PLAN):
            plan = asked.removeprefix(typed.PLAN).strip()
        self.seen["opening"] = plan_title(plan)
        if plan:
            if planned_in := re.search(typed.PLANNED_IN, content):
                self.seen.setdefault("parent", planned_in[1])
            yield Facts(plan=plan)

    def _note_sender(self, marks: Json, is_typed: bool) -> None:
        """Note whether a person sent a prompt. One who did makes the whole session theirs."""
        if marks.get("isSidechain") is True:
            return
        client = marks.get("entrypoint")
        is_person = is_typed or obj(marks, "origin").get("kind") == "human"
        # A script gives the SDK one task. A second prompt comes from a front end in which a person types.
        is_script = client in HEADLESS or (client in SDKS and "automated" not in self.seen)
        if is_script and not is_person:
            self.seen.setdefault("automated", True)
        else:
            self.seen["automated"] = False

    def _note_first(self, record: Json) -> None:
        """Note the first message, which a fork copies from its parent."""
        if record.get("isSidechain") is True:
            return
        self.seen["first record"] = record_id(record.get("uuid"), record.get("timestamp"))
        parent = text(obj(record, "forkedFrom").get("sessionId"))
        if parent and parent != os.path.basename(self.side_folder):
            self.seen["parent"] = parent

    def _spilled(self, preview: str, result: Json) -> str | None:
        # The recorded path is stale once a home has moved, and not to be trusted anyway: take its name.
        named = re.search(SPILLED_PATH, preview)
        recorded = text(result.get("persistedOutputPath")) or (named[1] if named else "")
        path = os.path.join(self.side_folder, "tool-results", re.split(r"[/\\]", recorded.strip())[-1])
        try:
            if is_inside(path, self.side_folder):
                return read_text(path)
        except (OSError, BadFile) as error:
            self.reading.skip(path, reason_for(error))
        return text(result.get("stdout"))

    def _note_place(self, record: Json) -> None:
        cwd, branch = text(record["cwd"]), record.get("gitBranch")
        if client := text(record.get("entrypoint")):
            first = self.seen.setdefault("client", client)
            self.seen["desktop"] = first.startswith(DESKTOP) or client.startswith(DESKTOP)
        if cwd:
            branches = self.seen.setdefault("branches", {})
            named = branch if isinstance(branch, str) else branches.get(cwd, "")
            branches[cwd] = "" if named == "HEAD" else named

    def _note_fact(self, kind: str, record: Json) -> bool:
        """Take a fact from a record. Return whether this kind of record holds one."""
        if kind in TITLE_KEYS:
            self.seen[kind] = text(record.get(TITLE_KEYS[kind])).strip()
        elif kind == "summary":
            if (leaf := text(record.get("leafUuid"))) and (title := text(record.get("summary"))):
                self.seen.setdefault("labels", {})[leaf[:ANCHOR_LENGTH]] = title
        elif kind == "relocated":
            self.seen[kind] = text(record.get("relocatedCwd")) or self.seen.get(kind)
        elif kind == "continued-in":
            self.seen[kind] = text(record.get("continuedInSessionId"))
        elif kind == "permission-mode":
            if mode := text(record.get("permissionMode")):
                self.seen["yolo"] = mode == "bypassPermissions"
        else:
            return False
        return True

    def _successor(self) -> str:
        """The transcript that the session went on in. Backgrounding copies it, perhaps to another project."""
        id = self.seen.get("continued-in", "")
        if not re.fullmatch(r"[\w-]+", id) or id == os.path.basename(self.side_folder):
            return ""
        own = os.path.dirname(self.path)
        paths = [
            os.path.join(folder, f"{id}.jsonl") for folder in (own, *Scan(own).folders(os.path.dirname(own)))
        ]
        return next(filter(os.path.exists, paths), paths[0])


def _is_only_context(record: Json, content: str) -> bool:
    """Return whether the client added a user record for its model.

    It marks a channel's messages the same way.
    """
    if not record.get("isMeta") or content.startswith(typed.ENVELOPES):
        return False
    return obj(record, "origin").get("kind", "human") in PLAIN_ORIGINS


def _text_and_blocks(content: object, kind: str) -> tuple[str, list[Json]]:
    if type(content) is not list:
        return text(content), []
    if len(content) == 1 and type(content[0]) is dict:  # nearly always
        only = content[0].get("type")
        return text(content[0].get("text")) if only == "text" else "", content if only == kind else []
    blocks = [block for block in content if type(block) is dict and block.get("type") == kind]
    if kind == "tool_result":
        content = [block for block in content if not typed.is_added(content_text([block]))]
    return content_text(content), blocks


def _with_git_facts(output: str, operation: Json) -> str:
    """Add to a command's output the commit and pull request that the client noted, if they are missing."""
    sha, url = text(obj(operation, "commit").get("sha")), text(obj(operation, "pr").get("url"))
    if sha and f" {sha}]" not in output:
        output += f"\n[committed {sha}]"  # in the form of git's own line
    return (output if url in output else f"{output}\n{url}").lstrip("\n")
