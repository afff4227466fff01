"""Where charts come from: a server, its export, or files."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import date
from pathlib import Path
from typing import Protocol, Self

from fhir_adapters.files import FileSource
from fhir_adapters.privacy import PrivacySettings
from fhir_adapters.resources.paths import texts
from fhir_adapters.resources.references import Json
from fhir_adapters.server.client import LONGEST_WAIT_SECONDS
from fhir_adapters.server.cohort import Cohort, Members, has_mrn, matched_mrns
from fhir_adapters.server.export_source import ExportSource
from fhir_adapters.server.limiter import RateLimiter
from fhir_adapters.server.source import ServerSource
from fhir_adapters.settings import EhrSettings, is_url
from fhir_adapters.sighting import Fetched, Recall, recall_nothing
from model.chart import Chart
from model.errors import InputError


class ChartSource(Protocol):
    name: str

    def __enter__(self) -> Self: ...

    def __exit__(self, kind: object, error: object, traceback: object, /) -> None: ...

    def patient_ids(self) -> list[str]: ...

    def charts(self, ids: Iterable[str]) -> Iterator[Chart]:
        """A chart for each id, in order. That of an unknown id has only a gap."""

    def fetch_all(self, ids: Iterable[str], recall: Recall = recall_nothing) -> Iterator[Fetched]:
        """The same charts, each with what its reading showed about the person."""


def open_source(
    location: str,
    settings: EhrSettings,
    privacy: PrivacySettings,
    *,
    limiter: RateLimiter | None = None,
    longest_wait: float = LONGEST_WAIT_SECONDS,
    state_folder: Path | None = None,
) -> ChartSource:
    """The source at a URL, file or folder. Nothing is read until it is asked for."""
    if not is_url(location):
        return FileSource(location, privacy, mrn_system=settings.mrn_system)
    server = ServerSource(location, settings, privacy, limiter=limiter, longest_wait=longest_wait)
    return ExportSource(server, state_folder=state_folder) if settings.export else server


def members_of(source: ChartSource, cohort: Cohort, today: date, settings: EhrSettings) -> Members:
    if isinstance(source, FileSource):
        return patients_in(source, cohort, today, mrn_system=settings.mrn_system)
    if isinstance(source, ExportSource):
        if not cohort.chooses_by_search and (ids := source.patient_ids()):
            cohort = replace(cohort, ids=tuple(ids), group="")
        return source.server.resolve(cohort, today)
    assert isinstance(source, ServerSource)
    return source.resolve(cohort, today)


def patients_in(source: FileSource, cohort: Cohort, today: date, *, mrn_system: str = "") -> Members:
    """What `ServerSource.resolve` is for a server."""
    if cohort.group:
        raise InputError("A Group can be read only from a server. For files, give a list of ids or MRNs.")

    def of_type(kind: str, patient_id: str) -> list[Json]:
        return [each for each in source.records(patient_id)[0] if each["resourceType"] == kind]

    members = Members(cohort.ids or tuple(source.patient_ids()))
    if cohort.mrns:
        holders: dict[str, set[str]] = defaultdict(set)
        for each in members.ids:
            for patient in of_type("Patient", each):
                for value in texts(patient, "identifier.value"):
                    if has_mrn(patient, value, mrn_system):
                        holders[value].add(each)
        members = matched_mrns(holders[mrn] for mrn in cohort.mrns)
    ids = members.ids
    if cohort.appointment_days is not None:
        ids = tuple(
            each for each in ids if any(cohort.is_due(booked, today) for booked in of_type("Appointment", each))
        )
    if cohort.is_narrowed:
        ids = tuple(each for each in ids if cohort.keeps(of_type("Encounter", each), today))
    return Members(ids, members.warnings, source.links)
