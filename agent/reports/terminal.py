"""A table a study, for reading in a terminal. Everything is added as `Text`, so nothing is taken for markup."""

from itertools import islice
from typing import TextIO

from rich import box
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from agent.reports.report import OUTCOME_WORDS, Report, standing, still_open
from model.screening import Outcome, Screening
from model.study import Study

_MARKS = {"for": ("✓", "green"), "open": ("?", "yellow"), "against": ("✗", "bold red")}
_LEGEND = {"for": "counts for the patient", "open": "still to check", "against": "rules them out"}
_COLOURS = {Outcome.CANDIDATE: "green", Outcome.ELIGIBLE_LATER: "cyan", Outcome.EXCLUDED: "red"}
_WIDTH_IN_A_FILE = 150
_LONGEST_STRIP = 16


def write_table(report: Report, file: TextIO, *, best: int | None = None) -> None:
    console = Console(file=file, width=None if file.isatty() else _WIDTH_IN_A_FILE, highlight=False)
    for study in report.studies:
        console.print(Text.assemble((_one_line(study.id), "bold"), "  ", _one_line(study.title)))
        console.print(Text(report.tally(study), "dim"))
        table = _table(report, study, best)
        if table.row_count:
            console.print(table)
        console.print()
    console.print(
        Text.assemble(*(part for side, mark in _MARKS.items() for part in (mark, (f" {_LEGEND[side]}   ", "dim"))))
    )


def _one_line(text: str) -> str:
    """Without the escape codes that a chart's text could hold."""
    return " ".join("".join(character if character.isprintable() else " " for character in text).split())


def _table(report: Report, study: Study, best: int | None) -> Table:
    table = Table(
        Column("Patient", overflow="fold", min_width=12),
        *(Column(name, no_wrap=True) for name in ("Outcome", "Score", "Criteria")),
        Column("Why, and what to check"),
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        show_edge=False,
        padding=(0, 1, 0, 0),
    )
    for result in islice(report.results(study), best):
        screening = result.screening
        outcome = Text(OUTCOME_WORDS[screening.outcome], _COLOURS.get(screening.outcome, "dim"))
        table.add_row(
            Text(_one_line(screening.patient)), outcome, f"{screening.score:.2f}", _strip(screening), _why(screening)
        )
    return table


def _strip(screening: Screening) -> Text:
    sides: list[str] = [standing(judgment) for judgment in screening.criteria]
    if len(sides) <= _LONGEST_STRIP:
        return Text.assemble(*(_MARKS[side] for side in sides))
    return Text(" ").join(Text(f"{sides.count(side)}{mark}", style) for side, (mark, style) in _MARKS.items())


def _why(screening: Screening) -> Text:
    lines = []
    checks = [judgment.text for judgment in still_open(screening) if not judgment.for_person]
    if screening.outcome != Outcome.CANDIDATE or not checks:
        lines.append(Text(_one_line(screening.summary)))
    if screening.outcome.listed and checks:
        more = f" (and {len(checks) - 2} more)" if len(checks) > 2 else ""
        lines.append(Text(f"Check: {'; '.join(map(_short, checks[:2]))}{more}"))
    if screening.gaps:
        lines.append(Text(f"Not read: {', '.join(sorted({gap.part for gap in screening.gaps}))}", "yellow"))
    return Text("\n").join(lines)


def _short(text: str) -> str:
    text = _one_line(text)
    return text if len(text) <= 60 else f"{text[:59].rstrip()}…"
