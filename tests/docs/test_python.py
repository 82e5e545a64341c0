"""The examples in docs/python.md are run as they are written."""

import doctest
import inspect
import re
import subprocess
import sys
from pathlib import Path

import pytest

from ccfind import History

PAGE = (Path(__file__).parents[2] / "docs/python.md").read_text("utf-8")


def test_the_script():
    [script] = re.findall(r"(?s)```python\n(.*?)```", PAGE)
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert re.match(r"\w{7} Warehouse webhooks fail now and then \d", done.stdout)


def test_the_sessions_at_the_prompt():
    examples = "".join(re.findall(r"(?s)```pycon\n(.*?)```", PAGE))
    test = doctest.DocTestParser().get_doctest(examples, {}, "python.md", None, 0)
    results = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(test)
    assert (results.failed, results.attempted) == (0, PAGE.count("\n>>> "))


@pytest.mark.needs("archive", "blame", "digest", "labels", "secrets", "specs")
def test_every_method_that_is_named_exists():
    named = re.findall(r"(?m)^\| `(\w+)\(", PAGE)
    assert "search" in named
    callbacks = inspect.signature(History).parameters
    assert [name for name in named if name not in callbacks and not hasattr(History, name)] == []
