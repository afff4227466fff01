"""Standing runs on invented charts. It exits with 1 if a figure misses its target.

    python -m benchmarks.standing rescreens --studies ../shared/data/registry/studies-v2.jsonl.gz --every 16
    python -m benchmarks.standing workers --studies ../shared/data/registry/studies-v2.jsonl.gz --every 16

`rescreens` compares an unchanged run, and one more study, with the first run, in CPU time and in one process.
`funnels` compares a feasibility count for each of ten new studies with the first run.
`workers` compares two one-thread Celery workers with one, by the clock, so it needs two idle cores. It starts a
PostgreSQL and a RabbitMQ of its own.
"""

import argparse
import statistics
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import orjson
from sqlalchemy import delete, func, select

from agent.demo import SEED
from agent.demo.charts import generate_patient
from agent.operating.garbage import collect_seldom
from agent.reports.feasibility import feasibility_of
from agent.runs.broker import QUEUES
from agent.runs.dispatch import advance
from agent.runs.feasibility import start_feasibility
from agent.runs.site import Site
from agent.runs.start import start_runs
from agent.settings import Settings
from agent.store.cohorts import save_cohort
from agent.store.database import open_store
from agent.store.results import count_listed
from agent.store.studies import add_study
from agent.store.tables.patients import PatientRow
from agent.store.tables.recruitment import FeasibilityRow
from agent.store.tables.results import ResultRow
from agent.store.tables.runs import RunRow, RunState
from agent.studies.read import read_studies
from benchmarks.speed.bench import seconds_now
from deploy.local.processes import worker
from deploy.local.servers import Postgres, RabbitMQ
from fhir_adapters.server.cohort import Cohort
from model.study import Study

