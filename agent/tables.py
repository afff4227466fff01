"""Lists and tables as people save them: CSV, TSV or XLSX, with title rows, empty rows and headers in any case."""

import csv
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from agent.text_files import decode_text
from model.errors import InputError

MAX_BYTES = 200_000_000  # unpacked
MAX_ROWS = 2_000_000
MAX_COLUMNS = 500
MAX_LINE_CHARACTERS = 100_000
_TITLE_ROWS = 30
_TITLE = re.compile(r"(?![A-Za-z]{1,3} [\d -]+$).{0,200}?[^\W\d]{2}\S{0,50} ")  # has words, and is not like "MR 001234"
_NAME = re.compile(r"[^\d\s]+\s\D+")
_END = "\x04"
_KEPT_AS_TEXT = re.compile(r'^="(.*)"$|^\'(?=\d)')  # ="007" and '007 make a spreadsheet keep leading zeros
_INVISIBLE = str.maketrans("", "", "\x00\x1a\xad\u200b\u200e\u200f\u202a\u202c\u2060\ufeff")

ID_HEADERS = ("fhir id", "patient fhir id", "patient", "patient id", "id", "patients", "patient ids", "ids")
MRN_HEADERS = ("mrn", "mrns", "medical record number", "medical record no", "patient mrn", "pat mrn id", "mr no")
STUDY_HEADERS = ("study", "study id", "nct id", "trial", "trial id")

Columns = Mapping[str, Sequence[str]]  # our name for each column, and the headers that it may have, best first
_Grid = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]


def read_ids(path: Path) -> list[str]:
    return list(dict.fromkeys(_fhir_id(path, row, "value") for row in _column(path, ID_HEADERS)))


def read_mrns(path: Path) -> list[str]:
    return _numbers(row.cells["value"] for row in _column(path, MRN_HEADERS))


def read_ids_and_mrns(path: Path) -> list[str]:
    """From every column that may hold one. Each row must give one, so that nobody is passed over for being named."""
    headers = ID_HEADERS + MRN_HEADERS
    rows = _under_header(path, {"value": headers}, {header: (header,) for header in headers})
    found = [
        Row(row.line, {"id or MRN": value})
        for row in rows or _column(path, headers)
        for value in [cell for cell in row.cells.values() if cell and not _NAME.fullmatch(cell)] or [""]
    ]
    return _numbers(row.cells["id or MRN"] for row in _checked(path, found, ["id or MRN"]))


def read_pairs(path: Path) -> list[tuple[str, str]]:
    rows = read_table(path, {"patient": ID_HEADERS, "study": STUDY_HEADERS})
    return list(dict.fromkeys((_fhir_id(path, row, "patient"), row.cells["study"]) for row in rows))


def read_table(path: Path, required: Columns, *, optional: Columns | None = None) -> list[Row]:
    """The rows under the header. Other columns are ignored."""
    rows = _under_header(path, required, optional or {})
    if rows is None:
        names = " and ".join(map(repr, required))
        raise InputError(f"{path} has no header with the columns {names}. Add one as its first row.")
    return _checked(path, rows, required)


def _numbers(values: Iterable[str]) -> list[str]:
    """Each once, and whole again if it was saved as a decimal."""
    return list(dict.fromkeys(re.sub(r"^(\d+)[.,]00?$", r"\1", value) for value in values))


def _column(path: Path, headers: Sequence[str]) -> list[Row]:
    """A file that has only one column needs no header."""
    rows = _under_header(path, {"value": headers}, {})
    if rows is None:
        lines = next((list(grid) for grid in _grids(path)), [])
        rows = []
        for line, cells in lines:
            values = [value for cell in cells for value in re.split("[;\t]", cell) if value]
            if not values or (not rows and _TITLE.match(values[0])):
                continue
            if len(values) > 1:
                raise InputError(
                    f"{path} has several values on line {line}. Give one a line, or head its column {headers[0]!r}."
                )
            rows.append(Row(line, {"value": values[0]}))
    return _checked(path, rows, ["value"])


