"""What a run has read is stored, goes when the chart goes, and never changes a result."""

import base64
import os
import sys
import threading
from dataclasses import replace
from datetime import timedelta
from random import Random

import pytest
from sqlalchemy import func, select

from agent.runs.forks import Forks
from agent.store import database
from agent.store.audit import Actor
from agent.store.cohorts import save_cohort
from agent.store.forget import forget
from agent.store.readings import ChartChangedError, ChartInStore, charts_in_store
from agent.store.results import worth_keeping
from agent.store.studies import update_study
from agent.store.study_deletion import delete_study
from agent.store.tables.patients import PatientRow
from agent.store.tables.readings import IndexRow, NoteReadingsRow, RememberedRow
from fhir_adapters.server.cohort import Cohort
from model.learned.encoder.encoder import Encoder
from model.reading import stored_notes
from tests.agent.hospital import AS_OF, STUDY, WARD, hypertensive, linked, make_study, stored_results, stroke
from tests.fhir_adapters.server.invented import condition, observation, opt_out, record

SECRET = "Keeps seven llamas"
NOTES = [
    "Hypertension is well controlled. She had a stroke in March 2025.",
    "Wheezing at night, and short of breath. Her mother had gout.",
    "Gout flared last week. Denies asthma.",
]
OFFLINE = {"write": {"url": ""}}


def written(id, owner, text, day="2025-06-01"):
    attachment = {"contentType": "text/plain", "data": base64.b64encode(text.encode()).decode()}
    content = [{"attachment": attachment}]
    return record("DocumentReference", id, owner, status="current", date=f"{day}T10:00:00Z", content=content)


@pytest.fixture
def noted(make_hospital, screener):
    """After a first run, in a process that remembers nothing of it."""
    screener.forget()
    hospital = make_hospital([*WARD, written("n1", "ann", SECRET), written("n2", "cal", NOTES[0])], **OFFLINE)
    hospital.run()
    screener.forget()
    return hospital


def has_vector(hospital, text):
    with hospital.site.store.reading() as session:
        return bool(session.get(RememberedRow, hospital.site.screener().models.ranker.keys_of([text])[0]))


def rows_of(hospital, key):
    with hospital.site.store.reading() as session:
        counts = (select(func.count()).where(t.patient_key == key) for t in (IndexRow, NoteReadingsRow, RememberedRow))
        return [session.scalar(count) for count in counts]


@pytest.mark.parametrize("seed", range(2))
def test_a_worklist_equals_a_screen_from_scratch_as_charts_days_and_studies_change(make_hospital, screener, seed):
    hospital, random, ids = make_hospital(**OFFLINE), Random(seed), ["ann", "bea", "cal", "dee"]
    studies, day, added, outcomes = {"BP": STUDY}, AS_OF, [], set()
    others = [make_study("Stroke in the past 6 months", id=name, disease=name) for name in ("Gout", "Asthma")]
    for turn in range(8):
        for number in range(2):
            id, owner = f"r{turn}-{number}", random.choice(ids)
            dated = str(AS_OF + timedelta(days=random.choice([-100, -3, 40])))
            gout, lab = condition(id, owner, "M10.9", "Gout") | {"onsetDateTime": dated}, observation(id, owner)
            new = random.choice([gout, lab, stroke(owner, dated), *(written(id, owner, text, dated) for text in NOTES)])
            hospital.ehr.put(new)
            added.append(f"{new['resourceType']}/{new['id']}")
        if random.random() < 0.5:
            hospital.ehr.delete(random.choice(added))
        if turn in (2, 4):
            hospital.add_study(study := others.pop())
            studies[study.id] = study
        if turn == 6:
            studies["BP"] = make_study("Gout")
            with hospital.site.store.writing() as session:
                update_study(session, studies["BP"])
        if random.random() < 0.5:
            screener.forget()
        hospital.run(as_of=(day := day + timedelta(days=random.choice([0, 1, 45, 200]))))

        stored = stored_results(hospital.site.store)
        for id in ids:
            for fresh in screener.screen(hospital.chart(id), list(studies.values()), day):
                outcome, score, _, whole = stored.get((fresh.study, id), (None, None, None, None))
                if worth_keeping(fresh):
                    assert (outcome, score) == (fresh.outcome, fresh.score)
                    assert not whole or replace(whole, as_of=day, changes_on=None) == replace(fresh, changes_on=None)
                else:
                    assert outcome in (None, fresh.outcome)
                outcomes.add(fresh.outcome)
    assert outcomes >= {"candidate", "excluded", "not_relevant"}


