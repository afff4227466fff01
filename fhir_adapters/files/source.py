"""A file or a folder as a source of charts."""

import hashlib
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import orjson

from fhir_adapters.files.damage import ANY_TYPE, NOT_JSON, Damage, salvage
from fhir_adapters.files.folder import digest_of, files_in
from fhir_adapters.files.pages import Page, missing_pages
from fhir_adapters.files.reader import BROKEN_LINE, LINE_SUFFIXES, is_named, read_file
from fhir_adapters.files.spool import Spool
from fhir_adapters.privacy import DEFAULT_PRIVACY, OptOutsUnreadable, PrivacySettings
from fhir_adapters.resources.chart import build_chart
from fhir_adapters.resources.documents import renditions
from fhir_adapters.resources.medications import medications_wanted
from fhir_adapters.resources.references import Json, aliases_of, binary_id, is_alias, resource_id, subject_of
from fhir_adapters.resources.selection import merged_ids, merges
from fhir_adapters.resources.types import MAY_BE_NOBODYS, PARTS, SHARED_TYPES
from fhir_adapters.sighting import Fetched, Link, Recall, Shown, links_in, recall_nothing, related_ids, sight
from model.chart import Chart, Gap, Part
from model.errors import InputError

_TYPE_NAME = re.compile("(?:[A-Z][a-z]+)+")
_ANYONE = ""  # in place of a patient's id, for damage that may concern any chart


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
        self._ids: set[str] = set()
        self._merges: set[tuple[str, str]] = set()
        self._links: set[Link] = set()
        self._damage: dict[str, set[Damage]] = defaultdict(set)
        self._pages: dict[Page, Path] = {}
        self._named_by_alias: dict[str, set[tuple[str, Path]]] = defaultdict(set)  # the records' types and files
        self._aliases: dict[str, list[str]] = defaultdict(list)  # by patient id

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if spool := self.__dict__.pop("_spool", None):
            spool.close()

    def patient_ids(self) -> list[str]:
        """Everyone with a record, but for ids that were merged into another one here."""
        merged = self._merged
        survivors = {merged[id][0] if id in merged and merged[id][0] in self._ids else id for id in self._ids}
        return sorted(survivors)

    def contents(self) -> Contents:
        patients = self.patient_ids()
        return Contents(tuple(patients), tuple(sorted(self._merged.keys() - {*patients})), tuple(self.problems))

    def fingerprint(self) -> str:
        """Equal only if every chart would be. It parses nothing."""
        try:
            files = digest_of(Path(self.name))
        except OSError as error:
            raise _unreadable(error) from None
        return hashlib.sha256(f"{files} {self.privacy.in_force}".encode()).hexdigest()[:32]

    def charts(self, ids: Iterable[str]) -> Iterator[Chart]:
        """A chart for each id, in order. That of an id which is not here has only a gap."""
        return (each.chart for each in self.fetch_all(ids))

    def fetch_all(self, ids: Iterable[str], recall: Recall = recall_nothing) -> Iterator[Fetched]:
        """Files are read whole, so there is nothing to `recall` for them."""
        for id in ids:
            resources, gaps = self.records(id)
            chart = build_chart(id, resources, gaps=gaps, privacy=self.privacy, mrn_system=self._mrn_system)
            related = related_ids(id, self._links) if id in self._linked_ids else ()
            linked = [self.records(other)[0] for other in related if other not in self._merged.get(id, [id])]
            everything = [*resources, *(each for records in linked for each in records)]
            searched = () if gaps else (Shown.CONSENT, Shown.LABEL)
            sighting = sight(id, everything, self.privacy, searched=searched, mrn_system=self._mrn_system)
            yield Fetched(patient_id=id, chart=chart, sighting=sighting, lost=tuple(gaps), gone=not (resources or gaps))

    @cached_property
    def links(self) -> frozenset[Link]:
        _ = self._spool  # filling it finds them
        return frozenset(self._links)

    @cached_property
    def _linked_ids(self) -> set[str]:
        return {end for link in self.links for end in (link.patient, link.other)}

    def records(self, id: str) -> tuple[list[Json], list[Gap]]:
        """A patient's resources with the Medications and Binaries that they refer to, and what was lost."""
        ids = self._merged.get(id, [id])
        damage = {each for owner in [*ids, _ANYONE] for each in self._damage.get(owner, ())}
        keys = [key for each in ids for key in (f"Patient/{each}", *self._aliases.get(each, ()))]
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
        for body in self._spool[key]:
            try:
                resources.append(orjson.loads(body))
            except orjson.JSONDecodeError:
                damage.update(Damage(each.reason, each.kind, key) for each in salvage(body, BROKEN_LINE))
        return resources

    @cached_property
    def _merged(self) -> dict[str, list[str]]:
        _ = self._spool  # filling it finds the merges
        return merged_ids(self._merges)

    @cached_property
    def _spool(self) -> Spool:
        spool = Spool()
        try:
            spool.fill(row for file in files_in(self._path) for row in self._rows(file))
            self._follow_aliases(spool)
            for page, damage in missing_pages(self._pages):
                self._blame(self._pages[page], Counter([damage]), kinds=set(), ids=set())
            self.problems = list(dict.fromkeys(self.problems))
            if not self._ids:
                advice = "Give FHIR R4 Bundles, resources or NDJSON, in files named .json or .ndjson, plain or .gz."
                raise InputError(" ".join([f"No patients were found in {self._path}.", *self.problems[:1], advice]))
        except OSError as error:
            spool.close()
            raise _unreadable(error) from None
        except BaseException:
            spool.close()
            raise
        return spool

    def _rows(self, file: Path) -> Iterator[tuple[str, str, bytes]]:
        """Each resource under its patient's key, or under its own if it is shared."""
        kinds: set[str] = set()
        subjects: set[str] = set()
        damage: Counter[Damage] = Counter()
        for found in read_file(file):
            if isinstance(found, Damage):
                damage[found] += 1
                continue
            if isinstance(found, Page):
                self._pages[found] = file
                continue
            resource, body = found
            if (kind := resource["resourceType"]) not in kinds and not _TYPE_NAME.fullmatch(kind):
                damage[Damage("a record's resourceType is not one of FHIR's", subject=subject_of(resource))] += 1
                continue
            kinds.add(kind)
            if kind not in PARTS:
                continue
            if kind in SHARED_TYPES:
                yield from ((key, kind, body) for key in [f"{kind}/{resource_id(resource)}", *aliases_of(resource)])
            elif (subject := subject_of(resource)).startswith("Patient/"):
                subjects.add(subject)
                yield subject, kind, body
                if kind == "Patient":
                    self._merges |= merges([resource])
                    self._links |= links_in([resource])
            elif subject.startswith("Patient?"):
                self._named_by_alias[subject].add((kind, file))
                yield subject, kind, body
            elif not subject and kind not in MAY_BE_NOBODYS:
                damage[Damage("a record does not say whose it is", kind)] += 1
        ids = {subject.removeprefix("Patient/") for subject in subjects}
        self._ids |= ids
        self._blame(file, damage, kinds=kinds, ids=ids)

    def _follow_aliases(self, spool: Spool) -> None:
        """Records that name their patient by an identifier go to the one person who has it."""
        if not self._named_by_alias:
            return
        merged = merged_ids(self._merges)
        holders: dict[str, set[str]] = defaultdict(set)
        for patient in map(orjson.loads, spool.of_kind("Patient")):
            id = resource_id(patient)
            for alias in self._named_by_alias.keys() & aliases_of(patient):
                holders[alias].add(merged.get(id, [id])[0])
        lost: dict[Path, Counter[Damage]] = defaultdict(Counter)
        for alias, records in self._named_by_alias.items():
            if len(owners := holders[alias]) == 1:
                self._aliases[owners.pop()].append(alias)
                continue
            reason = f"records name their patient by an identifier that {'several have' if owners else 'nobody has'}"
            for kind, file in records:
                lost[file].update(Damage(reason, kind, each) for each in [f"Patient/{id}" for id in owners] or [""])
        for file, damage in lost.items():
            self._blame(file, damage, kinds=set(), ids=set())

    def _blame(self, file: Path, damage: Counter[Damage], *, kinds: set[str], ids: set[str]) -> None:
        """Put each piece of damage on the charts that it could concern."""
        reasons: Counter[str] = Counter()
        is_roster = kinds == {"Patient"} and "patient" in file.name.lower() and is_named(file, *LINE_SUFFIXES)
        whole_charts = "Patient" in kinds and not is_roster  # as opposed to one type of a bulk export
        for each, count in damage.items():
            kind = each.kind or ("" if whole_charts else _type_of_file(file, kinds))
            kind = "" if kind == ANY_TYPE else kind
            if (kind and kind not in PARTS) or (kind == "Consent" and self.privacy.consent == "ignore"):
                continue
            reasons[each.reason] = 1 if each.reason == NOT_JSON else reasons[each.reason] + count  # once a file
            if each.subject.startswith("Patient/"):
                owners = {each.subject.removeprefix("Patient/")}
                self._ids |= owners
            elif kind == "Consent" and self.privacy.consent == "required":
                raise OptOutsUnreadable(f"Opt-outs cannot be read from {file}: {each.reason}. Export it again.")
            elif (each.subject and not is_alias(each.subject)) or kind == "Patient" or kind in SHARED_TYPES:
                continue  # a chart that needed it will show that it is missing
            else:
                owners = ids if whole_charts else {_ANYONE}
            for owner in owners:
                self._damage[owner].add(Damage(each.reason, kind, "" if is_alias(each.subject) else each.subject))
        self.problems += [f"In {file.name}, {reason} ({count:,} in all)." for reason, count in reasons.items()]


def _type_of_file(file: Path, kinds: set[str]) -> str:
    """A bulk file holds one type. If nothing in it could be read, its name may still say which."""
    if kinds:
        return next(iter(kinds)) if len(kinds) == 1 else ""
    return next((word for word in file.name.split(".") if word in PARTS), "")


def _wanted(resource: Json) -> Iterable[str]:
    kind = resource["resourceType"]
    if kind.startswith("Medication"):
        return medications_wanted(resource)
    if kind in ("DocumentReference", "DiagnosticReport"):
        return [f"Binary/{binary_id(each.url)}" for each in renditions(resource) if not each.data]
    return ()


def _unreadable(error: OSError) -> InputError:
    return InputError(f"Cannot read {error.filename}: {error.strerror}. Check its permissions.")
