"""What a change to a study would do to its list, tried on the cohort's stored charts before it is saved."""

import time
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.runs.site import Site
from agent.store.membership import SCREENABLE, in_cohorts
from agent.store.readings import ChartChangedError, charts_in_store
from agent.store.results import LISTED, corrections_of, with_corrections
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import ResultRow
from agent.store.tables.studies import StudyRow
from model.plan.in_force import plan_in_force
from model.screening import Detail, Outcome, Screening
from model.study import Study
from model.terminology.vocabulary import Vocabulary

if TYPE_CHECKING:
    from model.screener import Screener

SECONDS = 20  # of screening, after which the charts tried so far stand for the rest
_AT_A_TIME = 100


@dataclass(slots=True)
class _Group:
    """Patients who are alike enough for some to stand for all."""

    keys: list[int]
    tried: int = 0
    counts: Counter[str] = field(default_factory=Counter)


@dataclass(frozen=True, slots=True)
class Effect:
    charts: int  # all that the change could touch
    tried: int
    counts: Counter[str]  # "joins", "leaves", and "listed" or a verdict after "before " or "after "

    @property
    def is_estimate(self) -> bool:
        return self.tried < self.charts


def try_change(site: Site, row: StudyRow, study: Study, changed: Study, *, index: int | None = None) -> Effect | None:
    """Both are screened today, so nothing else differs. `index` is a criterion whose verdicts are to be counted too.

    None if no chart of the cohort has been read.
    """
    with site.store.reading() as session:
        listed, ruled_out, others = _groups(session, row)
    if not (listed.keys or ruled_out.keys or others.keys):
        return None
    is_same = row.screened_version == row.version and _is_for_the_same_patients(study, changed, site.vocabulary())
    groups = [group for group in ((listed, ruled_out) if is_same else (listed, ruled_out, others)) if group.keys]
    with site.working:
        screener, deadline = site.screener(), float("inf")
        while (left := [group for group in groups if group.tried < len(group.keys)]) and time.monotonic() < deadline:
            for group in left:
                keys = group.keys[group.tried : group.tried + min(_AT_A_TIME, group.tried + 1)]
                group.tried += len(keys)
                for before, after in _screened(site, screener, row.id, keys, [study, changed]):
                    group.counts.update(_kinds(before, after, index))
            deadline = min(deadline, time.monotonic() + SECONDS)  # the first charts also load the models
    counts = Counter[str]()
    for group in groups:
        counts.update({kind: round(count * len(group.keys) / group.tried) for kind, count in group.counts.items()})
    counts["after listed"] = counts["before listed"] + counts["joins"] - counts["leaves"]
    return Effect(sum(len(group.keys) for group in groups), sum(group.tried for group in groups), counts)


def _screened(
    site: Site, screener: "Screener", study_id: str, keys: Sequence[int], studies: Sequence[Study]
) -> Iterator[list[Screening]]:
    """With staff's corrections. The models' suggestions are left out, since they put nobody on a list or off it."""
    today = site.today()
    for chart in charts_in_store(site.store, keys):
        with suppress(ChartChangedError):
            screenings = screener.screen(chart, studies, today, Detail.COUNTED)
            if any(each.relevant for each in screenings):
                with site.store.reading() as session:
                    corrections = corrections_of(session, study_id, chart.key)
                yield [with_corrections(each, corrections) for each in screenings]


def _groups(session: Session, row: StudyRow) -> tuple[_Group, _Group, _Group]:
    """Each in the order of the charts' digests, which is as good as random, and the same each time."""
    own = (ResultRow.patient_key == PatientRow.key) & (ResultRow.study_id == row.id)
    query = select(PatientRow.key, ResultRow.outcome).outerjoin(ResultRow, own)
    query = query.where(SCREENABLE, in_cohorts([row.cohort]) | ResultRow.outcome.in_([*LISTED, Outcome.EXCLUDED]))
    listed, ruled_out, others = _Group([]), _Group([]), _Group([])
    for key, outcome in session.execute(query.order_by(PatientRow.chart_digest)):
        (listed if outcome in LISTED else ruled_out if outcome == Outcome.EXCLUDED else others).keys.append(key)
    return listed, ruled_out, others


def _is_for_the_same_patients(study: Study, changed: Study, vocabulary: Vocabulary) -> bool:
    """If so, nobody can join who does not already have what the study is about."""
    before, after = (
        (plan.focus, plan.arms, plan.is_population_written, [(part.rule, part.arms) for part in plan.population])
        for plan in (plan_in_force(study, vocabulary), plan_in_force(changed, vocabulary))
    )
    return before == after and study.policy == changed.policy


def _kinds(before: Screening, after: Screening, index: int | None) -> list[str]:
    was, will_be = before.outcome.listed, after.outcome.listed
    kinds = ["before listed"] * was + ["joins"] * (will_be and not was) + ["leaves"] * (was and not will_be)
    for when, screening in (("before", before), ("after", after)):
        if index is not None and screening.criteria:
            kinds.append(f"{when} {screening.criteria[index].verdict}")
    return kinds
