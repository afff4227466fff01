"""What a rule comes to for one patient."""

from collections.abc import Iterable
from dataclasses import dataclass

from model.screening import Basis, Evidence

MOST_EVIDENCE = 4


@dataclass(frozen=True, slots=True)
class Answer:
    holds: bool | None  # None is unknown
    reason: str
    evidence: tuple[Evidence, ...] = ()
    by_silence: bool = False  # it rests on something not being in the chart

    @property
    def basis(self) -> Basis:
        if self.holds is None:
            return Basis.NONE
        return Basis.NO_RECORD if self.by_silence else Basis.RECORD if self.evidence else Basis.NONE


def cited(evidence: Iterable[Evidence]) -> tuple[Evidence, ...]:
    return tuple(dict.fromkeys(evidence))[:MOST_EVIDENCE]
