"""What a change to one criterion would do, tried on stored charts before it is saved."""

import time
from collections import Counter
from dataclasses import dataclass, field

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.runs.site import Site
from agent.store.patients import load_chart
from agent.store.studies import StudyVersion
from agent.store.tables.patients import PassedOverRow
from agent.store.tables.results import ResultRow
from agent.store.views import visible
from model.screening import Verdict
from model.study import Study

RELEVANT_CHARTS = 150
OTHER_CHARTS = 50  # a new wording can change what the study is about
SECONDS = 15  # of screening, after which the charts tried so far are the sample


@dataclass(slots=True)
class Effect:
    charts: int = 0
    before: Counter[Verdict] = field(default_factory=Counter)
    after: Counter[Verdict] = field(default_factory=Counter)
    listed_before: int = 0
    gained: int = 0
    lost: int = 0


def try_change(site: Site, version: StudyVersion, changed: Study, index: int) -> Effect:
    """Both wordings are screened today, so nothing else differs. Staff's corrections are left out of it."""
    with site.store.reading() as session:
        keys = _sample(session, version)
    effect, deadline = Effect(), None
    screener = site.screener() if keys else None
    for key in keys:
        with site.store.reading() as session:
            chart = load_chart(session, key)
        if not (screener and chart):
            continue
        before, after = screener.screen(chart, [version.study, changed], site.today())
        effect.charts += 1
        effect.before.update(judgment.verdict for judgment in before.criteria[index : index + 1])
        effect.after.update(judgment.verdict for judgment in after.criteria[index : index + 1])
        effect.listed_before += before.outcome.listed
        effect.gained += after.outcome.listed and not before.outcome.listed
        effect.lost += before.outcome.listed and not after.outcome.listed
        deadline = deadline or time.monotonic() + SECONDS  # the first chart also loads the models
        if time.monotonic() > deadline:
            break
    return effect


def _sample(session: Session, version: StudyVersion) -> list[int]:
    """In the order of the charts' digests, which is as good as random, and the same each time."""
    relevant = visible(version.study.id).with_only_columns(ResultRow.patient_key)
    keys = list(session.scalars(relevant.order_by(None).order_by(ResultRow.chart_digest).limit(RELEVANT_CHARTS)))
    passed = select(PassedOverRow).order_by(PassedOverRow.chart_digest).limit(100 * OTHER_CHARTS)
    others = [row.patient_key for row in session.scalars(passed) if int.from_bytes(row.versions) >> version.key & 1]
    return keys + others[:OTHER_CHARTS]
