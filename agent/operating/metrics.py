"""Prometheus metrics. They are read from the store at each scrape, so any one process can speak for the whole site."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from prometheus_client import CollectorRegistry
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import ColumnElement, func, select, true
from sqlalchemy.orm import InstrumentedAttribute, Session

from agent import clock
from agent.store.database import Store, StoreUnavailableError
from agent.store.history import FOR_ANY_WORKER, IS_STANDING
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import OutboxRow, ResultRow
from agent.store.tables.runs import JobRow, RunRow
from agent.store.tables.studies import State, StudyRow

_ALL = true()


def make_registry(store: Store) -> CollectorRegistry:
    registry = CollectorRegistry()
    registry.register(_StoreCollector(store))
    return registry


class _StoreCollector(Collector):
    def __init__(self, store: Store) -> None:
        self._store = store

    def collect(self) -> list[GaugeMetricFamily]:
        try:
            with self._store.reading() as session:
                gauges = list(_gauges(session))
        except StoreUnavailableError:
            gauges = []
        return [_gauge("store_up", "Whether the store answers", [], [(bool(gauges),)]), *gauges]


def _gauges(session: Session) -> Iterator[GaugeMetricFamily]:
    def counts(*columns: InstrumentedAttribute[Any], among: ColumnElement[bool] = _ALL) -> Sequence[Any]:
        return session.execute(select(*columns, func.count()).where(among).group_by(*columns)).all()

    studies = session.scalars(select(StudyRow).filter_by(state=State.ACTIVE)).all()
    ages = [(s.id, (clock.now() - (s.last_good_run_at or s.created_at)).total_seconds()) for s in studies]
    stale = session.execute(select(func.count(PatientRow.stale_since)))
    yield _gauge("last_good_run_age_seconds", "Since the last good run, or else the study's start", ["study"], ages)
    yield _gauge("held", "Whether publishing waits for a person", ["study"], [(s.id, bool(s.held)) for s in studies])
    yield _gauge("results", "Stored results", ["study", "outcome"], counts(ResultRow.study_id, ResultRow.outcome))
    yield _gauge("stale_patients", "Patients whose chart could not be refreshed", [], stale)
    yield _gauge("runs", "Runs in the history", ["state"], counts(RunRow.state, among=IS_STANDING))
    jobs = counts(JobRow.step, JobRow.state, among=FOR_ANY_WORKER)
    yield _gauge("jobs", "Unfinished jobs and dead letters", ["step", "state"], jobs)
    yield _gauge("outbox", "ResearchSubjects, sent and not", ["delivery"], counts(OutboxRow.delivery))


def _gauge(name: str, meaning: str, labels: list[str], rows: Iterable[Sequence[Any]]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"trialsieve_{name}", meaning, labels=labels)
    for *values, number in rows:
        gauge.add_metric([str(value) for value in values], float(number))
    return gauge
