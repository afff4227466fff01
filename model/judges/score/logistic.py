"""Logistic regression over named features. Each is worded so that more of it can only help, and no weight is negative.

That keeps the ranking explainable, and keeps a quirk of the training data from, say, rewarding a failed criterion.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

Features = Mapping[str, float]

_RIDGE = 2.0  # on standardised features
_STEPS = 15


@dataclass(frozen=True, slots=True)
class Logistic:
    bias: float
    weights: Mapping[str, float]  # a feature without one counts for nothing

    def terms(self, features: Features) -> dict[str, float]:
        return {name: weight * features[name] for name, weight in self.weights.items()}

    def __call__(self, features: Features) -> float:
        return (1 + math.tanh(math.fsum([self.bias, *self.terms(features).values()]) / 2)) / 2


def fit_logistic(rows: Sequence[Features], labels: Sequence[bool], names: Sequence[str]) -> Logistic:
    """A feature that wants a negative weight is dropped, the most negative first, and the rest are fitted again."""
    values = np.array([[row[name] for name in names] for row in rows]).reshape(len(rows), len(names))
    mean, spread = values.mean(axis=0), values.std(axis=0) + 1e-9
    inputs = np.column_stack([np.ones(len(rows)), (values - mean) / spread])
    ridge, fitted = np.diag([1e-6, *[_RIDGE] * len(names)]), np.zeros(len(names) + 1)
    for _ in range(_STEPS):  # Newton's method
        chances = (1 + np.tanh(inputs @ fitted / 2)) / 2
        slope = inputs.T @ (chances - np.array(labels)) + ridge @ fitted
        fitted -= np.linalg.solve((inputs.T * chances * (1 - chances)) @ inputs + ridge, slope)
    if names and fitted[1:].min() < 0:
        worst = names[int(fitted[1:].argmin())]
        return fit_logistic(rows, labels, [name for name in names if name != worst])
    weights = fitted[1:] / spread
    return Logistic(
        round(float(fitted[0] - weights @ mean), 4), dict(zip(names, weights.round(4).tolist(), strict=True))
    )


def log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))
