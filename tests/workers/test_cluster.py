"""Runs on real worker processes."""

from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import select

from agent import clock
from agent.demo import SEED, STUDIES
from agent.demo.charts import generate_patient
from agent.runs.broker import Broker, BrokerUnavailableError
from agent.runs.jobs import add_job
from agent.runs.site import Site
from agent.settings import Settings
from agent.store.cohorts import save_cohort
from agent.store.history import recent_runs
from agent.store.studies import add_study, find_study, set_schedule
from agent.store.tables.runs import JobRow, JobState, RunRow, RunState, Step
from agent.studies.read import read_studies
from deploy.local.processes import wait_until
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import (
    AS_OF,
    WARD,
    Hospital,
    hypertensive,
    make_study,
    stored_results,
    subjects_on,
    trialsieve,
)
from tests.fhir_adapters.server.invented import binary, note
from tests.mock_ehr import MockEhr
from tests.mock_ehr.web import Response, outcome
from tests.workers.wiretap import Wiretap


def study(id):
    return replace(make_study("History of stroke", id=id), title=id)


def ended(hospital, run_id):
    wait_until(lambda: hospital.row(RunRow, run_id).ended_at, "the run to end")
    return hospital.row(RunRow, run_id)


def listed_on_server(cluster, id):
    return [patient for _, patient, _ in cluster.subjects(study(id))]


def test_a_distributed_run_gives_the_results_and_subjects_of_one_in_process(cluster, join, screener, monkeypatch):
    studies = read_studies(str(STUDIES))
    ids = [each.id for each in studies]
    there = join([resource for n in range(12) for resource in generate_patient(SEED, n, AS_OF)], *studies)
    assert ": done." in trialsieve("run", *ids)

    for name in cluster.env:
        monkeypatch.delenv(name)
    monkeypatch.setattr("model.screener.load_screener", lambda *_: screener)
    with MockEhr() as server, Site(Settings(write={"url": server.url})) as site:
        with site.store.writing() as session:
            save_cohort(session, "all", there.ehr.url, Cohort())
            for each in studies:
                add_study(session, each, cohort="all")
        Hospital(there.ehr, site).run(as_of=None)
        distributed = {pair: result for pair, result in stored_results(cluster.site.store).items() if pair[0] in ids}
        assert distributed == stored_results(site.store)
        assert cluster.subjects(*studies) == sorted(subjects_on(server)) != []

    loads = {name: [e for e in cluster.log(name) if e["message"] == "Models ready"] for name in ("fetch", "screen")}
    assert (loads["fetch"], [each["device"] for each in loads["screen"]]) == ([], [screener.describe_device()])


def test_a_chart_that_kills_its_worker_becomes_a_dead_letter_and_can_be_replayed(cluster, join):
    hospital = join([*hypertensive("ann"), *hypertensive("pat", name=[{"family": "Poison"}])], study("POISON"))
    run = ended(hospital, hospital.start("POISON"))
    assert (run.state, run.stale, listed_on_server(cluster, "POISON")) == (RunState.PARTIAL, 1, ["ann"])
    (letter,) = [line.split() for line in trialsieve("dead-letters", "list").splitlines() if "worker died" in line]
    assert letter[1:5] == [str(run.id), "fetch", "pat", "2"]

    hospital.ehr.put(hypertensive("pat")[0])
    trialsieve("dead-letters", "replay", letter[0])
    assert (ended(hospital, run.id).state, listed_on_server(cluster, "POISON")) == (RunState.DONE, ["ann", "pat"])


def test_the_scheduler_fires_a_run_that_ends_in_a_subject_and_reports_its_age(cluster, join):
    hospital = join(WARD, study("NIGHTLY"))
    with cluster.site.store.writing() as session:
        set_schedule(row := find_study(session, "NIGHTLY"), f"0 {(clock.now().hour + 12) % 24} * * *")
        row.scheduled_through -= timedelta(days=3)
        row.created_at -= timedelta(days=3)
    wait_until(lambda: listed_on_server(cluster, "NIGHTLY"), "the scheduled run")
    with cluster.site.store.reading() as session:
        (run,) = recent_runs(session, "NIGHTLY")
    assert (ended(hospital, run.id).trigger, listed_on_server(cluster, "NIGHTLY")) == ("schedule", ["ann", "bea"])
    metrics = dict(line.split() for line in cluster.metrics().splitlines() if not line.startswith("#"))
    assert float(metrics['trialsieve_last_good_run_age_seconds{study="NIGHTLY"}']) < 3600


