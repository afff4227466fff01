"""Writes studies, subjects and Lists to a FHIR server. Every call can be repeated, and writes only what changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from fhir_adapters.resources.paths import text, texts
from fhir_adapters.resources.references import Json
from fhir_adapters.server.addresses import base_url
from fhir_adapters.server.client import LONGEST_WAIT_SECONDS, FhirClient
from fhir_adapters.server.limiter import RateLimiter
from fhir_adapters.settings import ServerSettings, is_url
from fhir_adapters.writeback import identity, resources
from fhir_adapters.writeback.extensions import CRITERION, SCREENING, screening_extensions
from fhir_adapters.writeback.patients import Patients, patient_id
from fhir_adapters.writeback.settings import WriteSettings
from fhir_adapters.writeback.statuses import Standing, StudyStatus, SubjectStatus
from fhir_adapters.writeback.subjects import News, is_listed
from fhir_adapters.writeback.upsert import Upserts, reference_to
from model.screening import Screening
from model.study import Study

WRITTEN_TYPES = ("ResearchStudy", "ResearchSubject", "List")


class Publisher:
    def __init__(self, client: FhirClient, *, origin: str = "", is_ehr: bool = False, quotes: bool = False) -> None:
        self._upserts = Upserts(client)
        self._patients = Patients(self._upserts, origin=origin, may_stub=not is_ehr)
        self._origin = origin
        self.quotes = quotes
        self._studies: dict[str, str] = {}

    def publish_study(self, study: Study, status: StudyStatus | None = None) -> str:
        """Its reference. A ResearchStudy that the site made itself, with the same NCT id, is used as it is."""

        def change(found: Json) -> Json | None:
            standing = Standing.of(found)
            if found and not standing.by_machine:
                return None
            if standing.is_machines:
                standing = standing.proposed(status or standing.status or StudyStatus.ACTIVE)
            return resources.merged(found, resources.research_study(study, standing))

        own = identity.of_study(study.id)
        self._studies[study.id] = reference_to(self._upserts.apply(own, change, found=self._upserts.find(own)))
        return self._studies[study.id]

    def publish_subject(
        self,
        study: Study,
        screening: Screening,
        *,
        decision: SubjectStatus | None = None,
        anew: bool = False,
        undecided: bool = False,
        reference: str = "",
    ) -> str:
        """The subject's reference, or "" if there is none: one is made only for a candidate or a decision.

        `decision` is the worklist's status. `anew` says that staff have just chosen it, so that it replaces the
        server's, and `undecided` that they took theirs back.
        """
        news = News(screening=screening, decision=decision, anew=anew, undecided=undecided, quotes=self.quotes)
        own = identity.of_subject(study.id, screening.patient, origin=self._origin)
        found = self._upserts.find(own, reference=reference)
        if not found and not news.makes_subject:
            return ""
        study_reference = self._study(study)
        individual = found.get("individual") or self._patients.individual(screening)

        def change(subject: Json) -> Json | None:
            standing = news.standing(subject)
            if news.changes_reasons(subject):
                link = partial(self._patients.link, individual)
                reasons = screening_extensions(screening, link=link, quotes=self.quotes)
            elif standing != Standing.of(subject):
                reasons = [each for each in subject["extension"] if each.get("url") in (SCREENING, CRITERION)]
            else:
                return None
            ours = resources.research_subject(
                own, study=study_reference, individual=individual, standing=standing, reasons=reasons
            )
            return resources.merged(subject, ours)

        found = found or next(iter(self._subjects(study, individual=individual["reference"])), {})  # the site's own
        return reference_to(self._upserts.apply(own, change, found=found))

    def publish_list(self, study: Study) -> None:
        listed = {reference_to(subject) for subject in self._subjects(study) if is_listed(subject)}

        def change(found: Json) -> Json | None:
            if found and set(texts(found, "entry.item.reference")) == listed:
                return None
            kept = {name: value for name, value in found.items() if name not in ("entry", "emptyReason")}
            return resources.merged(kept, resources.candidate_list(study, listed))

        own = identity.of_list(study.id)
        self._upserts.apply(own, change, found=self._upserts.find(own))

    def subjects(self, study: Study) -> dict[str, Json]:
        """The subjects that we have written for this source's patients, by patient id."""
        named = ((patient_id(subject.get("individual", {})), subject) for subject in self._subjects(study))
        return {
            p: subject for p, subject in named if identity.of_subject(study.id, p, origin=self._origin).is_on(subject)
        }

    def read_statuses(self, study: Study) -> dict[str, SubjectStatus]:
        """The statuses that people have changed on the server, by patient id."""
        standings = {patient: Standing.of(subject) for patient, subject in self.subjects(study).items()}
        known = set(SubjectStatus)
        return {p: SubjectStatus(s.status) for p, s in standings.items() if s.changed_on_server and s.status in known}

    def _study(self, study: Study) -> str:
        return self._studies.get(study.id) or self.publish_study(study)

    def _subjects(self, study: Study, **more: str) -> list[Json]:
        """A server may ignore a search parameter, so each is checked."""
        reference = self._studies.get(study.id) or reference_to(self._upserts.find(identity.of_study(study.id)))
        wanted = {"study": reference, **more}
        found = self._upserts.search("ResearchSubject", wanted) if reference else ()
        return [s for s in found if all(f"/{text(s, f'{n}.reference')}".endswith(f"/{v}") for n, v in wanted.items())]


@contextmanager
def open_publisher(
    target: str,
    write: WriteSettings,
    ehr: ServerSettings,
    *,
    source: str,
    limiter: RateLimiter | None = None,
    longest_wait: float = LONGEST_WAIT_SECONDS,
) -> Iterator[Publisher]:
    """A publisher to the server at `target`, for charts from `source` (a URL or a path)."""
    home = ehr.url or (source if is_url(source) else "")
    is_ehr = bool(home) and base_url(home) == base_url(target)
    origin = "" if is_url(source) and base_url(source) == base_url(target) else source
    settings = sign_in_settings(target, write, ehr.for_server(home) if home else ServerSettings())
    writes = (*WRITTEN_TYPES, "Patient") if origin and not is_ehr else WRITTEN_TYPES
    with FhirClient(target, settings, writes=writes, limiter=limiter, longest_wait=longest_wait) as client:
        yield Publisher(client, origin=origin, is_ehr=is_ehr, quotes=write.quotes)


def sign_in_settings(target: str, write: WriteSettings, ehr: ServerSettings) -> ServerSettings:
    """The EHR's credentials serve only for writing to the EHR itself, and only if writing has none of its own."""
    is_ehr = bool(ehr.url) and base_url(ehr.url) == base_url(target)
    return ehr if is_ehr and not write.for_server(target).has_credentials else write
