"""COMPOSE on patients and criteria that it has not seen, with patients on both sides of each criterion."""

import csv
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np

from agent.training.course import invent_people
from benchmarks.model_card.bench import Bench, markdown
from model.chart import Chart
from model.learned.compose.records import KINDS, chart_records
from model.learned.compose.wording import read_wordings
from model.learned.training.examples import Examples
from model.learned.training.groups import Labelled, read_groups
from model.learned.training.labels import MET, NOT_MET, Person
from model.learned.training.pairing import pair_labelled, pair_up
from model.learned.training.scoring import figures
from model.learned.training.splits import Split

MIMIC_CRITERIA = Path(__file__).parent / "mimic_criteria.tsv"
PEOPLE = 300
NEW_WORDING = "Unlike any in training"
ALIKE = 0.75  # the cosine from which two criteria count as one wording


def unread(bench: Bench) -> str:
    criteria = bench.corpus.labelled(bench.split)
    examples = pair_labelled(criteria, _people(bench), bench.encoder, bench.vocabulary)
    parts = {"All": np.ones(len(criteria), dtype=bool), NEW_WORDING: newly_worded(bench, criteria)}
    return _table(bench, examples, parts)


def rule_made(bench: Bench) -> str:
    examples = pair_up(bench.corpus.real(bench.split, 300), _people(bench), bench.encoder, bench.vocabulary)
    return _table(bench, examples, {"All": np.ones(len(examples.wordings), dtype=bool)})


def mimic(bench: Bench) -> str:
    lines = (line for line in MIMIC_CRITERIA.read_text(encoding="utf-8").splitlines() if not line.startswith("#"))
    criteria = list(csv.DictReader(lines, delimiter="\t"))
    meets = np.array([[_meets(reading.chart, criterion) for reading in bench.mimic] for criterion in criteria])
    examples = Examples(
        read_wordings([criterion["text"] for criterion in criteria], bench.encoder, bench.vocabulary),
        [chart_records(reading, bench.vocabulary) for reading in bench.mimic],
        np.where(meets, MET, NOT_MET),
    )
    kinds = {kind.title(): np.array([criterion["kind"] == kind for criterion in criteria]) for kind in KINDS}
    return _table(bench, examples, {"All": np.ones(len(criteria), dtype=bool)} | kinds)


def newly_worded(bench: Bench, criteria: Sequence[Labelled]) -> np.ndarray:
    """Trials copy each other's criteria, so a split by trial leaves many that training saw in nearly the same words."""
    seen = bench.encoder.sentences([criterion.text for criterion in bench.corpus.labelled(Split.TRAINING)])
    return (bench.encoder.sentences([criterion.text for criterion in criteria]) @ seen.T).max(axis=1) < ALIKE


def _people(bench: Bench) -> list[Person]:
    maker, groups = bench.corpus.people_maker(bench.split), read_groups(bench.vocabulary).values()
    return invent_people(maker, groups, PEOPLE, Random(bench.split))


def _table(bench: Bench, examples: Examples, parts: Mapping[str, np.ndarray]) -> str:
    rows = []
    for model, probabilities in bench.predictions(examples).items():
        for title, part in parts.items():
            found = figures(probabilities[part], examples.labels[part])
            rows.append((model, title, found.two_sided, found.auroc, found.sensitivity, found.specificity))
    return markdown(("Checkpoint", "Criteria", "Count", "AUROC", "Sensitivity", "Specificity"), rows)


def _meets(chart: Chart, criterion: dict[str, str]) -> bool:
    """By the raw records, so that the label owes nothing to our vocabulary."""
    facts = [fact for fact in chart.facts if fact.kind == criterion["kind"]]
    codes = {coding.code for fact in facts for coding in fact.codings if "icd" in coding.system}
    found = any(code.startswith(tuple(criterion["codes"].split())) for code in codes) or (
        bool(criterion["words"])
        and any(re.search(criterion["words"], text, re.I) for text in {fact.text for fact in facts})
    )
    return found != (criterion["negated"] == "yes")
