"""What is not understood is said to be so, and cannot count against a patient."""

import pytest

from model.errors import InputError
from model.plan import tree
from model.plan.tree import Age, ForPerson, Measured, Unless, Unread, leaves
from tests.model.drafters.grammar.reading import parsed


@pytest.mark.parametrize(
    "criterion",
    [
        "- Glimmering hypertension",
        "- Family history of colon cancer",
        "- At risk of stroke",
        "- Contraindication to drugs such as aspirin",
        "- Calcium disorders",
        "- Stroke within 3 months of symptom onset",
        "- Diabetes and gout",
        "+ Cohort B: asthma",
        "- No prior chemotherapy",
        "- No gout, no asthma",
        "+ No fever (temperature below 38 °C)",
        "+ Asthma (for patients with gout)",
        "- Gout that may be considered a risk",
        "- Tuberculosis prophylaxis",
        "- Antibiotics not allowed by the protocol",
        "- Stroke less than 5 weeks old",
        "+ If indicated, has had chemotherapy",
        "+ Patients at high risk of stroke",
        "- Arthritis other than gout that may affect walking",
        "+ Measurable disease per RECIST 1.1 (Phase 1 only)",
        "- Allergy to drugs used for sedation",
        "- Prior knee replacement, as these patients may have contractures",
        "- Steroids for less than 2 weeks",
        "+ Ambulatory blood pressure",
        "+ No cancer but melanoma. Patients with melanoma are eligible, but must not have had surgery.",
    ],
)
def test_half_understood_is_not_understood(criterion, vocabulary):
    assert not parsed(criterion, vocabulary).understood


@pytest.mark.parametrize(
    "criterion",
    [
        "+ Bone age below 11 years",
        "- Age at diagnosis over 60",
        "+ Term newborns (at least 38 weeks)",
        "+ Length of illness: not less than 2 weeks and not longer than 3 years",
        "+ Women at least 3 years postmenopausal",
        "- Children/parents who plan to move",
        "- Minor or major surgery",
        "+ Age 18 years",
    ],
)
def test_these_set_no_age(criterion, vocabulary):
    assert not any(isinstance(leaf, Age) for leaf in leaves(parsed(criterion, vocabulary).rule))


@pytest.mark.parametrize(
    "criterion",
    [
        "+ Glucose 126 mg/dL",
        "+ Height below 2 SD",
        "- ALT > 4",
        "+ Weight under the 5th percentile",
        "- Visual acuity < 20/100",
        "+ TSH > 10 mIU/L at diagnosis",
        "+ Hemoglobin > 9 mmHg",
        "+ ER and PR status known",
        "+ HER2 positive or negative",
        "+ Stage I are not eligible for the adjuvant portion",
    ],
)
def test_these_ask_for_no_result(criterion, vocabulary):
    assert not any(isinstance(leaf, Measured | tree.Tested) for leaf in leaves(parsed(criterion, vocabulary).rule))


@pytest.mark.parametrize(
    "criterion",
    ["+ Able to give informed consent", "- Unsuitable in the investigator's opinion", "+ Ineligible for surgery"],
)
def test_what_no_chart_can_answer_is_for_a_person(criterion, vocabulary):
    assert parsed(criterion, vocabulary).for_person


def test_one_unread_item_leaves_the_others_read(vocabulary):
    found = parsed("- Gout, zorblax or asthma", vocabulary)
    assert found.in_words == "gout OR [not understood: zorblax] OR asthma"


def test_a_permission_excuses_only_the_item_that_it_is_about(vocabulary):
    gout, headache = parsed("- Gout or migraine. An occasional headache is allowed.", vocabulary).rule.parts
    assert (type(gout).__name__, type(headache).__name__) == ("Has", "Unless")


def test_a_permission_about_treatment_may_excuse_any_diagnosis(vocabulary):
    rule = parsed("- Brain metastases. Patients who had radiotherapy are eligible.", vocabulary).rule
    assert isinstance(rule, Unless)
    assert isinstance(rule.exception, Unread)


def test_staff_can_name_a_concept(vocabulary):
    found = parsed("- History of zorblax", vocabulary, concepts=(("zorblax", "diagnosis:gout"),))
    assert found.in_words == "history of gout"


def test_staff_can_reword_or_leave_to_a_person(vocabulary):
    assert parsed("- Zorblax", vocabulary, rewording="Gout").in_words == "gout"
    assert parsed("- Gout", vocabulary, for_person=True).rule == ForPerson("Gout")


def test_a_correction_to_an_unknown_concept_is_refused(vocabulary):
    with pytest.raises(InputError, match="not in the vocabulary"):
        parsed("- Zorblax", vocabulary, concepts=(("zorblax", "diagnosis:zorblax"),))


def test_a_window_reaches_over_an_unread_item(vocabulary):
    first = parsed("- Nausea, zorblax or vomiting in the past 3 days", vocabulary).rule.parts[0]
    assert first.window.length.days == 3
