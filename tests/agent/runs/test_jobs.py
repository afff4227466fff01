"""Jobs that are delivered twice, abandoned, or poisonous."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select

from agent import clock
from agent.runs import jobs
from agent.runs.dispatch import advance
from agent.runs.execute import execute
from agent.runs.site import Site
from agent.store.blobs import unpack
from agent.store.forget import forget
from agent.store.studies import add_study
from agent.store.tables.runs import JobRow, RunRow, RunState, Step
from tests.agent.hospital import make_study, stroke


def abandon(hospital, job_id):
    """As a worker leaves it that died a while ago."""
    job = jobs.claim(hospital.site.store, job_id, hospital.site.settings.runs)
    with hospital.site.store.writing() as session:
        session.get(JobRow, job_id).due_at = clock.now()
    return job


def test_every_job_delivered_twice_at_once_is_done_once(any_store, make_hospital):
    hospital = make_hospital()
    run_id = hospital.start()
    with ThreadPoolExecutor(2) as pool:
        while job := hospital.next_job():
            list(pool.map(execute, [hospital.site] * 2, [job.id] * 2))
    run = hospital.row(RunRow, run_id)
    assert (run.state, run.patients, run.finished, run.evaluated) == (RunState.DONE, 4, 4, 4)


@pytest.mark.parametrize(
    "step", [Step.PLAN, Step.DIVIDE, Step.FETCH, Step.SCREEN, Step.REVIEW, Step.PUBLISH, Step.END, Step.ANNOUNCE]
)
def test_a_run_outlives_a_worker_that_dies_in_any_step(make_hospital, step):
    hospital = make_hospital()
    run_id = hospital.start()
    abandon(hospital, hospital.work_until(step).id)
    advance(hospital.site)
    run = hospital.row(RunRow, run_id)
    assert (run.state, run.finished, hospital.next_job()) == (RunState.DONE, 4, None)
    assert hospital.statuses() == {"ann": "candidate", "bea": "candidate"}


def test_a_worker_that_was_given_up_for_dead_can_save_nothing(make_hospital):
    hospital = make_hospital()
    hospital.start()
    slow = abandon(hospital, hospital.next_job().id)
    execute(hospital.site, slow.id)
    with pytest.raises(jobs.ClaimLostError), jobs.finishing(hospital.site.store, slow):
        pass


def test_a_chart_that_breaks_the_screener_costs_only_itself(any_store, make_hospital, screener, monkeypatch):
    screen = screener.screen
    monkeypatch.setattr(
        screener, "screen", lambda c, *rest: {}["Ann Smith"] if c.chart().patient.id == "ann" else screen(c, *rest)
    )
    hospital = make_hospital()
    run = hospital.run()
    (letter,) = hospital.dead_letters()
    assert (run.state, run.stale, hospital.statuses()) == (RunState.PARTIAL, 1, {"bea": "candidate"})
    assert (letter.step, letter.attempts) == (Step.SCREEN, 2)
    assert letter.error.startswith("Unexpected KeyError in runs/test_jobs.py")
    assert "Smith" not in letter.error


def test_retries_wait_longer_each_time(make_hospital):
    hospital = make_hospital(runs={"attempts": 4, "retry_seconds": 1000})
    hospital.ehr.down, waits = True, []
    hospital.start()
    for _ in range(3):
        execute(hospital.site, (job := hospital.next_job()).id)
        with hospital.site.store.writing() as session:
            row = session.get(JobRow, job.id)
            waits.append(round((row.due_at - clock.now()).total_seconds(), -3))
            row.due_at = clock.now()
    assert waits == [1000, 2000, 4000]


def test_overlapping_runs_in_two_processes_report_each_candidate_once(any_store, make_hospital):
    hospital = make_hospital(runs={"batch": 1})
    runs = [hospital.start(), hospital.start()]
    with Site(hospital.site.settings) as other, ThreadPoolExecutor(2) as pool:
        list(pool.map(advance, [hospital.site, other]))
    assert sorted(patient for run in runs for patient in hospital.changes(hospital.row(RunRow, run))) == ["ann", "bea"]
    assert hospital.statuses() == {"ann": "candidate", "bea": "candidate"}


def test_a_result_of_an_older_chart_does_not_replace_a_newer_one(make_hospital, screener, monkeypatch):
    hospital, screen = make_hospital(), screener.screen
    hospital.start()
    slow = hospital.work_until(Step.SCREEN)

    def overtaken(*arguments):
        monkeypatch.setattr(screener, "screen", screen)
        hospital.ehr.put(stroke("ann"))
        hospital.start()
        while job := hospital.next_job():
            execute(hospital.site, job.id)
        return screen(*arguments)

    monkeypatch.setattr(screener, "screen", overtaken)
    execute(hospital.site, slow.id)
    assert hospital.listed() == {"bea"}


@pytest.mark.parametrize("step", [Step.FETCH, Step.SCREEN, Step.PUBLISH])
def test_a_patient_forgotten_in_mid_run_is_left_out(make_hospital, step):
    hospital = make_hospital()
    run_id = hospital.start()
    hospital.work_until(step)
    forget(hospital.site.store, "ann")
    advance(hospital.site)
    assert (hospital.row(RunRow, run_id).finished, hospital.statuses()) == (4, {"bea": "candidate"})


def test_a_job_that_takes_long_leaves_the_rest_to_another(make_hospital, monkeypatch):
    monkeypatch.setattr("agent.runs.jobs.SLICE_SECONDS", 0)
    hospital = make_hospital()
    hospital.start()
    execute(hospital.site, hospital.work_until(Step.FETCH).id)
    assert [bool(hospital.patient(id).chart_digest) for id in ("ann", "bea")] == [True, False]
    advance(hospital.site)

    with hospital.site.store.writing() as session:
        add_study(session, make_study(id="NEW"), cohort="all")
    run_id = hospital.start("NEW")
    execute(hospital.site, hospital.work_until(Step.SCREEN).id)
    with hospital.site.store.reading() as session:
        rest = session.scalars(select(JobRow.payload).filter_by(step=Step.SCREEN)).one()
    assert unpack(rest, jobs.Work).patients == tuple(hospital.patient(id).key for id in ("bea", "cal", "dee"))
    advance(hospital.site)
    assert (hospital.listed("NEW"), hospital.row(RunRow, run_id).finished) == ({"ann", "bea", "cal"}, 4)
