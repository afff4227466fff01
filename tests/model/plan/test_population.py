from dataclasses import replace

import pytest

from agent.reports.jsonl import as_json
from model.chart import Coding, Gap, Part
from model.plan.compile import compile_plan
from model.screening import Outcome
from model.study import Written
from tests.model.invented import TODAY, chart, done, dx, icd, lab, note, rx, study


@pytest.mark.parametrize(
    ("inclusions", "conditions", "population"),
    [
        (["HIV infection", "Current smoker", "Gives consent"], [], ["HIV infection", "smoking"]),
        (["Severe asthma or COPD"], [], ["asthma OR chronic obstructive pulmonary disease"]),
        (["Gout", "Taking allopurinol"], ["Gout"], ["gout", "any use of allopurinol"]),
        (["Angina", "Prior coronary bypass surgery"], [], ["angina", "history of coronary artery bypass graft"]),
        (["Angina", "Scheduled for coronary bypass surgery"], [], ["angina"]),
        (["Cancer", "Breast cancer", "Fatigue"], [], ["breast cancer"]),
        (["Crohn disease", "Ulcerative colitis"], [], ["Crohn disease OR ulcerative colitis"]),
        (["HIV infection", "Hepatitis C"], [], ["HIV infection", "hepatitis C"]),
        (["Gout", "Hypertension or age over 65"], ["Gout"], ["gout"]),
        (["Gout", "Hypertension or a zorblatt habit"], ["Gout"], ["gout"]),
        (["Gout", "At risk of stroke", "No asthma"], ["Gout"], ["gout"]),
        (["Gout", "At least 4 weeks since prior radiotherapy"], ["Gout"], ["gout"]),
        (["Psoriasis, in the zorblatt stage, that glimmers daily"], ["Psoriasis", "Arthritis"], ["psoriasis"]),
        (["Advanced breast cancer"], [], ["advanced disease", "breast cancer"]),
        (["You may join if you:\n- Have HIV\n- Have gout"], ["HIV", "Gout"], ["HIV infection", "gout"]),
        (["Adults"], ["Advanced solid tumors, including colorectal cancer"], ["solid tumor"]),
        (
            ["MSI-high colon cancer.\n- Patients may have had zorblatt, but not within 2 weeks"],
            ["MSI-high colon cancer"],
            ["MSI positive", "colon cancer"],
        ),
        (["Adults"], ["Psoriasis"], ["psoriasis"]),
        (["Patients: asthma", "Healthy controls: no lung disease"], ["Asthma"], []),
    ],
)
def test_the_population_is_drafted_from_the_inclusions(vocabulary, inclusions, conditions, population):
    plan = compile_plan(study(inclusions, conditions=tuple(conditions)), vocabulary)
    assert [part.in_words for part in plan.population] == population


@pytest.mark.parametrize(
    ("title", "inclusions", "population"),
    [
        ("Coaching for Smokers Living With Gout", [], ["smoking", "gout"]),
        ("Allopurinol for Gout in Pregnancy", ["Gout"], ["gout", "pregnancy"]),
        ("Allopurinol for Gout in Pregnancy", ["Gout", "Pregnant, or planning to conceive"], ["gout"]),
        ("Allopurinol in Pregnant Women With Gout", ["Gout, diagnosed before conception"], ["gout", "pregnancy"]),
        ("Diet in Patients With Gout and Asthma", ["Gout or asthma"], ["gout OR asthma"]),
        ("Treatment of Psoriasis in Adults With Gout", [], ["gout", "psoriasis"]),
        ("Diet in Gout Patients With Asthma or Psoriasis", [], ["gout"]),
        ("Gout in Non-Diabetic Adults", ["Gout"], ["gout"]),
        ("Preventing Gout in Psoriasis", ["Psoriasis", "No gout in the past year"], ["psoriasis"]),
    ],
)
def test_the_title_may_say_whom_it_is_for(vocabulary, title, inclusions, population):
    plan = compile_plan(study(inclusions, title=title, conditions=("Gout",)), vocabulary)
    assert [part.in_words for part in plan.population] == population


