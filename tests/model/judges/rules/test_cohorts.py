"""A study whose criteria nobody could meet together (model-labelled). The patient is a woman of 58."""

import pytest

from tests.model.invented import chart, dx, judged, lab, study


@pytest.mark.parametrize(
    ("include", "exclude", "patient", "blockers"),
    [
        (["Age 6 to 17 years", "Age 18 to 65 years"], [], chart(), 0),
        (["Age 6 to 17 years", "Age 18 to 40 years"], [], chart(), 2),
        (["Age 60 years or older", "Age 18 years or older"], [], chart(), 1),
        (["Men with gout", "Women with gout"], [], chart(), 0),
        (["Men over 70", "Women over 50"], [], chart(), 1),
        (["BMI < 25", "BMI ≥ 30"], [], chart(lab("BMI", 33, "kg/m2")), 0),
        (["BMI < 25", "BMI ≥ 18"], [], chart(lab("BMI", 33, "kg/m2")), 1),
        (["Age 18 to 65 years"], ["Age over 12 years"], chart(), 0),
        (["Gout", "No history of gout"], [], chart(dx("Gout")), 0),
        (["History of pneumonia"], ["Current pneumonia"], chart(dx("Pneumonia")), 1),
    ],
)
def test_a_criterion_for_another_cohort_rules_nobody_out(include, exclude, patient, blockers, vocabulary):
    assert sum(judgment.rules_out for judgment in judged(study(include, exclude), patient, vocabulary)) == blockers
