"""A C-CDA to text: each section under the heading that its code stands for, with its narrative and its entries."""

import base64
from collections.abc import Callable, Iterator
from xml.etree.ElementTree import Element

from fhir_adapters import limits
from fhir_adapters.attachments.entries import entries_of
from fhir_adapters.attachments.markup import lines_of, tag_of
from fhir_adapters.resources.problems import PartlyRead, Unreadable

# By LOINC code, the sections whose heading changes what their words mean. A vendor may title them as it likes.
_HEADINGS = {
    "48765-2": "Allergies",
    "11369-6": "Immunizations",
    "10157-6": "Family history",
    "11450-4": "Problem list",
    "11348-0": "Past medical history",
    "47519-4": "History of procedures",
    "10167-5": "Past surgical history",
    "10160-0": "Medications",
    "10183-2": "Discharge medications",
    "75311-1": "Discharge medications",
    "42346-7": "Admission medications",
    "18776-5": "Plan of treatment",
    "59772-4": "Planned procedure",
    "61146-7": "Goals",
    "34895-3": "Patient education",
    "30954-2": "Results",
    "8716-3": "Vital signs",
    "29762-2": "Social history",
}


def cda_text(data: bytes, read_attachment: Callable[[bytes, str], str]) -> str:
    """The body of a C-CDA, without the header. A document that declares entities is refused.

    A body that is a file of its own, such as a PDF, goes to `read_attachment` with its content type.
    """
    from defusedxml.ElementTree import fromstring

    if data.count(b"<") > limits.XML_TAGS:
        raise Unreadable(f"its XML has more than {limits.XML_TAGS:,} tags")
    root = fromstring(data)
    if (body := root.find(".//{*}nonXMLBody/{*}text")) is not None:
        return read_attachment(*_embedded(body))
    if (body := root.find(".//{*}structuredBody")) is not None:
        sections = list(_sections(body, ""))
        text = "\n\n".join(text for text, _ in sections if text)
        if any(is_lost for _, is_lost in sections):
            raise PartlyRead("a coded entry has no name, no narrative and no code that we know", text)
        return text
    if tag_of(root) == "html":
        return lines_of(root)
    raise Unreadable("its XML is not a C-CDA with a body")


def _sections(parent: Element, outer: str) -> Iterator[tuple[str, bool]]:
    """The text of each, and whether an entry was lost. A subsection stays under the heading that holds it."""
    for section in parent.iterfind("{*}component/{*}section"):
        code, text = section.find("{*}code"), section.find("{*}text")
        coded = _HEADINGS.get(code.get("code", ""), "") if code is not None else ""
        title = " ".join(section.findtext("{*}title", "").split())
        narrative = "" if text is None else lines_of(text, flat_cells=True)
        heading = "Family history" if section.find("{*}subject") is not None else coded or outer
        entries = list(entries_of(section, narrative))
        subtitle = title if outer and not coded else ""
        lines = [f"# {heading or title or 'Section'}", subtitle, narrative]
        added = [entry.line for entry in entries if entry.line]
        if narrative and added:
            lines.append(f"\n{lines[0]}")  # the narrative may have ended under a heading of its own
        yield "\n".join(filter(None, [*lines, *dict.fromkeys(added)])), any(entry.is_lost for entry in entries)
        yield from _sections(section, heading)


def _embedded(body: Element) -> tuple[bytes, str]:
    content = "".join(body.itertext())
    data = base64.b64decode(content) if body.get("representation") == "B64" else content.encode()
    return data, body.get("mediaType", "text/plain")
