import os
import time

import pytest

from ccfind.digest.links import web_address
from ccfind.reading.remotes import remote_name
from running import PROGRAM, ccfind, write_settings
from stores import START_MS
from stores.claude import Chat
from terminal import Terminal

DAY_MS = 86_400_000
DAY = "2026-03-01"


def worked(chat, day, name):
    chat.clock = START_MS + day * DAY_MS + chat.clock % 3_600_000
    chat.user(f"fix {name}").tool("Read", {"file_path": f"{chat.cwd}/read.py"}, "x")
    chat.tool("Write", {"file_path": f"{chat.cwd}/{name}.py", "content": "x"}, "ok")
    return chat.tool("Bash", {"command": "git commit -a"}, f"[main abcdef{day + 7}] Fix {name}").reply(
        "Done."
    )


@pytest.fixture(params=["store", "index"])
def chats(request, home):
    write_settings("background_index = false")
    long = Chat(home, cwd="/src/shop").title("Long")
    for day, name in ((-6, "early"), (0, "cart"), (2, "late")):
        worked(long, day, name)
    worked(worked(Chat(home, cwd="/src/shop").title("Around"), -1, "before"), 1, "after")
    site = worked(Chat(home, cwd="/src/site", start_ms=START_MS + 600_000).title("Site"), 0, "logo")
    site.tool("Bash", {"command": "echo x > /tmp/scratch; cat > b.css <<E\nx\nE\ngit commit -qam Style"}, "")
    Chat(home, cwd="/src/shop", start_ms=START_MS + 1_200_000).user("why is *a_b* <slow>?").reply(
        "It is not."
    )
    if request.param == "index":
        ccfind("index")


def test_it_has_the_work_of_the_span_alone_by_project(chats):
    fields = ("project", "prompts", "changed", "commits")
    found = ccfind("digest", DAY, "--json").objects
    assert [tuple(map(work.get, fields)) for work in found] == [
        ("shop", ["fix cart"], ["cart.py"], ["abcdef7"]),
        ("shop", ["why is *a_b* <slow>?"], [], []),
        ("site", ["fix logo"], ["logo.py", "b.css", "/tmp/scratch"], ["abcdef7"]),
    ]
    assert found[2]["committed"] == [
        {"hash": "abcdef7", "subject": "Fix logo"},
        {"hash": "", "subject": "Style"},
    ]
    assert ccfind("digest", "--since", DAY, "--until", DAY, "--json").objects == found
    assert ccfind("digest", "--until", DAY, "--json").objects == found
    assert ccfind("digest", "--since", DAY).rows[0][6:] == [
        "fix cart | fix late",
        "cart.py,late.py",
        "abcdef7,abcdef9",
    ]
    assert ccfind("digest", DAY, "--workspace", "/src/site").titles == ["Site"]


def test_markdown_is_ready_to_paste(chats):
    assert ccfind("digest", DAY, "--markdown").out.splitlines() == [
        "## shop",
        "",
        "- **Long**: `abcdef7` Fix cart",
        r"- **why is \*a_b\* \<slow>?**",
        "",
        "## site",
        "",
        "- **Site**: `abcdef7` Fix logo, Style",
    ]
    assert ccfind("digest", DAY, "--markdown", "--prompts").out.splitlines()[-2:] == [
        "  - Asked: fix logo",
        "  - Changed: `logo.py`, `b.css`, and 1 more",
    ]


@pytest.mark.parametrize("repository", ["/src/shop", "D:/shop"])
def test_a_worktree_is_under_its_repository_and_only_files_outside_it_are_left_out(home, repository):
    chat = Chat(home, cwd=f"{repository}/.claude/worktrees/cart").user("go")
    for path in (f"{chat.cwd}/c:d.py", f"{chat.cwd}/~$a.doc", "C:\\b.py", "~/b.py", "/b.py"):
        chat.tool("Write", {"file_path": path, "content": "x"}, "ok")
    heading, *_, changed = ccfind("digest", DAY, "--markdown", "--prompts").out.splitlines()
    assert (heading, changed) == ("## shop/cart", "  - Changed: `c:d.py`, `~$a.doc`, and 3 more")


def test_every_spelling_of_a_windows_path_is_inside_its_folder(home):
    chat = Chat(home, cwd="D:\\shop").user("go")
    for path in ("D:\\shop\\a.py", "d:/shop/b.py", "/d/shop/c.py", "c:d.py"):
        chat.tool("Write", {"file_path": path, "content": "x"}, "ok")
    assert ccfind("digest", DAY, "--json").objects[0]["changed"] == ["a.py", "b.py", "c.py", "c:d.py"]
    assert ccfind("show", chat.id, "--json").objects[0]["changed"] == ["a.py", "b.py", "c.py", "c:d.py"]


