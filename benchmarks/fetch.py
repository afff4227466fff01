"""How much faster a cohort is fetched with eight requests at a time than with one, from a server that is slow.

    python -m benchmarks.fetch

The server is the tests' mock EHR in its Epic-like mode, in a process of its own. It exits with 1 below the target.
"""

import argparse
import multiprocessing
import sys
import time
from multiprocessing.connection import Connection

from fhir_adapters.privacy import DEFAULT_PRIVACY
from fhir_adapters.server.source import ServerSource
from fhir_adapters.settings import EhrSettings
from model.chart import Chart
from tests.fhir_adapters.server.invented import group, whole_chart
from tests.mock_ehr import MockEhr

TARGET = 6


def serve(pipe: Connection, patients: int, latency: float) -> None:
    ids = [f"p{number}" for number in range(patients)]
    resources = [group("all", ids), *(resource for each in ids for resource in whole_chart(each))]
    with MockEhr(resources, mode="epic", latency=latency) as ehr:
        pipe.send(ehr.settings(vendor="epic", group="all"))
        pipe.recv()


def fetch(settings: EhrSettings, concurrency: int) -> tuple[float, list[Chart]]:
    """Timed from before sign-in to the last chart."""
    start = time.perf_counter()
    with ServerSource(
        settings.url, settings.model_copy(update={"concurrency": concurrency}), DEFAULT_PRIVACY
    ) as source:
        charts = list(source.charts(source.patient_ids()))
    return time.perf_counter() - start, charts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--patients", type=int, default=32)
    parser.add_argument("--latency", type=float, default=0.1, help="seconds added to each request")
    options = parser.parse_args()

    pipe, servers_end = multiprocessing.Pipe()
    multiprocessing.Process(target=serve, args=(servers_end, options.patients, options.latency), daemon=True).start()
    settings = pipe.recv()
    (slow, expected), (fast, charts) = fetch(settings, 1), fetch(settings, 8)
    pipe.send("stop")
    if charts != expected or any(chart.gaps for chart in charts):
        sys.exit("The two fetches did not give the same whole charts.")
    print(f"{len(charts)} charts at {options.latency * 1000:.0f} ms a request")
    print(f"one at a time {slow:.1f} s, eight {fast:.1f} s: {slow / fast:.1f} times as fast (target {TARGET})")
    sys.exit(slow / fast < TARGET)


if __name__ == "__main__":
    main()
