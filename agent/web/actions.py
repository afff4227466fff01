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
from agent.store.reasons import listed_reason
from agent.store.recruitment import REACHING_OUT, may_be_contacted
from agent.store.results import corrections_of, reviewed_screening
from agent.store.studies import find_study, study_version
from agent.store.tables.results import DecisionRow, ReasonCode, ResultRow, StaffStatus, Stage
from agent.store.tables.staff import Action, ActivityRow
from agent.store.tables.studies import State
from agent.web.typed import typed_text
from agent.web.wording import STAGES, VERDICTS
from model.errors import InputError
from model.screening import Screening, Verdict


@dataclass(slots=True)
class Editor:
    session: Session
    actor: Actor
    result: ResultRow
    version: int | None  # of the decision, as its author saw it; None once it has been checked

    def set_status(
        self,
        stage: Stage | None,
        *,
        reason: str = "",
        code: ReasonCode | None = None,
        criterion: str = "",
        until: date | None = None,
        on: date | None = None,
        today: date,
    ) -> None:
        self._refuse_stage(stage)
        if stage == StaffStatus.SNOOZED and until and until <= today:
            raise InputError("Choose a day after today until which to snooze the patient.")
        if on and on > today:
            raise InputError("That date is in the future. Give the day on which it happened, or none for today.")
        decision = decisions.set_status(
            self.session,
            self._edit(),
            stage,
            reason=reason.strip(),
            code=code,
            criterion=self._known_criterion(criterion),
            until=until,
            on=on,
            today=today,
        )
        ending = f" until {decision.snoozed_until}" if decision.snoozed_until else f" on {on}" if on else ""
        why = f": {listed_reason(decision)}" if code else ""
        change = f"Marked as {STAGES[stage].lower()}{ending}{why}" if stage else "Cleared the status"
        self._record(Action.STATUS, change, reason, detail=stage or "cleared")
        request_publishing(self.session, self.result.study_id)

    def _refuse_stage(self, stage: Stage | None) -> None:
        if find_study(self.session, self.result.study_id).state == State.CLOSED:
            raise InputError("The study is closed, so its statuses cannot be changed. Have a manager resume it first.")
        if stage in REACHING_OUT and not may_be_contacted(self.session, self.result.patient_key):
            raise InputError("This patient asked not to be contacted. A manager can lift that, if they now agree.")

    def _known_criterion(self, words: str) -> str:
        """Of the version that the patient was screened with, or the one already given as the reason."""
        pair = (self.result.study_id, self.result.patient_key)
        version, decision = (
            study_version(self.session, pair[0], self.result.study_version),
            self.session.get(DecisionRow, pair),
        )
        known = {"", decision.reason_criterion if decision else ""}
        known.update(" ".join(criterion.text.split()) for criterion in version.study.criteria)
        if (words := " ".join(words.split())) not in known:
            raise InputError("That is not one of the study's criteria. Give its text as the study has it.")
        return words

    def correct(self, criterion: str, verdict: Verdict | None, *, reason: str) -> None:
        pair = (self.result.study_id, self.result.patient_key)
        earlier = corrections_of(self.session, *pair)
        decisions.correct(self.session, self._edit(), criterion, verdict, reason.strip() or "Checked by staff.")
        if row := (earlier | corrections_of(self.session, *pair)).get(criterion):
            done = f"Corrected to “{VERDICTS[row.section][verdict]}”" if verdict else "Took back a correction"
            self._record(Action.CORRECTION, f"{done}: {row.text}", reason, detail=verdict or "taken back")
        request_publishing(self.session, self.result.study_id)

    def assign(self, assignee: str) -> None:
        if assignee and assignee not in team_of(self.session, self.result.study_id):
            raise InputError("That account cannot work on this study. Choose another, or ask an admin to add it.")
        decisions.assign(self.session, self._edit(), assignee)
        self._record(Action.ASSIGNMENT, f"Assigned to {assignee or 'nobody'}", "", detail=assignee)

    def dismiss_flag(self, flag: str) -> None:
        decisions.dismiss_flag(self.session, self._edit())
        self._record(Action.FLAG, "Dismissed a flag", flag)

    def comment(self, text: str) -> None:
        """Comments only add, so they never conflict."""
        self._record(Action.COMMENT, "", text)

    def _edit(self) -> decisions.Edit:
        """The first edit locks the patient, so those after it in the transaction cannot conflict."""
        seen, self.version = self.version, None
        study_id, key = self.result.study_id, self.result.patient_key
        return decisions.Edit(study_id=study_id, patient_key=key, author=self.actor.name, version=seen)

    def _record(self, action: Action, change: str, text: str, *, detail: str = "") -> None:
        study_id, key = self.result.study_id, self.result.patient_key
        self.session.add(
            ActivityRow(
                study_id=study_id, patient_key=key, author=self.actor.name, change=change, text=typed_text(text)
            )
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
