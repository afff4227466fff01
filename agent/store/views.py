"""A study's worklist as staff narrow and order it. No view holds a patient who refused."""

import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from enum import StrEnum
from typing import Annotated, Any, Literal, NamedTuple

from anyascii import anyascii
from pydantic import BaseModel, ConfigDict, Field
from sqlalchemy import ColumnElement, Select, func, select, true
from sqlalchemy.orm import Session

from agent.store.results import LISTED, Mark, all_lines
from agent.store.tables.patients import PatientRow
from agent.store.tables.recruitment import NoContactRow, RecruitmentRow
from agent.store.tables.results import ConsentStep, DecisionRow, ResultRow, StaffStatus, Stage
from model.screening import Outcome

PAGE_SIZE = 50
MOST_FOUND = 100
NOBODY = "-"  # as an assignee; no account can have this name

Key = Annotated[int, Field(ge=0, lt=2**31)]


class View(StrEnum):
    REVIEW = "review"
    PROGRESS = "progress"
    LATER = "later"
    NEAR = "near"
    LACKING = "lacking"
    SNOOZED = "snoozed"
    FINISHED = "finished"
    ALL = "all"


class Sort(StrEnum):
    RANK = "rank"
    APPOINTMENT = "appointment"
    ADMITTED = "admitted"
    NAME = "name"
    AGE = "age"
    MET = "met"
    OPEN = "open"
    MATCHING = "matching"


class Filters(BaseModel):
    """They travel in URLs, so a search is held as the keys that it found and never as its words."""

    model_config = ConfigDict(frozen=True)

    view: View = View.REVIEW
    sort: Sort = Sort.RANK
    status: Stage | Literal[""] = Field("", description="A status, which takes in its steps, or one step.")
    assignee: str = Field("", description=f"An account's name, or {NOBODY} for nobody.")
    met: int = Field(0, ge=0, le=100, description="The least percentage met, of the criteria that a chart can answer.")
    due: int = Field(0, ge=0, le=3650, description="Only those with an appointment within so many days.")
    new: bool = Field(False, description="Only those listed since this account's last visit to the worklist.")
    found: list[Key] = Field([], max_length=MOST_FOUND, description="Only the patients with these keys.")
    page: int = Field(1, ge=1, le=1_000_000, description=f"Of {PAGE_SIZE} patients each.")


class Selection(Filters):
    ahead: Key = 0  # who followed the open patient before an edit moved them; that patient, if nobody did


class Place(NamedTuple):
    number: int  # from 1; 0 for someone who was never in the view
    of: int
    previous: int | None
    next: int | None


class Line(NamedTuple):
    result: ResultRow
    patient: PatientRow
    decision: DecisionRow | None


_STATUS = DecisionRow.status
_FLAGGED = func.coalesce(DecisionRow.flag, "") != ""
_FINISHED = _STATUS.in_((StaffStatus.INELIGIBLE, StaffStatus.DECLINED, StaffStatus.ENROLLED))
OF_INPATIENTS = ResultRow.study_id.in_(select(RecruitmentRow.study_id).where(RecruitmentRow.inpatients))
NO_CONTACT = PatientRow.key.in_(select(NoContactRow.patient_key))
APPROACHABLE = ~NO_CONTACT & ~(OF_INPATIENTS & PatientRow.admitted_at.is_(None))
# The others lack a part of its population, and are shown only in a view of their own or by a search.
IN_THE_STUDY = ~ResultRow.lacks_one | ResultRow.first_listed_at.is_not(None) | DecisionRow.version.is_not(None)


def visible(study_id: str) -> Select[ResultRow, PatientRow, DecisionRow]:
    return visible_in([study_id]).order_by(ResultRow.score.desc(), PatientRow.fhir_id)


