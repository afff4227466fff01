"""The labelled sets: their labels, and what the screener finds for each labelled pair."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from agent.studies.read import read_studies
from benchmarks.scoring import read_labels
from fhir_adapters.files import FileSource
from model.judges.score.score import Pair
from model.screener import Screener
from model.screening import Detail

AS_OF = date(2024, 1, 15)

Label = dict[str, str]


@dataclass(frozen=True, slots=True)
class Judged:
    label: str  # eligible, excluded or not_relevant; empty in the set of criteria
    pair: Pair

    @property
    def patient(self) -> str:
        return self.pair.screening.patient


class JudgedSet:
    def __init__(self, data: Path, name: str, *, every: int = 1) -> None:
        """With `every`, only one study in so many is taken."""
        self._folder = data / "judged" / name
        [path] = self._folder.glob("labels.*")
        labels = read_labels(path)
        taken = set(sorted({row["study"] for row in labels})[::every])
        self.labels: list[Label] = [row for row in labels if row["study"] in taken]

    def examine(self, screener: Screener, detail: Detail = Detail.EVERYONE) -> list[Judged]:
        studies = {study.id: study for study in read_studies(str(self._folder / "studies.jsonl.gz"))}
        by_patient: dict[str, dict[str, str]] = defaultdict(dict)
        for row in self.labels:
            by_patient[row["patient"]][row["study"]] = row.get("label", "")
        found: list[Judged] = []
        with FileSource(self._folder / "fhir") as source:
            for chart in source.charts(by_patient):
                wanted = by_patient[chart.patient.id]
                pairs = screener.examine(chart, [studies[id] for id in wanted], AS_OF, detail)
                found += map(Judged, wanted.values(), pairs)
        return found
