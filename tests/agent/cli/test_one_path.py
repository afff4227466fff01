"""`screen` and `run` take the same steps, so they meet the same trouble in the same way."""

import json
import os
import signal
import sys
from datetime import date, timedelta

import pytest
from sqlalchemy import func, select
from typer.testing import CliRunner

import trialsieve as api
from agent import clock
from agent.cli.app import app
from agent.runs import once, publish_lock
from agent.runs.dispatch import advance
from agent.runs.forks import ForkKilledError
from agent.runs.jobs import PostponedError
from agent.store.listings import SOURCES_KEPT
from agent.store.tables.patients import ChartRow, PatientRow
from agent.store.tables.publishing import PublishLockRow
from agent.store.tables.results import ScreeningRow
from agent.store.tables.runs import JobRow, RunRow
from fhir_adapters.server.errors import ServerUnavailable
from model.screener import Screener
from tests.agent.hospital import (
    AS_OF,
    STUDY,
    WARD,
    candidates,
    hypertensive,
    id_of,
    make_study,
    on_the_list,
    refusing,
    stored_results,
    stroke,
    trialsieve,
)
from tests.fhir_adapters.server.invented import concept, group, opt_out, patient, record
from tests.mock_ehr import MockEhr, Response

pytestmark = pytest.mark.usefixtures("many_commands")
either = pytest.mark.parametrize("command", ["screen", "run"])

SIX = [resource for number in range(6) for resource in hypertensive(f"p{number}")]


@pytest.fixture
def screen(tmp_path):
    """Returns each listed patient's line, and keeps the warnings."""
    study = tmp_path / "bp.yaml"
    study.write_text(f"id: BP\ntitle: {STUDY.title}\ninclusion: [Hypertension]\nexclusion: [History of stroke]\n")

    def run(source, *options, status=0):
        arguments = ["screen", "--source", source, "--study", study, "--format", "jsonl", *options]
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        run.warnings = result.stderr
        return {line["patient"]: line for line in map(json.loads, result.stdout.splitlines())}

    return run


@pytest.fixture
def listed_by(screen):
    def listed(command, source, status=0):
        if command == "screen":
            return set(screen(source, status=status))
        trialsieve("run", status=status)
        return set(candidates())

    return listed


@pytest.fixture
def files(make_hospital, tmp_path):
    """A hospital whose cohort is the ward's file, and the file."""
    hospital = make_hospital(write={"url": ""})
    path = save(tmp_path / "ward.ndjson", WARD)
    trialsieve("cohort", "update", "all", "--source", path)
    return hospital, path


@pytest.fixture
def examined(monkeypatch):
    """The pairs that reach the screener in this process."""
    pairs, real = [], Screener.examine

    def noting(self, chart, studies, *rest):
        pairs.extend((id_of(chart), study.id) for study in studies)
        return real(self, chart, studies, *rest)

    monkeypatch.setattr(Screener, "examine", noting)
    return pairs


def save(path, resources):
    path.write_text("\n".join(map(json.dumps, resources)))
    return path


def holders(hospital, table):
    with hospital.site.store.reading() as session:
        return sorted(session.scalars(select(PatientRow.fhir_id).join(table)))


@either
def test_a_refused_export_file_is_a_gap(make_hospital, listed_by, command):
    ehr = make_hospital([*WARD, group("all", ["ann"])], ehr={"export": True, "group": "all"}).ehr
    ehr.intercept = lambda request: Response(403) if request.path.endswith("/1.ndjson") else None
    assert (listed_by(command, ehr.url, status=3), ehr.exports.jobs) == ({"ann"}, {})


@either
def test_a_medication_that_many_take_is_looked_up_once(make_hospital, listed_by, command):
    drug = {"resourceType": "Medication", "id": "m", "code": concept("", "", "Lisinopril")}
    taken = {"status": "active", "intent": "order", "medicationReference": {"reference": "Medication/m"}}
    orders = [record("MedicationRequest", f"o{number}", f"p{number}", **taken) for number in range(6)]
    ehr = make_hospital(
        [*SIX, drug, *orders], mode="oracle", ehr={"concurrency": 1, "group": "all"}, runs={"batch": 2}
    ).ehr
    ehr.put(group("all", [f"p{number}" for number in range(6)]))
    assert len(listed_by(command, ehr.url)) == 6
    assert [request.path for request in ehr.requests].count("Medication/m") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@either
def test_with_no_broker_other_cores_share_the_screening(make_hospital, listed_by, examined, command):
    ehr = make_hospital(SIX, runs={"batch": 1}, models={"threads": 2}).ehr
    assert (len(listed_by(command, ehr.url)), len(examined)) == (6, 1)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_a_chart_that_kills_its_fork_ends_a_screen_and_costs_a_run_only_itself(make_hospital, screen, monkeypatch):
    hospital = make_hospital(SIX, runs={"batch": 2, "attempts": 3}, models={"threads": 2})
    parent, real = os.getpid(), Screener.examine

    def fatal(self, chart, *rest):
        if id_of(chart) == "p3" and os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)
        return real(self, chart, *rest)

    monkeypatch.setattr(Screener, "examine", fatal)
    with pytest.raises(ForkKilledError):
        screen(hospital.ehr.url)
    assert "Stale: 1." in trialsieve("run", status=3)
    assert set(candidates()) == {"p0", "p1", "p2", "p4", "p5"}