def visible_in(study_ids: Collection[str]) -> Select[ResultRow, PatientRow, DecisionRow]:
    # The log must account for everyone who was enrolled. A refusal still hides them, since it leaves no name.
    died_enrolled = PatientRow.deceased & (DecisionRow.status == StaffStatus.ENROLLED)
    is_shown = (ResultRow.outcome != Outcome.SUPPRESSED) | died_enrolled
    return all_lines().where(ResultRow.study_id.in_(study_ids), is_shown)


def find_line(session: Session, study_id: str, patient_key: int) -> Line | None:
    row = session.execute(visible(study_id).where(PatientRow.key == patient_key)).first()
    return Line(*row) if row else None


def search_patients(session: Session, study_id: str, text: str) -> list[int]:
    named = visible(study_id).with_only_columns(PatientRow.key, PatientRow.name + " " + PatientRow.mrn)
    return matching(session.execute(named), text)


def matching(known: Iterable[tuple[int, str]], text: str) -> list[int]:
    """By MRN, or by the starts of names in any order. It is done here because SQLite folds only ASCII letters."""
    if not (starts := re.findall(r"\w+", _folded(text))[:10]):
        return []
    wanted = re.compile("".join(rf"(?=.*\b0*{start})" for start in starts))  # people leave out an MRN's first zeros
    return [key for key, known_as in known if wanted.match(_folded(known_as))]


def _number_in(keys: list[int], key: int) -> int:
    return keys.index(key) + 1 if key in keys else 0


def _folded(text: str) -> str:
    return (text if text.isascii() else anyascii(text)).lower().replace("'", "")


