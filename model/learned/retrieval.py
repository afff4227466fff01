"""Picks the passages and coded records that bear on a criterion, out of a chart of any length.

Each is scored by how near its phrases come to the criterion's (the phrase ranker), by COMPOSE's attention on it, by the
concepts and the rare words that it shares with the criterion, and by whether the rules themselves cited it.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import TypeVar

import numpy as np

from model.chart import Fact, Kind, Status
from model.learned.models import Models
from model.learned.second_reader.passages import sentence_under_heading
from model.plan.plan import PlannedRule
from model.reading.chart import Reading
from model.reading.notes.finding import Assertion, ReadNote, Span
from model.reading.notes.sentences import split_sentences
from model.screening import Evidence, Judgment
from model.terminology.concept import Concept

# Near those of a logistic fit to the evidence on validation notes, and COMPOSE's as on its own labels.
WEIGHTS = {"ranker": 1.0, "compose": 1.0, "concepts": 0.15, "words": 0.25, "rules": 0.2}
_BROADER = 0.5  # "cancer", where the criterion names a kind of it
_ALIKE = 0.12  # what an item loses for each later one that says the same of the same concepts
_BARE = 0.7
_OLD, _HALF_OLD_DAYS = 0.15, 180  # what an item loses for being long before the chart's latest
_STEM = 6

Key = TypeVar("Key")


@dataclass(frozen=True, slots=True)
class Item:
    """A sentence of a note, or a coded record."""

    evidence: Evidence
    phrases: tuple[str, ...]
    concepts: frozenset[Concept]
    place: int  # in the chart: coded records first, then the notes, each oldest first
    is_of_relative: bool = False  # its note says so, perhaps only in a heading

    @property
    def text(self) -> str:
        return self.evidence.quote or self.evidence.label

    @property
    def is_bare(self) -> bool:
        """A heading, which says nothing by itself."""
        return self.evidence.quote.endswith(":")


@dataclass(frozen=True, slots=True)
class Pick:
    item: Item
    score: float  # about 0 for the chart's ordinary item, and 1 or more for one that restates the criterion


class ChartIndex:
    """The work on a chart that all its criteria share."""

    def __init__(self, reading: Reading, models: Models) -> None:
        self.reading, self._models = reading, models
        self.items = _items(reading)
        self._texts = {note.resource: note.text for note in reading.chart.notes}
        rows = {phrase: row for row, phrase in enumerate({p: None for item in self.items for p in item.phrases})}
        self._vectors = models.embed(list(rows))  # [distinct phrases, width]
        self._rows = np.array([rows[phrase] for item in self.items for phrase in item.phrases], dtype=int)
        self._starts = np.cumsum([0, *(len(item.phrases) for item in self.items)])[:-1]
        self._with_stem = _grouped(stems(item.text) for item in self.items)
        self._naming = _grouped({concept.id for concept in item.concepts} for item in self.items)
        self._under = _grouped({id for each in item.concepts for id in each.ancestors} for item in self.items)
        self._in_resource = _grouped([item.evidence.resource] for item in self.items)
        self._standing = -_BARE * np.array([item.is_bare for item in self.items]) - _OLD * _oldness(self.items)
        for alike in _grouped([item.phrases] for item in self.items).values():
            self._standing[alike] -= _ALIKE * np.arange(len(alike))[::-1]

    def bearing_on(
        self, planned: PlannedRule, judgment: Judgment, weights: Mapping[str, float] = WEIGHTS
    ) -> list[Item]:
        """Every item, the most telling first. Of equals, the later comes first."""
        return [pick.item for pick in self.picks(planned, judgment, weights)]

    def picks(
        self,
        planned: PlannedRule,
        judgment: Judgment,
        weights: Mapping[str, float] = WEIGHTS,
        *,
        least: float = -math.inf,
    ) -> Iterator[Pick]:
        if not self.items:
            return
        signals = self.signals(planned, judgment)
        scores = self._standing + sum(weight * signals[name] for name, weight in weights.items())
        kept = np.flatnonzero(scores >= least)[::-1]
        for row in kept[np.argsort(-scores[kept], kind="stable")].tolist():
            yield Pick(self.items[row], float(scores[row]))

    def passage(self, item: Item) -> str:
        """As the second reader is shown it."""
        evidence = item.evidence
        if evidence.start is None:
            return evidence.label
        return sentence_under_heading(self._texts[evidence.resource], evidence.start, evidence.start + len(item.text))

    def signals(self, planned: PlannedRule, judgment: Judgment) -> dict[str, np.ndarray]:
        """Each is [items]."""
        wording = planned.criterion.wording
        return {
            "ranker": self._nearness(wording),
            "compose": self._attention(judgment),
            "concepts": self._kinship(planned.concepts),
            "words": self._shared_words(wording),
            "rules": self._cited(judgment.evidence),
        }

    def _nearness(self, wording: str) -> np.ndarray:
        """Half for the nearest pair of phrases, and half for how many of the criterion's phrases are answered."""
        cosines = self._models.criterion_vectors(wording) @ self._vectors.T
        by_item = np.maximum.reduceat(cosines[:, self._rows], self._starts, axis=1)  # [criterion's phrases, items]
        near = (by_item.max(axis=0) + by_item.mean(axis=0, dtype=float)) / 2
        # Each encoder has its own scale, so 0 is this chart's ordinary item and 1 is the criterion itself.
        ordinary = np.partition(near, middle := (len(near) - 1) // 2)[middle]
        return (near - ordinary) / max(1 - ordinary, 1e-3)

    def _attention(self, judgment: Judgment) -> np.ndarray:
        """COMPOSE cites a whole note, which says nothing about which of its sentences to read."""
        signal = np.zeros(len(self.items))
        for resource, attention in judgment.compose.records if judgment.compose else ():
            rows = self._in_resource.get(resource, [])
            signal[[row for row in rows if not self.items[row].evidence.quote]] = attention
        return signal

    def _kinship(self, asked: Iterable[Concept]) -> np.ndarray:
        signal = np.zeros(len(self.items))
        signal[[row for concept in asked for id in concept.ancestors for row in self._naming.get(id, ())]] = _BROADER
        signal[[row for concept in asked for row in self._under.get(concept.id, ())]] = 1
        return signal

    def _shared_words(self, wording: str) -> np.ndarray:
        signal = np.zeros(len(self.items))
        for rows in filter(None, map(self._with_stem.get, _sorted_stems(wording))):
            signal[rows] += math.log(1 + len(self.items) / len(rows))
        return signal / max(signal.max(), 2 * math.log(1 + len(self.items)))

    def _cited(self, evidence: Iterable[Evidence]) -> np.ndarray:
        signal = np.zeros(len(self.items))
        for cited in evidence:
            rows = self._in_resource.get(cited.resource, [])
            signal[[row for row in rows if _covers(cited, self.items[row].evidence)]] = 1
        return signal


def _oldness(items: Sequence[Item]) -> np.ndarray:
    """From 0, for the latest and the undated, towards 1."""
    days = np.array([item.evidence.when.latest.toordinal() if item.evidence.when else 0 for item in items])
    return (days > 0) * (1 - 0.5 ** ((days.max(initial=0) - days) / _HALF_OLD_DAYS))


def _grouped(keys: Iterable[Iterable[Key]]) -> dict[Key, list[int]]:
    """For each key, the rows that have it."""
    rows = defaultdict(list)
    for row, own in enumerate(keys):
        for key in own:
            rows[key].append(row)
    return dict(rows)


def _items(reading: Reading) -> list[Item]:
    """What a chart says twice in the same words is kept at its latest place."""
    found = [*_records(reading), *(each for note in reading.notes for each in _sentences(note))]
    latest = {(each[0].quote or each[0].label, each[3]): place for place, each in enumerate(found)}
    return [Item(*found[place][:3], place, found[place][3]) for place in sorted(latest.values())]


_Found = tuple[Evidence, tuple[str, ...], frozenset[Concept], bool]


def _records(reading: Reading) -> Iterator[_Found]:
    for coded in (coded for visit in reading.visits for coded in visit if coded.meaning.name):
        fact, meaning = coded.fact, coded.meaning
        evidence = Evidence(fact.resource, fact.dated, _in_words(fact, meaning.name))
        yield evidence, (meaning.name,), frozenset(meaning.concepts), False


def _in_words(fact: Fact, name: str) -> str:
    value = fact.answer
    if amount := fact.quantity:
        up_to = "" if amount.up_to is None else f"-{amount.up_to:g}"
        value = f"{amount.comparator or ''}{amount.number:g}{up_to} {amount.unit}".strip()
    details = [
        value,
        fact.route,
        fact.specimen,
        fact.status.value if fact.status != Status.UNSTATED else "",
        f"ended {fact.ended}" if fact.ended else "",
        fact.doubt,
    ]
    return ", ".join([f"Allergy: {name}" if fact.kind == Kind.ALLERGY else name, *filter(None, details)])


def _sentences(read: ReadNote) -> Iterator[_Found]:
    note = read.note
    phrases, concepts = defaultdict(list), defaultdict(set)
    for phrase in read.phrases:
        phrases[phrase.sentence].append(phrase)
    for finding in read.findings:
        concepts[finding.sentence].add(finding.concept)
    for span in _outermost({*split_sentences(note.text), *concepts}):
        quote, own = span.of(note.text), phrases[span]
        if re.search(r"\w", quote):
            evidence = Evidence(note.resource, note.when, note.title, quote, span.start, note.flag or "")
            is_of_relative = bool(own) and all(each.context.assertion == Assertion.OTHER_PERSON for each in own)
            texts = tuple(each.span.of(note.text) for each in own) or (quote,)
            yield evidence, texts, frozenset(concepts[span]), is_of_relative


def _outermost(spans: Iterable[Span]) -> Iterator[Span]:
    end = 0
    for span in sorted(spans, key=lambda span: (span.start, -span.end)):
        if span.end > end:
            end = span.end
            yield span


def stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in re.findall(r"[^\W\d_]\w{2,}", text.lower()))


@lru_cache(maxsize=50_000)
def _sorted_stems(criterion: str) -> list[str]:
    return sorted(stems(criterion))


def _covers(cited: Evidence, own: Evidence) -> bool:
    if cited.resource != own.resource or cited.start is None or own.start is None:
        return cited.resource == own.resource and own.start is None
    return cited.start < own.start + len(own.quote) and own.start < cited.start + len(cited.quote)
