import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from agent import clock
from agent.operating.scheduler import exchange_statuses, make_scheduler, start_due_runs
from agent.runs.dispatch import advance
from agent.store.cohorts import find_cohort
from agent.store.studies import find_study, set_schedule, set_state
from agent.store.tables.results import DecisionRow, StaffStatus
from agent.store.tables.studies import State
from deploy.local.processes import wait_until


def schedule(hospital, *, days_ago):
    with hospital.site.store.writing() as session:
        study = find_study(session, "BP")
        set_schedule(study, "0 0 1 1 *" if days_ago == 0 else "30 2 * * *")
        study.scheduled_through -= timedelta(days=days_ago)
    return hospital


def test_the_real_scheduler_fires_a_run_that_ends_in_a_subject(make_hospital):
    hospital = schedule(make_hospital(scheduler={"tick_seconds": 0.1}), days_ago=1)
    scheduler = make_scheduler(hospital.site)
    thread = threading.Thread(target=scheduler.start)
    thread.start()
    try:
        wait_until(lambda: hospital.ehr.all("List"), "the scheduled run")
    finally:
        scheduler.shutdown()
        thread.join()
    assert hospital.statuses() == {"ann": "candidate", "bea": "candidate"}


def test_nothing_starts_before_its_time(make_hospital):
    assert start_due_runs(schedule(make_hospital(), days_ago=0).site) == []


def test_nights_of_downtime_and_several_schedulers_yield_one_run(any_store, make_hospital):
    site = schedule(make_hospital(), days_ago=5).site
    with ThreadPoolExecutor(4) as pool:
        assert sum(map(len, pool.map(start_due_runs, [site] * 4))) == 1
    advance(site)
    assert start_due_runs(site) == []


def test_a_run_that_falls_due_during_another_follows_it(make_hospital):
    hospital = schedule(make_hospital(), days_ago=1)
    hospital.start()
    assert start_due_runs(hospital.site) == []
    advance(hospital.site)
    assert len(start_due_runs(hospital.site)) == 1


@pytest.mark.parametrize("paused", ["study", "cohort"])
def test_a_pause_stops_the_schedule(make_hospital, monkeypatch, paused):
    site = schedule(make_hospital(), days_ago=1).site
    with site.store.writing() as session:
        if paused == "study":
            set_state(find_study(session, "BP"), State.PAUSED)
        else:
            find_cohort(session, "all").state = State.PAUSED
    later = clock.now() + timedelta(days=2)
    monkeypatch.setattr(clock, "now", lambda: later)
    assert start_due_runs(site) == []


def test_a_status_set_on_the_server_comes_back_between_runs(hospital):
    hospital.set_on_server("ann", "on-study")
    exchange_statuses(hospital.site)
    advance(hospital.site)
    assert hospital.row(DecisionRow, ("BP", hospital.patient("ann").key)).status == StaffStatus.ENROLLED
