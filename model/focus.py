"""What a study is about: the diseases, or else the treatments or results, that its patients must have."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from model.chart import Kind
from model.criteria import tree
from model.criteria.parser import Parsed
from model.criteria.tree import Has, Measured, Rule, Tense, Tested
from model.study import Criterion, Section, Study
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_CIRCUMSTANCES = (
    "diagnosis:postmenopausal state",
    "diagnosis:metastatic cancer",
)  # never a study's subject on their own


@dataclass(frozen=True, slots=True)
class Focus:
    targets: tuple[Has, ...]  # any one of them makes a patient relevant
    required: tuple[Has | Measured | Tested, ...]  # all else that the inclusions ask for
    topics: tuple[str, ...]  # its subject in its own words, for a chart that describes it in others
    description: str
    is_open: bool  # it names no subject: a study of healthy volunteers, or of everyone of an age

    @property
    def diseases(self) -> tuple[Concept, ...]:
        return tuple(target.concept for target in self.targets if target.concept.kind == Kind.DIAGNOSIS)


def find_focus(study: Study, criteria: Sequence[tuple[Criterion, Parsed]], vocabulary: Vocabulary) -> Focus:
    inclusions = [(c, parsed) for c, parsed in criteria if c.section == Section.INCLUSION and not c.is_limit]
    required = [leaf for _, parsed in inclusions for leaf in _must_haves(parsed.rule)]
    asked = [leaf for leaf in required if isinstance(leaf, Has) and not leaf.allergy]
    barred = {
        leaf.concept for c, parsed in criteria if c.section == Section.EXCLUSION for leaf in _plainly(parsed.rule)
    }

    def named(text: str) -> list[Concept]:
        concepts = [mention.concepts[0] for mention in vocabulary.find(text)]
        return [concept for concept in concepts if concept.kind in (Kind.DIAGNOSIS, Kind.PROCEDURE)]

    def diseases(concepts: Sequence[Concept]) -> list[Concept]:
        kept = (concept for concept in concepts if concept.kind == Kind.DIAGNOSIS and concept.id not in _CIRCUMSTANCES)
        return [concept for concept in kept if concept not in barred or concept in (leaf.concept for leaf in asked)]

    conditions = [concept for condition in study.conditions for concept in named(condition)]
    titled, included = named(study.title), [leaf.concept for leaf in asked]
    confirmed = [concept for concept in diseases(titled) if any(_related(concept, other) for other in included)]
    subjects = diseases(conditions) or confirmed or [*diseases(titled), *diseases(included)] or conditions or included
    subjects = [
        c
        for c in dict.fromkeys(subjects)
        if not any(other != c and other.is_a(c) for other in subjects) or c in included
    ]
    targets = tuple(_as_asked(concept, asked) for concept in subjects)
    texts = [criterion.wording for criterion, parsed in inclusions if not parsed.for_person]
    is_healthy = any("healthy" in text.lower() for text in study.conditions) or (
        study.healthy_volunteers and not targets
    )
    return Focus(
        targets,
        tuple(dict.fromkeys(required)),
        topics=study.conditions or tuple(concept.name for concept in subjects) or (study.title,),
        description=". ".join(filter(None, [study.title, *study.conditions, *texts, study.summary])),
        is_open=is_healthy or not (targets or required or study.conditions or study.summary),
    )


def _must_haves(rule: Rule) -> Iterator[Has | Measured | Tested]:
    match rule:
        case Has() | Measured() | Tested():
            yield rule
        case tree.AllOf(parts) | tree.AnyOf(parts) | tree.Ambiguous(parts) | tree.AtLeast(_, parts):
            for part in parts:
                yield from _must_haves(part)
        case tree.Unless(part, _):
            yield from _must_haves(part)


def _plainly(rule: Rule) -> list[Has]:
    """What an exclusion bars outright. A study that bars one of its conditions is about preventing it."""
    parts = rule.parts if isinstance(rule, tree.AnyOf) else (rule,)
    return [part for part in parts if isinstance(part, Has) and part == Has(part.concept, tense=part.tense)]


def _related(one: Concept, other: Concept) -> bool:
    return one.is_a(other) or other.is_a(one)


def _as_asked(concept: Concept, asked: Sequence[Has]) -> Has:
    """A past disease makes a patient relevant only where the study asks for a history."""
    is_past = any(_related(concept, leaf.concept) and (leaf.tense == Tense.EVER or leaf.window) for leaf in asked)
    return replace(Has(concept, suspected=True), tense=Tense.EVER if is_past else Tense.PLAIN)
