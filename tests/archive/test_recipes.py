"""What docs/keeping.md tells a person to run is run as it is written."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from keeping import listed
from running import PROGRAM, ccfind
from terminal import require

BLOCKS = dict(
    re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (Path(__file__).parents[2] / "docs/keeping.md").read_text())
)
[[HOOK]] = [group["hooks"] for group in json.loads(BLOCKS["json"])["hooks"]["SessionEnd"]]


def shell(home, command, input="", **variables):
    done = subprocess.run(
        ["/bin/sh", "-ec", command],
        env={"HOME": str(home), "PATH": "/usr/bin:/bin", **variables},
        input=input.encode(),
        capture_output=True,
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout


@pytest.mark.parametrize("command", [BLOCKS["crontab"].split(maxsplit=5)[5], HOOK["command"]])
def test_cron_and_the_hook_keep_in_silence(home, chat, command):
    (home / ".local/bin").mkdir(parents=True)
    (home / ".local/bin/ccfind").symlink_to(PROGRAM)
    assert shell(home, command, json.dumps({"session_id": chat.id, "hook_event_name": "SessionEnd"})) == b""
    chat.path.unlink()
    assert listed() == {chat.id: True}


def test_standard_tools_get_a_transcript_out(home, chat):
    path = ":".join(str(Path(require(program)).parent) for program in ("jq", "zstd"))
    ccfind("keep")
    chat.path.write_bytes(chat.path.read_bytes().replace(b"quokka", b"wombat"))
    for wish in ("one", "two"):
        chat.user(wish)
        ccfind("keep")
    assert shell(home, BLOCKS["sh"], ID=chat.id, PATH=path) == chat.path.read_bytes()
