"""HTML and C-CDA to text: a line for each block or table row."""

import base64
import re
from collections.abc import Iterator
from typing import Any

from fhir_adapters import limits
from fhir_adapters.resources.problems import Unreadable

TOO_LONG = f"its text is longer than {limits.NOTE_CHARACTERS:,} characters"
_BLOCKS = frozenset(
    {"p", "div", "br", "hr", "li", "ul", "ol", "dt", "dd", "tr", "table", "caption", "pre", "blockquote", "section"}
    | {"h1", "h2", "h3", "h4", "h5", "h6", "header", "footer", "article", "title", "paragraph", "item", "list"}
)
_CELLS = frozenset({"td", "th"})
# Struck-out text was retracted. A C-CDA's coded entries repeat its narrative.
_HIDDEN = frozenset({"head", "script", "style", "del", "s", "strike", "entry"})
_SPACE = re.compile(r"\s+")
_PICTURE = re.compile(rb";base64,[A-Za-z0-9+/=\r\n]*+(?=[\"')])")


def refuse_long_markup(size: int) -> None:
    """Before it is parsed, which takes seconds for each megabyte."""
    if size > limits.MARKUP_BYTES:
        raise Unreadable(f"its attachment is larger than {limits.MARKUP_BYTES // limits.MB} MB without its pictures")


def html_text(data: bytes, charset: str | None) -> str:
    from bs4.dammit import UnicodeDammit
    from lxml import etree

    data = _PICTURE.sub(b"", data)
    refuse_long_markup(len(data))
    markup = UnicodeDammit(data, [charset] if charset else [], is_html=True, user_encodings=["utf-8"]).unicode_markup
    parser = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    root = etree.fromstring((markup or "").encode(), parser)
    return "" if root is None else _lines(root)


def xml_text(data: bytes, charset: str | None) -> str:
    """The narrative of a C-CDA, without the header. A document that declares entities is refused."""
    from defusedxml.ElementTree import fromstring

    if data.count(b"<") > limits.XML_TAGS:
        raise Unreadable(f"its XML has more than {limits.XML_TAGS:,} tags")
    root = fromstring(data)
    if (body := root.find(".//{*}nonXMLBody/{*}text")) is not None:
        return _embedded_text(body)
    if (body := root.find(".//{*}structuredBody")) is not None:
        return _lines(body)
    if _tag(root) == "html":
        return _lines(root)
    raise Unreadable("its XML is not a C-CDA with a body")


def _embedded_text(body: Any) -> str:
    from fhir_adapters.attachments.text import attachment_text  # which in turn reads C-CDA through this module

    content = "".join(body.itertext())
    data = base64.b64decode(content) if body.get("representation") == "B64" else content.encode()
    return attachment_text(data, body.get("mediaType", "text/plain"))


def _lines(root: Any) -> str:
    pieces, length = [], 0
    for piece in _pieces(root):
        pieces.append(piece)
        if (length := length + len(piece.strip())) > limits.NOTE_CHARACTERS:
            raise Unreadable(TOO_LONG)
    lines = (" ".join(line.split()).strip("| ") for line in "".join(pieces).split("\n"))
    return "\n".join(line for line in lines if line)


def _pieces(element: Any, *, preformatted: bool = False, in_cell: bool = False) -> Iterator[str]:
    tag = _tag(element)
    if not tag or tag in _HIDDEN or element.get("revised") == "delete":
        return
    preformatted = preformatted or tag == "pre" or (tag == "text" and len(element) == 0)
    # A cell's only paragraph stays on its row, so that a result stays beside its name.
    edge = "\n" if tag in _BLOCKS and not (in_cell and tag in ("p", "div", "paragraph")) else ""
    in_cell = (tag in _CELLS or in_cell) and len(element) == 1
    yield " | " if tag in _CELLS else "^" if tag == "sup" and (element.text or "").isdigit() else edge
    yield _spaced(element.text, preformatted)
    for child in element:
        yield from _pieces(child, preformatted=preformatted, in_cell=in_cell)
        yield _spaced(child.tail, preformatted)
    yield edge


def _spaced(text: str | None, preformatted: bool) -> str:
    return (text or "") if preformatted else _SPACE.sub(" ", text or "")


def _tag(element: Any) -> str:
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""
