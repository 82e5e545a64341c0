"""bin/ccfind and the lock file. The project is a stand-in with no dependencies, so nothing is downloaded."""

import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from terminal import require

TOP = Path(__file__).parents[1]
PROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
BACKEND = """
import zipfile

def build_editable(folder, *_, **__):
    files = {
        "echo.py": "import sys\\ndef main(): print(sys.argv[1:], sys.stdin.read().strip())",
        "ccfind-1.dist-info/METADATA": "Metadata-Version: 2.1\\nName: ccfind\\nVersion: 1\\n",
        "ccfind-1.dist-info/WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\n",
        "ccfind-1.dist-info/entry_points.txt": "[console_scripts]\\nccfind = echo:main\\n",
        "ccfind-1.dist-info/RECORD": "",
    }
    with zipfile.ZipFile(f"{folder}/ccfind-1-py3-none-any.whl", "w") as wheel:
        for name, text in files.items():
            wheel.writestr(name, text)
    return "ccfind-1-py3-none-any.whl"
"""


@pytest.fixture
def checkout(home, monkeypatch):
    folder = home / "my checkout"
    (folder / "bin").mkdir(parents=True)
    for name in ("ccfind", "make-env"):
        shutil.copy(TOP / "bin" / name, folder / "bin")
    for name, text in {"pyproject.toml": PROJECT, "backend.py": BACKEND, "requirements.lock": ""}.items():
        (folder / name).write_text(text)
    monkeypatch.setenv("PIP_NO_INDEX", "1")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    return folder


def sh(line):
    done = subprocess.run(["sh", "-c", line], capture_output=True, text=True, input="")
    return done.returncode, done.stdout, done.stderr.count("setting up")


def test_the_launcher_sets_up_once_and_again_when_the_lock_changes(checkout, home):
    (home / "first").symlink_to(checkout / "bin/ccfind")
    (home / "second").symlink_to("first")
    assert sh("echo in | ./first 'a b' | ./second c") == (0, "['c'] ['a b'] in\n", 1)
    # With no PATH, no other program could have been started on the way.
    assert sh("PATH= 'my checkout/bin/ccfind' warm") == (0, "['warm'] \n", 0)

    lock, stamp = checkout / "requirements.lock", checkout / ".venv-run/made-from"
    os.utime(stamp, (0, 0))
    assert sh("./second touched") == (0, "['touched'] \n", 0)
    lock.write_text("not a requirement\n")
    os.utime(stamp, (0, 0))
    assert sh("./second broken")[:2] == (2, "")


def test_a_folder_of_something_else_is_never_emptied(checkout):
    (precious := checkout / ".venv-run/work").mkdir(parents=True)
    assert sh("'my checkout/bin/ccfind'") == (2, "", 0)
    assert precious.is_dir()


def test_the_lock_pins_all_that_the_project_asks_for_and_names_no_place():
    lock = (TOP / "requirements.lock").read_text()
    assert "/" not in lock
    pins = dict(re.findall(r"(?m)^([\w.-]+)==(\S+)", lock))
    document = tomllib.loads((TOP / "pyproject.toml").read_text())
    project, own = document["project"], document["tool"]["hatch"]["metadata"]["hooks"]["custom"]
    groups = [own["always"], own["meaning"], *project["optional-dependencies"].values()]
    for group in (*groups, *document["dependency-groups"].values()):
        for wanted in map(Requirement, group):
            assert pins[canonicalize_name(wanted.name)] in wanted.specifier, wanted


def test_the_scripts_pass_shellcheck():
    files = [path for folder in ("bin", ".ci") for path in (TOP / folder).iterdir() if path.is_file()]
    scripts = [path for path in files if path.read_text().partition("\n")[0].endswith("sh")]
    assert TOP / "bin/check" in scripts
    argv = [require("shellcheck"), "--severity=warning", TOP / "shell/completion.bash", *scripts]
    done = subprocess.run(argv, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout
