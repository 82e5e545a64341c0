"""Every test runs in a scratch HOME, with no variable that could lead to a real store."""

import os
import signal
import sys
import time
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

import stores

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.register_profile("long", settings.get_profile("seeded"), derandomize=False, max_examples=3000)
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=5)
IS_QUICK = bool(os.environ.get("CCFIND_TEST_QUICK"))  # bin/check --quick
settings.load_profile(os.environ.get("HYPOTHESIS_PROFILE", "quick" if IS_QUICK else "seeded"))

# A run in the background inherits "ignore" for Ctrl-C, and would pass that on to the programs under test.
signal.signal(signal.SIGINT, signal.default_int_handler)

KEPT = ("PATH", "SYSTEMROOT", "CI", "SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "TMPDIR")
KEPT_PREFIXES = ("PYTEST_", "HF_HUB_", "CCFIND_TEST_")


def skip_at_first_process(event, arguments):
    if event in ("subprocess.Popen", "os.fork") and "PYTEST_CURRENT_TEST" in os.environ:
        pytest.skip("it starts a process")


if IS_QUICK:
    sys.addaudithook(skip_at_first_process)


def pytest_runtest_setup(item):
    for marker in item.iter_markers("needs"):
        for part in marker.args:
            if not find_spec(f"ccfind.{part}"):
                pytest.skip(f"the part {part} has been deleted")


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    folder = (tmp_path / "home").resolve()
    folder.mkdir()
    for name in list(os.environ):
        if name not in KEPT and not name.startswith(KEPT_PREFIXES):
            monkeypatch.delenv(name)
    for name, value in {"HOME": folder, "USERPROFILE": folder, "LANG": "C.UTF-8", "TZ": "UTC"}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.setenv("CCFIND_SHELL_ENV", "0")  # or the system's profile could lead to one
    monkeypatch.setenv("CCFIND_NO_KEEP", "1")  # the tests of keeping by default take it away
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")  # so that no picker offers the model
    if hasattr(time, "tzset"):
        time.tzset()  # or this process keeps the zone of an earlier test
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def midday(home, monkeypatch):
    """A zone where it is past noon, so that the day cannot end during the test."""
    monkeypatch.setenv("TZ", f"XYZ{time.gmtime().tm_hour - 12:+}")
    time.tzset()


@pytest.fixture(autouse=True)
def repeatable_ids():
    stores.IDS.seed(0)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is meant to be installed, a skip is a failure."""
    report = yield
    if report.skipped and os.environ.get("CCFIND_TEST_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.fixture
def fuzz_rounds():
    return int(os.environ.get("CCFIND_TEST_FUZZ_ROUNDS", "5" if IS_QUICK else "200"))
