"""Finding a cohort's members on a server. A list that cannot be read whole is an error, never a shorter list."""

import re
from collections.abc import Sequence
from concurrent.futures import Executor
from dataclasses import replace
from datetime import date, timedelta
from functools import partial
from itertools import chain

from fhir_adapters.resources.paths import objects, text
from fhir_adapters.resources.problems import Unreadable
from fhir_adapters.resources.references import (
    Json,
    linked_patients,
    may_be_about,
    reference_in,
    resource_id,
    subject_of,
)
from fhir_adapters.resources.times import read_date
from fhir_adapters.server.addresses import path_of
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.cohort import Cohort, Members, has_mrn, matched_mrns
from fhir_adapters.server.errors import RequestRefused, ServerFailed, UnusableReply
from fhir_adapters.server.search import Params
from fhir_adapters.settings import EhrSettings
from fhir_adapters.sighting import links_in
from model.errors import TrialsieveError

_OTHER_WAYS = "Give a list of patients or MRNs, or set ehr.group to a Group that the EHR team has made."


def find_members(client: FhirClient, settings: EhrSettings, pool: Executor, *, cohort: Cohort, today: date) -> Members:
    if cohort.ids:
        members = Members(cohort.ids)
    elif cohort.mrns:
        holders = list(pool.map(partial(_with_mrn, client, settings.mrn_system), cohort.mrns))
        members = matched_mrns({_surviving_id(patient) for patient in patients} for patients in holders)
        members = replace(members, links=frozenset(links_in(chain(*holders), base=client.url)))
    elif cohort.appointment_days is not None:
        members = _with_appointments(client, settings, pool, cohort=cohort, today=today)
    elif group := cohort.group or settings.group:
        members = _in_group(client, group, today)
    else:
        members = _everyone(client)
    if not cohort.is_narrowed:
        return members
    kept = list(pool.map(partial(_is_kept, client, cohort, today), members.ids))
    unclear = (
        [f"The visits of {kept.count(None):,} patients could not be read, so they stay in."] if None in kept else []
    )
    ids = tuple(each for each, keep in zip(members.ids, kept, strict=True) if keep is not False)
    return Members(ids, (*members.warnings, *unclear), members.links)


def _whole(client: FhirClient, kind: str, params: Params) -> Sequence[Json]:
    found = client.search(kind, params)
    if found.gaps:
        raise TrialsieveError(f"The cohort cannot be listed whole: {found.gaps[0]}. {_OTHER_WAYS}")
    return found.resources


def _everyone(client: FhirClient) -> Members:
    try:
        patients = _whole(client, "Patient", {})
    except RequestRefused as refused:
        if refused.reply.status == 404:
            raise
        advice = "Check the token and its scopes. " if refused.reply.status == 403 else ""
        raise TrialsieveError(
            f"{client.url} refused to list its patients ({refused.reply.problem}). {advice}{_OTHER_WAYS}"
        ) from None
    ids = {resource_id(patient) for patient in patients}
    retired = {resource_id(each) for each in patients if ids.intersection(linked_patients(each, "replaced-by"))}
    retired.update(other for each in patients for other in linked_patients(each, "replaces"))
    return Members(tuple(sorted(ids - retired)), links=frozenset(links_in(patients, base=client.url)))


def _with_mrn(client: FhirClient, system: str, mrn: str) -> list[Json]:
    token = "|".join(re.sub(r"([\\,|$])", r"\\\1", part) for part in (system, mrn) if part)
    try:
        patients = _whole(client, "Patient", {"identifier": token})
    except RequestRefused as refused:
        raise TrialsieveError(
            f"{client.url} refused to look up an MRN ({refused.reply.problem}). "
            "Ask the EHR team for the MRN's identifier system, and set mrn_system to it."
        ) from None
    return [patient for patient in patients if has_mrn(patient, mrn, system)]


def _surviving_id(patient: Json) -> str:
    return next(iter(linked_patients(patient, "replaced-by")), resource_id(patient))


def _in_group(client: FhirClient, group: str, today: date) -> Members:
    reply = client.get(path_of("Group", group.removeprefix("Group/")))
    if not reply.ok:
        raise TrialsieveError(
            f"{client.url} did not send Group {group} ({reply.problem}). Check its id. "
            "If the server only exports its Groups, set ehr.export to true."
        )
    if reply.resource.get("resourceType") != "Group":
        raise UnusableReply
    current = [member for member in objects(reply.resource, "member") if _is_current(member, today)]
    named = [reference_in(member.get("entity"), "Patient") for member in current]
    ids = [each.removeprefix("Patient/") for each in named if each.startswith("Patient/")]
    others = len(named) - len(ids)
    warnings = [f"{others:,} members of the Group are not references to patients, and are left out."] if others else []
    return Members(tuple(dict.fromkeys(ids)), tuple(warnings if named else ["The Group lists no current members."]))


def _is_current(member: Json, today: date) -> bool:
    try:
        start, end = (read_date(text(member, f"period.{bound}")) for bound in ("start", "end"))
    except Unreadable:
        start = end = None
    return not (member.get("inactive") or (start and start.earliest > today) or (end and end.latest < today))


def _with_appointments(
    client: FhirClient, settings: EhrSettings, pool: Executor, *, cohort: Cohort, today: date
) -> Members:
    # A day wider on each side, since an appointment's own date is in the site's time zone.
    first, last = today - timedelta(days=1), cohort.last_appointment_day(today) + timedelta(days=2)
    window = {"date": [f"ge{first}T00:00:00Z", f"lt{last}T00:00:00Z"]}
    try:
        appointments = _whole(client, "Appointment", window)
    except RequestRefused as refused:
        if not settings.group:
            raise TrialsieveError(
                f"{client.url} refused to list appointments ({refused.reply.problem}). Some servers list them only "
                "for a named patient: set ehr.group, and each member's will be checked."
            ) from None
        patients = _in_group(client, settings.group, today).ids
        found = pool.map(lambda patient: _whole(client, "Appointment", {**window, "patient": patient}), patients)
        appointments = [appointment for own in found for appointment in own]
    subjects = {subject_of(appointment) for appointment in appointments if cohort.is_due(appointment, today)}
    return Members(tuple(sorted(each.removeprefix("Patient/") for each in subjects if each.startswith("Patient/"))))


def _is_kept(client: FhirClient, cohort: Cohort, today: date, patient_id: str) -> bool | None:
    """None if it cannot be told. The server's filter only saves pages: what it sends is checked here."""
    recent = {} if cohort.admitted else {"date": f"ge{cohort.first_seen_day(today) - timedelta(days=1)}T00:00:00Z"}
    try:
        try:
            found = client.search("Encounter", {"patient": patient_id, **recent})
        except RequestRefused:
            found = client.search("Encounter", {"patient": patient_id})
    except (RequestRefused, ServerFailed):
        return None
    own = [encounter for encounter in found.resources if may_be_about(encounter, [patient_id])]
    return cohort.keeps(own, today) or (None if found.gaps else False)
