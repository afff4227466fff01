"""`trialsieve dead-letters`: jobs that ran out of attempts."""

from typing import Annotated

import typer

from agent.cli.console import local, print_table, transaction
from model.errors import InputError

app = typer.Typer(name="dead-letters", help="List and replay jobs that were given up.", no_args_is_help=True)


@app.command("list")
def list_() -> None:
    """List the jobs that were given up, and why."""
    from agent.runs.jobs import Work
    from agent.settings import load_settings
    from agent.store.blobs import unpack
    from agent.store.history import dead_letters
    from agent.store.patients import load_patients

    zone, rows = load_settings().timezone, []
    with transaction(writes=False) as session:
        for job in dead_letters(session):
            patients = load_patients(session, unpack(job.payload, Work).patients)
            about = patients[0].fhir_id if len(patients) == 1 else job.study_id or f"{len(patients) or 'all'} patients"
            rows.append((job.id, job.run_id, job.step, about, job.attempts, local(job.due_at, zone), job.error))
    print_table(("Job", "Run", "Step", "For", "Attempts", "Given up", "Failure"), rows, if_empty="There are none.")


@app.command()
def replay(jobs: Annotated[list[str] | None, typer.Argument(help="Job ids. Default: all.")] = None) -> None:
    """Try jobs again, once the cause has been put right."""
    from agent.runs import start
    from agent.runs.dispatch import advance
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.history import dead_letters

    with Site(load_settings()) as site:
        with site.store.writing() as session:
            letters = {letter.id: letter for letter in dead_letters(session) if not jobs or letter.id in jobs}
            if unknown := set(jobs or ()) - set(letters):
                raise InputError(f"{min(unknown)} is no dead letter. `trialsieve dead-letters list` shows them.")
            for letter in letters.values():
                start.replay(session, letter)
        advance(site)
    typer.echo(f"Replayed: {len(letters)}. `trialsieve runs` shows how it went.")
