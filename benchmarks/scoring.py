"""Figures from screening results and labels. docs/data.md says what each figure means.

    python -m benchmarks.scoring RESULTS.jsonl LABELS

RESULTS.jsonl is the output of `trialsieve screen --format jsonl`. LABELS is a `labels.tsv` of pairs, or a
`labels.jsonl` of criteria. Whatever is labelled and missing from the results counts as wrong.
"""

import argparse
import csv
import json
import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import numpy as np

Json = Mapping[str, Any]
Results = Mapping[tuple[str, str], Json]  # by patient and study
Figures = dict[str, float | None]  # None where the labels cannot give the figure

# Every note of the physicians' set ends with this sentence, which no real chart has.
_STOCK_SENTENCE = "The patient will provide informed consent"
_SHORTEST_QUOTE = 12  # characters: a shorter quote would be found in the labelled sentences by chance
_RULES_OUT = {"inclusion": "not_met", "exclusion": "met"}


def score(results: Results, labels: Sequence[Json]) -> Figures:
    return score_pairs(results, labels) if "label" in labels[0] else score_criteria(results, labels)


@dataclass(frozen=True, slots=True)
class _Pair:
    label: str
    score: float
    outcome: str

    @property
    def is_listed(self) -> bool:
        return self.outcome == "candidate"


def score_pairs(results: Results, labels: Sequence[Json]) -> Figures:
    by_study = defaultdict(list)
    for row in labels:
        by_study[row["study"]].append(_pair(row["label"], results.get((row["patient"], row["study"]))))
    pairs = [pair for own in by_study.values() for pair in own]
    eligible = [pair for pair in pairs if pair.label == "eligible"]
    within = [area for area in map(_auroc, by_study.values()) if area is not None]
    return {
        "within_study": _mean(within),
        "studies_compared": len(within),
        "pooled_auroc": _auroc(pairs),
        "eligible_listed": _mean(pair.is_listed for pair in eligible),
        "listed_eligible": _mean(pair.label == "eligible" for pair in pairs if pair.is_listed),
        "eligible_excluded": _mean(pair.outcome == "excluded" for pair in eligible),
        "excluded_dropped": _mean(not pair.is_listed for pair in pairs if pair.label == "excluded"),
        "not_relevant_dropped": _mean(not pair.is_listed for pair in pairs if pair.label == "not_relevant"),
        "pairs": len(pairs),
    }


def _pair(label: str, result: Json | None) -> _Pair:
    if result is not None:
        return _Pair(label, result["score"], result["outcome"])
    return _Pair(label, -math.inf, "excluded") if label == "eligible" else _Pair(label, math.inf, "candidate")


def _auroc(pairs: Sequence[_Pair]) -> float | None:
    """How often an eligible pair scores above another. A tie counts as a half."""
    eligible = np.array([pair.score for pair in pairs if pair.label == "eligible"])[:, None]
    others = np.array([pair.score for pair in pairs if pair.label != "eligible"])
    if not eligible.size or not others.size:
        return None
    return float((eligible > others).mean() + (eligible == others).mean() / 2)


@dataclass(frozen=True, slots=True)
class _Criterion:
    wanted: str
    given: str | None
    should_rule_out: bool
    rules_out: bool
    quote_agrees: bool | None  # None unless we give a quote, and the label is a verdict with evidence


def score_criteria(results: Results, labels: Sequence[Json]) -> Figures:
    scored = filter(is_scored, labels)
    criteria = [_criterion(row, results.get((row["patient"], row["study"]), {})) for row in scored]
    f1 = {f"f1_{verdict}": _f1(criteria, verdict) for verdict in ("met", "not_met", "unknown")}
    quotes = [each.quote_agrees for each in criteria if each.quote_agrees is not None]
    return {
        "accuracy": _mean(each.given == each.wanted for each in criteria),
        "macro_f1": _mean(value for value in f1.values() if value is not None),
        **f1,
        "rule_outs_right": _mean(each.should_rule_out for each in criteria if each.rules_out),
        "rule_outs_found": _mean(each.rules_out for each in criteria if each.should_rule_out),
        "first_quote_agrees": _mean(quotes),
        "quotes_compared": len(quotes),
        "criteria": len(criteria),
    }


def is_scored(label: Json) -> bool:
    """A label that rests on the stock sentence alone is left out."""
    return bool(evidence_of(label) or not label["evidence"])


def evidence_of(label: Json) -> list[str]:
    return [sentence for sentence in label["evidence"] if not sentence.startswith(_STOCK_SENTENCE)]


def _criterion(label: Json, result: Json) -> _Criterion:
    same = (each for each in result.get("criteria", ()) if all(each[key] == label[key] for key in ("section", "text")))
    ours, against, sentences = next(same, {}), _RULES_OUT[label["section"]], evidence_of(label)
    quote = next((each["quote"].strip() for each in ours.get("evidence", ()) if each.get("quote")), "")
    agrees = len(quote) >= _SHORTEST_QUOTE and any(quote in sentence for sentence in sentences)
    return _Criterion(
        wanted=label["verdict"],
        given=ours.get("verdict"),
        should_rule_out=label["verdict"] == against,
        rules_out=(ours.get("verdict"), ours.get("basis")) == (against, "record"),
        quote_agrees=agrees if quote and sentences and label["verdict"] != "unknown" else None,
    )


def _f1(criteria: Sequence[_Criterion], verdict: str) -> float | None:
    hits = sum(each.wanted == each.given == verdict for each in criteria)
    errors = sum((each.wanted == verdict) != (each.given == verdict) for each in criteria)
    return hits / (hits + errors / 2) if hits or errors else None


def _mean(values: Iterable[float]) -> float | None:
    return fmean(listed) if (listed := list(values)) else None


def read_labels(path: Path) -> list[dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return list(csv.DictReader(lines, delimiter="\t") if path.suffix == ".tsv" else map(json.loads, lines))


def read_results(path: Path) -> dict[tuple[str, str], dict[str, Any]]:
    with path.open(encoding="utf-8") as lines:
        return {(result["patient"], result["study"]): result for result in map(json.loads, lines)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("labels", type=Path)
    options = parser.parse_args()
    if not (labels := read_labels(options.labels)):
        parser.error(f"{options.labels} holds no label")
    figures = score(read_results(options.results), labels)
    print(json.dumps({name: value and round(value, 3) for name, value in figures.items()}, indent=2))


if __name__ == "__main__":
    main()
