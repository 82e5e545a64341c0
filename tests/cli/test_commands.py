import pytest

from ccfind import History
from running import ccfind, write_settings
from stores import START_MS
from stores.claude import Chat

DAY_MS = 86_400_000
SCRIPT = "cat <<'E' > a\n\t$(x)  \x1b[31m\"é\"\nE"
REFUSAL = "The user doesn't want to proceed with this tool use. The tool use was rejected."


@pytest.fixture(params=["store", "index"])
def commands(request):
    write_settings("background_index = false")

    def run(*arguments, **how):
        if request.param == "index":
            ccfind("index")
        return ccfind("commands", *arguments, **how)

    return run


def ran(chat, *commands):
    for command in commands:
        chat.tool("Bash", {"command": command, "description": "a step"}, "docker printed this")
    return chat


def ended(chat, id, text):
    chat.user([{"type": "tool_result", "tool_use_id": id, "content": text, "is_error": True}])


def texts(done):
    return [row[4] for row in done.rows]


@pytest.fixture
def chats(home):
    """The first is the older at its start, and the newer at its end."""
    long = ran(Chat(home, "5e55-1", "/src/shop").user("go"), "make", "docker ps")
    long.clock += 2 * DAY_MS
    ran(long, "docker build .")
    ran(Chat(home, "5e55-2", "/src/site", start_ms=START_MS + DAY_MS).user("go"), "make", "Docker-compose up")


def test_each_once_at_its_latest_run(chats, commands):
    shop, site = (row[0] for row in ccfind("list").rows)
    assert commands().rows == [
        [shop, "3", "2026-03-03", "shop", "docker build .", "-"],
        [site, "2", "2026-03-02", "site", "Docker-compose up", "-"],
        [site, "1", "2026-03-02", "site", "make", "-"],
        [shop, "2", "2026-03-01", "shop", "docker ps", "-"],
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("docker", ["docker build .", "Docker-compose up", "docker ps"]),
        ("Docker", ["Docker-compose up"]),
        ("ps ocke", ["docker ps"]),
        (".", ["docker build ."]),
        ("--last 2", ["docker build .", "Docker-compose up"]),
        ("--workspace /src/shop", ["docker build .", "docker ps", "make"]),
        ("--since 2026-03-03", ["docker build ."]),
        ("--until 2026-03-01", ["docker ps", "make"]),
        ("--since 2026-03-02 --by created", ["Docker-compose up", "make"]),
    ],
)
def test_words_and_filters(chats, commands, arguments, expected):
    assert texts(commands(*arguments.split())) == expected


@pytest.mark.parametrize("arguments", ["printed", "step", "--agent codex"])
def test_nothing_found(chats, commands, arguments):
    assert "no commands found" in commands(*arguments.split(), status=1).err


def test_json_is_exact_and_a_row_is_safe(home, commands):
    ran(Chat(home).user("go"), SCRIPT)
    (found,) = commands("--json").objects
    assert (found["command"], found["index"], found["updated_ms"]) == (SCRIPT, 1, START_MS + 1000)
    assert texts(commands("é")) == ["cat <<'E' > a ⏎ $(x) \"é\" ⏎ E"]
    assert commands("--fields", "resume,command", "--json").objects[0]["resume"][0] == "claude"


def test_only_what_the_agent_ran(home, commands):
    chat = ran(Chat(home).user("go"), "rm old").user("<bash-input>typed</bash-input>")
    chat.tool("Grep", {"pattern": "x", "command": "not one"}, "")
    ended(chat.call("Bash", {"command": "false"}, "t1"), "t1", "Exit code 1")
    # Its refusal comes in a later block.
    chat.call("Bash", {"command": "rm old"}, "t2").tool("Read", {"file_path": "a"}, "text " * 30_000)
    ended(chat, "t2", REFUSAL)
    chat.call("Bash", {"command": "sleep 99"}, "t3")
    assert texts(commands()) == ["sleep 99", "false", "rm old"]
    assert [row[1] for row in commands("rm").rows] == ["1"]


def test_it_keeps_up_with_a_session(home):
    chat = ran(Chat(home).user("go"), "one").call("Bash", {"command": "two"}, "t1")
    ccfind("index")
    ended(chat, "t1", REFUSAL)
    ran(chat, "three")
    assert texts(ccfind("commands")) == ["three", "one"]


def test_from_python(chats):
    with History() as history:
        (found,) = history.commands("build", since="2026-03-02")
        assert (found.session.id, found.command) == ("5e55-1", "docker build .")
        assert history.messages(found.session)[found.index].timestamp_ms == found.updated_ms


def test_a_row_names_its_session(chats):
    row = ccfind("commands", "compose").out
    assert ccfind("show", "--json", input=row).objects[0]["id"] == "5e55-2"


def test_failures_and_phrases(home, commands):
    chat = ran(Chat(home).user("go"), "gh create pr")
    failure = {"type": "tool_result", "tool_use_id": "bad", "content": "Exit code 1", "is_error": True}
    chat.call("Bash", {"command": "gh pr create"}, "bad").user([failure])
    assert [row[4:] for row in commands().rows] == [["gh pr create", "failed"], ["gh create pr", "-"]]
    assert [found["failed"] for found in commands("--failed", "--json").objects] == [True]
    assert texts(commands('"gh pr create"')) == ["gh pr create"]
