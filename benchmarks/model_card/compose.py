"""COMPOSE on patients and criteria that it has not seen, with patients on both sides of each criterion."""

import csv
import re
from collections import defaultdict
from datetime import date
from pathlib import Path

import numpy as np

from agent.training.public import read_folder
from agent.training.shipped import training_examples
from benchmarks.model_card.bench import Bench, markdown, record_length, spread
from model.chart import Chart
from model.learned.compose.design import DESIGNS
from model.learned.compose.records import KINDS, chart_records
from model.learned.compose.wording import read_wordings
from model.learned.training.examples import Examples
from model.learned.training.labels import MET, NOT_MET
from model.learned.training.metrics import auroc, mean
from model.learned.training.pairing import pair_up
from model.learned.training.scoring import figures, predict

MIMIC_CRITERIA = Path(__file__).parent / "mimic_criteria.tsv"
MIMIC_DATE = date(2215, 1, 1)
_HEADINGS = ("Criteria", "AUROC", "Sensitivity", "Specificity", "AUROC, terms withheld")


def shipped(bench: Bench) -> str:
    corpus = bench.corpus
    real, generated = corpus.real(bench.split, 800), corpus.generated(bench.split, 400)
    people = corpus.people(bench.split, generated=300)
    examples = pair_up(real + generated, people, bench.encoder, bench.vocabulary)
    everyone, reals = list(range(len(people))), list(range(len(real)))
    slices = {
        "**Real criteria**": (reals, everyone),
        "Real criteria, Synthea's patients alone": (reals, everyone[:-300]),
        "Generated criteria on held-out concepts": (list(range(len(real), len(examples.wordings))), everyone),
    }
    lengths, groups = defaultdict(list), defaultdict(list)
    for column, person in enumerate(people):
        lengths[record_length(person.records.visit_count)].append(column)
    for row, statement in enumerate(real):
        if study := corpus.studies.get(corpus.trial_of[statement.text]):
            for group in bench.groups(study):
                groups[group].append(row)
    slices |= {f"Real: {name.lower()}": (reals, lengths[name]) for name in sorted(lengths)}
    slices |= {
        f"Real: {name.lower()}": (groups[name], everyone)
        for name in sorted(groups, key=lambda name: ("hase" in name, name))
    }
    return markdown((f"{len(people)} test patients", *_HEADINGS), _sliced(bench, examples, slices))


def mimic(bench: Bench) -> str:
    lines = (line for line in MIMIC_CRITERIA.read_text(encoding="utf-8").splitlines() if not line.startswith("#"))
    criteria = list(csv.DictReader(lines, delimiter="\t"))
    readings = list(read_folder(bench.data.folder / "fhir" / "mimic-demo", bench.vocabulary, MIMIC_DATE))
    meets = np.array([[_meets(reading.chart, criterion) for reading in readings] for criterion in criteria])
    examples = Examples(
        read_wordings([criterion["text"] for criterion in criteria], bench.encoder, bench.vocabulary),
        [chart_records(reading, bench.vocabulary) for reading in readings],
        np.where(meets, MET, NOT_MET),
    )
    everyone = list(range(len(readings)))
    slices = {"**All**": (list(range(len(criteria))), everyone)}
    slices |= {kind.title(): ([row for row, c in enumerate(criteria) if c["kind"] == kind], everyone) for kind in KINDS}
    names = np.array([len(chart.names) for chart in examples.charts])
    control = (
        "Control: the number of names in the chart",
        len(criteria),
        mean([auroc(names, row) for row in meets]),
        "",
        "",
        "",
    )
    return markdown((f"{len(readings)} patients", *_HEADINGS), [*_sliced(bench, examples, slices), control])


def designs(bench: Bench) -> str:
    corpus = bench.corpus
    training, described = training_examples(corpus, bench.encoder, bench.vocabulary, steps=2 * bench.steps)
    test = pair_up(
        corpus.real(bench.split, 400), corpus.people(bench.split, generated=100), bench.encoder, bench.vocabulary
    )
    rows = []
    for name, design in DESIGNS.items():
        runs = [
            figures(predict(network, test, bench.encoder), test.labels) for network in bench.trained(name, training)
        ]
        columns = zip(*((run.auroc, run.sensitivity, run.specificity, run.micro_auroc) for run in runs), strict=True)
        rows.append((design.title, *map(spread, columns)))
    return (
        f"{bench.steps} steps and {bench.seeds} seeds each, on {described}. Tested on {len(test.charts)} patients and "
        f"{runs[0].two_sided} two-sided real criteria.\n\n"
    ) + markdown(("Design", "AUROC", "Sensitivity", "Specificity", "Micro AUROC"), rows)


def _sliced(
    bench: Bench, examples: Examples, slices: dict[str, tuple[list[int], list[int]]]
) -> list[tuple[object, ...]]:
    both = bench.shipped(examples), bench.shipped(examples.without_terms())
    rows: list[tuple[object, ...]] = []
    for title, (criteria, charts) in slices.items():
        part = np.ix_(criteria, charts)
        found, unaided = (figures(probabilities[part], examples.labels[part]) for probabilities in both)
        rows.append((title, found.two_sided, found.auroc, found.sensitivity, found.specificity, unaided.auroc))
    return rows


def _meets(chart: Chart, criterion: dict[str, str]) -> bool:
    """By the raw records, so that the label owes nothing to our vocabulary."""
    facts = [fact for fact in chart.facts if fact.kind == criterion["kind"]]
    codes = {coding.code for fact in facts for coding in fact.codings if "icd" in coding.system}
    found = any(code.startswith(tuple(criterion["codes"].split())) for code in codes) or (
        bool(criterion["words"])
        and any(re.search(criterion["words"], text, re.I) for text in {fact.text for fact in facts})
    )
    return found != (criterion["negated"] == "yes")
