"""CSV with one row a pair, safe to open in a spreadsheet."""

import csv
from collections.abc import Iterable
from typing import TextIO

from agent.reports.jsonl import blocker
from agent.reports.report import Report, Result, standing, still_open
from model.screening import Judgment

HEADER = (
    *("patient", "study", "outcome", "score", "matching_score", "summary", "eligible_on", "blocker"),
    *(
        "criteria_for",
        "criteria_open",
        "criteria_against",
        "to_check",
        "criteria",
        "gaps",
        "as_of",
        "study_version",
        "produced_by",
    ),
)
_CELL_LIMIT = 32_000  # Excel spills a longer cell into the next row


def write_csv(report: Report, file: TextIO) -> None:
    writer = csv.writer(file)
    writer.writerow(HEADER)
    for study in report.studies:
        writer.writerows(_row(result) for result in report.results(study))


def as_text(cell: str) -> str:
    """The cell, in a form that no spreadsheet runs as a formula."""
    return f"'{cell}" if cell.lstrip().startswith(("=", "+", "-", "@")) or cell.startswith(("\t", "\r")) else cell


def _row(result: Result) -> list[object]:
    screening, criteria = result.screening, result.screening.criteria
    cells = [
        *(screening.patient, screening.study, screening.outcome, round(screening.score, 4)),
        None if result.matching_score is None else round(result.matching_score, 2),
        *(screening.summary, screening.eligible_on, blocker(screening)),
        *(sum(standing(judgment) == side for judgment in criteria) for side in ("for", "open", "against")),
        _listed(judgment.text for judgment in still_open(screening)),
        _listed(map(_verdict, criteria)),
        _listed(f"{gap.part}: {gap.reason}" for gap in screening.gaps),
        *(screening.as_of, result.study_version, screening.produced_by),
    ]
    return [as_text(cell) if isinstance(cell, str) else cell for cell in cells]


def _verdict(judgment: Judgment) -> str:
    records = ", ".join(dict.fromkeys(evidence.resource for evidence in judgment.evidence))
    return (
        f"[{judgment.section}, {judgment.verdict}] {judgment.text}: {judgment.explanation} {records and f'({records})'}"
    )


def _listed(items: Iterable[str]) -> str:
    text = " | ".join(" ".join(item.split()) for item in items)
    return text if len(text) <= _CELL_LIMIT else f"{text[:_CELL_LIMIT]}… (cut short: see --format jsonl)"
