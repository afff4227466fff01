"""A clinical concept, and what text and coded records are found to mean."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Literal

from model.chart import Kind, Sex


class Route(StrEnum):
    SYSTEMIC = "systemic"  # by mouth, injection, infusion or patch
    TOPICAL = "topical"  # on the skin, or in the eye, ear, nose, mouth or a joint
    INHALED = "inhaled"
    UNSTATED = "unstated"


@dataclass(frozen=True, slots=True)
class Concept:
    """Equal by id, which is its kind and name: "diagnosis:heart failure"."""

    id: str
    kind: Kind = field(compare=False)
    name: str = field(compare=False)
    ancestors: frozenset[str] = field(compare=False, repr=False)  # ids, its own among them
    # Days after which a record no longer shows the present: an episode lapses, a result goes stale. None: never.
    lasts_days: int | None = field(default=None, compare=False)
    sex: Sex | None = field(default=None, compare=False)  # only patients of this sex can have it
    rivals: frozenset[str] = field(default=frozenset(), compare=False, repr=False)  # ids that contradict it
    tags: frozenset[str] = field(default=frozenset(), compare=False, repr=False)

    def is_a(self, other: "Concept") -> bool:
        return other.id in self.ancestors


@dataclass(frozen=True, slots=True)
class Mention:
    """Words that name a concept. "Potassium" names a drug and a lab: the reader chooses by context."""

    start: int
    end: int
    concepts: tuple[Concept, ...]  # alternatives, the likeliest first


@dataclass(frozen=True, slots=True)
class Meaning:
    """What one coded record is."""

    concepts: tuple[Concept, ...]  # all hold: both drugs of a combination pill. Empty if nothing is known
    name: str  # the record's display text, or else its code's description
    path: tuple[str, str, str, str]  # from the broadest level to the record itself
    placed: bool  # whether the path has real parents
    past: bool = False  # the code itself says that it is over: "Old myocardial infarction", "History of ..."
    route: Route = Route.UNSTATED
    allergens: tuple[Concept, ...] = ()  # of an allergy that is recorded as a diagnosis: "Allergy status to penicillin"
    of_relative: tuple[Concept, ...] = ()  # what a diagnosis says that a relative has: "Stroke - father"
    doubt: str = ""  # why its words or codes leave it unsure, as a clause: "does not say that it is malignant"
    remission: Literal["", "partial", "full"] = ""
    is_state: bool = False  # a code for a drug or procedure that gives no date for it: "Presence of a stent"
    goes_on: bool = False  # such a code says that it continues: "Dependence on dialysis"
    awaited: bool = False  # such a code says that it is still to come: "Awaiting liver transplant"
    present: tuple[Concept, ...] = ()  # of `concepts`, those that `past` is not said of
    merely_named: tuple[Concept, ...] = ()  # of `concepts`, procedures that a diagnosis names with no word on them
    undone: bool = False  # a procedure that takes out what its concept put in: "Removal of pacemaker"
    unresolved: bool = False  # nothing tells what it is, so it could be anything of its kind: a bare, unknown code
