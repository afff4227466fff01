"""`python -m tests.agent.store.released` writes this release's store, and beside it what a test must find there."""

import gzip
import json
import sqlite3
import tempfile
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

from agent.demo import SEED, STUDIES
from agent.demo.charts import generate_patient
from agent.runs.site import Site
from agent.settings import Settings, WebSettings
from agent.store.accounts import add_account, grant
from agent.store.audit import Actor
from agent.store.cohorts import save_cohort
from agent.store.credentials import issue_token, open_session
from agent.store.decisions import Edit, correct, set_status
from agent.store.forget import forget
from agent.store.results import LISTED, criterion_key, machine_screening, worklist
from agent.store.site_files import share_folder
from agent.store.studies import add_study, update_study
from agent.store.tables.results import ResultRow, StaffStatus
from agent.store.tables.runs import Step
from agent.store.tables.staff import Action, ActivityRow, Role
from agent.store.visits import note_visit
from agent.studies.read import read_studies
from fhir_adapters.server.cohort import Cohort
from model.screening import Verdict
from tests.agent.hospital import AS_OF, STUDY, Hospital, make_study
from tests.agent.store.released.contents import PASSWORD, contents
from tests.mock_ehr import MockEhr

PATIENTS = 8


def main():
    charts = [resource for number in range(PATIENTS) for resource in generate_patient(SEED, number, AS_OF)]
    with tempfile.TemporaryDirectory() as folder, MockEhr(charts) as ehr:
        home = Path(folder)
        with Site(Settings(home=home, write={"url": ehr.url})) as site:
            fill(Hospital(ehr, site))
            expected = contents(site.store)
        with closing(sqlite3.connect(home / "store.sqlite")) as database:
            database.execute("VACUUM INTO ?", [str(home / "small.sqlite")])
        name = Path(__file__).with_name(version("trialsieve"))
        Path(f"{name}.sqlite.gz").write_bytes(gzip.compress((home / "small.sqlite").read_bytes(), mtime=0))
        Path(f"{name}.json").write_text(json.dumps(expected, indent=1) + "\n")


def fill(hospital):
    """Two versions of a study, a finished run, staff's work, and a run that waits to be screened."""
    store = hospital.site.store
    with store.writing() as session:
        save_cohort(session, "everyone", hospital.ehr.url, Cohort())
        for study in (*read_studies(str(STUDIES)), make_study()):
            add_study(session, study, cohort="everyone", schedule="30 2 * * 1-5")
    with store.writing() as session:
        update_study(session, STUDY, author="kim")
    hospital.run()
    forget(store, f"demo-{SEED}-{PATIENTS - 1:05d}")
    with store.writing() as session:
        account = add_account(session, "kim", Role.COORDINATOR, password=PASSWORD)
        grant(session, account, [STUDY.id])
        issue_token(session, account, label="registry", days=1)
        open_session(session, account, WebSettings())
        note_visit(session, "kim", STUDY.id)
        result, patient, _ = session.execute(worklist(STUDY.id).where(ResultRow.outcome.in_(LISTED))).first()
        edit = Edit(study_id=STUDY.id, patient_key=patient.key, author="kim", version=None)
        set_status(session, edit, StaffStatus.SCREENING)
        correct(session, edit, criterion_key(machine_screening(result).criteria[1]), Verdict.NOT_MET, "Asked her.")
        session.add(ActivityRow(study_id=STUDY.id, patient_key=patient.key, author="kim", change="", text="Called."))
        Actor("kim").record(session, Action.STATUS, STUDY.id, [patient.key])
    (empty := hospital.site.settings.home / "models").mkdir()
    share_folder(store, empty)
    hospital.start(STUDY.id)
    hospital.work_until(Step.SCREEN)


main()
