"""`trialsieve screen`: a one-off screen of a source's patients."""

import sys
from collections import Counter
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import date
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, TextIO

import typer

from agent.cli.console import progress, warn
from model.errors import InputError

if TYPE_CHECKING:
    from agent.reports.report import Report
    from agent.runs.one_off import Plan
    from agent.store.kept_files import KeptFiles

app = typer.Typer()

PARTLY_READ = 3


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"
    CSV = "csv"
    HTML = "html"


def _date(text: str) -> date:
    try:
        return date.fromisoformat(text.strip())
    except ValueError:
        raise typer.BadParameter(f"{text!r} is not a date. Write it as year-month-day, such as 2025-08-01.") from None


@app.command()
def screen(
    source: Annotated[str, typer.Option(metavar="URL|FILE|FOLDER", help="A FHIR R4 server, or its files.")],
    study: Annotated[list[str], typer.Option(metavar="FILE|FOLDER|NCT_ID", help="A study. May be repeated.")],
    patients: Annotated[Path | None, typer.Option(metavar="FILE", help="Only these FHIR ids, one a line.")] = None,
    pairs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A table of patient and study: just those pairs, in full.")
    ] = None,
    as_of: Annotated[
        date | None, typer.Option(parser=_date, metavar="DATE", help="Screen as of this day, not today.")
    ] = None,
    everything: Annotated[bool, typer.Option("--all", help="Report every pair, not only the listed.")] = False,
    profile: Annotated[str | None, typer.Option(metavar="NAME", help="The models: compact or biobert.")] = None,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False, help="The results' form.")] = Format.TABLE,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Put the results here.")] = None,
    write_to: Annotated[
        str | None, typer.Option(metavar="URL|FILE", help="Write the candidates to a FHIR server, or as a Bundle.")
    ] = None,
) -> None:
    """Screen patients for studies, once. Exits with 3 if some charts were read only in part."""
    from agent.files.output_file import output_file
    from agent.reports.report import Report
    from agent.runs.one_off import Request, open_charts, open_write_back, read_plan, screen_charts
    from agent.runs.opt_outs import list_warnings
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.kept_files import KeptFiles
    from agent.studies.read import read_studies, warnings_about
    from model.learned.encoder.cores import usable_cores

    settings = load_settings()
    if profile:
        settings.models = replace(settings.models, profile=profile)
    warn(settings.models.chosen.notice)
    studies = read_studies(*study, registry_url=settings.registry_url)
    warn(*warnings_about(studies))
    plan = read_plan(studies, patients=patients, pairs=pairs)

    with ExitStack() as stack:
        file = stack.enter_context(output_file(output)) if output else sys.stdout
        site = stack.enter_context(Site(settings))
        request = Request(
            studies=studies,
            as_of=as_of or site.today(),
            in_full=bool(pairs),
            everything=everything or bool(pairs),
            cores=usable_cores(settings.models.threads),
        )
        charts = stack.enter_context(open_charts(site, source, request))
        if isinstance(charts, KeptFiles):
            _check_files(charts, plan)
        plan = plan or dict.fromkeys(charts.patient_ids(), studies)
        write_back = stack.enter_context(open_write_back(site, write_to, charts, studies)) if write_to else None
        report = stack.enter_context(closing(Report(studies, as_of=request.as_of, everything=request.everything)))
        for screenings in progress(screen_charts(site, charts, plan, request), "Screening", total=len(plan)):
            report.add(screenings)
            if write_back:
                write_back.add(screenings)
        warn(*list_warnings(site.store, settings.privacy))
        _write(report, file, form)
        if write_back:
            typer.echo(write_back.finish(), err=True)
    conclude(report)


def _check_files(source: "KeptFiles", plan: "Plan | None") -> None:
    from agent.runs.one_off import some_of

    present = {*source.contents.patients, *source.contents.merged}
    warn(*source.contents.problems)
    unknown = [patient for patient in plan or () if patient not in present]
    if plan and len(unknown) == len(plan):
        raise InputError(f"None of the patients is in {source.name}: {some_of(unknown)}. Give FHIR ids, not MRNs.")
    if unknown:
        warn(f"These patients are not in the source, so they are undetermined: {some_of(unknown)}.")


def _write(report: "Report", file: TextIO, form: Format) -> None:
    from agent.reports import html, jsonl, spreadsheet, terminal

    writers = {
        Format.TABLE: terminal.write_table,
        Format.JSONL: jsonl.write_jsonl,
        Format.CSV: spreadsheet.write_csv,
        Format.HTML: html.write_html,
    }
    writers[form](report, file)


def conclude(report: "Report") -> None:
    from model.screening import Outcome

    totals = sum(report.counts.values(), Counter[Outcome]())
    typer.echo(
        f"Patients: {len(report.patients):,}. Studies: {len(report.studies):,}. "
        f"Candidates: {totals[Outcome.CANDIDATE]:,}. Eligible later: {totals[Outcome.ELIGIBLE_LATER]:,}.",
        err=True,
    )
    if report.gaps:
        reasons = Counter(reason for gaps in report.gaps.values() for reason in {gap.reason for gap in gaps})
        commonest = "; ".join(f"{reason} ({count:,})" for reason, count in reasons.most_common(3))
        warn(f"Charts read only in part: {len(report.gaps):,}. {commonest}. Run with --all to see each one's gaps.")
        raise typer.Exit(PARTLY_READ)
