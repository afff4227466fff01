"""A one-off screen: fetch, screen and publish in this process, with nothing put on a worklist."""

from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from agent import clock
from agent.files.output_file import output_file
from agent.files.tables import read_ids, read_pairs
from agent.runs.forks import map_in_forks
from agent.runs.jobs import batches
from agent.runs.site import Site
from agent.store.kept_files import HeldChart, KeptFiles
from agent.store.links import merged_ids_around
from agent.store.one_off import OneOffResults
from agent.store.refusals import honoured, standing
from agent.store.sources import source_of
from fhir_adapters.files import FileSource
from fhir_adapters.settings import is_url
from fhir_adapters.source import ChartSource, open_source
from model.errors import InputError
from model.screening import Screening
from model.study import Study

if TYPE_CHECKING:
    from fhir_adapters.writeback.batch import BundleBatch, ServerBatch
    from model.screener import Screener

Source = ChartSource | KeptFiles
Plan = Mapping[str, Sequence[Study]]  # the studies to screen each patient for
_Due = Sequence[tuple[HeldChart, Sequence[str]]]  # each chart with the ids of its studies

_decode = msgspec.msgpack.Decoder(list[Screening]).decode


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    studies: Sequence[Study]
    as_of: date
    in_full: bool = False  # evaluate every criterion, even if the patient is not relevant
    everything: bool = False  # report every pair, listed or not
    cores: int = 1  # with more, the process is forked


@dataclass(frozen=True, slots=True)
class _Batch:
    fingerprints: dict[str, str]
    results: dict[str, dict[str, Screening]]  # by patient and study
    due: _Due
    charts: Mapping[str, HeldChart]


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
    screened = _screened(site, source, plan, request)
    if not site.settings.language_model.reads_charts:
        return (screenings for _, screenings in screened)
    from agent.language_model.one_off import with_reading

    return with_reading(site, source.name, screened, request.studies, in_full=request.in_full)


def _screened(site: Site, source: Source, plan: Plan, request: Request) -> Iterator[tuple[HeldChart, list[Screening]]]:
    all_charts = _batches(site, source, plan, request.as_of)
    first = list(islice(all_charts, 1))  # so that a server's refusal comes before the models
    screener = site.screener()
    kept = OneOffResults(
        site.store,
        source=source.name,
        studies=request.studies,
        screener=screener.version,
        as_of=request.as_of,
        everything=request.everything,
    )
    waiting: deque[_Batch] = deque()

    def due() -> Iterator[_Due]:
        for charts in chain(first, all_charts):
            waiting.append(_recall(kept, charts, plan, request))
            yield waiting[-1].due

    cores = request.cores if screener.describe_device() == "cpu" else 1  # CUDA does not survive a fork
    for encoded in map_in_forks(partial(_screen, screener, request), due(), cores=cores):
        batch, new = waiting.popleft(), _decode(encoded)
        kept.keep(batch.fingerprints, new, in_full=request.in_full)
        for screening in new:
            batch.results[screening.patient][screening.study] = screening
        for patient, results in batch.results.items():
            yield batch.charts[patient], [results[study.id] for study in plan[patient]]


def _recall(kept: OneOffResults, charts: Mapping[str, HeldChart], plan: Plan, request: Request) -> _Batch:
    fingerprints = {patient: chart.fingerprint for patient, chart in charts.items()}
    known = kept.recall(fingerprints, in_full=request.in_full)
    due = ((chart, [s.id for s in plan[patient] if s.id not in known[patient]]) for patient, chart in charts.items())
    return _Batch(fingerprints, known, [(chart, studies) for chart, studies in due if studies], charts)


def _screen(screener: "Screener", request: Request, due: _Due) -> bytes:
    """The screenings as MessagePack, which leaves a fork many times faster than their pickles would."""
    by_id = {study.id: study for study in request.studies}
    screen = partial(screener.screen, in_full=request.in_full) if request.everything else screener.screen_for_list
    screenings: list[Screening] = []
    for chart, ids in due:
        studies = [by_id[id] for id in ids]
        screenings += screen(chart.load(), studies, request.as_of)
    return msgspec.msgpack.encode(screenings)


def _batches(site: Site, source: Source, patients: Iterable[str], as_of: date) -> Iterator[dict[str, HeldChart]]:
    size = site.settings.runs.batch
    if isinstance(source, KeptFiles):
        remaining = iter(patients)
        while ids := list(islice(remaining, size)):
            yield dict(zip(ids, source.held(ids), strict=True))
    else:
        privacy, began, name = site.privacy(as_of), clock.now(), _People(site, source.name, as_of).source
        read = source.fetch_all(patients, partial(site.recall, name))  # all at once, so that a server is read ahead
        while batch := list(islice(read, size)):
            charts = honoured(site.store, source.name, batch, privacy, as_of=as_of, read_at=began)
            yield {chart.patient.id: HeldChart.of(chart) for chart in charts}


class _People:
    """What the store remembers of the patients at an address."""

    def __init__(self, site: Site, address: str, as_of: date) -> None:
        self._site, self._as_of = site, as_of
        with site.store.reading() as session:
            self.source = source_of(session, address)

    def merged_with(self, patient_id: str) -> Sequence[str]:
        with self._site.store.reading() as session:
            return merged_ids_around(session, self.source, [patient_id]).get(patient_id, [patient_id])

    def refused(self, ids: Collection[str]) -> Collection[str]:
        privacy = self._site.privacy(self._as_of)
        refused = {id for id in ids if privacy.lists([id])}
        with self._site.store.reading() as session:
            for batch in batches(list(ids), 1000):
                refused.update(standing(session, self.source, dict.fromkeys(batch, ())))
        return refused


@contextmanager
def open_charts(site: Site, location: str, request: Request) -> Iterator[Source]:
    ehr = site.settings.ehr
    limiter = site.limiter(location, ehr.requests_per_second) if is_url(location) and ehr.requests_per_second else None
    privacy = site.privacy(request.as_of)
    with open_source(location, ehr, privacy, limiter=limiter, state_folder=site.settings.home / "exports") as source:
        yield KeptFiles(site.store, source, request.as_of) if isinstance(source, FileSource) else source


@contextmanager
def open_write_back(
    site: Site, target: str, source: Source, studies: Sequence[Study]
) -> Iterator["ServerBatch | BundleBatch"]:
    from fhir_adapters.writeback.batch import BundleBatch, ServerBatch

    write = site.settings.write
    if is_url(target):
        people = _People(site, source.name, site.today())
        with site.publisher(target, people.source, is_standing=False) as publisher:
            yield ServerBatch(publisher, studies, people, today=site.today())
    else:
        with output_file(Path(target)) as file:
            yield BundleBatch(file, studies, quotes=write.quotes)
