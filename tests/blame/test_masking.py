"""An annotated file is masked as a whole."""

import base64
import random
import subprocess

import pytest

from running import ccfind
from stores.claude import Chat
from terminal import require


@pytest.mark.needs("secrets")
def test_no_line_of_a_private_key_is_printed(home):
    body = [base64.b64encode(random.Random(line).randbytes(48)).decode() for line in range(3)]
    edge = "-----{} PRIVATE KEY-----"
    text = "\n".join(["use_the_staging_gateway = true", edge.format("BEGIN"), *body, edge.format("END"), ""])
    subprocess.run([require("git"), "init", "-q", home / "shop"], check=True)
    (file := home / "shop/key.conf").write_text(text)
    Chat(home, cwd=home / "shop").user("go").tool("Write", {"file_path": str(file), "content": text}, "ok")
    rows = ccfind("blame", "--annotate", file, CLAUDECODE=1).rows
    assert [row[-1] for row in rows] == ["use_the_staging_gateway = true", *["[masked]"] * 5]
