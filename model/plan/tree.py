"""What a criterion says, as a tree that can be judged and printed back in plain words."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum
from typing import Literal, Self

from model.chart import Comparator, Kind, Sex
from model.dates import Duration
from model.terminology.codes import System
from model.terminology.concept import Concept, Route

ULN, LLN = "ULN", "LLN"  # units: multiples of the upper and lower limits of normal
_MOST_NODES_IN_READINGS = 400


@dataclass(frozen=True, slots=True)
class Bound:
    comparator: Comparator
    number: float
    unit: str = ""
    partial: bool = False  # "stage IIIB": a value of exactly 3 may lie on either side


Range = tuple[Bound, ...]  # all of these hold
Limits = tuple[Range, ...]  # one of these holds


class Tense(StrEnum):
    PLAIN = "plain"  # the criterion does not say
    EVER = "ever"
    NOW = "now"
    PLANNED = "planned"


@dataclass(frozen=True, slots=True)
class Window:
    """`within`: at some time in the last `length`. `new`: begun in it. `for`: begun before it."""

    relation: Literal["within", "new", "for"]
    length: Duration


@dataclass(frozen=True, slots=True)
class Qualifier:
    """Words that narrow a concept. Only a record that uses one of `wordings` confirms them."""

    text: str
    wordings: tuple[str, ...] = ()
    contraries: tuple[str, ...] = ()  # a record that uses one of these denies them
    understood: bool = False
    indication: Concept | None = None  # what a treatment was for


@dataclass(frozen=True, slots=True)
class Codes:
    """One code or a range, without dots. In ICD and CPT they take in every code that begins with one of them."""

    system: System
    low: str
    high: str


@dataclass(frozen=True, slots=True)
class ConceptSet(Concept):
    """Any of some concepts and codes. It stands wherever a concept does, and is in no vocabulary."""

    concepts: tuple[Concept, ...] = ()
    codes: tuple[Codes, ...] = ()

    @classmethod
    def of(cls, name: str, kind: Kind, *, concepts: tuple[Concept, ...] = (), codes: tuple[Codes, ...] = ()) -> Self:
        return cls(f"set:{name}", kind, name, frozenset(), concepts=concepts, codes=codes)


@dataclass(frozen=True, slots=True)
class Has:
    """A diagnosis, drug, procedure or allergy."""

    concept: Concept
    allergy: bool = False
    tense: Tense = Tense.PLAIN
    window: Window | None = None
    suspected: bool = False  # a doubted record is enough
    other: bool = False  # "other malignancy": not the study's own disease
    own: bool = False  # "relapsed disease": the study's own disease, which is taken to be a cancer if it names none
    route: Route = Route.UNSTATED
    qualifiers: tuple[Qualifier, ...] = ()
    excepting: tuple[Concept, ...] = ()
    definition: "Rule | None" = None  # what shows it where no record names it


@dataclass(frozen=True, slots=True)
class Measured:
    concept: Concept
    limits: Limits
    window: Window | None = None
    ever: bool = False  # any value counts, not just the latest


@dataclass(frozen=True, slots=True)
class Tested:
    """A result in words: positive, negative, normal, abnormal, high or low."""

    concept: Concept
    answer: str
    window: Window | None = None


@dataclass(frozen=True, slots=True)
class Changed:
    """The latest result has risen or fallen by this much from an earlier one in the window."""

    concept: Concept
    rises: bool
    by: Bound
    is_relative: bool  # `by` is a percentage of the earlier result
    window: Window


@dataclass(frozen=True, slots=True)
class Admitted:
    """A hospital stay or an emergency visit in the window, or with no window, one that goes on now."""

    window: Window | None = None
    cause: Concept | None = None  # a diagnosis of that stay
    is_emergency: bool = False


@dataclass(frozen=True, slots=True)
class Counted:
    """On at least this many separate occasions."""

    part: Has | Measured | Tested | Admitted
    times: int


@dataclass(frozen=True, slots=True)
class InFamily:
    concept: Concept
    is_close: bool = False  # a parent, a sibling or a child


@dataclass(frozen=True, slots=True)
class Age:
    limits: Limits


@dataclass(frozen=True, slots=True)
class SexIs:
    sex: Sex


@dataclass(frozen=True, slots=True)
class Fertile:
    """Of childbearing potential."""


@dataclass(frozen=True, slots=True)
class Unread:
    """Words that the grammar does not understand."""

    text: str


@dataclass(frozen=True, slots=True)
class ForPerson:
    """Consent, willingness, the investigator's opinion: no chart can answer it."""

    text: str


