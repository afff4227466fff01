"""The cancers that a passage names, also by a site and a tissue: "sigmoid adenocarcinoma", "SCC of the tonsil"."""

import re
from collections.abc import Iterator
from functools import lru_cache

from model.reading.notes.finding import Assertion, Span
from model.reading.tumours.history import Diagnosis
from model.reading.tumours.passages import Passage
from model.reading.tumours.tables import either, key, rows
from model.screening import Says
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

CANCER, METASTASIS = "diagnosis:cancer", "diagnosis:metastatic cancer"

_ROWS = rows("sites")
SITES = {key(word): row for row in _ROWS for word in row["words"].split("|")}
SITE = rf"\b(?:{either(word for row in _ROWS for word in row['words'].split('|'))})\b"

_TISSUES = {
    "non-small cell lung cancer": r"non[\s-]?small[\s-]cell(?: (?:lung )?(?:carcinoma|cancer|ca))?",
    "adenocarcinoma": r"adeno[\s-]?(?:carcinoma|ca)|adeno",
    "squamous cell carcinoma": r"squamous(?:[\s-]cell)? (?:carcinoma|cancer|ca)|scca?",
    "small cell carcinoma": r"small[\s-]cell (?:carcinoma|cancer|ca)",
    "urothelial carcinoma": r"(?:urothelial|transitional cell) (?:carcinoma|cancer|ca)",
    "": r"carcinomas?|cancers?|ca(?![\s-]?\d)|malignant (?:neoplasm|tumou?r)|malignancy|primary"
    r"(?! (?!was|is|showed)\w)|idc|ilc",
}
_TISSUE = re.compile(rf"\b(?:{'|'.join(f'({each})' for each in _TISSUES.values())})\b", re.IGNORECASE)
_KINDS = (
    r"(?:(?:invasive|infiltrating|ductal|lobular|serous|mucinous|endometrioid|papillary|acinar|epithelial|primary"
    r"|signet"
    r"|ring|clear|cell|high|low|grade|poorly|moderately|well|differentiated|keratinizing)[\s-]){0,5}"
)
_PLACES = (
    r"(?:(?:the|left|right|bilateral|female|male|distal|proximal|mid|upper|lower|middle|inner|outer|ascending"
    r"|descending"
    r"|transverse|urinary|head|body|tail|lobe|quadrant|third|overlapping|sites?|unspecified|part|of|[lr])[\s-]){0,8}"
)
_SITE_BEFORE = re.compile(rf"({SITE})\s{_KINDS}$", re.IGNORECASE)
_SITE_AFTER = re.compile(rf",?\s(?:of|(?:arising|originating) (?:in|from))\s{_PLACES}({SITE})", re.IGNORECASE)
# A pathologist's "A. Lung, left lower lobe, core biopsy: invasive adenocarcinoma".
SPECIMEN = re.compile(
    rf"^\W*(?:\w[.)]\s+)?{_PLACES}({SITE})[^:]{{0,80}}?(?:biops|bx|ectomy|excision|resection|fna|aspirat"
    rf"|cytology)[^:]{{0,40}}?[:,-]",
    re.IGNORECASE,
)
_SAMPLED = re.compile(r"biops|\bbx\b|patholog|histolog|cytolog|\bfna\b|invasive", re.IGNORECASE)
_SHORTHAND = re.compile(r"\b(?:m|a|r/r |R/M )(NSCLC|TNBC|RCC|UC|PDAC|HCC|HNSCC)\b")
_OPERATIONS = {
    "lump": "breast cancer",
    "mast": "breast cancer",
    "prostat": "prostate cancer",
    "col": "colorectal cancer",
    "nephr": "kidney cancer",
    "thyroid": "thyroid cancer",
}
_OPERATION = re.compile(rf"({'|'.join(_OPERATIONS)})ectomy", re.IGNORECASE)
_TUMOUR_SITE = re.compile(rf"\s*(?:primary )?tumou?r site\s?:\s*{_PLACES}({SITE})", re.IGNORECASE)
_PRESENT = re.compile(
    r"\b(?:newly|now|new|recently|metastatic|recurrent|stage IV\w?)\s(?:[\w+/-]+\s){0,4}$", re.IGNORECASE
)
_OF_FAMILY = re.compile(r"\b(?:[mp]aternal|hereditary|familial)\s$", re.IGNORECASE)
_SAYS_METASTATIC = re.compile(r"metasta|secondary", re.IGNORECASE)


