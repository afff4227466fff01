"""Staff's edits, from a page or the API. Each is saved with its history and its audit entry, or not at all."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date

from sqlalchemy.orm import Session

from agent.runs.explain import explain_pair
from agent.runs.site import Site
from agent.runs.start import request_publishing
from agent.store import decisions
from agent.store.accounts import team_of
from agent.store.audit import Actor
from agent.store.results import corrections_of, reviewed_screening
from agent.store.tables.results import ResultRow, StaffStatus
from agent.store.tables.staff import Action, ActivityRow
from agent.web.wording import VERDICTS
from model.errors import InputError
from model.screening import Screening, Verdict

MOST_CHARACTERS = 10_000


@dataclass(frozen=True, slots=True)
class Editor:
    session: Session
    actor: Actor
    result: ResultRow
    version: int | None  # of the decision, as its author saw it

    def set_status(self, status: StaffStatus | None, *, reason: str, until: date | None, today: date) -> None:
        if status == StaffStatus.SNOOZED and until and until <= today:
            raise InputError("Choose a day after today until which to snooze the patient.")
        decision = decisions.set_status(self.session, self._edit, status, reason=reason.strip(), until=until)
        ending = f" until {decision.snoozed_until}" if decision.snoozed_until else ""
        change = f"Marked as {status}{ending}" if status else "Cleared the status"
        self._record(Action.STATUS, change, reason, detail=status or "cleared")
        request_publishing(self.session, self.result.study_id)

    def correct(self, criterion: str, verdict: Verdict | None, *, reason: str) -> None:
        pair = (self.result.study_id, self.result.patient_key)
        earlier = corrections_of(self.session, *pair)
        decisions.correct(self.session, self._edit, criterion, verdict, reason.strip() or "Checked by staff.")
        if row := (earlier | corrections_of(self.session, *pair)).get(criterion):
            done = f"Corrected to “{VERDICTS[row.section][verdict]}”" if verdict else "Took back a correction"
            self._record(Action.CORRECTION, f"{done}: {row.text}", reason, detail=verdict or "taken back")
        request_publishing(self.session, self.result.study_id)

    def assign(self, assignee: str) -> None:
        if assignee and assignee not in team_of(self.session, self.result.study_id):
            raise InputError("That account cannot work on this study. Choose another, or ask an admin to add it.")
        decisions.assign(self.session, self._edit, assignee)
        self._record(Action.ASSIGNMENT, f"Assigned to {assignee or 'nobody'}", "", detail=assignee)

    def dismiss_flag(self, flag: str) -> None:
        decisions.dismiss_flag(self.session, self._edit)
        self._record(Action.FLAG, "Dismissed a flag", flag)

    def comment(self, text: str) -> None:
        """Comments only add, so they never conflict."""
        if not text.strip():
            raise InputError("The comment is empty. Write it first.")
        self._record(Action.COMMENT, "", text)

    @property
    def _edit(self) -> decisions.Edit:
        study_id, key = self.result.study_id, self.result.patient_key
        return decisions.Edit(study_id=study_id, patient_key=key, author=self.actor.name, version=self.version)

    def _record(self, action: Action, change: str, text: str, *, detail: str = "") -> None:
        if len(text) > MOST_CHARACTERS:
            raise InputError(f"That is longer than {MOST_CHARACTERS:,} characters. Shorten it.")
        study_id, key = self.result.study_id, self.result.patient_key
        self.session.add(
            ActivityRow(study_id=study_id, patient_key=key, author=self.actor.name, change=change, text=text.strip())
        )
        self.actor.record(self.session, action, study_id, [key], detail=detail)


@contextmanager
def editing(site: Site, actor: Actor, result: ResultRow, version: int) -> Iterator[Editor]:
    """One transaction. From now on the pair's whole screening is stored, as a correction or a subject needs."""
    screening, stored = full_screening(site, result)
    with site.store.writing() as session:
        if not stored:
            decisions.keep_screening(session, result.patient_key, screening)
        yield Editor(session, actor, result, version)


def full_screening(site: Site, result: ResultRow) -> tuple[Screening, bool]:
    """And whether it is the stored one. That of a patient far from eligible is worked out again."""
    pair = (result.study_id, result.patient_key)
    with site.store.reading() as session:
        latest = session.get(ResultRow, pair)
        if stored := latest and reviewed_screening(session, latest):
            return stored, True
    with site.working:  # a screener serves one thread at a time
        return explain_pair(site, *pair)[0], False
