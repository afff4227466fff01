"""The whole of screening one chart, with the real models."""

from dataclasses import replace
from datetime import timedelta

import pytest

from model.chart import Gap, Part
from model.dates import When
from model.screening import Basis, Outcome, Verdict
from tests.model.invented import TODAY, chart, dx, lab, note, rx, study

DIABETES = study(
    ["Type 2 diabetes", "HbA1c above 7%", "Able to give informed consent"],
    ["Myocardial infarction within the last 6 months", "Current use of insulin"],
    id="diabetes",
    conditions=("Type 2 Diabetes",),
)
LUNG = study(["Non-small cell lung cancer"], id="lung", conditions=("Non-small Cell Lung Cancer",))
APPENDIX = study(["Acute appendicitis"], id="appendix", title="Antibiotics or surgery for acute appendicitis")
DESCRIBED = (
    "Came to the emergency department with a day of abdominal pain that began around the navel and moved to the right "
    "lower quadrant. She has nausea, vomiting, fever and no appetite. Tender at McBurney's point, with rebound and "
    "guarding. White count is raised."
)


@pytest.fixture
def screen(screener):
    def run(chart, study=DIABETES, as_of=TODAY, **options):
        return screener.screen(chart, [study], as_of, **options)[0]

    return run


@pytest.mark.parametrize(
    ("records", "outcome"),
    [
        ([dx("Type 2 diabetes")], "candidate"),
        ([dx("Diabetes mellitus")], "candidate"),
        ([note("Her type 2 diabetes is poorly controlled.")], "candidate"),
        ([dx("Type 2 diabetes"), dx("Type 1 diabetes")], "candidate"),
        ([dx("Type 2 diabetes"), rx("Insulin glargine")], "excluded"),
        ([dx("Type 2 diabetes"), dx("Myocardial infarction", 150)], "eligible_later"),
        ([], "not_relevant"),
        ([dx("Asthma")], "not_relevant"),
        ([dx("Prediabetes")], "not_relevant"),
        ([dx("Diabetes insipidus")], "not_relevant"),
        ([dx("Type 1 diabetes")], "not_relevant"),
        ([dx("Type 2 diabetes", status="refuted")], "not_relevant"),
        ([dx("Type 2 diabetes", -30)], "not_relevant"),
        ([note("Her mother has type 2 diabetes.")], "not_relevant"),
        ([note("No history of diabetes.")], "not_relevant"),
        ([note("Family history of diabetes. Here for a sprained ankle.")], "not_relevant"),
        ([note("Type 1 diabetes since childhood.")], "not_relevant"),
        ([note("Polyuria, polydipsia and weight loss for a month. Glucose 280 mg/dL.")], "candidate"),
        ([note("She has prediabetes.")], "not_relevant"),
        ([note("Sprained her ankle at tennis. X-ray is normal.")], "not_relevant"),
    ],
)
def test_outcomes(screen, records, outcome):
    assert screen(chart(*records)).outcome == outcome


def test_a_broader_diagnosis_keeps_the_patient_with_the_subtype_open(screen):
    found = screen(chart(dx("Lung cancer")), LUNG)
    assert (found.outcome, found.criteria[0].verdict) == (Outcome.CANDIDATE, Verdict.UNKNOWN)


@pytest.mark.parametrize(
    ("subject", "diagnoses", "outcome"),
    [
        ("Type 2 diabetes", ["Diabetes mellitus", "Diabetic neuropathy"], "candidate"),
        ("Type 2 diabetes", ["Diabetic retinopathy"], "candidate"),
        ("Type 2 diabetes", ["Type 1 diabetes", "Diabetic retinopathy"], "not_relevant"),
        ("Diabetic neuropathy", ["Type 2 diabetes"], "not_relevant"),
        ("Allergic asthma", ["Asthma", "Asthma exacerbation"], "candidate"),
        ("Heart failure with reduced ejection fraction", ["Acute decompensated heart failure"], "candidate"),
        ("Heart failure with reduced ejection fraction", ["Diastolic heart failure"], "not_relevant"),
        ("Triple negative breast cancer", ["Metastatic breast cancer"], "candidate"),
        ("Metastatic breast cancer", ["HER2-positive breast cancer", "Bone metastases"], "candidate"),
        ("Metastatic breast cancer", ["HER2-positive breast cancer"], "not_relevant"),
        ("Metastatic breast cancer", ["Metastatic prostate cancer"], "not_relevant"),
        ("Resistant hypertension", ["Essential hypertension"], "candidate"),
        ("Polycystic kidney disease", ["Diabetic nephropathy"], "not_relevant"),
        ("Diabetic nephropathy", ["Diabetic retinopathy"], "not_relevant"),
        ("Guillain-Barre syndrome", ["Diabetic neuropathy"], "not_relevant"),
    ],
)
def test_a_stage_or_complication_does_not_say_which_type_it_is(screen, subject, diagnoses, outcome):
    assert screen(chart(*map(dx, diagnoses)), study([subject], conditions=(subject,))).outcome == outcome


