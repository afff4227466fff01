"""Realistic charts through `trialsieve screen`, from FHIR files to figures.

    python -m benchmarks.whole_charts ../shared/data [--errors]

Prints the first table of docs/accuracy.md, and writes it there.
"""

import argparse
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from benchmarks.cases import run_cases, screen_invented
from benchmarks.command import screen
from benchmarks.pages import DOCS, fill, markdown
from benchmarks.redate import redate
from benchmarks.scoring import Json, Results, read_labels, score

OWN = Path(__file__).parent / "charts"  # model-written, in the format of the data's own cases

Result = dict[str, Any]


def judged(data: Path, name: str, as_of: str) -> tuple[Results, list[dict[str, Any]]]:
    """The results, and their labels."""
    folder = data / "judged" / name
    [labels], pairs = folder.glob("labels.*"), folder / "pairs.tsv"
    with tempfile.TemporaryDirectory() as scratch:
        charts = _redated_mimic(data, Path(scratch)) if name == "mimic" else folder / "fhir"
        results = screen(charts, folder / "studies.jsonl.gz", as_of, pairs if pairs.exists() else None)
    return results, read_labels(labels)


def eligible_first(results: Results, labels: Sequence[Json]) -> list[bool]:
    """For each study that has an eligible patient, whether one heads its list."""
    eligible = {(row["patient"], row["study"]) for row in labels if row["label"] == "eligible"}
    listed = sorted(
        (pair for pair in results if results[pair]["outcome"] == "candidate"), key=lambda pair: results[pair]["score"]
    )
    heads = {study: (patient, study) for patient, study in listed}
    return [heads.get(study) in eligible for study in {study for _, study in eligible}]


def _redated_mimic(data: Path, folder: Path) -> Path:
    """The labels are for a copy in which everyone was last seen in December 2024."""
    redate(data / "fhir" / "mimic-demo", folder)
    return folder


def own_charts(data: Path, path: Path) -> list[tuple[str, Result]]:
    """Each patient's label, and their result for the registry study that they were written for."""
    patients, registry = tomllib.loads(path.read_text(encoding="utf-8"))["patients"], data / "registry"
    results = screen_invented(patients, registry / "studies-v2.jsonl.gz", [each["study"] for each in patients])
    return [(patient["label"], result) for patient, result in zip(patients, results, strict=True)]


def _rows(data: Path, errors: list[str]) -> Iterator[tuple[str, str, object]]:
    shared = data.resolve().parent / "cases"
    for path in [*sorted(shared.glob("*.toml")), *sorted(OWN.glob("cases-*.toml"))]:
        cases = run_cases(path)
        errors += cases.wrong
        where = "cases" if path.parent == shared else "benchmarks/charts"
        yield f"`{where}/{path.name}`", "right; wrongly ruled out", f"{cases}; {cases.ruled_out_wrongly}"
    for path in sorted(OWN.glob("patients-*.toml")):
        results, counts = own_charts(data, path), []
        for label, is_listed in (("eligible", True), ("excluded", False)):
            own = [result for each, result in results if each == label]
            wrong = [result for result in own if (result["outcome"] == "candidate") != is_listed]
            errors += (f"{path.name} {result['patient']} is {label}: {result['summary']}" for result in wrong)
            counts.append(f"{len(own) - len(wrong)} of {len(own)}")
        yield f"`benchmarks/charts/{path.name}`", "eligible listed; excluded dropped", "; ".join(counts)
    charts = judged(data, "charts", "2025-06-16")
    yield _row("`judged/charts`", *charts, "eligible_listed", "excluded_dropped", "not_relevant_dropped")
    first = eligible_first(*charts)
    yield "`judged/charts`", "studies in which an eligible patient ranks first", f"{sum(first)} of {len(first)}"
    yield _row("`judged/mimic`", *judged(data, "mimic", "2025-01-01"), "listed_eligible", "eligible_listed")
    results, labels = judged(data, "notes", "2025-01-01")
    yield _row("`judged/notes`", results, labels, "rule_outs_right", "rule_outs_found")
    of_cancer = [row for row in labels if row["patient"].startswith("onc-")]
    yield _row("`judged/notes`, its cancer charts", results, of_cancer, "accuracy")


def _row(title: str, results: Results, labels: Sequence[Json], *shown: str) -> tuple[str, str, str]:
    figures = score(results, labels)
    return title, "; ".join(f"`{each}`" for each in shown), "; ".join(f"{figures[each]:.2f}" for each in shown)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--errors", action="store_true", help="also print each case and chart that came out wrong")
    arguments, errors = parser.parse_args(), []
    table = markdown(("Set", "Figure", "Measured"), list(_rows(arguments.data, errors)))
    print(*errors if arguments.errors else (), table, sep="\n")
    fill(DOCS / "accuracy.md", "whole", table)


if __name__ == "__main__":
    main()
