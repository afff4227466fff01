"""Fits a logistic model in which no weight is negative. Only refitting needs this, so screening never imports SciPy."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit

from model.judges.score.logistic import Features, Logistic

_RIDGE = 2.0  # on standardised features


def fit_logistic(rows: Sequence[Features], labels: Sequence[bool], names: Sequence[str]) -> Logistic:
    """A feature that would need a negative weight gets none. scikit-learn's logistic regression has no such bound."""
    values = np.array([[row[name] for name in names] for row in rows]).reshape(len(rows), len(names))
    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-9
    inputs = np.column_stack([np.ones(len(rows)), (values - mean) / spread])  # [rows, bias and features]
    wanted, ridge = np.array(labels, dtype=float), np.array([1e-6, *[_RIDGE] * len(names)])

    def loss_and_slope(fitted: np.ndarray) -> tuple[float, np.ndarray]:
        odds = inputs @ fitted
        loss = np.logaddexp(0, odds).sum() - wanted @ odds + ridge @ fitted**2 / 2
        return loss, (expit(odds) - wanted) @ inputs + ridge * fitted

    bounds = [(None, None), *[(0, None)] * len(names)]
    found = minimize(loss_and_slope, np.zeros(len(bounds)), jac=True, bounds=bounds, options={"ftol": 1e-12})
    if not found.success:
        raise ArithmeticError(f"The logistic fit did not converge: {found.message}")
    weights = found.x[1:] / spread
    kept = {name: weight for name, weight in zip(names, weights.round(4).tolist(), strict=True) if weight}
    return Logistic(round(float(found.x[0] - weights @ mean), 4), kept)
