"""Fits the ranking model's weights, and scores each pair with weights that never saw its patient."""

import zlib
from collections.abc import Collection, Sequence

import numpy as np

from benchmarks.accuracy.judged import Judged
from benchmarks.accuracy.logistic_fit import fit_logistic
from model.judges.population.relevance import Prior
from model.judges.score.features import pair_features
from model.judges.score.logistic import Features, Logistic
from model.judges.score.score import scored
from model.judges.score.weights import Weights
from model.screening import Screening

FOLDS = 5
RECALL = 0.97  # the share of eligible pairs that the relevance step is set to keep


def fit_weights(judged: Sequence[Judged], *, without: Collection[str] = ()) -> Weights:
    rows = [(each.label, each.pair.relevance, each.pair.screening) for each in judged if each.pair.relevance]
    relevance = _fit([found.features for _, found, _ in rows], [label != "not_relevant" for label, *_ in rows], without)
    eligible = [found for label, found, _ in rows if label == "eligible"]
    chances = [found.is_shown or (found.prior != Prior.ABSENT) * relevance(found.features) for found in eligible]
    fair_likeness = round(float(np.quantile(chances, 1 - RECALL)), 4)
    so_far = Weights(relevance, fair_likeness, Logistic(0, {}))
    kept = [row for row in rows if so_far.is_relevant(row[1])]
    features = [pair_features(found, screening.criteria) for _, found, screening in kept]
    return Weights(relevance, fair_likeness, _fit(features, [label == "eligible" for label, *_ in kept], without))


def fold_weights(judged: Sequence[Judged], *, without: Collection[str] = ()) -> list[Weights]:
    return [
        fit_weights([each for each in judged if fold_of(each.patient) != fold], without=without)
        for fold in range(FOLDS)
    ]


def out_of_fold(judged: Sequence[Judged], folds: Sequence[Weights]) -> list[Screening]:
    return [scored(each.pair, folds[fold_of(each.patient)]) for each in judged]


def fold_of(patient: str) -> int:
    return zlib.crc32(patient.encode()) % FOLDS


def _fit(rows: Sequence[Features], labels: Sequence[bool], without: Collection[str]) -> Logistic:
    return fit_logistic(rows, labels, [name for name in rows[0] if name not in without])
