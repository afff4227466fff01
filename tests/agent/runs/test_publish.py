"""The outbox, held runs, opt-outs, and statuses in both directions."""

from datetime import timedelta
from itertools import cycle

import pytest

from agent import clock
from agent.runs.dispatch import advance
from agent.runs.execute import execute
from agent.runs.start import release, request_publishing
from agent.store.studies import add_study, find_study, set_state
from agent.store.tables.publishing import PublishLockRow
from agent.store.tables.results import StaffStatus
from agent.store.tables.runs import Cause, RunState, Step
from agent.store.tables.studies import State, StudyRow
from fhir_adapters.writeback.publisher import Publisher
from tests.agent.hospital import choosing_ids, hypertensive, make_study, stroke, subjects_on
from tests.fhir_adapters.server.invented import opt_out
from tests.mock_ehr import MockEhr
from tests.mock_ehr.web import Response, outcome


def publish(hospital):
    with hospital.site.store.writing() as session:
        request_publishing(session, "BP")
    advance(hospital.site)


def test_a_separate_server_gets_the_subjects_and_the_ehr_gets_no_write(make_hospital):
    with MockEhr() as sidecar:
        hospital = make_hospital(write={"url": sidecar.url})
        hospital.run()
        assert sorted(patient for _, patient, _ in subjects_on(sidecar)) == ["ann", "bea"]
    assert {request.method for request in hospital.ehr.requests} == {"GET"}


def test_with_nowhere_to_write_the_list_is_only_local(make_hospital):
    hospital = make_hospital(write={"url": ""})
    assert hospital.run().state == RunState.DONE
    assert (hospital.listed(), hospital.statuses()) == ({"ann", "bea"}, {})


def test_a_crash_between_the_write_and_its_record_makes_no_second_subject(any_store, make_hospital, monkeypatch):
    hospital, write, crashed = make_hospital(), Publisher.publish_subject, []
    choosing_ids(hospital.ehr)

    def crash_once(*arguments, **options):
        reference = write(*arguments, **options)
        if not crashed:
            crashed.append(reference)
            raise MemoryError
        return reference

    monkeypatch.setattr(Publisher, "publish_subject", crash_once)
    assert hospital.run().state == RunState.DONE
    assert crashed
    assert hospital.statuses() == {"ann": "candidate", "bea": "candidate"}


def test_nothing_is_written_while_another_job_has_the_studys_turn(hospital):
    with hospital.site.store.writing() as session:
        session.merge(PublishLockRow(study="BP", holder="a worker that died", until=clock.now() + timedelta(hours=1)))
        request_publishing(session, "BP")
    hospital.ehr.requests.clear()
    execute(hospital.site, hospital.next_job().id)
    assert (hospital.ehr.requests, hospital.next_job().step) == ([], Step.PUBLISH)


def test_a_long_outbox_is_sent_over_several_jobs(make_hospital, monkeypatch):
    monkeypatch.setattr("agent.runs.jobs.SLICE_SECONDS", 0)
    hospital = make_hospital()
    assert hospital.run().state == RunState.DONE
    assert len(hospital.ehr.all("List")[0]["entry"]) == 2


def test_a_subject_that_the_server_refuses_holds_no_other_back(make_hospital):
    hospital = make_hospital()
    hospital.ehr.intercept = lambda r: Response(422, outcome("invalid")) if b"Patient/ann" in r.body else None
    assert hospital.run().state == RunState.FAILED
    assert hospital.statuses() == {"bea": "candidate"}

    hospital.ehr.intercept = lambda request: None
    hospital.run()
    assert hospital.statuses() == {"ann": "candidate", "bea": "candidate"}


def test_a_server_that_fails_every_other_create_still_gets_every_subject(make_hospital):
    hospital = make_hospital([resource for n in range(6) for resource in hypertensive(f"p{n}")])
    refuse_ids, fails = choosing_ids(hospital.ehr).intercept, cycle([True, False])

    def intercept(request):
        is_create = (request.method, request.path) == ("POST", "ResearchSubject")
        return Response(500, outcome("exception")) if is_create and next(fails) else refuse_ids(request)

    hospital.ehr.intercept = intercept
    assert (hospital.run().state, len(hospital.statuses())) == (RunState.DONE, 6)


@pytest.mark.parametrize("answer", [Response(0), Response(504, outcome("timeout"))], ids=["none", "504"])
def test_after_a_create_that_got_no_answer_nothing_is_written_while_it_could_land(make_hospital, answer):
    hospital = make_hospital()
    refuse_ids = choosing_ids(hospital.ehr).intercept
    hospital.ehr.intercept = lambda r: answer if (r.method, r.path) == ("POST", "ResearchSubject") else refuse_ids(r)
    hospital.start()
    execute(hospital.site, hospital.work_until(Step.PUBLISH).id)
    hospital.ehr.requests.clear()
    execute(hospital.site, hospital.next_job().id)
    assert (hospital.ehr.requests, hospital.next_job().attempts) == ([], 1)


@pytest.fixture
def held(make_hospital):
    """Five of six candidates have just lost their diagnosis."""
    hospital = make_hospital([resource for n in range(6) for resource in hypertensive(f"p{n}")])
    hospital.run()
    for n in range(5):
        hospital.ehr.delete(f"Condition/p{n}-c")
    assert hospital.run().state == RunState.HELD
    return hospital


