"""Our scoring, cases, redating and baseline, against the scripts that came with the data sets.

This is the only place that runs those scripts.
"""

import gzip
import json
import random
import runpy
import sys
import tomllib
import zlib
from itertools import islice
from types import SimpleNamespace

import numpy as np
import pytest

from benchmarks import baseline, cases, redate, scoring
from benchmarks.whole_charts import OWN


def script(shared, name):
    return runpy.run_path(str(shared / "tools" / f"{name}.py"))


def invented_results(labels):
    """Right, wrong, tied and missing results, with quotes that are whole, too short and from elsewhere."""
    draw, results = random.Random(0), {}
    for row in labels:
        if draw.random() < 0.05:
            continue
        outcome = draw.choice(["candidate", "excluded", "not_relevant", "eligible_later"])
        fresh = {"score": round(draw.random(), 1), "outcome": outcome, "criteria": []}
        result = results.setdefault((row["patient"], row["study"]), fresh)
        if "verdict" in row:
            sentence = draw.choice([*row["evidence"], "Words from another sentence."])
            evidence = [{"quote": None}, {"quote": sentence[: draw.choice([0, 11, 12, 40])]}]
            verdict, basis = draw.choice([row["verdict"], "met", "not_met"]), draw.choice(["record", "model"])
            result["criteria"].append(row | {"verdict": verdict, "basis": basis, "evidence": evidence})
    return results


@pytest.mark.parametrize("name", ["trec2021", "trec2023", "sigir2016", "charts", "mimic", "criteria", "notes"])
def test_the_figures_are_the_same(shared, name):
    [path] = (shared / "data" / "judged" / name).glob("labels.*")
    labels = scoring.read_labels(path)
    results, theirs = invented_results(labels), script(shared, "score")
    expected = theirs["score_pairs" if path.suffix == ".tsv" else "score_criteria"](results, labels)
    assert scoring.score(results, labels) == pytest.approx(expected)


def test_cases_become_the_same_resources(shared, tmp_path):
    files = [tomllib.loads(path.read_text("utf-8")) for path in [*shared.glob("cases/*.toml"), *OWN.glob("*.toml")]]
    every = [case for file in files for case in file.get("cases") or file["patients"]]
    script(shared, "run_cases")["write_inputs"](every, tmp_path)
    ours = [resource for number, case in enumerate(every) for resource in cases.resources_of(case, number)]
    assert ours == [json.loads(line) for line in (tmp_path / "charts.ndjson").read_text().splitlines()] != []


def sample(source, folder, lines):
    folder.mkdir()
    for path in source.glob("*.ndjson.gz"):
        with gzip.open(path) as whole:
            (folder / path.name).write_bytes(gzip.compress(b"".join(islice(whole, lines)), 1))
    return folder


def test_the_redated_charts_are_the_same(shared, tmp_path):
    source, main = sample(shared / "data/fhir/mimic-demo", tmp_path / "source", 200), script(shared, "redate")["main"]
    main.__globals__["SOURCE"] = source
    main(tmp_path / "theirs")
    redate.redate(source, tmp_path / "ours")
    ours, theirs, before = (
        {path.name: list(map(json.loads, gzip.decompress(path.read_bytes()).splitlines())) for path in folder.iterdir()}
        for folder in (tmp_path / "ours", tmp_path / "theirs", source)
    )
    assert ours == theirs != before


def test_the_baseline_encodes_the_same_texts_and_gives_the_same_scores(shared, tmp_path, monkeypatch):
    asked = []

    class Encoder:
        def __init__(self, name):
            asked.append(name)

        def encode(self, texts, **options):
            asked.append((list(texts), options))
            turns = np.array([zlib.crc32(text.encode()) % 997 for text in texts])
            return np.column_stack([np.cos(turns), np.sin(turns)])

    monkeypatch.setitem(sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=Encoder))
    source, studies = sample(shared / "data/fhir/synthea", tmp_path / "source", 800), tmp_path / "studies.jsonl"
    with gzip.open(shared / "data/registry/studies-v2.jsonl.gz") as registry:
        studies.write_bytes(b"".join(islice(registry, 0, None, 40)))

    def run(main, *words):
        asked.clear()
        flags = ["--source", source, "--study", studies, "--output", tmp_path / "results.jsonl"]
        monkeypatch.setattr(sys, "argv", ["baseline", *words, *map(str, flags)])
        main()
        return list(asked), {pair: each["score"] for pair, each in scoring.read_results(flags[-1]).items()}

    our_texts, our_scores = run(baseline.main)
    their_texts, their_scores = run(script(shared, "baseline")["main"], "screen")
    assert our_texts == their_texts
    assert our_scores == pytest.approx(their_scores, abs=1e-6)
    assert len(set(our_scores.values())) > 100
