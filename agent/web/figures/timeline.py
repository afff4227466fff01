"""A chart's visits and notes, newest first, with the records that COMPOSE attended to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from model.chart import Chart, Fact, Kind, Status
from model.criteria.words import number_in_words
from model.dates import When
from model.screening import Judgment
from model.terminology.unit_words import unit_in_words
from model.terminology.vocabulary import Vocabulary

RECENT = 8  # an older entry is shown only if COMPOSE attended to it
MOST_RECORDS = 40  # of one visit, which in intensive care can hold thousands

_PLAIN = (Status.ACTIVE, Status.UNSTATED)


@dataclass(frozen=True, slots=True)
class Item:
    name: str
    attention: tuple[tuple[int, float], ...]  # a criterion's number, and the weight that it gave this record
    note: int | None = None  # its place in the chart


@dataclass(frozen=True, slots=True)
class Entry:
    when: When | None
    title: str
    items: tuple[Item, ...]  # those attended to come first
    more: int


@dataclass(frozen=True, slots=True)
class Timeline:
    entries: tuple[Entry, ...]
    left_out: int


def make_timeline(chart: Chart, criteria: Sequence[Judgment], vocabulary: Vocabulary) -> Timeline:
    attention = defaultdict(list)
    for number, judgment in enumerate(criteria, 1):
        for resource, weight in judgment.compose.records if judgment.compose else ():
            attention[resource].append((number, weight))

    titles: dict[When | None, dict[str, None]] = defaultdict(dict)
    items: dict[When | None, list[Item]] = defaultdict(list)
    for index, note in enumerate(chart.notes):
        items[note.when].append(Item(note.title or "Note", tuple(attention.get(note.resource, ())), index))
    for visit in chart.visits:
        titles[visit.when][visit.title] = None
        facts = sorted(visit.facts, key=lambda fact: fact.kind == Kind.OBSERVATION)
        items[visit.when] += (Item(_named(f, vocabulary), tuple(attention.get(f.resource, ()))) for f in facts)

    entries = []
    for place, when in enumerate(sorted(items, key=lambda when: when.earliest if when else date.min, reverse=True)):
        held = sorted(dict.fromkeys(items[when]), key=lambda item: not item.attention)
        if place < RECENT or any(item.attention for item in held):
            title = ", ".join(filter(None, titles[when]))
            entries.append(Entry(when, title, tuple(held[:MOST_RECORDS]), len(held[MOST_RECORDS:])))
    return Timeline(tuple(entries), len(items) - len(entries))


def _named(fact: Fact, vocabulary: Vocabulary) -> str:
    """A record's status is said, or a refuted diagnosis would read as one that the patient has."""
    name, value = fact.text or vocabulary.resolve(fact).name, fact.answer
    if quantity := fact.quantity:
        up_to = f"–{number_in_words(quantity.up_to)}" if quantity.up_to else ""
        unit = unit_in_words(quantity.unit)
        value = f"{quantity.comparator or ''}{number_in_words(quantity.number)}{up_to} {unit}".strip()
    remarks = ("allergy" if fact.kind == Kind.ALLERGY else "", "" if fact.status in _PLAIN else fact.status)
    return " ".join(filter(None, (f"{name}: {value}" if value else name, *(f"({r})" for r in remarks if r))))
