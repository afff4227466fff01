from dataclasses import replace

import pytest

from agent.reports.jsonl import as_json
from model.judges.outcome import Correction, corrected
from model.plan.arms import OTHERS, arms_named, with_drafted_arms
from model.plan.editing import with_arms
from model.screening import Detail, Outcome, Verdict
from model.study import Arm
from tests.model.invented import TODAY, chart, dx, lab, study

TWO = study(
    ["Gout", "Cohort A: eGFR at least 60", "Cohort B: eGFR below 60", "Cohort B: Hypertension"],
    ["Asthma", "Stroke within the last 30 days (Cohort A only)"],
    conditions=("Gout",),
)


def patient(egfr, *others):
    return chart(dx("Gout"), lab("eGFR", egfr, "mL/min/{1.73_m2}"), *others)


@pytest.mark.parametrize(
    ("wording", "arms"),
    [
        ("Inclusion criteria for Part II (expansion): Gout", ("Part 2",)),
        ("For patients in cohorts A and C only, no gout", ("Cohort A", "Cohort C")),
        ("Group B streptococcus infection", ()),
        ("Part A: gout. Part B: asthma", ()),
        ("Arm circumference: above 20 cm", ()),
        ("Completed Part 1", ()),
        ("Pulmonary hypertension (Group 1)", ()),
    ],
)
def test_a_criterion_is_for_the_arms_that_head_it(wording, arms):
    assert arms_named(wording) == arms


@pytest.mark.parametrize(
    "inclusions", [["Arm B: gout"], ["Arm A: gout", "Arm C: asthma"], ["Substudy 1: gout", "Substudy 2: asthma"]]
)
def test_arms_that_may_not_be_all_leave_room_for_others(inclusions):
    assert with_drafted_arms(study(inclusions)).arms[-1].name == OTHERS


@pytest.mark.parametrize(
    ("made", "outcome", "fitting"),
    [
        (patient(80), Outcome.CANDIDATE, ["Cohort A"]),
        (patient(40, dx("Hypertension"), dx("Stroke")), Outcome.CANDIDATE, ["Cohort B"]),
        (chart(dx("Gout"), dx("Hypertension")), Outcome.CANDIDATE, ["Cohort A", "Cohort B"]),
        (patient(80, dx("Stroke")), Outcome.ELIGIBLE_LATER, []),
        (patient(40), Outcome.EXCLUDED, []),
        (patient(80, dx("Asthma")), Outcome.EXCLUDED, []),
    ],
)
def test_a_patient_needs_to_fit_one_arm(screener, made, outcome, fitting):
    (found,) = screener.screen(made, [TWO], TODAY)
    assert (found.outcome, [arm["name"] for arm in as_json(found)["arms"] if arm["fits"]]) == (outcome, fitting)
    assert any(each.rules_out for each in found.criteria) == (outcome != Outcome.CANDIDATE)
    assert screener.screen(made, [TWO], TODAY, Detail.LISTED)[0].summary == found.summary


@pytest.mark.parametrize("first", [Arm("Cohort A", is_open=False), Arm("Cohort A", slots=0)])
def test_a_closed_or_full_arm_lists_nobody(screener, vocabulary, first):
    one_left, none_left = (with_arms(TWO, [first, Arm("Cohort B", slots=slots)], vocabulary) for slots in (3, 0))
    found = screener.screen(patient(80, dx("Hypertension")), [one_left, none_left], TODAY)
    assert [each.outcome for each in found] == [Outcome.EXCLUDED] * 2
    assert all(each.summary.endswith("Fits Cohort A (closed).") for each in found)


def test_a_correction_moves_a_patient_to_the_other_arm(screener):
    (found,) = screener.screen(chart(dx("Gout"), dx("Hypertension")), [TWO], TODAY)
    moved = corrected(found, {1: Correction(Verdict.NOT_MET, "It was 45 elsewhere.")})
    assert (moved.outcome, moved.score, [arm.fits for arm in moved.arms]) == (
        Outcome.CANDIDATE,
        found.score,
        [False, True],
    )
    assert corrected(found, dict.fromkeys([1, 2], Correction(Verdict.NOT_MET, "No."))).outcome == Outcome.EXCLUDED


def test_a_criterion_of_an_arm_that_is_gone_is_shown_and_rules_nobody_out(screener):
    stray = replace(with_drafted_arms(TWO), arms=(Arm("Cohort A"),))
    (found,) = screener.screen(patient(80), [stray], TODAY)
    assert (found.outcome, len(found.criteria)) == (Outcome.CANDIDATE, 6)


def test_the_only_named_cohort_may_not_be_the_only_one(screener):
    (found,) = screener.screen(patient(80), [study(["Gout", "Cohort B:\n- Age ≥ 70"])], TODAY)
    assert (found.outcome, [arm.name for arm in found.arms if arm.fits]) == (Outcome.CANDIDATE, [OTHERS])
