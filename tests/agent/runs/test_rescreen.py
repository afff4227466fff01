"""A rescreen redoes what changed, and nothing else."""

from datetime import date

import pytest
from sqlalchemy import delete

from agent.store.cohorts import save_cohort
from agent.store.studies import add_study, update_study
from agent.store.tables.patients import PassedOverRow
from agent.store.tables.results import ResultRow, StaffStatus
from agent.store.tables.runs import Cause, RunState
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import asthmatic, hypertensive, make_study, stored_results, stroke
from tests.fhir_adapters.server.invented import concept, condition


@pytest.fixture
def evaluated(screener, monkeypatch):
    """The pairs that reach the screener."""
    pairs, screen = [], screener.screen

    def watched(chart, studies, as_of):
        pairs.extend((chart.patient.id, study.id) for study in studies)
        return screen(chart, studies, as_of)

    monkeypatch.setattr(screener, "screen", watched)
    return pairs


def test_a_first_run_lists_and_publishes_the_candidates(any_store, make_hospital):
    hospital = make_hospital()
    run = hospital.run()
    assert (run.state, run.patients, run.finished, run.evaluated) == (RunState.DONE, 4, 4, 4)
    assert hospital.changes(run) == {"ann": (True, Cause.FIRST), "bea": (True, Cause.FIRST)}
    assert hospital.statuses() == {"ann": "candidate", "bea": "candidate"}


def test_a_pair_with_no_sign_of_the_disease_is_not_stored(hospital):
    assert {patient for _, patient in stored_results(hospital.site.store)} == {"ann", "bea", "cal"}


def test_the_next_night_evaluates_and_writes_nothing(hospital, evaluated):
    hospital.ehr.requests.clear()
    assert hospital.run(as_of=date(2025, 8, 2)).state == RunState.DONE
    assert evaluated == []
    assert {request.method for request in hospital.ehr.requests} == {"GET"}


def test_after_one_chart_in_a_hundred_changes_only_it_is_evaluated_and_all_equals_a_screen_from_scratch(
    make_hospital, evaluated
):
    charts = [(asthmatic if n % 10 else hypertensive)(f"p{n}") for n in range(100)]
    hospital = make_hospital([resource for chart in charts for resource in chart], write={"url": ""})
    hospital.run()
    hospital.ehr.put(condition("new", "p7"))
    evaluated.clear()
    hospital.run()
    assert evaluated == [("p7", "BP")]

    rescreened = stored_results(hospital.site.store)
    with hospital.site.store.writing() as session:
        session.execute(delete(ResultRow))
        session.execute(delete(PassedOverRow))
    assert hospital.run().evaluated == 100
    assert stored_results(hospital.site.store) == rescreened
    assert ("BP", "p7") in rescreened


def test_one_more_study_evaluates_only_its_own_pairs(hospital, evaluated):
    with hospital.site.store.writing() as session:
        add_study(session, make_study(id="LUNG", disease="Asthma"), cohort="all")
    hospital.run()
    assert {study for _, study in evaluated} == {"LUNG"}
    assert hospital.listed("LUNG") == {"dee"}


def test_an_amended_study_is_screened_again_and_its_version_is_named(hospital):
    with hospital.site.store.writing() as session:
        update_study(session, make_study())
    assert hospital.changes(hospital.run()) == {"cal": (True, Cause.STUDY)}
    assert hospital.row(ResultRow, ("BP", hospital.patient("ann").key)).study_version == 2


def test_other_models_screen_everyone_again(hospital, screener, monkeypatch):
    monkeypatch.setattr(screener, "version", "retrained")
    assert hospital.run().evaluated == 4


@pytest.mark.parametrize(
    ("exclusion", "records", "day"),
    [
        ("Age under 18 years", hypertensive("ann", birthDate="2008-03-01"), date(2026, 3, 1)),
        ("Stroke within the past 12 months", [*hypertensive("ann"), stroke("ann", "2025-07-01")], date(2026, 7, 2)),
    ],
    ids=["a birthday", "a washout"],
)
def test_time_alone_brings_a_patient_onto_the_list(make_hospital, exclusion, records, day):
    hospital = make_hospital(records, study=make_study(exclusion))
    hospital.run()
    assert hospital.listed() == set()
    assert hospital.changes(hospital.run(as_of=day)) == {"ann": (True, Cause.TIME)}


@pytest.mark.parametrize("how", ["stroke", "record deleted", "entered in error", "patient deleted", "death"])
def test_a_candidate_drops_out_when_the_chart_changes(hospital, how):
    status = concept("http://terminology.hl7.org/CodeSystem/condition-ver-status", "entered-in-error", "")
    {
        "stroke": lambda: hospital.ehr.put(stroke("ann")),
        "record deleted": lambda: hospital.ehr.delete("Condition/ann-c"),
        "entered in error": lambda: hospital.ehr.put(condition("ann-c", "ann", verificationStatus=status)),
        "patient deleted": lambda: hospital.ehr.delete("Patient/ann"),
        "death": lambda: hospital.ehr.put(hypertensive("ann", deceasedDateTime="2025-07-01")[0]),
    }[how]()
    changes = hospital.changes(hospital.run())
    assert changes == {"ann": (False, Cause.COHORT if how == "patient deleted" else Cause.CHART)}
    assert hospital.statuses()["ann"] in ("ineligible", "withdrawn")


def test_a_listed_id_that_the_server_has_deleted_drops_out(make_hospital):
    hospital = make_hospital(cohort=Cohort(ids=("ann", "bea")))
    hospital.run()
    hospital.ehr.delete("Patient/ann")
    assert hospital.changes(hospital.run()) == {"ann": (False, Cause.CHART)}


def test_one_who_leaves_the_cohort_drops_out_and_can_return(hospital):
    for cohort, listed in [(Cohort(ids=("bea",)), False), (Cohort(), True)]:
        with hospital.site.store.writing() as session:
            save_cohort(session, "all", hospital.ehr.url, cohort)
        assert hospital.changes(hospital.run()) == {"ann": (listed, Cause.COHORT)}


def test_one_whom_staff_took_up_is_still_screened_after_leaving_the_cohort(hospital):
    hospital.set_status("ann", StaffStatus.SCREENING)
    with hospital.site.store.writing() as session:
        save_cohort(session, "all", hospital.ehr.url, Cohort(ids=("bea",)))
    hospital.ehr.put(stroke("ann"))
    assert hospital.changes(hospital.run()) == {"ann": (False, Cause.CHART)}


def test_a_server_whose_dates_are_trusted_is_asked_only_for_changed_charts(make_hospital):
    hospital = make_hospital(ehr={"vendor": "hapi"})
    hospital.run()
    hospital.ehr.put(stroke("ann"))
    hospital.ehr.requests.clear()
    assert hospital.changes(hospital.run()) == {"ann": (False, Cause.CHART)}
    whole = [r for r in hospital.ehr.requests if r.path == "Condition" and "_lastUpdated" not in r.query]
    assert [request.param("patient") for request in whole] == ["ann"]
