"""What one person has to do today, across their studies."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date, timedelta

from sqlalchemy import Select
from sqlalchemy.orm import Session

from agent.store.tables.patients import PatientRow
from agent.store.tables.recruitment import ContactRow
from agent.store.tables.results import DecisionRow, ResultRow, StaffStatus
from agent.store.views import NO_CONTACT, Line, visible_in

DAYS_AHEAD = 7


@dataclass(frozen=True, slots=True)
class Task:
    day: date
    what: str
    line: Line
    contact: ContactRow | None = None  # whose next action it is


def tasks_of(session: Session, account: str, studies: Collection[str], today: date) -> list[Task]:
    """Oldest first, up to a week ahead. An action whose owner has left the team is everyone's."""
    lines, horizon = visible_in(studies).where(~NO_CONTACT, ~PatientRow.deceased), today + timedelta(DAYS_AHEAD)
    same_pair = (ContactRow.study_id == ResultRow.study_id) & (ContactRow.patient_key == ResultRow.patient_key)
    actions = lines.add_columns(ContactRow).join(ContactRow, same_pair).where(ContactRow.owner.in_((account, "")))
    tasks = [
        Task(contact.due_on, contact.next_action, Line(result, patient, decision), contact)
        for result, patient, decision, contact in session.execute(
            actions.where(ContactRow.done_at.is_(None), ContactRow.due_on <= horizon)
        )
    ]

    def add(what: str, query: Select[ResultRow, PatientRow, DecisionRow, date | None]) -> None:
        for result, patient, decision, day in session.execute(query):
            tasks.append(Task(day or today, what, Line(result, patient, decision)))

    assigned = DecisionRow.assignee == account
    mine = lines.where(assigned | ((DecisionRow.assignee == "") & (DecisionRow.author == account)))
    snoozed = mine.where(DecisionRow.status == StaffStatus.SNOOZED, DecisionRow.snoozed_until <= horizon)
    add("Review again, after a snooze", snoozed.add_columns(DecisionRow.snoozed_until))
    in_hand = DecisionRow.status.in_((StaffStatus.SCREENING, StaffStatus.ELIGIBLE))
    coming = mine.where(in_hand | (assigned & DecisionRow.status.is_(None)))
    coming = coming.where(PatientRow.next_appointment.between(today, horizon))
    add("Has an appointment", coming.add_columns(PatientRow.next_appointment))
    return sorted(tasks, key=lambda task: (task.day, task.line.patient.name))
