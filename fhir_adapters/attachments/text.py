"""An attachment's bytes to text with its lines kept. Each format's library is imported when first needed."""

import re
from collections.abc import Callable
from email.message import Message
from functools import lru_cache

from fhir_adapters import limits
from fhir_adapters.attachments.cda import cda_text
from fhir_adapters.attachments.markup import TOO_LONG, html_text, refuse_long_markup
from fhir_adapters.attachments.pdf import pdf_text
from fhir_adapters.resources.problems import PartlyRead, Unreadable

_RTF_PICTURE = re.compile(rb"(?<=[ }\r\n])[0-9a-fA-F]{64}[0-9a-fA-F\r\n]*+")  # as hexadecimal, in one line or many


def _plain_text(data: bytes, charset: str | None) -> str:
    return data.decode(charset or "utf-8").removeprefix("\ufeff")


def _rtf_text(data: bytes, charset: str | None) -> str:
    from striprtf.striprtf import rtf_to_text

    data = _RTF_PICTURE.sub(b"", data) if b"\\pict" in data or b"\\objdata" in data else data
    refuse_long_markup(len(data))
    return str(rtf_to_text(data.decode(charset or "cp1252", errors="replace"), errors="replace"))


def _xml_text(data: bytes, charset: str | None) -> str:
    return cda_text(data, attachment_text)


# Best first: the less layout there is to undo, the truer the lines.
_READERS: dict[str, Callable[[bytes, str | None], str]] = {
    "text/plain": _plain_text,
    "text/markdown": _plain_text,
    "text/html": html_text,
    "application/xhtml+xml": html_text,
    "text/rtf": _rtf_text,
    "application/rtf": _rtf_text,
    "text/richtext": _rtf_text,
    "application/hl7-cda+xml": _xml_text,
    "application/cda+xml": _xml_text,
    "application/xml": _xml_text,
    "text/xml": _xml_text,
    "application/pdf": pdf_text,
}


def rank(content_type: str) -> int:
    """Lower is better. Types that cannot be read, and a missing type, come last."""
    media = _media(content_type)[0]
    return list(_READERS).index(media) if content_type and media in _READERS else len(_READERS)


def is_readable(content_type: str) -> bool:
    """Whether an attachment of this type is worth fetching. One with no type is taken for plain text."""
    return _media(content_type)[0] in _READERS


def attachment_text(data: bytes, content_type: str) -> str:
    """Raises Unreadable if there is no text to be had, and PartlyRead if there is only some."""
    media, charset = _media(content_type)
    if media not in _READERS:
        raise Unreadable("its attachment is an image, or of another type that holds no readable text")
    if len(data) > limits.ATTACHMENT_BYTES:
        raise Unreadable(f"its attachment is larger than {limits.ATTACHMENT_BYTES // limits.MB} MB")
    try:
        return _checked(_READERS[media](data, charset))
    except PartlyRead as part:
        raise PartlyRead(str(part), _checked(part.text)) from None
    except Unreadable:
        raise
    except UnicodeError:
        raise Unreadable("its text is not in the charset that its contentType names (UTF-8 if none)") from None
    except Exception:  # the libraries fail on damaged files in many ways, and their messages quote the file
        raise Unreadable(f"its attachment is not valid {media}") from None


def _checked(text: str) -> str:
    text = text.replace("\0", " ")  # PostgreSQL cannot store a NUL
    if not text.strip():
        raise Unreadable("its attachment has no text, as with a scan")
    if len(text) > limits.NOTE_CHARACTERS:
        raise Unreadable(TOO_LONG)
    return text


@lru_cache(maxsize=256)
def _media(content_type: str) -> tuple[str, str | None]:
    header = Message()
    header["Content-Type"] = " ".join(content_type.split())
    return header.get_content_type(), header.get_content_charset()
