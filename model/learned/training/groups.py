"""Model-made labels for criteria that the grammar cannot read: which records show each, and which only seem to.

Many criteria ask the same thing in other words, so a label names groups of records, and each group is written once.
A label points to its criterion by the study and a digest of the text.
"""

import csv
import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from model.chart import Fact, Kind
from model.learned.compose.records import KINDS, Record
from model.study import Study
from model.terminology.vocabulary import Vocabulary

DATA = Path(__file__).parent / "data"


@dataclass(frozen=True, slots=True)
class Listed:
    """A record as a group lists it."""

    id: str  # its concept's, if the vocabulary has this very name; otherwise made in the same way from the name
    record: Record


@dataclass(frozen=True, slots=True)
class Group:
    name: str
    shows: tuple[Listed, ...]
    classes: tuple[str, ...]  # ids of concepts whose every kind shows it too
    near_misses: tuple[Listed, ...]


@dataclass(frozen=True, slots=True)
class Labelled:
    text: str
    study: str
    meets: bool  # whether having one of the records meets the criterion as it is worded, or fails it
    groups: tuple[Group, ...]
    named: frozenset[str]  # ids of the concepts that the criterion itself mentions

    @property
    def shows(self) -> list[Listed]:
        return [listed for group in self.groups for listed in group.shows]

    @property
    def ids(self) -> frozenset[str]:
        """Whoever holds one of these has what the criterion is about."""
        return frozenset(listed.id for listed in self.shows).union(*(group.classes for group in self.groups))

    @property
    def near_misses(self) -> list[Listed]:
        """One group's near miss may be what another group, or the criterion itself, asks for."""
        asked = self.ids | self.named
        return [each for group in self.groups for each in group.near_misses if asked.isdisjoint(held_by(each))]


def held_by(listed: Listed) -> frozenset[str]:
    return frozenset([listed.id]).union(*(concept.ancestors for concept in listed.record.concepts))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def read_groups(vocabulary: Vocabulary) -> dict[str, Group]:
    def listed(cell: str) -> tuple[Listed, ...]:
        return tuple(_listed(entry, vocabulary) for entry in cell.split("|") if entry)

    return {
        row["group"]: Group(
            row["group"],
            listed(row["shows"]),
            tuple(each.id for each in listed(row["classes"])),
            listed(row["near_misses"]),
        )
        for row in read_rows("record_groups.tsv")
    }


def read_labelled(studies: Iterable[Study], vocabulary: Vocabulary) -> list[Labelled]:
    """A label whose criterion is not among these studies' is left out."""
    groups = read_groups(vocabulary)
    texts = {(study.id, digest(each.text)): each.text for study in studies for each in study.criteria}
    return [
        label(
            text,
            [groups[name] for name in row["groups"].split("|")],
            vocabulary,
            meets=row["having"] == "meets",
            study=row["study"],
        )
        for row in read_rows("criteria.tsv")
        if (text := texts.get((row["study"], row["digest"])))
    ]


def label(text: str, groups: Iterable[Group], vocabulary: Vocabulary, *, meets: bool, study: str = "") -> Labelled:
    mentioned = (mention.concepts[0] for mention in vocabulary.find(text))
    # Everything is a "disease" or a "drug", so these words name nothing.
    named = frozenset(concept.id for concept in mentioned if concept.kind in KINDS and len(concept.ancestors) > 1)
    return Labelled(text, study, meets, tuple(groups), named)


def read_rows(name: str) -> Iterator[dict[str, str]]:
    lines = (DATA / name).read_text(encoding="utf-8").splitlines()
    return csv.DictReader((line for line in lines if not line.startswith("#")), delimiter="\t")


def _listed(entry: str, vocabulary: Vocabulary) -> Listed:
    kind, name = entry.split(":", 1)
    meaning = vocabulary.resolve(Fact(Kind(kind), "", name))
    id = next((concept.id for concept in vocabulary.named(name) if concept.kind == kind), entry)
    return Listed(id, Record(Kind(kind), meaning.path, meaning.concepts))
