"""Lists and tables as people save them: CSV, TSV or XLSX, with title rows, empty rows and headers in any case."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from agent.files.grids import TITLE_ROWS, Rows, grids, is_comment, is_workbook, refuse_rounded
from agent.files.identifiers import as_typed
from model.errors import InputError

_TITLE = re.compile(r"(?![A-Za-z]{1,3} [\d -]+$).{0,200}?[^\W\d]{2}\S{0,50} ")  # has words, and is not like "MR 001234"

ID_HEADERS = ("fhir id", "patient fhir id", "patient", "patient id", "id", "patients", "patient ids", "ids")
MRN_HEADERS = (
    *("mrn", "mrns", "medical record number", "medical record no", "medical record #"),
    *("patient mrn", "pat mrn id", "mr no"),
)
STUDY_HEADERS = ("study", "study id", "nct id", "trial", "trial id")

Columns = Mapping[str, Sequence[str]]  # our name for each column, and the headers that it may have, best first


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: dict[str, str]


def read_ids(path: Path) -> list[str]:
    return list(dict.fromkeys(_fhir_id(path, row, "value") for row in _column(path, ID_HEADERS)))


def read_mrns(path: Path) -> list[str]:
    return list(dict.fromkeys(as_typed(row.cells["value"]) for row in _column(path, MRN_HEADERS)))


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
    if not is_workbook(path):
        return next(found, None)
    sheets = list(found)
    if len({tuple(tuple(row.cells.values()) for row in rows) for rows in sheets if rows}) > 1:
        raise InputError(f"{path} has these columns on several sheets. Put the rows on one, or hide the others.")
    return max(sheets, key=len, default=None)


def _rows(grid: Rows, required: Columns, optional: Columns) -> list[Row] | None:
    for _, header in islice(grid, TITLE_ROWS):
        places = {name: column_of(header, headers) for name, headers in {**required, **optional}.items()}
        if all(places[name] is not None for name in required):
            rows = (Row(line, _cells(cells, places)) for line, cells in grid if cells != header)
            return [row for row in rows if any(row.cells.values())]
    return None


def _cells(cells: list[str], places: Mapping[str, int | None]) -> dict[str, str]:
    return {name: cells[at] if at is not None and at < len(cells) else "" for name, at in places.items()}


def column_of(header: list[str], names: Sequence[str]) -> int | None:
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
            refuse_rounded(path, f"line {row.line}", row.cells[name])
    return rows


def _fhir_id(path: Path, row: Row, column: str) -> str:
    value = row.cells[column].removeprefix("Patient/")
    if not re.fullmatch(r"[^\s/,;]+", value):
        raise InputError(f"Line {row.line} of {path} is not a FHIR id. Give one id a line, or delete the row.")
    return value


def _grids(path: Path) -> Iterator[Rows]:
    return ((row for row in grid.rows if not is_comment(row[1])) for grid in grids(path) if not grid.hidden)
