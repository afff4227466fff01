"""A site's years in a few seconds: random events, with a plain model of what must hold after each run.

`TEST_SEEDS=200 pytest tests/agent/test_years.py` tries more histories.
"""

import os
import random
import sqlite3
from collections import Counter
from contextlib import closing

import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from agent.store.patients import find_patients
from agent.store.tables.results import DecisionRow, StaffStatus
from fhir_adapters.writeback.patients import patient_id
from tests.agent.hospital import candidates, hypertensive, linked, make_study, refusing, wipe
from tests.fhir_adapters.server.invented import opt_out, patient
from tests.mock_ehr import MockEhr

pytestmark = pytest.mark.usefixtures("many_commands")

IDS = ("p0", "p1", "p2", "p3")
STUDIES = ("BP", "TWO")
RUNS = 10
WEIGHTS = {None: 0, "screening": 1, "eligible": 1, "declined": 2, "enrolled": 3}
WRITTEN = {"screening": "screening", "eligible": "eligible", "declined": "not-registered", "enrolled": "on-study"}
ANY = frozenset(WEIGHTS)


def command(*arguments):
    """Its exit status may be any, as servers fail. An error that is not explained still raises."""
    return CliRunner().invoke(app, list(arguments), catch_exceptions=False).exit_code


class Years:
    def __init__(self, hospital, server, seed):
        self.hospital, self.ehr, self.server, self.random = hospital, hospital.ehr, server, random.Random(seed)
        self.refusing, self.dead = set(), set()
        self.known = set()  # whose refusal or death a run has had the chance to read
        self.forgotten_while_merged = set()  # a refusal is then filed under both ids for good
        self.merged = {}  # retired: survivor
        self.statuses = {(id, study): {None} for id in IDS for study in STUDIES}  # those that would be right
        self.before_merge = {}
        self.is_paused = self.has_lost_scope = False
        self.is_in_step = True
        self.backup = None

    def person(self, id):
        survivor = self.merged.get(id, id)
        return {survivor, *(retired for retired, other in self.merged.items() if other == survivor)}

    def put_patient(self, id):
        fields = {"deceasedBoolean": True} if id in self.dead else {}
        retired = sorted(self.person(id) - {id})
        if id in self.merged:
            self.ehr.put(linked(id, "replaced-by", self.merged[id], **fields))
        elif retired and self.random.random() < 0.5:  # or else only the retired record says so
            self.ehr.put(linked(id, "replaces", retired[0], **fields))
        else:
            self.ehr.put(patient(id, **fields))

    def refuse(self, id):
        self.refusing.add(id)
        self.ehr.put(opt_out(f"no-{id}", id))

    def relent(self, id):
        for each in sorted(self.refusing)[:1]:
            self.refusing.remove(each)
            self.known -= {each} - self.dead
            self.ehr.put(opt_out(f"no-{each}", each) | {"status": "inactive"})

    def die(self, id):
        if not self.dead:
            self.dead.add(id)
            self.put_patient(id)

    def merge(self, id):
        other = self.random.choice(IDS)
        if id == other or len(self.person(id) | self.person(other)) > 2:
            return
        self.merged[id], self.backup = other, None
        for study in STUDIES:
            own, rival = self.statuses[id, study], self.statuses[other, study]
            self.before_merge[other, study] = rival
            pairs = [(a, b) for a in own for b in rival]
            self.statuses[other, study] = {
                s for pair in pairs for s in pair if WEIGHTS[s] == max(map(WEIGHTS.get, pair))
            }
        self.put_patient(id), self.put_patient(other), self.run()

    def unmerge(self, id):
        for retired in sorted(self.merged)[:1]:
            survivor, self.backup = self.merged.pop(retired), None
            for study in STUDIES:
                self.statuses[survivor, study] = self.before_merge.pop(
                    (survivor, study), self.statuses[survivor, study]
                )
            self.put_patient(retired), self.put_patient(survivor), self.run()

    def decide(self, id):
        study, status = self.random.choice(STUDIES), self.random.choice(list(WRITTEN))
        if id in candidates(study):
            self.hospital.set_status(id, StaffStatus(status), study)
            self.statuses[id, study], self.is_in_step = {status}, False
            self.before_merge.pop((id, study), None)

    def decide_on_the_server(self, id):
        if self.is_in_step and not self.server.down and self.person(id) == {id} and id in candidates("BP"):
            for subject in self.subjects("BP"):
                if patient_id(subject["individual"]) == id:
                    self.server.put(subject | {"status": "on-study"})
                    self.statuses[id, "BP"] = {"enrolled"}
                    self.run()

    def forget(self, id):
        with self.hospital.site.store.reading() as session:
            if not find_patients(session, id):
                return
        command("forget", id)
        self.backup, self.is_in_step = None, False
        if len(person := self.person(id)) > 1:
            self.forgotten_while_merged |= person
        for pair in ((each, study) for each in person for study in STUDIES):
            self.statuses[pair] = ANY  # a status that the server still has comes back
            self.before_merge.pop(pair, None)

    def pause_or_resume(self, id):
        command("study", "resume" if self.is_paused else "pause", "TWO")
        self.is_paused, self.backup = not self.is_paused, None

    def lose_or_regain_a_scope(self, id):
        self.has_lost_scope = not self.has_lost_scope
        self.ehr.intercept = refusing(*(["Consent"] if self.has_lost_scope else []))

    def stop_or_start_the_server(self, id):
        self.server.down, self.is_in_step = not self.server.down, False

    def wipe_the_server(self, id):
        wipe(self.server)
        self.backup, self.is_in_step = None, False

    def back_up_or_restore(self, id):
        """What staff decided since the backup is then only on the server."""
        if not self.is_in_step:
            return
        with closing(self.hospital.site.store.engine.raw_connection()) as live:
            if self.backup is None:
                self.backup = sqlite3.connect(":memory:"), set(self.known)
                live.driver_connection.backup(self.backup[0])
                return
            (copy, known), self.backup = self.backup, None
            with closing(copy):
                copy.backup(live.driver_connection)
        self.known &= known
        self.run()

    def run(self):
        command("run")
        self.known |= self.dead if self.has_lost_scope else self.dead | self.refusing
        self.is_in_step = not (self.server.down or self.has_lost_scope)
        for study in STUDIES:
            listed = candidates(study)
            self.check_worklist(study, listed)
            if not self.server.down:
                self.check_server(study, listed)

    def check_worklist(self, study, listed):
        assert not any(self.person(id) & self.known for id in listed), "someone who refused or died is listed"
        assert not set(listed) & set(self.merged), "a retired record is listed"
        for id in set(IDS) - set(self.merged):
            with self.hospital.site.store.reading() as session:
                rows = [session.get(DecisionRow, (study, row.key)) for row in find_patients(session, id)]
            assert next((row.status for row in rows if row), None) in self.statuses[id, study], "a decision was lost"
            is_free = not self.person(id) & (self.refusing | self.dead | self.forgotten_while_merged)
            if is_free and not self.has_lost_scope and not (self.is_paused and study == "TWO"):
                assert id in listed, "a patient was lost"

    def check_server(self, study, listed):
        subjects = {f"ResearchSubject/{each['id']}": each for each in self.subjects(study)}
        whose = {name: patient_id(each["individual"]) for name, each in subjects.items()}
        live = [min(self.person(whose[name])) for name, each in subjects.items() if each["status"] != "withdrawn"]
        assert max(Counter(live).values(), default=1) == 1, "a person has two subjects"
        (listing,) = [each for each in self.server.all("List") if each["title"].endswith(study)]
        on_list = [entry["item"]["reference"] for entry in listing.get("entry", [])]
        inviting = {*on_list, *(name for name, each in subjects.items() if each["status"].endswith("candidate"))}
        assert not any(self.person(whose[name]) & self.known for name in inviting), "a refuser is published"
        if self.is_in_step:
            expected = sorted((id, WRITTEN.get(status, "candidate")) for id, status in listed.items())
            assert sorted((whose[name], subjects[name]["status"]) for name in on_list) == expected

    def subjects(self, study):
        found = self.server.records.find("ResearchStudy", {"identifier": [study]})
        return [s for each in found for s in self.server.records.find("ResearchSubject", {"study": [each["id"]]})]


EVENTS = (
    *(Years.refuse, Years.relent, Years.die, Years.merge, Years.unmerge, Years.forget, Years.pause_or_resume),
    *(Years.decide, Years.decide, Years.decide, Years.decide_on_the_server, Years.lose_or_regain_a_scope),
    *(Years.stop_or_start_the_server, Years.wipe_the_server, Years.back_up_or_restore, Years.back_up_or_restore),
)


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_SEEDS", "2"))))
def test_no_refusal_or_decision_is_lost_and_each_person_has_one_subject(make_hospital, seed):
    with MockEhr() as server:
        resources = [resource for id in IDS for resource in hypertensive(id)]
        hospital = make_hospital(resources, write={"url": server.url}, runs={"hold_count": 99})
        hospital.add_study(make_study(id="TWO"))
        years = Years(hospital, server, seed)
        years.run()
        for _ in range(RUNS):
            for event in years.random.choices(EVENTS, k=3):
                id = years.random.choice(IDS)
                print(event.__name__, id)  # the history, which pytest shows on a failure
                event(years, id)
            print("run")
            years.run()
