"""All that is stored on a batch of patients' pairs, read in a few queries so that saving them needs no more."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass

from sqlalchemy import select
from sqlalchemy.orm import Session

from agent.store.tables.results import DecisionRow, OutboxRow, ResultRow


@dataclass(slots=True)
class PairRows:
    result: ResultRow | None = None
    decision: DecisionRow | None = None
    outbox: OutboxRow | None = None

    @property
    def followed(self) -> bool:
        """Someone once listed, published or decided on keeps a result that says what became of them."""
        return bool(self.result and (self.result.first_listed_at or self.decision or self.outbox))


def lock_pairs(session: Session, patient_keys: Collection[int]) -> dict[int, dict[str, PairRows]]:
    """By patient, then by study. A pair with nothing stored is empty. The patients must be locked already."""
    pairs: dict[int, dict[str, PairRows]] = {key: defaultdict(PairRows) for key in patient_keys}
    for result in session.scalars(select(ResultRow).where(ResultRow.patient_key.in_(patient_keys))):
        pairs[result.patient_key][result.study_id].result = result
    for decision in session.scalars(select(DecisionRow).where(DecisionRow.patient_key.in_(patient_keys))):
        pairs[decision.patient_key][decision.study_id].decision = decision
    queued = select(OutboxRow).where(OutboxRow.patient_key.in_(patient_keys)).order_by(OutboxRow.patient_key)
    for row in session.scalars(queued.with_for_update()):
        pairs[row.patient_key][row.study_id].outbox = row
    return pairs