def test_a_job_that_must_wait_for_hours_holds_no_worker_up(cluster, join):
    throttled = join(WARD, study("THROTTLED"))
    throttled.ehr.intercept = lambda request: Response(429, outcome("throttled"), {"Retry-After": "18000"})
    waiting = select(JobRow.id).filter_by(run_id=throttled.start("THROTTLED"), state=JobState.WAITING)

    def is_put_off():
        with cluster.site.store.reading() as session:
            return session.scalar(
                waiting.where(JobRow.due_at > clock.now() + timedelta(hours=4), JobRow.sent_at.is_not(None))
            )

    wait_until(is_put_off, "the job to be put off")
    other = join(WARD, study("PROMPT"))
    run_id = other.start("PROMPT")
    wait_until(lambda: other.listed("PROMPT"), "a run during the wait", seconds=90)  # less than one hop of the wait
    assert ended(other, run_id).state == RunState.DONE


def test_a_job_whose_message_was_lost_is_sent_again(cluster, join):
    hospital = join(WARD, study("LOST"))
    with cluster.site.store.writing() as session:
        add_job(session, Step.PUBLISH, None, study_id="LOST")
        job = session.scalars(select(JobRow).filter_by(study_id="LOST")).one()
        job.due_at = job.sent_at = clock.now() - timedelta(hours=1)
    wait_until(lambda: not hospital.row(JobRow, job.id), "the job to be done")
    assert "LOST" in [each["title"] for each in cluster.server.all("ResearchStudy")]


def test_a_run_outlives_the_loss_of_every_connection_to_the_broker(cluster, join):
    hospital = join(WARD, study("CUT"))
    hospital.ehr.intercept = lambda request: cluster.wire.cut() if request.path == "Patient/ann" else None
    assert ended(hospital, hospital.start("CUT")).state == RunState.DONE
    assert listed_on_server(cluster, "CUT") == ["ann", "bea"]


def test_a_broker_that_stops_answering_publishers_is_reported_and_not_waited_for(cluster, monkeypatch):
    monkeypatch.setattr("agent.runs.broker.REPLY_SECONDS", 0.5)
    with Wiretap(cluster.wire.url) as wire:
        wire.alarmed = True
        with pytest.raises(BrokerUnavailableError, match="short of disk or memory"):
            Broker(Settings(broker={"url": wire.url})).send("fetch", "no such job")


def test_no_patient_data_reaches_a_log_a_message_or_a_metric_even_in_failures(cluster, join, monkeypatch):
    def marked(id, family, content=b"Zqnote has hypertension.", kind="text/plain"):
        named = hypertensive(id, name=[{"family": family, "given": ["Zqgiven"]}])
        return [*named, note(f"{id}-n", id, (kind, f"Binary/{id}-b")), binary(f"{id}-b", content, kind)]

    def failure(status):
        return Response(status, outcome("invalid", diagnostics="Zqgiven Zqfamily: Zqnote"))

    charts = [
        *(resource for id in ("zqid-a", "zqid-refused", "zqid-failing") for resource in marked(id, "Zqfamily")),
        *marked("zqid-raising", "Zqfamily-Raises"),
        *marked("zqid-pdf", "Zqfamily", b"%PDF-1.4\nZqnote 1 0 obj <</Zqnote", "application/pdf"),
    ]
    hospital, accept = join(charts, study("MARKED")), cluster.server.intercept
    hospital.ehr.intercept = lambda request: failure(500) if request.param("patient") == "zqid-failing" else None
    monkeypatch.setattr(cluster.server, "intercept", lambda r: failure(422) if b"zqid-refused" in r.body else accept(r))
    run = ended(hospital, hospital.start("MARKED"))

    letters = [letter for letter in hospital.dead_letters() if letter.run_id == run.id]
    assert {Step.FETCH, Step.PUBLISH} <= {letter.step for letter in letters}
    assert "zqid-a" in listed_on_server(cluster, "MARKED")
    logs = "".join(path.read_text() for path in cluster.folder.glob("*.log"))
    messages, metrics = b"".join(cluster.wire.sent).decode("latin-1"), cluster.metrics()
    assert "Unexpected ValueError" in logs
    assert all(letter.id in messages for letter in letters)
    assert 'study="MARKED"' in metrics
    for text in (logs, messages, metrics, run.error, *(letter.error for letter in letters)):
        assert not [marker for marker in ("zqid", "zqgiven", "zqfamily", "zqnote") if marker in text.lower()]


def test_each_process_passes_its_health_check(cluster, join, monkeypatch):
    for name in ("fetch", "screen", "publish", "scheduler"):
        wait_until((cluster.folder / name / "heartbeat").exists, f"{name} to start")
        monkeypatch.setenv("TRIALSIEVE_HOME", str(cluster.folder / name))
        assert "alive" in trialsieve("health", "--heartbeat")
    wait_until(lambda: trialsieve("health", "--heartbeat").count("workers 1,") == 3, "each queue to show its worker")
