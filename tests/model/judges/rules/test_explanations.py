"""What a coordinator reads beside a verdict."""

from tests.model.invented import chart, dx, icd, lab, note, result, rx
from tests.model.judges.rules.cases import MET, NOT_MET, judgment_of, table


@table(
    ("criterion", "patient", "explanation"),
    [
        (
            "- eGFR < 30",
            chart(lab("eGFR", 64, "mL/min/{1.73_m2}")),
            "eGFR 64 mL/min/1.73 m² on 2024-01-10 is not below 30",
        ),
        ("+ Hemoglobin ≥ 9 g/dL", chart(lab("Hemoglobin", 82, "g/L")), "Hemoglobin 82 g/L (8.2 g/dL) on 2024-01-10 is"),
        ("- ALT > 3 x ULN", chart(lab("ALT", 150, "[iU]/L", upper_limit=40)), "ALT 150 U/L (upper limit 40) on"),
        ("+ HbA1c > 7%", chart(lab("HbA1c", 6.1, "%", 1200)), "HbA1c 6.1% on 2020-10-02 is too old."),
        ("+ HER2 positive", chart(result("HER2", "Negative")), "The chart records HER2 negative on 2024-01-10."),
        (
            "- Taking an anticoagulant",
            chart(rx("Eliquis")),
            "The chart records apixaban (anticoagulant) on 2024-01-10.",
        ),
        ("- Stroke", chart(note("Denies stroke.")), "A note of 2024-01-10 denies stroke."),
        ("- Stroke", chart(), "No record shows stroke."),
        ("- Asthma, gout or stroke", chart(), "No record shows asthma, gout or stroke."),
        (
            "- Stroke within 6 months",
            chart(note("She had a stroke in 2011.")),
            "A note of 2024-01-10 shows stroke in 2011, but it is not within the last 6 months.",
        ),
        (
            "- Type 1 diabetes",
            chart(icd("E10.9", 14), icd("E11.9")),
            "The chart records type 1 diabetes mellitus on 2024-01-01, yet the chart records type 2 diabetes",
        ),
    ],
)
def test_explanation(criterion, patient, explanation, vocabulary):
    assert judgment_of(criterion, patient, vocabulary).explanation.startswith(explanation)


@table(
    ("criterion", "patient", "likely_verdict"),
    [
        ("- Uncontrolled hypertension", chart(icd("I10")), MET),
        ("+ No concurrent chemotherapy", chart(note("She received carboplatin.")), NOT_MET),
        ("+ HbA1c > 7%", chart(lab("HbA1c", 6.1, "%", 1200)), NOT_MET),
        ("+ HbA1c > 7%", chart(), None),
        ("+ LVEF ≤ 40%", chart(note("The ejection fraction is normal.")), NOT_MET),
        ("+ Type 2 diabetes for at least 5 years", chart(note("Type 2 diabetes since 2023.")), NOT_MET),
        ("+ Crohn's disease", chart(dx("Ulcerative colitis")), NOT_MET),
        ("- Stroke within 3 months", chart(note("History of stroke.")), None),
        ("- Whoever blames the weather for their gout", chart(dx("Gout")), MET),
        ("- Asthma", chart(dx("Asthma")), None),
    ],
)
def test_an_unknown_verdict_says_where_its_records_point(criterion, patient, likely_verdict, vocabulary):
    assert judgment_of(criterion, patient, vocabulary).likely_verdict == likely_verdict


def test_a_note_that_agrees_bears_out_the_birth_date(vocabulary):
    judgment = judgment_of("+ Adults", chart(note("Clinic visit. A 58-year-old woman with gout.")), vocabulary)
    assert [evidence.quote for evidence in judgment.evidence] == ["", "A 58-year-old woman with gout."]


def test_another_persons_age_is_not_cited(vocabulary):
    judgment = judgment_of("+ Adults", chart(note("Her 30-year-old son came along.")), vocabulary)
    assert [evidence.resource for evidence in judgment.evidence] == ["Patient/p"]