@either
def test_unchanged_files_are_neither_parsed_nor_screened_again(
    any_store, files, listed_by, examined, monkeypatch, command
):
    _, path = files
    broken = '{"resourceType": "Observation", "subject": {"reference": "Patient/ann"}, "co'
    path.write_text(save(path, [*WARD, patient("eve", deceasedBoolean=True)]).read_text() + f"\n{broken}")
    assert listed_by(command, path, status=3) == {"ann", "bea"}
    examined.clear()
    monkeypatch.setattr("fhir_adapters.files.sorting.read_file", lambda _: pytest.fail("it was parsed"))
    assert listed_by(command, path, status=3) == {"ann", "bea"}
    assert {id for id, _ in examined} <= {"eve"}  # of whom no result is kept


@either
def test_a_change_that_keeps_a_files_size_and_date_is_noticed(files, listed_by, command):
    _, path = files
    listed_by(command, path)
    before = path.stat()
    save(path, [stroke("ann") if each == stroke("cal") else each for each in WARD])
    assert path.stat().st_size == before.st_size
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert listed_by(command, path) == {"bea", "cal"}


@either
def test_a_refusal_from_elsewhere_holds_for_unchanged_files_until_it_is_lifted(files, listed_by, screen, command):
    hospital, path = files
    listed_by(command, path)
    hospital.add(opt_out("no", "ann"))
    screen(hospital.ehr.url)
    assert listed_by(command, path) == listed_by(command, path) == {"bea"}
    hospital.add(opt_out("no", "ann") | {"status": "inactive"})
    screen(hospital.ehr.url)
    assert listed_by(command, path) == {"ann", "bea"}


def test_a_screen_is_held_when_many_vanish_but_for_refusals(make_hospital, screen):
    ehr = make_hospital([*SIX, *hypertensive("ann")]).ehr
    screen(ehr.url, "--write-to", ehr.url)
    for resource in (*(stroke(f"p{number}") for number in range(5)), opt_out("no", "ann")):
        ehr.put(resource)
    assert set(screen(ehr.url, "--write-to", ehr.url)) == {"p5"}
    assert "5 of 7 listed patients vanished at once" in screen.warnings
    assert on_the_list(ehr) == [f"p{number}" for number in range(6)]
    screen(ehr.url, "--write-to", ehr.url, "--release")
    assert (on_the_list(ehr), "on the FHIR server: 5." in screen.warnings) == (["p5"], True)


def test_a_screen_does_not_get_round_the_hold_on_a_standing_study(make_hospital, screen):
    hospital = make_hospital(SIX)
    trialsieve("run")
    hospital.add(*(stroke(f"p{number}") for number in range(5)))
    assert "Held" in trialsieve("run")
    screen(hospital.ehr.url, "--write-to", hospital.ehr.url, "--release")
    assert (len(on_the_list(hospital.ehr)), "`trialsieve release BP`" in screen.warnings) == (6, True)


def test_a_screen_writes_nothing_while_another_writer_has_the_lock(any_store, make_hospital, screen, monkeypatch):
    hospital, take, written_meanwhile = make_hospital(), publish_lock.take, []
    with any_store.writing() as session:
        session.add(PublishLockRow(study="BP", holder="a worker", until=clock.now() + timedelta(hours=1)))

    def take_or_let_the_other_finish(site, job):
        try:
            take(site, job)
        except PostponedError:
            written_meanwhile.append([each for each in hospital.ehr.requests if each.method != "GET"])
            with any_store.writing() as session:
                session.get_one(PublishLockRow, "BP").until = None
            raise

    monkeypatch.setattr(publish_lock, "take", take_or_let_the_other_finish)
    screen(hospital.ehr.url, "--write-to", hospital.ehr.url)
    assert (written_meanwhile, on_the_list(hospital.ehr)) == ([[]], ["ann", "bea"])


def test_a_screens_unanswered_write_keeps_a_run_from_writing(make_hospital, screen):
    hospital = make_hospital()
    hospital.ehr.intercept = lambda r: Response(504) if r.method != "GET" and "ResearchSubject" in r.path else None
    with pytest.raises(ServerUnavailable):
        screen(hospital.ehr.url, "--write-to", hospital.ehr.url)
    assert hospital.row(PublishLockRow, "BP").until > clock.now()


def test_a_screen_touches_no_worklist_and_leaves_no_run(any_store, hospital, screen):
    before = stored_results(any_store), hospital.chart("cal"), trialsieve("runs")
    hospital.ehr.intercept = refusing("Condition")
    assert "Charts read only in part: 4." in (screen(hospital.ehr.url, status=3), screen.warnings)[1]
    assert (stored_results(any_store), hospital.chart("cal"), trialsieve("runs")) == before
    assert holders(hospital, ChartRow) == ["ann", "bea", "cal", "dee"]  # the worklist's; a server's copies are gone
    with any_store.reading() as session:
        assert [session.scalar(select(func.count()).select_from(table)) for table in (RunRow, JobRow)] == [1, 0]


