"""What a new screening, or a decision by staff, changes on a ResearchSubject."""

from dataclasses import dataclass

from fhir_adapters.resources.references import Json
from fhir_adapters.writeback.extensions import fingerprint, recorded
from fhir_adapters.writeback.statuses import MACHINE_STATUSES, Standing, SubjectStatus
from model.screening import Outcome, Screening


@dataclass(frozen=True, slots=True, kw_only=True)
class News:
    screening: Screening
    decision: SubjectStatus | None = None
    anew: bool = False
    undecided: bool = False
    quotes: bool = False

    @property
    def makes_subject(self) -> bool:
        outcome = self.screening.outcome
        return outcome == Outcome.CANDIDATE or (self.decision is not None and outcome != Outcome.SUPPRESSED)

    def changes_reasons(self, subject: Json) -> bool:
        outcome, before = self.screening.outcome, recorded(subject, "outcome")
        if not before:
            return True
        if outcome.listed:
            return recorded(subject, "fingerprint") != fingerprint(self.screening, quotes=self.quotes)
        if outcome == Outcome.SUPPRESSED:
            return before != outcome
        # Only a record, or a whole chart's silence, takes a patient off. That is said once.
        is_sure = outcome == Outcome.EXCLUDED or (outcome == Outcome.NOT_RELEVANT and not self.screening.gaps)
        return is_sure and (is_listed(subject) or before == Outcome.UNDETERMINED)

    def standing(self, subject: Json) -> Standing:
        standing = Standing.of(subject)
        if self.changes_reasons(subject):
            status = MACHINE_STATUSES[self.screening.outcome]
            standing = standing.proposed(status)
        else:
            status = MACHINE_STATUSES[Outcome(recorded(subject, "outcome"))]
        if self.decision:
            return standing.decided(self.decision, anew=self.anew)
        return standing.undecided(status) if self.undecided else standing


def is_listed(subject: Json) -> bool:
    """By the machine's outcome. The status is people's, and does not move a subject on or off the List."""
    return recorded(subject, "outcome") in (Outcome.CANDIDATE, Outcome.ELIGIBLE_LATER)
