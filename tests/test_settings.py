"""`config.toml`: what it may hold, how it is rewritten, and how a mistake in it is told."""

import codecs
import re
import tomllib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ccfind.agents import TABLE
from ccfind.system import settings
from running import ccfind, write_settings
from stores.claude import Chat

COMMENTED = """\
# my settings
quick = true  # I know the keys

[agents.claude]  # at work
args = [
  "--model",  # the big one
  "opus",
]
"""


def in_use(**options):
    return ccfind("doctor", "--json", **options).objects[0]["settings"]


def test_saving_keeps_every_line_that_the_user_wrote():
    path = write_settings(COMMENTED)
    ccfind("config", "--workspace-only", "--disable", "claude", "--disable", "pi")
    written = path.read_text()
    assert [line for line in written.split("\n") if line and line in COMMENTED.split("\n")] == [
        line for line in COMMENTED.split("\n") if line
    ]
    agents = {"claude": {"args": ["--model", "opus"], "enabled": False}, "pi": {"enabled": False}}
    assert tomllib.loads(written) == {"quick": True, "workspace_only": True, "agents": agents}


@pytest.mark.parametrize(
    "source",
    [
        'agents.claude.program = "c"\nagents.codex.program = "x"',
        'agents = { claude = { program = "c" }, codex = { program = "x" } }',
        '[agents]\nclaude = { program = "c" }\ncodex.program = "x"',
        '[agents.claude]\nprogram = "c"\n[agents]\ncodex.program = "x"',
        '[agents."claude"]\nprogram = "c"\n[agents.codex]\nprogram = "x" # no newline',
    ],
)
def test_any_way_to_write_a_table_can_be_saved_to(source):
    path = write_settings(source)
    ccfind("config", "--workspace-only", "--disable", "claude", "--disable", "pi")
    agents = {
        "claude": {"program": "c", "enabled": False},
        "codex": {"program": "x"},
        "pi": {"enabled": False},
    }
    assert tomllib.loads(path.read_text()) == {"workspace_only": True, "agents": agents}


@pytest.mark.parametrize(
    ("mark", "encoding", "newline"),
    [
        (codecs.BOM_UTF8, "utf-8", "\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "\r"),
        (b"", "utf-8", "\r\n"),
        (b"", "utf-8", "\r"),
    ],
)
def test_a_bom_or_other_line_ends_are_no_mistake(mark, encoding, newline):
    path = write_settings("")
    path.write_bytes(mark + COMMENTED.replace("\n", newline).encode(encoding))
    ccfind("config", "--disable", "pi")
    used = in_use()
    assert (used["quick"], used["agents"]["claude"]["args"]) == (True, ["--model", "opus"])
    assert used["agents"]["pi"]["enabled"] is False
    assert set(re.findall(rb"[\r]?\n", path.read_bytes())) == {b"\r\n" if newline == "\r\n" else b"\n"}


@pytest.mark.parametrize(
    ("source", "line", "named"),
    [
        ("# quik = true\n\nquik = true", 3, "quik is not known; use one of: version, workspace_only, quick"),
        ('\nquick = "yes"', 2, "quick must be true or false"),
        ("version = true", 1, "version must be a whole number"),
        ("version = 2\nnovelty = 1", 1, "version is that of a newer ccfind"),
        ("\r\r'quik' = true\r", 3, "quik is not known"),
        ("\n[[agents]]\n[[agents]]", 2, "agents must be a table"),
        ("[agents]\npi = { args = [\n], pth = 1 }", 3, "agents.pi.pth is not known"),
        ("agents = 3", 1, "agents must be a table"),
        ("[agents.pi]\n[agents.clyde]", 2, "agents.clyde is not known"),
        (
            "[agents.pi]\nargs = []\n[agents.qwen]\nargs = [1]",
            4,
            "agents.qwen.args must be a list of strings",
        ),
        (
            'agents.pi.args = []\nagents.qwen.path = ""\nagents.pi.path = 1',
            3,
            "agents.pi.path must be a string",
        ),
        ("[agents.qwen]\nenabled = true\n\nquick = true", 4, "agents.qwen.quick is not known"),
        ('model = """\nquick = 1\n"""\nquick = 1', 4, "quick must be true or false"),
        ("quick = true\r\nquick = false\r\n", 2, "quick = false"),
        ("\nquick = True\n", 2, "quick = True"),
        ('\n\nmodel = "open', 3, 'model = "open'),
        ('[agents.pi]\npath = "C:\\Users\\me"', 2, "in 'single quotes'"),
        ("quick =\xa0true", 1, "a space that is not a plain one"),
        ("model = \u201cmine\u201d", 1, "use straight quotes"),
    ],
)
def test_a_mistake_names_file_line_and_key(source, line, named):
    path = write_settings(source)
    done = ccfind("list", status=2)
    assert done.err.startswith(f"ccfind: {path}, line {line}: ")
    assert named in done.err
    assert done.err.count("\n") == 1


def test_a_file_with_a_mistake_is_not_rewritten_and_help_still_works():
    path = write_settings("")
    path.write_bytes(source := codecs.BOM_UTF8 + b"quick = true\n#\n#\xe9\n")
    assert f"{path}, line 3: not UTF-8" in ccfind("config", "--disable", "pi", status=2).err
    assert path.read_bytes() == source
    assert "--auto" in ccfind("config", "--help").out


@pytest.mark.parametrize("is_indexed", [False, True])
def test_calls_at_once_lose_no_setting(home, is_indexed):
    Chat(home).user("hello")
    if is_indexed:
        ccfind("index")
    names = list(TABLE)[:8]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda name: ccfind("config", "--disable", name), names))
    saved = tomllib.loads((home / ".config/ccfind/config.toml").read_text())
    assert saved["agents"] == {name: {"enabled": False} for name in names}


def test_a_new_file_has_the_version_and_follows_xdg(home):
    ccfind("config", "--disable", "pi", XDG_CONFIG_HOME=home / "etc")
    written = (home / "etc/ccfind/config.toml").read_text()
    assert tomllib.loads(written) == {"version": 1, "agents": {"pi": {"enabled": False}}}
    assert in_use(XDG_CONFIG_HOME="etc")["path"] == f"{home}/.config/ccfind/config.toml"


def test_a_linked_file_stays_linked_and_keeps_its_permissions(home):
    path = write_settings("quick = true\n")
    path.symlink_to(target := path.rename(home / "dotfiles.toml"))
    target.chmod(0o640)
    ccfind("config", "--workspace-only")
    assert (path.is_symlink(), target.stat().st_mode & 0o777) == (True, 0o640)
    assert target.read_text() == "quick = true\nworkspace_only = true\n"


@pytest.mark.parametrize("path", ["~/elsewhere", "../../elsewhere"])
def test_a_path_means_the_same_from_every_folder(home, path):
    chat = Chat(home, profile="elsewhere").user("hello")
    write_settings(f'[agents.claude]\npath = "{path}"\nprogram = "cc"\nargs = ["--verbose"]\n')
    assert ccfind("list", "--json", cwd="/").objects[0]["resume"] == ["cc", "-r", chat.id, "--verbose"]


def test_every_key_is_documented():
    manual = (Path(__file__).parent.parent / "docs/settings.md").read_text("utf-8")
    assert [key for key in settings.TOP_KEYS | settings.AGENT_KEYS if f"| `{key}` |" not in manual] == []
