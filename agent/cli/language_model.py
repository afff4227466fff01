"""`trialsieve language-model`: checking the site's own language model, and having it draft plans."""

from contextlib import closing
from typing import Annotated

import typer

from agent.cli.console import warn

app = typer.Typer(name="language-model", help="Check and use the site's own language model.", no_args_is_help=True)


@app.command()
def check() -> None:
    """Score the model on invented cases. It is used only for what it passes. Exits with 1 if it fails."""
    from agent.language_model.approval import record_check, require_url
    from agent.language_model.server import ChatServer
    from agent.runs.site import Site
    from agent.settings import load_settings
    from model.learned.language_model.check import check_model, uses_passed
    from model.learned.language_model.task import Use

    settings = load_settings()
    require_url(model := settings.language_model)
    with Site(settings) as site, closing(ChatServer(model)) as server:
        results = []
        for result in check_model(server, site.vocabulary()):
            typer.echo(f"{'passed' if result.passed else 'FAILED'}  {result.name}: {result.detail}")
            results.append(result)
        uses = uses_passed(results)
        record_check(site.store, model, serves=server.serves or "", uses=uses)
    typer.echo(f"{model.name} may be used for {' and '.join(uses)}." if uses else f"{model.name} will not be used.")
    if Use.DRAFTING not in uses or (model.reads_charts and Use.READING not in uses):
        raise typer.Exit(1)


@app.command()
def draft(
    study: Annotated[str, typer.Argument(help="A standing study's id. Or a study file or an NCT id, to print a plan.")],
) -> None:
    """Have the model draft what the grammar could not read. Its drafts rule nobody out until someone checks them."""
    from agent.language_model.drafts import draft_plan, save_draft
    from agent.runs.dispatch import advance
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.store.audit import COMMAND_LINE
    from agent.store.studies import study_version
    from agent.store.tables.studies import StudyRow
    from agent.studies.printed import print_plan
    from agent.studies.read import read_studies
    from model.plan.compile import compile_plan

    with Site(load_settings()) as site:
        with site.store.reading() as session:
            stored = study_version(session, study) if session.get(StudyRow, study) else None
        studies = [stored.study] if stored else read_studies(study, registry_url=site.settings.registry_url)
        drafts = [draft_plan(site, each) for each in studies]
        warn(*(problem for each in drafts for problem in each.problems))
        if not stored:
            plans = (print_plan(compile_plan(each.study, site.vocabulary())) for each in drafts)
            typer.echo("---\n".join(plans), nl=False)
            return
        version = save_draft(site, COMMAND_LINE, drafts[0], after=stored.number)
        typer.echo(f"Rules drafted: {drafts[0].rules}. {study} is at version {version}. Review its plan.")
        advance(site)
