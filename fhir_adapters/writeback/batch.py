"""The write-back of a one-off screen: to a server, or as a transaction Bundle."""

from collections.abc import Iterable, Sequence
from typing import TextIO

import orjson

from fhir_adapters.resources.references import Json
from fhir_adapters.writeback import identity, resources
from fhir_adapters.writeback.extensions import screening_extensions
from fhir_adapters.writeback.identity import Identity
from fhir_adapters.writeback.publisher import Publisher
from fhir_adapters.writeback.statuses import Standing, StudyStatus
from fhir_adapters.writeback.subjects import News
from model.screening import Screening
from model.study import Study


class ServerBatch:
    """Nothing is written until every chart has been read, so a run that fails halfway publishes nothing."""

    def __init__(self, publisher: Publisher, studies: Sequence[Study]) -> None:
        self._publisher = publisher
        self._studies = studies
        self._written = {study.id: publisher.subjects(study) for study in studies}
        self._due: dict[str, list[Screening]] = {study.id: [] for study in studies}

    def add(self, screenings: Iterable[Screening]) -> None:
        for screening in screenings:
            news = News(screening=screening, quotes=self._publisher.quotes)
            subject = self._written[screening.study].get(screening.patient)
            if news.changes_reasons(subject) if subject else news.makes_subject:
                self._due[screening.study].append(screening)

    def finish(self) -> str:
        for study in self._studies:
            self._publisher.publish_study(study)
            for screening in self._due[study.id]:
                self._publisher.publish_subject(study, screening)
            self._publisher.publish_list(study)
        return f"Subjects made or updated on the FHIR server: {sum(map(len, self._due.values())):,}."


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
        standing = Standing().proposed(StudyStatus.ACTIVE)
        first = _create(identity.of_study(study.id), resources.research_study(study, standing))
        subjects = [self._subject(screening, first["fullUrl"]) for screening in self._candidates[study.id].values()]
        own = identity.of_list(study.id)
        listing = _create(own, resources.candidate_list(study, (subject["fullUrl"] for subject in subjects)))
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
