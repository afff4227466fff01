"""`trialsieve explain`: why a patient is, or is not, on a study's list."""

from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.console import local, printable
from model.errors import InputError

if TYPE_CHECKING:
    from model.screening import Screening

app = typer.Typer()


@app.command()
def explain(
    patient: Annotated[str, typer.Argument(help="A FHIR id or an MRN.")],
    study: Annotated[str, typer.Argument(help="A standing study's id.")],
) -> None:
    """Show each criterion's verdict and evidence for any patient and study, a ruled-out one too."""
    from agent.runs.explain import explain_pair
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.audit import COMMAND_LINE
    from agent.store.cohorts import load_cohort
    from agent.store.patients import find_patients
    from agent.store.sources import source_of
    from agent.store.studies import find_study
    from agent.store.tables.staff import Action

    with Site(load_settings()) as site:
        with site.store.reading() as session:
            address, _ = load_cohort(session, find_study(session, study).cohort)
            found = find_patients(session, patient, source=source_of(session, address))
        found = [row for row in found if row.fhir_id == patient] or found
        if len(found) > 1:
            raise InputError("Several patients have that MRN. Give the FHIR id.")
        if not found:
            raise InputError("No run has read that patient. Check the id or MRN, and the study's cohort.")
        screening, version = explain_pair(site, study, found[0].key)
        with site.store.writing() as session:
            COMMAND_LINE.record(session, Action.VIEW, study, [found[0].key])
    lines = [f"{screening.patient} for {study} version {version}, as of {screening.as_of}", *_lines(screening)]
    if found[0].stale_since:
        lines.append(f"Stale since {local(found[0].stale_since, site.settings.timezone)}. {found[0].stale_reason}")
    typer.echo("\n".join(map(printable, lines)))


def _lines(screening: "Screening") -> list[str]:
    lines = [f"{screening.outcome}, score {screening.score:.2f}. {screening.summary}", ""]
    for judgment in screening.criteria:
        lines.append(f"{judgment.section}{''.join(f', {arm}' for arm in judgment.arms)}: {judgment.text}")
        verdict = f"{judgment.verdict} ({judgment.basis}){', RULES OUT' if judgment.rules_out else ''}"
        lines.append(f"    {verdict}: {judgment.explanation}")
        for each in judgment.evidence:
            words = f"“{each.quote}”" if each.quote else each.label
            lines.append(f"    {each.resource}, {each.when or 'undated'}: {words}")
    lines += ["", *(f"Not read ({gap.part}): {gap.reason}" for gap in screening.gaps)]
    return [*lines, f"Produced by {screening.produced_by}"] if screening.produced_by else lines
