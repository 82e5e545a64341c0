import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccfind.calls.commits import commits_by, pull_requests_by
from ccfind.calls.edits import edits_by
from ccfind.model import ToolCall

URL = "https://github.com/Acme/shop/pull/7"


def ran(command, output="", status="done"):
    return ToolCall("Bash", {"command": command}, output, status, "run", "command")


@pytest.mark.parametrize(
    ("command", "edits"),
    [
        ("cat > a.py <<'EOF'\nx = '$y' > z\nEOF", [("a.py", "", "x = '$y' > z\n")]),
        ("cat <<EOF >> 'my dir/a'\n\\$x\nEOF\nls", [("my dir/a", "", "$x\n")]),
        ("cd src && cat <<-END | sudo tee -a a >/dev/null\n\tx\n\tEND", [("src/a", "", "\tx\n")]),
        ("# it's two\ncat >a <<E\n1\nE\ncat >b <<E\n2\nE", [("a", "", "1\n"), ("b", "", "2\n")]),
        ("printf 'x\\ny' > a; echo \"z z\" >>b 2>&1", [("a", "", "x\ny"), ("b", "", "z z")]),
        ("sed -i '' -e 's|a\\.b|c/d|g' x.go y.go", [("x.go", "a.b", "c/d"), ("y.go", "a.b", "c/d")]),
        ("perl -pi -e 's/a/b/' x.go", [("x.go", "a", "b")]),
        ("sed --in-place '3a new line' x.go", [("x.go", "", "new line")]),
        ("@'\nx\n'@ | Set-Content -Path src\\a.ps1 -Encoding utf8", [("src\\a.ps1", "", "x\n")]),
        ("Set-Content -Encoding utf8 -NoNewline a.txt 'x y'", [("a.txt", "", "x y")]),
        ("Add-Content -Value 'x y' -LiteralPath a.txt -Encoding utf8", [("a.txt", "", "x y")]),
        (
            "python3 - <<'E'\np = 'a.py'\ns = open(p).read().replace('old', 'new')\nPath(p).write_text(s)\nE",
            [("a.py", "old", "new")],
        ),
        ("cat a.py; sed -n 's/a/b/p' a.py; grep -i x a.py > found", []),
        ("python3 - <<'E'\nprint(open('a.py').read().count('x'))\nE", []),
        ("sort > sorted <<E\nx\nE\necho 'a > b'; echo x 2> errors", []),
        ("git commit -F - <<E\necho x > a\nE", []),
    ],
)
def test_what_a_command_writes(command, edits):
    assert edits_by("claude", ran(command)) == edits
    assert edits_by("claude", ran(command, status="refused")) == []


@pytest.mark.parametrize(
    ("command", "output", "made"),
    [
        ("git commit -am x", "[main (root-commit) 1a2b3c4] Fix it\n 1 file changed", [("1a2b3c4", "Fix it")]),
        ("git -C 'd' cherry-pick f00", "[detached HEAD 1a2b3c4] Fix it", [("1a2b3c4", "Fix it")]),
        ("git commit -qm 'Fix it'", "[committed 1a2b3c4]", [("1a2b3c4", "Fix it")]),
        ('git commit -q -m "$(cat <<\'E\'\nFix "it"\n\nWhy.\nE\n)"', "", [("", 'Fix "it"')]),
        ("git commit -qF - <<E\nFix it\nE\ngit rev-parse HEAD", "1a2b3c4d", [("1a2b3c4d", "Fix it")]),
        ("git commit -qm New && git log --oneline", "1a2b3c4 New\n5d6e7f8 Old", [("1a2b3c4", "New")]),
        ("git commit -m New; git log --oneline", "nothing to commit\n5d6e7f8 Old", []),
        ("git log --oneline; cat notes", "1a2b3c4 New\n[main 1a2b3c4] New", []),
        ("cat > release.sh <<E\ngit commit -m Release\nE", "", []),
    ],
)
def test_what_a_command_commits(command, output, made):
    assert commits_by("claude", ran(command, output)) == made


@pytest.mark.parametrize(
    ("call", "opened"),
    [
        (ran("gh pr create --fill", URL), [("acme/shop", 7)]),
        (ran("glab mr create", "https://git.example.com/a/b/c/-/merge_requests/9"), [("a/b/c", 9)]),
        (ToolCall("any", {"title": "t", "head": "h", "base": "b"}, f'{{"url":"{URL}"}}'), [("acme/shop", 7)]),
        (ran("gh pr view 7", URL), []),
        (ToolCall("WebFetch", {"url": URL}, "A page"), []),
    ],
)
def test_what_a_call_opens(call, opened):
    assert pull_requests_by("claude", call) == opened


PIECES = [
    *"'\"\\\n\0#;|>( ",
    "<<E\n",
    "\nE\n",
    "cat",
    "tee",
    "cd",
    "sed -i",
    "s/a/",
    "git commit",
    "-m",
    "@'\n",
    "0",
]


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_a_broken_command_is_no_trouble(command):
    assert all(edit.path for edit in edits_by("claude", ran(command)))
    assert all(made.subject for made in commits_by("claude", ran(command)))
