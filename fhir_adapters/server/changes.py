"""Asking whether a chart has changed, without reading it."""

from collections.abc import Iterable
from concurrent.futures import Executor
from datetime import UTC, date, datetime
from functools import partial

from fhir_adapters.resources.paths import objects, text
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.selection import merges
from fhir_adapters.resources.types import OPTIONAL_TYPES
from fhir_adapters.server.addresses import path_of
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import AccessRefused, ServerFailed
from fhir_adapters.server.gathering import MAIN_TYPES
from fhir_adapters.server.outcomes import read_outcomes
from fhir_adapters.server.queries import is_unsupported
from fhir_adapters.server.vendors import NARROWINGS, Vendor


def has_changed(
    client: FhirClient, pool: Executor, patient_id: str, *, types: Iterable[str], since: datetime, vendor: Vendor
) -> bool:
    """Whatever is unclear counts as a change, which costs only a fetch."""
    try:
        patient = pool.submit(client.get, path_of("Patient", patient_id)).result().resource
        if patient.get("id") != patient_id or merges([patient]) or _is_newer(patient, since):
            return True
        return any(pool.map(partial(_type_changed, client, vendor, patient_id, since), types))
    except ServerFailed:
        return True


def _type_changed(client: FhirClient, vendor: Vendor, patient_id: str, since: datetime, kind: str) -> bool:
    params = {"patient": patient_id}
    if kind not in vendor.undated:  # Oracle Health takes no "gt" for a MedicationRequest
        params["_lastUpdated"] = f"ge{since.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    if kind == "Appointment":  # Oracle Health wants a date, and only those to come are of use
        params["date"] = NARROWINGS[kind].values[0].format(today=date.today())
    try:
        reply = client.get(kind, params)
    except AccessRefused:  # some servers answer 401 for a missing scope, and the Patient was just read
        return kind not in OPTIONAL_TYPES
    if reply.status == 403 and kind in OPTIONAL_TYPES:
        return False
    if reply.resource.get("resourceType") != "Bundle":
        return kind in MAIN_TYPES or not (is_unsupported(reply) and "_lastUpdated" not in str(reply.resource))
    entries = objects(reply.resource, "entry.resource")
    outcomes = [each for each in entries if each.get("resourceType") == "OperationOutcome"]
    has_more = any(link.get("relation") == "next" for link in objects(reply.resource, "link"))
    # The dates are checked again, as a server may ignore the parameter for some types.
    newer = any(_is_newer(each, since) for each in entries if each not in outcomes)
    return newer or has_more or bool(read_outcomes(outcomes).errors)


def _is_newer(resource: Json, since: datetime) -> bool:
    try:
        return datetime.fromisoformat(text(resource, "meta.lastUpdated")) > since
    except (TypeError, ValueError):  # no date, or one with no zone
        return True
