"""Search by meaning, with the real model."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ccfind import History
from ccfind.index import Lane
from ccfind.meaning import PACKAGES
from ccfind.meaning.passages import SHORTEST, passages_of, pieces_of
from ccfind.system.private import is_locked
from running import PROGRAM, ccfind, write_settings
from stores import START_MS
from stores.claude import Chat
from terminal import Terminal, eventually

pytestmark = pytest.mark.skipif(not all(map(find_spec, PACKAGES)), reason="no onnxruntime here")

QUIET = "background_index = false\n"
SLOW = "slow page speed"
BATTERY = "The phone's battery drains overnight because GPS polling never stops."
FLAT = "handset runs flat quickly from location tracking"
TALKS = {
    "Orders": (
        "The orders dashboard takes eight seconds to render in the browser.",
        "It is an N+1 query: each row fetches its customer. Eager loading cuts the latency to 90 ms.",
    ),
    "Mail": (
        "Our receipts end up in the spam folder at Gmail.",
        "The DKIM record is missing, so recipients cannot verify the sender.",
    ),
    "Colours": ("Make the logo purple and the buttons round.", "I changed the palette and the radius."),
}


@pytest.fixture(autouse=True)
def model_cache(home, tmp_path_factory, monkeypatch):
    """One for the whole run, and all its workers: the first `index --semantic` downloads into it."""
    base = tmp_path_factory.getbasetemp()
    run = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setenv("HF_HUB_CACHE", folder := os.environ.get("HF_HUB_CACHE") or str(run / "models"))
    write_settings(QUIET)
    return Path(folder)


def talk(home, title, prompt, reply="Done.", **how):
    return Chat(home, **how).title(title).user(prompt).reply(reply)


@pytest.fixture
def chats(home):
    return {title: talk(home, title, *said, cwd=home / title) for title, said in TALKS.items()}


@pytest.fixture
def embedded(chats):
    assert "3 sessions indexed and embedded" in ccfind("index", "--semantic").err
    return chats


def vectors():
    return Path.home() / ".cache/ccfind/vectors/vectors.db"


def sql(query):
    with closing(sqlite3.connect(vectors(), timeout=60)) as database, database:
        return database.execute(query).fetchall()


def passage_count():
    return sql("SELECT count(*) FROM passages")[0][0]


def imports_of(*arguments):
    lines = ccfind(*arguments, status=None, PYTHONPROFILEIMPORTTIME=1).err.splitlines()
    return {line.rpartition("|")[2].strip() for line in lines}


def wait_for_builders():
    eventually(lambda: not any(is_locked(str(folder)) for folder in vectors().parents[:2]))


def model_folder(model_cache, folder):
    (snapshot,) = model_cache.glob("*all-MiniLM-L6-v2/snapshots/*")
    folder.mkdir()
    shutil.copy(snapshot / "tokenizer.json", folder)
    shutil.copy(snapshot / "onnx/model_quantized.onnx", folder / "model.onnx")
    write_settings(f'{QUIET}model = "{folder}"')
    return folder


def test_a_paraphrase_finds_the_session_and_no_other(embedded):
    (found,) = ccfind("search", SLOW, "--json").objects
    assert found["title"] == "Orders"
    assert 0 < found["score"] < 1
    assert (found["by_meaning"], found["missing"]) == (True, SLOW.split())
    assert ccfind("search", SLOW).rows[0][-1] == f"[by meaning] {found['snippet']}"
    (message,) = found["matched_messages"]
    assert found["snippet"] == TALKS["Orders"][message]
    ccfind("search", SLOW, "--no-semantic", status=1)
    ccfind("search", f'"{SLOW}"', status=1)
    for unrelated in ("banana bread recipe", "xyzzyplugh", "zzzzqqq", "medieval poetry\udce9"):
        ccfind("search", "--semantic", unrelated, status=1)


def test_literal_hits_stay_on_top_and_a_corrected_one_hides_nothing(home, chats):
    Chat(home).title("Logs").user("Tidy the Makefile.").tool("Bash", {}, f"TODO: {SLOW}").reply("Done.")
    Chat(home).title("Rota").user("Print the rota.").tool("Bash", {}, "our emails get harked as hunk")
    ccfind("index", "--semantic")
    for force in ([], ["--semantic"]):
        found = ccfind("search", SLOW, "--json", *force).objects
        assert [(hit["title"], int(hit["score"])) for hit in found] == [("Logs", 2), ("Orders", 0)]
    assert ccfind("search", "our emails get marked as junk", "--no-semantic").titles == ["Rota"]
    assert sorted(ccfind("search", "our emails get marked as junk").titles) == ["Mail", "Rota"]


def test_words_scattered_over_tool_text_do_not_crowd_meaning_out(home, chats):
    for _ in range(15):
        Chat(home).title("Noise").user("ok").tool("Bash", {}, "speed.py; man page")
    ccfind("index", "--semantic")
    found = ccfind("search", SLOW, "--json").objects
    scores = [hit["score"] for hit in found]
    assert scores == sorted(scores, reverse=True)
    assert [hit["title"] for hit in found] == ["Orders"] + ["Noise"] * 15


def test_word_by_word_the_rest_of_a_passage_blurs_a_detail_less(home):
    from ccfind.meaning.model import Model
    from ccfind.meaning.nearest import nearest, word_by_word

    chores = "Rename the invoices table and export it as CSV. Then bump the linter, and sort the imports."
    for title, said in {"Alone": BATTERY, "Mixed": f"{chores} {BATTERY}", "Chores": chores}.items():
        Chat(home, title).user(said)
    ccfind("index", "--semantic")
    history, model = History(), Model(None)
    setup, query = history.local.setup(), model.embed_query(FLAT)
    nears = nearest(model, setup, history.sessions(), tuple(Lane), query.vector)
    assert [near.session.id for near in nears] == ["Alone", "Mixed", "Chores"]

    def share_kept(alone, mixed, without):
        return (mixed - without) / (alone - without)

    whole = share_kept(*(near.passages[0].cosine for near in nears))
    assert share_kept(*word_by_word(setup, nears, query, lambda word: 1)) > whole + 0.1


def test_what_a_session_set_out_to_do_counts_for_more_than_an_aside(home):
    other = TALKS["Colours"][0]
    talk(home, "First", BATTERY).user(other)
    talk(home, "Second", other, start_ms=START_MS + 60_000).user(BATTERY)
    ccfind("index", "--semantic")
    assert ccfind("search", FLAT).titles == ["First", "Second"]


def test_the_vectors_of_words_go_with_their_session(embedded):
    assert sql("SELECT count(*) FROM words") == [(passage_count(),)]
    before = passage_count()
    embedded["Mail"].path.unlink()
    ccfind("list")
    assert sql("SELECT count(*) FROM words")[0][0] == passage_count() < before


def test_filters_and_parts_are_honoured(home, embedded):
    ccfind("search", SLOW, "--workspace", home / "Mail", status=1)
    ccfind("search", f"{SLOW} agent:codex", status=1)
    ccfind("search", SLOW, "--in", "tools", status=1)
    for message, part in enumerate(("prompts", "replies")):
        (found,) = ccfind("search", "email delivery authentication", "--in", part, "--json").objects
        assert (found["title"], found["matched_messages"]) == ("Mail", [message])


def test_workspace_only_neither_embeds_nor_finds_other_folders(home, chats):
    write_settings(f"{QUIET}workspace_only = true")
    (here := home / "Mail").mkdir()
    ccfind("index", "--semantic", cwd=here)
    assert sql("SELECT id FROM sessions") == [(chats["Mail"].id,)]
    ccfind("index", "--all", cwd=here)
    ccfind("search", SLOW, cwd=here, status=1)
    assert ccfind("search", SLOW, "--all", cwd=here).titles == ["Orders"]


def test_only_a_search_that_needs_the_model_loads_it(chats):
    assert not any("semantic" in name for name in imports_of("search", SLOW) | imports_of("list"))
    ccfind("index", "--semantic")
    for arguments in (["list"], ["search", "DKIM"], ["search", "spam folder"], ["search", "a8f3c91d2e"]):
        assert not {"numpy", "onnxruntime"} & imports_of(*arguments)
    assert "onnxruntime" not in imports_of("index")
    assert "onnxruntime" in imports_of("search", "DKIM", "--semantic")


def test_only_index_semantic_downloads(home, embedded):
    empty = {"HF_HUB_CACHE": home / "empty"}
    hub_client = "huggingface_hub.file_download"
    assert hub_client not in imports_of("search", SLOW) | imports_of("index", "--semantic")
    assert "`ccfind index --semantic` downloads" in ccfind("search", SLOW, status=1, **empty).err
    ccfind("search", SLOW, "--semantic", status=2, **empty)
    assert "not embedded" in ccfind("index", **empty).err
    assert "cannot download" in ccfind("index", "--semantic", status=2, HF_HUB_OFFLINE=1, **empty).err
    assert not list(home.rglob("*.onnx"))


def test_nothing_is_written_but_a_private_cache(home, embedded):
    ccfind("search", SLOW)
    assert {path.name for path in home.iterdir()} == {".cache", ".claude", ".config"}
    modes = {path: path.stat().st_mode & 0o777 for path in (home / ".cache/ccfind").rglob("*")}
    assert vectors() in modes
    assert modes == {path: 0o700 if path.is_dir() else 0o600 for path in modes}
    assert {path.name for path in (home / ".cache").iterdir()} <= {"ccfind", "huggingface"}


def test_without_vectors_or_the_packages_it_says_what_to_do(home, chats):
    assert "ccfind index --semantic" in ccfind("search", SLOW, "--semantic", status=2).err
    (bare := home / "bare").mkdir()
    (bare / "sitecustomize.py").write_text(f"import sys; sys.modules.update(dict.fromkeys({PACKAGES}))")
    for _ in ("before there are vectors", "and after"):
        for arguments in (["search", SLOW], ["index"]):
            assert "this install lacks" in ccfind(*arguments, "--semantic", status=2, PYTHONPATH=bare).err
        ccfind("index", PYTHONPATH=bare)
        assert ccfind("search", "DKIM", PYTHONPATH=bare).titles == ["Mail"]
        ccfind("search", SLOW, status=1, PYTHONPATH=bare)
        ccfind("index", "--semantic")


def test_new_messages_are_embedded_by_indexing_and_only_they(embedded):
    before = sql("SELECT rowid, * FROM passages")
    embedded["Colours"].user(BATTERY)
    ccfind("search", FLAT, status=1)
    assert "1 session to go" in ccfind("doctor").out
    ccfind("index")
    assert sql("SELECT rowid, * FROM passages ORDER BY rowid")[:-1] == before
    assert ccfind("search", FLAT, "--json").objects[0]["matched_messages"] == [2]


def test_a_command_that_sees_new_text_starts_a_builder(home, embedded):
    write_settings("")
    talk(home, "Battery", BATTERY)
    ccfind("list")
    eventually(lambda: sql("SELECT count(stamp) FROM sessions") == [(4,)])
    wait_for_builders()
    assert ccfind("search", FLAT).titles == ["Battery"]
    assert "subprocess" not in imports_of("list")


def test_a_builder_that_failed_is_not_started_again_at_once(home, embedded):
    write_settings(f'model = "{home}/nowhere"')
    ccfind("list")
    eventually(lambda: sql("SELECT 1 FROM state WHERE name = 'fault' AND value != ''"))
    wait_for_builders()
    assert "subprocess" not in imports_of("list")
    assert "needs tokenizer.json" in ccfind("doctor").out


def test_a_killed_run_goes_on_within_its_session_newest_first(home, chats):
    lines = [f"Step {number} of the migration passed." for number in range(700)]
    ccfind("index", "--semantic", "--demo")  # so that the download is not part of the wait
    huge = Chat(home, start_ms=START_MS + 10**6)
    for line in lines:
        huge.user(line)
    with subprocess.Popen([PROGRAM, "index", "--semantic"], stderr=subprocess.DEVNULL) as process:
        eventually(lambda: vectors().exists() and vectors().stat().st_size)
        eventually(lambda: sql("PRAGMA user_version") != [(0,)] and passage_count())
        process.kill()
    assert sql("SELECT id, stamp FROM sessions") == [(huge.id, None)]
    # A vector that is made again would lose the mark.
    sql("UPDATE passages SET vector = zeroblob(384)")
    saved = passage_count()
    ccfind("index", "--semantic")
    assert sql("SELECT count(*) FROM passages WHERE vector = zeroblob(384)") == [(saved,)]
    assert sql("SELECT count(*) FROM passages WHERE session = 1") == [(len(lines),)]


def test_the_end_of_a_long_message_is_found(home):
    filler = "".join(f"Rename variable number {n} and sort its imports. " for n in range(100))
    talk(home, "Chores", filler + f"{BATTERY} " * 9)
    ccfind("index", "--semantic")
    assert "battery drains" in ccfind("search", "mobile uses too much power at night").rows[0][-1]


def test_only_the_reply_that_closes_a_turn_is_embedded(home):
    chat = talk(home, "Chores", "Tidy the imports.", "First I will read the files.")
    chat.reply("The imports are sorted.").user("Now the Makefile.").reply("The Makefile is tidy.")
    with History() as history:
        (session,) = history.sessions()
        passages = passages_of(history.local.current_index(), session, with_replies=True)
        replies = [passage.text for passage in passages if passage.lane == Lane.REPLIES]
    assert replies == ["The imports are sorted.", "The Makefile is tidy."]


@given(st.lists(st.sampled_from(["word", "x" * 700, " ", ". ", "\n", " " * 400, "连接池" * 50]), max_size=60))
def test_pieces_are_short_and_lose_next_to_nothing(parts):
    pieces = list(pieces_of(text := "".join(parts)))
    assert all(SHORTEST <= len(piece) <= 600 for piece in pieces)
    lost = len("".join(text.split())) - len("".join("".join(pieces).split()))
    assert 0 <= lost < SHORTEST * (1 + len(text) // 300)


def test_vectors_outlive_the_word_index(embedded):
    sql("UPDATE passages SET rowid = rowid + 100")
    before = sql("SELECT rowid, * FROM passages")
    ccfind("index", "--rebuild")
    for file in vectors().parent.parent.glob("index.db*"):
        file.unlink()
    assert ccfind("search", SLOW).titles == ["Orders"]
    assert sql("SELECT rowid, * FROM passages") == before
    ccfind("index", "--rebuild", "--semantic")
    assert sql("SELECT min(rowid), count(*) FROM passages") == [(1, len(before))]


def test_vectors_leave_with_their_sessions(home, embedded):
    ((erased,),) = sql(
        f"SELECT vector FROM gists JOIN sessions USING (session) WHERE id = '{embedded['Mail'].id}' LIMIT 1"
    )
    embedded["Mail"].path.unlink()
    ccfind("list")
    assert erased not in vectors().read_bytes()

    (orders := embedded["Orders"]).path.unlink()
    talk(home, "Battery", BATTERY, id=orders.id, cwd=orders.cwd)
    ccfind("search", SLOW, status=1)
    ccfind("index")
    assert passage_count() == 5  # two titles, two prompts and a reply
    assert ccfind("search", FLAT).titles == ["Battery"]

    ccfind("config", "--disable", "claude")
    assert sql("SELECT 1 FROM sessions UNION SELECT 1 FROM passages UNION SELECT 1 FROM gists") == []


@pytest.mark.parametrize(
    "spoil",
    [
        lambda: vectors().write_bytes(b"garbage" * 1000),
        lambda: os.truncate(vectors(), 10_000),
        lambda: sql("PRAGMA user_version = 99"),
        lambda: sql("UPDATE gists SET vector = x'01'"),
    ],
    ids=["garbage", "cut off", "another version", "a short vector"],
)
def test_spoilt_vectors_are_made_again(embedded, spoil):
    spoil()
    assert "searched by words alone" in ccfind("search", SLOW, status=1).err
    ccfind("index")
    assert ccfind("search", SLOW).titles == ["Orders"]


def test_a_model_in_a_folder_and_a_change_of_model(home, embedded, model_cache, monkeypatch):
    folder = model_folder(model_cache, home / "model")
    monkeypatch.setenv("HF_HUB_CACHE", str(home / "empty"))
    assert ccfind("search", SLOW).titles == ["Orders"]  # the same files, so the same vectors
    weights = (folder / "model.onnx").read_bytes()

    (folder / "model.onnx").write_text("garbage")
    assert "cannot use the model" in ccfind("index", "--semantic", status=2).err
    ccfind("index")
    assert passage_count() == 9

    (folder / "model.onnx").write_bytes(weights)
    with (folder / "tokenizer.json").open("a") as tokenizer:
        tokenizer.write("\n")
    sql("UPDATE passages SET vector = zeroblob(384)")
    ccfind("index")
    assert sql("SELECT count(*) FROM passages WHERE vector != zeroblob(384)") == [(9,)]
    assert not (home / "empty").exists()


def test_a_progress_bar_and_the_picker(chats):
    with Terminal(columns=120) as terminal:
        terminal.run("ccfind index --semantic")
        terminal.wait_until(lambda screen: any("Embedding" in s and "100%" in s for s in screen.split("\n")))
        terminal.wait_for_prompt()
        terminal.run("ccfind")
        terminal.wait_for("Colours")
        terminal.type(SLOW)
        # No session has any of these words, so only the refinement in the pause can show this row.
        terminal.wait_for(SLOW, "Orders", "by meaning", without=["Colours", "Mail"])


def write_spec(folder, text):
    folder.mkdir(parents=True)
    (folder / "requirements.md").write_text(text)
    return folder


DELIVERY = "# Email deliverability\n\nReceipts SHALL reach the inbox, not spam. Sign them with DKIM and SPF."


def test_a_session_is_linked_to_its_own_projects_specs_by_meaning(home, chats):
    project = home / "Mail"
    spec = write_spec(project / ".kiro/specs/delivery", DELIVERY)
    write_spec(project / "specs/002-export", "# Export\n\nAdmins SHALL download the ledger as a spreadsheet.")
    write_spec(home / "Colours/openspec/changes/elsewhere", DELIVERY)
    (project / ".kiro/specs/outside").symlink_to(write_spec(home / "private", DELIVERY))
    (project / ".kiro/specs/pipe").mkdir()
    os.mkfifo(project / ".kiro/specs/pipe/design.md")
    mail = chats["Mail"].id
    ccfind("index")
    ccfind("links", mail, status=1)

    ccfind("index", "--semantic")
    (link,) = ccfind("links", mail, "--json").objects
    assert (link["spec"], link["type"]) == ("delivery", "semantic")
    assert 0.5 <= link["confidence"] < 1
    assert ccfind("list", "--spec", "delivery").titles == ["Mail"]
    ccfind("list", "--spec", "elsewhere", status=1)
    assert "numpy" not in imports_of("links", mail)

    shutil.move(spec, spec.with_name("inbox"))
    ccfind("index")
    assert [row[:2] for row in ccfind("links", mail).rows] == [["inbox", "semantic"]]
    chats["Mail"].user("See .kiro/specs/inbox")
    assert [row[:2] for row in ccfind("links", mail).rows] == [["inbox", "file_ref"]]


def test_meaning_improves_on_words_in_the_relevance_set():
    script = Path(__file__).parents[2] / "bin/relevance"
    table = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    words, blend = (float(cell.split()[0]) for cell in table.splitlines()[-1].split("|")[3:5])
    assert blend >= 0.85 and blend > words
