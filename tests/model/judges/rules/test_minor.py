import pytest

from model.judges.rules.minor import MINOR
from tests.model.invented import chart, dx, judged, study


def test_every_minor_complaint_belongs_to_its_family(vocabulary):
    assert [id for family, ids in MINOR.items() for id in ids if not vocabulary[id].is_a(vocabulary[family])] == []


@pytest.mark.parametrize(
    ("inclusion", "exclusion", "diagnosis", "verdict"),
    [
        ([], ["Respiratory disease"], "Seasonal allergic rhinitis", "unknown"),
        ([], ["Respiratory disease"], "Pulmonary fibrosis", "met"),
        ([], ["Allergic disease"], "Allergic rhinitis", "met"),
        (["No gastrointestinal disease"], [], "Hemorrhoids", "unknown"),
        (["Gastrointestinal disease"], [], "Hemorrhoids", "met"),
    ],
)
def test_a_minor_complaint_does_not_rule_out_for_a_whole_family(vocabulary, inclusion, exclusion, diagnosis, verdict):
    assert judged(study(inclusion, exclusion), chart(dx(diagnosis)), vocabulary)[0].verdict == verdict
