"""DocumentReference and DiagnosticReport, as notes."""

import base64
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fhir_adapters.attachments.text import attachment_text, rank
from fhir_adapters.resources.context import Context
from fhir_adapters.resources.elements import Concept, Element, Period, Reference, parse
from fhir_adapters.resources.problems import Skipped, Unreadable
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
    note: Note
    replaces: tuple[str, ...] = ()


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
    try:
        text = _text(record, context, is_report=key.startswith("DiagnosticReport/"))
    except Unreadable as problem:
        if record.flag:
            raise Skipped(f"it is {record.flag}, and {problem}") from None
        raise
    title = record.type.name or record.code.name or record.description
    replaced = (each.target.to("DocumentReference") for each in record.relates_to if each.code == "replaces")
    return Document(Note(key, _written(record, context), text, title, record.flag), tuple(replaced))


def repeats(documents: dict[str, Document]) -> Iterator[tuple[str, str]]:
    """Each note that another one makes needless, and why."""
    for key, document in documents.items():
        for old in document.replaces:
            # A draft does not retire a signed note, and two notes that replace each other both stay.
            if old in documents and document.note.flag != "preliminary" and key not in documents[old].replaces:
                yield old, "its replacement is in the chart"
    filed: dict[str, list[When | None]] = {}
    for key, document in documents.items():
        if key.startswith("DocumentReference/"):
            filed.setdefault("".join(document.note.text.split()), []).append(document.note.when)
    for key, document in documents.items():
        if key.startswith("DiagnosticReport/"):
            copies = filed.get("".join(document.note.text.split()), [])
            if any(_close(when, document.note.when) for when in copies):
                yield key, "a DocumentReference repeats its text"


def _close(one: When | None, other: When | None) -> bool:
    return one is None or other is None or abs((one.earliest - other.earliest).days) <= _FILING_DAYS


def _text(record: _Document, context: Context, *, is_report: bool) -> str:
    problems = []
    for attachment in record.renditions:
        try:
            return _rendition_text(attachment, context)
        except Unreadable as problem:
            problems.append(problem)
    if record.conclusion.strip():
        return record.conclusion
    if problems:
        raise problems[0]
    if is_report:
        raise Skipped("it has no text, and its results are Observations")
    raise Unreadable("it has no content")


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
    # Of two types, the one that names a charset or a format that can be read says more.
    types = (content.content_type, attachment.content_type)
    return attachment_text(data, min(types, key=lambda each: (not each, rank(each) == rank(""), "charset" not in each)))


def _written(record: _Document, context: Context) -> When | None:
    created = next((each.creation for each in record.renditions if each.creation), "")
    filed = read_date(record.date or record.effective_date_time) or within(record.effective_period)
    filed = filed or read_date(record.issued or created)
    over = read_date(record.context.period.end)
    if filed and over and (filed.earliest - over.latest).days > _FILING_DAYS:
        return over  # an old note, scanned or migrated later
    visit = context.visit(next(iter(record.context.encounter), record.encounter))
    return filed or read_date(record.context.period.start) or over or visit.when
