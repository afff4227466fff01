"""`trialsieve doctor`: the whole chain, tried on one patient."""

from typing import Annotated

import typer

from agent.cli.console import printable

app = typer.Typer()


@app.command()
def doctor(
    source: Annotated[str, typer.Option(metavar="URL", help="The FHIR server, if not ehr.url.")] = "",
    patient: Annotated[str, typer.Option(metavar="ID", help="The FHIR id of a test patient.")] = "",
    mrn: Annotated[str, typer.Option("--mrn", metavar="MRN", help="Or a test patient's MRN.")] = "",
) -> None:
    """Try sign-in, each resource type, a note, write access, the store, the broker and the models.

    No line holds patient data, so all can be sent to the EHR team. The exit status is 1 if any step fails.
    """
    from agent.operating.doctor import diagnose
    from agent.settings import load_settings
    from fhir_adapters.server.checks import Health

    failed = False
    for check in diagnose(load_settings(), url=source, patient_id=patient.strip(), mrn=mrn.strip()):
        typer.echo(f"{check.health:<8} {check.name:<25} {printable(check.detail)}")
        failed |= check.health is Health.FAILED
    if failed:
        raise typer.Exit(1)
