"""Whom to screen, and the tests that a patient's records must pass to belong."""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

from fhir_adapters.resources.encounters import read_appointment, read_encounter
from fhir_adapters.resources.paths import objects, text, texts
from fhir_adapters.resources.problems import Skipped, Unreadable
from fhir_adapters.resources.references import Json
from fhir_adapters.sighting import Link
from model.chart import Setting, Visit
from model.dates import Duration
from model.errors import InputError

_LONGEST_DAYS_AHEAD = 3660
_UNDER_WAY = {"arrived", "triaged", "in-progress", "onleave"}


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Cohort:
    """At most one of ids, mrns, group and appointment_days. With none of them it is everyone."""

    ids: tuple[str, ...] = ()
    mrns: tuple[str, ...] = ()
    group: str = ""
    appointment_days: int | None = None
    seen_months: int | None = None
    admitted: bool = False

    def __post_init__(self) -> None:
        for name in ("ids", "mrns"):  # they come back from JSON as lists
            object.__setattr__(self, name, tuple(dict.fromkeys(getattr(self, name))))
        if sum(map(bool, (self.ids, self.mrns, self.group, self.appointment_days is not None))) > 1:
            raise InputError("A cohort is only one of: a list of ids, a list of MRNs, a Group, or coming appointments.")
        if not 0 <= (self.appointment_days or 0) <= _LONGEST_DAYS_AHEAD:
            raise InputError(f"The days of appointments must be between 0 (today only) and {_LONGEST_DAYS_AHEAD}.")
        if self.seen_months is not None and self.seen_months < 1:
            raise InputError("The months within which patients were seen must be 1 or more.")

    def __str__(self) -> str:
        chosen = (
            (self.ids and f"{len(self.ids):,} listed ids")
            or (self.mrns and f"{len(self.mrns):,} listed MRNs")
            or (self.group and f"Group {self.group}")
            or (self.appointment_days is not None and f"appointments in the next {self.appointment_days} days")
            or "everyone"
        )
        seen = f", seen within {Duration(self.seen_months, 'month')}" if self.seen_months else ""
        return f"{chosen}{seen}{', admitted now' if self.admitted else ''}"

    @property
    def is_narrowed(self) -> bool:
        return self.admitted or self.seen_months is not None

    @property
    def chooses_by_search(self) -> bool:
        """A server exports only a Group or everyone."""
        return bool(self.ids or self.mrns or self.appointment_days is not None)

    @property
    def is_rolling(self) -> bool:
        """People leave it every day, as their visits pass."""
        return self.is_narrowed or self.appointment_days is not None

    def last_appointment_day(self, today: date) -> date:
        return today + timedelta(days=self.appointment_days or 0)

    def first_seen_day(self, today: date) -> date:
        return Duration(self.seen_months or 0, "month").before(today)

    def is_due(self, appointment: Json, today: date) -> bool:
        try:
            return today <= read_appointment(appointment) <= self.last_appointment_day(today)
        except (Skipped, Unreadable):
            return False

    def keeps(self, encounters: Iterable[Json], today: date) -> bool:
        """Whether a patient with these Encounters is left after narrowing."""
        admitted = seen = False
        for encounter in encounters:
            try:
                visit = read_encounter("", encounter)
            except (Skipped, Unreadable):
                continue
            if visit.when and visit.when.earliest > today:
                continue
            staying = _is_staying(visit, text(encounter, "status"), today)
            last = visit.ended or visit.when
            admitted |= staying
            seen |= staying or bool(last and last.latest >= self.first_seen_day(today))
        return (admitted or not self.admitted) and (seen or not self.seen_months)


@dataclass(frozen=True, slots=True, repr=False)
class Members:
    ids: tuple[str, ...]
    warnings: tuple[str, ...] = ()  # counts only
    links: frozenset[Link] = frozenset()  # between the records that were listed, retired ones too


def has_mrn(patient: Json, mrn: str, system: str) -> bool:
    """With no system, any identifier counts that is not marked as something else, such as an SSN."""
    for identifier in objects(patient, "identifier"):
        kinds = texts(identifier, "type.coding.code")
        fits = identifier.get("system") == system if system else not kinds or bool({"MR", "MRN"} & set(kinds))
        if fits and identifier.get("value") == mrn:
            return True
    return False


def matched_mrns(matches: Iterable[set[str]]) -> Members:
    """The members, given the ids of the patients who have each MRN."""
    matches = list(matches)
    warnings = []
    if unknown := sum(not ids for ids in matches):
        warnings.append(f"{unknown:,} of {len(matches):,} MRNs match no patient. Check the system and leading zeros.")
    if unclear := sum(len(ids) > 1 for ids in matches):
        warnings.append(
            f"{unclear:,} of {len(matches):,} MRNs match several patients, and are left out. Set mrn_system."
        )
    return Members(tuple(dict.fromkeys(each for ids in matches if len(ids) == 1 for each in ids)), tuple(warnings))


def _is_staying(visit: Visit, status: str, today: date) -> bool:
    """Vendors have class codes of their own, so a stay of unknown class counts."""
    if visit.setting not in (Setting.INPATIENT, Setting.UNSTATED):
        return False
    if status in _UNDER_WAY:
        return visit.ended is None or visit.ended.latest >= today
    return visit.ended is not None and visit.ended.earliest > today  # when screening as of a past date
