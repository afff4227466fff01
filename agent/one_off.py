"""A one-off screen: fetch, screen and publish in this process, with nothing put on a worklist."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from agent.output_file import output_file
from agent.runs.site import Site
from agent.store.blobs import digest
from agent.store.one_off import OneOffResults
from agent.tables import read_ids, read_pairs
from fhir_adapters.settings import is_url
from fhir_adapters.source import ChartSource, open_source
from model.errors import InputError
from model.screening import Screening
from model.study import Study

if TYPE_CHECKING:
    from fhir_adapters.writeback.batch import BundleBatch, ServerBatch

Plan = Mapping[str, Sequence[Study]]  # the studies to screen each patient for


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    studies: Sequence[Study]
    as_of: date
    in_full: bool = False  # evaluate every criterion, even if the patient is not relevant
    everything: bool = False  # report every pair, listed or not


def read_plan(studies: Sequence[Study], *, patients: Path | None, pairs: Path | None) -> Plan | None:
    """Whom the user's files name; None if they ask for everyone."""
    chosen = dict.fromkeys(read_ids(patients), studies) if patients else None
    if pairs is None:
        return chosen
    by_id, wanted = {study.id: study for study in studies}, read_pairs(pairs)
    if unknown := list(dict.fromkeys(study for _, study in wanted if study not in by_id)):
        raise InputError(f"{pairs} names studies that were not given: {some_of(unknown)}. Add them with --study.")
    plan: dict[str, list[Study]] = defaultdict(list)
    for patient, study in wanted:
        if chosen is None or patient in chosen:
            plan[patient].append(by_id[study])
    if not plan:
        raise InputError(f"No patient of {pairs} is in {patients}. Give only one of the two.")
    return plan


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


def screen_charts(site: Site, source: ChartSource, plan: Plan, request: Request) -> Iterator[list[Screening]]:
    """Each patient's screenings. Those that an earlier screen kept, and that still hold, are not done again."""
    charts = zip(source.charts(plan), plan.values(), strict=True)
    batch = list(islice(charts, site.settings.runs.batch))  # first, so that a server's refusal comes before the models
    screener = site.screener()
    kept = OneOffResults(
        site.store,
        source=source.name,
        studies=request.studies,
        screener=screener.version,
        as_of=request.as_of,
        everything=request.everything,
    )
    while batch:
        fingerprints = {chart.patient.id: digest(chart) for chart, _ in batch}
        known = kept.recall(fingerprints, in_full=request.in_full)
        new: list[Screening] = []
        for chart, studies in batch:
            results = known[chart.patient.id]
            due = [study for study in studies if study.id not in results]
            fresh = screener.screen(chart, due, request.as_of, in_full=request.in_full) if due else []
            results.update((screening.study, screening) for screening in fresh)
            new += fresh
            yield [results[study.id] for study in studies]
        kept.keep(fingerprints, new, in_full=request.in_full)
        batch = list(islice(charts, site.settings.runs.batch))


def open_charts(site: Site, location: str, request: Request) -> ChartSource:
    ehr = site.settings.ehr
    limiter = site.limiter(location, ehr.requests_per_second) if is_url(location) and ehr.requests_per_second else None
    privacy = site.privacy(request.as_of)
    return open_source(location, ehr, privacy, limiter=limiter, state_folder=site.settings.home / "exports")


@contextmanager
def open_write_back(
    site: Site, target: str, source: ChartSource, studies: Sequence[Study]
) -> Iterator["ServerBatch | BundleBatch"]:
    from fhir_adapters.writeback.batch import BundleBatch, ServerBatch
    from fhir_adapters.writeback.publisher import open_publisher

    write = site.settings.write
    if is_url(target):
        with open_publisher(target, write, site.settings.ehr, source=source.name) as publisher:
            yield ServerBatch(publisher, studies)
    else:
        with output_file(Path(target)) as file:
            yield BundleBatch(file, studies, quotes=write.quotes)
