"""The resources inside a Bundle, with references between its entries made plain."""

import re
from collections.abc import Callable, Iterable, Iterator

import orjson

from fhir_adapters.files.damage import Damage
from fhir_adapters.resources.references import Json, resource_id, subject_of, target
from fhir_adapters.resources.types import PARTS
from fhir_adapters.server.outcomes import read_outcomes

_LINK = re.compile(rb'("(?:reference|url)":)("[^"]+")')

Found = tuple[Json, bytes]  # a resource, and its JSON if it is of a type that is read


def entries_of(document: object) -> list[object]:
    """A Bundle's entries. A lone resource, or an array of resources, is treated as the entries of one."""
    if isinstance(document, list):
        return [{"resource": each} for each in document]
    if isinstance(document, dict) and document.get("resourceType") == "Bundle":
        entries = document.get("entry") or []
        return entries if isinstance(entries, list) else [entries]
    return [{"resource": document}] if isinstance(document, dict) and "resourceType" in document else []


def unbundle(entries: Callable[[], Iterable[object]]) -> Iterator[Found | Damage]:
    """Goes through the entries twice, since a reference may point forward."""
    aliases = {}
    for entry in entries():
        if isinstance(entry, dict) and (resource := _resource(entry)) and isinstance(url := entry.get("fullUrl"), str):
            kind = resource["resourceType"]
            if kind in PARTS and target(url, kind) != (key := f"{kind}/{resource['id']}"):
                aliases[f'"{url}"'.encode()] = key
    for entry in entries():
        if isinstance(entry, Damage):
            yield entry
        elif isinstance(entry, dict) and (resource := _resource(entry)):
            yield from _found(resource, aliases)
        elif not isinstance(entry, dict):
            yield Damage("an entry is not an object")
        elif (broken := entry.get("resource")) is not None:  # a deletion or a reply has none
            subject = subject_of(broken) if isinstance(broken, dict) else ""
            yield Damage("an entry has no resourceType", subject=subject)


def _resource(entry: Json) -> Json | None:
    resource = entry.get("resource")
    if not isinstance(resource, dict) or not isinstance(kind := resource.get("resourceType"), str):
        return None
    if not resource.get("id"):  # a transaction leaves it to the server
        resource["id"] = target(str(entry.get("fullUrl")), kind).partition("/")[2] or resource_id(resource)
    return resource


def _found(resource: Json, aliases: dict[bytes, str]) -> Iterator[Found | Damage]:
    if resource["resourceType"] == "Bundle":
        yield from unbundle(lambda: entries_of(resource))
    elif resource["resourceType"] == "OperationOutcome":
        if read_outcomes([resource]).withheld:
            yield Damage("a saved search says that the server withheld records")
    elif resource["resourceType"] not in PARTS:
        yield resource, b""
    else:
        try:
            body = orjson.dumps(resource)
        except orjson.JSONEncodeError:
            yield Damage("a resource is nested too deeply", resource["resourceType"], subject_of(resource))
            return
        if aliases:
            body = _LINK.sub(
                lambda link: link[1] + orjson.dumps(key) if (key := aliases.get(link[2])) else link[0], body
            )
            resource = orjson.loads(body)
        yield resource, body
