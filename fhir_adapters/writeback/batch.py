"""The write-back of a one-off screen: to a server, or as a transaction Bundle."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from datetime import date
from typing import Protocol, TextIO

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


class People(Protocol):
    """What is remembered about a source's patients."""

    def merged_with(self, patient_id: str) -> Sequence[str]:
        """Every id of this person, the surviving one first."""

    def refused(self, ids: Collection[str]) -> Collection[str]:
        """Those of them who may not be listed now."""


class ServerBatch:
    """Nothing is written until every chart has been read, so a run that fails halfway publishes nothing."""

    def __init__(self, publisher: Publisher, studies: Sequence[Study], people: People, *, today: date) -> None:
        self._publisher = publisher
        self._studies = studies
        self._people = people
        self._today = today
        self._written = {study.id: publisher.subjects(study) for study in studies}
        self._due: dict[str, dict[str, News]] = {study.id: {} for study in studies}  # by the id that a subject is for
        self._seconds: dict[str, set[str]] = {study.id: set() for study in studies}

    def add(self, screenings: Sequence[Screening]) -> None:
        """One patient's. A person whose records were merged keeps one subject, and a status that someone set."""
        ids = self._people.merged_with(screenings[0].patient) if screenings else ()
        for screening in screenings:
            written = self._written[screening.study]
            own = [id for id in ids if id in written]
            own.sort(key=lambda id: (written[id].standing.is_machines, not written[id].listed))
            news = News(screening=replace(screening, patient=ids[0]), quotes=self._publisher.quotes)
            if news.changes_reasons(written[own[0]].resource) if own else news.makes_subject:
                self._due[screening.study][own[0] if own else ids[0]] = news
            self._seconds[screening.study].update(own[1:])

    def finish(self) -> str:
        count = 0
        for study in self._studies:
            self._publisher.publish_study(study)
            written, due = self._written[study.id], self._due[study.id]
            # Whoever has refused by now comes off the List, whether or not this screen read them.
            refused = self._people.refused({*due, *(id for id, subject in written.items() if subject.listed)})
            for id in sorted({*refused, *self._seconds[study.id]}):
                count += due.pop(id, None) is not None and id in written
                if id in written:
                    self._publisher.withdraw_subject(study, id, written[id], today=self._today, wholly=False)
            for id, news in due.items():
                self._publisher.publish_subject(study, news, made_for=id)
            count += len(due)
            self._publisher.publish_list(study)
        return f"Subjects made or updated on the FHIR server: {count:,}."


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
