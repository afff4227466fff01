"""What one reading of a source showed about a person: which records are theirs, and why they may not be screened.

A chart says only that someone is withheld now. A sighting also says which record showed it and which records were
read, so that whoever remembers a refusal can tell one that was lifted from one that could not be seen this time.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime
from enum import StrEnum
from itertools import islice
from typing import NamedTuple

from fhir_adapters.privacy import OPTED_OUT, PrivacySettings, comparable, is_restricted, reason_to_withhold
from fhir_adapters.resources.patient import read_patient
from fhir_adapters.resources.references import Json, objects_in, reference_in, resource_id, subject_of
from fhir_adapters.resources.selection import latest_versions
from model.chart import Chart, Gap, Patient

DECEASED = "Deceased"
_RECORDS_NAMED = 20  # of one person's; while any other still restricts, the next reading names it


class Link(NamedTuple):
    """One entry of `Patient.link`."""

    patient: str
    type: str
    other: str

    @property
    def merge(self) -> tuple[str, str] | None:
        """(retired id, surviving id). `refer` and `seealso` leave both records in use."""
        return {"replaced-by": (self.patient, self.other), "replaces": (self.other, self.patient)}.get(self.type)


class Shown(StrEnum):
    """What kind of record shows a ground."""

    LIST = "list"  # an entry of the site's opt-out list
    CONSENT = "consent"
    LABEL = "label"
    DEATH = "death"


@dataclass(frozen=True, slots=True, repr=False)
class Ground:
    """One reason why a person may not be screened."""

    kind: Shown
    patient: str  # the id that the record is filed under
    record: str  # "Consent/1", or the identifier that is on the list; empty if the record has no id
    reason: str
    since: date | None = None  # of a death


@dataclass(frozen=True, slots=True, repr=False)
class Sighting:
    patients: tuple[Patient, ...] = ()  # each Patient resource that was read
    links: tuple[Link, ...] = ()  # all that those state
    grounds: tuple[Ground, ...] = ()
    records: frozenset[str] = frozenset()  # each "Type/id" that was read, or that the server says it has deleted
    searched: frozenset[Shown] = frozenset()  # the kinds of ground that were looked for with nothing missed


@dataclass(frozen=True, slots=True, repr=False)
class Known:
    """What earlier readings tell a server to look for, since its searches may not lead there again."""

    related: tuple[str, ...] = ()  # other ids of this person
    records: tuple[str, ...] = ()  # each "Type/id" that showed a ground
    offers_consents: bool = False  # so a refused search for them is a lost scope, and not a server that has none


NOTHING_KNOWN = Known()
Recall = Callable[[str], Known]  # by patient id


def recall_nothing(_: str) -> Known:
    return NOTHING_KNOWN


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Fetched:
    patient_id: str
    chart: Chart
    has_chart: bool = True  # False if only the person's refusals were checked, and the chart is a bare one
    labels_checked: bool = True
    watermark: datetime | None = None  # for `changed_since`
    sighting: Sighting = Sighting()
    lost: tuple[Gap, ...] = ()  # the gaps that the source left, as opposed to those of a record or a setting
    types_refused: frozenset[str] = frozenset()  # optional types, which leave no gap
    gone: bool = False  # the server has no such patient
    passing_failure: bool = False  # a gap came from the server failing, so another try may do better
    problem: str = ""  # why not even the Patient could be read, if it is not gone
    consents_lost: bool = False  # the source has Consents, and this person's could not be read

    def without_chart(self) -> "Fetched":
        return replace(self, chart=Chart(Patient(self.patient_id)), has_chart=False)


def on_the_list(patient_id: str, identifier: str) -> Ground:
    return Ground(Shown.LIST, patient_id, comparable(identifier), OPTED_OUT)


def links_in(patients: Iterable[Json], *, base: str = "") -> set[Link]:
    """A `refer` or `seealso` with another server's address names nobody here, whatever the id."""
    links = set()
    for patient in patients:
        for link in objects_in(patient.get("link")):
            kind, _, other = reference_in(link.get("other"), "Patient").partition("/")
            found = Link(resource_id(patient), str(link.get("type")), other)
            if kind == "Patient" and other != found.patient:
                address = str(link["other"].get("reference"))
                if found.merge or "://" not in address or (base and address.startswith(f"{base}/")):
                    links.add(found)
    return links


def related_ids(patient_id: str, links: Collection[Link]) -> list[str]:
    """This id, then every other that links lead to, in either direction."""
    ids = [patient_id]
    for known in ids:  # grows as it goes
        ids += sorted({end for link in links if known in link[::2] for end in link[::2]}.difference(ids))
    return ids


def sight(
    patient_id: str,
    resources: Iterable[Json],
    privacy: PrivacySettings,
    *,
    searched: Iterable[Shown],
    deleted: Iterable[str] = (),
    base: str = "",
    mrn_system: str = "",
) -> Sighting:
    """Of the resources of one person's linked records. Any that are about somebody else only count as read."""
    latest = latest_versions(resources)
    patients = {key.removeprefix("Patient/"): each for key, each in latest.items() if key.startswith("Patient/")}
    links = links_in(patients.values(), base=base)
    ids = related_ids(patient_id, links)
    read = {id: read_patient(id, patient, mrn_system)[0] for id, patient in patients.items()}
    grounds = [
        *_in_the_list(ids, patients, privacy),
        *islice(_in_records(ids, latest, privacy), _RECORDS_NAMED),
        *(_death(read[id]) for id in ids if id in read and read[id].deceased),
    ]
    unread = "Consent/" if privacy.consent == "ignore" else "/"  # what is not looked at lifts nothing
    return Sighting(
        patients=tuple(read.values()),
        links=tuple(sorted(links)),
        grounds=tuple(grounds),
        records=frozenset(key for key in (*latest, *deleted) if not key.startswith(unread)),
        searched=frozenset(each for each in searched if each != Shown.CONSENT or privacy.consent != "ignore"),
    )


def _death(patient: Patient) -> Ground:
    since = patient.died.earliest if patient.died else None
    return Ground(Shown.DEATH, patient.id, f"Patient/{patient.id}", DECEASED, since)


def _in_the_list(ids: Iterable[str], patients: Mapping[str, Json], privacy: PrivacySettings) -> Iterator[Ground]:
    for id in ids:
        values = (str(each.get("value", "")) for each in objects_in(patients.get(id, {}).get("identifier")))
        yield from (on_the_list(id, each) for each in {id, *values} if privacy.lists([each]))


def _in_records(ids: list[str], resources: Mapping[str, Json], privacy: PrivacySettings) -> Iterator[Ground]:
    """Consents come first. Each record is judged alone only to find which of them it is that withholds."""
    suspects = {}
    for key, resource in resources.items():
        if key.startswith("Consent/") or is_restricted(resource, privacy):
            kind, _, owner = subject_of(resource).partition("/")
            if kind != "Patient" or owner in ids:
                unnamed = {name: value for name, value in resource.items() if name != "identifier"}  # not the list
                suspects[key] = (owner if kind == "Patient" else ids[0]), unnamed
    if not reason_to_withhold((), {key: resource for key, (_, resource) in suspects.items()}, privacy):
        return
    for key in sorted(suspects, key=lambda key: not key.startswith("Consent/")):
        owner, resource = suspects[key]
        if reason := reason_to_withhold((), {key: resource}, privacy):
            kind = Shown.CONSENT if key.startswith("Consent/") else Shown.LABEL
            yield Ground(kind, owner, key if resource.get("id") else "", reason)