@pytest.mark.parametrize(
    ("title", "inclusions"),
    [("Diet", ["Gout or psoriasis"]), ("Preventing Gout in Psoriasis", ["Psoriasis", "No gout in the past year"])],
)
def test_a_study_lists_those_whom_it_takes_in_place_of_its_condition(screener, title, inclusions):
    (found,) = screener.screen(chart(dx("Psoriasis")), [study(inclusions, title=title, conditions=("Gout",))], TODAY)
    assert found.outcome.listed


@pytest.mark.parametrize(
    ("asked", "recorded", "is_listed"),
    [
        ("Alzheimer disease", [icd("F03.90")], True),
        ("Sickle cell disease", [icd("D64.9")], False),
        ("Cancer", [dx("Basal cell carcinoma")], False),
        ("Myocardial infarction", [dx("Coronary artery disease")], False),
        ("Malignant pleural effusion", [dx("Pleural effusion")], False),
        ("Malignant pleural effusion", [dx("Pleural effusion"), dx("Metastatic cancer")], True),
    ],
)
def test_a_broader_record_is_a_sign_if_it_leaves_the_kind_open(screener, asked, recorded, is_listed):
    (found,) = screener.screen(chart(*recorded), [study([asked], conditions=(asked,))], TODAY)
    assert found.outcome.listed == is_listed


BOTH = study(["Type 2 diabetes", "Receiving hemodialysis"], conditions=("Type 2 diabetes",))
DIABETES = dx("Type 2 diabetes mellitus")


@pytest.mark.parametrize(
    ("patient", "is_listed"),
    [
        (chart(DIABETES, done("Hemodialysis")), True),
        (chart(DIABETES, note("She goes to hemodialysis three times a week.")), True),
        (chart(dx("Diabetes mellitus"), done("Hemodialysis")), True),
        (chart(DIABETES, gaps=[Gap(Part.PROCEDURES, "failed")]), True),
        (chart(note("She has type 2 diabetes."), lab("Weight", 80, "kg")), True),
        (chart(DIABETES, replace(done(""), codings=(Coding("urn:local", "7731"),))), True),
        (chart(DIABETES), False),
        (chart(DIABETES, note("Her brother is on hemodialysis.")), False),
        (chart(dx("Gout"), done("Hemodialysis")), False),
    ],
)
def test_only_those_who_show_every_part_are_listed(screener, patient, is_listed):
    (found,) = screener.screen(patient, [BOTH], TODAY)
    assert (found.outcome.listed, found.lacks_one) == (is_listed, not is_listed)


def test_a_result_says_what_is_lacking(screener):
    one, both = (screener.screen(chart(fact), [BOTH], TODAY)[0] for fact in (DIABETES, dx("Gout")))
    assert one.outcome == Outcome.NOT_RELEVANT
    assert as_json(one)["population"] == {"shown": ["type 2 diabetes mellitus"], "lacking": ["history of hemodialysis"]}
    assert one.summary == "The chart shows type 2 diabetes mellitus, but no record shows history of hemodialysis."
    assert (len(both.lacking), both.lacks_one) == (2, False)


def test_a_result_is_a_sign_of_a_disease_that_no_record_names(screener):
    both = study(["Heart failure", "Anemia"], conditions=("Heart failure",))
    (found,) = screener.screen(chart(dx("Heart failure"), lab("Hemoglobin", 8, "g/dL")), [both], TODAY)
    assert found.outcome.listed


def test_a_chart_that_keeps_no_drugs_lacks_none(screener):
    treated = study(["Gout", "Taking allopurinol"], conditions=("Gout",))
    charts = chart(dx("Gout")), chart(dx("Gout"), rx("Metformin"))
    assert [screener.screen(each, [treated], TODAY)[0].outcome.listed for each in charts] == [True, False]


def test_a_written_population_replaces_the_draft_and_the_conditions(screener):
    written = replace(BOTH, population=(Written("gout OR ICD-10 M11"),))
    charts = chart(dx("Gout")), chart(DIABETES, done("Hemodialysis"))
    assert [screener.screen(each, [written], TODAY)[0].outcome.listed for each in charts] == [True, False]


def test_leaving_a_criterion_to_a_person_drops_nobody(screener):
    past = study(["History of pneumonia"], conditions=("Pneumonia",))
    left = replace(past, criteria=(replace(past.criteria[0], for_person=True),))
    assert [each.outcome.listed for each in screener.screen(chart(dx("Pneumonia", 900)), [past, left], TODAY)] == [
        True
    ] * 2
