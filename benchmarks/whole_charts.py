"""Realistic charts through `trialsieve screen`, from FHIR files to the data's own scoring.

    python -m benchmarks.whole_charts ../shared/data [--errors]

Prints the first table of docs/accuracy.md, and writes it there.
"""

import argparse
import json
import os
import runpy
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.pages import DOCS, fill, markdown

OWN = Path(__file__).parent / "charts"  # model-written, in the format of the data's own cases
_READ_IN_PART = 3  # the exit status

Result = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Cases:
    total: int
    wrong: Sequence[str]  # each in words
    ruled_out_wrongly: int

    def __str__(self) -> str:
        return f"{self.total - len(self.wrong)} of {self.total}"


def run_cases(data: Path, path: Path) -> Cases:
    tool, cases = _tool(data, "run_cases"), tomllib.loads(path.read_text(encoding="utf-8"))["cases"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tool["write_inputs"](cases, folder)
        results = _screen(folder / "charts.ndjson", folder / "studies.jsonl", tool["AS_OF"], folder / "pairs.tsv")
    wrong, ruled_out = [], 0
    for number, case in enumerate(cases):
        result = results[f"p{number}", f"s{number}"]
        got = (result["criteria"] or [{"verdict": result["outcome"]}])[0]
        if got["verdict"] not in case["want"].split("|") or not tool["cites_its_chart"](got, case, number):
            asked = case.get("inclusion") or case["exclusion"]
            wrong.append(
                f"{asked}: want {case['want']}, got {got['verdict']}. {got.get('explanation')} {case.get('chart')}"
            )
            ruled_out += bool(result["blocker"])
    return Cases(len(cases), wrong, ruled_out)


def judged(data: Path, name: str, as_of: str) -> dict[str, float]:
    folder = data / "judged" / name
    [labels], pairs = folder.glob("labels.*"), folder / "pairs.tsv"
    results = _screen(folder / "fhir", folder / "studies.jsonl.gz", as_of, pairs if pairs.exists() else None)
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        file.writelines(f"{json.dumps(result)}\n" for result in results.values())
        file.flush()
        return _tool(data, "score")["score"](file.name, str(labels))


def own_charts(data: Path, path: Path) -> list[tuple[str, Result]]:
    """Each patient's label, and their result for the registry study that they were written for."""
    tool, patients = _tool(data, "run_cases"), tomllib.loads(path.read_text(encoding="utf-8"))["patients"]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        tool["write_inputs"](patients, folder)
        pairs = [(f"p{number}", patient["study"]) for number, patient in enumerate(patients)]
        (folder / "pairs.tsv").write_text("".join(f"{a}\t{b}\n" for a, b in [("patient", "study"), *pairs]))
        registry = data / "registry" / "studies-v2.jsonl.gz"
        results = _screen(folder / "charts.ndjson", registry, tool["AS_OF"], folder / "pairs.tsv")
    return [(patient["label"], results[pair]) for patient, pair in zip(patients, pairs, strict=True)]


def _screen(source: Path, studies: Path, as_of: object, pairs: Path | None) -> dict[tuple[str, str], Result]:
    with tempfile.TemporaryDirectory() as home:
        output, whom = Path(home) / "results.jsonl", ["--pairs", str(pairs)] if pairs else ["--all"]
        command = [Path(sys.executable).with_name("trialsieve"), "screen", "--source", source, "--study", studies]
        command += ["--as-of", str(as_of), *whom, "--format", "jsonl", "--output", output]
        done = subprocess.run(command, env={**os.environ, "TRIALSIEVE_HOME": home}, capture_output=True, text=True)
        if done.returncode not in (0, _READ_IN_PART):
            raise RuntimeError(done.stderr)
        lines = output.read_text(encoding="utf-8").splitlines()
    return {(result["patient"], result["study"]): result for result in map(json.loads, lines)}


def _tool(data: Path, name: str) -> dict[str, Any]:
    return runpy.run_path(str(data.resolve().parent / "tools" / f"{name}.py"))


def _rows(data: Path, errors: list[str]) -> Iterator[tuple[str, str, object]]:
    shared = data.resolve().parent / "cases"
    for path in [*sorted(shared.glob("*.toml")), *sorted(OWN.glob("cases-*.toml"))]:
        cases = run_cases(data, path)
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
    for name, as_of, shown in (
        ("charts", "2025-06-16", ("eligible_listed", "excluded_dropped", "within_study")),
        ("notes", "2025-01-01", ("accuracy", "rule_outs_right", "rule_outs_found")),
    ):
        figures = judged(data, name, as_of)
        yield (
            f"`judged/{name}`",
            "; ".join(f"`{each}`" for each in shown),
            "; ".join(f"{figures[each]:.2f}" for each in shown),
        )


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
