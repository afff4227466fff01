"""The tables of docs/accuracy.md."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.accuracy import wording
from benchmarks.accuracy.figures import RESAMPLES, Figure, measure
from benchmarks.accuracy.fitting import fit_weights, fold_weights, out_of_fold
from benchmarks.accuracy.judged import CODED_SETS, PAIR_SETS, Judged, JudgedSet, Label, examine_coded, labels_of
from benchmarks.accuracy.parts import FEATURES, without
from benchmarks.pages import markdown
from model.judges.score.score import scored
from model.judges.score.weights import Weights
from model.learned.profiles import ModelSettings
from model.screener import load_screener

PAIR_FIGURES = ("within_study", "eligible_listed", "not_relevant_dropped", "eligible_excluded", "excluded_dropped")
TARGETS = {
    "criteria": {"accuracy": "0.76", "macro_f1": "0.73", "first_quote_agrees": "0.85"},
    "trec2021": dict(zip(PAIR_FIGURES, ("0.80", "0.94", "0.70", "at most 0.03", "0.40"), strict=True)),
    "trec2023": dict.fromkeys(PAIR_FIGURES, ""),
    "sigir2016": dict.fromkeys(("pooled_auroc", *PAIR_FIGURES[1:4]), ""),
}


@dataclass(frozen=True, slots=True)
class Examined:
    labels: Sequence[Label]
    full: Sequence[Judged]
    blind: Sequence[Judged] = ()
    brief: Sequence[Judged] = ()  # through the relevance step, as without --pairs


def examine_set(name: str, data: Path, models: ModelSettings) -> Examined:
    screener = load_screener(models)
    if name in CODED_SETS:
        found = examine_coded(data, name, screener)
        return Examined(labels_of(found), found)
    judged = JudgedSet(data, name)
    full, blind = judged.examine(screener), judged.examine(screener, blind=True)
    return Examined(judged.labels, full, blind, judged.examine(screener, in_full=False) if name == "trec2021" else ())


def pooled(sets: Mapping[str, Examined], *, blind: bool = False) -> list[Judged]:
    """What the weights are fitted on."""
    return [each for name in PAIR_SETS for each in (sets[name].blind if blind else sets[name].full)]


def figures_table(sets: Mapping[str, Examined], data: Path) -> str:
    folds, blind_folds = fold_weights(pooled(sets)), fold_weights(pooled(sets, blind=True))
    rows: list[Sequence[object]] = []
    for name, targets in TARGETS.items():
        each = sets[name]
        ours = measure(out_of_fold(each.full, folds), each.labels, RESAMPLES)
        control = measure(out_of_fold(each.blind, blind_folds), each.labels)
        for figure, target in targets.items():
            over = f", over {ours['quotes_compared'].value} quotes" if figure == "first_quote_agrees" else ""
            rows.append((f"`{name}`", f"`{figure}`{over}", ours[figure], control.get(figure, ""), target))
        if each.brief:
            rows.append((f"`{name}`", "`eligible_listed` lost without `--pairs`", _lost(each), "", "at most 0.01"))
    return markdown(("Set", "Figure", "Measured (95% interval)", "Patient-blind", "Target"), [*rows, *_wording(data)])


def parts_table(sets: Mapping[str, Examined], data: Path) -> str:
    rows = []
    for part in (None, *FEATURES):
        left = {name: replace(each, full=_left_out(part, each.full)) for name, each in sets.items()}
        dropped = FEATURES[part] if part else ()
        folds, weights = fold_weights(pooled(left), without=dropped), fit_weights(pooled(left), without=dropped)
        judged = {name: measure(out_of_fold(left[name].full, folds), left[name].labels) for name in PAIR_SETS}
        rows.append(
            (
                f"Without the {part}".replace("the COMPOSE", "COMPOSE") if part else "All three",
                *(judged["trec2021"][figure] for figure in PAIR_FIGURES[:3]),
                judged["trec2023"]["within_study"],
                judged["sigir2016"]["pooled_auroc"],
                *(_coded(left[name], weights) for name in CODED_SETS),
            )
        )
    headings = ("2021 within study", "2021 eligible listed", "2021 not relevant dropped", "2023 within study")
    return markdown(("System", *headings, "SIGIR AUROC", "Synthea", "MIMIC"), rows)


def _left_out(part: str | None, judged: Sequence[Judged]) -> Sequence[Judged]:
    return [replace(each, pair=without(part, each.pair)) for each in judged] if part else judged


def _coded(examined: Examined, weights: Weights) -> str:
    results = [scored(each.pair, weights) for each in examined.full]
    listed = [each.label for each, result in zip(examined.full, results, strict=True) if result.outcome.listed]
    right = listed.count("eligible")
    return f"{right} + {len(listed) - right}; {measure(results, examined.labels)['pooled_auroc']}"


def _lost(examined: Examined) -> Figure:
    """With the shipped weights, which chose the pairs to judge."""
    weights = Weights.read()
    full, brief = (
        measure([scored(each.pair, weights) for each in judged], examined.labels)["eligible_listed"].value
        for judged in (examined.full, examined.brief)
    )
    return Figure(full - brief)


def _wording(data: Path) -> Iterator[Sequence[object]]:
    yield "`assertions`", "negation F1", wording.negation(data), "", "0.96"
    shares = wording.understood(data)
    yield "registry", "answerable criteria fully understood", shares["answerable"], "", "0.60"
    yield "registry", "of those, wrongly read (model-judged)", shares["wrong"], "", "at most 0.05"
