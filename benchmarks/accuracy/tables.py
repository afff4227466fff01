"""The tables of docs/accuracy.md on the assessors' judgments."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.accuracy.figures import RESAMPLES, measure
from benchmarks.accuracy.fitting import fold_weights, out_of_fold
from benchmarks.accuracy.judged import Judged, JudgedSet, Label
from benchmarks.accuracy.parts import FEATURES, without
from benchmarks.pages import markdown
from benchmarks.set_aside import is_set_aside
from model.learned.profiles import ModelSettings
from model.screener import load_screener
from model.screening import Detail

SETS = ("trec2021", "sigir2016")
_MARGIN = 0.75  # criteria are judged down to this share of the shipped bar of relevance, since each fold has its own
_FIGURES = (
    "within_study",
    "pooled_auroc",
    "eligible_listed",
    "not_relevant_dropped",
    "eligible_excluded",
    "excluded_dropped",
)


@dataclass(frozen=True, slots=True)
class Examined:
    labels: Sequence[Label]
    judged: Sequence[Judged]


def examine_set(name: str, data: Path, models: ModelSettings) -> Examined:
    judged, screener = JudgedSet(data, name), load_screener(models)
    screener.weights = replace(screener.weights, fair_likeness=_MARGIN * screener.weights.fair_likeness)
    return Examined(judged.labels, judged.examine(screener, Detail.RELEVANT))


def pooled(sets: Mapping[str, Examined]) -> list[Judged]:
    """What the weights are fitted on."""
    return [each for examined in sets.values() for each in examined.judged]


def figures_table(sets: Mapping[str, Examined]) -> str:
    folds = fold_weights(pooled(sets))
    aside = [row for row in sets["trec2021"].labels if is_set_aside(row["patient"])]
    shown = {**sets, "trec2021, set aside": replace(sets["trec2021"], labels=aside)}
    columns = {
        name: measure(out_of_fold(each.judged, folds), each.labels, RESAMPLES) for name, each in sorted(shown.items())
    }
    rows = [(f"`{figure}`", *(column.get(figure, "") for column in columns.values())) for figure in _FIGURES]
    compared = ("Studies in `within_study`", *(column["studies_compared"].value for column in columns.values()))
    return markdown(("Figure (95% interval)", *columns), [*rows, compared])


def parts_table(sets: Mapping[str, Examined]) -> str:
    rows = []
    for part in (None, *FEATURES):
        left = {name: replace(each, judged=_left_out(part, each.judged)) for name, each in sets.items()}
        folds = fold_weights(pooled(left), without=FEATURES[part] if part else ())
        figures = {name: measure(out_of_fold(each.judged, folds), each.labels) for name, each in left.items()}
        own = (figures["trec2021"][figure] for figure in _FIGURES[:4])
        rows.append((f"Without {part}" if part else "All parts", *own, figures["sigir2016"]["pooled_auroc"]))
    return markdown(("System", *(f"`{figure}`" for figure in _FIGURES[:4]), "SIGIR `pooled_auroc`"), rows)


def _left_out(part: str | None, judged: Sequence[Judged]) -> Sequence[Judged]:
    return [replace(each, pair=without(part, each.pair)) for each in judged] if part else judged
