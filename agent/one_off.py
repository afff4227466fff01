"""A one-off screen: fetch, screen and publish in this process, with nothing put on a worklist."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

from agent.output_file import output_file
from agent.runs.site import Site
from agent.store.kept_files import HeldChart, KeptFiles
from agent.store.one_off import OneOffResults
from agent.tables import read_ids, read_pairs
from fhir_adapters.files import FileSource
from fhir_adapters.settings import is_url
from fhir_adapters.source import ChartSource, open_source
from model.errors import InputError
from model.screening import Screening
from model.study import Study

if TYPE_CHECKING:
    from fhir_adapters.writeback.batch import BundleBatch, ServerBatch

Source = ChartSource | KeptFiles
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


def screen_charts(site: Site, source: Source, plan: Plan, request: Request) -> Iterator[list[Screening]]:
    """Each patient's screenings. Those that an earlier screen kept, and that still hold, are not done again."""
    batches = _batches(source, plan, site.settings.runs.batch)
    first = list(islice(batches, 1))  # so that a server's refusal comes before the models
    screener = site.screener()
    kept = OneOffResults(
        site.store,
        source=source.name,
        studies=request.studies,
        screener=screener.version,
        as_of=request.as_of,
        everything=request.everything,
    )
    for charts in chain(first, batches):
        fingerprints = {patient: chart.fingerprint for patient, chart in charts.items()}
        known = kept.recall(fingerprints, in_full=request.in_full)
        new: list[Screening] = []
        for patient, chart in charts.items():
            results = known[patient]
            due = [study for study in plan[patient] if study.id not in results]
            fresh = screener.screen(chart.load(), due, request.as_of, in_full=request.in_full) if due else []
            results.update((screening.study, screening) for screening in fresh)
            new += fresh
            yield [results[study.id] for study in plan[patient]]
        kept.keep(fingerprints, new, in_full=request.in_full)


def _batches(source: Source, patients: Iterable[str], size: int) -> Iterator[dict[str, HeldChart]]:
    if isinstance(source, KeptFiles):
        remaining = iter(patients)
        while ids := list(islice(remaining, size)):
            yield dict(zip(ids, source.held(ids), strict=True))
    else:
        charts = source.charts(patients)  # asked for all at once, so that a server is read ahead
        while batch := {chart.patient.id: HeldChart.of(chart) for chart in islice(charts, size)}:
            yield batch


@contextmanager
def open_charts(site: Site, location: str, request: Request) -> Iterator[Source]:
    ehr = site.settings.ehr
    limiter = site.limiter(location, ehr.requests_per_second) if is_url(location) and ehr.requests_per_second else None
    privacy = site.privacy(request.as_of)
    with open_source(location, ehr, privacy, limiter=limiter, state_folder=site.settings.home / "exports") as source:
        yield KeptFiles(site.store, source) if isinstance(source, FileSource) else source


@contextmanager
def open_write_back(
    site: Site, target: str, source: Source, studies: Sequence[Study]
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
