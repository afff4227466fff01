"""DocumentReference and DiagnosticReport, as notes."""

import base64
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from fhir_adapters.attachments.text import attachment_text, is_readable, rank
from fhir_adapters.resources.context import Context
from fhir_adapters.resources.elements import Concept, Element, Period, Reference, parse
from fhir_adapters.resources.modifiers import is_modified
from fhir_adapters.resources.problems import PartlyRead, Skipped, Unreadable
from fhir_adapters.resources.references import Json, binary_id
from fhir_adapters.resources.statuses import VOID, standing
from fhir_adapters.resources.times import read_date, within
from model.chart import Note
from model.dates import When

_FILING_DAYS = 30  # a document is filed within this long of the care that it describes


class Attachment(Element, frozen=True):
    content_type: str = ""
    data: str = ""
    url: str = ""
    creation: str = ""


class _Content(Element, frozen=True):
    attachment: Attachment = Attachment()


class _Relation(Element, frozen=True):
    code: str = ""
    target: Reference = Reference()


class _Occasion(Element, frozen=True):
    encounter: tuple[Reference, ...] = ()
    period: Period = Period()


class _Document(Element, frozen=True):
    """The fields of both types."""

    status: str = ""
    doc_status: str = ""
    type: Concept = Concept()
    code: Concept = Concept()
    description: str = ""
    date: str = ""
    issued: str = ""
    effective_date_time: str = ""
    effective_period: Period = Period()
    encounter: Reference = Reference()
    context: _Occasion = _Occasion()
    relates_to: tuple[_Relation, ...] = ()
    content: tuple[_Content, ...] = ()
    presented_form: tuple[Attachment, ...] = ()
    conclusion: str = ""

    @property
    def renditions(self) -> list[Attachment]:
        attachments = [*(each.attachment for each in self.content), *self.presented_form]
        present = [each for each in attachments if each.data or each.url]
        return sorted(present, key=lambda each: (rank(each.content_type), not each.data))

    @property
    def flag(self) -> Literal["preliminary", "superseded"] | None:
        if self.status == "superseded":
            return "superseded"
        return "preliminary" if {self.status, self.doc_status} & {"preliminary", "partial"} else None


@dataclass(frozen=True, slots=True)
class Document:
    note: Note  # its text is the attachment's
    conclusion: str
    replaces: tuple[str, ...]
    lost: str  # why the attachment could not be read whole, if there is some text all the same


def renditions(resource: Json) -> list[Attachment]:
    """A document's attachments, best first. One that is void or malformed has none worth fetching."""
    try:
        record = parse(resource, _Document)
    except Unreadable:
        return []
    return [] if {record.status, record.doc_status} & VOID else record.renditions


def read_document(key: str, resource: Json, context: Context) -> Document:
    record = parse(resource, _Document)
    standing(record.status)
    standing(record.doc_status)
    text, problem = _best_text(record, context)
    conclusion = record.conclusion.strip()
    if not (text or conclusion):
        if not problem and key.startswith("DiagnosticReport/"):
            raise Skipped("it has no text, and its results are Observations")
        problem = problem or "it has no content"
        raise Skipped(f"it is {record.flag}, and {problem}") if record.flag else Unreadable(problem)
    title = record.type.name or record.code.name or record.description
    replaced = (each.target.to("DocumentReference") for each in record.relates_to if each.code == "replaces")
    note = Note(key, _written(record, context), text, title, "modified" if is_modified(resource) else record.flag)
    return Document(note, conclusion, tuple(replaced), lost="" if record.flag else problem)


def distinct_notes(documents: Mapping[str, Document]) -> tuple[list[Note], dict[str, str]]:
    """The notes to read, and the reason for each one that another makes needless."""
    needless = {
        old: "its replacement is in the chart"
        for key, document in documents.items()
        for old in document.replaces
        # A draft does not retire a signed note, and two notes that replace each other both stay.
        if old in documents and document.note.flag in (None, "superseded") and key not in documents[old].replaces
    }
    filed: dict[str, list[When | None]] = {}
    for key, document in documents.items():
        if key.startswith("DocumentReference/"):
            filed.setdefault(_squeezed(document.note.text), []).append(document.note.when)
    notes = []
    for key, document in documents.items():
        note = _report(document, filed) if key.startswith("DiagnosticReport/") else document.note
        if not note.text:
            needless[key] = "a DocumentReference repeats its text"
        elif key not in needless:
            notes.append(note)
    return notes, needless


def _report(report: Document, filed: Mapping[str, list[When | None]]) -> Note:
    """A report's attachment and conclusion, less whatever has been said already."""
    parts = [report.note.text]
    if _squeezed(report.conclusion) not in _squeezed(report.note.text):
        parts.append(report.conclusion)
    new = [part for part in parts if not any(_close(day, report.note.when) for day in filed.get(_squeezed(part), []))]
    return replace(report.note, text="\n\n".join(filter(None, new)))


def _squeezed(text: str) -> str:
    return "".join(text.split())


def _close(one: When | None, other: When | None) -> bool:
    return one is None or other is None or abs((one.earliest - other.earliest).days) <= _FILING_DAYS


def _best_text(record: _Document, context: Context) -> tuple[str, str]:
    """The text of the best rendition that can be read whole, or else what there is and what was wrong."""
    problems: list[tuple[str, str]] = []
    for attachment in record.renditions:
        try:
            return _rendition_text(attachment, context), ""
        except Unreadable as problem:
            problems.append((problem.text if isinstance(problem, PartlyRead) else "", str(problem)))
    return max(problems, key=lambda each: bool(each[0]), default=("", ""))


def _rendition_text(attachment: Attachment, context: Context) -> str:
    content = attachment
    if not attachment.data:
        binary = context.resources.get(f"Binary/{binary_id(attachment.url)}")
        if binary is None:
            raise Unreadable("its attachment could not be fetched")
        content = parse(binary, Attachment)
    try:
        data = base64.b64decode(content.data + "==", altchars="-_")  # some servers leave the padding off
    except ValueError:
        raise Unreadable("its attachment is not valid base64") from None
    # A server may call its Binary an octet stream, or name the charset in only one of the two places.
    types = [each for each in (content.content_type, attachment.content_type) if each]
    content_type = max(types, key=lambda each: (is_readable(each), "charset" in each), default="")
    return attachment_text(data, content_type)


def _written(record: _Document, context: Context) -> When | None:
    created = next((each.creation for each in record.renditions if each.creation), "")
    filed = read_date(record.date or record.effective_date_time) or within(record.effective_period)
    filed = filed or read_date(record.issued or created)
    over = read_date(record.context.period.end)
    if filed and over and (filed.earliest - over.latest).days > _FILING_DAYS:
        return over  # an old note, scanned or migrated later
    visit = context.visit(next(iter(record.context.encounter), record.encounter))
    return filed or read_date(record.context.period.start) or over or visit.when
