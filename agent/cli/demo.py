"""`trialsieve demo`: invented charts against three studies, through the real pipeline."""

import shlex
import shutil
import signal
import sys
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Annotated

import typer

from agent.cli.console import progress, warn
from agent.cli.serve import Port

app = typer.Typer()

_SHOWN = 5


@app.command()
def demo(
    serve: Annotated[bool, typer.Option("--serve", help="Show the results in the worklist, until stopped.")] = False,
    port: Port = 8000,
) -> None:
    """Screen 200 invented charts for three studies. Nothing needs setting up."""
    if serve:
        _serve(port)
    else:
        _print_best()


def _serve(port: int) -> None:
    from rich.console import Console

    from agent.demo.hospital import ACCOUNT, apart_from, fill
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.web.server import listen, make_server, url_of

    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or the folder would be left behind
    with (
        listen("127.0.0.1", port) as listener,
        tempfile.TemporaryDirectory(prefix="trialsieve-demo-") as home,
        Site(apart_from(load_settings(), Path(home))) as site,
    ):
        typer.echo("Screening the invented charts. They are kept apart from your own data, and removed when you stop.")
        with Console(stderr=True).status("Writing the charts") as status:
            filled = fill(site, lambda run: status.update(f"{run.finished} of {run.patients} screened"))
        typer.echo(f"\nOpen {url_of(listener)} and sign in.\n  Name:     {ACCOUNT}\n  Password: {filled.password}")
        typer.echo(f"Under Find a patient, try the MRN {filled.outsider}, which no run has read.")
        typer.echo(f"For a sheet to print, paste {', '.join(filled.clinic)}.")
        typer.echo("Ctrl+C stops it.")
        make_server(site).run([listener])


def _print_best() -> None:
    from agent.demo import STUDIES
    from agent.demo.export import write_export
    from agent.reports.report import Report
    from agent.reports.terminal import write_table
    from agent.runs.once import open_screen
    from agent.runs.request import Request
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.studies.read import read_studies

    settings, studies = load_settings(), read_studies(str(STUDIES))
    with Site(settings) as site:
        charts = write_export(settings.home / "demo", today := site.today())
        request = Request(source=str(charts), studies=studies, as_of=today)
        with open_screen(site, request, warn) as run, closing(Report(studies, as_of=today, everything=False)) as report:
            for screenings in progress(run.results(), "Screening", total=run.count_patients()):
                report.add(screenings)
            typer.echo(f"Screened {len(report.patients)} invented charts. The best {_SHOWN} for each study:\n")
            write_table(report, sys.stdout, best=_SHOWN)
    options = shlex.join(["--source", str(charts), "--study", str(STUDIES)])
    program = "trialsieve" if shutil.which("trialsieve") else shlex.quote(sys.argv[0])  # as after `make demo`
    typer.echo(
        f"\nFor every verdict with its evidence:\n  {program} screen {options} --format html --output demo.html"
        f"\nFor the worklist that staff use:\n  {program} demo --serve"
    )
