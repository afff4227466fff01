"""Some months of invented work by a study team, so that every page of the served demo has something on it."""

from datetime import date, timedelta
from itertools import cycle

from sqlalchemy.orm import Session

from agent.store.audit import Actor
from agent.store.tables.recruitment import Channel, Party, RecruitmentRow
from agent.store.tables.results import ConsentStep, ReasonCode, ResultRow, StaffStatus, Stage
from agent.store.views import visible
from agent.web.actions import Editor
from agent.web.contacts import Contact, ContactLog
from model.screening import Outcome

WARD_STUDY = "DEMO-WARD"

_ASKED: tuple[Stage, ...] = (StaffStatus.ELIGIBLE, ConsentStep.PHYSICIAN_ASKED)
_APPROACHED = (*_ASKED, ConsentStep.PHYSICIAN_AGREED, ConsentStep.APPROACHED)
_ENROLLED = (*_APPROACHED, ConsentStep.CONSENTED, StaffStatus.ENROLLED)

# The stages that a patient went through, the reason for the last, and how many days ago that was.
_STORIES: tuple[tuple[tuple[Stage, ...], ReasonCode | None, int], ...] = (
    (_ENROLLED, None, 95),
    (_APPROACHED, None, 3),
    ((*_APPROACHED, StaffStatus.DECLINED), ReasonCode.TRAVEL, 40),
    (_ASKED, None, 6),
    (_ENROLLED, None, 52),
    ((*_ASKED, ConsentStep.PHYSICIAN_REFUSED), ReasonCode.TOO_UNWELL, 30),
    (_ENROLLED, None, 12),
    ((*_APPROACHED, ConsentStep.CONSENTED, ConsentStep.SCREEN_FAILURE), ReasonCode.WRONG_DIAGNOSIS, 20),
    ((StaffStatus.INELIGIBLE,), ReasonCode.MOVED, 70),
)
_CONTACTS = {
    ConsentStep.PHYSICIAN_ASKED: (
        Party.PHYSICIAN,
        Channel.MESSAGE,
        "Sent the referral letter.",
        "Ask for an answer",
        5,
    ),
    ConsentStep.APPROACHED: (
        Party.PATIENT,
        Channel.PHONE,
        "Interested, and will talk it over at home.",
        "Ring back",
        3,
    ),
}


def invent_recruiting(session: Session, study_ids: list[str], account: str, today: date) -> None:
    """Of each study's candidates, the better ones are left to review."""
    session.add(RecruitmentRow(study_id=WARD_STUDY, inpatients=True, window_hours=48, alert=True, target=20))
    barred = {}
    for study_id in study_ids:
        session.add(
            RecruitmentRow(
                study_id=study_id,
                target=10,
                opened_on=today - timedelta(120),
                target_on=today + timedelta(180),
                summary="It compares a new treatment with placebo, beside usual care, over six visits in a year.",
                contact="Dana Example, research nurse\n(202) 555-0100",
            )
        )
        results = session.scalars(visible(study_id).where(ResultRow.outcome == Outcome.CANDIDATE)).all()
        taken_up = results[len(results) // 3 :][:18]
        for number, (result, (stages, code, days_ago)) in enumerate(zip(taken_up, cycle(_STORIES))):
            days_ago -= number // len(_STORIES) * days_ago // 3
            _tell(Editor(session, Actor(account), result, None), stages, code, days_ago, today=today)
        if len(results) > len(_STORIES):
            barred[study_id] = results[len(results) // 3 - 1].patient_key
    for study_id, key in barred.items():  # last, since it holds for every study, and another may have taken them up
        ContactLog(session, Actor(account), study_id, key).forbid_contact(forbidden=True)


def _tell(editor: Editor, stages: tuple[Stage, ...], code: ReasonCode | None, days_ago: int, *, today: date) -> None:
    day = today - timedelta(days_ago)
    for left, stage in zip(range(len(stages) - 1, -1, -1), stages, strict=True):
        editor.set_status(stage, code=None if left else code, on=day - timedelta(3 * left), today=today)
    if isinstance(last := stages[-1], ConsentStep) and last in _CONTACTS:
        party, channel, text, action, days = _CONTACTS[last]
        due = str(day + timedelta(days))
        contact = Contact(day=str(day), party=party, channel=channel, text=text, next_action=action, due_on=due)
        editor.assign(editor.actor.name)
        ContactLog(editor.session, editor.actor, editor.result.study_id, editor.result.patient_key).add(contact, today)
