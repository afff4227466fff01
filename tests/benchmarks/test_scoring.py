import pytest

from benchmarks.cases import cites_its_chart
from benchmarks.scoring import score


def test_patients_are_compared_within_a_study_and_a_missing_result_is_wrong():
    rows = [
        ("a", "s", "eligible", 0.9, "candidate"),
        ("b", "s", "excluded", 0.9, "candidate"),
        ("c", "s", "not_relevant", 0.1, "not_relevant"),
        ("a", "t", "eligible", None, None),
    ]
    labels = [{"patient": patient, "study": study, "label": label} for patient, study, label, *_ in rows]
    results = {(row[0], row[1]): {"score": row[3], "outcome": row[4]} for row in rows if row[4]}
    assert score(results, labels) == {
        "within_study": 0.75,
        "studies_compared": 1,
        "pooled_auroc": 0.375,
        "eligible_listed": 0.5,
        "listed_eligible": 0.5,
        "eligible_excluded": 0.5,
        "excluded_dropped": 0,
        "not_relevant_dropped": 1,
        "pairs": 4,
    }


def test_only_a_verdict_from_the_record_counts_as_a_rule_out():
    label = {
        "patient": "a",
        "study": "s",
        "section": "exclusion",
        "verdict": "met",
        "evidence": ["Had a stroke in May"],
    }
    labels = [label | {"text": text} for text in ("Stroke", "Recent stroke", "Missing")]
    criteria = [
        labels[0] | {"basis": "record", "evidence": [{"quote": "a stroke in May"}]},
        labels[1] | {"basis": "model", "evidence": [{"quote": "stroke"}]},
    ]
    figures = score({("a", "s"): {"criteria": criteria}}, labels)
    names = ("accuracy", "f1_met", "f1_unknown", "rule_outs_right", "rule_outs_found", "first_quote_agrees")
    assert [figures[name] for name in names] == pytest.approx([2 / 3, 0.8, None, 1, 1 / 3, 0.5])


@pytest.mark.parametrize(
    ("evidence", "is_right"),
    [
        ([{"resource": "DocumentReference/p1-0", "quote": "asthma"}], True),
        ([{"resource": "Patient/p1"}, {"resource": "Condition/p1-1"}], True),
        ([{"resource": "DocumentReference/p1-0", "quote": "Asthma"}], False),
        ([{"resource": "DocumentReference/p1-0"}], False),
        ([{"resource": "Condition/p11-1"}], False),
        ([], False),
    ],
)
def test_a_case_is_right_only_with_real_evidence(evidence, is_right):
    case = {"chart": [{"note": "Has asthma."}, {"dx": "Asthma"}]}
    assert cites_its_chart({"basis": "record", "evidence": evidence}, case, 1) == is_right
