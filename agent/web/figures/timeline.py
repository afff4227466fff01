"""A chart's visits and notes, newest first, with the records that COMPOSE attended to."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from agent.web.figures.records import day_of, in_words
from model.chart import Chart, Kind, Note
from model.dates import When
from model.screening import Judgment
from model.terminology.vocabulary import Vocabulary

RECENT = 8  # an older entry is shown only if COMPOSE attended to it
MOST_RECORDS = 40  # of one visit, which in intensive care can hold thousands


@dataclass(frozen=True, slots=True)
class Item:
    name: str
    attention: tuple[tuple[int, float], ...]  # a criterion's number, and the weight that it gave this record
    note: Note | None = None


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
    for note in chart.notes:
        items[note.when].append(Item(note.title or "Note", tuple(attention.get(note.resource, ())), note))
    for visit in chart.visits:
        titles[visit.when][visit.title] = None
        facts = sorted(visit.facts, key=lambda fact: fact.kind == Kind.OBSERVATION)
        items[visit.when] += (Item(in_words(f, vocabulary), tuple(attention.get(f.resource, ()))) for f in facts)

    entries = []
    for place, when in enumerate(sorted(items, key=day_of, reverse=True)):
        held = sorted(dict.fromkeys(items[when]), key=lambda item: not item.attention)
        if place < RECENT or any(item.attention for item in held):
            title = ", ".join(filter(None, titles[when]))
            entries.append(Entry(when, title, tuple(held[:MOST_RECORDS]), len(held[MOST_RECORDS:])))
    return Timeline(tuple(entries), len(items) - len(entries))
