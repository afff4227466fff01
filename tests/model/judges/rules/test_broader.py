from model.judges.rules.broader import WITH_COURSES


def test_every_stage_and_complication_is_of_a_listed_disease(vocabulary):
    courses = [concept for concept in vocabulary if concept.tags & {"stage", "complication"}]
    assert [concept.name for concept in courses if not concept.ancestors & WITH_COURSES] == []
    assert {id for concept in courses for id in concept.ancestors} >= WITH_COURSES
