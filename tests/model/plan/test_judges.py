"""The rules that only a person writes: sets and codes, stays, counts, changes and family history."""

from dataclasses import replace

import pytest

from model.chart import Coding, Gap, Part, RelativeFact, Setting, Visit
from model.study import Criterion, Section, Study, Written
from tests.model.invented import ago, chart, dx, icd, judged, lab, note, rx

SETS = (("water pills", "furosemide, RxNorm 99999901"), ("sugar tests", "HbA1c, LOINC 59261-8"))


def coded(fact, system, code):
    return replace(fact, codings=(Coding(system, code),))


def stayed(*stays, facts=(), **fields):
    visits = (
        Visit(f"Encounter/{i}", ago(first), facts, Setting.INPATIENT, ended=last and ago(last), **fields)
        for i, (first, last) in enumerate(stays)
    )
    return replace(chart(), visits=tuple(visits))


def related(relation, disease, status="active"):
    return replace(chart(), family=(RelativeFact(relation, replace(dx(disease, status=status), resource="F/1")),))


HOUSE_DRUG = coded(rx(""), "http://www.nlm.nih.gov/research/umls/rxnorm", "99999901")
CASES = [
    ('- current use of "water pills"', chart(rx("Furosemide 40 mg")), "met"),
    ('- current use of "water pills"', chart(note("She takes furosemide daily.")), "met"),
    ('- current use of "water pills"', chart(HOUSE_DRUG), "met"),
    ('- current use of "water pills"', chart(replace(HOUSE_DRUG, status="ended")), "not_met"),
    ('- current use of "water pills"', chart(rx("Metformin")), "not_met"),
    ('+ current use of "water pills"', chart(rx("Metformin")), "unknown"),
    ("- history of ICD-10 I60-I63", chart(icd("I63.511")), "met"),
    ("- history of ICD-10 I60-I62", chart(icd("I63.511")), "not_met"),
    ("- ICD-10 I21 within the last 30 days", chart(icd("I214", 200)), "not_met"),
    ("- ICD-10 I21", chart(icd("I21.4", status="doubted")), "unknown"),
    ("- ICD-10 I21", chart(gaps=[Gap(Part.DIAGNOSES, "failed")]), "unknown"),
    ("- SNOMED 123456789", chart(coded(dx(""), "http://snomed.info/sct", "123456789")), "met"),
    ("- SNOMED 123456", chart(coded(dx("Gout"), "http://snomed.info/sct", "123456789")), "not_met"),
    (
        '+ "sugar tests" above 7 %',
        chart(lab("HbA1c", 6, "%", 40), coded(lab("", 8, "%"), "http://loinc.org", "59261-8")),
        "met",
    ),
    ("+ LOINC 99999-9 above 2 mg/dL", chart(coded(lab("", 10, "mg/L"), "http://loinc.org", "99999-9")), "not_met"),
    ("+ LOINC 99999-9 above 2 mg/dL", chart(coded(lab("", 10, "%"), "http://loinc.org", "99999-9")), "unknown"),
    ("- currently admitted", stayed((3, None), in_progress=True), "met"),
    ("- currently admitted", stayed((3, None)), "unknown"),
    ("- currently admitted", stayed((400, None), in_progress=True), "unknown"),
    ("- currently admitted", stayed((9, 2)), "not_met"),
    ("+ currently admitted", stayed((9, 2)), "unknown"),
    ("- currently admitted", chart(dx("Gout")), "unknown"),
    ("- admitted within the last 30 days", stayed((45, 20)), "met"),
    ("- admitted within the last 30 days", stayed((45, 35)), "not_met"),
    ("- admitted with heart failure within the last 30 days", stayed((9, 2), facts=(icd("I50.23"),)), "met"),
    ("- admitted with heart failure within the last 30 days", stayed((9, 2), facts=(dx("Gout"),)), "not_met"),
    ("- admitted with heart failure within the last 30 days", stayed((9, 2)), "unknown"),
    ("- admitted within the last 1 year, at least 2 times", stayed((90, 80), (9, 2)), "met"),
    ("- admitted within the last 1 year, at least 2 times", stayed((20, 9), (9, 2)), "not_met"),
    ("- pneumonia within the last 1 year, at least 2 times", chart(dx("Pneumonia", 200), dx("Pneumonia")), "met"),
    ("- pneumonia within the last 1 year, at least 2 times", chart(dx("Pneumonia", 12), dx("Pneumonia")), "not_met"),
    ("+ pneumonia within the last 1 year, at least 2 times", chart(dx("Pneumonia")), "unknown"),
    ("- stroke, at least 2 times", chart(dx("Stroke", 300, when=None), dx("Stroke", when=None)), "unknown"),
    ("- stroke, at least 2 times", chart(note("History of stroke."), note("History of stroke.", 90)), "unknown"),
    ("- stroke, at least 2 times", chart(dx("Gout")), "not_met"),
    ("+ HbA1c above 8 %, at least 2 times", chart(lab("HbA1c", 9, "%", 500), lab("HbA1c", 8.5, "%")), "met"),
    ("+ HbA1c above 8 %, at least 2 times", chart(lab("HbA1c", 7, "%", 90), lab("HbA1c", 8.5, "%")), "unknown"),
    (
        "- creatinine rose by at least 0.3 mg/dL within the last 7 days",
        chart(lab("Creatinine", 1.1, "mg/dL", 3), lab("Creatinine", 1.4, "mg/dL", 1)),
        "met",
    ),
    (
        "- creatinine rose by at least 0.3 mg/dL within the last 7 days",
        chart(lab("Creatinine", 1.4, "mg/dL", 3), lab("Creatinine", 97, "umol/L", 1)),
        "not_met",
    ),
    (
        "- creatinine rose by at least 0.3 mg/dL within the last 7 days",
        chart(lab("Creatinine", 1, "mg/dL", 30), lab("Creatinine", 3, "mg/dL", 1)),
        "unknown",
    ),
    (
        "+ weight fell by at least 10 % within the last 6 months",
        chart(lab("Weight", 80, "kg", 150), lab("Weight", 72, "kg")),
        "met",
    ),
    (
        "+ weight fell by at least 10 % within the last 6 months",
        chart(lab("Weight", 80, "kg", 150), lab("Weight", 78, "kg")),
        "not_met",
    ),
    (
        "+ weight fell by at least 10 % within the last 6 months",
        chart(lab("Weight", 79, "kg", 9), lab("Weight", 78, "kg")),
        "unknown",
    ),
    ("- family history of cancer in a first-degree relative", related("mother", "Breast cancer"), "met"),
    ("- family history of cancer in a first-degree relative", related("aunt", "Breast cancer"), "not_met"),
    ("- family history of breast cancer", related("mother", "Cancer"), "unknown"),
    ("- family history of breast cancer", related("mother", "Breast cancer", "refuted"), "not_met"),
    ("- family history of breast cancer", chart(dx("Breast cancer")), "not_met"),
    ("+ family history of gout", chart(note("Her father had gout.")), "met"),
    ("- family history of gout", chart(note("Her father had gout.")), "unknown"),
    ("- family history of gout", chart(note("No family history of gout.")), "not_met"),
    ("+ family history of gout", chart(note("Her husband has gout.")), "unknown"),
]


@pytest.mark.parametrize(
    ("rule", "patient", "verdict"), CASES, ids=[f"{rule}: {verdict}" for rule, _, verdict in CASES]
)
def test_verdict(vocabulary, rule, patient, verdict):
    section = Section.INCLUSION if rule[0] == "+" else Section.EXCLUSION
    study = Study("s", criteria=(Criterion(section, "See the rule", rule=Written(rule[2:])),), concept_sets=SETS)
    judged(study, chart(), vocabulary)  # a silent chart's judgment must not be used for this one
    (judgment,) = judged(study, patient, vocabulary)
    assert "not understood" not in judgment.explanation
    assert judgment.verdict == verdict, judgment.explanation
    assert judgment.evidence or not judgment.rules_out


def test_a_stay_stops_ruling_out_when_its_window_ends(vocabulary):
    criterion = Criterion(Section.EXCLUSION, "In hospital lately", rule=Written("admitted within the last 30 days"))
    (judgment,) = judged(Study("s", criteria=(criterion,)), stayed((25, 20)), vocabulary)
    assert judgment.clears_on == ago(-11).latest
