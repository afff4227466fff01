"""The language model's part in a one-off screen. Results that it may read are held back, so that the best go first."""

import logging
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing

from sqlalchemy import select, update

from agent.language_model.approval import approved
from agent.language_model.reader import Answers, Reader
from agent.language_model.tally import Tally
from agent.runs.site import Site
from agent.store.blobs import pack, unpack
from agent.store.kept_files import HeldChart
from agent.store.tables.one_off import OneOffRow
from model.errors import InputError
from model.judges.language_model import is_open
from model.learned.language_model.task import Use
from model.screening import Screening
from model.study import Study

log = logging.getLogger(__name__)

Screened = tuple[HeldChart, list[Screening]]  # one patient's


def with_reading(
    site: Site, source: str, screened: Iterable[Screened], studies: Sequence[Study], *, in_full: bool
) -> Iterator[list[Screening]]:
    """`in_full` reads the pairs that are not listed too, after those that are."""
    settings = site.settings.language_model
    try:
        model = approved(site.store, settings, Use.READING)
    except InputError as error:
        log.warning(str(error))
        yield from (screenings for _, screenings in screened)
        return

    held: list[tuple[HeldChart, list[Screening], int]] = []
    patients = []
    for chart, own in screened:
        wanted = [i for i, s in enumerate(own) if (in_full or s.outcome.listed) and any(map(is_open, s.criteria))]
        held += [(chart, own, place) for place in wanted]
        if wanted:
            patients.append(own)
        else:
            yield own
    held.sort(key=lambda each: _urgency(each[1][each[2]]))

    by_id, tally, unread = {study.id: study for study in studies}, Tally(), 0
    deadline = time.monotonic() + settings.minutes_per_run * 60
    with closing(Reader(model, site.screener(), tally, has_time=lambda: time.monotonic() < deadline)) as reader:
        for chart, own, place in held:
            was = own[place]
            kept = _kept(site, source, was.patient)
            if was.study not in kept and not reader.may_ask:
                unread += 1
                continue
            read = reader.read(was, by_id[was.study], chart.load(), kept.get(was.study, {}), today=was.as_of)
            own[place], unread = read.screening, unread + read.is_cut_short
            if read.answers != kept.get(was.study, {}):
                _keep(site, source, was.patient, kept | {was.study: read.answers})
    for line in tally.warnings(unread=unread):
        log.warning(line)
    yield from patients


def _urgency(screening: Screening) -> tuple[bool, float, str, str]:
    return not screening.outcome.listed, -screening.score, screening.patient, screening.study


def _kept(site: Site, source: str, patient: str) -> dict[str, Answers]:
    """By study."""
    with site.store.reading() as session:
        content = session.scalar(select(OneOffRow.answers).filter_by(source=source, fhir_id=patient))
    return unpack(content, dict[str, Answers]) if content else {}


def _keep(site: Site, source: str, patient: str, answers: dict[str, Answers]) -> None:
    """In the row of the patient's results, so that nothing is written of someone who was forgotten meanwhile."""
    with site.store.writing() as session:
        session.execute(update(OneOffRow).filter_by(source=source, fhir_id=patient).values(answers=pack(answers)))