def test_no_other_process_takes_a_screens_jobs(make_hospital, examined):
    hospital = make_hospital(runs={"batch": 1})
    results = api.screen(hospital.ehr.url, [STUDY])
    assert next(results).patient == "ann"
    advance(hospital.site)
    assert (examined, "no runs" in trialsieve("runs")) == ([("ann", "BP")], True)
    assert [each.patient for each in results] == ["bea", "cal", "dee"]


def test_a_killed_screen_is_cleared_by_a_later_run(make_hospital, monkeypatch):
    hospital = make_hospital(runs={"batch": 1})
    results = api.screen(hospital.ehr.url, [STUDY])
    next(results)
    later = clock.now() + timedelta(days=3)
    monkeypatch.setattr(clock, "now", lambda: later)
    trialsieve("run")
    assert holders(hospital, ChartRow) == ["ann", "bea", "cal", "dee"]
    with pytest.raises(api.TrialsieveError, match="stood still"):
        next(results)


def test_two_screens_for_different_days_do_not_take_each_others_results(make_hospital, tmp_path):
    make_hospital(runs={"batch": 500})
    dead = hypertensive("dee", deceasedDateTime="2024-06-01")
    path = save(tmp_path / "a.ndjson", [*hypertensive("ann"), *hypertensive("bea"), stroke("bea", "2024-01-05"), *dead])
    alone = list(api.screen(path, [STUDY], as_of=date(2023, 1, 1)))
    assert [each.outcome for each in alone] == ["candidate"] * 3

    with pytest.MonkeyPatch.context() as patch:
        real = once.results_of

        def overtaken(*arguments):
            patch.undo()
            later = [each.outcome for each in api.screen(path, [STUDY], as_of=AS_OF)]
            assert later == ["candidate", "excluded", "suppressed"]
            return real(*arguments)

        patch.setattr(once, "results_of", overtaken)
        assert list(api.screen(path, [STUDY], as_of=date(2023, 1, 1))) == alone


def test_a_kept_result_holds_until_its_study_its_models_or_the_day_changes_it(files, examined, screener, monkeypatch):
    _, path = files
    recent = make_study("Stroke in the past 6 months")
    save(path, [*hypertensive("ann"), stroke("ann", "2025-07-01")])

    def redone(*studies, as_of=AS_OF):
        examined.clear()
        assert {each.as_of for each in api.screen(path, studies, as_of=as_of)} == {as_of}
        return [study for _, study in examined]

    assert redone(recent) == ["BP"]
    assert redone(recent, make_study(id="MORE"), as_of=AS_OF + timedelta(1)) == ["MORE"]
    assert redone(STUDY) == ["BP"]
    assert redone(recent, as_of=date(2026, 2, 1)) == redone(recent) == ["BP"]
    assert redone(recent) == []
    monkeypatch.setattr(screener, "version", "newer")
    assert redone(recent) == ["BP"]


def test_an_empty_list_of_patients_is_nobody(files):
    assert list(api.screen(files[1], [STUDY], patients=[])) == []


def test_charts_are_kept_only_of_the_latest_files(make_hospital, screen, tmp_path):
    hospital = make_hospital()
    for number in range(SOURCES_KEPT + 1):
        screen(save(tmp_path / f"{number}.ndjson", hypertensive(f"p{number}")))
    screen(save(tmp_path / "1.ndjson", hypertensive("new")))
    assert holders(hospital, ChartRow) == ["new", "p2", "p3"]


@pytest.mark.parametrize("name", ["ann", "00ann"])
def test_forget_reaches_what_screens_kept_of_files_and_servers(any_store, files, screen, name):
    hospital, path = files
    screen(path), screen(hospital.ehr.url)
    trialsieve("forget", name)
    assert (holders(hospital, ScreeningRow).count("bea"), "ann" in holders(hospital, ScreeningRow)) == (2, False)
    assert holders(hospital, ChartRow) == ["bea", "cal", "dee"]
    assert set(screen(path)) == {"ann", "bea"}


def test_a_refusal_that_a_run_finds_drops_what_screens_kept(make_hospital, screen, tmp_path):
    hospital = make_hospital()
    screen(save(tmp_path / "export.ndjson", WARD)), screen(hospital.ehr.url)
    hospital.add(opt_out("no", "ann"))
    trialsieve("run")
    assert "ann" not in holders(hospital, ScreeningRow)
    assert holders(hospital, ChartRow).count("ann") == 1 and hospital.chart("ann").withheld


def test_a_screen_of_a_new_address_does_not_stop_the_source_moving_there(hospital, screen):
    with MockEhr(WARD) as moved:
        screen(moved.url)
        assert "same source" in trialsieve("cohort", "update", "all", "--source", moved.url)
    trialsieve("forget", "ann")
    assert "ann" not in holders(hospital, ScreeningRow)