def _under_header(path: Path, required: Columns, optional: Columns) -> list[Row] | None:
    found = (rows for grid in _grids(path) if (rows := _rows(grid, required, optional)) is not None)
    if not _is_workbook(path):
        return next(found, None)
    sheets = list(found)
    if len({tuple(tuple(row.cells.values()) for row in rows) for rows in sheets if rows}) > 1:
        raise InputError(f"{path} has these columns on several sheets. Put the rows on one, or hide the others.")
    return max(sheets, key=len, default=None)


def _rows(grid: _Grid, required: Columns, optional: Columns) -> list[Row] | None:
    for _, header in islice(grid, _TITLE_ROWS):
        places = {name: _place(header, headers) for name, headers in {**required, **optional}.items()}
        if all(places[name] is not None for name in required):
            rows = (Row(line, _cells(cells, places)) for line, cells in grid if cells != header)
            return [row for row in rows if any(row.cells.values())]
    return None


def _is_workbook(path: Path) -> bool:
    return path.suffix.lower() in (".xlsx", ".xlsm")


def _cells(cells: list[str], places: Mapping[str, int | None]) -> dict[str, str]:
    return {name: cells[at] if at is not None and at < len(cells) else "" for name, at in places.items()}


def _place(header: list[str], names: Sequence[str]) -> int | None:
    found = [re.sub(r"[\W_]", "", cell).lower() for cell in header]
    keys = (re.sub(r"[\W_]", "", name).lower() for name in names)
    return next((found.index(key) for key in keys if key in found), None)


def _checked(path: Path, rows: list[Row], required: Iterable[str]) -> list[Row]:
    if not rows:
        raise InputError(f"{path} lists nothing. Check that it is the right file.")
    for row in rows:
        for name in required:
            if not row.cells[name]:
                raise InputError(f"{path} has no {name} on line {row.line}. Fill it in, or delete the row.")
            if re.fullmatch(r"\d[.,]\d+E\+\d+", row.cells[name], re.IGNORECASE):
                raise InputError(
                    f"A spreadsheet has rounded the number on line {row.line} of {path}. "
                    "Export it again with that column formatted as text."
                )
    return rows


def _fhir_id(path: Path, row: Row, column: str) -> str:
    value = row.cells[column].removeprefix("Patient/")
    if not re.fullmatch(r"[^\s/,;]+", value):
        raise InputError(f"Line {row.line} of {path} is not a FHIR id. Give one id a line, or delete the row.")
    return value


def _grids(path: Path) -> Iterator[_Grid]:
    """Each way to see the file as rows: its sheets, or its text split at each delimiter."""
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is in a format that is not read. Save it as .xlsx or CSV.")
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
        _refuse_past_limit(path, len(content))
        if _is_workbook(path):
            yield from (_tidy(path, sheet) for sheet in _sheets(path, content))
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
        yield _tidy(path, _split(text, delimiter))


def _split(text: str, delimiter: str) -> Iterator[list[str]]:
    # A quotation mark that is never closed would silently swallow the rows below, and this last one with them.
    rows = csv.reader(io.StringIO(f"{text}\n{_END}", newline=None), delimiter=delimiter, skipinitialspace=True)
    for row in rows:
        if row == [_END]:
            return
        if row and row[-1].endswith(_END):
            raise csv.Error("a quotation mark is never closed")
        yield row


def _tidy(path: Path, rows: Iterable[Sequence[str]]) -> _Grid:
    try:
        for line, row in enumerate(rows, 1):
            _refuse_many_rows(path, line)
            cells = [_KEPT_AS_TEXT.sub(r"\1", cell.translate(_INVISIBLE).strip()) for cell in row]
            if any(cells) and not cells[0].startswith(("# ", "```")):
                yield line, cells
    except csv.Error as error:
        raise InputError(f"{path} cannot be read as a table: {error}. Save it again as CSV.") from None


def _sheets(path: Path, content: bytes) -> Iterator[list[list[str]]]:
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # about styles and validations, which are not read
    try:
        _refuse_past_limit(path, sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()))
        for sheet in openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True):
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # some exporters state a range that leaves rows out
                yield [[_shown(cell) for cell in row[:MAX_COLUMNS]] for row in islice(sheet.rows, MAX_ROWS + 1)]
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
