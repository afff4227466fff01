"""Runs that read by Bulk Data export."""

import pytest

from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.store.tables.runs import Cause, RunState, Step
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import WARD, stroke
from tests.fhir_adapters.server.invented import group, opt_out
from tests.mock_ehr.web import Response, outcome


@pytest.fixture
def exporting(make_hospital):
    def make(mode="epic"):
        resources = [*WARD, group("clinic", ["ann", "cal", "dee"])]
        return make_hospital(resources, mode=mode, cohort=Cohort(group="clinic"), ehr={"export": True, "vendor": mode})

    return make


def searches(hospital, kind):
    return [request.param("patient") for request in hospital.ehr.requests if request.path == kind]


@pytest.mark.parametrize("mode", ["epic", "oracle"])
def test_an_export_gives_the_groups_candidates_and_is_cleaned_up(exporting, mode):
    hospital = exporting(mode)
    run = hospital.run()
    assert (run.state, run.patients, hospital.listed()) == (RunState.DONE, 3, {"ann"})
    assert (hospital.ehr.exports.jobs, searches(hospital, "Condition")) == ({}, [])


def test_an_export_stays_on_the_server_while_charts_may_link_to_its_files(exporting):
    hospital = exporting()
    hospital.start()
    hospital.work_until(Step.SCREEN)
    assert hospital.ehr.exports.jobs


@pytest.mark.parametrize(
    ("any_store", "step"),
    [("sqlite", Step.EXPORT), ("postgresql", Step.DOWNLOAD), ("sqlite", Step.FETCH)],
    indirect=["any_store"],
)
def test_another_machine_takes_an_export_up_where_it_was(any_store, exporting, step):
    hospital = exporting()
    hospital.start()
    hospital.work_until(step)
    with Site(hospital.site.settings) as restarted:
        advance(restarted)
    assert (hospital.listed(), hospital.ehr.exports.started) == ({"ann"}, 1)


@pytest.mark.parametrize("change", ["added", "deleted"])
def test_a_later_export_names_who_changed_and_only_they_are_read(exporting, change):
    hospital = exporting("oracle")
    hospital.run()
    if change == "added":
        hospital.ehr.put(stroke("ann"))
    else:
        hospital.ehr.delete("Condition/ann-c")
    assert hospital.changes(hospital.run()) == {"ann": (False, Cause.CHART)}
    assert searches(hospital, "Condition") == ["ann"]


def test_a_later_export_holds_no_consents_so_they_are_searched_for(exporting):
    hospital = exporting("oracle")
    hospital.run()
    hospital.add(opt_out("no-a", "ann"), opt_out("no-c", "cal"))
    hospital.run()
    assert (hospital.listed(), hospital.chart("cal").visits) == (set(), ())


def test_a_long_file_is_stored_over_several_jobs(exporting, monkeypatch):
    monkeypatch.setattr("agent.runs.jobs.SLICE_SECONDS", 0)
    monkeypatch.setattr("agent.runs.export._LINES_A_TRANSACTION", 1)
    hospital = exporting()
    assert (hospital.run().patients, hospital.listed(), searches(hospital, "Condition")) == (3, {"ann"}, [])
    downloads = [request.path for request in hospital.ehr.requests if request.path.endswith(".ndjson")]
    assert len(downloads) > len(set(downloads))


def test_an_error_file_is_a_gap_on_every_chart(exporting):
    hospital = exporting()
    hospital.ehr.exports.errors = [outcome("exception")]
    assert hospital.run().incomplete == 3


def test_a_file_that_cannot_be_downloaded_fails_the_run_and_drops_nobody(exporting):
    hospital = exporting()
    hospital.run()
    hospital.ehr.intercept = lambda r: Response(500, outcome("exception")) if r.path.endswith("0.ndjson") else None
    assert hospital.run().state == RunState.FAILED
    assert (hospital.listed(), hospital.ehr.exports.jobs) == ({"ann"}, {})
