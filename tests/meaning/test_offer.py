"""The offer of search by meaning. A stub stands in for the download."""

import sys

import pytest

from ccfind import History
from ccfind.meaning import offer


@pytest.fixture(autouse=True)
def online(home, monkeypatch):
    monkeypatch.delenv("HF_HUB_OFFLINE")
    monkeypatch.setattr(offer, "has_packages", lambda: True)


def test_only_the_first_picker_makes_the_offer():
    first = History().meaning.offer
    assert "alt-m" in first.notice()
    second = History().meaning.offer
    assert "alt-m" in first.notice()
    assert second.notice() == ""
    assert second.is_open()


def test_there_is_no_offer_offline(monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    assert History().meaning.offer.notice() == ""


@pytest.mark.parametrize(
    ("program", "cause"),
    [
        ("raise SystemExit('progress\\nccfind: cannot download')", "cannot download"),
        ("import os; os.kill(os.getpid(), 9)", "the download was interrupted"),
    ],
)
def test_a_failed_download_is_one_line(monkeypatch, program, cause):
    monkeypatch.setattr(offer, "own_argv", lambda: [sys.executable, "-c", program])
    accepted = History().meaning.offer
    accepted.accept()
    accepted._download[0].wait()
    assert accepted.notice() == f"Searching by words: {cause}"
