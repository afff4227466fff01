"""One patient's chart: visits of coded facts, notes, and what could not be read."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date
from enum import StrEnum
from typing import Literal

from model.care import Care
from model.dates import When

Sex = Literal["female", "male"]
Comparator = Literal["<", "<=", ">=", ">"]


class Kind(StrEnum):
    DIAGNOSIS = "diagnosis"
    DRUG = "drug"
    PROCEDURE = "procedure"
    OBSERVATION = "observation"
    ALLERGY = "allergy"


class Status(StrEnum):
    """What a record claims. One that was entered in error, cancelled or not done is no fact at all."""

    ACTIVE = "active"
    ENDED = "ended"  # resolved, stopped or completed
    UNSTATED = "unstated"  # a billing diagnosis, a result, an order of unknown status
    DOUBTED = "doubted"  # provisional, differential or unconfirmed; a preliminary result
    REFUTED = "refuted"
    PLANNED = "planned"
    HELD = "held"  # it was so, and may be again: an order on hold, a device that is not in use
    REMISSION = "remission"


class Setting(StrEnum):
    INPATIENT = "inpatient"
    EMERGENCY = "emergency"
    OUTPATIENT = "outpatient"
    UNSTATED = "unstated"


class Part(StrEnum):
    """A part of the chart that can be unreadable on its own."""

    PATIENT = "patient"
    VISITS = "visits"
    DIAGNOSES = "diagnoses"
    DRUGS = "drugs"
    PROCEDURES = "procedures"
    OBSERVATIONS = "observations"
    ALLERGIES = "allergies"
    FAMILY = "family"
    NOTES = "notes"
    ANY = "any"  # something was lost, and what it held is not known


class Topic(StrEnum):
    """What a source may keep back while every part of the chart is still readable."""

    IMPLANTS = "implants"
    PLANNED_PROCEDURES = "planned procedures"
    RELATIVES = "relatives"


@dataclass(frozen=True, slots=True)
class Coding:
    system: str
    code: str
    display: str = ""


@dataclass(frozen=True, slots=True)
class Quantity:
    """A measured number. With a comparator or `up_to` ("EF 55-60%") it is a range."""

    number: float
    unit: str = ""
    comparator: Comparator | None = None
    up_to: float | None = None
    lower_limit: float | None = None  # of normal, in the same unit
    upper_limit: float | None = None


@dataclass(frozen=True, slots=True)
class Fact:
    """One coded statement. A blood pressure is two facts that share a resource."""

    kind: Kind
    resource: str  # "Condition/123"
    text: str = ""
    codings: tuple[Coding, ...] = ()
    status: Status = Status.UNSTATED
    when: When | None = None  # onset, order, performance or sampling, if the record itself gives it
    recorded: When | None = None  # when it was written down, or else the date of its visit
    ended: When | None = None
    setting: Setting = Setting.UNSTATED
    route: str = ""  # of a drug, in the record's own words
    single_dose: bool = False  # an administration, not an order or a statement of use
    quantity: Quantity | None = None
    answer: str = ""  # a result in words: "Positive", "Never smoked"
    answer_codings: tuple[Coding, ...] = ()
    specimen: str = ""  # of a result, in the record's own words
    due: When | None = None  # the day for which a plan is made
    runs_out: When | None = None  # what was prescribed or handed over can last no longer than this
    about: str = ""  # the Condition that a stage or a marker is of
    intent: str = ""  # of a cancer's treatment: "curative" or "palliative"
    is_state: bool = False  # it says that something is so or once happened, and not when: an implanted device
    not_a_drug: bool = False  # of an allergy that the record files under food or the environment
    doubt: str = ""  # why it cannot be taken at its word, as a clause: "is only proposed"

    @property
    def dated(self) -> When | None:
        return self.when or self.recorded


@dataclass(frozen=True, slots=True)
class RelativeFact:
    """A relative's diagnosis. It is kept apart from the visits, so that it can never be taken for the patient's."""

    relation: str  # the record's words and codes for who it is
    fact: Fact
    onset_age: float | None = None  # the relative's, in years


@dataclass(frozen=True, slots=True)
class Visit:
    resource: str | None  # None for the facts of one day that name no Encounter
    when: When | None
    facts: tuple[Fact, ...] = ()
    setting: Setting = Setting.UNSTATED
    title: str = ""
    ended: When | None = None
    in_progress: bool = False  # its status says that it goes on
    reasons: tuple[Fact, ...] = ()  # what it was for, which may be a diagnosis, a suspicion or a complaint


@dataclass(frozen=True, slots=True)
class Note:
    resource: str
    when: When | None
    text: str
    title: str = ""
    flag: Literal["preliminary", "superseded", "modified"] | None = None  # such a note cannot alone rule a patient out


@dataclass(frozen=True, slots=True, order=True)
class Gap:
    """Something that should have been readable and was not. The reason holds no patient data."""

    part: Part
    reason: str
    resource: str = ""


@dataclass(frozen=True, slots=True)
class Patient:
    id: str
    born: When | None = None
    sex: Sex | None = None  # at birth where that is recorded, and otherwise the administrative one
    name: str = ""
    mrn: str = ""
    deceased: bool = False
    died: When | None = None
    sexes_differ: bool = False  # the administrative sex is the other one
    unlikely_birth: When | None = None  # in a Reading: a placeholder that was taken out of `born`


@dataclass(frozen=True, slots=True)
class Chart:
    """Equal records make an equal chart, whatever their order and however often each was sent."""

    patient: Patient
    visits: tuple[Visit, ...] = ()  # oldest first, undated ones before all others
    notes: tuple[Note, ...] = ()  # likewise
    gaps: tuple[Gap, ...] = ()
    notices: tuple[str, ...] = ()  # worth telling staff, but nothing is missing
    withheld: str = ""  # why this patient may not be screened, such as an opt-out; the chart then holds no records
    appointments: tuple[date, ...] = ()  # booked, in order
    care: Care = field(default_factory=Care)
    family: tuple[RelativeFact, ...] = ()
    kept_back: tuple[Topic, ...] = ()  # silence about these clears nothing

    @property
    def facts(self) -> Iterator[Fact]:
        return (fact for visit in self.visits for fact in visit.facts)
