"""`trialsieve evaluate`: how a screen did on patients whose eligibility is known."""

from pathlib import Path
from typing import Annotated

import typer

from agent.cli.console import print_table

app = typer.Typer()


@app.command()
def evaluate(
    results: Annotated[Path, typer.Argument(help="From `trialsieve screen --format jsonl`, with --pairs or --all.")],
    labels: Annotated[Path, typer.Argument(help="A table of patient, study and label (eligible or ineligible).")],
) -> None:
    """Score a screen's results against your own labels."""
    from agent.training import evaluation
    from model.learned.training.metrics import share, shown

    scored = evaluation.evaluate(evaluation.read_results(results), evaluation.read_labels(labels))
    shares = {
        "Eligible patients listed": scored.eligible_listed,
        "Eligible patients ruled out": scored.eligible_excluded,
        "Ineligible patients not listed": scored.ineligible_dropped,
        "Listed patients who are eligible": scored.listed_eligible,
    }
    rows = [
        (title, shown(share(of.part, of.whole)), f"{of.part} of {of.whole}", " to ".join(map(shown, of.interval)))
        for title, of in shares.items()
    ]
    rankings = [("AUROC within a study", shown(scored.within_study)), ("AUROC over all pairs", shown(scored.pooled))]
    print_table(("Figure", "Value", "Count", "95% interval"), [*rows, *rankings], if_empty="")
    if scored.unreported.part:
        typer.echo(
            f"Warning: the results lack {scored.unreported.part} of {scored.unreported.whole} labelled pairs, which "
            "count as not listed. Screen with --pairs and the labels file to have them all.",
            err=True,
        )
