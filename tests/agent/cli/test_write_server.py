"""The write server agrees with the worklist, whatever happens to either."""

import copy
from datetime import timedelta

import pytest

from agent import clock
from agent.store.tables.results import StaffStatus
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import (
    WARD,
    candidates,
    hypertensive,
    make_study,
    on_the_list,
    stored_results,
    stroke,
    subjects_on,
    trialsieve,
    wipe,
)
from tests.fhir_adapters.server.invented import appointment, opt_out
from tests.mock_ehr import MockEhr

pytestmark = pytest.mark.usefixtures("many_commands")


def test_a_wiped_server_is_filled_again_with_every_status_and_no_new_refuser(any_store, hospital):
    hospital.add(*hypertensive("eve"))
    hospital.set_on_server("ann", "follow-up")
    trialsieve("run")
    trialsieve("study", "pause", "BP")
    wipe(hospital.ehr)
    hospital.add(opt_out("no", "eve"))
    trialsieve("study", "close", "BP")
    assert (hospital.statuses(), on_the_list(hospital.ehr)) == (
        {"ann": "follow-up", "bea": "candidate"},
        ["ann", "bea"],
    )


def test_a_new_write_server_is_filled(hospital, monkeypatch):
    hospital.set_status("ann", StaffStatus.ELIGIBLE)
    trialsieve("run")
    with MockEhr() as server:
        monkeypatch.setenv("TRIALSIEVE_WRITE__URL", server.url)
        trialsieve("run")
        assert sorted(each[1:] for each in subjects_on(server)) == [("ann", "eligible"), ("bea", "candidate")]


@pytest.mark.parametrize("keeps_times", [True, False])
def test_a_server_restored_from_a_backup_takes_no_decision_back(hospital, keeps_times):
    hospital.set_status("ann", StaffStatus.SCREENING)
    trialsieve("run")
    backup = copy.deepcopy(hospital.ehr.all("ResearchSubject"))
    hospital.set_status("ann", StaffStatus.DECLINED)
    if keeps_times:
        hospital.set_on_server("bea", "on-study")
    else:
        hospital.set_status("bea", StaffStatus.ENROLLED)
    trialsieve("run")
    for subject in backup:
        hospital.ehr.put(subject, updated=subject["meta"]["lastUpdated"] if keeps_times else "")
    trialsieve("run")
    assert candidates() == {"ann": "declined", "bea": "enrolled"}
    assert hospital.statuses() == {"ann": "not-registered", "bea": "on-study"}


def test_a_restored_store_takes_up_the_subjects_and_statuses_that_came_later(hospital):
    with hospital.restored_afterwards():
        hospital.add(*hypertensive("eve"), *hypertensive("fay"), *hypertensive("gil"))
        trialsieve("run")
        hospital.set_status("ann", StaffStatus.DECLINED)
        hospital.set_status("gil", StaffStatus.ENROLLED)
        trialsieve("run")
    hospital.add(stroke("eve"), opt_out("no", "fay"))
    trialsieve("run")
    assert candidates() == {"ann": "declined", "bea": None, "gil": "enrolled"}
    assert on_the_list(hospital.ehr) == ["ann", "bea", "gil"]
    assert (hospital.statuses()["eve"], hospital.statuses()["fay"]) == ("ineligible", "withdrawn")


def test_a_deleted_patient_is_withdrawn(make_hospital):
    hospital = make_hospital(cohort=Cohort(ids=("ann", "bea")))
    trialsieve("run")
    hospital.ehr.delete("Patient/ann")
    trialsieve("run", status=3)
    assert (hospital.statuses()["ann"], on_the_list(hospital.ehr)) == ("withdrawn", ["bea"])


@pytest.mark.parametrize(
    ("same_ehr", "title", "studies"), [(False, "First", 2), (True, "Second", 2), (True, "First", 1)]
)
def test_two_sites_with_one_study_id_keep_apart_and_a_rebuilt_site_finds_its_own(
    make_hospital, monkeypatch, tmp_path, same_ehr, title, studies
):
    with MockEhr() as server, MockEhr(WARD) as other:
        first = make_hospital(write={"url": server.url}).ehr
        for home, source, called in (("one", first, "First"), ("two", first if same_ehr else other, title)):
            monkeypatch.setenv("TRIALSIEVE_HOME", str(tmp_path / home))
            (file := tmp_path / "bp.yaml").write_text(f"id: BP\ntitle: {called}\ninclusion: [Asthma]\n")
            trialsieve("cohort", "add", "all", "--source", source.url)
            trialsieve("study", "add", file)
            trialsieve("run")
        trialsieve("study", "close", "BP")
        expected = [("First", "active"), (title, "closed-to-accrual")][-studies:]
        assert [(each["title"], each["status"]) for each in server.all("ResearchStudy")] == expected
        assert on_the_list(server) == ["dee"] * studies
        assert len(server.all("ResearchSubject")) == studies


@pytest.mark.parametrize("before", [None, StaffStatus.SCREENING])
def test_a_status_changed_on_the_server_and_changed_back_returns(hospital, before):
    hospital.set_status("ann", before)
    trialsieve("run")
    for status, expected in (("on-study", "enrolled"), (before or "candidate", before)):
        hospital.set_on_server("ann", str(status))
        trialsieve("run")
        assert (candidates()["ann"], hospital.statuses()["ann"]) == (expected, status)


@pytest.mark.parametrize("status", [None, StaffStatus.SNOOZED])
def test_clearing_or_snoozing_a_status_that_came_from_the_server_is_published(hospital, status):
    hospital.set_on_server("ann", "on-study")
    trialsieve("run")
    hospital.set_status("ann", status, until=clock.now().date() + timedelta(days=9))
    for _ in range(2):
        trialsieve("run")
    assert (candidates()["ann"], hospital.statuses()["ann"]) == (status, "candidate")


def test_a_status_from_the_server_leaves_a_flag_that_nobody_has_seen(hospital):
    hospital.set_status("ann", StaffStatus.ELIGIBLE)
    trialsieve("run")
    hospital.add(stroke("ann"))
    hospital.set_on_server("ann", "on-study")
    trialsieve("run")
    assert hospital.decision("ann").status == StaffStatus.ENROLLED
    assert "stroke" in hospital.decision("ann").flag


def test_those_who_leave_a_rolling_cohort_are_neither_ineligible_nor_a_reason_to_hold(make_hospital):
    ids, soon = [f"p{n}" for n in range(6)], (clock.now() + timedelta(days=2)).isoformat()
    resources = [each for id in ids for each in (*hypertensive(id), appointment(f"{id}-a", id, soon))]
    hospital = make_hospital(resources, cohort=Cohort(appointment_days=7))
    trialsieve("run")
    for id in ids[1:]:
        hospital.ehr.delete(f"Appointment/{id}-a")
    assert ": done." in trialsieve("run")
    assert hospital.statuses() == {"p0": "candidate"} | dict.fromkeys(ids[1:], "withdrawn")


def test_a_run_as_of_another_day_changes_neither_the_list_nor_the_server(make_hospital):
    hospital = make_hospital(
        [*hypertensive("ann"), *hypertensive("bea"), stroke("bea", "2024-01-05")], study=make_study("Stroke")
    )
    trialsieve("run")
    before = stored_results(hospital.site.store)
    hospital.ehr.requests.clear()
    assert {"ann", "bea"} <= set(trialsieve("run", "--as-of", "2023-01-01").split())
    assert (stored_results(hospital.site.store), set(candidates())) == (before, {"ann"})
    assert {request.method for request in hospital.ehr.requests} == {"GET"}
