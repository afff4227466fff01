"""Logistic regression over named features. Each is worded so that more of it can only help, and no weight is negative.

That keeps the ranking explainable, and keeps a quirk of the training data from, say, rewarding a failed criterion.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass

Features = Mapping[str, float]


@dataclass(frozen=True, slots=True)
class Logistic:
    bias: float
    weights: Mapping[str, float]  # a feature without one counts for nothing

    def terms(self, features: Features) -> dict[str, float]:
        return {name: weight * features[name] for name, weight in self.weights.items()}

    def log_odds(self, features: Features) -> float:
        return math.fsum([self.bias, *self.terms(features).values()])

    def __call__(self, features: Features) -> float:
        return (1 + math.tanh(self.log_odds(features) / 2)) / 2


def log_odds(chance: float) -> float:
    chance = min(max(chance, 1e-4), 1 - 1e-4)
    return math.log(chance / (1 - chance))
