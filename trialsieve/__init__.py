"""Trialsieve's Python API. Every other module is private, and may change in any release."""

import logging
from collections.abc import Iterable, Iterator
from datetime import date
from os import PathLike, fspath

from agent.reports.jsonl import as_json
from agent.runs.once import open_screen
from agent.runs.request import Request
from agent.runs.site import Site
from agent.settings import load_settings
from agent.store.screenings import Depth
from agent.studies import read
from fhir_adapters.server.cohort import Cohort
from model.errors import InputError, TrialsieveError
from model.screening import Basis, Evidence, Judgment, Outcome, Screening, Verdict
from model.study import Criterion, Section, Study

__all__ = [
    "Basis",
    "Criterion",
    "Evidence",
    "InputError",
    "Judgment",
    "Outcome",
    "Screening",
    "Section",
    "Study",
    "TrialsieveError",
    "Verdict",
    "as_json",
    "read_studies",
    "screen",
]


def read_studies(*locations: str | PathLike[str]) -> list[Study]:
    """The studies in these files or folders, or with these NCT ids."""
    return read.read_studies(*(fspath(each) for each in locations), registry_url=load_settings().registry_url)


def screen(
    source: str | PathLike[str],
    studies: Iterable[Study],
    *,
    patients: Iterable[str] | None = None,
    as_of: date | None = None,
    in_full: bool = False,
) -> Iterator[Screening]:
    """Every pair of a source's patients and these studies, a patient at a time, with the site's settings.

    `source` is a FHIR base URL, a file or a folder, and `patients` are FHIR ids. A pair that is not relevant has
    its criteria judged only if `in_full`. Nothing is read until the first result is asked for.
    """
    chosen, cohort = read.distinct(studies), Cohort(ids=() if patients is None else tuple(patients))
    if patients is not None and not cohort.ids:  # a cohort that names nobody would be everyone
        return
    with Site(load_settings(), may_fork=False) as site:  # the process is the caller's
        day, depth = as_of or site.today(), Depth(in_full=in_full, everything=True)
        request = Request(source=fspath(source), studies=chosen, as_of=day, cohort=cohort, depth=depth)
        with open_screen(site, request, logging.getLogger(__name__).warning) as run:
            for screenings in run.results():
                yield from screenings