@dataclass(frozen=True, slots=True)
class Worklist:
    study_id: str
    selection: Selection
    today: date
    last_visit: datetime
    window_start: datetime | None = None  # it is too late to enrol whoever was admitted before it

    def lines(self, session: Session) -> list[Line]:
        """The page's keys are found first, since sorting whole rows is slow far down a long list."""
        page = self._query().limit(PAGE_SIZE).offset((self.selection.page - 1) * PAGE_SIZE)
        keys = session.scalars(page.with_only_columns(PatientRow.key)).all()
        return [Line(*row) for row in session.execute(self._query().where(ResultRow.patient_key.in_(keys)))]

    def place_of(self, session: Session, key: int) -> Place:
        """An edit can move a patient, or take them out of the view. Their neighbours stay those that they had."""
        keys = list(session.scalars(self._query().with_only_columns(PatientRow.key)))
        others = [each for each in keys if each != key]
        number = _number_in([*others, key], self.selection.ahead) or _number_in(keys, key)
        before, after = others[: max(0, number - 1)], others[max(0, number - 1) :]
        return Place(number, len(others) + 1, before[-1] if before else None, after[0] if after else None)

    def counts(self, session: Session) -> dict[View, int]:
        """Under the selection's filters."""
        views = self._views()
        counted = self._filtered().with_only_columns(*(func.count().filter(held) for held in views.values()))
        return dict(zip(views, session.execute(counted.order_by(None)).one(), strict=True))

    def expected(self, session: Session, *, limit: int) -> list[Line]:
        """Of those to review or in progress, the ones whose appointments come first."""
        views = self._views()
        wanted = self._filtered().where(views[View.REVIEW] | views[View.PROGRESS], ~NO_CONTACT).order_by(None)
        soonest = wanted.order_by(PatientRow.next_appointment, ResultRow.score.desc(), PatientRow.key).limit(limit)
        return [Line(*row) for row in session.execute(soonest)]

    def totals(self, session: Session) -> tuple[int, int, int]:
        """How many are candidates, new, and flagged."""
        kinds = ((ResultRow.outcome == Outcome.CANDIDATE) & APPROACHABLE, self._new(), _FLAGGED)
        candidates, new, flagged = (func.count().filter(kind) for kind in kinds)
        return session.execute(self._filtered().with_only_columns(candidates, new, flagged).order_by(None)).one()

    def is_new(self, result: ResultRow) -> bool:
        return bool(result.outcome.listed and result.first_listed_at and result.first_listed_at > self.last_visit)

    def _new(self) -> ColumnElement[bool]:
        return ResultRow.outcome.in_(LISTED) & (ResultRow.first_listed_at > self.last_visit) & APPROACHABLE

    def _query(self) -> Select[ResultRow, PatientRow, DecisionRow]:
        held = self._filtered().where(self._views()[self.selection.view])
        return held.order_by(None).order_by(*self._order(), ResultRow.score.desc(), PatientRow.key)

    def _views(self) -> dict[View, ColumnElement[bool]]:
        untouched = (ResultRow.outcome == Outcome.CANDIDATE) & _STATUS.is_(None)
        awake = (_STATUS == StaffStatus.SNOOZED) & (DecisionRow.snoozed_until <= self.today)
        still_open = (_STATUS.is_(None) | ~_FINISHED) & APPROACHABLE
        return {
            View.REVIEW: (untouched & APPROACHABLE) | (awake & ~NO_CONTACT) | _FLAGGED,
            View.PROGRESS: _STATUS.in_((StaffStatus.SCREENING, StaffStatus.ELIGIBLE)),
            View.LATER: (ResultRow.outcome == Outcome.ELIGIBLE_LATER) & still_open,
            View.NEAR: (ResultRow.outcome == Outcome.EXCLUDED) & (ResultRow.blocking == 1) & still_open,
            View.LACKING: ResultRow.lacks_one & still_open,
            View.SNOOZED: (_STATUS == StaffStatus.SNOOZED) & (DecisionRow.snoozed_until > self.today),
            View.FINISHED: _FINISHED,
            View.ALL: true() if self.selection.found else IN_THE_STUDY,
        }

    def _filtered(self) -> Select[ResultRow, PatientRow, DecisionRow]:
        chosen = self.selection
        answerable = func.length(
            func.replace(func.replace(ResultRow.strip, Mark.ASIDE.value, ""), Mark.FOR_PERSON.value, "")
        )
        stage = DecisionRow.step if isinstance(chosen.status, ConsentStep) else _STATUS
        filters = (
            (chosen.status, stage == (chosen.status or None)),
            (chosen.assignee, func.coalesce(func.nullif(DecisionRow.assignee, ""), NOBODY) == chosen.assignee),
            (chosen.met, (ResultRow.met > 0) & (ResultRow.met * 100 >= answerable * chosen.met)),
            (chosen.due, PatientRow.next_appointment.between(self.today, self.today + timedelta(chosen.due))),
            (chosen.new, self._new()),
            (chosen.found, PatientRow.key.in_(chosen.found)),
        )
        return visible(self.study_id).where(*(condition for wanted, condition in filters if wanted))

    def _order(self) -> tuple[ColumnElement[Any], ...]:
        dates = {View.LATER: ResultRow.eligible_on.asc(), View.SNOOZED: DecisionRow.snoozed_until.asc()}
        appointment = PatientRow.next_appointment
        too_late = ((PatientRow.admitted_at < self.window_start).asc().nulls_last(),) if self.window_start else ()
        orders: dict[Sort, tuple[ColumnElement[Any], ...]] = {
            Sort.RANK: (dates.get(self.selection.view, _FLAGGED.desc()), *too_late),
            Sort.APPOINTMENT: ((appointment < self.today).asc().nulls_last(), appointment.asc()),
            Sort.ADMITTED: (*too_late, PatientRow.admitted_at.asc().nulls_last()),
            Sort.NAME: (func.lower(PatientRow.name),),
            Sort.AGE: (PatientRow.born.desc().nulls_last(),),
            Sort.MET: (ResultRow.met.desc(),),
            Sort.OPEN: (ResultRow.open.asc(),),
            Sort.MATCHING: (ResultRow.matching_score.desc().nulls_last(),),
        }
        return orders[self.selection.sort]