def is_primary(concept: Concept) -> bool:
    """ "Metastatic breast cancer" names a tumour, where "bone metastases" and "adenocarcinoma" may be of any."""
    is_spread = METASTASIS in concept.ancestors and not (
        concept.name.startswith("metastatic ") and concept.id != METASTASIS
    )
    return CANCER in concept.ancestors and not is_spread and concept.tags.isdisjoint({"broad", "histology"})


def diagnoses_in(passage: Passage, vocabulary: Vocabulary) -> Iterator[tuple[Span, Diagnosis]]:
    """Primary cancers, and tissues that a biopsy showed."""
    named = [name for name in passage.names if is_primary(name.concept)]
    for name in named:
        if name.context.assertion == Assertion.AFFIRMED and not _OF_FAMILY.search(passage.text, 0, name.span.start):
            past = name.context.historical and not _PRESENT.search(passage.text, 0, name.span.start)
            cited = passage.cite(name.span, name.concept.name, Says.PAST if past else Says.NOW)
            yield name.span, Diagnosis(name.concept, past, **cited)
    for span, concept in _composed(passage.text, vocabulary):
        inside = [name for name in passage.names if name.span.start < span.end and span.start < name.span.end]
        context = inside[-1].context if inside else passage.context(span.end - 1)
        is_new = not any(name.concept.is_a(concept) for name in named)
        is_shown = is_primary(concept) or passage.is_report or not passage.source.quote or _SAMPLED.search(passage.text)
        if context.assertion == Assertion.AFFIRMED and is_new and is_shown:
            cited = passage.cite(span, concept.name, Says.PAST if context.historical else Says.NOW)
            yield span, Diagnosis(concept, context.historical, composed=True, **cited)


def operated_on(text: str, vocabulary: Vocabulary) -> Concept | None:
    """The cancer for which an operation in these words is done."""
    found = _OPERATION.search(text)
    return vocabulary[f"diagnosis:{_OPERATIONS[found[1].lower()]}"] if found else None


def cancers_in(text: str, vocabulary: Vocabulary) -> Iterator[tuple[Span, Concept]]:
    """Those that are named by a site and a tissue."""
    return ((span, concept) for span, concept in _composed(text, vocabulary) if is_primary(concept))


def _composed(text: str, vocabulary: Vocabulary) -> Iterator[tuple[Span, Concept]]:
    if (label := _TUMOUR_SITE.match(text)) and (name := SITES[key(label[1])]["cancer"]):  # in a synoptic report
        yield Span(*label.span(1)), vocabulary[f"diagnosis:{name}"]
    for short in _SHORTHAND.finditer(text):
        yield from ((Span(*short.span()), concept) for concept in vocabulary.named(short[1]) if is_primary(concept))
    for match in _TISSUE.finditer(text):
        name = list(_TISSUES)[(match.lastindex or 1) - 1]
        tissue = vocabulary[f"diagnosis:{name}"] if name else None
        span, site = Span(*match.span()), None
        if found := _SITE_BEFORE.search(text, max(0, span.start - 90), span.start):
            span, site = Span(found.start(), span.end), SITES[key(found[1])]
        elif found := _SITE_AFTER.match(text, span.end):
            span, site = Span(span.start, found.end()), SITES[key(found[1])]
        elif (found := SPECIMEN.match(text)) and found.end() <= span.start and not _SAYS_METASTATIC.search(text):
            site = SITES[key(found[1])]
            site = None if site["spread"] and site["cancer"] != "skin cancer" else site
        is_secondary = text[: span.start].lower().endswith(("secondary ", "unspecified "))
        if is_secondary or re.match(r"[\s-]in[\s-]situ", text[match.end() :], re.IGNORECASE):
            continue
        organ = vocabulary[f"diagnosis:{site['cancer']}"] if site and site["cancer"] else None
        if concept := (narrowed(organ, tissue, vocabulary) if organ and tissue else organ or tissue):
            yield span, concept
        if organ and tissue and concept == organ:
            yield span, tissue


@lru_cache(maxsize=4096)
def narrowed(organ: Concept, tissue: Concept, vocabulary: Vocabulary) -> Concept:
    """The name for a cancer of this tissue in this organ, or the organ's own if there is none."""
    both = [concept for concept in vocabulary if concept.is_a(organ) and concept.is_a(tissue)]
    broadest = [concept for concept in both if not any(concept != other and concept.is_a(other) for other in both)]
    return broadest[0] if len(broadest) == 1 and not tissue.is_a(organ) else tissue if tissue.is_a(organ) else organ
