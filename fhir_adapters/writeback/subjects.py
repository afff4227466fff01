"""What a ResearchSubject says, and what a new screening or a decision by staff changes on it."""

from dataclasses import dataclass, field
from datetime import datetime

from fhir_adapters.resources.paths import text
from fhir_adapters.resources.references import Json
from fhir_adapters.writeback.extensions import CRITERION, find, fingerprint, recorded
from fhir_adapters.writeback.statuses import MACHINE_STATUSES, Standing, SubjectStatus, read_instant
from fhir_adapters.writeback.upsert import reference_to
from model.screening import Outcome, Screening

_INVITING = (SubjectStatus.CANDIDATE, SubjectStatus.POTENTIAL_CANDIDATE)


@dataclass(frozen=True, slots=True, repr=False)
class Published:
    """A subject as the server has it. One that is not there is false."""

    resource: Json = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.resource)

    @property
    def reference(self) -> str:
        return reference_to(self.resource)

    @property
    def standing(self) -> Standing:
        return Standing.of(self.resource)

    @property
    def listed(self) -> bool:
        """By the machine's outcome. The status is people's, and does not move a subject on or off the List."""
        return recorded(self.resource, "outcome") in (Outcome.CANDIDATE, Outcome.ELIGIBLE_LATER)

    @property
    def detailed(self) -> bool:
        """It says something about the patient's health."""
        return bool(recorded(self.resource, "summary") or find(self.resource, CRITERION))

    @property
    def substance(self) -> tuple[object, ...]:
        """Equal for two versions that say the same of what we write."""
        screening = (recorded(self.resource, part) for part in ("outcome", "fingerprint"))
        return self.standing, *screening, self.detailed, text(self.resource, "individual.reference")

    @property
    def updated(self) -> datetime | None:
        return read_instant(text(self.resource, "meta.lastUpdated"))


@dataclass(frozen=True, slots=True, kw_only=True)
class News:
    screening: Screening
    decision: SubjectStatus | None = None  # the worklist's status
    decided_at: datetime | None = None
    anew: bool = False  # staff have just chosen it, so it replaces the server's
    undecided: bool = False  # staff took theirs back
    last_seen: str = ""  # the status that the server had when staff did that
    settled: bool = False  # the worklist has believed this screening, whatever could not be read
    died: bool = False  # which, unlike a refusal, leaves a decision fit to publish
    quotes: bool = False

    @property
    def makes_subject(self) -> bool:
        outcome = self.screening.outcome
        is_decided = self.decision is not None and (outcome != Outcome.SUPPRESSED or self.died)
        return outcome == Outcome.CANDIDATE or is_decided

    def changes_reasons(self, subject: Json) -> bool:
        outcome, before, published = self.screening.outcome, recorded(subject, "outcome"), Published(subject)
        if not before:
            return True
        if outcome.listed:
            return recorded(subject, "fingerprint") != fingerprint(self.screening, quotes=self.quotes)
        if published.detailed and not published.listed:
            return True
        if outcome == Outcome.SUPPRESSED:
            return before != outcome
        # Only a record, or a whole chart's silence, takes a patient off. That is said once.
        is_sure = outcome == Outcome.EXCLUDED or (outcome == Outcome.NOT_RELEVANT and not self.screening.gaps)
        return (is_sure or self.settled) and (published.listed or before == Outcome.UNDETERMINED != outcome)

    def standing(self, subject: Json) -> Standing:
        standing = Standing.of(subject)
        if self.changes_reasons(subject):
            status = MACHINE_STATUSES[self.screening.outcome]
            standing = standing.proposed(status)
        else:
            status = MACHINE_STATUSES[Outcome(recorded(subject, "outcome"))]
        if self.decision:
            return standing.decided(self.decision, anew=self.anew, at=self.decided_at)
        if self.screening.outcome == Outcome.SUPPRESSED and standing.status in _INVITING:  # whoever set it
            return Standing(status, by_machine=status)
        return standing.undecided(status, self.last_seen) if self.undecided else standing
