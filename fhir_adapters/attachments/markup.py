"""HTML, and the narrative of a C-CDA, to text: a line for each block or table row."""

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
_HEADINGS = frozenset({"h1", "h2", "h3", "h4", "h5", "h6"})
_NEW_SECTION = "\0"  # stands for the blank line before a heading, while other blank lines are dropped
_WIDEST_CELL = 20  # columns
_BEFORE_ASIDE = re.compile(r"(?<=:); |; (?=[(*])")
# Struck-out text was retracted.
_HIDDEN = frozenset({"head", "script", "style", "del", "s", "strike"})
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
    return "" if root is None else lines_of(root)


def lines_of(root: Any, *, flat_cells: bool = False) -> str:
    """With `flat_cells`, a cell stays on its row whatever it holds. HTML's tables may be a page's whole layout."""
    pieces, length = [], 0
    for piece in _pieces(root, flat_cells=flat_cells):
        pieces.append(piece)
        if (length := length + len(piece.strip())) > limits.NOTE_CHARACTERS:
            raise Unreadable(TOO_LONG)
    lines = "\n".join(filter(None, map(_line, "".join(pieces).split("\n"))))
    return lines.replace(_NEW_SECTION, "").strip("\n")


def _line(written: str) -> str:
    """A row that begins with an empty cell keeps it, so that the others stay under their titles."""
    line = " ".join(written.split()).rstrip("| ")
    return line if line.startswith("| |") else line.lstrip("| ")


def _pieces(element: Any, *, flat_cells: bool, preformatted: bool = False, in_cell: bool = False) -> Iterator[str]:
    tag = tag_of(element)
    if not tag or tag in _HIDDEN or element.get("revised") == "delete":
        return
    preformatted = preformatted or tag == "pre" or (tag == "text" and len(element) == 0)
    # A cell's only paragraph stays on its row, so that a result stays beside its name.
    edge = "\n" if tag in _BLOCKS and not (in_cell and tag in ("p", "div", "paragraph")) else ""
    in_cell = (tag in _CELLS or in_cell) and len(element) == 1
    yield " | " if tag in _CELLS else "^" if tag == "sup" and (element.text or "").isdigit() else edge
    yield f"{_NEW_SECTION}\n" if tag in _HEADINGS else ""
    inside = [_spaced(element.text, preformatted)]
    for child in element:
        inside += _pieces(child, flat_cells=flat_cells, preformatted=preformatted, in_cell=in_cell)
        inside.append(_spaced(child.tail, preformatted))
    if flat_cells and tag in _CELLS and element.find(".//{*}table") is None:
        inside = [_BEFORE_ASIDE.sub(" ", "; ".join(filter(None, map(str.strip, "".join(inside).split("\n")))))]
    yield from inside
    yield " | " * (min(int(span), _WIDEST_CELL) - 1) if (span := element.get("colspan", "")).isdecimal() else ""
    yield edge


def _spaced(text: str | None, preformatted: bool) -> str:
    return (text or "") if preformatted else _SPACE.sub(" ", text or "")


def tag_of(element: Any) -> str:
    return element.tag.rpartition("}")[2].lower() if isinstance(element.tag, str) else ""
