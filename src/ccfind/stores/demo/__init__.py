"""A made-up history, written out in the agents' own formats so that the real readers read it."""

import json
import os
import re
import shutil
import tempfile
import time
import tomllib
import uuid
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

Json = dict[str, Any]
PROJECTS = "/home/demo/src"
FRESH_SECONDS = 3600  # after this its "5m ago" would no longer be true
STEP_SECONDS = 20


def home(folder: str) -> str:
    """Return a home below `folder` that holds the demo's stores."""
    path = os.path.join(folder, "home")
    if os.path.isdir(path) and os.path.getmtime(path) > max(time.time() - FRESH_SECONDS, _midnight()):
        return path
    for private in (os.path.dirname(folder), folder):
        os.makedirs(private, 0o700, exist_ok=True)
    with open(os.path.join(os.path.dirname(__file__), "history.toml"), "rb") as file:
        sessions = tomllib.load(file)["session"]
    draft = tempfile.mkdtemp(dir=folder)
    try:
        write_history(draft, sessions)
    except OSError as error:  # on a full disk, it names no file
        shutil.rmtree(draft, ignore_errors=True)
        raise OSError(error.errno, error.strerror, path) from None
    shutil.rmtree(path, ignore_errors=True)
    with suppress(OSError):  # another call got there first
        os.rename(draft, path)
    shutil.rmtree(draft, ignore_errors=True)
    return path


def native_id(name: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, name))


def write_history(home: str, sessions: list[Json]) -> None:
    for session in sessions:
        id, cwd = native_id(session["id"]), f"{PROJECTS}/{session['project']}"
        times = _times(session["hours_ago"], len(session["messages"]))
        steps = [(_iso(when), _in(cwd, step)) for when, step in zip(times, session["messages"], strict=True)]
        for name, record in FORMATS[session.get("agent", "claude")](id, cwd, session, steps):
            path = os.path.join(home, *name.split("/"))
            for depth in range(1, name.count("/") + 1):
                os.makedirs(os.path.join(home, *name.split("/")[:depth]), 0o700, exist_ok=True)
            with open(path, "a", encoding="utf-8", opener=lambda p, flags: os.open(p, flags, 0o600)) as file:
                file.write(json.dumps(record, ensure_ascii=False) + "\n")


def _times(hours_ago: float, count: int) -> list[float]:
    """Return the times of a demo session's messages.

    A session less than an hour old stays within today, even just after midnight, so `digest` shows it.
    """
    now = time.time()
    start, step = now - hours_ago * 3600 - STEP_SECONDS * count, float(STEP_SECONDS)
    if hours_ago < 1 and start < (midnight := _midnight()):
        start, step = midnight, min(step, max(now - midnight, 1) / count)
    return [start + step * n for n in range(count)]


def _midnight() -> float:
    return datetime.now().replace(hour=0, minute=0, second=0, microsecond=0).timestamp()


def _iso(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="milliseconds")


def _in(cwd: str, step: Json) -> Json:
    path = step.get("input", {}).get("file_path")
    return step | {"input": step["input"] | {"file_path": f"{cwd}/{path}"}} if path else step


def _claude(id: str, cwd: str, session: Json, steps: list[tuple[str, Json]]) -> Iterator[tuple[str, Json]]:
    path = f".claude/projects/{re.sub('[^A-Za-z0-9]', '-', cwd)}/{id}.jsonl"
    if "title" in session:
        yield path, {"type": "ai-title", "aiTitle": session["title"]}
    for when, step in steps:
        turns: list[tuple[str, object]] = [
            (role, step[role]) for role in ("user", "assistant") if role in step
        ]
        if "tool" in step:
            call = {"type": "tool_use", "id": when, "name": step["tool"], "input": step["input"]}
            result = {"type": "tool_result", "tool_use_id": when, "content": step.get("output", "")}
            turns += [("assistant", [call]), ("user", [result])]
        place = {"timestamp": when, "cwd": cwd, "gitBranch": session.get("branch", "main")}
        for role, content in turns:
            yield path, {"type": role, "message": {"role": role, "content": content}, **place}


def _codex(id: str, cwd: str, session: Json, steps: list[tuple[str, Json]]) -> Iterator[tuple[str, Json]]:
    began = steps[0][0]
    path = f".codex/sessions/{began[:10].replace('-', '/')}/rollout-{began[:19].replace(':', '-')}-{id}.jsonl"
    meta = {"id": id, "timestamp": began, "cwd": cwd, "git": {"branch": session.get("branch", "main")}}
    yield path, {"timestamp": began, "type": "session_meta", "payload": meta}
    if "title" in session:
        yield ".codex/session_index.jsonl", {"id": id, "thread_name": session["title"]}
    for when, step in steps:
        if "tool" in step:
            call = {"type": "function_call", "name": step["tool"], "arguments": json.dumps(step["input"])}
            for payload in (call, {"type": "function_call_output", "output": step.get("output", "")}):
                yield (
                    path,
                    {"timestamp": when, "type": "response_item", "payload": payload | {"call_id": when}},
                )
        else:
            kind = "user_message" if "user" in step else "agent_message"
            payload = {"type": kind, "message": step.get("user") or step["assistant"]}
            yield path, {"timestamp": when, "type": "event_msg", "payload": payload}


FORMATS = {"claude": _claude, "codex": _codex}
