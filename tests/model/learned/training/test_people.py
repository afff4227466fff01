from random import Random

import pytest

from model.learned.training.concepts import Concepts
from model.learned.training.people import PeopleMaker


@pytest.fixture(scope="module")
def people(vocabulary):
    maker = PeopleMaker(vocabulary, Concepts(vocabulary, {}), Random(0))
    return [maker.person([vocabulary["diagnosis:heart failure"]]) for _ in range(60)]


def test_a_person_has_what_they_were_asked_to_even_where_the_record_is_left_unplaced(people, vocabulary):
    parent = vocabulary["diagnosis:heart disease"]
    assert all(parent.id in person.holds for person in people)
    assert 0 < sum(parent.name not in person.records.names for person in people) < len(people) / 2


def test_nobody_has_what_only_the_other_sex_can(people):
    assert not any("diagnosis:prostate cancer" in person.holds for person in people if person.sex == "female")
    assert not any("diagnosis:pregnancy" in person.holds for person in people if person.sex == "male")