def test_a_terminal_gets_a_page(chats):
    with Terminal(60, 30) as terminal:
        terminal.run(f"TZ=UTC {PROGRAM} digest {DAY} --prompts")
        terminal.wait_for("10:10  Site", "    asked    fix logo", "    commit   abcdef7 Fix logo")


def test_the_span_is_today_unless_another_is_given(home, midday):
    Chat(home).user("long ago")
    nothing = ccfind("digest", status=1)
    assert (nothing.out, "no sessions found for 'today'" in nothing.err) == ("", True)
    Chat(home, start_ms=int(time.time() * 1000) + 60_000).user("just now")
    assert ccfind("digest").titles == ccfind("digest", "3h").titles == ["just now"]
    assert "'someday' is not a time" in ccfind("digest", "someday", status=2).err
    assert "not both" in ccfind("digest", "today", "--since", "1d", status=2).err
    assert "not both" in ccfind("digest", "--markdown", "--json", status=2).err


def test_the_demo_has_work_to_show_just_after_midnight(home):
    ccfind("--demo", "list")
    os.utime(home / ".cache/ccfind/demo/home", (yesterday := time.time() - 600, yesterday))
    since_midnight = time.strftime("%H:%M:%S", time.gmtime(time.time() - 1))
    rows = ccfind("--demo", "digest", "--json", TZ=f"XYZ+{since_midnight}").objects
    assert [(row["changed"][0], len(row["prompts"])) for row in rows] == [("shop/webhooks/client.py", 2)]


def test_what_a_fork_copied_is_told_once(home):
    original = worked(Chat(home, "original"), 0, "cart")
    fork = Chat(home, "fork", start_ms=original.clock)
    fork.path.write_bytes(original.path.read_bytes())
    fork.user("try it with a queue").reply("Done.")
    found = ccfind("digest", DAY, "--json").objects
    assert [(work["id"], work["prompts"], work["commits"]) for work in found] == [
        ("original", ["fix cart"], ["abcdef7"]),
        ("fork", ["try it with a queue"], []),
    ]


def test_a_line_has_links_and_what_was_left_open(home):
    folder = home / "shop"
    (folder / ".git").mkdir(parents=True)
    (folder / ".git/config").write_text('[remote "origin"]\n\turl = git@example.com:acme/shop.git\n')
    chat = worked(Chat(home, cwd=folder).title("Cart"), 0, "cart")
    chat.tool("Bash", {"command": "gh pr create --fill"}, "https://example.com/acme/shop/pull/7\n")
    chat.tool("TodoWrite", {"todos": [{"content": "Write docs", "status": "pending"}]}, "ok")
    assert ccfind("digest", DAY, "--markdown").out.splitlines()[-1] == (
        "- **Cart**: [#7](https://example.com/acme/shop/pull/7), "
        "[abcdef7](https://example.com/acme/shop/commit/abcdef7) Fix cart. Open: Write docs"
    )


@pytest.mark.parametrize(
    ("remote", "url"),
    [
        ("https://me:hunter2@example.com/a/b.git", "https://example.com/a/b"),
        ("ssh://git@example.com:2222/a/b/c", "https://example.com/a/b/c"),
        ("/srv/git/b.git", None),
        ("git@github.com-work:a/b.git", None),
        ("https://example.com/a/b) [x](y", None),
    ],
)
def test_a_link_has_only_the_host_and_path_of_a_remote(remote, url):
    assert web_address(remote_name(remote) or "") == url


def test_a_gone_folder_gets_its_links_from_what_another_session_pushed(home):
    pusher = Chat(home, cwd="/gone/shop", start_ms=START_MS - 3 * DAY_MS).user("push it")
    pusher.tool("Bash", {"command": "git push"}, "To example.com:acme/shop.git\n")
    worked(Chat(home, cwd="/gone/shop"), 0, "cart")
    assert "(https://example.com/acme/shop/commit/abcdef7)" in ccfind("digest", DAY, "--markdown").out


def test_a_long_digest_leads_with_outcomes(home):
    for number in range(15):
        Chat(home, cwd="/src/shop").user(f"question {number} " + "about shipping " * 9).reply("No.")
    worked(Chat(home, cwd="/src/shop", start_ms=START_MS + 600_000), 0, "cart")
    lines = ccfind("digest", DAY, "--markdown").out.splitlines()
    assert lines[2] == "- **Fix cart**: `abcdef7`"
    assert all(line.endswith(("about…**", "shipping…**")) for line in lines[3:])
