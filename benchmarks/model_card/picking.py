"""How often a record that shows an unread criterion is among the first five picked from a real chart.

Each trial is a MIMIC patient's diagnoses, drugs and procedures, less any that bear on the criterion, with one record
of the criterion's label put in at a random place.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from random import Random

import numpy as np

from benchmarks.model_card.bench import MIMIC_DATE, Bench, markdown
from benchmarks.model_card.compose import NEW_WORDING, newly_worded
from model.chart import Chart, Fact, Status, Visit
from model.drafters.rule import draft_rule
from model.learned.compose.records import KINDS, chart_records
from model.learned.retrieval import WEIGHTS, ChartIndex
from model.learned.training.groups import Labelled, Listed, held_by
from model.learned.training.metrics import mean
from model.reading.chart import CodedFact, Reading, read_chart
from model.screening import Basis, Judgment, Verdict
from model.study import Criterion, Section

FIRST = 5
COMPOSE_WEIGHTS = sorted({0.4, 1.0, 2.0, WEIGHTS["compose"]})
_PLANTED = "Record/planted"


def picking(bench: Bench) -> str:
    criteria, random = bench.corpus.labelled(bench.split), Random(0)
    backgrounds = [(reading.chart, _distinct_records(reading)) for reading in bench.mimic]
    found: dict[str, list[float]] = defaultdict(list)
    unnamed, sizes = [], []
    for criterion in criteria:
        planted = random.choice(criterion.shows)
        reading = read_chart(
            _with_one(*random.choice(backgrounds), criterion, planted, random), bench.vocabulary, MIMIC_DATE
        )
        unnamed.append(criterion.named.isdisjoint(held_by(planted)))
        sizes.append(len(reading.chart.visits[0].facts))
        for title, is_found in _trial(bench, criterion, reading):
            found[title].append(is_found)
    parts = {
        "All": np.ones(len(criteria), dtype=bool),
        "Record of no kind that is named": np.array(unnamed),
        NEW_WORDING: newly_worded(bench, criteria),
    }
    rows = [(title, *(mean(np.array(hits)[part].tolist()) for part in parts.values())) for title, hits in found.items()]
    headings = (f"{title} ({part.sum()})" for title, part in parts.items())
    return markdown((f"Among the first {FIRST} of a median {np.median(sizes):.0f} records", *headings), rows)


def _trial(bench: Bench, criterion: Labelled, reading: Reading) -> Iterator[tuple[str, bool]]:
    index, records = ChartIndex(reading, bench.models), chart_records(reading, bench.vocabulary)
    planned = draft_rule(Criterion(Section.EXCLUSION, criterion.text), bench.vocabulary)
    left_open = Judgment(Section.EXCLUSION, criterion.text, Verdict.UNKNOWN, Basis.NONE, "")

    def is_found(judgment: Judgment, weight: float) -> bool:
        items = index.bearing_on(planned, judgment, WEIGHTS | {"compose": weight})
        return any(item.evidence.resource == _PLANTED for item in items[:FIRST])

    yield "Without COMPOSE", is_found(left_open, 0)
    for title, models in bench.measured.items():
        matcher = models.matcher
        [signal] = matcher.signals(matcher.encode_criteria([criterion.text]), matcher.encode_chart(records))
        for weight in COMPOSE_WEIGHTS:
            yield f"{title}, weight {weight:g}", is_found(replace(left_open, compose=signal), weight)


def _distinct_records(reading: Reading) -> list[CodedFact]:
    coded = (each for visit in reading.visits for each in visit if each.fact.kind in KINDS)
    return list({each.meaning.name: each for each in coded}.values())


def _with_one(chart: Chart, records: list[CodedFact], criterion: Labelled, planted: Listed, random: Random) -> Chart:
    asked = criterion.ids | criterion.named
    facts = [each.fact for each in records if all(asked.isdisjoint(one.ancestors) for one in each.meaning.concepts)]
    own = Fact(planted.record.kind, _PLANTED, planted.record.path[-1], status=Status.ACTIVE)
    facts.insert(random.randint(0, len(facts)), own)
    return Chart(chart.patient, (Visit(None, None, tuple(facts)),), ())
