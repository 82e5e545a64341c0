"""`read`, and Ctrl-R from the list."""

import re

import pytest

from running import ccfind

CODE = "def hop():\n\treturn '$(touch pwned)'  \n\n# 終"
COMMAND = "docker run \\\n\t--rm " + "-v a:b " * 40 + "'walrus'"
REPLY = f"Use this:\n\n```python\n{CODE}\n```\n\nThat is all."


@pytest.fixture
def long(chat):
    session = chat("first question").reply("a walrus appears")
    for number in range(30):
        session.user(f"prompt {number:02}").reply(f"answer {number:02}")
        if number == 10:
            session.user("the walrus has long tusks").tool("Bash", {"command": COMMAND}, "container 42 is up")
    return session.user("how do I hop?").reply(REPLY)


def wait_for_message(picker, text, *texts, without=()):
    """The cursor is on it, and it is in the preview."""
    return picker.wait_until(
        lambda screen: (
            re.search(f"▌ .*{re.escape(text)}", screen)
            and screen.count(text) > 1
            and all(other in screen for other in texts)
            and not any(other in screen for other in without)
        )
    )


def test_it_opens_at_the_end_and_goes_from_prompt_to_prompt(long, terminal):
    picker = terminal().start(f"ccfind read {long.id}")
    wait_for_message(picker, "Use this:", "That is all.")
    for key, text in [
        ("C-b", "how do I hop"),
        ("M-Up", "prompt 29"),
        ("Down", "answer 29"),
        ("C-e", "how do I"),
        ("C-b", "prompt 29"),
        ("M-Down", "how do I"),
    ]:
        picker.press(key)
        wait_for_message(picker, text)
    picker.press("Escape")
    assert picker.ending() == (130, "")


def test_it_opens_at_the_best_hit_and_goes_from_hit_to_hit(long, terminal):
    picker = terminal().start(f"ccfind read {long.id} --match 'walrus tusks'")
    wait_for_message(picker, "long tusks", "answer 10")
    picker = terminal().start(f"ccfind read {long.id} --match walrus")
    picker.wait_for("*")
    picker.type("appears\r\x15")
    wait_for_message(picker, "walrus appears", "prompt 00")
    picker.type("walrus")
    picker.wait_for("find> walrus", " 3/3", without="prompt 00")
    picker.press("Enter")
    picker.wait_for(" 66/66")
    seen = [_hit(picker.wait_until(_hit))]
    for key in ["C-n", "C-n", "C-n", "C-p"]:
        picker.press(key)
        seen.append(_hit(picker.wait_until(lambda screen: _hit(screen) not in (None, seen[-1]))))
    assert (len(set(seen)), seen[3:]) == (3, [seen[0], seen[2]])


def _hit(screen):
    return next(iter(re.findall(r"▌ .*\*(.*)", screen)), None)


def test_it_opens_at_the_message_that_a_row_names(long, terminal):
    picker = terminal().start(f"ccfind messages {long.id} | grep 'answer 05' | ccfind read")
    wait_for_message(picker, "answer 05")


def test_from_the_list_and_back_with_query_and_cursor_intact(long, chat, terminal):
    chat("walrus tusks", hours=0)
    picker = terminal().start("ccfind walrus tusks")
    picker.wait_for_rows("walrus tusks", "first question")
    picker.press("Down", "C-r")
    wait_for_message(picker, "long tusks", "find>")
    picker.type("hop")
    picker.wait_for("find> hop", " 2/2")
    picker.press("Escape")
    picker.wait_for(" 66/66")
    picker.press("Escape")
    picker.wait_for_cursor("first question", "search> walrus tusks", " 2/2")


def test_tool_output_folds(long, terminal):
    picker = terminal(200, 50).start(f"ccfind read {long.id} --match container")
    picker.wait_for("container 42 is up", "^T fold")
    picker.type("answer 12\r\x14")
    wait_for_message(picker, "answer 12", " 65/65", "^T unfold", without=["docker run"])
    picker.press("C-t")
    wait_for_message(picker, "answer 12", " 66/66", "docker run")


@pytest.mark.parametrize(
    ("match", "keys", "text"),
    [
        ("tusks", "", "the walrus has long tusks"),
        ("", "\r", REPLY),
        ("", "j\r", CODE),
        ("docker", "\r", COMMAND),
    ],
    ids=["prompt", "reply", "code", "command"],
)
def test_what_is_copied_is_exact(long, terminal, match, keys, text):
    picker = terminal().start(f"ccfind read {long.id} --match '{match}'")
    picker.wait_for(" 66/66")
    picker.type(f"\x19{keys}")
    picker.wait_for("Asked the terminal to copy the", "find>")
    assert picker.clipboard() == text


