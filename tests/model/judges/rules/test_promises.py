"""What must hold for any rule and any chart."""

from dataclasses import replace
from datetime import timedelta
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.chart import Gap, Part, Setting
from model.judges.rules.evaluate import evaluate
from model.judges.rules.judge import judge_criteria, judge_one
from model.judges.rules.logic import at_least
from model.judges.rules.prepared import Prepared
from model.plan import tree
from model.plan.compile import compile_plan
from model.screening import Basis
from tests.model.invented import TODAY, ago, case_of, chart, done, dx, judged, lab, note, rx, study

WORDINGS = (
    "Stroke within 3 months",
    "History of stroke",
    "Active infection",
    "Pregnancy",
    "Type 1 diabetes",
    "Severe asthma",
    "Current use of warfarin",
    "Warfarin within 30 days",
    "No prior chemotherapy",
    "At least 4 weeks since chemotherapy",
    "Surgery in the past 6 weeks",
    "HbA1c > 7%",
    "eGFR < 30",
    "Age ≥ 18",
    "Asthma or hypertension",
    "Owns a bicycle",
    "Blames the weather for their asthma",
    "Karnofsky ≥ 70",
    "Prostate cancer",
)
STUDY = study(WORDINGS, WORDINGS)
SENTENCES = (
    "Denies stroke.",
    "She had a stroke two months ago.",
    "Her mother has type 1 diabetes.",
    "Possible pneumonia.",
    "Warfarin was stopped.",
    "She takes warfarin.",
    "Received cisplatin last week.",
    "HbA1c 8.2%, creatinine 3.1.",
    "Severe asthma — naïve to biologics.",
    "Test | 2023-12-01\nHbA1c | 6.5",
    "A 58-year-old woman.",
    "ECOG 3. No history of cancer.",
)
days = st.integers(0, 600)
statuses = st.sampled_from(["active", "ended", "unstated", "doubted", "refuted"])
ends = st.none() | st.integers(-60, 0).map(ago)
diagnoses = st.sampled_from(["Stroke", "Pneumonia", "Pregnancy", "Type 1 diabetes", "Type 2 diabetes", "Asthma"])
texts = st.lists(st.sampled_from(SENTENCES), min_size=1, max_size=4).map("\r\n".join)
records = st.one_of(
    st.builds(dx, diagnoses, days, statuses, ended=ends),
    st.builds(
        rx, st.sampled_from(["warfarin", "cisplatin"]), days, statuses, ended=ends, setting=st.sampled_from(Setting)
    ),
    st.builds(done, st.just("Colectomy"), days),
    st.builds(lab, st.just("HbA1c"), st.integers(5, 10), st.just("%"), days),
    st.builds(note, texts, days),
)
charts = st.builds(
    lambda found, born: chart(*found, born=born),
    st.lists(records, max_size=6),
    st.sampled_from(["1965-06-01", "2006-05-20", "2006"]),
)


@pytest.fixture(scope="module")
def criteria(vocabulary):
    return compile_plan(STUDY, vocabulary).rules


@given(st.lists(st.sampled_from([True, False, None]), max_size=5), st.integers(0, 5))
def test_a_count_is_known_only_if_every_way_to_fill_in_the_unknowns_agrees(values, count):
    outcomes = {sum(filled) >= count for filled in product(*([True, False] if v is None else [v] for v in values))}
    assert at_least(count, values) == (outcomes.pop() if len(outcomes) == 1 else None)


@given(charts, st.lists(st.integers(0, len(WORDINGS) - 1), min_size=2, max_size=3), st.booleans())
def test_de_morgans_law(vocabulary, criteria, patient, chosen, wanted):
    case, parts = case_of(patient, vocabulary), tuple(criteria[i].rule for i in chosen)
    neither = evaluate(tree.Not(tree.AnyOf(parts)), case, wanted=wanted)
    assert neither.holds == evaluate(tree.AllOf(tuple(map(tree.Not, parts))), case, wanted=wanted).holds


@given(charts)
def test_evidence_is_real_and_silence_only_clears(vocabulary, patient):
    notes = {each.resource: each.text for each in patient.notes}
    resources = {"Patient/p", *notes, *(fact.resource for fact in patient.facts)}
    for judgment in judged(STUDY, patient, vocabulary):
        assert judgment.favourable or judgment.basis != Basis.NO_RECORD
        assert judgment.evidence or not judgment.rules_out
        for evidence in judgment.evidence:
            assert evidence.resource in resources
            if evidence.resource in notes:
                assert evidence.quote
                assert notes[evidence.resource][evidence.start :].startswith(evidence.quote)


@given(charts, st.sampled_from(Part))
def test_a_gap_never_clears_and_never_rules_out(vocabulary, patient, part):
    whole = judged(STUDY, patient, vocabulary)
    for before, after in zip(
        whole, judged(STUDY, replace(patient, gaps=(Gap(part, "failed"),)), vocabulary), strict=True
    ):
        assert after.verdict in (before.verdict, "unknown")
        assert after.basis != Basis.NO_RECORD or part not in (Part.ANY, Part.NOTES)


@pytest.mark.parametrize(
    ("part", "verdicts"),
    [(Part.DIAGNOSES, ["unknown", "not_met"]), (Part.DRUGS, ["not_met", "unknown"]), (Part.VISITS, ["not_met"] * 2)],
)
def test_a_gap_holds_back_its_own_part(vocabulary, part, verdicts):
    judgments = judged(study(exclude=["Asthma", "Warfarin"]), chart(gaps=[Gap(part, "failed")]), vocabulary)
    assert [judgment.verdict for judgment in judgments] == verdicts


@given(st.lists(st.builds(note, texts, days, st.sampled_from(["preliminary", "superseded"])), max_size=3))
def test_flagged_notes_alone_rule_nobody_out(vocabulary, notes):
    blockers = [j.text for j in judged(STUDY, chart(*notes), vocabulary) if j.rules_out]
    assert blockers == [j.text for j in judged(STUDY, chart(), vocabulary) if j.rules_out]


@given(charts)
def test_nothing_changes_before_the_calendar_says(vocabulary, criteria, patient):
    case = case_of(patient, vocabulary)
    today = judge_criteria(criteria, case)
    eve = min(case.calendar.turns | case.calendar.expiries) - timedelta(days=1)
    assert eve >= TODAY
    assert judge_criteria(criteria, case_of(patient, vocabulary, eve)) == today


@given(charts, st.sampled_from(["female", "male"]), st.lists(st.builds(Gap, st.sampled_from(Part), st.just("failed"))))
def test_a_judgment_does_not_depend_on_who_was_screened_before(vocabulary, criteria, patient, sex, gaps):
    case = case_of(replace(patient, patient=replace(patient.patient, sex=sex), gaps=tuple(gaps)), vocabulary)
    for criterion in criteria:
        judge_criteria([criterion], case_of(chart(), vocabulary))
        (judgment,) = judge_criteria([criterion], case)
        assert replace(judgment, clears_on=None) == judge_one(Prepared(criterion, vocabulary), case)


@given(charts)
def test_a_washout_is_over_on_its_day(vocabulary, criteria, patient):
    for criterion in criteria:
        if day := judge_criteria([criterion], case_of(patient, vocabulary))[0].clears_on:
            assert not judge_criteria([criterion], case_of(patient, vocabulary, day))[0].rules_out
