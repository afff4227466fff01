"""A Word document's text, as it reads with every tracked change accepted. Lists keep their kind and their depth."""

import io
import re
import zipfile
from collections import Counter
from collections.abc import Iterator
from typing import Any

from agent.studies.headings import read_heading
from agent.studies.limits import MAX_WORD_BYTES, MAX_WORD_TEXT_BYTES
from agent.studies.protocol import is_other_section
from model.errors import InputError

_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_MARKERS = {"bullet": "- ", "lowerLetter": "a) ", "upperLetter": "A) ", "lowerRoman": "ii) ", "none": ""}
_SIGNS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}noBreakHyphen": "-"}
_TICK_BOX = re.compile(r"(?i)(?:\W|yes|no|n/?a|y|n)*")
_TWIPS_A_COLUMN = 120


def word_text(content: bytes) -> str:
    import docx

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            sizes = [(each.filename, each.file_size) for each in archive.infolist()]
        text_bytes = sum(size for name, size in sizes if name.endswith((".xml", ".rels")))
        if text_bytes > MAX_WORD_TEXT_BYTES or sum(size for _, size in sizes) > MAX_WORD_BYTES:
            raise InputError("The document is too large once unpacked. Save its eligibility section as a new one.")
        document = docx.Document(io.BytesIO(content))
        return "\n\n".join(_Reader(document).lines(document.element.body))
    except InputError:
        raise
    except Exception:  # the libraries raise all kinds for a damaged file
        raise InputError(
            "Word's format cannot be read in it. Remove any password, and save it again as .docx."
        ) from None


