from model.judges.population.chart_features import FALLS_SHORT_OF


def test_what_falls_short_of_a_disease_is_no_kind_of_it(vocabulary):
    assert [milder for milder, id in FALLS_SHORT_OF.items() if vocabulary[milder].is_a(vocabulary[id])] == []
