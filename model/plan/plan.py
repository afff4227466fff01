"""What a study version comes to. The judges, the pages and the trainers read this, and never the study's wording."""

from dataclasses import dataclass
from functools import cached_property

from model.chart import Kind
from model.plan.language.printing import in_words
from model.plan.tree import ForPerson, Has, Rule, is_understood, leaves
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

    def __hash__(self) -> int:
        return hash(self.criterion.text)  # hashing a whole tree would cost more than a cache saves

    @property
    def arms(self) -> tuple[str, ...]:
        return self.criterion.arms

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


@dataclass(frozen=True)
class PopulationPart:
    """One thing that everyone in the study has, and that a chart would record."""

    rule: Rule
    author: Author
    checked_by: str = ""
    arms: tuple[str, ...] = ()

    @cached_property
    def in_words(self) -> str:
        return in_words(self.rule)


@dataclass(frozen=True, slots=True)
class Focus:
    """What a study is about."""

    targets: tuple[Has, ...]  # any one of them makes a patient relevant
    required: tuple[Rule, ...]  # so does any of these, where its inclusions do not ask for a target by name
    topics: tuple[str, ...]  # its subject in its own words, for a chart that describes it in others
    headline: str
    description: str
    is_open: bool  # it has no subject: it is for anyone, or anyone of an age
    takes_healthy: bool  # it is for healthy volunteers, has healthy controls, or sets out to prevent its subject

    @property
    def diseases(self) -> tuple[Concept, ...]:
        return tuple(target.concept for target in self.targets if target.concept.kind == Kind.DIAGNOSIS)


@dataclass(frozen=True, slots=True)
class Plan:
    study: Study
    rules: tuple[PlannedRule, ...]  # one for each criterion, in the study's order
    focus: Focus
    population: tuple[PopulationPart, ...] = ()  # all of these
    arms: tuple[Arm, ...] = ()
    problems: tuple[str, ...] = ()  # written rules that cannot be read, and that are therefore left to a person

    @property
    def is_population_written(self) -> bool:
        """By a person, so that whoever shows all of it is relevant, whatever the study's title and conditions say."""
        return any(part.author == Author.PERSON for part in self.population)
