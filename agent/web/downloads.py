"""A table as a CSV or Excel file. Text that a spreadsheet would take for a formula stays text."""

import csv
import io
import re
from datetime import date
from typing import Literal

from fastapi import Response

from agent.reports.spreadsheet import as_text

Cell = str | int | float | date | None
Table = list[list[Cell]]
Format = Literal["csv", "xlsx"]

_MEDIA_TYPES = {"csv": "text/csv", "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"}


def download(table: Table, kind: Format, *, name: str, title: str) -> Response:
    content, name = _as_csv(table) if kind == "csv" else _as_xlsx(table, title), re.sub(r"[^A-Za-z0-9]+", "-", name)
    disposition = f'attachment; filename="{name.strip("-")}.{kind}"'
    return Response(content, media_type=_MEDIA_TYPES[kind], headers={"Content-Disposition": disposition})


def _as_csv(table: Table) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) if isinstance(cell, str) else cell for cell in row] for row in table)
    return text.getvalue().encode("utf-8-sig")  # without the mark, Excel reads it in the machine's code page


def _as_xlsx(table: Table, title: str) -> bytes:
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
    from openpyxl.utils import get_column_letter

    book = Workbook(write_only=True)
    sheet = book.create_sheet(title)
    sheet.freeze_panes = "A2"
    for number in range(2, max(map(len, table)) + 1):
        sheet.column_dimensions[get_column_letter(number)].width = 18

    def written(value: Cell) -> object:
        if not isinstance(value, str):
            return value
        cell = WriteOnlyCell(sheet, ILLEGAL_CHARACTERS_RE.sub(" ", value))
        cell.data_type = "s"  # openpyxl takes any text that begins with "=" for a formula
        return cell

    for row in table:
        sheet.append(list(map(written, row)))
    book.save(content := io.BytesIO())
    return content.getvalue()
