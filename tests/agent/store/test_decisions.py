"""Staff's statuses and corrections, beside results that keep changing."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from datetime import date

import pytest

from agent.store import decisions
from agent.store.cohorts import save_cohort
from agent.store.decisions import Edit, EditConflictError
from agent.store.patients import load_patients, register_patients
from agent.store.results import criterion_key, reviewed_screening, save_result, worklist
from agent.store.studies import add_study, study_version
from agent.store.tables.results import StaffStatus
from fhir_adapters.server.cohort import Cohort
from model.errors import InputError
from model.judges.outcome import concluded
from model.screening import Basis, Evidence, Judgment, Outcome, Screening, Verdict
from model.study import Section
from tests.agent.hospital import AS_OF, STUDY

HAS = Judgment(Section.INCLUSION, "Hypertension", Verdict.MET, Basis.RECORD, "", (Evidence("Condition/h"),))
NO_STROKE = Judgment(Section.EXCLUSION, "History of stroke", Verdict.NOT_MET, Basis.NO_RECORD, "")


def stroke(*resources):
    return replace(NO_STROKE, verdict=Verdict.MET, basis=Basis.RECORD, evidence=tuple(map(Evidence, resources)))


class Pair:
    def __init__(self, store):
        self.store = store
        with store.writing() as session:
            save_cohort(session, "all", "ehr", Cohort())
            add_study(session, STUDY, cohort="all")
            self.key = register_patients(session, "ehr", ["ann"])["ann"]

    def screen(self, *criteria):
        screening = concluded(Screening("ann", "BP", AS_OF, Outcome.CANDIDATE, 0.5, criteria, relevant=True))
        with self.store.writing() as session:
            (patient,) = load_patients(session, [self.key], lock=True)
            save_result(session, patient, study_version(session, "BP"), screening, screener="v1")

    def do(self, action, *arguments, version=None, **options):
        with self.store.writing() as session:
            action(
                session, Edit(study_id="BP", patient_key=self.key, author="kim", version=version), *arguments, **options
            )

    def clear_stroke(self, verdict=Verdict.NOT_MET):
        self.do(decisions.correct, criterion_key(NO_STROKE), verdict, "It was a migraine.")

    def rows(self):
        with self.store.reading() as session:
            result, _, decision = session.execute(worklist("BP")).one()
            return result, decision, reviewed_screening(session, result)


@pytest.fixture
def pair(any_store):
    return Pair(any_store)


def test_a_result_gives_a_worklist_its_columns(pair):
    pair.screen(HAS, NO_STROKE, replace(HAS, text="Consent", verdict=Verdict.UNKNOWN, for_person=True), stroke("C/1"))
    result, _, _ = pair.rows()
    assert (result.strip, result.met, result.open, result.blocking) == ("+opx", 2, 1, 1)


def test_a_patient_ruled_out_twice_over_is_kept_as_columns_alone(pair):
    pair.screen(HAS, stroke("C/1"), replace(stroke("C/2"), text="Cancer"))
    result, _, screening = pair.rows()
    assert (result.strip, screening) == ("+xx", None)


def test_a_correction_lists_the_patient_and_leaves_the_machines_outcome(pair):
    pair.screen(HAS, stroke("C/1"))
    pair.clear_stroke()
    result, _, screening = pair.rows()
    assert (result.outcome, result.machine_outcome) == (Outcome.CANDIDATE, Outcome.EXCLUDED)
    assert screening.criteria[1].basis == Basis.REVIEWER


def test_a_correction_follows_its_criterion_to_another_place(pair):
    pair.screen(HAS, stroke("C/1"))
    pair.clear_stroke()
    pair.screen(stroke("C/1"), HAS)
    result, decision, _ = pair.rows()
    assert (result.outcome, decision.flag) == (Outcome.CANDIDATE, "")


def test_a_correction_can_be_taken_back(pair):
    pair.screen(HAS, stroke("C/1"))
    pair.clear_stroke()
    pair.clear_stroke(None)
    assert pair.rows()[0].outcome == Outcome.EXCLUDED


def test_new_evidence_against_a_correction_flags_it_once_and_overwrites_nothing(pair):
    pair.screen(HAS, stroke("C/1"))
    pair.clear_stroke()
    pair.screen(HAS, stroke("C/1", "C/2"))
    result, decision, _ = pair.rows()
    assert result.outcome == Outcome.CANDIDATE
    assert "History of stroke" in decision.flag

    pair.do(decisions.dismiss_flag)
    pair.screen(HAS, stroke("C/1", "C/2"))
    assert pair.rows()[1].flag == ""


def test_a_status_survives_being_ruled_out_and_is_flagged(pair):
    pair.screen(HAS, NO_STROKE)
    pair.do(decisions.set_status, StaffStatus.ELIGIBLE)
    pair.screen(HAS, stroke("C/1"))
    result, decision, _ = pair.rows()
    assert (result.outcome, decision.status) == (Outcome.EXCLUDED, StaffStatus.ELIGIBLE)
    assert decision.flag.startswith("No longer listed")


def test_a_rescreen_does_not_make_an_edit_stale(pair):
    pair.screen(HAS, NO_STROKE)
    pair.do(decisions.assign, "lee", version=0)
    pair.screen(HAS, stroke("C/1"))
    pair.do(decisions.set_status, StaffStatus.SNOOZED, until=date(2030, 1, 1), version=1)
    assert (pair.rows()[1].assignee, pair.rows()[1].snoozed_until) == ("lee", date(2030, 1, 1))


def test_of_edits_made_at_once_one_is_saved_and_the_rest_are_told(pair):
    pair.screen(HAS, NO_STROKE)

    def assign(name):
        with suppress(EditConflictError):
            pair.do(decisions.assign, name, version=0)
            return name

    with ThreadPoolExecutor(4) as pool:
        assert list(filter(None, pool.map(assign, "abcd"))) == [pair.rows()[1].assignee]


@pytest.mark.parametrize("status", [StaffStatus.INELIGIBLE, StaffStatus.SNOOZED])
def test_a_status_needs_its_reason_or_its_date(store, status):
    with pytest.raises(InputError, match="Give the"):
        Pair(store).do(decisions.set_status, status)
