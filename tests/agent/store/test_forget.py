import threading

from sqlalchemy import func, select

import trialsieve
from agent.store.base import Base
from agent.store.cohorts import load_cohort
from agent.store.forget import forget
from agent.store.tables.results import StaffStatus
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import STUDY, WARD, hypertensive


def test_no_row_about_the_patient_is_left_and_others_stay(any_store, hospital):
    hospital.set_status("ann", StaffStatus.ELIGIBLE)
    key = hospital.patient("ann").key
    assert forget(any_store, "00ann")
    with any_store.reading() as session:
        tables = [table for table in Base.metadata.sorted_tables if "patient_key" in table.c]
        assert not any(session.scalar(select(func.count()).where(table.c.patient_key == key)) for table in tables)
    assert hospital.listed() == {"bea"}


def test_no_trace_is_left_in_the_stores_files(make_hospital, home):
    hospital = make_hospital([*WARD, *hypertensive("zq-id", name=[{"family": "Zqname"}])])
    hospital.run()
    assert [each.outcome for each in trialsieve.screen(hospital.ehr.url, [STUDY], patients=["zq-id"])] == ["candidate"]

    def traces():
        return [mark for mark in (b"zq-id", b"Zqname") if any(mark in path.read_bytes() for path in home.iterdir())]

    assert len(traces()) == 2
    forget(hospital.site.store, "zq-id")
    assert traces() == []


def test_a_cohort_of_only_that_patient_does_not_become_everyone(make_hospital):
    hospital = make_hospital(cohort=Cohort(ids=("ann",)))
    hospital.run()
    forget(hospital.site.store, "ann")
    hospital.run()
    with hospital.site.store.reading() as session:
        assert "ann" not in load_cohort(session, "all", 1)[1].ids
    assert hospital.listed() == set()


def test_another_sources_patient_with_the_same_id_stays(hospital):
    assert not forget(hospital.site.store, "ann", source="/another")
    assert "ann" in hospital.listed()


def test_an_idle_process_drops_the_phrases_that_it_holds(make_hospital, monkeypatch, screener):
    dropped = threading.Event()
    monkeypatch.setattr("agent.runs.site.TIDY_SECONDS", 0.02)
    monkeypatch.setattr(screener, "forget", dropped.set)
    hospital = make_hospital()
    hospital.run()
    assert not dropped.is_set()
    forget(hospital.site.store, "ann")
    assert dropped.wait(60)
