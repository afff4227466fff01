"""Which concepts invented charts and criteria are about."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import accumulate
from random import Random

from model.chart import Kind
from model.learned.compose.records import KINDS
from model.terminology.concept import Concept

_KIND_SHARES = {Kind.DIAGNOSIS: 0.5, Kind.DRUG: 0.32, Kind.PROCEDURE: 0.18}


class Concepts:
    """Draws diagnoses, drugs and procedures: any may come, those that real criteria mention more often."""

    def __init__(self, concepts: Iterable[Concept], mentions: Mapping[Concept, int]) -> None:
        self._by_kind: dict[Kind, list[Concept]] = defaultdict(list)
        for concept in sorted(concepts, key=lambda concept: concept.id):
            if concept.kind in KINDS and len(concept.ancestors) > 1:
                self._by_kind[concept.kind].append(concept)
        self._weights = {
            kind: list(accumulate(math.sqrt(0.3 + mentions.get(concept, 0)) for concept in concepts))
            for kind, concepts in self._by_kind.items()
        }

    @property
    def kinds(self) -> list[Kind]:
        return list(self._by_kind)

    def draw(self, random: Random, kind: Kind | None = None) -> Concept:
        kind = kind or random.choices(self.kinds, [_KIND_SHARES[kind] for kind in self.kinds])[0]
        return random.choices(self._by_kind[kind], cum_weights=self._weights[kind])[0]
