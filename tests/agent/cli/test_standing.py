"""The commands for standing studies, as an operator types them."""

import json

import pytest

from agent.store.audit import Search, search_audit
from agent.store.studies import study_version, update_study
from agent.store.tables.staff import Action
from deploy.local.processes import free_port
from model.errors import InputError, TrialsieveError
from model.study import Criterion, Section, Study
from tests.agent.hospital import WARD, stroke, trialsieve
from tests.mock_ehr.web import Response, outcome


def lines(output):
    return [" ".join(line.split()) for line in output.splitlines()]


@pytest.fixture
def study_file(tmp_path):
    (path := tmp_path / "bp.yaml").write_text("id: BP\ntitle: T\ninclusion: [Hypertension]\nexclusion: [Asthma]\n")
    return path


def test_from_files_to_a_list(make_hospital, tmp_path, study_file):
    (charts := tmp_path / "charts.ndjson").write_text("\n".join(map(json.dumps, WARD)))
    trialsieve("cohort", "add", "ward", "--source", charts)
    trialsieve("study", "add", study_file, "--schedule", "30 2 * * 1-5")
    assert "Patients: 4. Evaluated: 4. New: 3." in trialsieve("run")
    assert lines(trialsieve("study", "list"))[1].startswith("BP 1 active ward 30 2 * * 1-5 3 ")
    assert lines(trialsieve("cohort", "list"))[1] == f"ward 1 active {charts} everyone"
    assert "Hypertension" in trialsieve("study", "show", "BP")
    listed = [json.loads(line) for line in trialsieve("candidates", "BP", "--format", "jsonl").splitlines()]
    assert {(each["patient"], each["study_version"]) for each in listed} == {("ann", 1), ("bea", 1), ("cal", 1)}


def test_runs_says_who_dropped_out_and_why(make_hospital):
    hospital = make_hospital()
    hospital.run(as_of=None)  # or the time since AS_OF would have others screened again too
    hospital.ehr.put(stroke("ann"))
    trialsieve("run")
    assert "done 4/4 1 0 1 0" in lines(trialsieve("runs"))[1]
    assert "BP ann dropped out chart changed Ruled out by “History of stroke”." in lines(trialsieve("runs", 2))


def test_a_failed_run_exits_with_1_and_its_dead_letters_can_be_replayed(hospital):
    hospital.ehr.down = True
    assert "Failed: " in trialsieve("run", status=1)
    assert "Stale since" in trialsieve("candidates")
    assert " plan " in trialsieve("dead-letters", "list")

    hospital.ehr.down = False
    trialsieve("dead-letters", "replay")
    assert " done 4/4 " in lines(trialsieve("runs"))[1]
    assert trialsieve("dead-letters", "list") == "There are none.\n"


def test_a_run_with_a_chart_that_could_not_be_refreshed_exits_with_3(hospital):
    hospital.ehr.intercept = lambda r: Response(403, outcome("forbidden")) if r.path == "Patient/ann" else None
    assert "Stale: 1." in trialsieve("run", status=3)


@pytest.mark.parametrize(
    ("patient", "expected"),
    [("00ann", "candidate"), ("cal", "met (record), RULES OUT"), ("cal", "Condition/cal-s"), ("dee", "not_relevant")],
)
def test_explain_shows_every_criterion_for_any_patient(hospital, patient, expected):
    output = trialsieve("explain", patient, "BP")
    assert expected in output
    assert "exclusion: History of stroke" in output


def test_what_the_commands_show_and_the_server_decides_is_audited(hospital):
    trialsieve("candidates")
    trialsieve("explain", "cal", "BP")
    hospital.set_on_server("ann", "on-study")
    hospital.run()
    with hospital.site.store.reading() as session:
        entries = search_audit(session, Search(), before=None, limit=9)
    assert [(each.row.action, each.patients) for each in entries] == [
        (Action.STATUS, 1),
        (Action.VIEW, 1),
        (Action.LIST, 2),
    ]


def test_an_update_adds_a_version_and_keeps_staffs_corrections(hospital, study_file):
    reworded = Criterion(Section.INCLUSION, "Hypertension", rewording="Essential hypertension")
    with hospital.site.store.writing() as session:
        update_study(session, Study("BP", criteria=(reworded,)))
    assert "\nBP is at version 3.\n" in trialsieve("study", "update", "BP", study_file)
    assert trialsieve("study", "update", "BP", study_file) == "BP is at version 3.\n"
    with hospital.site.store.reading() as session:
        assert study_version(session, "BP").study.criteria[0] == reworded


def test_a_cohorts_update_keeps_its_source(hospital, tmp_path):
    (ids := tmp_path / "ids.txt").write_text("ann\n")
    assert "version 2: 1 listed ids" in trialsieve("cohort", "update", "all", "--patients", ids)
    assert "Patients: 1." in trialsieve("run")


def test_closing_a_study_reaches_the_server(hospital):
    trialsieve("study", "close", "BP")
    assert hospital.ehr.all("ResearchStudy")[0]["status"] == "closed-to-accrual"


@pytest.mark.parametrize("kind", [("study", "BP"), ("cohort", "all")])
def test_a_pause_stops_runs_until_resumed(make_hospital, kind):
    make_hospital()
    trialsieve(kind[0], "pause", kind[1])
    with pytest.raises(InputError, match="is paused"):
        trialsieve("run", "BP")
    trialsieve(kind[0], "resume", kind[1])
    trialsieve("run", "BP")


def test_forget(hospital):
    trialsieve("forget", "ann")
    assert "ann" not in trialsieve("candidates").split()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run NOPE", "no study NOPE"),
        ("runs 7", "no run 7"),
        ("release BP", "not held"),
        ("explain zed BP", "No run has read"),
        ("forget zed", "Nothing is held"),
        ("dead-letters replay x", "no dead letter"),
        ("study update BP", "Say what to change"),
        ("study update BP --schedule nightly", "Cannot read the schedule"),
        ("study update BP --cohort nope", "no cohort nope"),
        ("cohort add all", "already a cohort"),
        ("cohort add x --source /no/such/folder", "no file or folder"),
        ("cohort add x --group g --appointments 3", "only one of"),
    ],
)
def test_a_mistake_gets_a_message(make_hospital, arguments, message):
    make_hospital()
    with pytest.raises(InputError, match=message):
        trialsieve(*arguments.split())


def test_health_fails_on_a_broker_that_is_down_without_showing_its_password(monkeypatch):
    assert "up to date" in trialsieve("health")
    monkeypatch.setenv("TRIALSIEVE_BROKER__URL", f"amqp://user:hunter2@127.0.0.1:{free_port()}/x")
    with pytest.raises(TrialsieveError, match="Cannot use the broker") as raised:
        trialsieve("health")
    assert "hunter2" not in str(raised.value)


def test_health_fails_on_a_process_that_shows_no_life():
    with pytest.raises(TrialsieveError, match="Restart it"):
        trialsieve("health", "--heartbeat")


def test_the_metrics_give_the_age_of_each_studys_last_good_run(any_store, hospital):
    metrics = dict(line.split() for line in trialsieve("metrics").splitlines() if not line.startswith("#"))
    assert 0 < float(metrics['trialsieve_last_good_run_age_seconds{study="BP"}']) < 600
    assert metrics['trialsieve_results{outcome="candidate",study="BP"}'] == "2.0"
