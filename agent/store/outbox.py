"""What has yet to be published. A row is marked in the same transaction as the change, so that none is lost."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.tables.results import Delivery, OutboxRow, ResultRow


def mark(session: Session, result: ResultRow, *, at_once: bool = False) -> OutboxRow:
    """The machine's changes wait for their run's review. Staff's own, and opt-outs, go `at_once`."""
    row = session.get(OutboxRow, (result.study_id, result.patient_key), with_for_update=True)
    return mark_locked(session, result, row, at_once=at_once)


def mark_locked(session: Session, result: ResultRow, row: OutboxRow | None, *, at_once: bool) -> OutboxRow:
    """For a caller that has already locked the pair's row, or found none."""
    if row is None:
        row = OutboxRow(study_id=result.study_id, patient_key=result.patient_key, revision=0)
        session.add(row)
    row.revision += 1
    row.delivery = Delivery.WAITING
    if at_once:
        let_through(row, result)
    return row


def let_through(row: OutboxRow, result: ResultRow) -> None:
    row.delivery, row.listed = Delivery.READY, result.outcome.listed


def waiting(session: Session, study_id: str) -> list[tuple[OutboxRow, ResultRow]]:
    same_pair = (OutboxRow.study_id == ResultRow.study_id) & (OutboxRow.patient_key == ResultRow.patient_key)
    query = select(OutboxRow, ResultRow).join(ResultRow, same_pair).order_by(OutboxRow.patient_key)
    query = query.where(OutboxRow.study_id == study_id, OutboxRow.delivery == Delivery.WAITING)
    return [(row, result) for row, result in session.execute(query.with_for_update(of=OutboxRow))]
