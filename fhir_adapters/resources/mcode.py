"""What mCODE adds to a Condition, an Observation or an order: stage, tissue, site, variants, status and intent.

Each becomes a fact in the words that a note would use, so that `model/reading/tumours` reads both alike.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from fhir_adapters.resources.context import Context
from fhir_adapters.resources.elements import Concept, Element, Range, Reference, parse
from fhir_adapters.resources.references import Json
from model.chart import Coding, Fact, Kind, Quantity
from model.reading.tumours.genes import BY_HGNC

_LOINC = "http://loinc.org"
_VARIANT, _STATUS, _ECOG = {"69548-6"}, {"88040-1", "97509-4"}, {"89247-1", "89262-0", "423740007"}
_GENE, _ORIGIN, _EXON, _SIGNIFICANCE = "48018-6", "48002-0", "47999-8", "53037-8"
_CHANGES = ("48005-3", "81252-9", "48004-6")  # of the protein, of the variant as a whole, of the DNA
_KINDS = ("48019-4", "48006-1", "molecular-consequence")

# Servers often send these codes with no display: LOINC's answers, and SNOMED CT.
_WORDS = {
    code: words
    for words, codes in {
        "present": "LA9633-4 52101004 260373001",
        "absent": "LA9634-2 2667000",
        "positive": "LA6576-8 10828004 POS",
        "negative": "LA6577-6 260385009 NEG",
        "equivocal": "LA11885-3 LA11884-6 42425007",
        "not tested": "LA18198-4",
        "germline": "LA6683-2",
        "somatic": "LA6684-0",
        "uncertain significance": "LA26333-7",
        "benign": "LA6675-8 LA26334-5",
        "brain": "12738006",
        "liver": "10200004",
        "lung": "39607008",
        "bone": "272673000",
        "adrenal gland": "23451007",
        "lymph node": "59441001",
        "peritoneum": "15425007",
        "pleura": "3120008",
        "curative": "373808002 373846009 373847000",
        "palliative": "363676003",
    }.items()
    for code in codes.split()
}
_STATUSES = {
    "responding to treatment": "268910001 103337004 improved responding partial",
    "stable disease": "359746009 stable",
    "disease progression": "271299001 worse progress",
    "relapse": "263855007 relapse recurr",
    "no evidence of disease": "260415000 103338009 undetect remission",
}
_GRADES = (
    "LA9622-7 425389002",
    "LA9623-5 422512005",
    "LA9624-3 422894000",
    "LA9625-0 423053003",
    "LA9626-8 423237006",
    "LA9627-6 423409001",
)
_SECONDARY = re.compile(r"^(?:secondary|metastatic|metastasis)\b.*|128462008|^C79\.?9", re.IGNORECASE)
_AJCC = re.compile(
    r"American Joint Committee on Cancer |\s*\((?:qualifier value|finding|body structure|morph\w+ abn\w+)\)"
)


class _Extension(Element, frozen=True):
    url: str = ""
    value_codeable_concept: Concept = Concept()


class _Stage(Element, frozen=True):
    summary: Concept = Concept()
    type: Concept = Concept()


class _Component(Element, frozen=True):
    code: Concept = Concept()
    value_codeable_concept: Concept = Concept()
    value_string: str = ""
    value_range: Range = Range()


class _Record(Element, frozen=True):
    extension: tuple[_Extension, ...] = ()

    def extended(self, *endings: str) -> Iterator[Concept]:
        return (each.value_codeable_concept for each in self.extension if each.url.endswith(endings))


class _Condition(_Record, frozen=True):
    stage: tuple[_Stage, ...] | _Stage = ()
    body_site: tuple[Concept, ...] = ()


class _Observation(Element, frozen=True):
    code: Concept = Concept()
    value_codeable_concept: Concept = Concept()
    component: tuple[_Component, ...] = ()
    focus: tuple[Reference, ...] | Reference = ()


def with_mcode(facts: list[Fact], resource: Json, context: Context) -> list[Fact]:
    """The facts of one resource, with what mCODE says in it."""
    kind = resource["resourceType"]
    if kind == "Observation" and ("valueCodeableConcept" in resource or "focus" in resource or "component" in resource):
        return _of_observation(facts, parse(resource, _Observation), context)
    if kind == "Condition" and not {"stage", "bodySite", "extension"}.isdisjoint(resource):
        return [*facts, *_of_condition(facts[0], parse(resource, _Condition))]
    if kind.startswith("Medication") and "extension" in resource:
        intents = parse(resource, _Record).extended("mcode-procedure-intent", "mcode-treatment-intent")
        intent = next((_said(each).lower().split()[0] for each in intents if each.label), "")
        return [replace(fact, intent=intent) for fact in facts]
    return facts


def _of_condition(fact: Fact, record: _Condition) -> Iterator[Fact]:
    for stage in record.stage if isinstance(record.stage, tuple) else (record.stage,):
        if said := _said(stage.summary):
            basis = re.search("clinical|pathologic", stage.type.name, re.IGNORECASE)
            text = f"{basis[0]} stage".capitalize() if basis else "Stage"
            yield replace(fact, kind=Kind.OBSERVATION, text=text, codings=(), answer=said, when=None, ended=None)
    for tissue in record.extended("mcode-histology-morphology-behavior"):
        if tissue.name:
            yield replace(fact, text=_said(tissue), codings=())
    if any(map(_SECONDARY.match, [fact.text, *(each.code for each in fact.codings)])):
        sites = (_said(site).removesuffix(" structure") for site in record.body_site if site.name or _coded(site))
        yield from (
            replace(fact, text=f"Metastasis to {site.lower().removeprefix('structure of ')}", codings=())
            for site in sites
        )


def _of_observation(facts: list[Fact], record: _Observation, context: Context) -> list[Fact]:
    codes, value, first = {each.code for each in record.code.coding}, record.value_codeable_concept, facts[0]
    if codes & _VARIANT:
        facts = [replace(first, text="Genomic variant", codings=(), quantity=None, answer=_variant(record))]
    elif codes & _STATUS:
        said = next(
            (s for s, cues in _STATUSES.items() if re.search(cues.replace(" ", "|"), " ".join(value.terms))), ""
        )
        facts = [replace(first, text="Cancer status", codings=(), answer=said or first.answer)]
    elif codes & _ECOG and not first.quantity and (grade := _grade(value)) is not None:
        facts = [
            replace(first, codings=(*first.codings, Coding(_LOINC, "89247-1")), quantity=Quantity(grade), answer="")
        ]
    elif value.label and first.answer == value.label:
        facts = [replace(first, answer=_said(value)), *facts[1:]]
    foci = record.focus if isinstance(record.focus, tuple) else (record.focus,)
    about = next((f"Condition/{found['id']}" for focus in foci if (found := context.find(focus.to("Condition")))), "")
    return [replace(fact, about=about) for fact in facts] if about else facts


def _variant(record: _Observation) -> str:
    """ "somatic EGFR exon 21 p.Leu858Arg: present"."""

    def said(codes: Iterable[str]) -> list[str]:
        parts = (part for code in codes for part in record.component if code.lower() in part.code.terms)
        return [words for part in parts if (words := part.value_string or _said(part.value_codeable_concept))]

    genes = [BY_HGNC.get(each.removeprefix("HGNC:"), each) for each in said([_GENE])]
    changes = " ".join(said(_CHANGES))
    protein = re.search(r"p\.\(?([\w*>]+)|\b([A-Z]\d{2,4}[A-Z_]\w*)", changes)
    exon = re.search(r"exon\s?\d+", " ".join([*said([_EXON]), changes]), re.IGNORECASE)
    kind = re.search(
        r"fusion|amplification|copy number gain|deletion|insertion", " ".join([*said(_KINDS), changes]), re.IGNORECASE
    )
    origin = [each.lower() for each in said([_ORIGIN]) if each.lower() in ("germline", "somatic")]
    verdict = _said(record.value_codeable_concept).lower() or "present"
    significance = " ".join(said([_SIGNIFICANCE])).lower()
    if verdict == "present" and re.search("uncertain|unknown|benign", significance):
        verdict = "uncertain significance"
    general = "fusion" if genes[1:] else "mutation" if changes or said(["81290-9"]) else "alteration"
    details = [exon and exon[0], protein and f"p.{protein[1] or protein[2]}", kind[0].lower() if kind else general]
    return f"{' '.join(filter(None, [*origin, '/'.join(genes), *details]))}: {verdict}"


def _grade(value: Concept) -> int | None:
    codes = {each.code for each in value.coding}
    written = re.match(r"(?:ECOG\D*)?([0-5])\b", value.label, re.IGNORECASE)
    return next((n for n, each in enumerate(_GRADES) if codes & {*each.split()}), int(written[1]) if written else None)


def _coded(concept: Concept) -> str:
    return next((_WORDS[each.code] for each in concept.coding if each.code in _WORDS), "")


def _said(concept: Concept) -> str:
    return _AJCC.sub("", concept.name) or _coded(concept) or concept.label
