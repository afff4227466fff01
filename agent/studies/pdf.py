"""A PDF's text, page by page. A line is indented as it is on the page, since that is what nests a list."""

import io
import logging
import re
from typing import Any

from agent.studies.limits import MAX_PDF_DRAWING_BYTES, MAX_PDF_PAGES
from agent.studies.paged import PAGE_BREAK
from model.errors import InputError

_POINTS_A_COLUMN = 6
_TOO_LONG = "Save the pages of its eligibility section as a PDF of their own."


def pdf_text(content: bytes) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the document
    try:
        pages, size = PdfReader(io.BytesIO(content)).pages, 0
        if len(pages) > MAX_PDF_PAGES:
            raise InputError(f"It has more than {MAX_PDF_PAGES:,} pages. {_TOO_LONG}")
        for page in pages:  # unpacking is quick and reading is not
            size += 0 if (drawing := page.get_contents()) is None else len(drawing.get_data())
            if size > MAX_PDF_DRAWING_BYTES:
                raise InputError(f"Its pages are too large once unpacked. {_TOO_LONG}")
        texts = [_page_text(page) for page in pages]
    except InputError:
        raise
    except Exception:  # the library raises all kinds for a damaged file
        raise InputError("The PDF cannot be read. Remove any password and save it again, or paste its text.") from None
    if not any(text.strip() for text in texts):
        raise InputError("The PDF has no text, so it may be a scan. Give the Word document, or type the criteria in.")
    return _with_marks(PAGE_BREAK.join(["", *texts, ""]))


def _with_marks(text: str) -> str:
    """The text shows no raised figures, and no gap after an item's number, so both are marked in other ways."""
    last = 0

    def pointed(found: re.Match[str]) -> str:
        nonlocal last
        if int(found[2]) not in (1, last + 1):
            return found[0]
        last = int(found[2])
        return f"{found[0]}."

    text = re.sub(r"(?<=[x×] 10)(?=(?:[369]|12) ?/)|(?<=[x×]10)(?=(?:[369]|12) ?/)", "^", text)
    return re.sub(r"(?<=[\n\f])( *)(\d{1,3})(?= [A-Z])", pointed, text.replace("\x7f", "•"))


def _page_text(page: Any) -> str:
    lines: list[str] = [""]

    def add(text: str, matrix: list[float], text_matrix: list[float], *_: object) -> None:
        left = text_matrix[4] * matrix[0] + text_matrix[5] * matrix[2] + matrix[4]
        for number, piece in enumerate(text.split("\n")):
            lines.extend([""] if number else [])
            if lines[-1]:
                lines[-1] += piece
            elif piece.strip():
                lines[-1] = " " * max(0, min(round(left / _POINTS_A_COLUMN), 100)) + piece.lstrip()

    page.extract_text(visitor_text=add)
    return "\n".join(line for line in lines if line)
