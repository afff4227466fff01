"""The second reader's answers to open criteria, with the shipped weights and with calibrators of known opinions."""

import random

import pytest

from model.chart import Gap, Part
from model.judges.score.logistic import Logistic
from model.judges.suggestions import Calibrator
from model.learned.second_reader.criteria import passage_question
from model.learned.training.calibrator import agreement, fit_calibrator
from model.screening import Basis, Outcome, Verdict
from tests.model.invented import TODAY, chart, dx, note, study

VISIT = note(
    "She has cirrhosis from alcohol, and was admitted with confusion. Lactulose was started. Her appetite is poor. "
    "She lives with her sister. Lungs are clear. The abdomen is distended. She walks with a cane."
)
OPEN = "Cirrhosis, staged by the Zorblatt consortium's method"
SURE, NEVER = Logistic(6, {}), Logistic(-6, {})
ALWAYS = {Verdict.MET: Calibrator(SURE, NEVER), Verdict.NOT_MET: Calibrator(NEVER, SURE)}


@pytest.fixture
def screen(screener, monkeypatch):
    def run(records, include=(), exclude=(), always=None, gaps=()):
        if always:
            monkeypatch.setattr(screener, "calibrator", ALWAYS[always])
        asked = study(["Cirrhosis", *include], exclude, conditions=("Cirrhosis",))
        return screener.screen(chart(*records, gaps=gaps), [asked], TODAY)[0]

    return run


def test_a_qualifier_that_is_not_understood_does_not_leave_a_plain_diagnosis_unanswered(screen):
    answer = screen([VISIT], [OPEN]).criteria[1]
    assert (answer.verdict, answer.basis) == (Verdict.MET, Basis.MODEL)
    assert "cirrhosis from alcohol" in answer.evidence[0].quote
    assert f"{answer.chances[0]:.0%}" in answer.explanation


def test_an_answer_against_the_patient_lowers_the_rank_and_keeps_them_listed(screen):
    helped, harmed = (screen([VISIT], [OPEN], always=verdict) for verdict in ALWAYS)
    assert (harmed.criteria[1].verdict, harmed.outcome) == (Verdict.NOT_MET, Outcome.CANDIDATE)
    assert harmed.score < helped.score


def test_what_a_record_decides_is_not_asked(screen):
    decided = screen([VISIT], always=Verdict.NOT_MET).criteria[0]
    assert (decided.verdict, decided.basis, decided.chances) == (Verdict.MET, Basis.RECORD, None)


@pytest.mark.parametrize("always", ALWAYS)
@pytest.mark.parametrize("inclusion", ["Prior knee replacement", "Albumin above 3 g/dL", "Owns a zorblatt"])
def test_silence_leaves_a_must_have_and_an_unmeasured_number_unknown(screen, inclusion, always):
    assert screen([VISIT], [inclusion], always=always).criteria[1].verdict == Verdict.UNKNOWN


@pytest.mark.parametrize("always", ALWAYS)
def test_a_diagnosis_does_not_answer_for_its_number(screen, always):
    found = screen([VISIT], ["Cirrhosis with albumin below 3 g/dL"], always=always)
    assert found.criteria[1].verdict == Verdict.UNKNOWN


def test_a_doubt_that_the_rules_found_is_not_cleared(screen):
    found = screen([VISIT, note("Cannot exclude lymphoma.")], exclude=["Lymphoma"], always=Verdict.NOT_MET)
    assert found.criteria[1].verdict == Verdict.UNKNOWN


@pytest.mark.parametrize(
    ("records", "gaps", "always", "verdict"),
    [
        ([VISIT], (), Verdict.NOT_MET, Verdict.NOT_MET),
        ([VISIT], (), Verdict.MET, Verdict.UNKNOWN),
        ([VISIT], [Gap(Part.NOTES, "A scan has no text")], Verdict.NOT_MET, Verdict.UNKNOWN),
        ([dx("Cirrhosis")], (), Verdict.NOT_MET, Verdict.UNKNOWN),
    ],
)
def test_only_the_silence_of_whole_notes_can_clear_an_exclusion(screen, records, gaps, always, verdict):
    assert screen(records, exclude=["Owns a zorblatt"], always=always, gaps=gaps).criteria[1].verdict == verdict


def test_the_ranker_knows_an_abbreviation(screener):
    asked, stroke, gout = screener.models.embed(["History of CVA", "history of stroke", "history of gout"])
    assert asked @ stroke > 0.6 > 0.3 > asked @ gout


def test_kin_are_marked_in_a_question_and_stay_in_view_in_a_long_passage(vocabulary):
    asked = passage_question(
        "Taking an anticoagulant", f"{'Seen again today. ' * 30}On Eliquis and insulin.", vocabulary
    )
    assert asked.startswith("Taking an «anticoagulant» [SEP]")
    assert asked.endswith("On «Eliquis» and insulin.")
    assert len(asked) < 300


def test_the_calibrator_learns_true_chances_and_few_verdicts_move_it_little():
    draws, truth = random.Random(0), Calibrator(Logistic(-1, {"sign": 3}), Logistic(0.5, {"sign": -2}))
    rows = [{"sign": draws.random()} for _ in range(3000)]
    examples = [(row, *draws.choices(list(Verdict), list(truth(row).values()))) for row in rows]
    fitted = fit_calibrator(examples)
    assert fitted({"sign": 0.9}) == pytest.approx(truth({"sign": 0.9}), abs=0.04)
    rejected = [({"sign": 1.0}, Verdict.UNKNOWN)]
    assert [agreement(fit_calibrator(rejected * count, fitted), rejected) for count in (1, 30)] == [0, 1]
