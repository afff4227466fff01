"""Scores a screen's results against the labels that a site gave its own patients."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from agent.files.tables import ID_HEADERS, STUDY_HEADERS, read_table
from agent.training.lines import read_lines
from model.errors import InputError
from model.learned.training.metrics import auroc, mean
from model.screening import Outcome

Pair = tuple[str, str]  # patient, study

_ELIGIBLE = {
    **dict.fromkeys(("eligible", "enrolled", "yes", "true", "1"), True),
    **dict.fromkeys(("ineligible", "not eligible", "excluded", "not relevant", "no", "false", "0"), False),
}


@dataclass(frozen=True, slots=True)
class Result:
    outcome: Outcome
    score: float


@dataclass(frozen=True, slots=True)
class Share:
    part: int
    whole: int

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%: a site's labels are few, and the plain share overstates what they show."""
        z = 1.96
        spread = (
            z * math.sqrt(self.part * (self.whole - self.part) / self.whole + z * z / 4) if self.whole else z * z / 2
        )
        return (self.part + z * z / 2 - spread) / (self.whole + z * z), (self.part + z * z / 2 + spread) / (
            self.whole + z * z
        )


@dataclass(frozen=True, slots=True)
class Evaluation:
    unreported: Share  # labelled pairs that the results lack. They count as not listed, with the lowest score
    eligible_listed: Share
    eligible_excluded: Share
    ineligible_dropped: Share
    listed_eligible: Share
    within_study: float  # how often an eligible patient outranks an ineligible one of the same study
    pooled: float


def read_results(path: Path) -> dict[Pair, Result]:
    def read(line: dict[str, Any]) -> tuple[Pair, Result]:
        return (str(line["patient"]), str(line["study"])), Result(Outcome(line["outcome"]), float(line["score"]))

    return dict(read_lines(path, read, needs="a result of `trialsieve screen --format jsonl`"))


def read_labels(path: Path) -> dict[Pair, bool]:
    labels: dict[Pair, bool] = {}
    for row in read_table(
        path, {"patient": ID_HEADERS, "study": STUDY_HEADERS, "label": ("label", "eligible", "status")}
    ):
        eligible = _ELIGIBLE.get(re.sub(r"[\s_-]+", " ", row.cells["label"].lower()))
        if eligible is None:
            raise InputError(f"The label on line {row.line} of {path} is not understood. Use eligible or ineligible.")
        if labels.setdefault((row.cells["patient"].removeprefix("Patient/"), row.cells["study"]), eligible) != eligible:
            raise InputError(f"Line {row.line} of {path} contradicts an earlier label for that pair. Keep one.")
    return labels


def evaluate(results: Mapping[Pair, Result], labels: Mapping[Pair, bool]) -> Evaluation:
    if results.keys().isdisjoint(labels):
        raise InputError("No labelled pair is among the results. Use the same FHIR ids and study ids in both files.")
    found = [results.get(pair, Result(Outcome.NOT_RELEVANT, -math.inf)) for pair in labels]
    eligible, scores = np.array(list(labels.values())), np.array([result.score for result in found])
    listed = np.array([result.outcome.listed for result in found])
    excluded = np.array([result.outcome == Outcome.EXCLUDED for result in found])
    studies = defaultdict(list)
    for row, (_, study) in enumerate(labels):
        studies[study].append(row)
    return Evaluation(
        unreported=_share(np.isneginf(scores)),
        eligible_listed=_share(listed[eligible]),
        eligible_excluded=_share(excluded[eligible]),
        ineligible_dropped=_share(~listed[~eligible]),
        listed_eligible=_share(eligible[listed]),
        within_study=mean([auroc(scores[rows], eligible[rows]) for rows in studies.values()]),
        pooled=auroc(scores, eligible),
    )


def _share(flags: np.ndarray) -> Share:
    return Share(int(flags.sum()), len(flags))
