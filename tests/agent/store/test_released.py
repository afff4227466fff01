"""Each release's store must open with this one, whole."""

import gzip
import json
import sqlite3
import zlib
from contextlib import closing
from datetime import date
from pathlib import Path

import msgspec
import pytest
from sqlalchemy import func, select

from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.settings import Settings
from agent.store.accounts import find_account, password_fits
from agent.store.blobs import pack, unpack
from agent.store.database import open_store
from agent.store.journeys import load_journeys
from agent.store.refusals import standing
from agent.store.results import machine_screening
from agent.store.studies import find_study
from agent.store.tables.results import DecisionRow, ResultRow, ScreeningRow, WordingRow
from agent.store.tables.runs import RunRow, RunState
from model.screening import Screening, Verdict
from tests.agent.hospital import trialsieve
from tests.agent.store.released.contents import PASSWORD, contents

RELEASED = Path(__file__).with_name("released")


OF_EACH_RELEASE = pytest.mark.parametrize("expected", ["0.1.0", "0.2.0"], indirect=True)


@pytest.fixture
def expected(request, home):
    release = getattr(request, "param", "0.1.0")
    home.mkdir()
    (home / "store.sqlite").write_bytes(gzip.decompress((RELEASED / f"{release}.sqlite.gz").read_bytes()))
    return json.loads((RELEASED / f"{release}.json").read_text())


@OF_EACH_RELEASE
def test_all_that_it_held_is_still_there(expected, store):
    found = contents(store)
    for table in [table for table in expected["rows"] if table.startswith("one_off_")]:
        assert expected["rows"].pop(table) == 0  # those tables are gone, and a test below fills them
    found["rows"] = {table: found["rows"][table] for table in expected["rows"]}  # later releases add tables
    assert found == expected
    with store.reading() as session:
        assert password_fits(find_account(session, "kim"), PASSWORD)
    assert "screening" in trialsieve("candidates", "BP")


@OF_EACH_RELEASE
def test_its_unfinished_run_is_finished(expected, screener, monkeypatch):
    monkeypatch.setattr("model.screener.load_screener", lambda *_: screener)
    with Site(Settings()) as site:
        advance(site)
        with site.store.reading() as session:
            assert session.scalar(select(func.count()).where(RunRow.state == RunState.DONE)) == expected["rows"]["runs"]


def test_a_refusal_that_it_held_stands_though_it_never_kept_the_record(expected, home):
    withheld = pack({"patient": {"id": "demo-7-00001"}, "withheld": "Opted out of research"})
    with closing(sqlite3.connect(home / "store.sqlite")) as database, database:
        key, source = database.execute("SELECT key, source FROM patients WHERE fhir_id = 'demo-7-00001'").fetchone()
        database.execute("UPDATE charts SET content = ? WHERE patient_key = ?", [withheld, key])
    with closing(open_store(Settings())) as store, store.reading() as session:
        assert list(standing(session, source, {"demo-7-00001": (), "demo-7-00002": ()})) == ["demo-7-00001"]


def test_an_enrolment_keeps_its_day_and_nobody_stays_assigned_to_one_who_has_left(expected, home):
    with closing(sqlite3.connect(home / "store.sqlite")) as old, old:
        old.execute("UPDATE decisions SET status = 'enrolled', assignee = 'gone'")
        old.execute(
            "INSERT INTO activity (study_id, patient_key, author, at, change, text) "
            "SELECT study_id, patient_key, 'kim', '2024-02-03 10:00:00', 'Marked as enrolled', '' FROM decisions"
        )
    with closing(open_store(Settings())) as store, store.reading() as session:
        assert {each.enrolled_on for each in load_journeys(session, find_study(session, "BP"))} == {
            None,
            date(2024, 2, 3),
        }
        assert set(session.scalars(select(DecisionRow.assignee))) == {""}


def with_leaning(blob):
    """A screening as 0.1.0 stored it, whose first criterion leans towards met."""
    screening = msgspec.msgpack.decode(zlib.decompress(blob[1:]))
    assert "leaning" in screening["criteria"][0]
    screening["criteria"][0]["leaning"] = "met"
    return screening


def test_every_stored_verdict_keeps_its_leaning(expected, home):
    with closing(sqlite3.connect(home / "store.sqlite")) as old, old:
        stored = old.execute("SELECT rowid, content FROM results WHERE content IS NOT NULL").fetchall()
        old.executemany(
            "UPDATE results SET content = ? WHERE rowid = ?", [(pack(with_leaning(c)), n) for n, c in stored]
        )
    with closing(open_store(Settings())) as store, store.reading() as session:
        screenings = filter(None, map(machine_screening, session.scalars(select(ResultRow)).all()))
        assert [each.criteria[0].likely_verdict for each in screenings] == [Verdict.MET] * len(stored)
    assert len(stored) > 1


def test_a_one_off_screens_results_are_kept_and_can_be_forgotten(expected, home):
    with closing(sqlite3.connect(home / "store.sqlite")) as old, old:
        whole = with_leaning(old.execute("SELECT content FROM results WHERE outcome = 'candidate'").fetchone()[0])
        by_study = {
            7: ["candidate", "2025-08-01", "2025-09-01", False, "", whole],
            9: ["not_relevant", "2025-08-01", None, False, "", None],
        }
        old.execute("INSERT INTO one_off_studies VALUES (7, 'first'), (9, 'second')")
        old.execute("INSERT INTO one_off_results VALUES ('/charts', 'zq-id', 'f', 'v1', ?)", [pack([[], by_study])])
    with closing(open_store(Settings())) as store:
        with store.reading() as session:
            [(row, wording)] = session.execute(select(ScreeningRow, WordingRow.digest).join(WordingRow))
            assert (wording, row.score, row.changes_on) == ("first", whole["score"], date(2025, 9, 1))
            assert unpack(row.content, Screening).criteria[0].likely_verdict == Verdict.MET
        assert "Patient/zq-id, in /charts" in trialsieve("forget", "zq-id")
        with store.reading() as session:
            assert session.scalar(select(ScreeningRow)) is None
