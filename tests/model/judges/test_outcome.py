from datetime import date

from model.judges.outcome import Correction, concluded, corrected
from model.screening import Basis, Judgment, Outcome, Screening, Verdict
from model.study import Section


def exclusion(verdict, basis=Basis.RECORD, clears_on=None):
    return Judgment(Section.EXCLUSION, "Stroke", verdict, basis, "", clears_on=clears_on)


def result(*criteria, relevant=True):
    return concluded(Screening("p", "s", date(2024, 1, 15), Outcome.NOT_RELEVANT, 0.4, criteria, relevant=relevant))


def test_a_record_rules_out_and_a_suggestion_does_not():
    assert result(exclusion(Verdict.MET)).outcome == Outcome.EXCLUDED
    assert result(exclusion(Verdict.MET, Basis.MODEL)).outcome == Outcome.CANDIDATE


def test_a_patient_is_eligible_when_the_last_blocker_ends():
    found = result(*(exclusion(Verdict.MET, clears_on=date(2024, month, 1)) for month in (3, 2)))
    assert (found.outcome, found.eligible_on) == (Outcome.ELIGIBLE_LATER, date(2024, 3, 1))


def test_one_lasting_blocker_is_enough():
    assert result(exclusion(Verdict.MET, clears_on=date(2024, 2, 1)), exclusion(Verdict.MET)).outcome == "excluded"


def test_a_correction_brings_a_patient_back_and_raises_the_score():
    found = corrected(result(exclusion(Verdict.MET)), {0: Correction(Verdict.NOT_MET, "It was a migraine")})
    assert (found.outcome, found.criteria[0].basis) == (Outcome.CANDIDATE, Basis.REVIEWER)
    assert 0.4 < found.score <= 1


def test_a_correction_can_rule_out():
    found = corrected(result(exclusion(Verdict.UNKNOWN, Basis.NONE)), {0: Correction(Verdict.MET, "Per neurology")})
    assert found.outcome == Outcome.EXCLUDED
    assert found.score < 0.4


def test_passing_every_criterion_does_not_make_a_patient_relevant():
    assert result(exclusion(Verdict.NOT_MET), relevant=False).outcome == Outcome.NOT_RELEVANT
