"""A file or a folder as a source of charts."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import orjson

from fhir_adapters.files.damage import Damage, salvage
from fhir_adapters.files.folder import digest_of
from fhir_adapters.files.reader import BROKEN_LINE
from fhir_adapters.files.sorting import ANYONE, SortedFiles
from fhir_adapters.privacy import DEFAULT_PRIVACY, PrivacySettings
from fhir_adapters.resources.chart import build_chart
from fhir_adapters.resources.documents import renditions
from fhir_adapters.resources.medications import medications_wanted
from fhir_adapters.resources.references import Json, binary_id
from fhir_adapters.resources.types import PARTS
from fhir_adapters.sighting import Fetched, Link, Recall, Shown, recall_nothing, related_ids, sight
from model.chart import Chart, Gap, Part
from model.errors import InputError


@dataclass(frozen=True, slots=True)
class Contents:
    patients: tuple[str, ...]
    merged: tuple[str, ...]  # retired ids, which give their survivor's chart
    problems: tuple[str, ...]


class FileSource:
    """Reads its files once, when first asked for something, and then gives any patient's chart."""

    def __init__(self, path: Path | str, privacy: PrivacySettings = DEFAULT_PRIVACY, *, mrn_system: str = "") -> None:
        self._path, self.privacy, self._mrn_system = Path(path), privacy, mrn_system
        if not self._path.exists():
            raise InputError(f"There is no file or folder {path}. Check the path of the source.")
        if not (self._path.is_dir() or self._path.is_file()):
            raise InputError(f"{path} is a pipe or a device, and a source is read more than once. Save it as a file.")
        self.name = str(self._path.resolve())
        self.problems: list[str] = []  # a line for each kind of damage in each file, once they are read

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if found := self.__dict__.pop("_sorted", None):
            found.spool.close()

    def patient_ids(self) -> list[str]:
        """Everyone with a record, but for ids that were merged into another one here."""
        merged = self._sorted.merged
        survivors = {
            merged[id][0] if id in merged and merged[id][0] in self._sorted.ids else id for id in self._sorted.ids
        }
        return sorted(survivors)

    def contents(self) -> Contents:
        patients = self.patient_ids()
        return Contents(tuple(patients), tuple(sorted(self._sorted.merged.keys() - {*patients})), tuple(self.problems))

    @cached_property
    def fingerprint(self) -> str:
        """Equal only if every chart would be. It parses nothing."""
        try:
            files = digest_of(Path(self.name))
        except OSError as error:
            raise _unreadable(error) from None
        return hashlib.sha256(f"{files} {self.privacy.in_force} {self._mrn_system}".encode()).hexdigest()[:32]

    def charts(self, ids: Iterable[str]) -> Iterator[Chart]:
        """A chart for each id, in order. That of an id which is not here has only a gap."""
        return (each.chart for each in self.fetch_all(ids))

    def fetch_all(self, ids: Iterable[str], recall: Recall = recall_nothing) -> Iterator[Fetched]:
        """Files are read whole, so there is nothing to `recall` for them."""
        for id in ids:
            resources, gaps = self.records(id)
            chart = build_chart(id, resources, gaps=gaps, privacy=self.privacy, mrn_system=self._mrn_system)
            related = related_ids(id, self._sorted.links) if id in self._linked_ids else ()
            linked = [self.records(other)[0] for other in related if other not in self._sorted.merged.get(id, [id])]
            everything = [*resources, *(each for records in linked for each in records)]
            searched = () if gaps else (Shown.CONSENT, Shown.LABEL)
            sighting = sight(id, everything, self.privacy, searched=searched, mrn_system=self._mrn_system)
            yield Fetched(patient_id=id, chart=chart, sighting=sighting, lost=tuple(gaps), gone=not (resources or gaps))

    @cached_property
    def links(self) -> frozenset[Link]:
        return frozenset(self._sorted.links)

    @cached_property
    def _linked_ids(self) -> set[str]:
        return {end for link in self.links for end in (link.patient, link.other)}

    def records(self, id: str) -> tuple[list[Json], list[Gap]]:
        """A patient's resources with the Medications and Binaries that they refer to, and what was lost."""
        ids = self._sorted.merged.get(id, [id])
        damage = {each for owner in [*ids, ANYONE] for each in self._sorted.damage.get(owner, ())}
        keys = [key for each in ids for key in (f"Patient/{each}", *self._sorted.aliases.get(each, ()))]
        resources = [resource for key in keys for resource in self._load(key, damage)]
        fetched: set[str] = set()
        for resource in resources:  # grows as it goes: a Medication may refer to its ingredients
            for key in _wanted(resource):
                if key not in fetched and not key.startswith("Patient/"):
                    fetched.add(key)
                    resources += self._load(key, damage)
        if any(each.kind == "Consent" and each.subject for each in damage):
            resources.append({"resourceType": "Consent", "provision": "unreadable"})  # which withholds the chart
        return resources, [Gap(PARTS.get(each.kind, Part.ANY), f"In the source, {each.reason}") for each in damage]

    def _load(self, key: str, damage: set[Damage]) -> list[Json]:
        """Sorting skipped over most of each line, so a bad byte or too deep a nesting shows only now."""
        resources = []
        for body in self._sorted.spool[key]:
            try:
                resources.append(orjson.loads(body))
            except orjson.JSONDecodeError:
                damage.update(Damage(each.reason, each.kind, key) for each in salvage(body, BROKEN_LINE))
        return resources

    @cached_property
    def _sorted(self) -> SortedFiles:
        try:
            found = SortedFiles(self._path, self.privacy)
        except OSError as error:
            raise _unreadable(error) from None
        self.problems = found.problems
        return found


def _wanted(resource: Json) -> Iterable[str]:
    kind = resource["resourceType"]
    if kind.startswith("Medication"):
        return medications_wanted(resource)
    if kind in ("DocumentReference", "DiagnosticReport"):
        return [f"Binary/{binary_id(each.url)}" for each in renditions(resource) if not each.data]
    return ()


def _unreadable(error: OSError) -> InputError:
    return InputError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")