@pytest.mark.parametrize(
    ("subject", "inclusion", "record", "outcome"),
    [
        ("Obesity", "BMI of 30 or more", lab("BMI", 34, "kg/m2"), "candidate"),
        ("Obesity", "BMI under 50", lab("BMI", 22, "kg/m2"), "not_relevant"),
        ("Obesity", "Diagnosis of obesity, with a BMI over 30", lab("BMI", 34, "kg/m2"), "not_relevant"),
        ("Chronic Kidney Disease", "eGFR 20 to 60", lab("eGFR", 41, "mL/min/1.73m2"), "candidate"),
        ("Stroke", "Atrial fibrillation", dx("Atrial fibrillation"), "candidate"),
        ("Stroke", "Stroke and atrial fibrillation", dx("Atrial fibrillation"), "not_relevant"),
    ],
)
def test_inclusions_that_never_name_the_subject_say_whom_a_study_is_for(screen, subject, inclusion, record, outcome):
    assert screen(chart(record), study([inclusion], conditions=(subject,))).outcome == outcome


def test_a_disease_that_a_note_only_describes_is_found(screen):
    described = chart(note(DESCRIBED))
    assert screen(described, APPENDIX).outcome == Outcome.CANDIDATE
    assert screen(described, LUNG).outcome == Outcome.NOT_RELEVANT


def test_scores_follow_the_evidence(screen):
    shown, unsure, barred, unrelated = (
        screen(chart(*records)).score
        for records in (
            [dx("Type 2 diabetes"), lab("HbA1c", 8.4, "%")],
            [dx("Diabetes mellitus")],
            [dx("Type 2 diabetes"), rx("Insulin glargine")],
            [dx("Asthma")],
        )
    )
    assert 1 > shown > unsure > barred > unrelated > 0


def test_a_candidate_has_reasons_and_both_signals_on_every_criterion(screen):
    found = screen(chart(dx("Type 2 diabetes"), lab("HbA1c", 8.4, "%")))
    assert "The record meets 2 of 2 inclusion criteria." in found.reasons
    assert all(each.compose and each.phrase for each in found.criteria)
    assert all(part in found.produced_by for part in ("rules", "vocabulary", "compose", "ranker", "int8"))


def test_judging_in_full_changes_no_outcome_or_score(screen):
    brief, full = (screen(chart(dx("Asthma")), in_full=in_full) for in_full in (False, True))
    assert (brief.criteria, len(full.criteria)) == ((), 5)
    assert (brief.outcome, brief.score) == (full.outcome, full.score)


def test_a_result_does_not_depend_on_what_else_was_screened(screener):
    patient = chart(dx("Type 2 diabetes"), note(DESCRIBED))
    screener.forget()
    alone = screener.screen(patient, [DIABETES], TODAY)
    screener.forget()
    screener.screen(chart(note(f"{DESCRIBED} She has asthma.")), [APPENDIX, DIABETES], TODAY)
    assert screener.screen(patient, [LUNG, DIABETES, APPENDIX], TODAY)[1:2] == alone


def test_a_result_holds_until_the_day_that_it_names(screen):
    patient = chart(dx("Type 2 diabetes"), dx("Myocardial infarction", 150))
    first = screen(patient)
    eve = screen(patient, as_of=first.changes_on - timedelta(days=1))
    assert replace(eve, as_of=TODAY) == first
    assert first.changes_on <= first.eligible_on
    assert screen(patient, as_of=first.eligible_on).outcome == Outcome.CANDIDATE


def test_a_record_dated_ahead_is_waited_for(screen):
    assert screen(chart(dx("Type 2 diabetes", -30))).changes_on == TODAY + timedelta(days=30)


@pytest.mark.parametrize(("part", "outcome"), [(Part.DIAGNOSES, "undetermined"), (Part.ALLERGIES, "not_relevant")])
def test_only_a_gap_that_could_hold_the_disease_leaves_relevance_open(screen, part, outcome):
    assert screen(chart(dx("Asthma"), gaps=[Gap(part, "The search failed")])).outcome == outcome


def test_an_unread_chart_is_no_candidate_even_for_an_open_study(screen):
    unread = chart(born=None, sex=None, gaps=[Gap(Part.PATIENT, "Not found")])
    assert screen(unread, study(["Aged 18 or over"])).outcome == Outcome.UNDETERMINED


def test_the_dead_are_suppressed_from_their_death(screen):
    dead = chart(dx("Type 2 diabetes", 400), deceased=True, died=When.day(TODAY))
    assert (screen(dead, in_full=True).outcome, screen(dead, in_full=True).criteria) == (Outcome.SUPPRESSED, ())
    assert screen(dead, as_of=TODAY - timedelta(days=1)).outcome == Outcome.CANDIDATE


def test_the_models_may_suggest_that_a_long_silence_clears_an_exclusion(screen):
    found = screen(chart(note(DESCRIBED)), study(["Appendicitis"], ["Asthma of the zorblatt pattern or glimmering"]))
    assert (found.criteria[1].verdict, found.criteria[1].basis) == (Verdict.NOT_MET, Basis.MODEL)


def test_the_models_suggest_nothing_from_silence_across_a_gap(screen):
    partial = chart(note(DESCRIBED), gaps=[Gap(Part.NOTES, "A scan has no text")])
    found = screen(partial, study(["Appendicitis"], ["Asthma of the zorblatt pattern or glimmering"]), in_full=True)
    assert found.criteria[1].verdict == Verdict.UNKNOWN
