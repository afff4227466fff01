"""`trialsieve train`: a site's own COMPOSE, calibration of the second reader, and encoder."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from agent.cli.console import print_table, warn
from model.errors import InputError
from model.learned.compose.design import DESIGNS

if TYPE_CHECKING:
    from agent.training.retraining import Comparison
    from agent.training.staff_verdicts import Recalibration

app = typer.Typer(name="train")

Seed = Annotated[int, typer.Option(min=0, help="The same seed and data give the same model.")]


@app.callback(invoke_without_command=True)
def train(
    context: typer.Context,
    steps: Annotated[int, typer.Option(min=1, help="Each learns from about 2,000 pairs.")] = 500,
    seed: Seed = 0,
    patients: Annotated[int, typer.Option(min=1, help="How many charts to use. Labelled ones always count.")] = 5000,
    enrolments: Annotated[Path | None, typer.Option(help="ResearchSubjects, or a table of patient and study.")] = None,
    encoder: Annotated[str | None, typer.Option(help="A hub id or a folder. Default: the profile's.")] = None,
    design: Annotated[str, typer.Option(help="ours, or published: without the read over codes.")] = "ours",
) -> None:
    """Learn from the stored charts, enrolments and staff verdicts. If interrupted, run it again to resume."""
    if context.invoked_subcommand:
        return
    if design not in DESIGNS:
        raise InputError(f"Unknown design {design!r}: use {' or '.join(DESIGNS)}.")
    from agent.runs.site import Site
    from agent.settings import load_settings
    from agent.training.retraining import train_on_site
    from agent.training.staff_verdicts import recalibrate, staff_examples
    from agent.training.stored_labels import listed_enrolments, read_site
    from model.learned.training.trainer import Plan

    enrolled = listed_enrolments(enrolments) if enrolments else []
    with Site(load_settings()) as site, training_progress("Training") as on_step:
        vocabulary, settings = site.vocabulary(), site.settings
        with site.store.reading() as session:
            labels = read_site(
                session, vocabulary, today=site.today(), enrolled=enrolled, most_patients=patients, seed=seed
            )
            screener = site.screener()
            reader = recalibrate(staff_examples(session, screener, site.today()), screener.calibrator)
        if labels.unmatched:
            warn(
                f"{labels.unmatched} of {len(enrolled)} enrolments are left out: their patient or study is not stored."
            )
        name = encoder or settings.models.chosen.training_encoder
        comparison = train_on_site(
            labels,
            settings,
            vocabulary,
            Plan(steps, design, seed),
            encoder_name=name,
            calibrator=reader.calibrator if reader.learned_from else None,
            on_step=on_step,
        )
    _print_comparison(comparison, reader)


@app.command("encoder")
def train_encoder(
    output: Annotated[Path, typer.Argument(help="A new folder for the tuned encoder.")],
    sts: Annotated[Path, typer.Option(help="STS-B as JSON Lines: sentence1, sentence2 and score.")],
    nli: Annotated[Path | None, typer.Option(help="Such as MedNLI: sentence1, sentence2 and gold_label.")] = None,
    test: Annotated[list[Path] | None, typer.Option(help="Scored pairs to measure on, before and after.")] = None,
    base: Annotated[str, typer.Option(help="The BERT to start from.")] = "dmis-lab/biobert-base-cased-v1.2",
    steps: Annotated[int | None, typer.Option(min=1, help="Of 16 pairs, in each stage. Default: two passes.")] = None,
    seed: Seed = 0,
) -> None:
    """Fine-tune a BERT for the phrase ranker: on STS-B, then on an NLI file if you have one."""
    from agent.settings import load_settings
    from agent.training.tuning import Tuning, tune_encoder
    from model.learned.training.metrics import shown

    with training_progress("Tuning") as on_step:
        measured = tune_encoder(
            Tuning(base, sts, nli, test or [], steps, seed), output, load_settings().models, on_step
        )
    rows = [(path, *map(shown, correlations)) for path, correlations in measured.items()]
    print_table(("Spearman correlation on", "Before", "After"), rows, if_empty="Nothing was measured: see --test.")
    typer.echo(f"To use it, set models.encoder to {output}.")


@contextmanager
def training_progress(title: str) -> Iterator[Callable[[int, int], None]]:
    """Gives a function of the steps done and the steps in all. A log gets a line at each tenth, in place of the bar."""
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    with Progress(*Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)) as progress:
        task = progress.add_task(title, total=None)

        def on_step(done: int, total: int) -> None:
            progress.update(task, completed=done, total=total)
            if not progress.console.is_terminal and 10 * done // total > 10 * (done - 1) // total:
                typer.echo(f"{title}: step {done} of {total}", err=True)

        yield on_step


def _print_comparison(comparison: "Comparison", reader: "Recalibration") -> None:
    from model.learned.training.metrics import shown

    columns = [
        (
            model.checkpoint.version,
            *map(shown, (model.all_labels.auroc, model.all_labels.sensitivity, model.all_labels.specificity)),
            *map(shown, (model.all_labels.accuracy, model.given_labels.accuracy)),
            shown(agreed),
        )
        for model, agreed in ((comparison.in_use, reader.before), (comparison.new, reader.after))
    ]
    new = comparison.new
    titles = (
        *("Model", f"AUROC, mean of {new.all_labels.two_sided} criteria", "Sensitivity", "Specificity"),
        f"Accuracy on all {new.all_labels.pairs} labels",
        f"Accuracy on {new.given_labels.pairs} labels from enrolments and staff",
        f"The second reader's agreement with {reader.held_out} staff verdicts",
    )
    print_table(
        (f"On {comparison.held_out} held-out patients", "In use", "New"),
        zip(titles, *columns, strict=True),
        if_empty="",
    )
    typer.echo(f"The second reader learned from {reader.learned_from} staff verdicts on open criteria.")
    typer.echo(f"The model in use is unchanged. To change it: trialsieve models promote {new.checkpoint.version}")
