"""The four concept tables, read into concepts that know their ancestors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cache
from typing import cast

from model.chart import Kind, Sex
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows, values

TABLES = {
    Kind.DIAGNOSIS: "conditions",
    Kind.DRUG: "drugs",
    Kind.PROCEDURE: "procedures",
    Kind.OBSERVATION: "measurements",
}
ROOTS = {Kind.DIAGNOSIS: "disease", Kind.DRUG: "drug", Kind.PROCEDURE: "procedure", Kind.OBSERVATION: "observation"}


@dataclass(frozen=True, slots=True)
class Entry:
    """A concept, with the words and codes that its row gives it."""

    concept: Concept
    lineage: tuple[str, ...]  # names by first parents, from below the root down to its own
    synonyms: tuple[str, ...]
    abbreviations: tuple[str, ...]
    codes: tuple[str, ...]

    @property
    def is_root(self) -> bool:
        return not self.lineage

    @property
    def levels(self) -> tuple[str, str, str]:
        """The three broadest names of its lineage. A short lineage repeats its last."""
        first, second, third, *_ = (*self.lineage, *[self.concept.name] * 3)
        return first, second, third


def read_entries() -> dict[str, Entry]:
    return {
        entry.concept.id: entry
        for kind, table in TABLES.items()
        for entry in _entries(kind, {row["name"]: row for row in read_rows(table)})
    }


def _entries(kind: Kind, rows: Mapping[str, Mapping[str, str]]) -> Iterator[Entry]:
    """Sex and rivals pass down from ancestors, and a rival need be named on one side only."""
    parents = {name: [parent for parent in values(row["parents"]) if parent in rows] for name, row in rows.items()}
    rivals = {name: set(values(row["rivals"])) & rows.keys() for name, row in rows.items()}
    for name, others in rivals.items():
        for other in others:
            rivals[other].add(name)

    @cache
    def ancestors(name: str) -> frozenset[str]:
        return frozenset({name}).union(*map(ancestors, parents[name]))

    @cache
    def lineage(name: str) -> tuple[str, ...]:
        if name == ROOTS[kind]:
            return ()
        return (*lineage(parents[name][0]), name) if parents[name] else (name,)

    ids = {name: f"{kind}:{name}" for name in rows}
    for name, row in rows.items():
        above = ancestors(name)
        concept = Concept(
            id=ids[name],
            kind=kind,
            name=name,
            ancestors=frozenset([ids[ancestor] for ancestor in above]),
            lasts_days=int(row["lasts_days"]) if row["lasts_days"] else None,
            sex=cast("Sex | None", max(rows[ancestor]["sex"] for ancestor in above) or None),
            rivals=frozenset([ids[rival] for ancestor in above for rival in rivals[ancestor]]),
            tags=frozenset(values(row["tags"])),
        )
        yield Entry(concept, lineage(name), values(row["synonyms"]), values(row["abbreviations"]), values(row["codes"]))
