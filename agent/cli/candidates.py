"""`trialsieve candidates`: a standing study's current list."""

from collections import defaultdict
from enum import StrEnum
from typing import Annotated

import typer

from agent.cli.console import local, print_table, transaction, warn

app = typer.Typer()


class Format(StrEnum):
    TABLE = "table"
    JSONL = "jsonl"


@app.command()
def candidates(
    study: Annotated[str | None, typer.Argument(help="A study's id. Default: all studies.")] = None,
    form: Annotated[Format, typer.Option("--format", case_sensitive=False, help="The list's form.")] = Format.TABLE,
) -> None:
    """Show the candidates, and those who become eligible later, best first."""
    import orjson

    from agent.reports.jsonl import as_json
    from agent.settings import load_settings
    from agent.store.audit import COMMAND_LINE
    from agent.store.recruitment import not_to_contact
    from agent.store.results import LISTED, reviewed_screening, worklist
    from agent.store.studies import find_study, list_studies
    from agent.store.tables.results import ResultRow
    from agent.store.tables.staff import Action

    zone, rows, lines = load_settings().timezone, [], []
    shown = defaultdict(list)
    with transaction(writes=False) as session:
        barred = not_to_contact(session)
        for each in [find_study(session, study)] if study else list_studies(session):
            warn(each.held and f"Publishing of {each.id} is held. {each.held}")
            for result, patient, decision in session.execute(worklist(each.id).where(ResultRow.outcome.in_(LISTED))):
                shown[each.id].append(patient.key)
                status, flag = (decision.status, decision.flag) if decision else (None, "")
                if form == Format.TABLE:
                    stale = f"Stale since {local(patient.stale_since, zone)}." if patient.stale_since else ""
                    notes = ("Do not contact." if patient.key in barred else "", stale, flag)
                    rows.append(
                        (
                            *(each.id, patient.fhir_id, patient.mrn, patient.name, result.outcome),
                            *(f"{result.score:.2f}", result.met, result.open, status),
                            " ".join(filter(None, (*notes, result.summary if result.eligible_on else ""))),
                        )
                    )
                elif screening := reviewed_screening(session, result):
                    more = {"study_version": result.study_version, "status": status, "stale": bool(patient.stale_since)}
                    lines.append(orjson.dumps(as_json(screening) | more | {"do_not_contact": patient.key in barred}))
    with transaction() as session:
        for study_id, keys in shown.items():
            COMMAND_LINE.record(session, Action.LIST, study_id, keys)
    for line in lines:
        typer.echo(line)
    if form == Format.TABLE:
        headings = ("Study", "Patient", "MRN", "Name", "Outcome", "Score", "Met", "Open", "Status", "Note")
        print_table(headings, rows, if_empty="Nobody is listed.")
