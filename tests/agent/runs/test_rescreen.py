"""A rescreen redoes what changed, and nothing else."""

import json
from datetime import date, timedelta

import pytest
from sqlalchemy import delete, event, func, select

from agent import clock
from agent.runs.dispatch import advance
from agent.runs.execute import execute
from agent.runs.site import Run
from agent.store.base import Base
from agent.store.cohorts import save_cohort
from agent.store.patients import mark_stale
from agent.store.studies import add_study, update_study
from agent.store.tables.patients import PassedOverRow
from agent.store.tables.results import ResultRow, StaffStatus
from agent.store.tables.runs import Cause, RunState, Step
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import AS_OF, asthmatic, hypertensive, make_study, stored_results, stroke
from tests.fhir_adapters.server.invented import concept, condition, observation


@pytest.fixture
def evaluated(screener, monkeypatch):
    """The pairs that reach the screener."""
    pairs, screen = [], screener.screen

    def watched(chart, studies, *rest):
        pairs.extend((chart.chart().patient.id, study.id) for study in studies)
        return screen(chart, studies, *rest)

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
    make_hospital, evaluated, tmp_path
):
    resources = [each for n in range(100) for each in (asthmatic if n % 10 else hypertensive)(f"p{n}")]
    (charts := tmp_path / "charts.ndjson").write_text("\n".join(map(json.dumps, resources)))
    hospital = make_hospital(write={"url": ""})
    with hospital.site.store.writing() as session:
        save_cohort(session, "all", str(charts), Cohort())
    hospital.run()
    charts.write_text("\n".join(map(json.dumps, [condition("new", "p7"), *resources])))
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
    add_asthma_study(hospital)
    hospital.run()
    assert {study for _, study in evaluated} == {"LUNG"}
    assert hospital.listed("LUNG") == {"dee"}


def add_asthma_study(hospital, id="LUNG"):
    with hospital.site.store.writing() as session:
        add_study(session, make_study(id=id, disease="Asthma"), cohort="all")
    hospital.ehr.requests.clear()


def test_a_new_studys_first_run_takes_the_charts_just_read_and_its_second_reads_them(any_store, hospital):
    for id in ("LUNG", "LUNG2"):
        add_asthma_study(hospital, id)
        run = hospital.run(id)
        assert (run.state, run.finished, hospital.listed(id)) == (RunState.DONE, 4, {"dee"})
        read = {request.param("patient") for request in hospital.ehr.requests if request.path == "Condition"}
        assert read == {"dee"}  # whose refusals are checked before she is listed
    hospital.ehr.delete("Condition/dee-c")
    assert hospital.changes(hospital.run("LUNG")) == {"dee": (False, Cause.CHART)}


@pytest.mark.parametrize("reason", ["a day has passed", "the cohort has changed", "that chart was stale"])
def test_a_new_study_reads_a_chart_again_if(hospital, monkeypatch, reason):
    hospital.ehr.delete("Condition/dee-c")
    with hospital.site.store.writing() as session:
        if reason == "the cohort has changed":
            save_cohort(session, "all", hospital.ehr.url, Cohort(ids=("dee",)))
        elif reason == "that chart was stale":
            mark_stale(session, [hospital.patient("dee").key], "The EHR was down.")
        else:
            later = clock.now() + timedelta(hours=25)
            monkeypatch.setattr(clock, "now", lambda: later)
    add_asthma_study(hospital)
    assert (hospital.run("LUNG").state, hospital.listed("LUNG")) == (RunState.DONE, set())


def test_the_store_does_not_grow_from_night_to_night(hospital):
    def rows():
        with hospital.site.store.reading() as session:
            tables = [table for table in Base.metadata.sorted_tables if table.name not in ("runs", "run_studies")]
            return {table.name: session.scalar(select(func.count()).select_from(table)) for table in tables}

    before = rows()
    hospital.run(as_of=date(2025, 8, 2))
    assert rows() == before


def test_saving_a_batch_takes_no_more_statements_for_more_studies(make_hospital):
    hospital, statements, counts = make_hospital(write={"url": ""}), [], []
    event.listen(hospital.site.store.engine, "before_execute", lambda *arguments: statements.append(arguments))
    for ids in (["A"], ["B", "C", "D", "E"]):
        with hospital.site.store.writing() as session:
            for id in ids:
                add_study(session, make_study(id=id), cohort="all")
        run_id = hospital.start(*ids)
        job = hospital.work_until(Step.SCREEN)
        hospital.site.studies(Run(run_id, "", Cohort(), AS_OF))  # these are read once a run
        statements.clear()
        execute(hospital.site, job.id)
        counts.append(len(statements))
        advance(hospital.site)
    assert counts[1] <= counts[0]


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
        ("Creatinine > 0.5 mg/dL", [*hypertensive("ann"), observation("lab", "ann")], date(2027, 1, 1)),
    ],
    ids=["a birthday", "a washout", "an expired lab"],
)
def test_time_alone_brings_a_patient_onto_the_list(make_hospital, exclusion, records, day):
    hospital = make_hospital(records, study=make_study(exclusion), write={"url": ""})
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
    assert {request.param("patient") for request in whole} == {"ann", "bea"}  # bea is listed, so her labels are checked
