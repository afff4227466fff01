"""What a reference points to, and whose a resource is."""

import hashlib
import re
from functools import lru_cache
from typing import Any

import orjson

Json = dict[str, Any]

# No limit on an id's length: Epic's pass the 64 characters that FHIR allows.
_LITERAL = re.compile(r"(?:^|/)([A-Z][A-Za-z]+/[^/?#]+)(?:/_history/[^/?#]+)?/?(?:[?#]|$)")


@lru_cache(maxsize=4096)
def target(reference: str, expected: str) -> str:
    """A relative, absolute, versioned or `urn:uuid:` reference as "Type/id", or "" if it names no resource."""
    if reference.startswith("urn:uuid:"):
        return f"{expected}/{reference.removeprefix('urn:uuid:')}"
    found = _LITERAL.search(reference)
    return found[1] if found else ""


def binary_id(url: str) -> str:
    """The id of the Binary that holds an attachment. A link to anything else is given an id of its own."""
    kind, _, id = target(url, "Binary").partition("/")
    return id if kind == "Binary" else _digest(url.encode())


def resource_id(resource: Json) -> str:
    """Its id. One that has none is named after its content, so that a repeat is still a duplicate."""
    id = resource.get("id")
    return str(id) if id and isinstance(id, str | int) else _digest(canonical(resource))


def canonical(resource: Json) -> bytes:
    try:
        return orjson.dumps(resource, option=orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:  # nested deeper than anything that is read
        return b""


def subject_of(resource: Json) -> str:
    """Whom a resource is about, as "Patient/id" (or "Group/id" and the like), or "" if that cannot be told."""
    if resource.get("resourceType") == "Patient":
        return f"Patient/{resource_id(resource)}"
    if subject := resource.get("subject") or resource.get("patient"):
        return reference_in(subject, "Patient")
    actors = (reference_in(each.get("actor"), "Patient") for each in objects_in(resource.get("participant")))
    return next((actor for actor in actors if actor.startswith("Patient/")), "")


def linked_patients(patient: Json, link_type: str) -> list[str]:
    """The ids that a Patient links to as "replaced-by" (its survivor) or "replaces" (records merged into it)."""
    links = [link for link in objects_in(patient.get("link")) if link.get("type") == link_type]
    others = {reference_in(link.get("other"), "Patient") for link in links}
    return sorted(other.removeprefix("Patient/") for other in others if other.startswith("Patient/"))


def reference_in(element: object, expected: str) -> str:
    """The target of a Reference element that has not been checked yet."""
    reference = element.get("reference") if isinstance(element, dict) else None
    return target(reference, expected) if isinstance(reference, str) else ""


def objects_in(element: object) -> list[Json]:
    """The objects of an element that has not been checked yet, whether it repeats or not."""
    return [each for each in (element if isinstance(element, list) else [element]) if isinstance(each, dict)]


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
