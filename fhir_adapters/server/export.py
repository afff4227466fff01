"""Bulk Data export in short steps. An Export holds all there is to know between them, and goes to and from JSON."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import urlencode

import orjson
from pydantic import BaseModel, ConfigDict

from fhir_adapters import limits
from fhir_adapters.resources.paths import objects, text, texts
from fhir_adapters.resources.references import Json, subject_of, target
from fhir_adapters.resources.types import OPTIONAL_TYPES, PARTS
from fhir_adapters.server.addresses import origin, path_of
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import AccessRefused, RequestRefused, ServerFailed, UnusableReply
from fhir_adapters.server.gathering import MAIN_TYPES
from fhir_adapters.server.outcomes import read_outcomes
from fhir_adapters.server.reply import Reply, retry_after
from fhir_adapters.server.source import ServerSource
from fhir_adapters.server.vendors import VENDORS
from model.chart import Gap, Part
from model.errors import TrialsieveError

_REFUSING = {"forbidden", "security", "suppressed", "not-supported"}
_LONGEST_POLL_SECONDS = 60
_TRANSIENT = {"transient", "lock-error", "no-store", "timeout", "throttled"}


class ExportLost(TrialsieveError):
    """The export failed, or the server has forgotten it. Only a new one can help."""


class ExportFile(BaseModel):
    model_config = ConfigDict(frozen=True)

    type: str
    url: str


class Export(BaseModel):
    model_config = ConfigDict(frozen=True)

    status_url: str
    types: tuple[str, ...]
    polls: int = 0
    wait_seconds: float = 0  # before the next poll
    ready: bool = False
    transaction_time: str = ""  # the next export's `since`
    needs_token: bool = True
    open_hosts: tuple[str, ...] = ()  # other hosts that serve its files, and so its notes' content, with no token
    files: tuple[ExportFile, ...] = ()
    error_files: tuple[ExportFile, ...] = ()
    deleted_files: tuple[ExportFile, ...] = ()


@dataclass(frozen=True, slots=True, repr=False)
class Changes:
    patients: frozenset[str]  # ids of those with a new or changed record
    deleted: frozenset[str]  # "Condition/1"
    complete: bool  # if not, anybody may have changed


def start_export(source: ServerSource, *, group: str = "", since: str = "") -> Export:
    """Export a Group, or else every patient. `since` is left out for a vendor whose dates cannot be trusted."""
    vendor, group = VENDORS[source.settings.vendor], (group or source.settings.group).removeprefix("Group/")
    path = f"{path_of('Group', group)}/$export" if group else "Patient/$export"
    unwanted = {*vendor.not_exported, *source.types_not_granted()}
    wanted = ("Patient", *(kind for kind in source.types if kind not in unwanted))
    # One type that a server cannot export fails the whole request, so each further try asks for less.
    usual = tuple(kind for kind in wanted if kind not in OPTIONAL_TYPES)
    for types in dict.fromkeys([wanted, usual, tuple(kind for kind in wanted if kind in ("Patient", *MAIN_TYPES))]):
        params = {"_type": ",".join(types)} | ({"_since": since} if since and vendor.trusts_last_updated else {})
        try:
            reply = _kick_off(source.client, path, params)
        except AccessRefused:  # some servers answer 401 for a missing scope
            if OPTIONAL_TYPES.keys().isdisjoint(types):
                raise
            continue
        if reply.status not in (400, 403, 422):
            break
    if reply.status != 202 or not (status_url := reply.headers.get("Content-Location")):
        advice = "Check the Group's id" if group else "Most EHRs export only a Group: set ehr.group"
        raise TrialsieveError(
            f"{source.name} did not start an export ({reply.problem}). {advice}, and that Bulk Data is switched on "
            "for this client; or set ehr.export to false to read by search."
        )
    return Export(status_url=source.client.absolute(status_url), types=types)


def _kick_off(client: FhirClient, path: str, params: dict[str, str]) -> Reply:
    """By GET, which every server up to version 3 of Bulk Data takes, or else by POST."""
    reply = client.start_job(f"{path}?{urlencode(params)}")
    if reply.status != 405:
        return reply
    values = [{"name": name, "valueInstant" if name == "_since" else "valueString": params[name]} for name in params]
    return client.start_job(path, {"resourceType": "Parameters", "parameter": values})


def poll_export(client: FhirClient, export: Export) -> Export:
    try:
        reply = client.get(export.status_url, headers={"Accept": "application/json"})
    except ServerFailed as failed:
        if not failed.reply.codes or _TRANSIENT.intersection(failed.reply.codes):
            raise
        reply = failed.reply
    if reply.status == 202 or _TRANSIENT.intersection(reply.codes):
        asked = retry_after(reply.headers)
        wait = min(2 ** min(export.polls, 10), _LONGEST_POLL_SECONDS) if asked is None else asked
        return export.model_copy(update={"polls": export.polls + 1, "wait_seconds": wait})
    manifest = reply.resource
    if not reply.ok or not text(manifest, "transactionTime"):
        raise ExportLost(f"The export failed, or has expired ({reply.problem}). Run again to start a new one.")
    files, needs_token = (
        _files(objects(manifest, "output")),
        manifest.get("requiresAccessToken") not in (False, "false"),
    )
    elsewhere = {origin(file.url) for file in files} - {origin(client.url), ""}
    return export.model_copy(
        update={
            "ready": True,
            "transaction_time": text(manifest, "transactionTime"),
            "needs_token": needs_token,
            "open_hosts": () if needs_token else tuple(sorted(elsewhere)),
            "files": files,
            "error_files": _files(objects(manifest, "error") + objects(manifest, "outcome")),  # the later name
            "deleted_files": _files(objects(manifest, "deleted")),
        }
    )


def download_file(client: FhirClient, export: Export, file: ExportFile) -> Iterable[bytes]:
    """A signed link may last only minutes. If it is refused, the manifest is read again for a new one."""
    try:
        return client.download(file.url, with_token=export.needs_token)
    except RequestRefused as refused:
        try:
            fresh = poll_export(client, export)
        except ExportLost:
            raise refused from None
        unsigned = file.url.partition("?")[0]
        listed = (each.url for each in (*fresh.files, *fresh.error_files, *fresh.deleted_files))
        urls = [url for url in listed if url.partition("?")[0] == unsigned]
        if len(urls) != 1 or urls[0] == file.url:
            raise
        return client.download(urls[0], with_token=fresh.needs_token)


def read_export_file(client: FhirClient, export: Export, file: ExportFile) -> Iterator[Json | None]:
    """Its resources, with None for each broken line."""
    for line in _lines(download_file(client, export, file)):
        try:
            resource = orjson.loads(line.decode("utf-8-sig"))
        except ValueError:
            resource = None
        yield resource if text(resource, "resourceType") and isinstance(resource, dict) else None


def export_gaps(client: FhirClient, export: Export) -> tuple[Gap, ...]:
    """What the error files say. They do not reliably say whose records are missing, so it goes on every chart."""
    outcomes = _errors(client, export)
    remarks = read_outcomes(each for each in outcomes if each and not _optional_types_refused(each))
    gaps = [
        Gap(PARTS.get(kind.partition(" ")[0], Part.ANY), f"The export withheld {kind}") for kind in remarks.withheld
    ]
    if remarks.errors or None in outcomes:
        gaps.append(Gap(Part.ANY, "The export reported errors, so records may be missing"))
    return tuple(gaps)


def without_refused_types(client: FhirClient, export: Export) -> Export:
    """An optional type that an error file refuses was not exported after all, so each chart will search for it."""
    refused = {kind for each in _errors(client, export) if each for kind in _optional_types_refused(each)}
    return export.model_copy(update={"types": tuple(kind for kind in export.types if kind not in refused)})


def _errors(client: FhirClient, export: Export) -> list[Json | None]:
    try:
        return [each for file in export.error_files for each in read_export_file(client, export, file)]
    except RequestRefused:
        return [None]


def _optional_types_refused(outcome: Json) -> set[str]:
    """None, if it also names a type that a chart cannot do without."""
    words = " ".join(texts(outcome, "issue.diagnostics") + texts(outcome, "issue.details.text"))
    kinds = PARTS.keys() & set(re.findall(r"\w+", words))
    is_refusal = set(texts(outcome, "issue.code")) <= _REFUSING or bool(read_outcomes([outcome]).withheld)
    return kinds if is_refusal and kinds <= OPTIONAL_TYPES.keys() else set()


def export_changes(client: FhirClient, export: Export) -> Changes:
    """What an export with `since` holds. It may leave out the past of a Group's new members: fetch those in full."""
    patients: set[str] = set()
    deleted: set[str] = set()
    complete = not export_gaps(client, export)
    for file in export.files:
        for resource in read_export_file(client, export, file):
            complete &= resource is not None
            if resource and (subject := subject_of(resource)).startswith("Patient/"):
                patients.add(subject.removeprefix("Patient/"))
    for file in export.deleted_files:
        for bundle in read_export_file(client, export, file):
            complete &= bundle is not None
            deleted.update(target(url, "") for url in texts(bundle, "entry.request.url"))
    return Changes(frozenset(patients), frozenset(deleted - {""}), complete)


def finish_export(client: FhirClient, export: Export) -> None:
    """Let the server drop the files. Epic may otherwise refuse the next export."""
    client.delete(export.status_url)


def _files(entries: Sequence[Json]) -> tuple[ExportFile, ...]:
    if not all(text(entry, "url") for entry in entries):
        raise ExportLost("The export's manifest lists a file with no address. Tell the EHR team.")
    return tuple(ExportFile(type=text(entry, "type"), url=text(entry, "url")) for entry in entries)


def _lines(pieces: Iterable[bytes]) -> Iterator[bytes]:
    line = bytearray()
    for piece in pieces:
        *ends, rest = piece.split(b"\n")
        for end in ends:
            line += end
            if line.strip():
                yield bytes(line)
            line.clear()
        line += rest
        if len(line) > limits.RESOURCE_BYTES:
            raise UnusableReply(
                f"An exported line is longer than the limit of {limits.RESOURCE_BYTES // limits.MB} MB. "
                "Set ehr.export to false to read by search."
            )
    if line.strip():
        yield bytes(line)
