import numpy as np
import pytest

from benchmarks.accuracy.logistic_fit import fit_logistic


def sample(**weights):
    draws = np.random.default_rng(0)
    values = draws.normal(size=(4000, len(weights)))
    labels = draws.random(4000) < 1 / (1 + np.exp(0.5 - values @ np.array(list(weights.values()))))
    return [dict(zip(weights, row, strict=True)) for row in values], labels.tolist()


def test_it_finds_the_weights_that_made_the_data():
    model = fit_logistic(*sample(strong=2.0, weak=0.5), ["strong", "weak"])
    assert model.weights == pytest.approx({"strong": 2.0, "weak": 0.5}, abs=0.15)
    assert model.bias == pytest.approx(-0.5, abs=0.15)


def test_a_feature_that_would_count_against_its_meaning_is_dropped():
    assert list(fit_logistic(*sample(right=1.0, wrong=-1.0), ["right", "wrong"]).weights) == ["right"]


def test_with_no_feature_that_varies_it_gives_the_base_rate():
    model = fit_logistic([{"same": 1.0}] * 4, [True, False, False, False], ["same"])
    assert (model.weights, model({})) == ({}, pytest.approx(0.25, abs=1e-3))
