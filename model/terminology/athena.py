"""An OHDSI Athena download, reduced to what each of its codes means in our vocabulary.

An Athena concept is anchored where our tables give its code or its exact name. Every other concept means what its
anchored ancestors mean, and a retired or non-standard one what the concepts that it "Maps to" mean. Files are streamed.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple

from model.chart import Kind
from model.errors import InputError
from model.terminology.codes import System, most_specific
from model.terminology.concept import Concept
from model.terminology.imported import SiteCode, site_key
from model.terminology.vocabulary import Vocabulary

_SYSTEMS = {"SNOMED": System.SNOMED, "RxNorm": System.RXNORM, "CPT4": System.CPT}
_KINDS = {"Condition": Kind.DIAGNOSIS, "Drug": Kind.DRUG, "Procedure": Kind.PROCEDURE}
_COLUMNS = {
    "CONCEPT": ("concept_id", "concept_name", "domain_id", "vocabulary_id", "concept_code"),
    "CONCEPT_ANCESTOR": ("ancestor_concept_id", "descendant_concept_id"),
    "CONCEPT_RELATIONSHIP": ("concept_id_1", "concept_id_2", "relationship_id", "invalid_reason"),
}
_AS_DOWNLOADED = "Give the unzipped folder from Athena, with its files as they were downloaded."


class _Term(NamedTuple):
    name: str
    kind: Kind
    system: System
    code: str


def read_athena(folder: Path, vocabulary: Vocabulary) -> dict[str, SiteCode]:
    """The SNOMED CT, RxNorm and CPT codes that mean something that we know, by site_key."""
    for table in _COLUMNS:
        next(_rows(folder, table), None)  # a missing file is reported before minutes are spent on the others
    terms = {
        id: _Term(name, _KINDS[domain], _SYSTEMS[source], code)
        for id, name, domain, source, code in _rows(folder, "CONCEPT")
        if source in _SYSTEMS and domain in _KINDS
    }
    if not terms:
        raise InputError(
            f"{folder} holds no SNOMED, RxNorm or CPT4 concepts. Choose them in Athena and download again."
        )
    anchors = {id: concepts for id, term in terms.items() if (concepts := _anchor(term, vocabulary))}
    meanings = _inherited(folder, terms, anchors) | anchors
    meanings |= _mapped(folder, terms, meanings)
    return {
        site_key(terms[id].system, terms[id].code): SiteCode(
            terms[id].name,
            tuple(c.id for c in most_specific(sorted(concepts, key=lambda c: (-len(c.ancestors), c.id)))),
        )
        for id, concepts in meanings.items()
    }


def _anchor(term: _Term, vocabulary: Vocabulary) -> list[Concept]:
    named = [concept for concept in vocabulary.named(term.name) if concept.kind is term.kind]
    return named or list(vocabulary.coded(term.kind, term.system, term.code))


def _inherited(
    folder: Path, terms: Mapping[str, _Term], anchors: Mapping[str, list[Concept]]
) -> dict[str, list[Concept]]:
    inherited: dict[str, list[Concept]] = defaultdict(list)
    for ancestor, descendant in _rows(folder, "CONCEPT_ANCESTOR"):
        if ancestor in anchors and descendant in terms:
            inherited[descendant] += anchors[ancestor]
    return dict(inherited)


def _mapped(
    folder: Path, terms: Mapping[str, _Term], meanings: Mapping[str, list[Concept]]
) -> dict[str, list[Concept]]:
    mapped: dict[str, list[Concept]] = defaultdict(list)
    for source, target, relationship, invalid in _rows(folder, "CONCEPT_RELATIONSHIP"):
        if relationship == "Maps to" and not invalid and source in terms and source not in meanings:
            mapped[source] += meanings.get(target, [])
    return {id: concepts for id, concepts in mapped.items() if concepts}


def _rows(folder: Path, table: str) -> Iterator[tuple[str, ...]]:
    """Despite their names the files are tab-separated, and nothing in them is quoted."""
    path = folder / f"{table}.csv"
    try:
        with path.open(encoding="utf-8-sig") as file:
            header = file.readline().lower().strip().split("\t")
            if missing := [column for column in _COLUMNS[table] if column not in header]:
                raise InputError(f"{path} has no tab-separated column {missing[0]}. {_AS_DOWNLOADED}")
            wanted = itemgetter(*map(header.index, _COLUMNS[table]))
            for number, line in enumerate(file, start=2):
                cells = line.rstrip("\n").split("\t")
                if len(cells) == len(header):
                    yield wanted(cells)
                elif line.strip():
                    raise InputError(f"Line {number} of {path} is cut short or damaged. {_AS_DOWNLOADED}")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. {_AS_DOWNLOADED}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. {_AS_DOWNLOADED}") from None
