"""What the rules and the shipped second reader come to together."""

import pytest

from model.judges.outcome import Correction, corrected
from model.learned.encoder.encoder import Encoder
from model.learned.second_reader.passages import OPEN
from model.screening import Basis, Outcome, Verdict
from tests.model.invented import TODAY, chart, dx, lab, note, study


@pytest.fixture
def screen(screener):
    def run(*records, exclude=(), include=("Hypertension",), conditions=("Hypertension",)):
        return screener.screen(chart(*records), [study(include, exclude, conditions=conditions)], TODAY)[0]

    return run


MISREAD = "She watched a programme about stroke, which has frightened her."


@pytest.mark.parametrize(
    ("exclusion", "text"),
    [
        ("History of stroke", MISREAD),
        ("Cirrhosis", "Told him that years of fatty liver can end in cirrhosis."),
        ("Prior treatment with rituximab", "Rituximab would be the next thing to think about."),
        ("History of tuberculosis", "She spent a decade nursing on a tuberculosis ward."),
        ("Current use of warfarin", "We talked through how warfarin differs from the newer pills."),
    ],
)
def test_a_name_that_is_not_the_patients_rules_nobody_out(screen, exclusion, text):
    assert screen(dx("Hypertension"), note(text), exclude=[exclusion]).outcome == Outcome.CANDIDATE


@pytest.mark.parametrize(
    ("exclusion", "text"),
    [
        ("History of stroke", "He had a stroke two winters ago and walks with a cane."),
        ("Cirrhosis", "We discussed his cirrhosis and the need to stay sober."),
        ("Current use of warfarin", "Medications: warfarin 4 mg nightly, amlodipine 5 mg."),
        ("Allergy to penicillin", "Allergies: penicillin (throat swelling)."),
        ("Hemoglobin < 9 g/dL", "Labs today: hemoglobin 7.8, platelets 210."),
    ],
)
def test_a_note_that_both_read_alike_rules_out(screen, exclusion, text):
    result = screen(dx("Hypertension"), note(text), exclude=[exclusion])
    assert result.outcome == Outcome.EXCLUDED
    assert (result.criteria[1].basis, result.criteria[1].verify) == (Basis.RECORD, False)


def test_a_doubted_quote_is_marked_and_ranks_between_a_clear_chart_and_a_ruled_out_one(screen):
    clear, doubted, sure = (
        screen(dx("Hypertension"), note(text), exclude=["History of stroke"])
        for text in ("She watched a programme.", MISREAD, "She had a stroke in 2019.")
    )
    judgment = doubted.criteria[1]
    assert (judgment.verdict, judgment.verify, judgment.likely_verdict) == (Verdict.UNKNOWN, True, Verdict.MET)
    assert judgment.evidence[0].quote == MISREAD
    assert clear.score > doubted.score > sure.score
    assert corrected(doubted, {1: Correction(Verdict.MET, "")}).outcome == Outcome.EXCLUDED
    assert corrected(doubted, {1: Correction(Verdict.NOT_MET, "")}).score > doubted.score


def test_a_true_mention_is_found_and_told_of_behind_newer_false_ones(screen):
    false = [note(MISREAD, days=days) for days in range(1, 6)]
    result = screen(dx("Hypertension"), note("She had a stroke in 2019.", 90), *false, exclude=["History of stroke"])
    assert result.outcome == Outcome.EXCLUDED
    assert result.criteria[1].evidence[0].quote == "She had a stroke in 2019."
    assert "2019" in result.criteria[1].explanation


def test_a_birth_date_rules_out_though_a_note_gives_the_age_too(screen):
    records = dx("Hypertension"), note("A 58-year-old woman, here for her blood pressure.")
    assert screen(*records, include=["Hypertension", "Age 18 to 40"]).outcome == Outcome.EXCLUDED


def test_a_misread_name_puts_nobody_on_a_list(screen):
    stroke = {"include": ["History of stroke"], "conditions": ("Stroke",)}
    assert screen(dx("Hypertension"), note("She had a stroke in 2019."), **stroke).outcome == Outcome.CANDIDATE
    assert screen(dx("Hypertension"), note(MISREAD), **stroke).outcome == Outcome.NOT_RELEVANT


def test_only_what_would_decide_is_asked_and_only_once(screen, screener, monkeypatch):
    """Of names, whose marks stand apart from them. Questions about criteria are not counted."""
    screener.forget()
    asked, tokens = [], Encoder.tokens
    monkeypatch.setattr(
        Encoder, "tokens", lambda self, texts: asked.extend(t for t in texts if f"{OPEN} " in t) or tokens(self, texts)
    )
    records = dx("Hypertension"), lab("Hemoglobin", 7.0, "g/dL"), note("Has gout, asthma and eczema. Takes aspirin.")
    screen(*records, exclude=["Hemoglobin < 9 g/dL", "Cirrhosis", "Asthma treated with omalizumab"])
    assert not asked
    for _ in range(2):
        screen(*records, exclude=["Gout"])
    assert len(asked) == 1
    screener.forget()
    screen(*records, exclude=["Gout"])
    assert len(asked) == 2


def test_a_result_names_the_readers_weights(screen, screener):
    assert f"reader {screener.models.second_reader.version}" in screen(dx("Hypertension")).produced_by
