"""Which ResearchStudy is ours, on a server where another site may have a study with the same id.

The first to write a study has it under its plain id, and marks it with its site and its source. Another gets a study,
a List and subjects of its own.
"""

from dataclasses import dataclass

from fhir_adapters.resources.paths import objects, text
from fhir_adapters.resources.references import Json
from fhir_adapters.writeback import identity
from fhir_adapters.writeback.extensions import BASE, fhir_text
from fhir_adapters.writeback.statuses import Standing
from fhir_adapters.writeback.upsert import Upserts
from model.study import Study

SITE, SOURCE, MADE_FOR = (f"{BASE}/sid/{name}" for name in ("site", "source", "made-for"))


@dataclass(frozen=True, slots=True, kw_only=True)
class Writer:
    site: str = ""  # the name of the store that writes
    is_named: bool = False  # by its settings, so it takes over no other name's study
    is_standing: bool = False  # it keeps a worklist, and the study's status


@dataclass(frozen=True, slots=True)
class Place:
    key: str  # in the identifiers of the study and its List
    subject_key: str  # in those of its subjects, which name their source anyway
    found: Json


def find_place(upserts: Upserts, study: Study, writer: Writer, *, origin: str) -> Place:
    source = _source_code(origin)
    taken: list[Place] = []
    free: list[Place] = []
    keys = [(study.id, study.id), (f"{study.id}@{source}", study.id), (f"{study.id}@{writer.site}",) * 2]
    for key, subject_key in keys:
        place = Place(key, subject_key, upserts.find(identity.of_study(key)))
        if place.found and _is_ours(place.found, study, writer, source):
            return place
        (taken if place.found else free).append(place)
    shares_source = any(source in marks(place.found, SOURCE) for place in taken)
    return place if shares_source or not free else free[0]


def claimed(resource: Json, writer: Writer, *, origin: str) -> Json:
    """A one-off screen marks only a study that it makes, and only with its source."""
    if writer.is_standing:
        return marked(marked(resource, SITE, writer.site), SOURCE, _source_code(origin))
    return resource if "id" in resource else marked(resource, SOURCE, _source_code(origin))


def marks(resource: Json, system: str) -> list[str]:
    """A mark is a further identifier, which every server keeps and every validator accepts."""
    return [text(each, "value") for each in objects(resource, "identifier") if each.get("system") == system]


def marked(resource: Json, system: str, value: str) -> Json:
    if value in marks(resource, system):
        return resource
    return resource | {"identifier": [*objects(resource, "identifier"), {"system": system, "value": value}]}


def _is_ours(found: Json, study: Study, writer: Writer, source: str) -> bool:
    """The same title from the same source is the same study, as after the store was lost and set up again."""
    sites, sources = marks(found, SITE), marks(found, SOURCE)
    if writer.site in sites or not sources or not Standing.of(found).by_machine:
        return True
    same_title = text(found, "title") == (fhir_text(study.title) or study.id)
    if not sites:
        return same_title or source in sources
    return same_title and (not writer.is_standing or (source in sources and not writer.is_named))


def _source_code(origin: str) -> str:
    return identity.source_system(origin).removeprefix("urn:uuid:")
