"""What can be worked out about a criterion before any chart is seen.

Most charts say nothing of most criteria. All such charts get the same judgment, so it is made once.
"""

from collections.abc import Iterator
from functools import lru_cache

from model.chart import Kind, Part, Sex, Topic
from model.drafters.grammar.tumour_concepts import as_tumour_rule
from model.judges.rules.broader import families_with_courses
from model.judges.rules.cohorts import demands
from model.judges.rules.derived import inputs_of
from model.judges.rules.likely import is_specific, neighbours
from model.judges.rules.signs import sign_of, treatments_of
from model.plan.plan import PlannedRule
from model.plan.tree import (
    LLN,
    ULN,
    Age,
    ConceptSet,
    Fertile,
    Has,
    InFamily,
    Leaf,
    Measured,
    OverTime,
    Rule,
    Special,
    Tested,
    leaves,
)
from model.reading.tumours.sites import CANCER
from model.screening import Judgment, Threshold
from model.terminology.vocabulary import Vocabulary


class Prepared:
    def __init__(self, planned: PlannedRule, vocabulary: Vocabulary) -> None:
        self.planned, self.criterion, self.rule = planned, planned.criterion, planned.rule
        self.wanted, self.for_person = planned.wanted, planned.for_person
        self.demands = tuple(demands(self.rule, wanted=self.wanted))
        self.thresholds = _thresholds(leaves(self.rule))
        named = () if planned.understood or self.for_person else planned.concepts
        self.named = tuple(concept for concept in named if concept.kind != Kind.OBSERVATION and is_specific(concept))

        # Every concept that the rules look up for this criterion: with its kinds, and by itself.
        self.under = {concept.id for concept in self.named}
        self.of: set[str] = set()
        self.varies = False  # even among silent charts: with the age, or with the study
        for leaf in _looked_up(self.rule, vocabulary):
            self.varies |= _varies(leaf) or as_tumour_rule(leaf) is not None
            if isinstance(leaf, Has):
                self.under.update([CANCER] if CANCER in leaf.concept.ancestors else [])  # its history may answer
                self.under.update([leaf.concept.id, *neighbours(leaf.concept, vocabulary)])
                self.under.update(families_with_courses(leaf.concept))
                self.of.update(leaf.concept.ancestors)
            elif isinstance(leaf, Measured | Tested):
                self.under.update([leaf.concept.id, *inputs_of(leaf.concept)])
        self.if_silent: dict[tuple[Sex | None, frozenset[Part], tuple[Topic, ...]], Judgment] = {}  # by sex and gaps


@lru_cache(maxsize=50_000)
def prepared(planned: PlannedRule, vocabulary: Vocabulary) -> Prepared:
    return Prepared(planned, vocabulary)


def _varies(leaf: Leaf) -> bool:
    """Whether it reads more than the records under concepts of the vocabulary."""
    if isinstance(leaf, Has | Measured | Tested):
        return isinstance(leaf.concept, ConceptSet) or (isinstance(leaf, Has) and leaf.own)
    return isinstance(leaf, Age | Fertile | OverTime | InFamily | Special)


def _looked_up(rule: Rule, vocabulary: Vocabulary) -> Iterator[Leaf]:
    for leaf in leaves(rule):
        yield leaf
        if isinstance(leaf, Has):
            for other in filter(None, [leaf.definition, sign_of(leaf, vocabulary), *treatments_of(leaf, vocabulary)]):
                yield from _looked_up(other, vocabulary)


def _thresholds(found: list[Leaf]) -> tuple[Threshold, ...]:
    measured = (leaf for leaf in found if isinstance(leaf, Measured))
    bounds = ((leaf.concept.id, bound) for leaf in measured for bounds in leaf.limits for bound in bounds)
    return tuple(dict.fromkeys(Threshold(id, b.number, b.unit) for id, b in bounds if b.unit not in (ULN, LLN)))
