"""One patient in one study."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.reports.report import standing
from agent.store.accounts import team_of
from agent.store.patients import load_chart
from agent.store.recruitment import cautions_for, recruitment_of
from agent.store.results import LISTED, corrections_of, criterion_key
from agent.store.studies import find_study
from agent.store.tables.recruitment import ContactRow
from agent.store.tables.results import CorrectionRow, ResultRow
from agent.store.tables.staff import Action, ActivityRow
from agent.store.tables.studies import State, StudyRow
from agent.store.views import OF_INPATIENTS, Line, Worklist, find_line
from agent.web.access import OwnPatient, Staff, Viewer, site_of
from agent.web.actions import full_screening
from agent.web.contacts import Contact
from agent.web.decision_form import Choice
from agent.web.figures.excerpt import Excerpt, find_excerpt
from agent.web.figures.reading import notes_left_out, read_for_page
from agent.web.figures.records import list_records
from agent.web.figures.timeline import make_timeline
from agent.web.figures.trend import Trend, find_trends
from agent.web.figures.tumours import make_histories
from agent.web.rendering import page
from agent.web.routes.worklist import Chosen, Saved
from model.chart import Chart, Patient
from model.judges.rules.records import Records
from model.screening import Basis, Evidence, Judgment, Screening, Verdict

router = APIRouter(prefix="/studies/{study_id}/patients/{key}")

_EITHER_WAY: dict[Verdict | None, tuple[Verdict, Verdict]] = {
    Verdict.MET: (Verdict.MET, Verdict.NOT_MET),
    Verdict.NOT_MET: (Verdict.NOT_MET, Verdict.MET),
}


@dataclass(frozen=True, slots=True)
class Card:
    """One criterion as the page shows it."""

    number: int
    key: str
    judgment: Judgment
    standing: str
    evidence: tuple[tuple[Evidence, Excerpt | None], ...]
    trends: tuple[Trend, ...]
    correction: CorrectionRow | None

    @property
    def proposal(self) -> tuple[Verdict, Verdict] | None:
        """The verdicts that confirming and rejecting give, of a doubted quote or a model's suggestion."""
        judgment = self.judgment
        proposed = (
            judgment.likely_verdict if judgment.verify else judgment.verdict if judgment.basis == Basis.MODEL else None
        )
        return None if judgment.is_aside else _EITHER_WAY.get(proposed)

    @property
    def urgency(self) -> tuple[bool, ...]:
        """For sorting. What one key settles comes first, and what no chart can answer last."""
        return not self.judgment.verify, not self.proposal, self.judgment.for_person

    @property
    def shown(self) -> int:
        """How much of the evidence is unfolded. What is settled needs one record and one quote, and the rest all."""
        if self.standing != "for":
            return len(self.evidence)
        return min(2, next((n for n, (evidence, _) in enumerate(self.evidence, 1) if evidence.quote), 2))


@router.get("")
def show_patient(request: Request, staff: Viewer, line: OwnPatient, worklist: Chosen, saved: Saved = None) -> Response:
    return patient_page(request, staff, line, worklist, saved=saved)


def patient_page(
    request: Request, staff: Staff, line: Line, worklist: Worklist, *, saved: int | None = None, **refusal: Any
) -> Response:
    site, study_id, key = site_of(request), worklist.study_id, line.patient.key
    screening, _ = full_screening(site, line.result)
    with site.store.reading() as session:
        chart = load_chart(session, key) or Chart(Patient(line.patient.fhir_id))
        corrections, place = corrections_of(session, study_id, key), worklist.place_of(session, key)
        contacts = select(ContactRow).filter_by(study_id=study_id, patient_key=key)
        activity = select(ActivityRow).filter_by(study_id=study_id, patient_key=key).order_by(ActivityRow.key.desc())
        decided = find_line(session, study_id, saved) if saved else None
        values: dict[str, Any] = {
            "study": find_study(session, study_id),
            "team": team_of(session, study_id),
            "activity": session.scalars(activity).all(),
            "contacts": session.scalars(contacts.order_by(ContactRow.day.desc(), ContactRow.key.desc())).all(),
            "cautions": cautions_for(session, [key], study_id=study_id, may_see=staff.studies)[key],
            "recruitment": recruitment_of(session, study_id),
            "others": _other_studies(session, staff, line),
        }
    with site.store.writing() as session:
        staff.actor.record(session, Action.VIEW, study_id, [key])
    vocabulary = site.vocabulary()
    cited = {evidence.resource for judgment in screening.criteria for evidence in judgment.evidence}
    reading = read_for_page(chart, vocabulary, screening.as_of, cited=cited)
    values |= {
        "cards": _cards(screening, chart, corrections, Records(reading, vocabulary)),
        "tumours": make_histories(reading.tumours, chart, screening.as_of),
        "notes_left_out": notes_left_out(chart),
        "records": list_records(chart, vocabulary),
        "timeline": make_timeline(chart, screening.criteria, vocabulary),
        "born": chart.patient.born,
        "notices": chart.notices,
        "care": chart.care,
        "selection": worklist.selection.model_copy(update={"ahead": (place.next or key) if place.number else 0}),
        "place": place,
        "shown": Choice.of(line.decision),
        "blank_contact": Contact(day=str(site.today()), owner=staff.account.name),
    }
    return page(request, "patient.html", line=line, screening=screening, decided=decided, **values, **refusal)


def _cards(
    screening: Screening, chart: Chart, corrections: Mapping[str, CorrectionRow], records: Records
) -> list[Card]:
    return [
        Card(
            number,
            criterion_key(judgment),
            judgment,
            "aside" if judgment.is_aside else standing(judgment),
            tuple((evidence, find_excerpt(chart, evidence)) for evidence in judgment.evidence),
            tuple(find_trends(judgment.thresholds, records)),
            corrections.get(criterion_key(judgment)),
        )
        for number, judgment in enumerate(screening.criteria, 1)
    ]


def _other_studies(session: Session, staff: Staff, line: Line) -> list[tuple[StudyRow, ResultRow]]:
    """Only among the viewer's own: that a patient is listed for some other study tells what they have."""
    listed = select(StudyRow, ResultRow).join(ResultRow).where(ResultRow.outcome.in_(LISTED))
    listed = listed.where(ResultRow.patient_key == line.patient.key, StudyRow.state != State.CLOSED)
    if not line.patient.admitted_at:
        listed = listed.where(~OF_INPATIENTS)
    others = staff.studies - {line.result.study_id}
    return [row for row in session.execute(listed.order_by(ResultRow.score.desc())) if row[0].id in others]
