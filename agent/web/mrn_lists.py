"""The MRNs in a list that was pasted from a schedule, a spreadsheet or a mail."""

import csv
import re
import unicodedata
from dataclasses import dataclass

from agent.files.identifiers import as_typed
from agent.files.tables import MRN_HEADERS, column_of
from model.errors import InputError

MOST_MRNS = 50
MOST_CHARACTERS = 20_000

_WORD = re.compile(r"(?<![\w,])[1-9]\d{0,2}(?:,\d{3})+(?![\w,./:-])|\w(?:[\w./:+-]*\w)?")  # "482,913" is one
_IN_GROUPS = re.compile(r"\W*(\d{1,3}(?: \d{3,4})+)\W*")
_ROUNDED = re.compile(r"\d[.,]\d+E\+\d+", re.IGNORECASE)
_DAY, _YEAR = r"(?:[0-2]?\d|3[01]|[a-z]{3,9})", r"(?:19|20)\d\d"
_DATE = rf"{_YEAR}[/.-]{_DAY}[/.-]{_DAY}(?:t.*)?|{_DAY}[/.-]{_DAY}[/.-]{_YEAR}|{_DAY}/{_DAY}/\d\d"
_DATE_TIME_OR_PHONE = re.compile(rf"{_DATE}|\d\d?:\d\d.*|(?:1[.-])?\d{{3}}[.-]\d{{3}}[.-]\d{{4}}", re.IGNORECASE)
_PHONE_WITH_BRACKETS = re.compile(r"\(\d{3}\) ?\d{3}[ .-]\d{4}")
_LABEL = re.compile(r"\bmrn?\s*[:#]+|#DIV/0!", re.IGNORECASE)
_SURE_DIGITS = 5  # fewer may be a row's number, an age or a year, and are taken only where a line holds nothing else


@dataclass(frozen=True, slots=True)
class MrnList:
    mrns: tuple[str, ...]  # each once, in the list's order
    unread_lines: tuple[int, ...]  # that hold something, but no MRN


def read_mrns(text: str) -> MrnList:
    if len(text) > MOST_CHARACTERS:
        raise InputError(f"The list is longer than {MOST_CHARACTERS:,} characters. Paste only the column of MRNs.")
    lines = unicodedata.normalize("NFKC", text).splitlines()
    places = enumerate(zip(lines, _mrn_cells(lines), strict=True), 1)
    found = {number: _in_line(cell) for number, (line, cell) in places if _WORD.search(line)}
    mrns = tuple(dict.fromkeys(mrn for line in found.values() for mrn in line))
    if not mrns:
        raise InputError("No MRN was found in that. Paste one on each line, or with commas between them.")
    if len(mrns) > MOST_MRNS:
        raise InputError(f"That is {len(mrns)} MRNs, and a sheet holds {MOST_MRNS}. Paste them in parts.")
    return MrnList(mrns, tuple(number for number, line in found.items() if not line))


def _mrn_cells(lines: list[str]) -> list[str]:
    """Under a header, other columns' numbers could be other patients' MRNs. A row of another width is read whole."""
    cells, header = [], ("\t", 0, 0)
    for line in lines:
        rows = {delimiter: next(csv.reader([line], delimiter=delimiter), []) for delimiter in "\t,;|"}
        for delimiter, row in rows.items():
            if len(row) > 1 and (column := column_of(row, MRN_HEADERS)) is not None and not _digits(line):
                header = delimiter, len(row), column
        delimiter, width, column = header
        cells.append(rows[delimiter][column] if line and len(rows[delimiter]) == width else line)
    return cells


def _in_line(line: str) -> list[str]:
    if rounded := _ROUNDED.search(line):
        raise InputError(f"A spreadsheet has rounded {rounded[0]}. Format that column as text, and copy it again.")
    if grouped := _IN_GROUPS.fullmatch(line):
        return [grouped[1].replace(" ", "")]
    words = list(map(as_typed, _WORD.findall(_LABEL.sub(" ", _PHONE_WITH_BRACKETS.sub(" ", line)))))
    numbers = [word for word in words if _digits(word) and not _DATE_TIME_OR_PHONE.fullmatch(word)]
    return [word for word in numbers if _digits(word) >= _SURE_DIGITS] or (numbers if numbers == words else [])


def _digits(word: str) -> int:
    return sum(map(str.isdigit, word))
