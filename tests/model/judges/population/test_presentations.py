from model.judges.population.presentations import listed_diseases, presentations_of
from model.plan.tree import is_understood


def test_every_row_names_a_disease_of_the_vocabulary(vocabulary):
    assert [id for id in listed_diseases() if not vocabulary.get(id)] == []


def test_every_finding_is_understood(vocabulary):
    own = (presentations_of(vocabulary[id], vocabulary)[0] for id in listed_diseases())
    assert [each.disease.name for each in own if not all(map(is_understood, each.findings))] == []


def test_a_disease_is_also_known_by_its_kinds(vocabulary):
    found = presentations_of(vocabulary["diagnosis:inflammatory bowel disease"], vocabulary)
    assert vocabulary["diagnosis:ulcerative colitis"] in [each.disease for each in found]
