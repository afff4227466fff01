"""Which of the resources handed in are this patient's, each at its latest version."""

from collections.abc import Iterable, Mapping
from datetime import datetime

from fhir_adapters.resources.references import Json, canonical, linked_patients, objects_in, resource_id
from fhir_adapters.resources.types import PARTS


def latest_versions(resources: Iterable[Json]) -> dict[str, Json]:
    """The resources of the types that are read, by "Type/id" and in that order."""
    latest: dict[str, Json] = {}
    for resource in resources:
        kind = resource.get("resourceType")
        if isinstance(kind, str) and kind in PARTS:
            key = f"{kind}/{resource_id(resource)}"
            latest[key] = max(latest[key], resource, key=_recency) if key in latest else resource
    return {key: latest[key] for key in sorted(latest)}


def _recency(resource: Json) -> tuple[int, float, bool, bytes]:
    """Between undated copies a retraction wins, and then the content decides, so that their order never does."""
    meta = next(iter(objects_in(resource.get("meta"))), {})
    version = str(meta.get("versionId"))
    try:
        updated = datetime.fromisoformat(str(meta.get("lastUpdated"))).timestamp()
    except (ValueError, OverflowError):
        updated = 0.0
    content = canonical(resource)
    return int(version[:18]) if version.isdecimal() else 0, updated, b'"entered-in-error"' in content, content


def merges(patients: Iterable[Json]) -> set[tuple[str, str]]:
    """Each (retired id, surviving id) that these Patients state, from either side."""
    pairs = set()
    for patient in patients:
        id = resource_id(patient)
        pairs |= {(id, survivor) for survivor in linked_patients(patient, "replaced-by")}
        pairs |= {(retired, id) for retired in linked_patients(patient, "replaces")}
    return pairs


def same_person(id: str, patients: Iterable[Json]) -> list[str]:
    """Every id of one person, the surviving one first, as these Patients tell it."""
    return merged_ids(merges(patients)).get(id, [id])


def merged_ids(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """`same_person` for every id that took part in one of these merges."""
    survivors = dict(sorted(pairs))
    people: dict[str, list[str]] = {}
    for id in survivors:
        survivor = _surviving(id, survivors)
        people[id] = people.setdefault(survivor, [survivor])
        if id != survivor:
            people[id].append(id)
    return people


def _surviving(id: str, survivors: Mapping[str, str]) -> str:
    places = {id: 0}
    while (id := survivors.get(id, id)) not in places:
        places[id] = len(places)
    return min(list(places)[places[id] :])  # the end of the chain, or one fixed id of a loop
