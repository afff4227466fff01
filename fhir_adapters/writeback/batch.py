"""A one-off screen's candidates as a transaction Bundle."""

from collections.abc import Iterable, Sequence
from typing import TextIO

import orjson

from fhir_adapters.resources.references import Json
from fhir_adapters.writeback import identity, resources
from fhir_adapters.writeback.extensions import screening_extensions
from fhir_adapters.writeback.identity import Identity
from fhir_adapters.writeback.statuses import Standing, StudyStatus
from fhir_adapters.writeback.subjects import News
from model.screening import Screening
from model.study import Study


class BundleBatch:
    """For the server that the charts came from. Its creates are conditional, so it overwrites no subject there."""

    def __init__(self, file: TextIO, studies: Sequence[Study], *, quotes: bool) -> None:
        self._file = file
        self._studies = studies
        self._quotes = quotes
        self._candidates: dict[str, dict[str, Screening]] = {study.id: {} for study in studies}

    def add(self, screenings: Iterable[Screening]) -> None:
        for screening in screenings:
            if News(screening=screening).makes_subject:
                self._candidates[screening.study][screening.patient] = screening

    def finish(self) -> str:
        entries = [entry for study in self._studies for entry in self._entries(study)]
        bundle = {"resourceType": "Bundle", "type": "transaction", "entry": entries}
        self._file.write(orjson.dumps(bundle, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE).decode())
        return f"Subjects in the Bundle: {sum(map(len, self._candidates.values())):,}."

    def _entries(self, study: Study) -> list[Json]:
        standing = Standing().proposed(StudyStatus.of_screened(study))
        own = identity.of_study(study.id)
        first = _create(own, resources.research_study(own, study, standing))
        subjects = [self._subject(screening, first["fullUrl"]) for screening in self._candidates[study.id].values()]
        own = identity.of_list(study.id)
        listing = _create(own, resources.candidate_list(own, study, (subject["fullUrl"] for subject in subjects)))
        return [first, *subjects, listing | {"request": {"method": "PUT", "url": f"List?{own.query}"}}]

    def _subject(self, screening: Screening, study: str) -> Json:
        own = identity.of_subject(screening.study, screening.patient, origin="")
        subject = resources.research_subject(
            own,
            study=study,
            individual={"reference": f"Patient/{screening.patient}"},
            standing=News(screening=screening).standing({}),
            reasons=screening_extensions(screening, link=lambda record: {"reference": record}, quotes=self._quotes),
        )
        return _create(own, subject)


def _create(own: Identity, resource: Json) -> Json:
    request = {"method": "POST", "url": own.resource_type, "ifNoneExist": own.query}
    return {"fullUrl": f"urn:uuid:{own.derived_id}", "resource": resource, "request": request}
