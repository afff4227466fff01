"""The genes and markers that are known, and the spellings of a change in a protein."""

import re
from dataclasses import dataclass

from model.reading.tumours.history import Alteration
from model.reading.tumours.tables import either, key, rows

_CODES = [
    "Ala",
    "Cys",
    "Asp",
    "Glu",
    "Phe",
    "Gly",
    "His",
    "Ile",
    "Lys",
    "Leu",
    "Met",
    "Asn",
    "Pro",
    "Gln",
    "Arg",
    "Ser",
    "Thr",
    "Val",
    "Trp",
    "Tyr",
    "Ter",
]
_LETTERS = dict(zip(_CODES, "ACDEFGHIKLMNPQRSTVWY*", strict=True))
_ACID = rf"(?:{'|'.join(_CODES)}|[ACDEFGHIKLMNPQRSTVWY])"
# G12C, p.(Leu858Arg), E746_A750del, A775_G776insYVMA, S1982fs*22, V600
CHANGE = (
    rf"(?-i:(?:p\.\s?\(?)?{_ACID}\d{{2,4}}(?:[_-]{_ACID}?\d{{1,4}})?"
    rf"(?:\s?(?:delins|del|ins|dup)[A-Za-z]{{0,24}}|>{_ACID}{{1,6}}|{_ACID}?fs(?:\*|Ter|X)?\d{{0,3}}|{_ACID}|[*X])?"
    r"|ITD|TKD|vIII|[gvlt]\d{2,3}[a-z](?![a-z]))(?!\w)"
)


@dataclass(frozen=True, slots=True)
class Gene:
    """Or a marker that is no gene."""

    name: str
    group: str
    tags: frozenset[str]
    exons: tuple[tuple[int, range], ...]

    @property
    def is_status(self) -> bool:
        """Whether it is simply positive or negative."""
        return not self.tags.isdisjoint({"receptor", "signature"})

    def exon_of(self, change: str) -> int | None:
        return next((exon for exon, codons in self.exons if codon_of(change) in codons), None)


def _exon(cell: str) -> tuple[int, range]:
    exon, first, last = map(int, re.split("[:-]", cell))
    return exon, range(first, last + 1)


_ROWS = rows("markers")
GENES = {
    row["name"]: Gene(
        row["name"],
        row["group"],
        frozenset(row["tags"].split()),
        tuple(map(_exon, filter(None, row["exons"].split("|")))),
    )
    for row in _ROWS
}
BY_HGNC = {row["hgnc"]: row["name"] for row in _ROWS if row["hgnc"]}
_SPELLINGS = {name: row["name"] for row in _ROWS for name in (row["name"], *row["names"].split("|")) if name}
_NAMES = {key(spelling): name for spelling, name in _SPELLINGS.items()}
_CASED = [each for each in _SPELLINGS if len(each) <= 3 or each in ("EGFR", "POLE")]
NAME = rf"(?-i:{either(_CASED)})|{either(set(_SPELLINGS) - set(_CASED))}"
NAME = rf"(?:{either(each for each in _SPELLINGS if ' ' in each or '/' in each or '-' in each)}|{NAME})"
NAME += r"(?!(?:\schromosome|[\s:-]{0,2}ABL1?)?[\s-]like\b)"  # a "Ph-like" leukemia has no such fusion


def gene_named(words: str) -> Gene | None:
    return GENES.get(_NAMES.get(key(words), ""))


def members_of(name: str) -> list[Gene]:
    return [gene for gene in GENES.values() if gene.group == name]


def one_letter(change: str) -> str:
    """ "p.(Gly12Cys)" and "g12c" are G12C."""
    change = re.sub(r"^p\.|[\s()]", "", change)
    if change.islower() and change[1].isdigit():
        return change.upper()
    return re.sub("|".join(_CODES), lambda code: _LETTERS[code[0]], change).replace("-", "_").removesuffix("X")


def codon_of(change: str) -> int:
    found = re.search(r"\d+", change)
    return int(found[0]) if found else -1


def kind_of(change: str) -> Alteration:
    if "del" in change or ">" in change:
        return Alteration.DELETION
    return Alteration.INSERTION if "ins" in change or "dup" in change else Alteration.MUTATION
