"""A small site for tests of runs: a mock EHR, a store, and one study of hypertension without a stroke."""

import json
import sqlite3
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import date

from sqlalchemy import select
from typer.testing import CliRunner

from agent.cli.app import app
from agent.runs.dispatch import advance
from agent.runs.execute import execute
from agent.runs.site import Site
from agent.runs.start import start_runs
from agent.store.decisions import Edit, set_status
from agent.store.history import changes_of, dead_letters
from agent.store.patients import find_patients, load_chart
from agent.store.results import LISTED, machine_screening, worklist
from agent.store.studies import add_study, list_studies
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import DecisionRow, ResultRow
from agent.store.tables.runs import JobRow, JobState, RunRow
from fhir_adapters.writeback.patients import patient_id
from model.chart import Chart
from model.study import Criterion, Section, Study
from tests.fhir_adapters.server.invented import condition, encounter, patient
from tests.mock_ehr import MockEhr
from tests.mock_ehr.web import Response, outcome

AS_OF = date(2025, 8, 1)


def make_study(*exclusions, id="BP", disease="Hypertension"):
    criteria = [Criterion(Section.INCLUSION, disease), *(Criterion(Section.EXCLUSION, text) for text in exclusions)]
    return Study(id, f"A study of {disease}", tuple(criteria), conditions=(disease,))


STUDY = make_study("History of stroke")


def hypertensive(id, **fields):
    return [patient(id, **fields), encounter(f"{id}-e", id), condition(f"{id}-c", id)]


def asthmatic(id):
    return [patient(id), encounter(f"{id}-e", id), condition(f"{id}-c", id, "J45.909", "Asthma")]


def stroke(id, day="2020-01-05"):
    return condition(f"{id}-s", id, "I63.9", "Cerebral infarction") | {"onsetDateTime": day}


WARD = [*hypertensive("ann"), *hypertensive("bea"), *hypertensive("cal"), stroke("cal"), *asthmatic("dee")]


@dataclass
class Hospital:
    ehr: MockEhr
    site: Site

    def start(self, *studies, as_of=AS_OF):
        with self.site.store.writing() as session:
            ids = studies or [study.id for study in list_studies(session)]
            return start_runs(session, ids, trigger="test", as_of=as_of)[0].id

    def run(self, *studies, as_of=AS_OF):
        run_id = self.start(*studies, as_of=as_of)
        advance(self.site)
        return self.row(RunRow, run_id)

    def row(self, table, key):
        with self.site.store.reading() as session:
            return session.get(table, key)

    def patient(self, id):
        with self.site.store.reading() as session:
            return find_patients(session, id)[0]

    def listed(self, study="BP"):
        with self.site.store.reading() as session:
            rows = session.execute(worklist(study).where(ResultRow.outcome.in_(LISTED)))
            return {patient.fhir_id for _, patient, _ in rows}

    def changes(self, run):
        with self.site.store.reading() as session:
            return {patient.fhir_id: (change.listed, change.cause) for change, patient in changes_of(session, run.id)}

    def dead_letters(self):
        with self.site.store.reading() as session:
            return dead_letters(session)

    def next_job(self):
        with self.site.store.reading() as session:
            return session.scalar(select(JobRow).filter_by(state=JobState.WAITING).order_by(JobRow.due_at))

    def work_until(self, step):
        while (job := self.next_job()).step != step:
            execute(self.site, job.id)
        return job

    def set_status(self, id, status, study="BP", **details):
        edit = Edit(study_id=study, patient_key=self.patient(id).key, author="kim", version=None)
        with self.site.store.writing() as session:
            set_status(session, edit, status, **details)

    def decision(self, id, study="BP"):
        return self.row(DecisionRow, (study, self.patient(id).key))

    def chart(self, id):
        with self.site.store.reading() as session:
            return load_chart(session, self.patient(id).key)

    def add(self, *resources):
        for resource in resources:
            self.ehr.put(resource)

    def add_study(self, study, cohort="all"):
        with self.site.store.writing() as session:
            add_study(session, study, cohort=cohort)

    @contextmanager
    def restored_afterwards(self):
        """The SQLite store is put back as it was when the block began."""
        with closing(sqlite3.connect(":memory:")) as backup, closing(self.site.store.engine.raw_connection()) as live:
            live.driver_connection.backup(backup)
            yield
            backup.backup(live.driver_connection)

    def set_on_server(self, id, status):
        self.ehr.put(self.ehr.records.find("ResearchSubject", {"patient": [id]})[0] | {"status": status})

    def statuses(self):
        """On the server, by patient. It fails on a duplicate."""
        subjects = subjects_on(self.ehr)
        assert len(subjects) == len({(study, patient) for study, patient, _ in subjects})
        return {patient: status for _, patient, status in subjects}


def id_of(chart):
    """Of what the screener is given, which may be a stored chart."""
    return (chart if isinstance(chart, Chart) else chart.chart()).patient.id


def refusing(*kinds, status=403):
    """An `intercept` for a server that has taken the scopes of these types away."""
    return lambda request: Response(status, outcome("forbidden")) if request.path.partition("/")[0] in kinds else None


def linked(id, type, other, **fields):
    return patient(id, link=[{"type": type, "other": {"reference": f"Patient/{other}"}}], **fields)


def candidates(study="BP"):
    """As the command gives them: each listed patient's status."""
    lines = map(json.loads, trialsieve("candidates", study, "--format", "jsonl").splitlines())
    return {line["patient"]: line["status"] for line in lines}


def on_the_list(server):
    """The patients of the subjects that the server's Lists hold."""
    subjects = (entry["item"]["reference"] for each in server.all("List") for entry in each.get("entry", []))
    return sorted(patient_id(server.records.get(subject)["individual"]) for subject in subjects)


def wipe(server):
    for kind in ("List", "ResearchSubject", "ResearchStudy"):
        for resource in server.all(kind):
            server.delete(f"{kind}/{resource['id']}")


def trialsieve(*arguments, status=0):
    result = CliRunner().invoke(app, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout


def stored_results(store):
    with store.reading() as session:
        return {
            (result.study_id, fhir_id): (result.outcome, result.score, result.strip, machine_screening(result))
            for result, fhir_id in session.execute(select(ResultRow, PatientRow.fhir_id).join(PatientRow))
        }


def subjects_on(server):
    """(study title, patient id, status) of each."""
    return [
        (server.records.get(each["study"]["reference"])["title"], patient_id(each["individual"]), each["status"])
        for each in server.all("ResearchSubject")
    ]


def choosing_ids(server):
    """Makes it the worst case for duplicates: it refuses our ids, and its conditional create is not atomic."""

    def refuse(request):
        if request.method == "PUT" and not server.records.get(request.path):
            return Response(405, outcome("not-supported"))
        return None

    server.intercept, server.records.create_delay = refuse, 0.02
    return server


def variables(sections):
    """Settings as the environment gives them."""
    return {
        f"TRIALSIEVE_{section}__{name}".upper(): str(value)
        for section, values in sections.items()
        for name, value in values.items()
    }
