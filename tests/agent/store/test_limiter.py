from concurrent.futures import ThreadPoolExecutor

import pytest

from agent.store.limiter import SharedLimiter


@pytest.fixture(autouse=True)
def stopped_clock(monkeypatch):
    monkeypatch.setattr("agent.store.limiter.time", type("Clock", (), {"time": lambda: 1_700_000_000.0}))


def test_workers_asking_at_once_each_get_a_turn_of_their_own(any_store):
    with ThreadPoolExecutor(4) as pool:
        waits = pool.map(lambda _: SharedLimiter(any_store, "ehr", 2).reserve(), range(8))
        assert sorted(waits) == [turn / 2 for turn in range(8)]


@pytest.mark.parametrize("rate", [0, 2])
def test_one_workers_retry_after_holds_the_others(any_store, rate):
    SharedLimiter(any_store, "ehr", rate).pause(90)
    SharedLimiter(any_store, "ehr", rate).pause(5)
    assert SharedLimiter(any_store, "ehr/", rate).reserve() == 90
    assert SharedLimiter(any_store, "another", rate).reserve() == 0
