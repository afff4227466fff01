"""A PDF's text. There is no OCR, so a scanned page is noticed and not read."""

import io
import logging
from typing import Any

from fhir_adapters import limits
from fhir_adapters.attachments.markup import refuse_long_markup
from fhir_adapters.resources.problems import PartlyRead, Unreadable

_STAMP_CHARACTERS = 200  # a fax machine or an EHR prints a header on each scanned page
_SCAN_PIXELS = 400_000  # more than a logo or a signature, and less than a page at 72 dots an inch


def pdf_text(data: bytes, charset: str | None) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the document
    pages = PdfReader(io.BytesIO(data)).pages
    if len(pages) > limits.PDF_PAGES:
        raise Unreadable(f"its PDF has more than {limits.PDF_PAGES:,} pages")
    size = 0
    for page in pages:  # unpacking is quick and reading is not, so the size is checked first
        size += 0 if (contents := page.get_contents()) is None else len(contents.get_data())
        refuse_long_markup(size)
    texts = [page.extract_text() for page in pages]
    scans = sum(len(text.strip()) < _STAMP_CHARACTERS and _has_scan(p) for p, text in zip(pages, texts, strict=True))
    if scans:
        raise PartlyRead(f"its PDF has scanned pages ({scans:,} of {len(pages):,})", "\n".join(texts))
    return "\n".join(texts)


def _has_scan(drawing: Any, depth: int = 0) -> bool:
    """Scanners cut a page into strips, and mergers wrap it in a form."""
    drawn = [each.get_object() for each in _entry(_entry(drawing, "/Resources"), "/XObject").values()]
    pixels = sum(each["/Width"] * each["/Height"] for each in drawn if each.get("/Subtype") == "/Image")
    forms = (each for each in drawn if each.get("/Subtype") == "/Form" and depth < 2)
    return pixels >= _SCAN_PIXELS or any(_has_scan(form, depth + 1) for form in forms)


def _entry(dictionary: Any, name: str) -> Any:
    return dictionary[name].get_object() if name in dictionary else {}
