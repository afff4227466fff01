"""A study and its eligibility criteria."""

from dataclasses import dataclass
from datetime import date
from enum import StrEnum


class Section(StrEnum):
    INCLUSION = "inclusion"
    EXCLUSION = "exclusion"


class Author(StrEnum):
    GRAMMAR = "grammar"
    LANGUAGE_MODEL = "language model"
    PERSON = "person"


@dataclass(frozen=True, slots=True)
class Arm:
    """An arm or a cohort. Its patients meet the criteria that all share, and those that name it."""

    name: str
    is_open: bool = True
    slots: int | None = None  # places left, if they are counted

    @property
    def takes_patients(self) -> bool:
        return self.is_open and self.slots != 0


@dataclass(frozen=True, slots=True)
class Written:
    """A rule, or a part of the population, in the rule language. It is kept as text, so no upgrade redrafts it."""

    text: str
    author: Author = Author.PERSON
    checked_by: str = ""
    arms: tuple[str, ...] = ()  # of a part of the population that is only for these


@dataclass(frozen=True, slots=True)
class SignOff:
    by: str
    on: date


@dataclass(frozen=True, slots=True)
class Criterion:
    """One criterion as its study states it, with any correction that staff made to how it is read.

    A nested list stays one criterion: its lead line, then a line for each item, as "- item", indented two
    spaces for each further level.
    """

    section: Section
    text: str
    is_limit: bool = False  # made from the study's age or sex fields, not from its criteria text
    rewording: str = ""  # read in place of the text
    concepts: tuple[tuple[str, str], ...] = ()  # (words of the criterion, id of the concept that they mean)
    for_person: bool = False  # never judged by the machine
    rule: Written | None = None  # in place of the grammar's draft
    arms: tuple[str, ...] = ()  # it is only for these; for all, if there are none

    @property
    def wording(self) -> str:
        return self.rewording or self.text


@dataclass(frozen=True, slots=True)
class Study:
    id: str
    title: str = ""
    criteria: tuple[Criterion, ...] = ()  # inclusions, exclusions, then the age and sex limits
    conditions: tuple[str, ...] = ()
    summary: str = ""
    phase: str = ""
    healthy_volunteers: bool = False
    policy: tuple[tuple[str, int], ...] = ()  # this study's changes to the site's `Policy`, by field or concept id
    population: tuple[Written, ...] | None = None  # None: drafted from the inclusions
    arms: tuple[Arm, ...] | None = None  # None: drafted from the criteria that begin with an arm's name
    concept_sets: tuple[tuple[str, str], ...] = ()  # (name, its members in the rule language)
    sign_off: SignOff | None = None  # of this plan as it stands: any change to it takes the sign-off away
    registry_status: str = ""  # such as "terminated"; empty unless the registry says that it takes no patients

    def __hash__(self) -> int:
        return hash(self.id)  # it is looked up for every pair, and hashing all its criteria would be a tenth of that
