"""A chart's coded records in words: one by one, and as the lists that head a chart in an EHR."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date

from model.chart import Chart, Fact, Kind, Status
from model.dates import When
from model.drafters.grammar.words import number_in_words
from model.terminology.unit_words import unit_in_words
from model.terminology.vocabulary import Vocabulary

MOST_OF_A_KIND = 20

_HEADINGS = {Kind.DIAGNOSIS: "Diagnoses", Kind.DRUG: "Drugs", Kind.PROCEDURE: "Procedures", Kind.ALLERGY: "Allergies"}
_PLAIN = (Status.ACTIVE, Status.UNSTATED)


@dataclass(frozen=True, slots=True)
class RecordList:
    heading: str
    latest: tuple[tuple[str, When | None], ...]  # each name once, newest first
    more: int


def list_records(chart: Chart, vocabulary: Vocabulary) -> list[RecordList]:
    """Only of the kinds that the chart holds."""
    latest: dict[Kind, dict[str, When | None]] = defaultdict(dict)
    for fact in sorted(chart.facts, key=lambda fact: day_of(fact.dated), reverse=True):
        if fact.kind in _HEADINGS:
            latest[fact.kind].setdefault(in_words(fact, vocabulary), fact.dated)
    return [
        RecordList(heading, named[:MOST_OF_A_KIND], len(named[MOST_OF_A_KIND:]))
        for kind, heading in _HEADINGS.items()
        if (named := tuple(latest[kind].items()))
    ]


def in_words(fact: Fact, vocabulary: Vocabulary) -> str:
    """A record's status is said, or a refuted diagnosis would read as one that the patient has."""
    name, value = fact.text or vocabulary.resolve(fact).name, fact.answer
    if quantity := fact.quantity:
        up_to = f"–{number_in_words(quantity.up_to)}" if quantity.up_to else ""
        unit = unit_in_words(quantity.unit)
        value = f"{quantity.comparator or ''}{number_in_words(quantity.number)}{up_to} {unit}".strip()
    is_plain = fact.status in _PLAIN or (fact.kind, fact.status) == (Kind.PROCEDURE, Status.ENDED)
    remarks = ("allergy" if fact.kind == Kind.ALLERGY else "", "" if is_plain else fact.status)
    return " ".join(filter(None, (f"{name}: {value}" if value else name, *(f"({r})" for r in remarks if r))))


def day_of(when: When | None) -> date:
    """For sorting, with the undated as the oldest."""
    return when.earliest if when else date.min
