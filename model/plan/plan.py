"""What a study version comes to. The judges, the pages and the trainers read this, and never the study's wording."""

from dataclasses import dataclass

from model.criteria.tree import ForPerson, Rule, is_understood, leaves
from model.plan.language.printing import in_words
from model.study import Arm, Author, Criterion, Section, Study
from model.terminology.concept import Concept


@dataclass(frozen=True, slots=True)
class Sureness:
    """Whether a rule was read surely enough to rule a patient out before anyone has checked it."""

    of_records: bool = True
    of_age_and_sex: bool = True  # where nothing but the patient's age or sex speaks against them
    doubt: str = ""  # why not, as a clause: "words of the criterion that are not understood may change that"

    @property
    def is_sure(self) -> bool:
        return self.of_records and self.of_age_and_sex


@dataclass(frozen=True, slots=True)
class PlannedRule:
    criterion: Criterion
    rule: Rule
    author: Author
    sureness: Sureness
    checked_by: str = ""
    fired: tuple[str, ...] = ()  # the grammar's rules that made it, for a developer
    concepts: tuple[Concept, ...] = ()  # every one that the criterion names, understood or not
    denies: bool = False  # its wording has a "no" or an "except", so having what it names is no sign of meeting it
    arms: tuple[str, ...] = ()  # it is only for these; for all, if there are none

    def __hash__(self) -> int:
        return hash(self.criterion.text)  # hashing a whole tree would cost more than a cache saves

    @property
    def wanted(self) -> bool:
        return self.criterion.section == Section.INCLUSION

    @property
    def in_words(self) -> str:
        return in_words(self.rule)

    @property
    def understood(self) -> bool:
        return is_understood(self.rule)

    @property
    def for_person(self) -> bool:
        return all(isinstance(leaf, ForPerson) for leaf in leaves(self.rule))

    def may_rule_out(self, *, by_age_or_sex: bool = False) -> bool:
        return bool(self.checked_by) or (self.sureness.of_age_and_sex if by_age_or_sex else self.sureness.of_records)


@dataclass(frozen=True, slots=True)
class PopulationPart:
    """One thing that everyone in the study has, and that a chart would record."""

    rule: Rule
    author: Author
    checked_by: str = ""
    arms: tuple[str, ...] = ()

    @property
    def in_words(self) -> str:
        return in_words(self.rule)


@dataclass(frozen=True, slots=True)
class Plan:
    study: Study
    rules: tuple[PlannedRule, ...]  # one for each criterion, in the study's order
    population: tuple[PopulationPart, ...] = ()  # all of these
    arms: tuple[Arm, ...] = ()
