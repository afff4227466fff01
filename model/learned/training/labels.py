"""Rule-made labels: what a criterion's rule says of each patient, from only what COMPOSE can see.

It sees no dates, values or allergies. So a time window is ignored, what needs a value is unknown, and a diagnosis, drug
or procedure that is nowhere in the records is not met.
"""

import operator
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import cast

import numpy as np

from model.chart import Sex
from model.dates import Duration, TimeUnit
from model.learned.compose.records import KINDS, Records, Visit, chart_visits, collect_records
from model.plan import tree
from model.reading.chart import Reading
from model.terminology.vocabulary import Vocabulary

MET, NOT_MET, UNKNOWN = range(3)  # the network's outputs
UNLABELLED = -1
_COMPARE = {"<": operator.lt, "<=": operator.le, ">=": operator.ge, ">": operator.gt}


@dataclass(frozen=True, slots=True)
class Person:
    records: Records  # what the network is shown
    holds: frozenset[str]  # ids of the concepts that are true of them, with all ancestors
    age: int | None
    sex: Sex | None


def read_person(reading: Reading, vocabulary: Vocabulary) -> Person:
    visits, sex = chart_visits(reading, vocabulary), reading.chart.patient.sex
    return Person(collect_records(visits, reading.age, sex, vocabulary), held_concepts(visits), reading.age, sex)


def held_concepts(visits: Sequence[Visit]) -> frozenset[str]:
    concepts = {concept for visit in visits for record in visit for concept in record.concepts}
    return frozenset().union(*(concept.ancestors for concept in concepts))


class Labeller:
    """Judges a rule on everyone at once. Truth is 1, 0 or -1, so that "and" is a minimum and "not" a change of sign."""

    def __init__(self, people: Sequence[Person]) -> None:
        self.holders: dict[str, list[int]] = defaultdict(list)
        for index, person in enumerate(people):
            for concept in person.holds:
                self.holders[concept].append(index)
        self._ages = np.array([np.nan if person.age is None else person.age for person in people])
        self._female = np.array([{"female": 1, "male": -1, None: 0}[person.sex] for person in people])

    def labels(self, rule: tree.Rule) -> np.ndarray:
        return np.array([NOT_MET, UNKNOWN, MET], dtype=np.int8)[self._truth(rule) + 1]

    def _truth(self, rule: tree.Rule) -> np.ndarray:
        match rule:
            case tree.Has() if rule.concept.kind in KINDS and not rule.allergy and rule.tense != tree.Tense.PLANNED:
                truth = np.full(len(self._ages), -1)
                truth[self.holders[rule.concept.id]] = 0 if rule.qualifiers or rule.other else 1
                for exception in rule.excepting:  # they may have the exception alone, or more
                    truth[self.holders[exception.id]] = np.minimum(truth[self.holders[exception.id]], 0)
                return truth
            case tree.Age(limits):
                within = np.any(
                    [np.all([self._passes(bound) for bound in bounds], axis=0) for bounds in limits], axis=0
                )
                return np.where(np.isnan(self._ages), 0, np.where(within, 1, -1))
            case tree.SexIs(sex):
                return self._female if sex == "female" else -self._female
            case tree.Fertile():
                return np.minimum(self._female, 0)
            case tree.Not(part):
                return -self._truth(part)
            case tree.AllOf(parts):
                return np.min([self._truth(part) for part in parts], axis=0)
            case tree.AnyOf(parts):
                return np.max([self._truth(part) for part in parts], axis=0)
            case tree.AtLeast(count, parts) if 0 < count <= len(parts):
                return np.sort([self._truth(part) for part in parts], axis=0)[-count]
            case tree.Ambiguous(parts):
                readings = np.array([self._truth(part) for part in parts])
                return np.where((readings == readings[0]).all(axis=0), readings[0], 0)
            case tree.Unless(part, exception):
                return np.minimum(self._truth(part), -self._truth(exception))
        return np.zeros(len(self._ages), dtype=int)

    def _passes(self, bound: tree.Bound) -> np.ndarray:
        years = bound.number
        if bound.unit in ("day", "week", "month"):
            years = Duration(bound.number, cast(TimeUnit, bound.unit)).days / 365.25
        return _COMPARE[bound.comparator](self._ages, years)
