from dataclasses import replace
from datetime import date

import pytest

from agent.store.one_off import OneOffResults
from model.screening import Outcome, Screening
from tests.agent.hospital import AS_OF, STUDY, make_study

LISTED = Screening("ann", "BP", AS_OF, Outcome.CANDIDATE, 0.7, changes_on=date(2025, 9, 1))
CHARTS = {"ann": "first chart"}


def results(store, **changes):
    usual = {"source": "ehr", "studies": [STUDY], "screener": "v1", "as_of": AS_OF, "everything": False}
    return OneOffResults(store, **usual | changes)


def test_a_result_holds_until_the_day_that_time_changes_it(any_store):
    results(any_store).keep(CHARTS, [LISTED])
    eve = date(2025, 8, 31)
    assert results(any_store, as_of=eve).recall(CHARTS) == {"ann": {"BP": replace(LISTED, as_of=eve)}}


@pytest.mark.parametrize(
    "change",
    [
        {"source": "files"},
        {"studies": [make_study("Asthma")]},
        {"screener": "v2"},
        {"as_of": date(2025, 9, 1)},
        {"as_of": date(2025, 7, 31)},
    ],
)
def test_a_result_is_not_recalled_under_other_conditions(store, change):
    results(store).keep(CHARTS, [LISTED])
    assert results(store, **change).recall(CHARTS) == {"ann": {}}


def test_a_result_is_not_recalled_for_another_chart(store):
    results(store).keep(CHARTS, [LISTED])
    assert results(store).recall({"ann": "second chart"}) == {"ann": {}}


def test_another_study_is_added_to_what_is_kept(any_store):
    other = make_study(id="OTHER")
    results(any_store).keep(CHARTS, [LISTED])
    results(any_store, studies=[other]).keep(CHARTS, [replace(LISTED, study="OTHER")])
    assert set(results(any_store, studies=[STUDY, other]).recall(CHARTS)["ann"]) == {"BP", "OTHER"}


def test_an_outcome_kept_alone_does_not_stand_for_the_whole_result(store):
    results(store).keep(CHARTS, [replace(LISTED, outcome=Outcome.EXCLUDED)])
    assert results(store).recall(CHARTS)["ann"]["BP"].outcome == Outcome.EXCLUDED
    assert results(store, everything=True).recall(CHARTS) == {"ann": {}}
