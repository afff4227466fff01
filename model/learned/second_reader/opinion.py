"""Whether the second reader agrees with what the rules took from one chart's notes."""

from collections.abc import Iterable, Set
from functools import cached_property

from model.chart import Note
from model.learned.second_reader.passages import passage_around, question
from model.learned.second_reader.reader import SecondReader
from model.screening import Evidence, Says

# Chosen on validation notes: see docs/second-reader.md.
_AGREES = 0.92  # for a note to rule out: the least chance that it says this of the patient, at whatever time
_IN_TIME = 0.75  # and the least chance that it says so of the time that counts
_REFUSES = 0.05  # the chance under which a note no longer keeps a patient on a list


class SecondOpinion:
    def __init__(self, reader: SecondReader, notes: Iterable[Note]) -> None:
        self._reader, self._notes = reader, notes

    @cached_property
    def _texts(self) -> dict[str, str]:
        return {note.resource: note.text for note in self._notes}

    def agrees(self, evidence: Evidence, meant: Set[Says]) -> bool:
        """Whether it surely shows one of these. A coded record is not asked about."""
        if not (evidence.quote and evidence.claim):
            return not evidence.quote
        at_any_time = {*meant, Says.PAST, Says.PLANNED} if Says.NOW in meant else meant
        return self._chance(evidence, at_any_time) >= _AGREES and self._chance(evidence, meant) >= _IN_TIME

    def refuses(self, evidence: Evidence, meant: Set[Says]) -> bool:
        """Whether it surely shows none of these."""
        return bool(evidence.claim) and self._chance(evidence, meant) < _REFUSES

    def _chance(self, evidence: Evidence, meant: Set[Says]) -> float:
        assert evidence.claim
        passage = passage_around(self._texts[evidence.resource], evidence.claim.start, evidence.claim.end)
        chances = self._reader.ask(question(evidence.label, passage))
        return sum(chance for says, chance in chances.items() if says in meant)
