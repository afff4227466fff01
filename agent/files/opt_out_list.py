"""An opt-out list as a research office keeps it. Each row names a patient, is reported, or stops the reading."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from agent.files.grids import TITLE_ROWS, Grid, grids, is_comment, is_workbook, refuse_rounded
from agent.files.identifiers import has_long_number, identifiers_in
from model.errors import InputError

_Row = tuple[int, list[str]]

_NUMBER = r"(id|identifier|no|num|number|nr)s?"
_MRN = rf"mrns?|m r n|med(ical)? rec(ord)?s?|medicalrecord\w*|e?mpi|(mr|record|chart|hospital|nhs|unit) {_NUMBER}"
_ID = rf"fhir ?ids?|(patient|pat|pt|subject|person) ?{_NUMBER}"
_FORMER = rf"(old|former|previous|prior|legacy|other|alt|alternate|merged|duplicate|new|second) {_NUMBER}"
_HEADING = re.compile(rf"\b({_MRN}|{_ID}|{_FORMER})\b|^(patients?|ids?|identifiers?)$")
_PLAIN_HEADING = re.compile(rf"(patient |pat )?({_MRN}|{_ID})( {_NUMBER})?")
_ABOUT_A_COLUMN = re.compile(r"\b(date|type|system|source|verified|checked|confirmed|by)\b(?! mrn)")
_NAME_HEADING = re.compile(r"((patient|first|last|full|family) ?)?names?|surname")
_LABELLED = re.compile(r"\bMRNs?\b\W{0,3}(?:is |was )?([A-Z]{0,3}\d[\d-]{3,})", re.IGNORECASE)
_FOOTER = re.compile(
    r"\W*(total|count|exported|generated|printed|source|notes?:|page \d|end of|\d+ (rows|records))", re.IGNORECASE
)
_RULE = re.compile(r"[-=_+|: ]*|```\w*|sep=.?")
_ROW_NUMBERS_PAST = 100  # a column of row numbers may have gaps where rows were deleted


@dataclass(frozen=True, slots=True, repr=False)
class Entry:
    place: str  # "line 3"
    identifiers: tuple[str, ...]  # none for a title, a note or a total


def read_opt_out_list(path: Path) -> list[Entry]:
    """Of every sheet, hidden or not. It leaves out only headers, and the titles above them."""
    if is_workbook(path):
        entries = [entry for grid in grids(path) for entry in _entries(path, grid, list(grid.rows))]
    else:
        readings = [(grid, list(grid.rows)) for grid in grids(path)]
        entries = list(_entries(path, *max(readings, key=lambda reading: _header_rank(_header(reading[1])))))
    if not any(entry.identifiers for entry in entries):
        raise InputError(f"{path} lists nothing. Check that it is the right file.")
    return entries


def _entries(path: Path, grid: Grid, rows: Sequence[_Row]) -> Iterator[Entry]:
    rows = [(line, cells) for line, cells in rows if not all(map(_RULE.fullmatch, cells))]
    header = _header(rows)
    yield from _under_header(path, grid, rows, header) if header else _with_no_header(path, grid, rows)


def _under_header(path: Path, grid: Grid, rows: Sequence[_Row], header: _Row) -> Iterator[Entry]:
    headings = header[1]
    columns = _columns(path, grid, headings, [cells for line, cells in rows if line > header[0]])
    for at, (line, cells) in enumerate(rows):
        place = grid.place(line)
        if cells == headings:
            continue
        if line > header[0] and _header_rank((line, cells))[0]:  # another table, below the first
            headings, columns = cells, _columns(path, grid, cells, [below for _, below in rows[at + 1 :]])
            yield Entry(place, ())
            continue
        if len(headings) == 1 and grid.delimiter:
            cells = [grid.delimiter.join(cells).strip(grid.delimiter)]
        own = [cells[column] for column in columns if column < len(cells)]
        if line < header[0] and not any(map(_starts_with_number, own)):
            yield from [Entry(place, ())] if any(map(has_long_number, cells)) else []
            continue
        if _is_note(cells):
            yield Entry(place, ())
            continue
        if grid.delimiter and any(cells[len(headings) :]):
            raise InputError(f"{path} has more cells on {place} than headings. Put quotes around a cell with commas.")
        remarked = [number for cell in cells for number in _LABELLED.findall(cell)]
        yield _entry(path, place, [*own, *remarked])


def _with_no_header(path: Path, grid: Grid, rows: Sequence[_Row]) -> Iterator[Entry]:
    """One patient a line, below any title. A sheet with no number on it is a read-me, unless it lists names."""
    in_title = True
    for line, cells in rows:
        place, text = grid.place(line), (grid.delimiter or "\t").join(cells).strip(",;|\t")
        if any(_NAME_HEADING.fullmatch(_words(cell)) for cell in re.split("[,;|\t]", text)):
            raise InputError(f"{path} has no id or MRN among the headings on {place}. Head that column 'MRN'.")
        in_title &= not (
            has_long_number(text) or _starts_with_number(text) or (" " not in text and identifiers_in(text))
        )
        if in_title or _is_note(cells) or _is_plain_heading(text):
            yield Entry(place, ())
        elif re.search(r"[;|\t]|,(?!\d{3}\b)", re.sub(r"\(.*?\)", "", text)):
            raise InputError(f"{path} has several values on {place}. Give one a line, or head their column 'MRN'.")
        else:
            yield _entry(path, place, [text])


def _entry(path: Path, place: str, cells: Sequence[str]) -> Entry:
    for cell in cells:
        refuse_rounded(path, place, cell)
    if found := tuple(dict.fromkeys(each for cell in cells for each in identifiers_in(cell))):
        return Entry(place, found)
    raise InputError(f"{path} has no id or MRN on {place}. Fill it in, or delete the row.")


def _header(rows: Sequence[_Row]) -> _Row | None:
    """A title may mention MRNs too, but the header says so more plainly, or has more cells."""
    best = None
    for row in rows[:TITLE_ROWS]:
        if best and any(map(_starts_with_number, row[1])):
            break
        if _header_rank(row) > _header_rank(best):
            best = row
    return best


def _header_rank(row: _Row | None) -> tuple[bool, int]:
    """Whether a cell is plainly such a heading, and the number of headings. No header has none."""
    if row is None or any(has_long_number(cell) or re.fullmatch(r"\d+|\D{0,6}\d\d+", cell) for cell in row[1]):
        return False, 0
    width, headings = sum(map(bool, row[1])), [cell for cell in row[1] if _is_heading(_words(cell))]
    is_header = any(width > 1 or not re.search(r"\d", cell) for cell in headings)  # "MRN2" alone is somebody's
    return any(map(_is_plain_heading, headings)), width if is_header else 0


def _is_plain_heading(cell: str) -> bool:
    return bool(_PLAIN_HEADING.fullmatch(_words(cell))) and not re.search(r"\d", cell)


def _is_heading(words: str) -> bool:
    return len(words.split()) <= 6 and bool(_HEADING.search(words)) and not _ABOUT_A_COLUMN.search(words)


def _columns(path: Path, grid: Grid, headings: Sequence[str], rows: Sequence[list[str]]) -> list[int]:
    """Those that hold ids or MRNs. One that is headed only "ID" may count the rows instead."""
    columns = []
    for at, words in enumerate(map(_words, headings)):
        values = [cells[at] for cells in rows if at < len(cells) and cells[at] and not _is_note(cells)]
        may_count = words in ("id", "patient") and sum(map(bool, headings)) > 1
        if _is_heading(words) and not (may_count and _count_rows([each for each in values if each != headings[at]])):
            columns.append(at)
    if not columns:
        raise InputError(
            f"The only ids in {path}{grid.sheet and f', sheet {grid.sheet},'} look like row numbers. "
            "Head the column of MRNs 'MRN', or that of the ids 'FHIR id'."
        )
    return columns


def _count_rows(values: Sequence[str]) -> bool:
    """Most of them, since a title or a second table may share the column."""
    highest = 2 * len(values) + _ROW_NUMBERS_PAST
    small = [each for each in values if re.fullmatch(r"(0|[1-9]\d{0,6})(\.0?)?", each) and float(each) <= highest]
    return 2 * len(small) > len(values)


def _is_note(cells: Sequence[str]) -> bool:
    """A comment or a footer. One with a number as long as an MRN is read as a row."""
    filled = [cell for cell in cells if cell]
    is_footer = len(filled) <= 2 and _FOOTER.match(filled[0])
    return bool(is_footer or is_comment(cells)) and not any(map(has_long_number, filled))


def _starts_with_number(text: str) -> bool:
    """As "00123456 (by phone)" and "MR 001234" do, and "Clinic 4" and "2024 opt-outs" do not."""
    return bool(re.match(r"([A-Za-z]{1,3}[ -]?)?\d[\d .,-]*($|\()|\d{5}", text) and identifiers_in(text))


def _words(heading: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", heading[:200]).replace("#", " no")
    return " ".join(re.findall(r"[^\W\d_]+", spaced.lower()))
