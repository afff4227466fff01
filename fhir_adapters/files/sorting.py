"""One pass over a source's files, which sorts their resources and their damage by patient."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

import orjson

from fhir_adapters.files.damage import ANY_TYPE, NOT_JSON, Damage
from fhir_adapters.files.folder import files_in
from fhir_adapters.files.pages import Page, missing_pages
from fhir_adapters.files.reader import LINE_SUFFIXES, is_named, read_file
from fhir_adapters.files.spool import Spool
from fhir_adapters.privacy import OptOutsUnreadable, PrivacySettings
from fhir_adapters.resources.references import aliases_of, is_alias, resource_id, subject_of
from fhir_adapters.resources.selection import merged_ids, merges
from fhir_adapters.resources.types import MAY_BE_NOBODYS, PARTS, SHARED_TYPES
from fhir_adapters.sighting import Link, links_in
from model.errors import InputError

_TYPE_NAME = re.compile("(?:[A-Z][a-z]+)+")
ANYONE = ""  # in place of a patient's id, for damage that may concern any chart


class SortedFiles:
    """Whoever makes one closes its `spool`."""

    def __init__(self, path: Path, privacy: PrivacySettings) -> None:
        self._privacy = privacy
        self.problems: list[str] = []  # a line for each kind of damage in each file
        self.ids: set[str] = set()
        self._merges: set[tuple[str, str]] = set()
        self.links: set[Link] = set()
        self.damage: dict[str, set[Damage]] = defaultdict(set)
        self._pages: dict[Page, Path] = {}
        self._named_by_alias: dict[str, set[tuple[str, Path]]] = defaultdict(set)  # the records' types and files
        self.aliases: dict[str, list[str]] = defaultdict(list)  # by patient id
        self.spool = Spool()
        try:
            self._fill(path)
        except BaseException:
            self.spool.close()
            raise
        self.merged = merged_ids(self._merges)

    def _fill(self, path: Path) -> None:
        self.spool.fill(row for file in files_in(path) for row in self._rows(file))
        self._follow_aliases()
        for page, damage in missing_pages(self._pages):
            self._blame(self._pages[page], Counter([damage]), kinds=set(), ids=set())
        self.problems = list(dict.fromkeys(self.problems))
        if not self.ids:
            advice = "Give FHIR R4 Bundles, resources or NDJSON, in files named .json or .ndjson, plain or .gz."
            raise InputError(" ".join([f"No patients were found in {path}.", *self.problems[:1], advice]))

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
                    self.links |= links_in([resource])
            elif subject.startswith("Patient?"):
                self._named_by_alias[subject].add((kind, file))
                yield subject, kind, body
            elif not subject and kind not in MAY_BE_NOBODYS:
                damage[Damage("a record does not say whose it is", kind)] += 1
        ids = {subject.removeprefix("Patient/") for subject in subjects}
        self.ids |= ids
        self._blame(file, damage, kinds=kinds, ids=ids)

    def _follow_aliases(self) -> None:
        """Records that name their patient by an identifier go to the one person who has it."""
        if not self._named_by_alias:
            return
        merged = merged_ids(self._merges)
        holders: dict[str, set[str]] = defaultdict(set)
        for patient in map(orjson.loads, self.spool.of_kind("Patient")):
            id = resource_id(patient)
            for alias in self._named_by_alias.keys() & aliases_of(patient):
                holders[alias].add(merged.get(id, [id])[0])
        lost: dict[Path, Counter[Damage]] = defaultdict(Counter)
        for alias, records in self._named_by_alias.items():
            if len(owners := holders[alias]) == 1:
                self.aliases[owners.pop()].append(alias)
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
            if (kind and kind not in PARTS) or (kind == "Consent" and self._privacy.consent == "ignore"):
                continue
            reasons[each.reason] = 1 if each.reason == NOT_JSON else reasons[each.reason] + count  # once a file
            if each.subject.startswith("Patient/"):
                owners = {each.subject.removeprefix("Patient/")}
                self.ids |= owners
            elif kind == "Consent" and self._privacy.consent == "required":
                raise OptOutsUnreadable(f"Opt-outs cannot be read from {file}: {each.reason}. Export it again.")
            elif (each.subject and not is_alias(each.subject)) or kind == "Patient" or kind in SHARED_TYPES:
                continue  # a chart that needed it will show that it is missing
            else:
                owners = ids if whole_charts else {ANYONE}
            for owner in owners:
                self.damage[owner].add(Damage(each.reason, kind, "" if is_alias(each.subject) else each.subject))
        self.problems += [f"In {file.name}, {reason} ({count:,} in all)." for reason, count in reasons.items()]


def _type_of_file(file: Path, kinds: set[str]) -> str:
    """A bulk file holds one type. If nothing in it could be read, its name may still say which."""
    if kinds:
        return next(iter(kinds)) if len(kinds) == 1 else ""
    return next((word for word in file.name.split(".") if word in PARTS), "")
