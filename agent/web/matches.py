"""Which of someone's studies fit one patient, best first."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from enum import StrEnum

from sqlalchemy import select
from sqlalchemy.orm import undefer

from agent import clock
from agent.reports.report import still_open
from agent.runs.site import Site
from agent.store.recruitment import recruitment_of, window_end
from agent.store.results import Mark, corrections_of, machine_screening, with_corrections
from agent.store.studies import study_version
from agent.store.tables.patients import PatientRow
from agent.store.tables.results import DecisionRow, ResultRow, StaffStatus
from agent.store.tables.studies import State, StudyRow
from agent.store.views import visible_in
from model.chart import Chart
from model.screening import Judgment, Outcome, Screening


class Fit(StrEnum):
    """Best first."""

    FITS = "Fits"
    ONE_TEST = "One test away"
    TO_CHECK = "May fit"
    LATER = "Fits after a wait"
    NOT_NOW = "Needs a new hospital stay"
    ONE_CRITERION = "One criterion away"
    ONE_PART = "No record of one thing"
    RULED_OUT = "Ruled out"
    ENDED = "Already ended by staff"
    UNREAD = "Cannot tell"
    UNRELATED = "For other patients"

    @property
    def is_promising(self) -> bool:
        return self in (Fit.FITS, Fit.ONE_TEST, Fit.TO_CHECK, Fit.LATER)


@dataclass(frozen=True, slots=True)
class Match:
    study: StudyRow
    screening: Screening
    decision: DecisionRow | None
    on_worklist: bool
    not_admitted: bool  # this and the next are only of a study of inpatients
    window_closed: bool

    @property
    def strip(self) -> str:
        return "".join(map(Mark.of, self.screening.criteria))

    @property
    def blockers(self) -> list[Judgment]:
        return [judgment for judgment in self.screening.criteria if judgment.rules_out]

    @property
    def to_check(self) -> list[Judgment]:
        """Without consent and the like, which are open for everyone."""
        return [judgment for judgment in still_open(self.screening) if not (judgment.for_person or judgment.is_aside)]

    @property
    def fit(self) -> Fit:
        if self.decision and self.decision.status in (StaffStatus.INELIGIBLE, StaffStatus.DECLINED):
            return Fit.ENDED
        if self.screening.outcome.listed and (self.not_admitted or self.window_closed):
            return Fit.NOT_NOW
        match self.screening.outcome, self.to_check:
            case Outcome.CANDIDATE, []:
                return Fit.FITS
            case Outcome.CANDIDATE, [only] if only.thresholds and not only.verify:
                return Fit.ONE_TEST
            case Outcome.CANDIDATE, _:
                return Fit.TO_CHECK
            case Outcome.ELIGIBLE_LATER, _:
                return Fit.LATER
            case Outcome.EXCLUDED, _:
                return Fit.ONE_CRITERION if len(self.blockers) == 1 else Fit.RULED_OUT
            case Outcome.UNDETERMINED, _:
                return Fit.UNREAD
        return Fit.ONE_PART if self.screening.lacks_one else Fit.UNRELATED


def find_matches(site: Site, patient: PatientRow, chart: Chart, study_ids: Collection[str]) -> list[Match]:
    """For each active study. A stored result serves if it is up to date. The others are screened now, and not kept."""
    today = site.today()
    with site.store.reading() as session:
        studies = session.scalars(
            select(StudyRow).where(StudyRow.id.in_(study_ids), StudyRow.state == State.ACTIVE)
        ).all()
        own = visible_in(study_ids).where(PatientRow.key == patient.key).options(undefer(ResultRow.content))
        lines = {result.study_id: (result, decision) for result, _, decision in session.execute(own)}
        corrections = {id: corrections_of(session, id, patient.key) for id, (_, decision) in lines.items() if decision}
        screenings = {
            study.id: stored
            for study in studies
            if study.id in lines and (stored := _if_current(lines[study.id][0], study, patient, today))
        }
        aims = {study.id: recruitment_of(session, study.id) for study in studies}
        rest = [study_version(session, study.id).study for study in studies if study.id not in screenings]
    if rest:
        with site.working:  # a screener serves one thread at a time
            screenings |= {each.study: each for each in site.screener().screen(chart, rest, today)}
    matches = [
        Match(
            study,
            with_corrections(screenings[study.id], corrections.get(study.id, {})),
            lines[study.id][1] if study.id in lines else None,
            on_worklist=study.id in lines,
            not_admitted=aims[study.id].inpatients and not patient.admitted_at,
            window_closed=bool((end := window_end(aims[study.id], patient)) and end < clock.now()),
        )
        for study in studies
    ]
    return sorted(matches, key=lambda each: (list(Fit).index(each.fit), -each.screening.score, each.study.id))


def _if_current(result: ResultRow, study: StudyRow, patient: PatientRow, today: date) -> Screening | None:
    same = (result.study_version, result.chart_digest) == (study.version, patient.chart_digest)
    holds = result.screener and today < (result.changes_on or date.max)
    return machine_screening(result) if same and holds else None
