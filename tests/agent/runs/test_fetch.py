"""Whom a run reads, and what it does when they cannot be read."""

from datetime import timedelta

import pytest

from agent import clock
from agent.runs.dispatch import advance
from agent.runs.execute import execute
from agent.runs.start import replay
from agent.store.tables.runs import JobRow, RunRow, RunState
from agent.store.tables.studies import StudyRow
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import WARD, stroke
from tests.fhir_adapters.server.invented import appointment, encounter, group
from tests.mock_ehr.web import Response, outcome


def failing(kind, patient):
    def intercept(request):
        return (
            Response(500, outcome("exception")) if (request.path, request.param("patient")) == (kind, patient) else None
        )

    return intercept


@pytest.mark.parametrize(
    "cohort",
    [
        Cohort(ids=("ann", "dee")),
        Cohort(mrns=("00ann", "00dee")),
        Cohort(group="clinic"),
        Cohort(appointment_days=7),
        Cohort(seen_months=1),
        Cohort(admitted=True),
        Cohort(mrns=("00ann", "00bea"), admitted=True),
    ],
    ids=str,
)
def test_each_kind_of_cohort_chooses_its_patients(make_hospital, cohort):
    only_ann = [
        group("clinic", ["ann"]),
        appointment("soon", "ann", "2025-08-04T09:00:00Z"),
        encounter("stay", "ann", "2025-07-30", status="in-progress", setting="IMP"),
    ]
    hospital = make_hospital([*WARD, *only_ann], cohort=cohort, write={"url": ""})
    assert hospital.run().state == RunState.DONE
    assert hospital.listed() == {"ann"}


def test_an_mrn_that_matches_nobody_is_reported(make_hospital):
    assert "1 of 2 MRNs match no patient" in make_hospital(cohort=Cohort(mrns=("00ann", "42"))).run().warnings


def test_while_the_ehr_is_down_the_last_good_results_stay_marked_stale(any_store, hospital):
    last_good = hospital.row(StudyRow, "BP").last_good_run_at
    hospital.ehr.down = True
    assert hospital.run().state == RunState.FAILED
    assert hospital.listed() == {"ann", "bea"}
    assert hospital.patient("ann").stale_since
    assert hospital.row(StudyRow, "BP").last_good_run_at == last_good

    hospital.ehr.down = False
    assert hospital.run().state == RunState.DONE
    assert (hospital.patient("ann").stale_since, hospital.dead_letters()) == (None, [])


def test_a_search_that_keeps_failing_costs_only_that_patients_refresh(hospital):
    hospital.ehr.intercept = failing("Condition", "ann")
    hospital.ehr.put(stroke("bea"))
    run = hospital.run()
    assert (run.state, run.stale, run.finished) == (RunState.PARTIAL, 1, 4)
    assert hospital.listed() == {"ann"}
    assert hospital.patient("ann").stale_since


def test_a_first_chart_is_taken_with_its_gap_rather_than_not_at_all(make_hospital):
    hospital = make_hospital()
    hospital.ehr.intercept = failing("Procedure", "ann")
    assert hospital.run().incomplete == 1
    assert "ann" in hospital.listed()


def test_a_replayed_dead_letter_finishes_its_run(any_store, hospital):
    hospital.ehr.intercept = failing("Condition", "ann")
    hospital.ehr.put(stroke("ann"))
    run = hospital.run()
    hospital.ehr.intercept = lambda request: None
    with hospital.site.store.writing() as session:
        replay(session, session.get(JobRow, hospital.dead_letters()[0].id))
    advance(hospital.site)
    run = hospital.row(RunRow, run.id)
    assert (run.state, run.stale, run.finished, run.error) == (RunState.DONE, 0, 4, "")
    assert hospital.statuses()["ann"] == "ineligible"


def test_a_chart_that_comes_back_empty_is_believed_only_after_a_week(hospital, monkeypatch):
    hospital.ehr.delete("Condition/ann-c")
    hospital.ehr.delete("Encounter/ann-e")
    assert hospital.run().state == RunState.PARTIAL
    assert "ann" in hospital.listed()
    assert hospital.patient("ann").stale_reason == "The chart came back empty."

    later = clock.now() + timedelta(days=7)
    monkeypatch.setattr(clock, "now", lambda: later)
    hospital.run()
    assert "ann" not in hospital.listed()


def test_a_long_retry_after_puts_the_job_off_and_costs_no_attempt(make_hospital):
    hospital = make_hospital()
    hospital.ehr.intercept = lambda request: Response(429, outcome("throttled"), {"Retry-After": "18000"})
    hospital.start()
    execute(hospital.site, hospital.next_job().id)
    job = hospital.next_job()
    assert job.attempts == 0
    assert job.due_at > clock.now() + timedelta(hours=4)
