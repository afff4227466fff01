"""What a reference points to, and whose a resource is."""

import hashlib
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

import orjson

Json = dict[str, Any]

# No limit on an id's length: Epic's pass the 64 characters that FHIR allows.
_LITERAL = re.compile(r"(?:^|/)([A-Z][A-Za-z]+/[^/?#]+)(?:/_history/[^/?#]+)?/?(?:[?#]|$)")
_CONDITIONAL = re.compile(r"([A-Z][A-Za-z]+)\?identifier=([^&]+)")


@lru_cache(maxsize=4096)
def target(reference: str, expected: str) -> str:
    """A relative, absolute, versioned or `urn:uuid:` reference as "Type/id", or "" if it names no resource.

    A conditional reference, which searches by identifier, gives that identifier's alias.
    """
    if reference.startswith("urn:uuid:"):
        return f"{expected}/{reference.removeprefix('urn:uuid:')}"
    if found := _CONDITIONAL.fullmatch(reference):
        system, _, value = unquote(found[2]).rpartition("|")
        return alias(found[1], system, value)
    found = _LITERAL.search(reference)
    return found[1] if found else ""


def alias(kind: str, system: object, value: object) -> str:
    """The name of a resource that is known only by an identifier, such as "Patient?urn:mrn|007"."""
    return f"{kind}?{system or ''}|{value}" if value else ""


def is_alias(key: str) -> bool:
    return "?" in key.partition("/")[0]


def aliases_of(resource: Json) -> set[str]:
    """Each alias that can mean this resource. A reference may leave the identifier's system out."""
    identifiers = [each for each in objects_in(resource.get("identifier")) if each.get("value")]
    kind = resource["resourceType"]
    return {alias(kind, system, each["value"]) for each in identifiers for system in (each.get("system"), "")}


def binary_id(url: str) -> str:
    """The id of the Binary that holds an attachment. A link to anything else is given an id of its own."""
    kind, _, id = target(url, "Binary").partition("/")
    return id if kind == "Binary" else _digest(url.encode())


def resource_id(resource: Json) -> str:
    """Its id. One that has none is named after its content, so that a repeat is still a duplicate."""
    id = resource.get("id")
    return str(id) if id and isinstance(id, (str, int)) else _digest(canonical(resource))


def canonical(resource: Json) -> bytes:
    try:
        return orjson.dumps(resource, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # nested deeper than anything that is read
        return b""


def subject_of(resource: Json) -> str:
    """Whom a resource is about, as "Patient/id" (or "Group/id", or an alias), or "" if that cannot be told."""
    if resource.get("resourceType") == "Patient":
        return f"Patient/{resource_id(resource)}"
    if subject := resource.get("subject") or resource.get("patient"):
        return reference_in(subject, "Patient")
    actors = (reference_in(each.get("actor"), "Patient") for each in objects_in(resource.get("participant")))
    return next((actor for actor in actors if actor.startswith("Patient/")), "")


def may_be_about(resource: Json, patient_ids: Iterable[str]) -> bool:
    """False only if it plainly names someone else."""
    subject = subject_of(resource)
    return not subject or is_alias(subject) or any(subject == f"Patient/{id}" for id in patient_ids)


def linked_patients(patient: Json, link_type: str) -> list[str]:
    """The ids that a Patient links to as "replaced-by" (its survivor) or "replaces" (records merged into it)."""
    links = [link for link in objects_in(patient.get("link")) if link.get("type") == link_type]
    others = {reference_in(link.get("other"), "Patient") for link in links}
    return sorted(other.removeprefix("Patient/") for other in others if other.startswith("Patient/"))


def reference_in(element: object, expected: str) -> str:
    """The target of a Reference element that has not been checked yet."""
    if not isinstance(element, dict):
        return ""
    if isinstance(reference := element.get("reference"), str) and reference:
        return target(reference, expected)
    if isinstance(identifier := element.get("identifier"), dict):
        return alias(str(element.get("type") or expected), identifier.get("system"), identifier.get("value"))
    return ""


def objects_in(element: object) -> list[Json]:
    """The objects of an element that has not been checked yet, whether it repeats or not."""
    if isinstance(element, list):
        return [each for each in element if isinstance(each, dict)]
    return [element] if isinstance(element, dict) else []


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