def test_a_mass_vanishing_is_held_night_after_night_until_released(any_store, held):
    assert held.run().state == RunState.HELD
    assert set(held.statuses().values()) == {"candidate"}

    with held.site.store.writing() as session:
        assert release(session, "BP") == 5
    advance(held.site)
    assert sorted(held.statuses().values()) == ["candidate", *["ineligible"] * 5]


def test_a_hold_ends_by_itself_when_the_candidates_return(held):
    for n in range(5):
        held.ehr.put(hypertensive(f"p{n}")[2])
    assert held.run().state == RunState.DONE
    assert (held.row(StudyRow, "BP").held, set(held.statuses().values())) == ("", {"candidate"})


def test_an_opt_out_is_published_even_while_held(held):
    held.ehr.put(opt_out("no", "p5"))
    assert held.run().state == RunState.HELD
    assert held.statuses()["p5"] == "withdrawn"


def test_an_opt_out_leaves_every_list_a_closed_studys_too(hospital):
    with hospital.site.store.writing() as session:
        add_study(session, make_study(id="OLD"), cohort="all")
    hospital.run()
    with hospital.site.store.writing() as session:
        set_state(find_study(session, "OLD"), State.CLOSED)
    hospital.ehr.put(opt_out("no", "ann"))
    assert hospital.changes(hospital.run("BP")) == {"ann": (False, Cause.WITHHELD)}
    assert "ann" not in hospital.listed("BP") | hospital.listed("OLD")
    assert [status for _, patient, status in subjects_on(hospital.ehr) if patient == "ann"] == ["withdrawn"] * 2


@pytest.fixture
def opt_outs(tmp_path):
    (path := tmp_path / "opt-outs.csv").write_text("mrn\n123\n")
    return path


def test_the_sites_opt_out_list_applies_while_the_ehr_is_down_and_can_be_left(make_hospital, opt_outs):
    hospital = make_hospital(privacy={"opt_out_list": opt_outs})
    hospital.run()
    opt_outs.write_text("mrn\n00ann\n")
    hospital.ehr.down = True
    hospital.run()
    assert (hospital.listed(), hospital.patient("ann").mrn) == ({"bea"}, "")

    opt_outs.write_text("mrn\n123\n")
    hospital.ehr.down = False
    hospital.run()
    assert hospital.listed() == {"ann", "bea"}


def test_nothing_is_published_while_the_opt_out_list_cannot_be_read(make_hospital, opt_outs):
    hospital = make_hospital(privacy={"opt_out_list": opt_outs})
    hospital.run()
    hospital.set_status("ann", StaffStatus.SCREENING)
    hospital.ehr.delete("Condition/cal-s")
    opt_outs.unlink()
    assert hospital.run().state == RunState.FAILED
    assert hospital.statuses() == {"ann": "candidate", "bea": "candidate"}


def test_nobody_is_newly_listed_while_required_consents_cannot_be_read(make_hospital):
    hospital = make_hospital(privacy={"consent": "required"})
    hospital.run()
    hospital.ehr.delete("Condition/cal-s")
    hospital.ehr.intercept = lambda request: Response(403, outcome("forbidden")) if request.path == "Consent" else None
    assert hospital.run().state == RunState.FAILED
    assert (hospital.listed(), set(hospital.statuses())) == ({"ann", "bea"}, {"ann", "bea"})


def test_a_staff_status_is_published_outlasts_a_rescreen_and_can_be_taken_back(any_store, hospital):
    hospital.set_status("ann", StaffStatus.ELIGIBLE)
    publish(hospital)
    assert hospital.statuses()["ann"] == "eligible"

    hospital.ehr.put(stroke("ann"))
    hospital.run()
    assert (hospital.statuses()["ann"], hospital.decision("ann").status) == ("eligible", StaffStatus.ELIGIBLE)

    hospital.set_status("ann", None)
    publish(hospital)
    assert hospital.statuses()["ann"] == "ineligible"


@pytest.mark.parametrize("before", [None, StaffStatus.SCREENING])
def test_a_status_set_on_the_server_comes_back_and_stays_as_it_was_set(any_store, hospital, before):
    hospital.set_status("ann", before)
    publish(hospital)
    hospital.set_on_server("ann", "follow-up")
    for _ in range(2):
        hospital.ehr.put(stroke("ann", f"202{_}-01-01"))
        hospital.run()
    assert (hospital.decision("ann").status, hospital.statuses()["ann"]) == (StaffStatus.ENROLLED, "follow-up")


def test_staff_can_change_a_status_that_came_from_the_server(hospital):
    hospital.set_status("ann", StaffStatus.SCREENING)
    publish(hospital)
    hospital.set_on_server("ann", "withdrawn")
    publish(hospital)
    hospital.set_status("ann", StaffStatus.SCREENING)
    publish(hospital)
    assert (hospital.decision("ann").flag, hospital.statuses()["ann"]) == ("", "screening")


def test_a_status_changed_on_both_sides_at_once_keeps_ours_and_tells_of_theirs(hospital):
    hospital.set_on_server("ann", "withdrawn")
    hospital.set_status("ann", StaffStatus.ELIGIBLE)
    publish(hospital)
    assert hospital.statuses()["ann"] == "eligible"
    assert "withdrawn on the FHIR server" in hospital.decision("ann").flag
