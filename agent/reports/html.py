"""One HTML page that needs nothing else: no script, font or style sheet is fetched."""

from typing import TextIO

from jinja2 import Environment, PackageLoader, StrictUndefined

from agent.reports.report import OUTCOME_WORDS, Report, standing


def write_html(report: Report, file: TextIO) -> None:
    loader = PackageLoader("agent.reports", ".")
    templates = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    file.writelines(
        templates.get_template("report.html").generate(report=report, words=OUTCOME_WORDS, standing=standing)
    )
