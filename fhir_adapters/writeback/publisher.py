"""Writes studies, subjects and Lists to a FHIR server. Every call can be repeated, and writes only what changed."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import date
from functools import partial
from urllib.parse import quote, unquote

from fhir_adapters.resources.paths import text, texts
from fhir_adapters.resources.references import Json
from fhir_adapters.server.addresses import base_url
from fhir_adapters.server.client import LONGEST_WAIT_SECONDS, FhirClient
from fhir_adapters.server.limiter import RateLimiter
from fhir_adapters.settings import ServerSettings, is_url
from fhir_adapters.writeback import identity, resources
from fhir_adapters.writeback.extensions import CRITERION, SCREENING, screening_extensions
from fhir_adapters.writeback.patients import Patients, patient_id
from fhir_adapters.writeback.places import MADE_FOR, Place, Writer, claimed, find_place, marked, marks
from fhir_adapters.writeback.settings import WriteSettings
from fhir_adapters.writeback.statuses import Standing, StudyStatus, SubjectStatus
from fhir_adapters.writeback.subjects import News, Published
from fhir_adapters.writeback.upsert import Upserts, reference_to
from model.screening import Outcome, Screening
from model.study import Study

WRITTEN_TYPES = ("ResearchStudy", "ResearchSubject", "List")


class Publisher:
    def __init__(
        self, client: FhirClient, writer: Writer, *, origin: str = "", is_ehr: bool = False, quotes: bool = False
    ) -> None:
        self._upserts = Upserts(client)
        self._patients = Patients(self._upserts, origin=origin, may_stub=not is_ehr)
        self._writer = writer
        self._origin = origin
        self.quotes = quotes
        self._places: dict[str, Place] = {}

    def publish_study(self, study: Study, status: StudyStatus | None = None) -> str:
        """Its reference. A ResearchStudy that the site made itself, with the same NCT id, is used as it is."""
        place = self._place(study)
        own = identity.of_study(place.key)

        def change(found: Json) -> Json | None:
            standing = Standing.of(found)
            if found and not standing.by_machine:
                return None
            if standing.is_machines:
                wanted = status or standing.status or StudyStatus.ACTIVE
                standing = standing.proposed(StudyStatus.of_screened(study) if wanted == StudyStatus.ACTIVE else wanted)
            ours = resources.merged(found, resources.research_study(own, study, standing))
            return claimed(ours, self._writer, origin=self._origin)

        self._places[study.id] = replace(place, found=self._upserts.apply(own, change, found=place.found))
        return reference_to(self._places[study.id].found)

    def publish_subject(self, study: Study, news: News, *, made_for: str = "", reference: str = "") -> Published:
        """A subject is made only for a candidate or a decision.

        `made_for` is the id of a record that was merged into the patient's, if their subject began as that record's.
        """
        news, screening = replace(news, quotes=self.quotes), news.screening
        made_for = made_for or screening.patient
        own = identity.of_subject(self._place(study).subject_key, made_for, origin=self._origin)
        found = self._upserts.find(own, reference=reference)
        if not found and not news.makes_subject:
            return Published()
        study_reference = reference_to(self._place(study).found) or self.publish_study(study)
        individual = self._patients.individual(screening, found.get("individual", {}))

        def change(subject: Json) -> Json | None:
            standing = news.standing(subject)
            is_in_place = _refers(subject, study=study_reference, individual=individual["reference"])
            if news.changes_reasons(subject):
                link = partial(self._patients.link, individual)
                reasons = screening_extensions(screening, link=link, quotes=self.quotes)
            elif standing != Standing.of(subject) or not is_in_place or not own.is_on(subject):
                reasons = [each for each in subject["extension"] if each.get("url") in (SCREENING, CRITERION)]
            else:
                return None
            ours = resources.research_subject(
                own, study=study_reference, individual=individual, standing=standing, reasons=reasons
            )
            ours = resources.merged(subject, ours)
            return ours if made_for == screening.patient else marked(ours, MADE_FOR, quote(made_for, safe=""))

        if not found:  # the site may have registered them itself
            theirs = self._subjects(study, individual=individual["reference"])
            found = next((each for each in theirs if not marks(each, MADE_FOR)), {})
        return Published(self._upserts.apply(own, change, found=found))

    def withdraw_subject(self, study: Study, made_for: str, subject: Published, *, today: date, wholly: bool) -> None:
        """Takes it off the List and leaves no word of why. Unless `wholly`, a status that a person set stays."""
        own = identity.of_subject(self._place(study).subject_key, made_for, origin=self._origin)
        news = News(screening=Screening(made_for, study.id, today, Outcome.SUPPRESSED, 0.0))
        withdrawn = Standing(SubjectStatus.WITHDRAWN, by_machine=SubjectStatus.WITHDRAWN)

        def change(found: Json) -> Json | None:
            standing = withdrawn if wholly else news.standing(found)
            if not found or (standing == Standing.of(found) and not news.changes_reasons(found)):
                return None
            reasons = screening_extensions(news.screening, link=lambda _: {}, quotes=False)
            links = {"study": text(found, "study.reference"), "individual": found["individual"]}
            return resources.merged(found, resources.research_subject(own, **links, standing=standing, reasons=reasons))

        self._upserts.apply(own, change, found=subject.resource)

    def publish_list(self, study: Study) -> None:
        listed = {reference_to(subject) for subject in self._subjects(study) if Published(subject).listed}
        own = identity.of_list(self._place(study).key)

        def change(found: Json) -> Json | None:
            if found and set(texts(found, "entry.item.reference")) == listed:
                return None
            kept = {name: value for name, value in found.items() if name not in ("entry", "emptyReason")}
            return resources.merged(kept, resources.candidate_list(own, study, listed))

        self._upserts.apply(own, change, found=self._upserts.find(own))

    def subjects(self, study: Study) -> dict[str, Published]:
        """The subjects that we have written for this source's patients, by the id that each was made for."""
        key, found = self._place(study).subject_key, {}
        for subject in self._subjects(study):
            for id in (*map(unquote, marks(subject, MADE_FOR)), patient_id(subject.get("individual", {}))):
                if identity.of_subject(key, id, origin=self._origin).is_on(subject):
                    found[id] = Published(subject)
                    break
        return found

    def _place(self, study: Study) -> Place:
        if study.id not in self._places:
            self._places[study.id] = find_place(self._upserts, study, self._writer, origin=self._origin)
        return self._places[study.id]

    def _subjects(self, study: Study, **more: str) -> list[Json]:
        """A server may ignore a search parameter, so each is checked."""
        reference = reference_to(self._place(study).found)
        wanted = {"study": reference, **more}
        found = self._upserts.search("ResearchSubject", wanted) if reference else ()
        return [subject for subject in found if _refers(subject, **wanted)]


