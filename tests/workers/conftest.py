"""A worker process for each queue and a scheduler, each with a home of its own, on real RabbitMQ and PostgreSQL."""

import json
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
import requests

from agent.runs.site import Site
from agent.settings import Settings
from agent.store.cohorts import save_cohort
from agent.store.database import open_store
from agent.store.studies import add_study
from deploy.local.processes import free_port, service, worker
from fhir_adapters.server.cohort import Cohort
from tests.agent.hospital import Hospital, choosing_ids, subjects_on, variables
from tests.mock_ehr import MockEhr
from tests.services import postgres_database, rabbitmq_vhost
from tests.workers.wiretap import Wiretap

IMPORTING_TESTS = {"PYTHONPATH": str(Path(__file__).resolve().parents[2]), "OMP_NUM_THREADS": "1"}


@dataclass
class Cluster:
    site: Site
    env: dict
    folder: Path
    wire: Wiretap
    server: MockEhr  # written to
    metrics_port: int

    def log(self, name):
        return read_log(self.folder / f"{name}.log")

    def metrics(self):
        return requests.get(f"http://127.0.0.1:{self.metrics_port}", timeout=60).text

    def subjects(self, *studies):
        return sorted(each for each in subjects_on(self.server) if each[0] in {study.title for study in studies})


def read_log(path):
    """Celery itself prints plain lines as it stops, and if it starts as root."""
    return [json.loads(line) for line in path.read_text().splitlines() if line.startswith("{")]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, screener):
    folder, port = tmp_path_factory.mktemp("cluster"), free_port()
    with ExitStack() as stack:
        store, wire = stack.enter_context(postgres_database()), Wiretap(stack.enter_context(rabbitmq_vhost()))
        stack.enter_context(wire)
        server = choosing_ids(stack.enter_context(MockEhr()))
        sections = {
            "store": {"url": store},
            "broker": {"url": wire.url},
            "ehr": {"attempts": 2, "backoff_seconds": 0.001},
            "write": {"url": server.url, "attempts": 2, "backoff_seconds": 0.001},
            "runs": {"attempts": 2, "retry_seconds": 0.1, "batch": 4},
            "scheduler": {"tick_seconds": 1},
        }
        open_store(settings := Settings(home=folder / "tests", **sections), migrate=True).close()
        env = variables(sections) | IMPORTING_TESTS
        scheduler = service("scheduler", ["trialsieve", "scheduler", "--metrics-port", port], folder, env)
        processes = [
            worker("fetch", folder, env | variables({"runs": {"lease_seconds": 3}}), app="tests.workers.faulty"),
            worker("screen", folder, env),
            worker("publish", folder, env),
            scheduler,
        ]
        for process in processes:
            stack.enter_context(process)
        scheduler.wait_for((folder / "scheduler" / "heartbeat").exists)
        yield Cluster(stack.enter_context(Site(settings)), variables(sections), folder, wire, server, port)


@pytest.fixture
def join(cluster, monkeypatch):
    """Adds a hospital's EHR and studies to the cluster. The cluster's settings hold for commands too."""
    for name, value in cluster.env.items():
        monkeypatch.setenv(name, value)

    def add(resources, *studies):
        ehr = stack.enter_context(MockEhr(resources))
        with cluster.site.store.writing() as session:
            save_cohort(session, studies[0].id, ehr.url, Cohort())
            for study in studies:
                add_study(session, study, cohort=studies[0].id)
        return Hospital(ehr, cluster.site)

    with ExitStack() as stack:
        yield add
