"""Whom the standing studies would list on another day. It changes no worklist, and publishes nothing."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import date

from agent.runs.one_off import Request, screen_charts
from agent.runs.site import Site
from agent.store.cohorts import load_cohort
from agent.store.studies import find_study, study_version
from fhir_adapters.source import members_of, open_source
from model.screening import Screening
from model.study import Study


def standing_studies(site: Site, ids: Sequence[str]) -> dict[str, list[Study]]:
    """By cohort."""
    by_cohort = defaultdict(list)
    with site.store.reading() as session:
        for id in dict.fromkeys(ids):
            by_cohort[find_study(session, id).cohort].append(study_version(session, id).study)
    return by_cohort


def screen_cohort(site: Site, name: str, studies: Sequence[Study], as_of: date) -> Iterator[list[Screening]]:
    """A one-off screen of those who were in the cohort on that day."""
    with site.store.reading() as session:
        address, cohort = load_cohort(session, name)
    ehr, privacy = site.settings.ehr, site.privacy(as_of)
    exports = ehr.export and not cohort.chooses_by_search
    ehr = ehr.model_copy(update={"group": cohort.group or ehr.group, "export": exports})
    with open_source(address, ehr, privacy, limiter=site.limiter(address, ehr.requests_per_second)) as source:
        plan = dict.fromkeys(members_of(source, cohort, as_of, ehr).ids, studies)
        yield from screen_charts(site, source, plan, Request(studies=studies, as_of=as_of))
