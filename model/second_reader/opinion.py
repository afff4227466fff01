"""Whether the second reader agrees with what the rules took from one chart's notes."""

from collections.abc import Iterable, Set

from model.chart import Note
from model.screening import Evidence, Says
from model.second_reader.passages import passage_around, question
from model.second_reader.reader import SecondReader

# Both were chosen on validation notes: see docs/models.md.
AGREES = 0.8  # the least chance at which a note may rule a patient out
REFUSES = 0.1  # the chance under which a note no longer keeps a patient on a list


class SecondOpinion:
    def __init__(self, reader: SecondReader, notes: Iterable[Note]) -> None:
        self._reader = reader
        self._texts = {note.resource: note.text for note in notes}

    def agrees(self, evidence: Evidence, meant: Set[Says]) -> bool:
        """Whether it surely shows one of these. A coded record is not asked about."""
        return not evidence.quote or (bool(evidence.claim) and self._chance(evidence, meant) >= AGREES)

    def refuses(self, evidence: Evidence, meant: Set[Says]) -> bool:
        """Whether it surely shows none of these."""
        return bool(evidence.claim) and self._chance(evidence, meant) < REFUSES

    def _chance(self, evidence: Evidence, meant: Set[Says]) -> float:
        assert evidence.claim
        passage = passage_around(self._texts[evidence.resource], evidence.claim.start, evidence.claim.end)
        chances = self._reader.ask(question(evidence.label, passage))
        return sum(chance for says, chance in chances.items() if says in meant)
