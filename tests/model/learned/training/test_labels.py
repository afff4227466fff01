from random import Random

import pytest

from model.drafters.rule import draft_rule
from model.learned.training.concepts import Concepts
from model.learned.training.labels import MET, NOT_MET, UNKNOWN, Labeller, read_person
from model.learned.training.pairing import pair_up
from model.learned.training.statements import Statement, StatementMaker
from model.plan.tree import Not, leaves
from model.study import Criterion, Section
from tests.model.learned.compose.charts import reading


def statement(text, vocabulary):
    return Statement(text, draft_rule(Criterion(Section.INCLUSION, text), vocabulary).rule)


@pytest.mark.parametrize(
    ("text", "label"),
    [
        ("Hypertension", MET),
        ("Diabetes mellitus", MET),
        ("Type 1 diabetes", NOT_MET),
        ("No history of stroke", MET),
        ("Asthma or hypertension", MET),
        ("Uncontrolled hypertension", UNKNOWN),
        ("Uncontrolled asthma", NOT_MET),
        ("HbA1c > 7%", UNKNOWN),
        ("Allergy to penicillin", UNKNOWN),
        ("Age 18 to 70 years", MET),
        ("Age < 6 months", NOT_MET),
        ("Male", NOT_MET),
    ],
)
def test_a_rule_labels_a_woman_of_63_with_hypertension_and_type_2_diabetes(vocabulary, text, label):
    person = read_person(reading(vocabulary, ["Hypertension", "Type 2 diabetes mellitus"]), vocabulary)
    assert Labeller([person]).labels(statement(text, vocabulary).rule).tolist() == [label]


def test_an_age_that_is_not_known_is_unknown(vocabulary):
    person = read_person(reading(vocabulary, born=None), vocabulary)
    assert Labeller([person]).labels(statement("Age < 18 years", vocabulary).rule).tolist() == [UNKNOWN]


def test_a_near_miss_is_a_hard_negative_unless_the_patient_has_both(models, vocabulary):
    charts = [["Hyperthyroidism"], ["Hypothyroidism", "Hyperthyroidism"], ["Hypothyroidism"]]
    people = [read_person(reading(vocabulary, names), vocabulary) for names in charts]
    assert pair_up([statement("Hypothyroidism", vocabulary)], people, models.compose_encoder, vocabulary).hard == [[0]]


def test_a_real_criterion_reworded_keeps_its_rule(vocabulary):
    gout = vocabulary["diagnosis:gout"]
    maker = StatementMaker(vocabulary, Concepts([gout], {}), [statement("NO HISTORY OF asthma", vocabulary)], Random(0))
    reworded = next(made for made in (maker.statement() for _ in range(100)) if made.text.startswith("NO HISTORY OF"))
    assert isinstance(reworded.rule, Not)
    assert [leaf.concept for leaf in leaves(reworded.rule)] == [gout]
    assert reworded.text.removeprefix("NO HISTORY OF ") in vocabulary.names(gout)
