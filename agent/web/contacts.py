"""A pair's contact log, and a patient's wish not to be contacted. Each change is audited, and none of its words."""

from dataclasses import dataclass
from datetime import date

from pydantic import BaseModel
from sqlalchemy import delete, update
from sqlalchemy.orm import Session

from agent import clock
from agent.store.accounts import team_of
from agent.store.audit import Actor
from agent.store.patients import load_patients
from agent.store.recruitment import may_be_contacted
from agent.store.tables.recruitment import Channel, ContactRow, NoContactRow, Party
from agent.store.tables.staff import Action, ActivityRow
from agent.store.views import Key
from agent.web.typed import typed_day, typed_text
from model.errors import InputError

MOST_OF_AN_ACTION = 200


class Contact(BaseModel):
    day: str = ""
    party: Party = Party.PATIENT
    channel: Channel = Channel.PHONE
    text: str = ""
    next_action: str = ""
    due_on: str = ""
    owner: str = ""
    completes: list[Key] = []  # earlier contacts, whose next action this one was


@dataclass(frozen=True, slots=True)
class ContactLog:
    session: Session
    actor: Actor
    study_id: str
    patient_key: int

    def add(self, contact: Contact, today: date) -> None:
        """A call that took place is logged even for someone who may not be contacted: they may have rung us."""
        day, due_on = typed_day(contact.day) or today, typed_day(contact.due_on)
        text, action = typed_text(contact.text), typed_text(contact.next_action, MOST_OF_AN_ACTION)
        owner = contact.owner or self.actor.name
        if not (text or action):
            raise InputError("Say what happened, or what is to be done next.")
        if day > today:
            raise InputError("The contact's date is in the future. Enter what is planned as the next action.")
        if bool(action) != bool(due_on):
            raise InputError("A next action needs both its words and the day on which it is due.")
        if due_on and due_on < day:
            raise InputError("The next action is due before the contact itself. Check its date.")
        if action and not may_be_contacted(self.session, self.patient_key):
            raise InputError("This patient asked not to be contacted, so no next action can be planned.")
        if owner not in team_of(self.session, self.study_id):
            raise InputError("That account cannot work on this study. Choose another, or ask an admin to add it.")
        self._complete(contact.completes)
        what = {"day": day, "party": contact.party, "channel": contact.channel, "text": text}
        then = {"next_action": action, "due_on": due_on, "owner": owner}
        self.session.add(ContactRow(**self._pair, author=self.actor.name, **what, **then))
        self._audit(Action.CONTACT, f"with the {contact.party}")

    def mark_done(self, key: int) -> None:
        if self._complete([key]):
            self._audit(Action.CONTACT, "next action done")

    def forbid_contact(self, *, forbidden: bool) -> None:
        load_patients(self.session, [self.patient_key], lock=True)
        if forbidden != may_be_contacted(self.session, self.patient_key):
            return
        if forbidden:
            self.session.add(NoContactRow(patient_key=self.patient_key, author=self.actor.name))
        else:
            self.session.execute(delete(NoContactRow).filter_by(patient_key=self.patient_key))
        change = "Set “Do not contact” for every study" if forbidden else "Lifted “Do not contact”"
        self.session.add(ActivityRow(**self._pair, author=self.actor.name, change=change, text=""))
        self._audit(Action.NO_CONTACT, "set" if forbidden else "lifted")

    def _complete(self, keys: list[int]) -> bool:
        waiting = update(ContactRow).filter_by(**self._pair, done_at=None).where(ContactRow.key.in_(keys))
        return bool(self.session.scalars(waiting.values(done_at=clock.now()).returning(ContactRow.key)).all())

    @property
    def _pair(self) -> dict[str, object]:
        return {"study_id": self.study_id, "patient_key": self.patient_key}

    def _audit(self, action: Action, detail: str) -> None:
        self.actor.record(self.session, action, self.study_id, [self.patient_key], detail=detail)
