"""How long pages take with 10,000 candidates in one study. It exits with 1 if a worklist's median is over 300 ms.

python -m benchmarks.worklist [--store postgresql://.../an_empty_database]

Results are made up, with no model's part in them. Requests go over loopback to the real server.
"""

import argparse
import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from random import Random

import httpx
from sqlalchemy import text

from agent.demo import STUDIES
from agent.demo.catalog import table
from agent.runs.site import Site
from agent.settings import Settings, StoreSettings
from agent.store.accounts import add_account
from agent.store.cohorts import save_cohort
from agent.store.credentials import open_session
from agent.store.database import open_store
from agent.store.pairs import PairRows
from agent.store.patients import load_patients, register_patients
from agent.store.results import save_result
from agent.store.studies import add_study, study_version
from agent.store.tables.results import DecisionRow, StaffStatus
from agent.store.tables.staff import Role
from agent.studies.read import read_studies
from agent.web.access import SESSION_COOKIE, form_token
from agent.web.server import listen, make_server, url_of
from fhir_adapters.server.cohort import Cohort
from model.judges.outcome import concluded
from model.screening import Basis, Judgment, Outcome, Screening, Verdict
from model.study import Section, Study

CANDIDATES, RULED_OUT, DECIDED = 10_000, 2_000, 1_000
LIMIT = 300  # milliseconds
REPEATS = 15
WORKLISTS = ("", "?page=180", "?sort=name", "?sort=appointment&met=80&due=30", "?view=near", "?view=all&sort=matching")

_FILLER_BYTES = 200  # a criterion, which makes a stored result as large as the demo's: about 3 kB


def main() -> None:
    parser = argparse.ArgumentParser()
    parser.add_argument("--store", help="SQLite if there is none")
    store = StoreSettings(url=parser.parse_args().store)
    [study] = read_studies(str(STUDIES / "heart-failure.yaml"))
    with tempfile.TemporaryDirectory() as home, listen("127.0.0.1", 0) as listener:
        settings = Settings.model_construct(home=Path(home), store=store)
        open_store(settings, migrate=True).close()
        with Site(settings) as site:
            secret, server = _fill(site, study), make_server(site)
            thread = threading.Thread(target=server.run, args=([listener],))
            thread.start()
            try:
                slowest = _time_pages(url_of(listener), f"/studies/{study.id}", secret)
            finally:
                server.should_exit = True
                thread.join()
    print(f"The slowest worklist takes {slowest / LIMIT:.0%} of the {LIMIT} ms allowed.")
    sys.exit(slowest > LIMIT)


def _time_pages(url: str, study: str, secret: str) -> float:
    with httpx.Client(base_url=url, cookies={SESSION_COOKIE: secret}, follow_redirects=True, timeout=60) as client:

        def page(path: str) -> float:
            return _median(path, lambda: client.get(path))

        print(f"{'Median ms':>9} {'Worst':>6} {'CPU ms':>7}")
        worklists = [page(study + query) for query in WORKLISTS]
        form = {"csrf": form_token(secret), "words": "novak wa"}
        worklists.append(_median("a search, with its page", lambda: client.post(f"{study}/search", data=form)))
        for path in ("/", f"{study}/patients/5000", f"{study}/criteria", "/account"):
            page(path)
    return max(worklists)


def _median(name: str, request: Callable[[], httpx.Response]) -> float:
    request().raise_for_status()  # compiles the templates and the queries
    times, cpu = [], time.process_time()
    for _ in range(REPEATS):
        began = time.perf_counter()
        request().raise_for_status()
        times.append(1000 * (time.perf_counter() - began))
    median, cpu = statistics.median(times), 1000 * (time.process_time() - cpu) / REPEATS
    print(f"{median:9.0f} {max(times):6.0f} {cpu:7.0f}  {name}")
    return median


def _fill(site: Site, study: Study) -> str:
    """Returns the secret of an admin's session."""
    random, today, people = Random(0), site.today(), table("people")
    with site.store.writing() as session:
        save_cohort(session, "all", "nowhere", Cohort())
        add_study(session, study, cohort="all")
        version = study_version(session, study.id)
        keys = register_patients(session, "nowhere", map(str, range(CANDIDATES + RULED_OUT))).values()
        for number, patient in enumerate(load_patients(session, keys)):
            patient.name = f"{random.choice(people['female'])} {random.choice(people['family'])}"
            patient.mrn, patient.born = f"{number:08d}", today - timedelta(random.randint(15_000, 30_000))
            patient.next_appointment = today + timedelta(random.randint(0, 90))
            screening = _made_up(study, random, today, ruled_out=number >= CANDIDATES)
            with session.no_autoflush:
                row = save_result(session, patient, version, screening, screener="", stored=PairRows())
            row.matching_score = random.gauss(0, 30)
        for key in random.sample(sorted(keys), DECIDED):
            session.add(DecisionRow(study_id=study.id, patient_key=key, status=StaffStatus.SCREENING))
        session.flush()
        if session.get_bind().dialect.name == "postgresql":
            session.execute(text("ANALYZE"))  # as autovacuum would within a minute
        return open_session(session, add_account(session, "ada", Role.ADMIN, password=None), site.settings.web)


def _made_up(study: Study, random: Random, today: date, *, ruled_out: bool) -> Screening:
    criteria = []
    for number, criterion in enumerate(study.criteria):
        holds = (criterion.section == Section.INCLUSION) != (ruled_out and number == 0)
        verdict = Verdict.UNKNOWN if number and random.random() < 0.3 else Verdict.MET if holds else Verdict.NOT_MET
        filler = random.randbytes(_FILLER_BYTES).hex()
        criteria.append(Judgment(criterion.section, criterion.text, verdict, Basis.RECORD, filler))
    return concluded(Screening("", study.id, today, Outcome.CANDIDATE, random.random(), tuple(criteria), relevant=True))


if __name__ == "__main__":
    main()
