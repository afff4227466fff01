"""What a note says, with the offsets at which it says it."""

from dataclasses import dataclass
from enum import StrEnum

from model.chart import Kind, Note, Quantity
from model.dates import When
from model.terminology.concept import Concept, Route


class Assertion(StrEnum):
    AFFIRMED = "affirmed"
    NEGATED = "negated"
    DOUBTED = "doubted"  # "possible", "cannot exclude", "rule out"
    PLANNED = "planned"  # "scheduled for", "will start"
    HYPOTHETICAL = "hypothetical"  # "if", "risk of", "screening for"
    OTHER_PERSON = "other_person"  # "mother had"


class Course(StrEnum):
    """What the words around a drug or procedure say of its course."""

    ONGOING = "ongoing"  # "takes", "is on", a medication list
    STARTED = "started"  # "was started on"
    GIVEN = "given"  # "received", "was treated with": it may or may not go on
    UNSTATED = "unstated"


class Denial(StrEnum):
    NOW = "now"  # "does not smoke"
    EVER = "ever"  # "never smoked", "no history of"
    PART = "part"  # "no obstructive pancreatitis", "no pain at rest"


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int

    def of(self, text: str) -> str:
        return text[self.start : self.end]


@dataclass(frozen=True, slots=True)
class Context:
    """How a note means some of its words."""

    assertion: Assertion = Assertion.AFFIRMED
    cue: str = ""  # what decided the assertion
    historical: bool = False  # "history of", "s/p", a past history section: it began before this note
    ended: bool = False  # "resolved", "stopped", "former"
    onset: bool = False  # `when` is when it began, and it goes on: "since 2015", "for 10 years"
    when: When | None = None  # only if the text dates it: "in 2011", "three years ago", "today"
    age: tuple[int, int] | None = None  # the patient's then, least and most: "at age 40", "as a child"


@dataclass(frozen=True, slots=True)
class Phrase:
    span: Span
    sentence: Span
    context: Context


@dataclass(frozen=True, slots=True)
class Finding:
    """A concept named in a note."""

    concept: Concept
    kind: Kind  # the concept's, or ALLERGY
    span: Span
    sentence: Span  # what to quote: its sentence or line, with no white space around it
    context: Context
    quantity: Quantity | None = None  # Roman numerals and grades are numbers: "NYHA III" is 3
    answer: str = ""  # a result in words: "positive", "negative", "normal", "high", "low", "abnormal"
    route: Route = Route.UNSTATED
    course: Course = Course.UNSTATED
    denial: Denial | None = None  # of a negated name


@dataclass(frozen=True, slots=True)
class ReadNote:
    note: Note
    phrases: tuple[Phrase, ...]
    findings: tuple[Finding, ...]
