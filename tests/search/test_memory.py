import subprocess
import sys

import pytest

from running import PROGRAM, ccfind, write_settings
from stores.claude import Chat

# In a small process, since a child's peak starts from its parent's.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
"""


@pytest.mark.parametrize("is_indexed", [False, True])
def test_a_huge_tool_output_is_searched_in_little_memory(home, is_indexed):
    write_settings("background_index = false")
    Chat(home, "huge").user("run them").tool("Bash", {"command": "make"}, "✓ test passed\n" * 2_000_000)
    if is_indexed:
        ccfind("index")
    for query in (["test", "passed", "--json"], ['"passed test"', "nowhere"]):
        command = [sys.executable, "-c", MEASURE, PROGRAM, "search", *query]
        row, megabytes = subprocess.check_output(command, text=True).splitlines()
        assert "test passed ✓ test" in row
        assert float(megabytes) < 250
