"""The data set's own scoring script on our results, with intervals from resampling patients."""

import random
import runpy
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from agent.reports.jsonl import as_json
from agent.training.evaluation import Share
from benchmarks.accuracy.judged import Label
from model.screening import Screening

RESAMPLES = 200


@dataclass(frozen=True, slots=True)
class Figure:
    value: float
    low: float | None = None
    high: float | None = None

    def __str__(self) -> str:
        return f"{self.value:.3f}" + ("" if self.low is None else f" ({self.low:.2f}–{self.high:.2f})")


class Scorer:
    def __init__(self, data: Path) -> None:
        self._script = runpy.run_path(str(data.resolve().parent / "tools" / "score.py"))

    def __call__(self, results: Iterable[Screening], labels: Sequence[Label], resamples: int = 0) -> dict[str, Figure]:
        """A figure that the labels cannot give is left out."""
        score = self._script["score_pairs" if "label" in labels[0] else "score_criteria"]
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
