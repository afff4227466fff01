"""The judged sets: their labels, and what the screener finds for each labelled pair."""

import csv
import json
from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from agent.studies.read import read_studies
from fhir_adapters.files import FileSource
from model.ranking.score import Pair
from model.screener import Screener

AS_OF = date(2024, 1, 15)
PAIR_SETS = ("trec2021", "trec2023", "sigir2016")

Label = dict[str, str]


@dataclass(frozen=True, slots=True)
class Judged:
    label: str  # eligible, excluded or not_relevant; empty in the set of criteria
    pair: Pair

    @property
    def patient(self) -> str:
        return self.pair.screening.patient


def read_labels(path: Path) -> list[Label]:
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter="\t") if path.suffix == ".tsv" else map(json.loads, lines))


def examine(screener: Screener, folder: Path, labels: list[Label], *, in_full: bool = True) -> list[Judged]:
    studies = {study.id: study for study in read_studies(str(folder / "studies.jsonl.gz"))}
    by_patient: dict[str, dict[str, str]] = defaultdict(dict)
    for row in labels:
        by_patient[row["patient"]][row["study"]] = row.get("label", "")
    found = []
    with FileSource(folder / "fhir") as source:
        for chart in source.charts(by_patient):
            wanted = by_patient[chart.patient.id]
            pairs = screener.examine(chart, [studies[id] for id in wanted], AS_OF, in_full=in_full)
            found += map(Judged, wanted.values(), pairs)
    return found
