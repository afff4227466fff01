"""Whose a status is. The resource records the one that we last wrote, so any other is a person's."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from enum import StrEnum
from typing import Self

from fhir_adapters.resources.paths import text
from fhir_adapters.resources.references import Json
from fhir_adapters.writeback.extensions import MACHINE_STATUS, STAFF_STATUS, STAFF_STATUS_TIME, find
from model.screening import Outcome
from model.study import Study


class StudyStatus(StrEnum):
    ACTIVE = "active"
    PAUSED = "temporarily-closed-to-accrual"
    CLOSED = "closed-to-accrual"

    @classmethod
    def of_screened(cls, study: Study) -> "StudyStatus":
        """A study that its registry has stopped is not active, though it is screened."""
        if not study.registry_status:
            return cls.ACTIVE
        return cls.PAUSED if study.registry_status == "suspended" else cls.CLOSED


class SubjectStatus(StrEnum):
    CANDIDATE = "candidate"
    POTENTIAL_CANDIDATE = "potential-candidate"
    SCREENING = "screening"
    ELIGIBLE = "eligible"
    INELIGIBLE = "ineligible"
    PENDING_ON_STUDY = "pending-on-study"
    ON_STUDY = "on-study"
    ON_STUDY_INTERVENTION = "on-study-intervention"
    ON_STUDY_OBSERVATION = "on-study-observation"
    FOLLOW_UP = "follow-up"
    OFF_STUDY = "off-study"
    NOT_REGISTERED = "not-registered"
    WITHDRAWN = "withdrawn"


MACHINE_STATUSES = {
    Outcome.CANDIDATE: SubjectStatus.CANDIDATE,
    Outcome.ELIGIBLE_LATER: SubjectStatus.POTENTIAL_CANDIDATE,
    Outcome.EXCLUDED: SubjectStatus.INELIGIBLE,
    Outcome.NOT_RELEVANT: SubjectStatus.INELIGIBLE,
    Outcome.UNDETERMINED: SubjectStatus.WITHDRAWN,  # off the list, having failed no criterion
    Outcome.SUPPRESSED: SubjectStatus.WITHDRAWN,
}


@dataclass(frozen=True, slots=True)
class Standing:
    status: str = ""
    by_machine: str = ""  # the status that screening last set
    by_staff: str = ""  # the status that the worklist last sent
    decided_at: datetime | None = field(default=None, compare=False)  # when staff chose that

    @classmethod
    def of(cls, resource: Json) -> Self:
        marks = (text(find(resource, url), "valueCode") for url in (MACHINE_STATUS, STAFF_STATUS))
        by_machine, by_staff = marks
        decided_at = read_instant(text(find(resource, STAFF_STATUS_TIME), "valueInstant"))
        return cls(text(resource, "status"), by_machine, by_staff, decided_at)

    @property
    def is_machines(self) -> bool:
        return self.status == self.by_machine

    @property
    def changed_on_server(self) -> bool:
        return self.status != (self.by_machine or self.by_staff)

    def proposed(self, status: str) -> "Standing":
        """After screening asks for a status. A person's stays, and is no longer ours even if they set it back."""
        return Standing(status, by_machine=status) if self.is_machines else replace(self, by_machine="")

    def decided(self, status: str, *, anew: bool = False, at: datetime | None = None) -> "Standing":
        """After the worklist sends a status. The same again undoes a later change on the server only if `anew`."""
        return self if status == self.by_staff and not anew else Standing(status, by_staff=status, decided_at=at)

    def undecided(self, status: str, last_seen: str = "") -> "Standing":
        """After staff take a status back, screening's own applies again, unless the server has a newer one."""
        return Standing(status, by_machine=status) if self.status in (self.by_staff, last_seen) else self

    def extensions(self) -> list[Json]:
        marks = {MACHINE_STATUS: self.by_machine, STAFF_STATUS: self.by_staff}
        times = [{"url": STAFF_STATUS_TIME, "valueInstant": self.decided_at}] if self.decided_at else []
        return [*({"url": url, "valueCode": code} for url, code in marks.items() if code), *times]


def read_instant(words: str) -> datetime | None:
    with suppress(ValueError):
        moment = datetime.fromisoformat(words)
        return moment if moment.tzinfo else None
    return None
