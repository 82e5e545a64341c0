"""Some fixtures hold a session twice, and the contract reads the better copy. Here the other is ruined."""

import shutil

import pytest

import stores
from agents import test_contract as contract

BETTER_COPY = {"kiro": ".kiro", "kiro-cli": ".kiro", "antigravity": ".gemini/antigravity-cli/brain"}


@pytest.fixture(params=BETTER_COPY)
def agent(request, home, monkeypatch):
    stores.build(request.param, home)
    shutil.rmtree(home / BETTER_COPY[request.param])
    monkeypatch.setattr(stores, "build", lambda agent, home: None)
    return request.param


@pytest.mark.parametrize("ruin", ["empty", "cut off", "garbage", "missing"])
def test_survives_a_ruined_file(agent, home, ruin):
    contract.test_survives_a_ruined_file(agent, home, ruin)


def test_survives_values_of_the_wrong_type(agent, home, fuzz_rounds):
    contract.test_survives_values_of_the_wrong_type(agent, home, fuzz_rounds)
