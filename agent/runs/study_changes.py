"""Every change to a standing study, from a page or a command: it is audited, and the list is screened again."""

from datetime import date

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from agent.runs.start import request_publishing, start_runs
from agent.store import amendments
from agent.store.audit import Actor
from agent.store.history import is_in_a_run, recent_runs
from agent.store.studies import find_study, runnable_studies, set_state, study_version, update_study
from agent.store.tables.runs import RunStudyRow
from agent.store.tables.staff import Action
from agent.store.tables.studies import AmendmentRow, State, StudyRow
from model.plan.amendment import amended
from model.study import Study


def save_version(
    session: Session, actor: Actor, study: Study, note: str, *, after: int, effective_on: date | None = None
) -> StudyRow:
    """`after` is the version that was changed. Nothing is saved if nothing differs."""
    row = update_study(session, study, author=actor.name, version=after, note=note, effective_on=effective_on)
    if row.version > after:
        actor.record(session, Action.STUDY, row.id, detail=f"version {row.version}: {note}")
        if study.registry_status != study_version(session, row.id, after).study.registry_status:
            request_publishing(session, row.id)
        _rescreen(session, actor, row)
    return row


def amend(session: Session, actor: Actor, wording: Study, *, effective_on: date, today: date) -> StudyRow:
    """At once if its day has come. Otherwise it waits, and the study is screened as it stands until then."""
    row = find_study(session, wording.id, lock=True)
    amendments.clear_draft(session, row.id)
    if effective_on > today:
        amendments.keep(session, wording, author=actor.name, effective_on=effective_on)
        actor.record(session, Action.STUDY, row.id, detail=f"amendment set for {effective_on}")
        return row
    study = amended(study_version(session, row.id).study, wording)
    note = f"amendment effective {effective_on}"
    return save_version(session, actor, study, note, after=row.version, effective_on=effective_on)


def apply_due_amendments(session: Session, today: date, *, starting: int | None = None) -> None:
    """Each is laid over the study as it is on that day, so that rules which were checked meanwhile are kept.

    `starting` is a run that has screened nobody yet, and so will screen everyone with the new wording.
    """
    due = select(AmendmentRow.study_id).where(AmendmentRow.effective_on <= today).order_by(AmendmentRow.study_id)
    for study_id in session.scalars(due).all():
        find_study(session, study_id, lock=True)
        if (waiting := amendments.find(session, study_id)) and waiting.effective_on:
            amendments.withdraw(session, study_id)
            row = amend(session, Actor(waiting.author), waiting.wording, effective_on=waiting.effective_on, today=today)
            session.execute(
                update(RunStudyRow).filter_by(run_id=starting, study_id=study_id).values(version=row.version)
            )


def withdraw_amendment(session: Session, actor: Actor, study_id: str) -> bool:
    find_study(session, study_id, lock=True)
    if waiting := amendments.find(session, study_id):
        amendments.withdraw(session, study_id)
        actor.record(session, Action.STUDY, study_id, detail="amendment withdrawn")
    return bool(waiting)


def change_state(session: Session, actor: Actor, study_id: str, state: State) -> None:
    row = find_study(session, study_id, lock=True)
    if state != row.state:
        actor.record(session, Action.STUDY, study_id, detail=f"made {state}")
    set_state(row, state)
    request_publishing(session, study_id)
    if row.is_list_outdated:
        _rescreen(session, actor, row)


def _rescreen(session: Session, actor: Actor, row: StudyRow) -> None:
    """A study's first run waits to be asked for. One that is under way starts another when it ends."""
    has_run = row.last_good_run_at or recent_runs(session, row.id, limit=1)
    if has_run and not is_in_a_run(session, row.id) and session.scalar(runnable_studies().where(StudyRow.id == row.id)):
        start_runs(session, [row.id], trigger=actor.name)