@dataclass(frozen=True, slots=True)
class Remark:
    """It requires nothing: "Prior surgery is allowed"."""

    text: str


class Special(ABC):
    """A leaf that has a module, words and a judge of its own. `model/plan/language/special.py` reads it back."""

    __slots__ = ()

    @abstractmethod
    def in_words(self) -> str: ...

    @property
    def defines_population(self) -> bool:
        """Whether an inclusion that requires it says who the study is for."""
        return False


@dataclass(frozen=True, slots=True)
class Not:
    part: "Rule"


@dataclass(frozen=True, slots=True)
class AllOf:
    parts: tuple["Rule", ...]


@dataclass(frozen=True, slots=True)
class AnyOf:
    parts: tuple["Rule", ...]


@dataclass(frozen=True, slots=True)
class AtLeast:
    count: int
    parts: tuple["Rule", ...]


@dataclass(frozen=True, slots=True)
class Ambiguous:
    """The words can be read in several ways, and decide only what all the readings agree on."""

    parts: tuple["Rule", ...]


@dataclass(frozen=True, slots=True)
class If:
    """`then` applies only to patients who meet `condition`."""

    condition: "Rule"
    then: "Rule"


@dataclass(frozen=True, slots=True)
class Unless:
    """`part` does not count against a patient who meets `exception`."""

    part: "Rule"
    exception: "Rule"


OverTime = Changed | Admitted | Counted
Leaf = Has | Measured | Tested | OverTime | InFamily | Age | SexIs | Fertile | Unread | ForPerson | Remark | Special
Rule = Leaf | Not | AllOf | AnyOf | AtLeast | Ambiguous | If | Unless


def all_of(parts: Iterable[Rule]) -> Rule:
    return _joined(AllOf, parts)


def any_of(parts: Iterable[Rule]) -> Rule:
    return _joined(AnyOf, parts)


def ambiguous(*readings: Rule) -> Rule:
    """Readings inside readings multiply, so past a size they are given up."""
    if sum(1 for reading in readings for _ in walk(reading)) > _MOST_NODES_IN_READINGS:
        return Unread("words with too many readings")
    return _joined(Ambiguous, readings)


def _joined(node: type[AllOf | AnyOf | Ambiguous], parts: Iterable[Rule]) -> Rule:
    flat = tuple(dict.fromkeys(p for part in parts for p in (part.parts if isinstance(part, node) else (part,))))
    return flat[0] if len(flat) == 1 else node(flat)


def negated(rule: Rule) -> Rule:
    return rule.part if isinstance(rule, Not) else Not(rule)


def walk(rule: Rule) -> Iterator[Rule]:
    yield rule
    match rule:
        case Not(part):
            yield from walk(part)
        case AllOf(parts) | AnyOf(parts) | Ambiguous(parts) | AtLeast(_, parts):
            for part in parts:
                yield from walk(part)
        case If(first, second) | Unless(first, second):
            yield from walk(first)
            yield from walk(second)


def leaves(rule: Rule) -> list[Leaf]:
    return [node for node in walk(rule) if isinstance(node, Leaf)]


def with_leaves(rule: Rule, change: Callable[[Leaf], Rule]) -> Rule:
    match rule:
        case Not(part):
            return Not(with_leaves(part, change))
        case AllOf() | AnyOf() | Ambiguous() | AtLeast():
            return replace(rule, parts=tuple(with_leaves(part, change) for part in rule.parts))
        case If(first, second) | Unless(first, second):
            return type(rule)(with_leaves(first, change), with_leaves(second, change))
    return change(rule)


def is_understood(rule: Rule) -> bool:
    """Whether every word that a chart could answer has a meaning, and only one."""
    return not any(
        isinstance(node, Unread | Ambiguous)
        or (isinstance(node, Has) and not all(q.understood for q in node.qualifiers))
        for node in walk(rule)
    )
