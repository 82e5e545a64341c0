"""What goes over a connection.

A question is a line: ccfind's arguments as JSON. An answer is what the command printed, NOTES, what it wrote
to stderr, END, and a line with its exit status. Before the first answer, END and a word tell whether ccfind
is listening. A later question with the same command may make the far side give up an earlier one.
"""

NOTES, END = b"\n\x1f", b"\n\x1e"  # ccfind prints neither control as it is
INCOMPLETE, GIVEN_UP = 75, 130  # statuses; the first is of an answer that will be better soon
ASKED = "CCFIND_ASKED"  # the variable by which the far ccfind knows that it answers another
HOME = "\0"  # no argument can hold it; the far side puts a home folder in its place


def greeting() -> bytes:
    return END + b"ready\n"


def answer(status: int, printed: str = "", notes: str = "") -> bytes:
    out, err = (text.encode(errors="backslashreplace") for text in (printed, notes))
    return b"%s%s%s%s%d\n" % (out, NOTES, err, END, status)
