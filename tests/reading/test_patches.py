from ccfind.reading.patches import patch_edits, patched_files, replacements

ENVELOPE = """*** Begin Patch
*** Add File: new.py
+one
+two
*** Update File: old.py
*** Move to: moved.py
@@ def f():
 kept
-gone
+came
@@
--- a rule
*** Delete File: dead.py
*** End Patch
+not part of it"""
UNIFIED = """diff --git a/a.py b/a.py
--- a/a.py
+++ b/a.py
@@ -1 +1 @@
-x = 1
+x = 2
--- a/dead.py\t2026-03-01
+++ /dev/null
@@ -1 +0,0 @@
-bye
"""


def test_an_envelope_has_an_edit_for_each_hunk():
    assert patched_files(ENVELOPE) == ["new.py", "old.py", "moved.py", "dead.py"]
    assert list(patch_edits(ENVELOPE)) == [
        ("new.py", "", "one\ntwo"),
        ("old.py", "", ""),
        ("moved.py", "gone", "came"),
        ("moved.py", "-- a rule", ""),
        ("dead.py", "", ""),
    ]


def test_line_ends_do_not_matter():
    assert list(patch_edits(ENVELOPE.replace("\n", "\r\n"))) == list(patch_edits(ENVELOPE))


def test_a_unified_diff():
    assert patched_files(UNIFIED) == ["a.py", "dead.py"]
    assert list(patch_edits(UNIFIED)) == [("a.py", "x = 1", "x = 2"), ("dead.py", "bye", "")]


def test_blocks_of_search_and_replace():
    blocks = "<<<<<<< SEARCH\na\nb\n=======\nc\n>>>>>>> REPLACE\n<<<<<<< SEARCH\nd\n=======\n>>>>>>> REPLACE"
    assert replacements("f", blocks) == [("f", "a\nb", "c"), ("f", "d", "")]
