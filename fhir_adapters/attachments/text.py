"""An attachment's bytes to text with its lines kept. Each format's library is imported when first needed."""

import io
import logging
from collections.abc import Callable
from email.message import Message
from functools import lru_cache

from fhir_adapters import limits
from fhir_adapters.attachments.markup import html_text, xml_text
from fhir_adapters.resources.problems import Unreadable


def _plain_text(data: bytes, charset: str | None) -> str:
    return data.decode(charset or "utf-8").removeprefix("\ufeff")


def _rtf_text(data: bytes, charset: str | None) -> str:
    from striprtf.striprtf import rtf_to_text

    return str(rtf_to_text(data.decode(charset or "cp1252", errors="replace"), errors="replace"))


def _pdf_text(data: bytes, charset: str | None) -> str:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # its warnings quote the document
    pages = PdfReader(io.BytesIO(data)).pages
    if len(pages) > limits.PDF_PAGES:
        raise Unreadable(f"its PDF has more than {limits.PDF_PAGES:,} pages")
    texts, length = [], 0
    for page in pages:
        texts.append(page.extract_text())
        length += len(texts[-1])
        if length > limits.NOTE_CHARACTERS:
            break  # the caller refuses it
    return "\n".join(texts)


# Best first: the less layout there is to undo, the truer the lines.
_READERS: dict[str, Callable[[bytes, str | None], str]] = {
    "text/plain": _plain_text,
    "text/markdown": _plain_text,
    "text/html": html_text,
    "application/xhtml+xml": html_text,
    "text/rtf": _rtf_text,
    "application/rtf": _rtf_text,
    "text/richtext": _rtf_text,
    "application/hl7-cda+xml": xml_text,
    "application/cda+xml": xml_text,
    "application/xml": xml_text,
    "text/xml": xml_text,
    "application/pdf": _pdf_text,
}


def rank(content_type: str) -> int:
    """Lower is better. Types that cannot be read, and a missing type, come last."""
    media = _media(content_type)[0]
    return list(_READERS).index(media) if content_type and media in _READERS else len(_READERS)


def is_readable(content_type: str) -> bool:
    """Whether an attachment of this type is worth fetching. One with no type is taken for plain text."""
    return _media(content_type)[0] in _READERS


def attachment_text(data: bytes, content_type: str) -> str:
    """Raises Unreadable if there is no text to be had."""
    media, charset = _media(content_type)
    if media not in _READERS:
        raise Unreadable("its attachment is an image, or of another type that holds no readable text")
    if len(data) > limits.ATTACHMENT_BYTES:
        raise Unreadable(f"its attachment is larger than {limits.ATTACHMENT_BYTES // limits.MB} MB")
    try:
        text = _READERS[media](data, charset).replace("\0", " ")  # PostgreSQL cannot store a NUL
    except Unreadable:
        raise
    except UnicodeError:
        raise Unreadable("its text is not in the charset that its contentType names (UTF-8 if none)") from None
    except Exception:  # the libraries fail on damaged files in many ways, and their messages quote the file
        raise Unreadable(f"its attachment is not valid {media}") from None
    if not text.strip():
        raise Unreadable("its attachment has no text, as with a scan")
    if len(text) > limits.NOTE_CHARACTERS:
        raise Unreadable(f"its text is longer than {limits.NOTE_CHARACTERS:,} characters")
    return text


@lru_cache(maxsize=256)
def _media(content_type: str) -> tuple[str, str | None]:
    header = Message()
    header["Content-Type"] = " ".join(content_type.split())
    return header.get_content_type(), header.get_content_charset()
