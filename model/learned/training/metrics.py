"""The figures that models are measured by. A figure that the data cannot give is NaN."""

import math

import numpy as np


def auroc(scores: np.ndarray, positive: np.ndarray) -> float:
    """The chance that a positive outranks a negative; a tie counts half."""
    positives, negatives = int(positive.sum()), int((~positive).sum())
    if not positives or not negatives:
        return math.nan
    return float((_ranks(scores)[positive].sum() - positives * (positives + 1) / 2) / (positives * negatives))


def f1_scores(predicted: np.ndarray, true: np.ndarray, classes: int) -> list[float]:
    return [
        share(
            2 * int(((predicted == each) & (true == each)).sum()), int((predicted == each).sum() + (true == each).sum())
        )
        for each in range(classes)
    ]


def rank_correlation(first: np.ndarray, second: np.ndarray) -> float:
    """Spearman's."""
    x, y = (_ranks(values) - (len(values) + 1) / 2 for values in (first, second))
    return share(float(x @ y), math.sqrt((x @ x) * (y @ y)))


def share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan


def mean(values: list[float]) -> float:
    """Of those that are known."""
    known = [value for value in values if not math.isnan(value)]
    return share(sum(known), len(known))


def shown(figure: float) -> str:
    return "n/a" if math.isnan(figure) else f"{figure:.3f}"


def _ranks(values: np.ndarray) -> np.ndarray:
    _, level, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - (sizes - 1) / 2)[level]
