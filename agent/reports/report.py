"""The reported pairs of one screen. They wait in a temporary file, so that only their scores are held in memory."""

import os
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from typing import Literal, NamedTuple

from agent.store.blobs import digest, pack, unpack
from model.chart import Gap
from model.learned.phrase_ranker.score import matching_scores
from model.screening import Basis, Judgment, Outcome, Screening
from model.study import Study

OUTCOME_WORDS = {outcome: outcome.value.replace("_", " ") for outcome in Outcome}


@dataclass(frozen=True, slots=True)
class Result:
    screening: Screening
    study_version: str
    matching_score: float | None  # the phrase ranker's M, among the study's listed patients


class _Entry(NamedTuple):
    score: float
    patient: str
    listed: bool
    start: int
    size: int


class Report:
    def __init__(self, studies: Sequence[Study], *, as_of: date, everything: bool) -> None:
        self.studies = studies
        self.as_of = as_of
        self.counts: dict[str, Counter[Outcome]] = {study.id: Counter() for study in studies}
        self.patients: set[str] = set()
        self.gaps: dict[str, tuple[Gap, ...]] = {}  # of each chart that was read only in part
        self._everything = everything
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        self._spool = tempfile.TemporaryFile()  # noqa: SIM115 (see close)

    def close(self) -> None:
        self._spool.close()

    def add(self, screenings: Sequence[Screening]) -> None:
        """One patient's. Two ids that the EHR has merged give the same chart, which counts once."""
        if (patient := screenings[0].patient) in self.patients:
            return
        self.patients.add(patient)
        for screening in screenings:
            self.counts[screening.study][screening.outcome] += 1
            if screening.gaps:
                self.gaps[patient] = screening.gaps
            if self._everything or screening.outcome.listed:
                start = self._spool.seek(0, os.SEEK_END)
                size = self._spool.write(pack(screening))
                entry = _Entry(screening.score, patient, screening.outcome.listed, start, size)
                self._entries[screening.study].append(entry)

    def results(self, study: Study) -> Iterator[Result]:
        """Best first."""
        entries = sorted(self._entries[study.id], key=lambda entry: (-entry.score, entry.patient))
        listed = [entry for entry in entries if entry.listed]
        scores = dict(zip((entry.patient for entry in listed), matching_scores(map(self._load, listed)), strict=True))
        version = digest(study)[:12]
        return (Result(self._load(entry), version, scores.get(entry.patient)) for entry in entries)

    def tally(self, study: Study) -> str:
        """Such as "3 candidate, 1 eligible later, 96 not relevant"."""
        counts = self.counts[study.id]
        return ", ".join(f"{counts[o]:,} {words}" for o, words in OUTCOME_WORDS.items() if counts[o]) or "no patients"

    def _load(self, entry: _Entry) -> Screening:
        self._spool.seek(entry.start)
        return unpack(self._spool.read(entry.size), Screening)


def standing(judgment: Judgment) -> Literal["for", "against", "open"]:
    """Which way the criterion counts. A model's suggestion settles nothing."""
    if judgment.rules_out:
        return "against"
    return "for" if judgment.favourable and judgment.basis != Basis.MODEL else "open"


def still_open(screening: Screening) -> list[Judgment]:
    return [judgment for judgment in screening.criteria if standing(judgment) == "open" and not judgment.is_aside]
