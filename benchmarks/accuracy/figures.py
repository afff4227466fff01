"""Our results' figures, with intervals from resampling patients."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from agent.reports.jsonl import as_json
from agent.training.evaluation import Share
from benchmarks.accuracy.judged import Label
from benchmarks.scoring import score
from model.screening import Screening

RESAMPLES = 200


@dataclass(frozen=True, slots=True)
class Figure:
    value: float
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        return f"{self.value:.3f}" + ("" if self.low is None else f" ({self.low:.2f}–{self.high:.2f})")


def measure(results: Iterable[Screening], labels: Sequence[Label], resamples: int = 0) -> dict[str, Figure]:
    """A figure that the labels cannot give is left out."""
    by_pair = {(each.patient, each.study): as_json(each) for each in results}
    by_patient = defaultdict(list)
    for row in labels:
        by_patient[row["patient"]].append(row)
    draws, groups = random.Random(0), list(by_patient.values())
    samples = [
        score(by_pair, [row for group in draws.choices(groups, k=len(groups)) for row in group])
        for _ in range(resamples)
    ]
    return {
        name: Figure(value, *_interval([sample[name] for sample in samples if sample[name] is not None]))
        for name, value in score(by_pair, labels).items()
        if value is not None
    }


def share(count: int, total: int) -> Figure:
    """With Wilson's interval."""
    return Figure(count / total, *Share(count, total).interval)


def _interval(values: Sequence[float]) -> list[float]:
    return np.quantile(values, [0.025, 0.975]).tolist() if values else []