def _refers(subject: Json, **references: str) -> bool:
    return all(f"/{text(subject, f'{name}.reference')}".endswith(f"/{value}") for name, value in references.items())


@contextmanager
def open_publisher(
    target: str,
    write: WriteSettings,
    ehr: ServerSettings,
    *,
    source: str,
    addresses: Sequence[str] = (),
    writer: Writer | None = None,
    limiter: RateLimiter | None = None,
    longest_wait: float = LONGEST_WAIT_SECONDS,
) -> Iterator[Publisher]:
    """A publisher to the server at `target`, for charts from the source of this name.

    A source that has moved has other `addresses` than its name, the present one first.
    """
    urls = [base_url(each) for each in (*addresses, source) if is_url(each)]
    home = ehr.url or next(iter(urls), "")
    is_ehr = bool(home) and base_url(home) == base_url(target)
    origin = "" if base_url(target) in urls else source
    settings = sign_in_settings(target, write, ehr.for_server(home) if home else ServerSettings())
    writes = (*WRITTEN_TYPES, "Patient") if origin and not is_ehr else WRITTEN_TYPES
    with FhirClient(target, settings, writes=writes, limiter=limiter, longest_wait=longest_wait) as client:
        yield Publisher(client, writer or Writer(), origin=origin, is_ehr=is_ehr, quotes=write.quotes)


def sign_in_settings(target: str, write: WriteSettings, ehr: ServerSettings) -> ServerSettings:
    """The EHR's credentials serve only for writing to the EHR itself, and only if writing has none of its own."""
    is_ehr = bool(ehr.url) and base_url(ehr.url) == base_url(target)
    return ehr if is_ehr and not write.for_server(target).has_credentials else write
