"""Code systems, and the codes that the tables give their concepts."""

import re
from collections import defaultdict
from collections.abc import Iterable
from enum import StrEnum
from functools import cache

from model.chart import Kind
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows, values
from model.terminology.tables import Entry


class System(StrEnum):
    """The values are the prefixes that the tables use."""

    ICD10 = "icd10"
    ICD9 = "icd9"
    PCS = "pcs"
    SNOMED = "sct"
    CPT = "cpt"
    LOINC = "loinc"
    RXNORM = "rxnorm"
    CVX = "cvx"


_UNPREFIXED = {Kind.DIAGNOSIS: System.ICD10, Kind.OBSERVATION: System.LOINC}
_BY_PREFIX = (System.ICD10, System.ICD9, System.PCS, System.CPT)


@cache
def code_system(uri: str) -> System | None:
    """By OID, or by a word in the URI: hospitals put ICD codes under URIs of their own."""
    letters = re.sub(r"[\W_]", "", uri.lower())
    for row in read_rows("code_systems"):
        named = letters == row["system"] or any(word in letters for word in values(row["words"]))
        if named or uri.removeprefix("urn:oid:") in values(row["oids"]):
            return System(row["system"])
    return None


def bare(code: str) -> str:
    return code.strip().replace(".", "").upper()


def most_specific(concepts: Iterable[Concept]) -> tuple[Concept, ...]:
    """Each once, in order, less those that another implies."""
    distinct = dict.fromkeys(concepts)
    return tuple(c for c in distinct if not any(other != c and other.is_a(c) for other in distinct))


def essential(concepts: Iterable[Concept]) -> tuple[Concept, ...]:
    """What a record is about: no umbrella term beside a real one, but COPD beside its passing exacerbation."""
    distinct = list(dict.fromkeys(concepts))
    narrow = [c for c in distinct if "broad" not in c.tags]
    lasting = most_specific(c for c in narrow if c.lasts_days is None)
    kept = [c for c in distinct if c in narrow or all(other.kind is not c.kind for other in narrow)]
    return tuple(dict.fromkeys((*most_specific(kept), *lasting)))


class CodeIndex:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._codes: dict[tuple[Kind, str, str], list[Concept]] = defaultdict(list)
        self._ranges: dict[tuple[Kind, str], list[tuple[str, str, Concept]]] = defaultdict(list)
        for entry in entries:
            kind = entry.concept.kind
            for written in entry.codes:
                prefix, _, code = written.rpartition(":")
                system = prefix or _UNPREFIXED[kind]
                if system in _BY_PREFIX:
                    low, _, high = bare(code).partition("-")
                    self._ranges[kind, system].append((low, high or low, entry.concept))
                else:
                    self._codes[kind, system, code].append(entry.concept)

    def concepts(self, kind: Kind, system: System, code: str) -> tuple[Concept, ...]:
        """A diagnosis code is all that it falls under (I11.0: hypertension, heart failure); others, the narrowest."""
        if system not in _BY_PREFIX:
            return most_specific(self._codes.get((kind, system, code.strip()), ()))
        code = bare(code)
        under = [
            (len(low), concept)
            for low, high, concept in self._ranges.get((kind, system), ())
            if low <= code and code[: len(high)] <= high
        ]
        longest = max((length for length, _ in under), default=0)
        under.sort(key=lambda pair: -pair[0])
        return essential(concept for length, concept in under if kind is Kind.DIAGNOSIS or length == longest)
