"""The resources that we write, built and validated with fhir.resources."""

from collections.abc import Iterable

import orjson
from pydantic import ValidationError

from fhir_adapters.resources.paths import objects
from fhir_adapters.resources.references import Json
from fhir_adapters.writeback.extensions import BASE, fhir_text
from fhir_adapters.writeback.identity import Identity
from fhir_adapters.writeback.statuses import Standing
from model.errors import TrialsieveError
from model.study import Study


def research_study(own: Identity, study: Study, standing: Standing) -> Json:
    return _built(
        own,
        extension=standing.extensions(),
        status=standing.status,
        title=fhir_text(study.title) or study.id,
        condition=[{"text": words} for words in map(fhir_text, study.conditions) if words],
    )


def research_subject(own: Identity, *, study: str, individual: Json, standing: Standing, reasons: list[Json]) -> Json:
    extensions = [*standing.extensions(), *reasons]
    return _built(own, extension=extensions, status=standing.status, study={"reference": study}, individual=individual)


def candidate_list(own: Identity, study: Study, subjects: Iterable[str]) -> Json:
    return _built(
        own,
        status="current",
        mode="working",
        title=fhir_text(f"Candidates for {study.id}"),
        entry=[{"item": {"reference": subject}} for subject in sorted(subjects)],
    )


def patient_stub(own: Identity) -> Json:
    """Only what a server needs for a reference to resolve: no name, date of birth or MRN."""
    return _built(own)


def merged(existing: Json, ours: Json) -> Json:
    """Our elements over the server's resource. Whatever others have added to it stays."""
    foreign = [each for each in objects(existing, "extension") if not str(each.get("url")).startswith(BASE)]
    identifiers = objects(existing, "identifier")
    known = {(each.get("system"), each.get("value")) for each in identifiers}
    identifiers += [each for each in ours["identifier"] if (each["system"], each["value"]) not in known]
    resource = existing | ours | {"identifier": identifiers, "extension": foreign + ours.get("extension", [])}
    return {name: value for name, value in resource.items() if value != []}


def _built(own: Identity, **elements: object) -> Json:
    from fhir.resources.R4B import get_fhir_model_class  # slow to import, and most runs write nothing

    given = {name: value for name, value in elements.items() if value}
    try:
        resource = get_fhir_model_class(own.resource_type)(identifier=[own.identifier], **given)
    except ValidationError as error:  # its own message repeats the values
        places = ", ".join(".".join(map(str, problem["loc"])) for problem in error.errors())
        raise TrialsieveError(
            f"A {own.resource_type} would not be valid FHIR ({places}). Please report this."
        ) from None
    return orjson.loads(resource.model_dump_json())