AS_OF = date(2025, 8, 1)
ONE_MORE_TARGET = 0.05  # of the first run
FUNNEL_TARGET = 0.01
WORKERS_TARGET = 1.7
WARM_UP = 100  # patients, other than those who are timed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["rescreens", "funnels", "workers"])
    parser.add_argument("--studies", required=True)
    parser.add_argument("--every", type=int, default=1, help="take every nth study")
    parser.add_argument("--patients", type=int, default=800)
    parser.add_argument("--notes", action="store_true", help="give the charts notes")
    parser.add_argument("--rounds", type=int, default=1, help="how often to compare the workers")
    options = parser.parse_args()
    collect_seldom()
    given = read_studies(options.studies)
    studies = given[:: options.every]
    print(f"{options.patients} patients, {len(studies)} studies")
    with tempfile.TemporaryDirectory() as name:
        folder, numbers = Path(name), range(options.patients + WARM_UP)
        charts = _write_charts(folder / "charts.ndjson", numbers[:-WARM_UP], notes=options.notes)
        if options.measure == "rescreens":
            compare_rescreens(folder, charts, studies)
        elif options.measure == "funnels":
            compare_funnels(folder, charts, studies, given[3 :: len(given) // 11][:11])
        else:
            others = _write_charts(folder / "others.ndjson", numbers[-WARM_UP:], notes=options.notes)
            compare_workers(charts, others, studies, rounds=options.rounds)


def compare_rescreens(folder: Path, charts: Path, studies: Sequence[Study]) -> None:
    def cpu_seconds(chosen: Sequence[Study]) -> float:
        began = time.process_time()
        _run(site, chosen)
        return time.process_time() - began

    with Site(Settings.model_construct(home=folder)) as site:
        _set_up(site, charts, studies)
        first = cpu_seconds(studies[:-1])
        print(f"First run, of all studies but one: {first:.1f} CPU seconds. {_stored(site)}")
        print(f"Again, unchanged: {cpu_seconds(studies[:-1]) / first:.1%} of that. {_stored(site)}")
        one_more = cpu_seconds(studies[-1:]) / first
        print(f"One more study: {one_more:.1%} of that (target {ONE_MORE_TARGET:.0%}). {_stored(site)}")
    sys.exit(one_more > ONE_MORE_TARGET)


def compare_funnels(folder: Path, charts: Path, studies: Sequence[Study], new: Sequence[Study]) -> None:
    with Site(Settings.model_construct(home=folder)) as site:
        _set_up(site, charts, studies)
        began = seconds_now()
        _run(site, studies)
        first = seconds_now() - began
        print(f"First run: {first:.1f} s. {_stored(site)}", flush=True)
        counts = sorted([_count(site, study) for study in new][1:])  # the first is slowed by what it loads
    print(", ".join(f"{seconds:.1f} s for {relevant} in the population" for seconds, relevant in counts))
    shares = [seconds / first for seconds, _ in counts]
    middle, mean = statistics.median(shares), statistics.mean(shares)
    print(f"A new study's funnel: median {middle:.2%} of the first run, mean {mean:.2%} (target {FUNNEL_TARGET:.0%})")
    sys.exit(max(middle, mean) > FUNNEL_TARGET)


def _count(site: Site, study: Study) -> tuple[float, int]:
    """The seconds that a feasibility count takes, and how many have what the study is about."""
    site.screener().forget()  # so that whatever it knows of a chart comes from the store
    began = seconds_now()
    with site.store.writing() as session:
        key = start_feasibility(session, study, cohort="all", author="benchmark", as_of=AS_OF).key
    advance(site)
    with site.store.reading() as session:
        row = session.get_one(FeasibilityRow, key)
    if not row.done:
        sys.exit("The feasibility count failed.")
    return seconds_now() - began, feasibility_of(row).rows[0].possible


def compare_workers(charts: Path, others: Path, studies: Sequence[Study], *, rounds: int) -> None:
    pairs = [[_seconds_on_workers(count, charts, others, studies) for count in (1, 2)] for _ in range(rounds)]
    ratio = statistics.median(one / two for one, two in pairs)
    print(f"Two workers against one: {ratio:.2f} times as fast (target {WORKERS_TARGET})")
    sys.exit(ratio < WORKERS_TARGET)


def _seconds_on_workers(count: int, charts: Path, others: Path, studies: Sequence[Study]) -> float:
    """A whole first run on an empty store. Each worker takes all queues, and has already loaded its models."""
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        store, broker = stack.enter_context(Postgres(folder)), stack.enter_context(RabbitMQ(folder))
        settings = Settings(home=folder / "benchmark", store={"url": store.url}, broker={"url": broker.url})
        open_store(settings, migrate=True).close()
        site = stack.enter_context(Site(settings))
        _set_up(site, others, studies)

        env = {"TRIALSIEVE_STORE__URL": store.url, "TRIALSIEVE_BROKER__URL": broker.url, "OMP_NUM_THREADS": "1"}
        homes = [Path(tempfile.mkdtemp(dir=folder)) for _ in range(count)]
        logs = [stack.enter_context(worker(",".join(QUEUES), home, env)).log for home in homes]
        while not all("Models ready" in log.read_text() for log in logs):
            _run(site, studies)

        with site.store.writing() as session:
            session.execute(delete(PatientRow))
            save_cohort(session, "all", str(charts), Cohort())
        began = time.monotonic()
        _run(site, studies)
        seconds = time.monotonic() - began
    print(f"Workers: {count}. {seconds:.1f} seconds.", flush=True)
    return seconds


def _write_charts(path: Path, numbers: range, *, notes: bool) -> Path:
    resources = (each for number in numbers for each in generate_patient(SEED, number, AS_OF, notes=notes))
    path.write_bytes(b"\n".join(map(orjson.dumps, resources)))
    return path


def _set_up(site: Site, charts: Path, studies: Sequence[Study]) -> None:
    with site.store.writing() as session:
        save_cohort(session, "all", str(charts), Cohort())
        for study in studies:
            add_study(session, study, cohort="all")


def _run(site: Site, studies: Sequence[Study]) -> None:
    with site.store.writing() as session:
        (run,) = start_runs(session, [study.id for study in studies], trigger="benchmark", as_of=AS_OF)
    advance(site)
    while True:
        with site.store.reading() as session:
            run = session.get_one(RunRow, run.id)
        if run.ended_at:
            break
        time.sleep(0.2)
    if run.state != RunState.DONE:
        sys.exit(f"The run is {run.state}. {run.error}")


def _stored(site: Site) -> str:
    site.store.empty_journal()
    with site.store.reading() as session:
        results = session.scalar(select(func.count()).select_from(ResultRow))
        listed = sum(count_listed(session).values())
    size = (site.settings.home / "store.sqlite").stat().st_size
    return f"Store: {size / 1e6:.1f} MB, {results} results, {listed} listed."


if __name__ == "__main__":
    main()
