"""`trialsieve models`: which weights are in use, and getting them."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from agent.cli.console import print_table
from agent.cli.train import Seed, training_progress

app = typer.Typer(name="models", help="List, promote and fetch the models.", no_args_is_help=True)


@app.command("list")
def list_() -> None:
    """List the COMPOSE checkpoints, with what each was trained on."""
    from agent.settings import load_settings
    from agent.training.versions import checkpoint_in_use, trained_checkpoints
    from model.learned.compose.checkpoint import SHIPPED, Checkpoint

    settings = load_settings()
    in_use = checkpoint_in_use(settings)
    known = [*map(Checkpoint.read, (SHIPPED, *trained_checkpoints(settings).values())), in_use]
    rows = {
        each.version: (
            each.version,
            "yes" * (each.version == in_use.version),
            each.provenance.encoder,
            each.provenance.data,
        )
        for each in known
    }
    print_table(("Model", "In use", "Encoder", "Trained on"), rows.values(), if_empty="")


@app.command()
def promote(version: Annotated[str, typer.Argument(help="As `trialsieve train` printed it.")]) -> None:
    """Use a trained model from the next run on, on every worker. That run screens everyone afresh."""
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.training import versions

    with Site(load_settings()) as site:
        typer.echo(f"Now using {versions.promote(site.settings, site.store, version).version}.")


@app.command()
def undo() -> None:
    """Go back to the model that was in use before the last promotion."""
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.training import versions

    with Site(load_settings()) as site:
        typer.echo(f"Now using {versions.undo(site.settings, site.store).version}.")


@app.command()
def fetch(
    folder: Annotated[Path, typer.Argument(help="Where to put them.")],
    profile: Annotated[str | None, typer.Option(help="compact or biobert. Default: the one in the settings.")] = None,
    also: Annotated[list[str] | None, typer.Option(help="The hub id of a further encoder, to train on.")] = None,
) -> None:
    """Download the encoders into a folder, for a machine with no internet."""
    from dataclasses import replace

    from agent.settings import load_settings
    from agent.training.versions import checkpoint_in_use
    from model.learned.encoder.fetch import fetch_encoder
    from model.learned.profiles import MINILM

    settings = load_settings()
    chosen = replace(settings.models, profile=profile or settings.models.profile).chosen
    if chosen.notice:
        typer.echo(f"Warning: {chosen.notice}", err=True)
    for name in dict.fromkeys((MINILM, chosen.encoder, checkpoint_in_use(settings).provenance.encoder, *(also or ()))):
        fetch_encoder(name, folder)
        typer.echo(f"Fetched {name}.")
    typer.echo(f"Copy {folder} to the machine that screens, and set models.folder to it there.")


@app.command()
def rebuild(
    data: Annotated[Path, typer.Argument(help="The public data: see docs/models.md.")],
    steps: Annotated[int, typer.Option(min=1, help="Of COMPOSE's training.")] = 500,
    seed: Seed = 0,
    only: Annotated[
        Literal["reader", "adapter", "classifier", "compose", "calibrator"] | None,
        typer.Option(help="Leave the others as they are."),
    ] = None,
) -> None:
    """Train the shipped weights again, in place. For developers."""
    from agent.settings import load_settings
    from agent.training import shipped
    from agent.training.public import PublicData
    from model.learned.second_reader.reader import SHIPPED
    from model.learned.training.trainer import Plan

    public, settings = PublicData(data), load_settings().models
    if only in (None, "reader"):
        with training_progress("Training the second reader") as on_step:
            described = shipped.rebuild_reader(public, settings, SHIPPED, seed=seed, on_step=on_step)
        typer.echo(f"Wrote the second reader: {described}.")
    if only in (None, "reader", "adapter"):  # an adapter fits only the weights that it was trained beside
        with training_progress("Training its adapter for criteria") as on_step:
            described = shipped.rebuild_adapter(public, settings, seed=seed, on_step=on_step)
        typer.echo(f"Wrote the adapter: {described}.")
    if only in (None, "classifier"):
        typer.echo(f"Wrote the phrase classifier: {shipped.rebuild_classifier(public, settings, seed=seed)}.")
    if only in (None, "compose"):
        with training_progress("Training COMPOSE") as on_step:
            checkpoint = shipped.rebuild_compose(public, settings, Plan(steps, seed=seed), on_step=on_step)
        typer.echo(f"Wrote {checkpoint.version}: {checkpoint.provenance.data}.")
    if only in (None, "reader", "calibrator"):
        typer.echo(f"Wrote the calibrator: {shipped.rebuild_calibrator(public, settings)}.")