def test_a_part_is_shown_whole_before_it_is_copied(long, terminal):
    picker = terminal().start(f"ccfind read {long.id} --match docker")
    picker.wait_for(" 66/66")
    picker.press("C-y")
    picker.wait_for("enter copy", "'walrus'")


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_hit_far_down_a_message_is_in_sight(chat, terminal, no_color):
    session = chat("Look").tool("Bash", {"command": "cat log"}, "opened\n" * 90 + "socket hang up\nclosed")
    picker = terminal(NO_COLOR=no_color).start(f"ccfind read {session.id} --match hang")
    picker.wait_for("│ socket hang up", "from its start", "cat log")


def test_a_long_conversation_opens_at_its_hit_and_then_is_whole(chat, terminal):
    session = chat("first walrus")
    for number in range(1000):
        session.user("walrus tusks" if number == 500 else f"prompt {number}")
    picker = terminal(80, 50).start(f"ccfind read {session.id} --match 'walrus tusks'")
    wait_for_message(picker, "walrus tusks", " 1001/1001", "prompt 492", "prompt 508")  # it stays centred
    picker.press("C-n")
    wait_for_message(picker, "first walrus")


@pytest.mark.parametrize(
    ("keys", "text"),
    [
        ("\x0e", "last walrus"),
        ("\x10", "first walrus"),
        ("\x0e\x0e", "first walrus"),
        ("\x05", "last walrus"),
    ],
)
def test_a_key_typed_ahead_reaches_beyond_the_first_part_of_a_long_conversation(chat, terminal, keys, text):
    session = chat("first walrus")
    for number in range(600):
        session.user("walrus tusks") if number == 300 else session.reply(f"answer {number}")
    session.user("last walrus")
    picker = terminal().start(f"ccfind read {session.id} --match 'walrus tusks'")
    picker.wait_for("find>")
    picker.type(keys)
    wait_for_message(picker, text, " 602/602")


def test_a_range_has_the_same_hits_as_the_whole(chat):
    session = chat("first")
    for number in range(150):
        session.tool("Bash", {"command": f"make {number}"}, "hay " * 2000 + "walrus" * (number % 3 == 0))
        session.reply("walrus" if number % 7 == 0 else "hay")

    def hits(*how):
        return list(
            map(int, ccfind("messages", session.id, "--match=walrus", "--fields=index", *how).out.split())
        )

    assert len(whole := hits()) == 72
    for first, last in [(0, 20), (100, 130), (280, 400)]:
        assert hits(f"--range={first}:{last}") == [index for index in whole if first <= index < last]
    assert hits("--last=5") == hits("--last=5", "--around=999") == whole[-5:]
    assert hits("--last=30", "--around=0") == whole[:30]
    assert hits("--last=40", f"--around={whole[35]}") == whole[15:55]
    assert hits("--last=40", f"--around={whole[70]}") == whole[-40:]
    assert hits("--last=99", "--around=150") == whole
    assert hits("--last=4", "--around=0", f"--range={whole[10]}:") == whole[10:14]


def test_it_resumes(long, terminal, stubs):
    picker = terminal().start(f"ccfind read {long.id}")
    picker.wait_for(" 66/66")
    picker.press("C-o")
    assert stubs.wait_for_call().argv == ["-r", long.id]


def test_a_message_stays_text_and_no_color_holds(chat, home, terminal):
    session = chat("ask \x1b]0;owned\x07\x1b[31m\0\t$(touch pwned) {q})+abort+(").reply(REPLY)
    picker = terminal(200, NO_COLOR=1).start(f"ccfind read {session.id} --match pwned")
    picker.wait_for(" 2/2", "$(touch pwned) {q})+abort+(")
    picker.type(")+abort+(\x1bOP")
    picker.wait_for("go to the next hit")
    picker.press("q")
    picker.wait_for("find> )+abort+(")
    picker.type("\x15hop")
    picker.wait_for("def hop")
    assert not re.search(r"\x1b\[(\d+;)*(3[0-8]|4[0-8])[;m]", picker.screen(colour=True))
    assert picker.outer.value("#{pane_title}") != "owned"
    assert not list(home.rglob("pwned"))


def test_without_a_terminal_it_says_what_to_use(long):
    assert "`ccfind show`" in ccfind("read", long.id, status=2).err
