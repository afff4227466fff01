"""The work on a chart that all its studies share. Each part is done when it is first needed, unless a store has it."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cached_property

import numpy as np

from model.chart import Chart, Note, Part
from model.judges.inquiry import Inquirer, is_thorough
from model.judges.population.chart_features import ChartFeatures
from model.judges.population.index import IndexedRecords, IndexEntry, entry_of, pack_entry, unpack_entry
from model.judges.rules.calendar import Calendar
from model.judges.rules.case import Case
from model.judges.rules.records import Records
from model.learned.models import EncodedChart, Models
from model.learned.retrieval import ChartIndex
from model.learned.second_reader.opinion import SecondOpinion
from model.memory.remembered import Memory
from model.memory.stored_chart import StoredChart
from model.plan.plan import Plan
from model.policy import Policy
from model.reading.chart import Reading, read_chart
from model.reading.stored_notes import StoredNotes
from model.screening import Outcome


def memory_of(chart: Chart | StoredChart) -> Memory | None:
    if isinstance(chart, Chart):
        return None
    return Memory(chart.entries, chart.additions.entries, chart.additions.entries_of_studies)


class HeldChart:
    def __init__(self, chart: Chart | StoredChart, as_of: date, models: Models, version: str) -> None:
        """`version` is that of the code and the vocabulary that read a chart."""
        self.as_of, self._models, self._version = as_of, models, version
        self._source, self._stored = chart, None if isinstance(chart, Chart) else chart
        self._digest = self._stored.digest if self._stored else ""
        self._made_by = f"{version} {models.ranker.encoder.version}"
        self._last = last = unpack_entry(self._stored.index(), self._made_by) if self._stored else None
        self._is_indexed = bool(last and last.digest == self._digest and last.holds_on(as_of))

    @cached_property
    def chart(self) -> Chart:
        return self._source if isinstance(self._source, Chart) else self._source.chart()

    def why_closed(self) -> tuple[Outcome, str] | None:
        """Why no model may, or need, see this chart. Such a chart has no entry in the index."""
        if self._is_indexed:
            return None
        chart, patient = self.chart, self.chart.patient
        if chart.withheld:
            return Outcome.SUPPRESSED, chart.withheld
        if patient.deceased and not (patient.died and patient.died.earliest > self.as_of):
            return Outcome.SUPPRESSED, "Deceased."
        if any(gap.part in (Part.PATIENT, Part.ANY) for gap in chart.gaps) and not (chart.visits or chart.notes):
            return Outcome.UNDETERMINED, "No record of this patient could be read."
        return None

    @cached_property
    def entry(self) -> IndexEntry:
        if self._last and self._is_indexed:
            return self._last
        entry, last = entry_of(self.records, self._digest, self._made_by), self._last
        return replace(entry, outline=last.outline) if last and last.words.outline == entry.words.outline else entry

    @cached_property
    def features(self) -> ChartFeatures:
        return ChartFeatures(self.entry.words, self._models, self._outline)

    @cached_property
    def reading(self) -> Reading:
        return read_chart(self.chart, self._models.vocabulary, self.as_of, self._notes)

    @cached_property
    def records(self) -> Records:
        return Records(self.reading, self._models.vocabulary)

    @cached_property
    def opinion(self) -> SecondOpinion | None:
        return SecondOpinion(self._models.second_reader, self._each_note()) if self.entry.words.has_notes else None

    @cached_property
    def inquirer(self) -> Inquirer:
        return Inquirer(ChartIndex(self.reading, self._models), self._models.second_reader, is_thorough(self.reading))

    @cached_property
    def encoded(self) -> EncodedChart:
        return self._models.encode_chart(self.reading)

    @property
    def is_open(self) -> bool:
        return "records" in vars(self)

    def case_for(self, plan: Plan, policy: Policy) -> Case:
        entry, calendar = self.entry, Calendar(self.as_of, self.as_of)
        records = self.records if self.is_open else IndexedRecords(entry, lambda: self.records)
        return Case(entry, records, self._models.vocabulary, calendar, policy, plan.focus.diseases, self.opinion)

    def changes_on(self, case: Case, *, is_judged: bool) -> date | None:
        birthday = self.entry.next_birthday if is_judged else None  # COMPOSE reads the age
        days = [*case.calendar.turns, *case.calendar.expiries, self.entry.changes_on, birthday]
        return min(filter(None, days), default=None)

    def leave_additions(self) -> None:
        """With the stored chart, for its store to keep."""
        if not self._stored:
            return
        additions = self._stored.additions
        if self.entry is not self._last:
            additions.index = pack_entry(self.entry)
        if self.is_open and self._notes:
            additions.notes = self._notes.new_content()
            if self._notes.has_lost_text:
                additions.still_used = [
                    *self._models.ranker.keys_of(self._texts()),
                    *self._models.meanings.keys_of(self.chart.facts),
                ]

    @cached_property
    def _notes(self) -> StoredNotes | None:
        stored = self._stored
        return StoredNotes(self.chart, self._models.meanings, self._version, stored.notes()) if stored else None

    def _outline(self) -> np.ndarray:
        """It changes with every new note, so it is kept in the index, where the next one replaces it."""
        if not self.entry.outline:
            vector = self._models.ranker.embed_afresh([self.entry.words.outline])[0]
            self.entry = replace(self.entry, outline=vector.astype("<f4").tobytes())
        return np.frombuffer(self.entry.outline, "<f4")

    def _each_note(self) -> Iterator[Note]:
        yield from self.reading.chart.notes  # the chart is not opened until one is asked for

    def _texts(self) -> set[str]:
        spans = (
            (span, read.note) for read in self.reading.notes for p in read.phrases for span in (p.span, p.sentence)
        )
        names = {coded.meaning.name for visit in self.reading.visits for coded in visit}
        return names | {span.of(note.text) for span, note in spans}
