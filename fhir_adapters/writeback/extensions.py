"""A screening as extensions, since ResearchSubject has no element for reasons. See `definitions/`."""

import hashlib
import re
from collections.abc import Callable

import orjson

from fhir_adapters.resources.paths import objects, text
from fhir_adapters.resources.references import Json
from model.screening import Evidence, Judgment, Screening

BASE = "https://trialsieve.org/fhir"
SCREENING = f"{BASE}/StructureDefinition/screening"
CRITERION = f"{BASE}/StructureDefinition/criterion"
MACHINE_STATUS = f"{BASE}/StructureDefinition/machine-status"
STAFF_STATUS = f"{BASE}/StructureDefinition/staff-status"
STAFF_STATUS_TIME = f"{BASE}/StructureDefinition/staff-status-time"

Link = Callable[[str], Json]  # from "Condition/1" to a Reference that the receiving server can take


def find(element: Json, url: str) -> Json:
    return next((each for each in objects(element, "extension") if each.get("url") == url), {})


def recorded(subject: Json, part: str) -> str:
    """A part of the screening that a subject carries; empty if it has none."""
    found = find(find(subject, SCREENING), part)
    return text(found, "valueCode") or text(found, "valueString")


def screening_extensions(screening: Screening, *, link: Link, quotes: bool) -> list[Json]:
    """Of someone who is not listed they say nothing more than that."""
    outcome, day = _part("outcome", "Code", screening.outcome.value), _part("screenedOn", "Date", screening.as_of)
    if not screening.outcome.listed:
        return [_group(SCREENING, [outcome, day])]
    parts = [
        outcome,
        _part("summary", "String", fhir_text(screening.summary)),
        _part("score", "Decimal", round(screening.score, 3)),
        day,
        _part("eligibleOn", "Date", screening.eligible_on),
        *(_part("gap", "String", fhir_text(f"{gap.part}: {gap.reason}")) for gap in screening.gaps),
        _part("producedBy", "String", screening.produced_by),
        _part("fingerprint", "String", fingerprint(screening, quotes=quotes)),
    ]
    return [_group(SCREENING, parts), *(_criterion(each, link, quotes) for each in screening.criteria)]


def fingerprint(screening: Screening, *, quotes: bool) -> str:
    """Of what is worth a new version. The date, the score and wording such as "aged 61" move on their own."""
    criteria = [
        (j.section, j.text, j.verdict, j.basis, [(e.resource, str(e.when), quotes and e.quote) for e in j.evidence])
        for j in screening.criteria
    ]
    substance = screening.outcome, screening.eligible_on, criteria, sorted({gap.part for gap in screening.gaps})
    return hashlib.sha256(orjson.dumps(substance)).hexdigest()[:32]


def fhir_text(words: str) -> str:
    """FHIR strings hold no control characters."""
    return re.sub(r"[\x00-\x08\x0b-\x1f]|[^\S\n\t ]", " ", words).strip()


def _criterion(judgment: Judgment, link: Link, quotes: bool) -> Json:
    parts = [
        _part("section", "Code", judgment.section.value),
        _part("text", "String", fhir_text(judgment.text)),
        _part("verdict", "Code", judgment.verdict.value),
        _part("basis", "Code", judgment.basis.value),
        _part("explanation", "String", fhir_text(judgment.explanation)),
        *(_evidence(evidence, link, quotes) for evidence in judgment.evidence),
    ]
    return _group(CRITERION, parts)


def _evidence(evidence: Evidence, link: Link, quotes: bool) -> Json:
    parts = [
        _part("record", "Reference", link(evidence.resource)),
        _part("date", "String", evidence.when and str(evidence.when)),
        _part("quote", "String", fhir_text(evidence.quote) if quotes else None),
    ]
    return _group("evidence", parts)


def _part(url: str, kind: str, value: object) -> Json:
    return {} if value in (None, "") else {"url": url, f"value{kind}": value}


def _group(url: str, parts: list[Json]) -> Json:
    return {"url": url, "extension": [part for part in parts if part]}
