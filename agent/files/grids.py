"""A saved table as rows of text: a workbook's sheets, or a CSV split at each delimiter that it may have."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from agent.files.text_files import decode_text
from model.errors import InputError

MAX_BYTES = 200_000_000  # unpacked
MAX_ROWS = 2_000_000
MAX_COLUMNS = 500
MAX_LINE_CHARACTERS = 100_000
_END = "\x04"
_KEPT_AS_TEXT = re.compile(r'^="(.*)"$|^\'(?=\d)')  # ="007" and '007 make a spreadsheet keep leading zeros
_INVISIBLE = str.maketrans("", "", "\x00\x1a\xad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff")
TITLE_ROWS = 30  # the most that are looked through for the header

Rows = Iterator[tuple[int, list[str]]]  # each that is not empty, with its line


@dataclass(frozen=True, slots=True)
class Grid:
    rows: Rows
    delimiter: str = ""
    sheet: str = ""
    hidden: bool = False

    def place(self, line: int) -> str:
        return f"line {line} of the sheet {self.sheet}" if self.sheet else f"line {line}"


def is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def is_comment(cells: Sequence[str]) -> bool:
    return cells[0].startswith(("# ", "```"))


def refuse_rounded(path: Path, place: str, value: str) -> None:
    if re.fullmatch(r"\d([.,]\d+)?E\+\d+", value, re.IGNORECASE):
        raise InputError(
            f"A spreadsheet has rounded the number on {place} of {path}. "
            "Export it again with that column formatted as text."
        )


def grids(path: Path) -> Iterator[Grid]:
    """Each way to see the file as rows: its sheets, or its text split at each delimiter."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        _refuse_past_limit(path, len(content))
        if is_workbook(path):
            yield from _sheets(path, content)
            return
        text = decode_text(content)
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except UnicodeError:
        raise InputError(f"{path} is not text. Save it as CSV or .xlsx.") from None
    _refuse_many_rows(path, max(text.count("\n"), text.count("\r")))
    if max(map(len, text.splitlines()), default=0) > MAX_LINE_CHARACTERS:
        raise InputError(f"{path} has a line of over {MAX_LINE_CHARACTERS:,} characters. Give each row its own line.")
    for delimiter in ",\t;|":
        yield Grid(_tidy(path, _split(text, delimiter)), delimiter)


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    # A quotation mark that is never closed would silently swallow the rows below, and this last one with them.
    rows = csv.reader(io.StringIO(f"{text}\n{_END}", newline=None), delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        if row == [_END]:
            return
        if row and row[-1].endswith(_END):
            raise csv.Error("a quotation mark is never closed")
        yield row


def _tidy(path: Path, rows: Iterable[Sequence[str]]) -> Rows:
    try:
        for line, row in enumerate(rows, 1):
            _refuse_many_rows(path, line)
            cells = [_KEPT_AS_TEXT.sub(r"\1", cell.translate(_INVISIBLE).strip()) for cell in row]
            if any(cells):
                yield line, cells
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}. Save it again as CSV.") from None


def _sheets(path: Path, content: bytes) -> Iterator[Grid]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and validations, which are not read
    try:
        _refuse_past_limit(path, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
            sheet.reset_dimensions()  # some exporters state a range that leaves rows out
            rows = [[_shown(cell) for cell in row[:MAX_COLUMNS]] for row in islice(sheet.rows, MAX_ROWS + 1)]
            yield Grid(_tidy(path, rows), sheet=sheet.title, hidden=sheet.sheet_state != "visible")
    except InputError:
        raise
    except Exception:  # a damaged workbook fails in many ways
        raise InputError(f"{path} is not a readable workbook. Save it again as .xlsx, with no password.") from None


def _shown(cell: Any) -> str:
    """A number with the leading zeros that its format shows."""
    if isinstance(cell.value, int | float) and cell.value == int(cell.value):
        digits = len(cell.number_format) if re.fullmatch("0+", cell.number_format or "") else 0
        return str(int(cell.value)).zfill(digits)
    return "" if cell.value is None else str(cell.value)


def _refuse_many_rows(path: Path, count: int) -> None:
    if count > MAX_ROWS:
        raise InputError(f"{path} has more than {MAX_ROWS:,} rows. Split it into smaller files.")


def _refuse_past_limit(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(f"{path} holds more than {MAX_BYTES // 10**6} MB. Split it into smaller files.")
