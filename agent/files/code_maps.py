"""A site's own code maps: tables that say what each local code means."""

from pathlib import Path

from agent.files.tables import Row, read_table
from model.chart import Coding, Fact
from model.errors import InputError
from model.terminology.concept import Concept
from model.terminology.imported import SiteCode, site_key
from model.terminology.tables import TABLES
from model.terminology.vocabulary import Vocabulary

_REQUIRED = {"system": ("system", "local system", "source system"), "code": ("code", "local code", "source code")}
_OPTIONAL = {
    "display": ("display", "description", "local name"),
    "concept": ("concept", "concept name"),
    "target system": ("target system",),
    "target code": ("target code",),
}


def read_code_map(path: Path, vocabulary: Vocabulary) -> tuple[dict[str, SiteCode], list[int]]:
    """The local codes by site_key, and the lines that mean nothing we know. A code on several lines means them all."""
    codes: dict[str, SiteCode] = {}
    unknown = []
    for row in read_table(path, _REQUIRED, optional=_OPTIONAL):
        if concepts := _concepts(path, row, vocabulary):
            key = site_key(row.cells["system"], row.cells["code"])
            name, earlier = codes.get(key, SiteCode(row.cells["display"] or concepts[0].name, ()))
            codes[key] = SiteCode(name, (*earlier, *(concept.id for concept in concepts)))
        else:
            unknown.append(row.line)
    if not codes:
        raise InputError(f"No row of {path} names a concept or code that Trialsieve knows. See docs/terminology.md.")
    return codes, unknown


def _concepts(path: Path, row: Row, vocabulary: Vocabulary) -> tuple[Concept, ...]:
    cells = row.cells
    if name := cells["concept"]:
        concepts = (concept,) if (concept := vocabulary.get(name)) else vocabulary.named(name)
        if len({concept.kind for concept in concepts}) > 1:
            choices = " or ".join(concept.id for concept in concepts)
            raise InputError(f"Line {row.line} of {path}: the concept has several meanings. Write {choices}.")
        return concepts
    if not (cells["target system"] and cells["target code"]):
        raise InputError(f"Line {row.line} of {path} needs a concept, or both a target system and a target code.")
    target = (Coding(cells["target system"], cells["target code"]),)
    meanings = (vocabulary.resolve(Fact(kind, resource="", codings=target)) for kind in TABLES)
    return next((meaning.concepts for meaning in meanings if meaning.concepts), ())
