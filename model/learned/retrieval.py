"""Picks the passages and coded records that bear on a criterion, out of a chart of any length.

Each is scored by how near its phrases come to the criterion's (the phrase ranker), by COMPOSE's attention on it, by the
concepts and the rare words that it shares with the criterion, and by whether the rules themselves cited it.
"""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from model.chart import Fact, Kind, Status
from model.learned.models import Models
from model.learned.phrase_ranker.phrases import criterion_phrases
from model.plan.plan import PlannedRule
from model.reading.chart import Reading
from model.reading.notes.finding import Assertion, ReadNote, Span
from model.reading.notes.sentences import split_sentences
from model.screening import Evidence, Judgment
from model.terminology.concept import Concept

# Set by reasoning, and not fitted: a concept in common is worth the gap from a far phrase to a near one.
WEIGHTS = {"ranker": 1.0, "compose": 0.4, "concepts": 0.4, "words": 0.4, "rules": 0.3}
_BROADER = 0.5  # "cancer", where the criterion names a kind of it
_ALIKE = 0.12  # what an item loses for each later one that says the same of the same concepts
_STEM = 6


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


class ChartIndex:
    """The work on a chart that all its criteria share."""

    def __init__(self, reading: Reading, models: Models) -> None:
        self.reading, self._models = reading, models
        self.items = _items(reading)
        self._vectors = models.embed([phrase for item in self.items for phrase in item.phrases])  # [phrases, width]
        self._starts = np.cumsum([0, *(len(item.phrases) for item in self.items)])[:-1]
        self._stems = [_stems(item.text) for item in self.items]
        counts = Counter(stem for stems in self._stems for stem in stems)
        self._rarity = {stem: math.log(1 + len(self.items) / count) for stem, count in counts.items()}

    def bearing_on(
        self, planned: PlannedRule, judgment: Judgment, weights: Mapping[str, float] = WEIGHTS
    ) -> list[Item]:
        """Every item, the most telling first. Of equals, the later comes first."""
        if not self.items:
            return []
        wording = planned.criterion.wording
        signals = {
            "ranker": self._nearness(wording),
            "compose": self._attention(judgment),
            "concepts": [_kinship(item.concepts, planned.concepts) for item in self.items],
            "words": self._shared_words(wording),
            "rules": [any(_covers(cited, item.evidence) for cited in judgment.evidence) for item in self.items],
        }
        scores = sum(weight * np.array(signals[name], dtype=float) for name, weight in weights.items())
        later = Counter[tuple[str, ...]]()
        ranked = []
        for item, score in zip(reversed(self.items), np.flip(scores).tolist(), strict=True):
            ranked.append((score - _ALIKE * later[item.phrases], item))
            later[item.phrases] += 1
        return [item for _, item in sorted(ranked, key=lambda each: -each[0])]

    def _nearness(self, wording: str) -> list[float]:
        """Half for the nearest pair of phrases, and half for how many of the criterion's phrases are answered."""
        cosines = self._models.embed([*criterion_phrases(wording), wording]) @ self._vectors.T
        by_item = np.maximum.reduceat(cosines, self._starts, axis=1)  # [criterion's phrases, items]
        near = (by_item.max(axis=0) + by_item.mean(axis=0)) / 2
        # Each encoder has its own scale, so 0 is this chart's ordinary item and 1 is the criterion itself.
        return ((near - np.median(near)) / max(1 - float(np.median(near)), 1e-3)).tolist()

    def _attention(self, judgment: Judgment) -> list[float]:
        """COMPOSE cites a whole note, which says nothing about which of its sentences to read."""
        weighed = dict(judgment.compose.records) if judgment.compose else {}
        return [0.0 if item.evidence.quote else weighed.get(item.evidence.resource, 0.0) for item in self.items]

    def _shared_words(self, wording: str) -> list[float]:
        wanted = _stems(wording)
        shared = [math.fsum(self._rarity[stem] for stem in stems & wanted) for stems in self._stems]
        most = max(*shared, 2 * math.log(1 + len(self.items)))
        return [each / most for each in shared]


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


def _stems(text: str) -> frozenset[str]:
    return frozenset(word[:_STEM] for word in re.findall(r"[^\W\d_]\w{2,}", text.lower()))


def _kinship(said: frozenset[Concept], asked: tuple[Concept, ...]) -> float:
    kin = (1.0 if one.is_a(other) else _BROADER * other.is_a(one) for one in said for other in asked)
    return max(kin, default=0.0)


def _covers(cited: Evidence, own: Evidence) -> bool:
    if cited.resource != own.resource or cited.start is None or own.start is None:
        return cited.resource == own.resource and own.start is None
    return cited.start < own.start + len(own.quote) and own.start < cited.start + len(cited.quote)
