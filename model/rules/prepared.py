"""What can be worked out about a criterion before any chart is seen.

Most charts say nothing of most criteria. All such charts get the same judgment, so it is made once.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from model.chart import Kind, Part, Sex
from model.criteria.parser import Parsed
from model.criteria.tree import LLN, ULN, Age, Fertile, Has, Leaf, Measured, Rule, Tested, Unread, leaves
from model.rules.broader import families_with_courses
from model.rules.cohorts import demands
from model.rules.derived import inputs_of
from model.rules.leaning import is_specific, neighbours
from model.rules.signs import sign_of
from model.screening import Judgment, Threshold
from model.study import Criterion, Section
from model.terminology.vocabulary import Vocabulary

_FEW_WORDS = 2
_SHORT_SENTENCE = 14  # words
# Unread words that may narrow whom the rest applies to, or let some patients off.
_HEDGE = re.compile(
    r"\b(?:accept\w*|except\w*|exempt|unless|provided|however|but|if|may|can|only|apply|apart|regardless|other than"
    r"|not|no|non|without|healthy|normal|controls?|volunteers?|cohorts?|groups?|arms?|strat\w+|parts?|phases?"
    r"|including|includes?|such as|defined|uncontrolled|severe|serious|significant)\b",
    re.IGNORECASE,
)
_PERMISSION = re.compile(r"\b(?:allow|permit|eligible)", re.IGNORECASE)


class Prepared:
    def __init__(self, criterion: Criterion, parsed: Parsed, vocabulary: Vocabulary) -> None:
        self.criterion, self.rule, self.for_person = criterion, parsed.rule, parsed.for_person
        self.wanted = criterion.section == Section.INCLUSION
        self.demands = tuple(demands(self.rule, wanted=self.wanted))
        found = leaves(self.rule)
        self.thresholds = _thresholds(found)
        self.trusts_records, self.trusts_age_and_sex = _trust(found, criterion.wording)
        named = () if parsed.understood or self.for_person else parsed.concepts
        self.named = tuple(concept for concept in named if concept.kind != Kind.OBSERVATION and is_specific(concept))

        # Every concept that the rules look up for this criterion: with its kinds, and by itself.
        self.under = {concept.id for concept in self.named}
        self.of: set[str] = set()
        self.varies = False  # even among silent charts: with the age, or with the study
        for leaf in _looked_up(self.rule, vocabulary):
            self.varies |= isinstance(leaf, Age | Fertile) or (isinstance(leaf, Has) and leaf.own)
            if isinstance(leaf, Has):
                self.under.update([leaf.concept.id, *neighbours(leaf.concept, vocabulary)])
                self.under.update(families_with_courses(leaf.concept))
                self.of.update(leaf.concept.ancestors)
            elif isinstance(leaf, Measured | Tested):
                self.under.update([leaf.concept.id, *inputs_of(leaf.concept)])
        self.if_silent: dict[tuple[Sex | None, frozenset[Part]], Judgment] = {}  # by sex and gaps


def prepared(criterion: Criterion, parsed: Parsed, vocabulary: Vocabulary) -> Prepared:
    return _prepared(_Key((criterion, parsed)), vocabulary)


class _Key(tuple[Criterion, Parsed]):
    """Hashing a whole tree would cost more than the cache saves. Equal keys nearly always hold the same objects."""

    __slots__ = ()

    def __hash__(self) -> int:
        return hash(self[0].text)


@lru_cache(maxsize=50_000)
def _prepared(key: _Key, vocabulary: Vocabulary) -> Prepared:
    return Prepared(*key, vocabulary)


def _looked_up(rule: Rule, vocabulary: Vocabulary) -> Iterator[Leaf]:
    for leaf in leaves(rule):
        yield leaf
        if isinstance(leaf, Has):
            for other in filter(None, [leaf.definition, sign_of(leaf, vocabulary)]):
                yield from _looked_up(other, vocabulary)


def _thresholds(found: list[Leaf]) -> tuple[Threshold, ...]:
    measured = (leaf for leaf in found if isinstance(leaf, Measured))
    bounds = ((leaf.concept.id, bound) for leaf in measured for bounds in leaf.limits for bound in bounds)
    return tuple(dict.fromkeys(Threshold(id, b.number, b.unit) for id, b in bounds if b.unit not in (ULN, LLN)))


def _trust(found: list[Leaf], wording: str) -> tuple[bool, bool]:
    """Whether enough was read for a record to rule a patient out, and for their age or sex alone to.

    One part decides "A or B" only if no unread word changes what it means, and "In women over 50, ..." says to whom
    the rest applies.
    """
    unread = [leaf.text for leaf in found if isinstance(leaf, Unread)]
    unread += [q.text for leaf in found if isinstance(leaf, Has) for q in leaf.qualifiers if not q.understood]
    words = sum(len(text.split()) for text in unread)
    # A sentence that names a test as often asks for it to be done as for one result.
    is_loose = any(isinstance(leaf, Tested) for leaf in found) or _PERMISSION.search(wording)
    is_hedged = is_loose or _HEDGE.search(" ".join(unread))
    return (
        words <= _FEW_WORDS or not is_hedged,
        not words or len(wording.split()) <= _SHORT_SENTENCE,
    )