class _Reader:
    def __init__(self, document: Any) -> None:
        self._styles = {style.get(f"{_W}styleId"): style for style in document.styles.element.iter(f"{_W}style")}
        self._levels: dict[tuple[str, str], Any] = {}
        self._indents: dict[tuple[str, str], int] = {}  # an item is as deep as its list's first, however it was dragged
        self._counts = Counter[tuple[str, str]]()
        self._last_item: int | None = None  # the indent of the paragraph before, if that was in a list
        for part in (each.target_part for each in document.part.rels.values() if each.reltype.endswith("/numbering")):
            kinds = {each.get(f"{_W}abstractNumId"): each for each in part.element.iter(f"{_W}abstractNum")}
            for numbering in part.element.iter(f"{_W}num"):
                for source in (kinds.get(_value(numbering, "abstractNumId"), numbering), numbering):
                    self._levels |= {
                        (numbering.get(f"{_W}numId"), each.get(f"{_W}ilvl")): each for each in source.iter(f"{_W}lvl")
                    }

    def lines(self, parent: Any) -> Iterator[str]:
        for child in parent:
            if child.tag == f"{_W}p":
                yield from filter(None, [self._paragraph(child)])
            elif child.tag == f"{_W}tbl":
                yield from self._table(child)
            elif child.tag in (f"{_W}sdt", f"{_W}sdtContent", f"{_W}customXml"):
                yield from self.lines(child)

    def _paragraph(self, paragraph: Any) -> str:
        text, styles = _words(paragraph), self._styles_of(paragraph)
        names = [_value(style, "name").lower() for style in styles]
        if not text or any(name.startswith("toc ") for name in names):
            return ""
        self._last_item = None
        if names[:1] == ["title"] and not read_heading(text):
            return f"Title: {' '.join(text.split())}"
        level = next((int(name[-1]) for name in names if re.fullmatch(r"heading \d", name)), 0)
        if level and not text.endswith((".", ";")):
            return f"{'#' * min(level, 6)} {' '.join(text.split())}"
        key = _first([paragraph, *styles], "pPr/numPr/numId"), _first([paragraph, *styles], "pPr/numPr/ilvl") or "0"
        listed = [self._levels[key]] if key in self._levels else []
        left = _first([paragraph, *listed, *styles], "pPr/ind", "left") or "0"
        indent = min(int(left) // _TWIPS_A_COLUMN, 60) if left.isdigit() else 0
        if not listed:
            return " " * indent + text
        outer = self._indents.get((key[0], str(int(key[1]) - 1)), -2)
        self._last_item = self._indents.setdefault(key, max(indent, outer + 2))
        self._counts[key] += 1
        marker = _MARKERS.get(_value(listed[0], "numFmt"), f"{self._counts[key]}) ")
        return " " * self._last_item + marker + text.replace("\n", "\n" + " " * (self._last_item + 4))

    def _styles_of(self, paragraph: Any) -> list[Any]:
        """Its own, and then those that it is based on."""
        styles, name = [], _value(paragraph, "pPr/pStyle")
        while name in self._styles and self._styles[name] not in styles:
            styles.append(self._styles[name])
            name = _value(styles[-1], "basedOn")
        return styles

    def _table(self, table: Any) -> Iterator[str]:
        """A row of short cells is one item, under the criterion that leads to the table if there is one."""
        indent = " " * (0 if self._last_item is None else self._last_item + 4)
        rows = [[list(self.lines(cell)) for cell in row.findall(f"{_W}tc")] for row in table.findall(f"{_W}tr")]
        if rows and sum(bool(cell and read_heading(cell[0].strip("# "))) for cell in rows[0]) > 1:  # side by side
            rows = [[row[column]] for column in range(len(rows[0])) for row in rows if column < len(row)]
        for row in rows:
            cells = [cell for cell in row if not _TICK_BOX.fullmatch("".join(cell))]
            if len(cells) > 1 and re.fullmatch(r"[IE]?\d{1,3}[.)]?", "".join(cells[0]).strip()):
                yield f"{indent}1) {cells[1][0].strip()}"
                yield from (
                    f"{indent}    {line}" for line in (*cells[1][1:], *(line for cell in cells[2:] for line in cell))
                )
            elif len(cells) > 1 and all(len(cell) == 1 for cell in cells) and not _is_heading(cells[0][0]):
                yield f"{indent}- {': '.join(cell[0].strip(': ') for cell in cells)}"
            else:
                yield from (line for cell in cells for line in cell)


def _is_heading(line: str) -> bool:
    return bool(read_heading(line.strip("# "))) or is_other_section(line.strip("# "))


def _words(paragraph: Any) -> str:
    """Struck-out words are gone, as an amendment means them to be, and so are hidden ones."""
    words = ""
    for run in paragraph.iter(f"{_W}r"):
        is_moved = any(each.tag in (f"{_W}del", f"{_W}moveFrom", f"{_W}txbxContent") for each in run.iterancestors())
        if is_moved or any(_is_on(run, name) for name in ("strike", "dstrike", "vanish")):
            continue
        text = "".join(_text(child) for child in run)
        if _value(run, "rPr/rFonts", "ascii") == "Symbol":
            text = text.translate(str.maketrans("³£´m", "≥≤×µ"))
        if _is_on(run, "u") and text in ("<", ">"):  # how many authors type ≤ and ≥
            text += "="
        if _value(run, "rPr/vertAlign") == "superscript":
            text = _raised(words, text)
        words += text
    return words.strip()


def _text(child: Any) -> str:
    if child.tag == f"{_W}sym":
        return chr(0xF000 | int(child.get(f"{_W}char"), 16))
    return child.text or "" if child.tag == f"{_W}t" else _SIGNS.get(child.tag, "")


def _raised(before: str, text: str) -> str:
    """A power keeps its meaning. A footnote's mark would spoil the number or the word before it."""
    if re.search(r"(?:[x×*] ?10|[\d/ ][cm]?m)$", before[-6:]) and re.fullmatch(r"-?\d+ ?", text):
        return text if before.endswith("m") else f"^{text}"
    return (
        " " * text.endswith(" ") if before and re.fullmatch(r"(?:\d{1,2}|[a-z*†‡])(?:[,–-]\w{1,2})* ?", text) else text
    )


def _is_on(run: Any, name: str) -> bool:
    found = run.find(f"{_W}rPr/{_W}{name}")
    return found is not None and found.get(f"{_W}val") not in ("0", "false", "off", "none")


def _value(element: Any, path: str, attribute: str = "val") -> str:
    found = element.find("/".join(_W + name for name in path.split("/")))
    return "" if found is None else found.get(_W + attribute, "")


def _first(elements: list[Any], path: str, attribute: str = "val") -> str:
    return next(filter(None, (_value(element, path, attribute) for element in elements)), "")
