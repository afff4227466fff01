"""Keeps the results of one-off screens, so that the next redoes only what changed."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date

import msgspec
from sqlalchemy import select, update

from agent.store.blobs import digest, pack, unpack
from agent.store.database import Store, insert
from agent.store.tables.one_off import OneOffRow, OneOffStudyRow
from model.chart import Gap
from model.screening import Outcome, Screening
from model.study import Study

_NONE = msgspec.Raw(msgspec.msgpack.encode(None))
_decode = msgspec.msgpack.Decoder(Screening).decode


class _Kept(msgspec.Struct, array_like=True):
    outcome: Outcome
    as_of: date
    changes_on: date | None
    in_full: bool
    summary: str
    whole: msgspec.Raw  # the Screening or None, decoded only if its study is asked for


class _Row(msgspec.Struct, array_like=True):
    gaps: tuple[Gap, ...]
    by_study: dict[int, _Kept]


class OneOffResults:
    """The results for one source's patients. A fingerprint is any text that changes when the chart does.

    Unless `everything` is wanted, a pair that is not listed is kept as its outcome alone, with no score or criteria.
    """

    def __init__(
        self, store: Store, *, source: str, studies: Sequence[Study], screener: str, as_of: date, everything: bool
    ) -> None:
        self._store = store
        self._source = source
        self._screener = screener
        self._as_of = as_of
        self._everything = everything
        digests = {study.id: digest(study) for study in studies}
        with store.writing() as session:
            keys = {row.digest: row.key for row in session.scalars(select(OneOffStudyRow))}
            for new in set(digests.values()) - set(keys):
                row = insert(session, OneOffStudyRow).values(digest=new)
                row = row.on_conflict_do_update(index_elements=["digest"], set_={"digest": new})
                keys[new] = session.execute(row.returning(OneOffStudyRow.key)).scalar_one()
        self._keys = {study: keys[value] for study, value in digests.items()}

    def recall(self, fingerprints: Mapping[str, str], *, in_full: bool = False) -> dict[str, dict[str, Screening]]:
        """For each of a batch of patients, the earlier results that still hold, by study id."""
        found: dict[str, dict[str, Screening]] = {patient: {} for patient in fingerprints}
        for patient, row in self._rows(fingerprints).items():
            for study, key in self._keys.items():
                if (kept := row.by_study.get(key)) and self._holds(kept, in_full):
                    found[patient][study] = (
                        replace(_decode(kept.whole), as_of=self._as_of)
                        if kept.whole != _NONE
                        else Screening(patient, study, self._as_of, kept.outcome, 0.0, (), row.gaps, kept.summary)
                    )
        return found

    def keep(self, fingerprints: Mapping[str, str], screenings: Sequence[Screening], *, in_full: bool = False) -> None:
        """Adds a batch of patients' new results to those kept for the same charts."""
        if not screenings:
            return
        rows, changed = self._rows(fingerprints), set()
        for new in screenings:
            is_whole = self._everything or new.outcome.listed
            whole = msgspec.Raw(msgspec.msgpack.encode(new)) if is_whole else _NONE
            summary = "" if is_whole or new.outcome == Outcome.NOT_RELEVANT else new.summary
            row = rows.setdefault(new.patient, _Row(new.gaps, {}))
            row.by_study[self._keys[new.study]] = _Kept(new.outcome, new.as_of, new.changes_on, in_full, summary, whole)
            changed.add(new.patient)
        shared = {"source": self._source, "screener": self._screener}
        values = [{**shared, "fhir_id": p, "fingerprint": fingerprints[p], "content": pack(rows[p])} for p in changed]
        with self._store.writing() as session:
            statement = insert(session, OneOffRow)
            latest = {name: statement.excluded[name] for name in ("fingerprint", "screener", "content")}
            session.execute(statement.on_conflict_do_update(index_elements=["source", "fhir_id"], set_=latest), values)
            if withheld := {new.patient for new in screenings if new.outcome == Outcome.SUPPRESSED}:
                own = update(OneOffRow).filter_by(source=self._source).where(OneOffRow.fhir_id.in_(withheld))
                session.execute(own.values(answers=None))

    def _rows(self, fingerprints: Mapping[str, str]) -> dict[str, _Row]:
        query = select(OneOffRow).filter_by(source=self._source, screener=self._screener)
        with self._store.reading() as session:
            return {
                row.fhir_id: unpack(row.content, _Row)
                for row in session.scalars(query.where(OneOffRow.fhir_id.in_(list(fingerprints))))
                if row.fingerprint == fingerprints[row.fhir_id]
            }

    def _holds(self, kept: _Kept, in_full: bool) -> bool:
        current = kept.as_of == self._as_of or kept.as_of < self._as_of < (kept.changes_on or date.max)
        return current and kept.in_full == in_full and (kept.whole != _NONE or not self._everything)
