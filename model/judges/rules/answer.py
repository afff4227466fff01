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
    likely_verdict: bool | None = None  # where the evidence of an unknown answer points
    verify: bool = False  # it is unknown because the second reader doubts a quote

    @property
    def basis(self) -> Basis:
        if self.holds is None:
            return Basis.NONE
        return Basis.NO_RECORD if self.by_silence else Basis.RECORD if self.evidence else Basis.NONE

    @property
    def likely(self) -> bool | None:
        return self.likely_verdict if self.holds is None else self.holds

    @property
    def is_demographic(self) -> bool:
        """Whether it rests on the patient's age or sex alone."""
        return bool(self.evidence) and self.evidence[0].resource.startswith("Patient/")

    def doubted(self, why: str) -> "Answer":
        """Unknown, with the same evidence."""
        return Answer(None, f"{self.reason}, but {why}", self.evidence, likely_verdict=self.likely)


def cited(evidence: Iterable[Evidence]) -> tuple[Evidence, ...]:
    return tuple(dict.fromkeys(evidence))[:MOST_EVIDENCE]
