"""One statement about one concept, whether a coded fact or a note makes it."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from model.chart import Quantity
from model.dates import When
from model.reading.notes.finding import Denial
from model.screening import Evidence
from model.terminology.concept import Concept, Route


class Stance(StrEnum):
    AFFIRMED = "affirmed"
    DOUBTED = "doubted"
    DENIED = "denied"
    PLANNED = "planned"


@dataclass(frozen=True, slots=True)
class Record:
    concept: Concept
    stance: Stance
    evidence: Evidence
    words: str  # the record's own words around the concept
    written: When | None  # it happened no later than this
    began: When | None = None
    last: When | None = None  # the last time at which it is known to have been so
    active: bool = False  # its status says so
    over: bool = False
    historical: bool = False  # a note tells of it as history, which may or may not be over
    until: When | None = None  # an end that has not come yet
    brief: bool = False  # a drug given once, or during a stay
    narrated: bool = False  # a treatment that a note says was given, and not that it goes on
    denial: Denial = Denial.EVER  # how much it denies, if it does
    nearest_words: str = ""  # of `words`, those that can only describe this concept
    route: Route = Route.UNSTATED
    quantity: Quantity | None = None
    answer: str = ""
    inputs: tuple[Evidence, ...] = ()  # of a calculated value
    doubt: str = ""  # why it cannot be taken at its word, as a clause: "is only proposed"
    lull: str = ""  # why it may not be so now, though it was, as a clause: "is on hold"
    overridden_by: tuple[Evidence, ...] = ()  # the later record that ended it or cast that doubt
    no_later_than: When | None = None  # of an event with no date, where that is sooner than `written`
    goes_on: bool = False  # a treatment on which the patient depends
    due: When | None = None  # of a plan
    runs_out: When | None = None  # a drug's supply lasts no longer than this

    @property
    def citations(self) -> tuple[Evidence, ...]:
        return self.inputs or (self.evidence,)

    @property
    def from_note(self) -> bool:
        return bool(self.evidence.quote)

    @property
    def day(self) -> date:
        """For putting records in order."""
        when = self.last or self.written
        return when.latest if when else date.min
