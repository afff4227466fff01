import pytest

from model.plan.compile import compile_plan
from tests.model.invented import study


@pytest.fixture
def focus(vocabulary):
    def find(*args, **fields):
        made = study(*args, **fields)
        return compile_plan(made, vocabulary).focus

    return find


def names(focus):
    return [target.concept.name for target in focus.targets]


def test_conditions_come_before_inclusions(focus):
    assert names(focus(["Hypertension", "Asthma"], conditions=("Asthma",))) == ["asthma"]


def test_the_title_stands_in_for_missing_conditions(focus):
    assert names(focus(["Age 18 or over"], title="A new inhaler for people with asthma")) == ["asthma"]


def test_inclusions_stand_in_for_a_missing_title(focus):
    assert names(focus(["Adults", "Diagnosis of psoriasis"], ["Gout"])) == ["psoriasis"]


def test_a_symptom_beside_a_disease_is_no_subject(focus):
    assert names(focus(["Adults"], conditions=("Lung cancer", "Nausea"))) == ["lung cancer"]


def test_a_family_gives_way_to_its_member(focus):
    assert names(focus(["Adults"], conditions=("Cancer", "Melanoma"))) == ["melanoma"]


def test_a_condition_that_is_barred_is_being_prevented(focus):
    found = focus(["Atrial fibrillation"], ["Stroke"], conditions=("Stroke", "Atrial fibrillation"))
    assert names(found) == ["atrial fibrillation"]


def test_healthy_volunteers_need_not_have_the_disease(focus):
    assert focus(["Healthy adults"], conditions=("Malaria",)).takes_healthy


def test_otherwise_healthy_patients_are_not_volunteers(focus):
    assert not focus(["Otherwise healthy adults with migraine"], conditions=("Migraine",)).takes_healthy


def test_a_study_of_an_age_alone_is_open(focus):
    assert focus(["Aged 65 years or older"]).is_open


def test_a_condition_that_is_not_known_does_not_open_a_study(focus):
    assert not focus(["Proven Zorblatt anomaly"], conditions=("Zorblatt anomaly",)).is_open
