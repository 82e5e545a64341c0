"""The text of `doctor`."""

from collections.abc import Iterator
from typing import Any

from ccfind.render.charts import size
from ccfind.render.rows import json_line
from ccfind.render.text import BOLD, DIM, RED, YELLOW, Paint, counted, one_line
from ccfind.resume.status import SOON_DAYS

Report = dict[str, Any]
MOST_SKIPPED = 10
ADVICE = {
    "not asked": "not read until you run `ccfind config`",
    "declined": "not read: you declined; `ccfind config` asks again",
    "disabled": "disabled; `ccfind config --enable` undoes that",
}


def lines(report: Report, paint: Paint) -> Iterator[str]:
    if report["workspace"]:
        only = f"Only the sessions of {report['workspace'][0]} are counted; --all counts every workspace's."
        yield paint(one_line(only), YELLOW)
    for agent in report["agents"]:
        is_there = agent["kept"] or any(folder["exists"] for folder in agent["folders"])
        found = counted(agent["sessions"], "session") if is_there else "no store"
        yield paint(f"{agent['agent']}: {found}", BOLD if is_there else DIM)
        yield from (f"  {paint(one_line(line), style)}" for line, style in _agent_lines(agent))
    tool, index, chosen = report["fzf"], report["index"], report["settings"]
    values = {name: chosen[name] for name in chosen if name not in ("path", "exists")}
    facts = {
        "fzf": f"{tool['version']} ({tool['path']})" if tool["path"] else tool["error"],
        "clipboard": ", ".join(report["clipboard"]),
        "index": f"{index['path']}: {size(index['bytes'])}, {_progress(index)}",
        "vectors": report["vectors"] or "none; `ccfind index --semantic` turns search by meaning on",
        "archive": _archive(report["archive"], chosen["keep"]) if report["archive"] else "none",
        "settings": chosen["path"] + ("" if chosen["exists"] else " (not there: the defaults apply)"),
    }
    yield from ("", *(f"{paint(name + ':', BOLD)} {one_line(fact)}" for name, fact in facts.items()))
    yield from (f"  {name} = {json_line(value)}" for name, value in values.items() if value not in (None, {}))
    damaged = report["archive"]["damaged"] if report["archive"] else []
    for item in damaged:
        who = f"{item['key']} ({item['agent']}) in " if item["key"] else ""
        yield paint(one_line(f"{who}{item['path']}: {item['reason']}"), RED)
    if any(item["reason"].startswith("damaged") for item in damaged):
        yield paint("`ccfind keep --verify` copies again what an agent still has", YELLOW)


def _progress(index: Report) -> str:
    if index["fault"]:
        return f"cannot be written: {index['fault']}"
    state = f"{counted(index['waiting'], 'session')} to go" if index["waiting"] else "up to date"
    return f"{state}, being built" if index["building"] else state


def _archive(archive: Report, keeps: bool | None) -> str:
    state = {
        True: "keeping is on",
        False: "keeping is off; `ccfind config --keep` turns it on",
        None: "keeping what an agent deletes by default; `ccfind config --keep` keeps all",
    }[keeps]
    held = f"{counted(archive['sessions'], 'session')}, {size(archive['bytes'])}"
    return f"{archive['path']}: {held}; {state}" if archive["sessions"] else f"empty; {state}"


def _agent_lines(agent: Report) -> Iterator[tuple[str, str]]:
    for folder in agent["folders"]:
        if not folder["exists"]:
            yield f"{folder['path']}: not there", DIM
        elif folder["access"] != "allowed":
            yield f"{folder['path']}: {ADVICE[folder['access']]}", YELLOW
        elif folder["not_understood"]:
            yield f"{folder['path']}: has files, but nothing in them was understood; a new format?", RED
        else:
            yield f"{folder['path']}: {folder['sessions']}", ""
    for skipped in agent["skipped"][:MOST_SKIPPED]:
        times = f" ({skipped['count']} times)" if skipped["count"] > 1 else ""
        yield f"skipped in {skipped['path']}: {skipped['reason']}{times}", YELLOW
    if len(agent["skipped"]) > MOST_SKIPPED:
        yield f"and {len(agent['skipped']) - MOST_SKIPPED} more skipped; --json lists all", YELLOW
    unkept = agent["expiring_without_copy"]
    for soon in agent["expiring"]:
        kept = f"the agent keeps them {soon['days']:g} days; to prevent that, raise {soon['setting']}"
        yield f"{soon['sessions']} will be deleted within {SOON_DAYS} days: {kept}", RED if unkept else ""
    if unkept:
        yield (
            f"{unkept} of those {'has' if unkept == 1 else 'have'} no copy: `ccfind config --keep` keeps one",
            RED,
        )
    if agent["kept"]:
        yield f"{agent['kept']} kept, which only the archive has", ""
    if agent["lost"]:
        yield f"{agent['lost']} lost, with the transcript gone: `ccfind list --lost`", YELLOW
