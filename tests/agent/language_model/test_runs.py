import threading
from datetime import timedelta

import pytest

from agent.runs.execute import execute
from agent.settings import Settings
from agent.store.forget import forget
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import RunState, Step
from model.learned.language_model.task import Use
from model.screening import Basis, Verdict
from tests.agent.hospital import AS_OF, stored_results, stroke
from tests.agent.language_model.ward import NOTES, STUDY, WARD, approve, sensible
from tests.chat_server import verdict
from tests.fhir_adapters.server.invented import patient
from tests.mock_ehr.web import Response


@pytest.fixture
def ward(make_hospital, chat):
    def make(**changes):
        hospital = make_hospital(WARD, study=STUDY, language_model=changes)
        approve(hospital.site)
        chat.model = sensible
        return hospital

    return make


def results(hospital):
    return {id: screening for (_, id), (*_, screening) in stored_results(hospital.site.store).items()}


def switched_off(hospital):
    hospital.site.settings.language_model = Settings().language_model.model_copy(update={"reads_charts": False})
    return hospital


def has_answers(hospital, id):
    with hospital.site.store.reading() as session:
        return bool(session.get_one(ResultRow, ("BP", hospital.patient(id).key)).answers)


def test_answers_move_the_rank_and_drop_nobody(any_store, ward, chat):
    hospital = ward()
    run, now = hospital.run(), results(hospital)
    assert (run.state, run.warnings, hospital.listed()) == (RunState.DONE, "", set(NOTES))
    against = now["ann"].criteria[1]
    assert (against.verdict, against.basis) == (Verdict.MET, Basis.MODEL)
    assert NOTES["ann"][against.evidence[0].start :] == against.evidence[0].quote
    assert "language model sage" in now["ann"].produced_by

    switched_off(hospital).run()
    plain = results(hospital)
    assert now["ann"].score < plain["ann"].score
    assert now["bea"].score > plain["bea"].score
    assert now["cal"].score == plain["cal"].score
    assert not any("language model" in repr(each) for each in plain.values())
    assert not has_answers(hospital, "ann")


def test_a_question_is_asked_once_a_month(ward, chat):
    hospital = ward()
    hospital.run()
    first = results(hospital)
    hospital.add(patient("ann", name=[{"family": "Renamed"}]))  # she is screened again, with the same questions
    hospital.run(as_of=AS_OF + timedelta(days=1))
    assert (len(chat.asked), results(hospital)["ann"].criteria) == (3, first["ann"].criteria)
    hospital.run(as_of=AS_OF + timedelta(days=31))
    assert len(chat.asked) == 6
    assert results(hospital)["ann"].score == first["ann"].score  # and no answer counts twice


def test_the_budget_goes_to_the_best_first_and_the_next_run_goes_on(ward, chat):
    hospital = ward(requests_per_run=1)
    hospital.start()
    job = hospital.work_until(Step.READ)
    assert job.step.queue == "read"
    with hospital.site.store.writing() as session:
        session.get_one(ResultRow, ("BP", hospital.patient("bea").key)).score = 0.999
    execute(hospital.site, job.id)
    assert ["hikes" in each.text for each in chat.asked] == [True]
    assert "has not read all of 1 results" in hospital.run().warnings
    assert (hospital.run().warnings, len(chat.asked)) == ("", 3)


def test_a_long_reading_is_shared_among_jobs_with_one_budget(ward, chat, monkeypatch):
    hospital, now = ward(requests_per_run=2), [0.0]
    monkeypatch.setattr("agent.runs.read.time", type("Clock", (), {"monotonic": lambda: now[0]}))
    chat.model = lambda _: now.__setitem__(0, now[0] + 1000)
    assert "The budget for the language model ran out" in hospital.run().warnings
    assert len(chat.asked) == 2


@pytest.mark.parametrize("reply", [Response(500, b"ann's note"), verdict("met", 99)])
def test_a_bad_server_costs_only_its_own_answers(ward, chat, reply):
    hospital = ward()
    chat.model = lambda _: reply
    run, now = hospital.run(), results(hospital)
    assert (run.state, hospital.listed()) == (RunState.DONE, set(NOTES))
    assert "failed on 3 of 3 questions" in run.warnings
    assert "ann" not in run.warnings.replace("cannot", "")
    assert not any("language model" in repr(each) for each in now.values())

    chat.model = sensible
    hospital.run(as_of=AS_OF + timedelta(days=1))
    assert results(hospital)["ann"].criteria[1].verdict == Verdict.MET


def test_a_server_that_hangs_is_given_up_on(ward, chat):
    hospital, ended = ward(timeout_seconds=0.05), threading.Event()
    chat.model = lambda _: ended.wait() and None
    run = hospital.run()
    ended.set()
    assert (run.state, hospital.listed()) == (RunState.DONE, set(NOTES))
    assert "not in time" in run.warnings


def test_a_model_that_failed_its_check_sees_no_chart_and_its_answers_go(ward, chat):
    hospital = ward()
    hospital.run()
    approve(hospital.site, Use.DRAFTING)
    hospital.add(stroke("bea"))
    assert "failed its check for reading" in hospital.run().warnings
    assert len(chat.asked) == 3
    assert not any("language model" in repr(each) for each in results(hospital).values())


def test_no_job_is_queued_unless_the_model_reads_charts(ward, chat):
    hospital = switched_off(ward())
    hospital.start()
    steps = []
    while job := hospital.next_job():
        steps.append(job.step)
        execute(hospital.site, job.id)
    assert (Step.END in steps, Step.READ in steps, chat.asked) == (True, False, [])


def test_answers_go_with_an_opt_out_and_are_not_kept_of_one_forgotten_meanwhile(ward, chat, tmp_path, monkeypatch):
    (opt_outs := tmp_path / "out.csv").write_text("someone\n")
    monkeypatch.setenv("TRIALSIEVE_PRIVACY__OPT_OUT_LIST", str(opt_outs))
    hospital = ward()
    chat.model = lambda asked: ("chair" in asked.text and forget(hospital.site.store, "ann") and None) or None
    assert hospital.run().state == RunState.DONE
    assert (set(results(hospital)), has_answers(hospital, "bea")) == ({"bea", "cal"}, True)
    opt_outs.write_text("bea\n")
    hospital.run()
    assert not has_answers(hospital, "bea")
