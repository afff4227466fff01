import math

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy.stats import spearmanr
from sklearn.metrics import f1_score, roc_auc_score

from model.learned.training.metrics import auroc, f1_scores, rank_correlation

TIED_PAIRS = st.lists(st.tuples(st.integers(0, 2), st.integers(0, 2)), min_size=2).map(lambda pairs: np.array(pairs).T)


@given(pairs=TIED_PAIRS)
def test_auroc_agrees_with_scikit_learn(pairs):
    scores, positive = pairs[0], pairs[1] == 0
    assume(0 < positive.sum() < len(positive))
    assert auroc(scores, positive) == pytest.approx(roc_auc_score(positive, scores))


@given(TIED_PAIRS)
def test_f1_agrees_with_scikit_learn(pairs):
    expected = f1_score(pairs[1], pairs[0], labels=range(3), average=None, zero_division=np.nan)
    assert f1_scores(*pairs, 3) == pytest.approx(expected.tolist(), nan_ok=True)


@given(TIED_PAIRS)
def test_rank_correlation_agrees_with_scipy(pairs):
    assume(all(len(set(values)) > 1 for values in pairs))
    assert rank_correlation(*pairs) == pytest.approx(spearmanr(*pairs).statistic)


def test_one_sided_labels_give_no_auroc():
    assert math.isnan(auroc(np.array([0.1, 0.9]), np.array([True, True])))
