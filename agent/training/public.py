"""The public data that the shipped weights are trained on: Synthea, Chia and ClinicalTrials.gov's criteria."""

import tarfile
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from operator import itemgetter
from pathlib import Path
from typing import Any

from agent.studies.read import read_studies
from agent.training.lines import read_lines
from fhir_adapters.attachments.text import attachment_text
from fhir_adapters.files import FileSource
from model.chart import Kind
from model.learned.training.classifier import Entity
from model.learned.training.splits import Split
from model.reading.chart import Reading, read_chart
from model.study import Criterion, Section, Study
from model.terminology.vocabulary import Vocabulary

SYNTHEA_DATE = date(2025, 8, 1)
_CHIA_KINDS = {
    "Condition": Kind.DIAGNOSIS,
    "Drug": Kind.DRUG,
    "Procedure": Kind.PROCEDURE,
    "Measurement": Kind.OBSERVATION,
}


@dataclass(frozen=True, slots=True)
class PublicData:
    folder: Path

    def synthea(self, vocabulary: Vocabulary, split: Split, count: int) -> Iterator[Reading]:
        with FileSource(self.folder / "fhir" / "synthea") as source:
            for chart in source.charts(sorted(id for id in source.patient_ids() if Split.of(id) == split)[:count]):
                yield read_chart(chart, vocabulary, SYNTHEA_DATE)

    def registry(self) -> list[Study]:
        return read_studies(str(self.folder / "registry" / "studies-v2.jsonl.gz"))

    def more_studies(self) -> list[Study]:
        return read_studies(str(self.folder / "registry" / "more-studies.jsonl.gz"))

    def chia_studies(self) -> list[Study]:
        """One for each section of each trial. Chia has a criterion a line."""

        def read(line: dict[str, Any]) -> Study:
            texts = filter(None, map(str.strip, line["text"].splitlines()))
            return Study(line["trial"], criteria=tuple(Criterion(Section(line["section"]), text) for text in texts))

        return read_lines(self._chia, read, needs="JSON with trial, section and text")

    def chia_entities(self) -> list[Entity]:
        def read(line: dict[str, Any]) -> list[Entity]:
            classed = (entity for entity in line["entities"] if entity["type"] in _CHIA_KINDS)
            return [Entity(line["trial"], entity["text"], _CHIA_KINDS[entity["type"]]) for entity in classed]

        return [
            entity for line in read_lines(self._chia, read, needs="JSON with trial and entities") for entity in line
        ]

    def notes(self) -> dict[str, str]:
        """The text of MTSamples' and ACI-Bench's notes, by id, and of the C-CDA samples, by file name."""
        files = (self.folder / "text" / f"{name}.jsonl.gz" for name in ("mtsamples", "aci-bench"))
        read = (read_lines(file, itemgetter("id", "text"), needs="JSON with id and text") for file in files)
        return {id: text for lines in read for id, text in lines} | dict(self._ccda_samples())

    def _ccda_samples(self) -> Iterator[tuple[str, str]]:
        with tarfile.open(self.folder / "text" / "ccda-samples.tar.gz") as archive:
            for member in archive:
                if file := archive.extractfile(member):
                    yield Path(member.name).stem, attachment_text(file.read(), "application/xml")

    @property
    def _chia(self) -> Path:
        return self.folder / "text" / "chia.jsonl.gz"


def read_folder(folder: Path, vocabulary: Vocabulary, as_of: date) -> Iterator[Reading]:
    with FileSource(folder) as source:
        for chart in source.charts(source.patient_ids()):
            yield read_chart(chart, vocabulary, as_of)
