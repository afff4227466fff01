"""The resources inside a Bundle, with references between its entries made plain."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import orjson

from fhir_adapters.files.damage import Damage
from fhir_adapters.files.pages import Matches, Page
from fhir_adapters.resources.references import Json, resource_id, subject_of, target
from fhir_adapters.resources.types import PARTS
from fhir_adapters.server.outcomes import read_outcomes

_LINK = re.compile(rb'("(?:reference|url)":)("[^"]+")')

Found = tuple[Json, bytes]  # a resource (or at least its type and subject), and its JSON if that type is read
Piece = Found | Damage | Page


def entries_of(document: object) -> list[object]:
    """A Bundle's entries. A lone resource, or an array of resources, is treated as the entries of one."""
    if isinstance(document, list):
        return [{"resource": each} for each in document]
    if isinstance(document, dict) and document.get("resourceType") == "Bundle":
        entries = document.get("entry") or []
        return entries if isinstance(entries, list) else [entries]
    return [{"resource": document}] if isinstance(document, dict) and "resourceType" in document else []


def unpack(document: object) -> Iterator[Piece]:
    return unbundle(document, lambda: entries_of(document))


def unbundle(bundle: object, entries: Callable[[], Iterable[object]]) -> Iterator[Piece]:
    """Goes through the entries twice, since a reference may point forward."""
    is_search = isinstance(bundle, dict) and bundle.get("type") == "searchset"
    keys, renamed, matches = {}, {}, Matches()
    for entry in entries():
        if isinstance(entry, dict) and (resource := _resource(entry)) and isinstance(url := entry.get("fullUrl"), str):
            kind = resource["resourceType"]
            if kind in PARTS and target(url, kind) != (key := f"{kind}/{resource['id']}"):
                keys[f'"{url}"'.encode()] = key
                if kind == "Patient":
                    renamed[target(url, kind)] = key
    renamed.pop("", None)
    for entry in entries():
        if isinstance(entry, Damage):
            yield replace(entry, subject=renamed.get(entry.subject, entry.subject))
        elif isinstance(entry, dict) and (resource := _resource(entry)):
            if is_search:
                matches.add(entry, resource)
            yield from _found(resource, keys)
        elif not isinstance(entry, dict):
            yield Damage("an entry is not an object")
        elif (broken := entry.get("resource")) is not None:  # a deletion or a reply has none
            subject = subject_of(broken) if isinstance(broken, dict) else ""
            yield Damage("an entry has no resourceType", subject=renamed.get(subject, subject))
    if is_search and isinstance(bundle, dict):
        yield matches.page(bundle)


def _resource(entry: Json) -> Json | None:
    resource = entry.get("resource")
    if not isinstance(resource, dict) or not isinstance(kind := resource.get("resourceType"), str):
        return None
    if not resource.get("id"):  # a transaction leaves it to the server
        resource["id"] = target(str(entry.get("fullUrl")), kind).partition("/")[2] or resource_id(resource)
    return resource


def _found(resource: Json, keys: dict[bytes, str]) -> Iterator[Piece]:
    if resource["resourceType"] == "Bundle":
        yield from unpack(resource)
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
        if keys:
            body = _LINK.sub(lambda link: link[1] + orjson.dumps(key) if (key := keys.get(link[2])) else link[0], body)
            resource = orjson.loads(body)
        yield resource, body
