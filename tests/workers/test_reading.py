"""A language model's reading, on a real worker of its own."""

from contextlib import ExitStack

from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.settings import Settings
from agent.store.cohorts import save_cohort
from agent.store.database import open_store
from agent.store.studies import add_study
from agent.store.tables.runs import RunRow, RunState, Step
from deploy.local.processes import wait_until, worker
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import Hospital, stored_results, variables
from tests.agent.language_model.ward import STUDY, WARD, approve, sensible
from tests.chat_server import MockChat
from tests.mock_ehr import MockEhr
from tests.services import postgres_database, rabbitmq_vhost
from tests.workers.conftest import IMPORTING_TESTS


def test_only_the_read_worker_asks_the_model(tmp_path, screener):
    with ExitStack() as stack:
        start = stack.enter_context
        chat, ehr = start(MockChat(sensible)), start(MockEhr(WARD))
        sections = {
            "store": {"url": start(postgres_database())},
            "broker": {"url": start(rabbitmq_vhost())},
            "language_model": {"url": chat.url, "name": "sage", "reads_charts": True},
        }
        open_store(settings := Settings(**sections), migrate=True).close()
        hospital, env = Hospital(ehr, site := start(Site(settings))), variables(sections) | IMPORTING_TESTS
        approve(site)
        with site.store.writing() as session:
            save_cohort(session, "all", ehr.url, Cohort())
            add_study(session, STUDY, cohort="all")
        start(worker("fetch,screen,publish", tmp_path, env))
        run_id = hospital.start()
        advance(site)
        wait_until(lambda: hospital.row(RunRow, run_id).stage == Step.READ, "the run to reach its reading")
        assert chat.asked == []

        start(worker("read", tmp_path, env))
        wait_until(lambda: hospital.row(RunRow, run_id).ended_at, "the run to end")
        assert (hospital.row(RunRow, run_id).state, len(chat.asked)) == (RunState.DONE, 3)
        assert stored_results(site.store)["BP", "ann"][2] == "+!"
