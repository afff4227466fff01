"""How well the shipped models answer the criteria that the rules leave open, and pick the passages for them.

    python -m benchmarks.answers ../shared/data

Prints three tables of docs/second-reader.md, and writes them there.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from statistics import fmean

from agent.studies.read import read_studies
from benchmarks.accuracy.figures import share
from benchmarks.pages import DOCS, fill, markdown
from benchmarks.scoring import evidence_of, is_scored, read_labels
from benchmarks.set_aside import PARTS, is_set_aside
from fhir_adapters.files import FileSource
from model.judges.inquiry import is_open
from model.learned.retrieval import WEIGHTS, ChartIndex, Item
from model.plan.compile import compile_plan
from model.reading.chart import read_chart
from model.screener import Screener, load_screener
from model.screening import Basis, Judgment, Verdict

AS_OF = {"notes": date(2025, 1, 1), "criteria": date(2024, 1, 15)}

_FIRST = 5
_PICKERS = {
    "As shipped": WEIGHTS,
    "Without the phrase ranker": {name: weight for name, weight in WEIGHTS.items() if name != "ranker"},
    "The latest five": {},
}
_BANDS = ((0.0, 0.5), (0.5, 0.7), (0.7, 1.01))


@dataclass(frozen=True, slots=True)
class Answered:
    is_aside: bool
    wanted: Verdict
    by_rules: Verdict
    judgment: Judgment
    is_picked: dict[str, bool]  # by picker, if the criterion is open and its label has evidence


def answered(data: Path, name: str, screener: Screener) -> Iterator[Answered]:
    folder, labels = data / "judged" / name, defaultdict(list)
    studies = {study.id: study for study in read_studies(str(folder / "studies.jsonl.gz"))}
    for label in filter(is_scored, read_labels(folder / "labels.jsonl")):
        labels[label["patient"], label["study"]].append(label)
    with FileSource(folder / "fhir") as source:
        for chart in source.charts({patient for patient, _ in labels}):
            own = [studies[study] for patient, study in labels if patient == chart.patient.id]
            index = ChartIndex(read_chart(chart, screener.vocabulary, AS_OF[name]), screener.models)
            results = screener.screen(chart, own, AS_OF[name], in_full=True)
            for study, result, asked in zip(own, results, screener.inquiries(chart, own, AS_OF[name]), strict=True):
                rules, keys = (
                    compile_plan(study, screener.vocabulary).rules,
                    [(c.section, c.text) for c in study.criteria],
                )
                for label in labels[chart.patient.id, study.id]:
                    at, evidence = keys.index((label["section"], label["text"])), evidence_of(label)
                    first = asked[at][0] if at in asked else result.criteria[at]
                    pickers = _PICKERS.items() if evidence and is_open(first) else ()
                    picked = {each: _holds(index.bearing_on(rules[at], first, by), evidence) for each, by in pickers}
                    wanted = Verdict(label["verdict"])
                    yield Answered(is_set_aside(chart.patient.id), wanted, first.verdict, result.criteria[at], picked)


def _holds(items: Sequence[Item], evidence: Sequence[str]) -> bool:
    """A label gives a fragment of a sentence, or a sentence that is here two. A passage of two words is no match."""
    texts = [_plain(item.text) for item in items[:_FIRST]]
    return any(each in text or (len(text) >= 12 and text in each) for text in texts for each in map(_plain, evidence))


def _plain(text: str) -> str:
    return " ".join(text.lower().split())


def _tables(sets: dict[str, list[Answered]]) -> dict[str, str]:
    parts = {
        f"`judged/{name}`, {part}": [each for each in rows if each.is_aside in PARTS[part]]
        for name, rows in sets.items()
        for part in ("all", "set aside")
    }
    accuracy, picking, calibration = [], [], []
    for name, rows in parts.items():
        right = share(sum(each.judgment.verdict == each.wanted for each in rows), len(rows))
        accuracy.append((name, len(rows), f"{fmean(each.by_rules == each.wanted for each in rows):.3f}", right))
        picked = [each.is_picked for each in rows if each.is_picked]
        picking.append((name, len(picked), *(f"{fmean(each[by] for each in picked):.2f}" for by in _PICKERS)))
    suggested = [each for rows in sets.values() for each in rows if each.judgment.basis == Basis.MODEL]
    for least, most in _BANDS:
        band = [(chance, each) for each in suggested if least <= (chance := max(each.judgment.chances or ())) < most]
        right = share(sum(each.judgment.verdict == each.wanted for _, each in band), len(band))
        calibration.append((f"{fmean(chance for chance, _ in band):.2f}", len(band), right))
    return {
        "answers": markdown(
            ("Set", "Criteria", "Right, by the rules alone", "With the reader (95% interval)"), accuracy
        ),
        "chances": markdown(("Mean stated chance", "Suggestions", "Right (95% interval)"), calibration),
        "picking": markdown(("Set", "Open criteria with evidence", *_PICKERS), picking),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data, screener = parser.parse_args().data, load_screener()
    for name, table in _tables({name: list(answered(data, name, screener)) for name in AS_OF}).items():
        print(table, end="\n\n")
        fill(DOCS / "second-reader.md", name, table)


if __name__ == "__main__":
    main()
