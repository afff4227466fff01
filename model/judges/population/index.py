"""A chart's entry in the index: all that the population step needs of a chart that says nothing of a study's subject.

That step runs the same code on an entry as on a whole chart. The chart is opened the moment that a rule asks for a
concept which it holds, so the index can save work, but cannot change a result.
"""

import zlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

import msgspec

from model.chart import Gap, Kind, Part, Patient, Topic
from model.judges.population.chart_features import ChartWords, words_of
from model.judges.rules.records import Inventory, Record, Records
from model.terminology.concept import Concept


@dataclass(frozen=True, slots=True)
class IndexEntry:
    digest: str  # the chart's
    made_by: str  # the versions of what read and encoded it
    made_on: date
    changes_on: date | None  # something that is dated ahead begins to count
    next_birthday: date | None
    patient: Patient
    gaps: tuple[Gap, ...]
    kept_back: tuple[Topic, ...]
    inventory: Inventory
    words: ChartWords
    outline: bytes = b""  # the vector of the words as one text, if it has been needed

    def holds_on(self, day: date) -> bool:
        return self.made_on <= day < min(self.changes_on or date.max, self.next_birthday or date.max)


def entry_of(records: Records, digest: str, made_by: str) -> IndexEntry:
    reading = records.reading
    patient = replace(reading.chart.patient, name="", mrn="")
    days = reading.as_of, reading.changes_on, reading.next_birthday
    unread = reading.chart.gaps, reading.chart.kept_back
    return IndexEntry(digest, made_by, *days, patient, *unread, records.inventory(), words_of(reading))


def pack_entry(entry: IndexEntry) -> bytes:
    return zlib.compress(msgspec.msgpack.encode(entry))


def unpack_entry(content: bytes | None, made_by: str) -> IndexEntry | None:
    """None for an entry that another version made, perhaps in another form."""
    try:
        entry = _decode(zlib.decompress(content)) if content else None
    except msgspec.ValidationError:
        return None
    return entry if entry and entry.made_by == made_by else None


_decode = msgspec.msgpack.Decoder(IndexEntry).decode


class IndexedRecords(Records):
    """Answers "none" from the entry. Whatever else is asked, it takes from the records of the opened chart."""

    def __init__(self, entry: IndexEntry, open_chart: Callable[[], Records]) -> None:
        self._inventory, self._open = entry.inventory, open_chart
        self._gaps: set[Part] = {gap.part for gap in entry.gaps if not gap.resource}
        if not entry.inventory.has_tumours:
            self.tumours = ()
        self.introduction = entry.inventory.introduction

    def __getattr__(self, name: str) -> Any:
        return getattr(self._open(), name)

    def of(self, concept: Concept, *, allergy: bool = False) -> list[Record]:
        return self._open().of(concept, allergy=allergy) if concept.id in self._inventory.named else []

    def errors(self, concept: Concept) -> list[Record]:
        return self._open().errors(concept) if concept.id in self._inventory.named else []

    def under(self, id: str, *, allergy: bool = False) -> list[Record]:
        return self._open().under(id, allergy=allergy) if id in self._inventory.covered else []

    def above(self, concept: Concept, *, allergy: bool = False) -> list[Record]:
        is_silent = concept.ancestors.isdisjoint(self._inventory.named)
        return [] if is_silent else self._open().above(concept, allergy=allergy)

    def unresolved(self, concept: Concept, *, allergy: bool = False) -> list[Record]:
        is_silent = (Kind.ALLERGY if allergy else concept.kind) not in self._inventory.unresolved
        return [] if is_silent else self._open().unresolved(concept, allergy=allergy)
