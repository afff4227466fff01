"""The labelled sets: their labels, and what the screener finds for each labelled pair."""

import csv
import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from agent.studies.read import read_studies
from fhir_adapters.files import FileSource
from model.chart import Chart, Note, Patient
from model.dates import When
from model.judges.score.score import Pair
from model.screener import Screener
from model.screening import Detail

AS_OF = date(2024, 1, 15)
PAIR_SETS = ("trec2021", "trec2023", "sigir2016")
# The charts, the study whose candidates were worked out from their codes, and the day.
CODED_SETS = {"synthea": ("hypertension", date(2025, 8, 1)), "mimic-demo": ("heart-failure", date(2215, 1, 1))}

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
        self._folder = data / "judged" / name
        [path] = self._folder.glob("labels.*")
        with path.open(encoding="utf-8") as lines:
            rows = csv.DictReader(lines, delimiter="\t") if path.suffix == ".tsv" else map(json.loads, lines)
            self.labels: list[Label] = list(rows)[::every]

    def examine(self, screener: Screener, *, in_full: bool = True, blind: bool = False) -> list[Judged]:
        """`blind` gives every patient the same chart, which says nothing."""
        studies = {study.id: study for study in read_studies(str(self._folder / "studies.jsonl.gz"))}
        by_patient: dict[str, dict[str, str]] = defaultdict(dict)
        for row in self.labels:
            by_patient[row["patient"]][row["study"]] = row.get("label", "")
        found: list[Judged] = []
        detail = Detail.EVERYONE if in_full else Detail.RELEVANT
        with FileSource(self._folder / "fhir") as source:
            for chart in source.charts(by_patient):
                wanted = by_patient[chart.patient.id]
                seen = _blank(chart.patient.id) if blind else chart
                pairs = screener.examine(seen, [studies[id] for id in wanted], AS_OF, detail)
                found += map(Judged, wanted.values(), pairs)
        return found


def examine_coded(data: Path, name: str, screener: Screener, *, every: int = 1) -> list[Judged]:
    """The expected list does not say why a patient is not on it, so all others are labelled not relevant."""
    study, as_of = CODED_SETS[name]
    folder = data.resolve().parent / "studies"
    studies = read_studies(str(folder / f"{study}.yaml"))
    expected = set((folder / f"{study}.expected.txt").read_text(encoding="utf-8").split())
    with FileSource(data / "fhir" / name) as source:
        return [
            Judged("eligible" if chart.patient.id in expected else "not_relevant", pair)
            for chart in source.charts(sorted(source.patient_ids())[::every])
            for pair in screener.examine(chart, studies, as_of, Detail.EVERYONE)
        ]


def labels_of(judged: Sequence[Judged]) -> list[Label]:
    return [{"patient": each.patient, "study": each.pair.screening.study, "label": each.label} for each in judged]


def _blank(id: str) -> Chart:
    return Chart(Patient(id), notes=(Note("DocumentReference/blank", When.day(AS_OF), "Seen today."),))
