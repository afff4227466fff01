"""A quick sample of docs/accuracy.md, with the shipped weights. Each floor lies just under its sample's figure."""

import pytest

from benchmarks import understanding, whole_charts
from benchmarks.accuracy.figures import measure
from benchmarks.accuracy.judged import JudgedSet
from benchmarks.accuracy.parts import FEATURES
from benchmarks.cases import run_cases
from benchmarks.scoring import score
from model.judges.score.features import pair_features
from model.judges.score.score import scored
from model.screening import Detail
from tests.model.invented import TODAY, chart, dx, study


@pytest.mark.parametrize(
    ("name", "every", "floors"),
    [
        ("criteria", 3, {"accuracy": 0.58, "macro_f1": 0.59, "first_quote_agrees": 0.85}),
        (
            "trec2021",
            40,
            {"pooled_auroc": 0.88, "eligible_listed": 0.86, "not_relevant_dropped": 0.63, "excluded_dropped": 0.38},
        ),
    ],
)
def test_agreement_with_the_judges_has_not_dropped(shared, screener, name, every, floors):
    judged = JudgedSet(shared / "data", name, every=every)
    results = [
        scored(each.pair, screener.weights)
        for each in judged.examine(screener, Detail.EVERYONE if name == "criteria" else Detail.RELEVANT)
    ]
    figures = measure(results, judged.labels)
    assert {figure: figures[figure].value for figure, floor in floors.items() if figures[figure].value < floor} == {}


@pytest.mark.parametrize("name", ["criteria", "oncology", "real-charts"])
def test_the_cases_are_right(shared, screener, name):
    cases = run_cases(shared / "cases" / f"{name}.toml")
    assert not cases.wrong


def test_whole_charts_lose_no_eligible_patient_and_true_rule_outs_survive(shared, screener):
    results, labels = whole_charts.judged(shared / "data", "charts", "2025-06-16")
    figures = score(results, labels)
    assert sum(whole_charts.eligible_first(results, labels)) >= 8
    assert figures["eligible_listed"] == 1
    assert figures["excluded_dropped"] >= 0.7


def test_the_share_of_criteria_understood_has_not_dropped(shared):
    understood = understanding.measure(shared / "data", every=20)["answerable"]
    assert understood.count / understood.total >= 0.48


def test_every_feature_belongs_to_one_part(screener):
    [pair] = screener.examine(chart(dx("Asthma")), [study(["Asthma"])], TODAY, Detail.RELEVANT)
    listed = [name for names in FEATURES.values() for name in names]
    assert sorted(listed) == sorted(pair_features(pair.relevance, pair.screening.criteria))
