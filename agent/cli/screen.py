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
    from agent.runs.request import Request
    from fhir_adapters.files import Contents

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
    release: Annotated[
        bool, typer.Option("--release", help="Write to the server even if many listed patients vanish.")
    ] = False,
) -> None:
    """Screen patients for studies, once. Exits with 3 if some charts were read only in part."""
    from agent.files.output_file import output_file
    from agent.reports.report import Report
    from agent.runs.once import open_screen
    from agent.runs.opt_outs import list_warnings
    from agent.runs.request import Request, read_chosen
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.screenings import Depth
    from agent.studies.read import read_studies, warnings_about
    from fhir_adapters.settings import is_url

    settings = load_settings()
    if profile:
        settings.models = replace(settings.models, profile=profile)
    warn(settings.models.chosen.notice)
    studies = read_studies(*study, registry_url=settings.registry_url)
    warn(*warnings_about(studies))
    cohort, chosen_pairs = read_chosen(studies, patients=patients, pairs=pairs)
    depth = Depth(in_full=bool(pairs), everything=everything or bool(pairs))
    server = write_to if write_to and is_url(write_to) else ""

    with ExitStack() as stack:
        file = stack.enter_context(output_file(output)) if output else sys.stdout
        bundle = None
        if write_to and not server:
            from fhir_adapters.writeback.batch import BundleBatch

            bundle = BundleBatch(
                stack.enter_context(output_file(Path(write_to))), studies, quotes=settings.write.quotes
            )
        site = stack.enter_context(Site(settings))
        request = Request(
            source=source,
            studies=studies,
            as_of=as_of or site.today(),
            cohort=cohort,
            pairs=chosen_pairs,
            depth=depth,
            write_to=server,
            release=release,
        )
        run = stack.enter_context(open_screen(site, request, warn))
        if contents := run.contents():
            _check_files(contents, request)
        if server:
            run.check_write_server()
        report = stack.enter_context(closing(Report(studies, as_of=request.as_of, everything=depth.everything)))
        for screenings in progress(run.results(), "Screening", total=run.count_patients()):
            report.add(screenings)
            if bundle:
                bundle.add(screenings)
        warn(*list_warnings(site.store, settings.privacy))
        _write(report, file, form)
        if bundle:
            typer.echo(bundle.finish(), err=True)
        if server:
            typer.echo(f"Subjects made or updated on the FHIR server: {run.publish():,}.", err=True)
    conclude(report)


def _check_files(contents: "Contents", request: "Request") -> None:
    from agent.runs.request import some_of

    present, asked = {*contents.patients, *contents.merged}, request.cohort.ids
    unknown = [patient for patient in asked if patient not in present]
    if asked and len(unknown) == len(asked):
        warn(*contents.problems)
        raise InputError(f"None of the patients is in {request.source}: {some_of(unknown)}. Give FHIR ids, not MRNs.")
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
