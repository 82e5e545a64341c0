import re

from running import PROGRAM, ccfind
from sshd import free_port
from terminal import Terminal


def test_searching_previewing_and_resuming_take_one_connection(host, chat, sshd):
    box = host()
    there = box.chat("Tune the queue", 1).reply("The quokka setting was too low.")
    chat("Fix the menu", 2)
    with Terminal(140, 30) as terminal:
        terminal.run("ccfind pick --style quick --host all")
        terminal.wait_for("Tune the queue", "box:shop", "Fix the menu")
        terminal.type("quokka")
        terminal.wait_for("▌ Tune the queue", "Claude Code", "@box", "too low", without="Fix the menu")
        terminal.press("C-u")
        terminal.type("re:qu.kka|menu")
        terminal.wait_for("re:qu.kka|menu", "Tune the queue", "Fix the menu", "2/2")
        terminal.press("C-u")
        terminal.wait_until(lambda screen: re.search("▌ Tune the queue.*\n  Fix the menu", screen))
        assert sshd.logins("box") == 1
        terminal.press("Enter")
        assert box.stubs.wait_for_call().argv == ["-r", there.id]


def test_local_rows_do_not_wait_and_the_cursor_stays_on_its_own(host, chat):
    slow = host("slow").runs(f'until [ -e ~/go ]; do sleep 0.1; done; exec {PROGRAM} "$@"')
    slow.chat("Tune the queue", 1), chat("Fix the menu", 2), host("down", f"Port {free_port()}")
    with Terminal(140, 30) as terminal:
        terminal.run("ccfind --host all")
        screen = terminal.wait_for("▌ Fix the menu", "Waiting for slow", "down: ")
        assert screen.count("down: ") == 1
        (slow.home / "go").touch()
        terminal.wait_for("Tune the queue", "▌ Fix the menu", "down: ", without="Waiting")


def test_the_picker_opens_on_a_machine_with_no_sessions(host):
    host().chat("Tune the queue")
    with Terminal(140, 30) as terminal:
        terminal.run("ccfind --host box")
        terminal.wait_for("▌ Tune the queue")


def test_the_reader_reads_a_session_of_another_host(host, sshd):
    host().chat("Tune the queue").reply("The quokka setting\n\nwas too low.").user("Thanks")
    key = ccfind("list", "--host", "box").rows[0][0]
    with Terminal(140, 30) as terminal:
        terminal.run(f"ccfind read {key} --match quokka")
        terminal.wait_for("Tune the queue", "Thanks", "  was too low.")
    assert sshd.logins("box") == 2


def test_a_new_session_there_appears_by_itself(host):
    (box := host()).chat("Tune the queue")
    with Terminal(140, 30) as terminal:
        terminal.run("ccfind --host box")
        terminal.wait_for("Tune the queue")
        box.chat("Paint the roads", 0)
        terminal.wait_for("Paint the roads", "▌ Tune the queue")
