"""Screening for the list alone saves work, and changes nothing that is shown."""

import pytest

from agent.demo import SEED, STUDIES
from agent.demo.charts import generate_patient
from agent.studies.read import read_studies
from fhir_adapters.resources.chart import build_chart
from model.screening import Detail, Outcome
from tests.model.invented import TODAY, chart, dx, study


@pytest.mark.parametrize("notes", [False, True])
def test_listed_pairs_are_the_same_and_the_others_keep_their_outcome(screener, notes):
    def shown(screening):
        return screening if screening.outcome.listed else (screening.outcome, screening.summary, screening.gaps)

    studies, outcomes = read_studies(str(STUDIES)), set()
    for number in range(25):
        resources = generate_patient(SEED, number, TODAY, notes=notes)
        made = build_chart(resources[0]["id"], resources)
        whole, brief = screener.screen(made, studies, TODAY), screener.screen(made, studies, TODAY, Detail.LISTED)
        assert list(map(shown, brief)) == list(map(shown, whole))
        outcomes |= {screening.outcome for screening in whole}
    assert outcomes >= {Outcome.CANDIDATE, Outcome.EXCLUDED, Outcome.NOT_RELEVANT}


def test_the_models_are_not_run_for_a_patient_whom_a_record_rules_out(screener, monkeypatch):
    monkeypatch.setattr(screener.models, "compare", lambda *_: pytest.fail("the models were run"))
    asthma = study(["Asthma"], ["History of stroke"], conditions=("Asthma",))
    (found,) = screener.screen(chart(dx("Asthma"), dx("Stroke")), [asthma], TODAY, Detail.LISTED)
    assert found.outcome == Outcome.EXCLUDED