def test_a_new_result_has_no_note_read_or_encoded_again(any_store, noted, monkeypatch):
    encoded, run = [], Encoder._run
    monkeypatch.setattr(Encoder, "_run", lambda self, how, texts: encoded.extend(texts) or run(self, how, texts))
    monkeypatch.setattr(stored_notes, "read_note", lambda *_: pytest.fail("a note was read again"))
    noted.add(observation("lab", "ann"), observation("lab2", "cal"))
    assert noted.run().evaluated == 2
    assert {text.lower() for text in encoded} == {"creatinine"}


def test_a_new_study_opens_only_the_charts_that_it_may_concern(noted, monkeypatch):
    opened, chart = set(), ChartInStore.chart
    monkeypatch.setattr(ChartInStore, "chart", lambda self: opened.add(self.key) or chart(self))
    noted.add_study(make_study(id="lungs", disease="Asthma"))
    assert noted.run("lungs").evaluated == 4
    assert noted.listed("lungs") == {"dee"}
    assert opened == {noted.patient("dee").key}


@pytest.mark.parametrize("how", ["forget", "opt-out", "death", "merge", "left the cohort"])
def test_all_that_was_read_goes_with_the_chart(noted, how):
    key, store = noted.patient("ann").key, noted.site.store
    assert all(rows_of(noted, key))
    assert has_vector(noted, SECRET)
    if how == "forget":
        forget(store, "ann")
    elif how == "left the cohort":
        with store.writing() as session:
            save_cohort(session, "all", noted.ehr.url, Cohort(ids=("bea", "cal")))
    elif how == "merge":
        noted.ehr.delete("DocumentReference/n1")
        noted.add(linked("ann", "replaced-by", "bea", active=False), linked("bea", "replaces", "ann"))
    else:
        noted.add(opt_out("no", "ann") if how == "opt-out" else hypertensive("ann", deceasedDateTime="2025-07-01")[0])
    if how != "forget":
        noted.run()
    assert rows_of(noted, key) == [0, 0, 0]
    assert not has_vector(noted, SECRET)
    assert all(rows_of(noted, noted.patient("cal").key))


def test_a_note_that_is_withdrawn_takes_its_vectors_with_it(noted):
    noted.ehr.delete("DocumentReference/n1")
    noted.run()
    assert not has_vector(noted, SECRET)
    assert has_vector(noted, "Essential hypertension")


def test_a_deleted_study_leaves_no_plan(noted):
    noted.add_study(make_study(id="mistake", disease="Psoriasis"))
    noted.run("mistake")
    assert has_vector(noted, "Psoriasis")
    with noted.site.store.writing() as session:
        delete_study(session, Actor("kim"), "mistake")
    assert not has_vector(noted, "Psoriasis")


def test_a_chart_that_changed_since_it_was_listed_is_not_opened(noted):
    [listed] = charts_in_store(noted.site.store, [noted.patient("ann").key])
    noted.add(stroke("ann"))
    noted.run()
    with pytest.raises(ChartChangedError):
        listed.chart()


def count_patients(store, _):
    with store.reading() as session:
        return os.getpid(), session.scalar(select(func.count()).select_from(PatientRow))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
def test_forks_read_the_store_and_are_made_only_while_nobody_uses_it(any_store, hospital, monkeypatch):
    monkeypatch.setattr(database, "_PAUSE_SECONDS", 0.05)
    store, began, may_end = hospital.site.store, threading.Event(), threading.Event()

    def read_slowly():
        with store.reading():
            began.set()
            may_end.wait()

    forks, reader = Forks(2, store), threading.Thread(target=read_slowly)
    reader.start()
    began.wait()
    meanwhile = {forks.submit(count_patients, store, None).result() for _ in range(2)}
    may_end.set()
    reader.join()
    pid, count = forks.submit(count_patients, store, None).result()
    forks.retire()
    assert meanwhile == {(os.getpid(), 4)}
    assert (pid == os.getpid(), count) == (False, 4)
    assert count_patients(store, None) == (os.getpid(), 4)
