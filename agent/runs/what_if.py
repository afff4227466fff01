"""Whom the standing studies would list on another day. It changes no worklist, and publishes nothing."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import date

from agent.runs.request import Request
from agent.runs.site import Site
from agent.store.cohorts import load_cohort
from agent.store.studies import find_study, study_version


def what_if(site: Site, study_ids: Sequence[str], as_of: date) -> list[Request]:
    """For each of the studies' cohorts, a one-off screen of those who were in it on that day."""
    by_cohort = defaultdict(list)
    with site.store.reading() as session:
        for id in dict.fromkeys(study_ids):
            by_cohort[find_study(session, id).cohort].append(study_version(session, id).study)
        cohorts = [(load_cohort(session, name), studies) for name, studies in by_cohort.items()]
    return [Request(source=at, cohort=cohort, studies=studies, as_of=as_of) for (at, cohort), studies in cohorts]
