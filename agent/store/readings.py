"""Charts as the screener takes them: with what earlier screens worked out, and unpacked only if it asks."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from typing import Any, Self

from sqlalchemy import Executable, Row, bindparam, delete, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store.blobs import unpack
from agent.store.database import Store, insert
from agent.store.tables.patients import ChartRow, PatientRow
from agent.store.tables.readings import IndexRow, NoteReadingsRow, RememberedRow
from model.chart import Chart
from model.memory.stored_chart import Additions

_KEYS_AT_A_TIME = 2000
_STUDIES_KEPT_FOR = timedelta(days=90)  # then those still in use are made again, and those of old versions are gone

_CHART = select(ChartRow.content).join(PatientRow)
_CHART = _CHART.where(PatientRow.key == bindparam("key"), PatientRow.chart_digest == bindparam("digest"))
_NOTES = select(NoteReadingsRow.content).where(NoteReadingsRow.patient_key == bindparam("key"))
_ENTRIES = select(RememberedRow.key, RememberedRow.content)
_ENTRIES = _ENTRIES.where(RememberedRow.key.in_(bindparam("keys", expanding=True)))


class ChartChangedError(Exception):
    """The chart was replaced or dropped between being listed and being opened."""


@dataclass(slots=True, repr=False)
class ChartInStore:
    """The model's `StoredChart`. It only reads, and each time briefly, so it holds no transaction open."""

    store: Store
    key: int
    digest: str
    packed_index: bytes | None
    additions: Additions = field(default_factory=Additions)
    opened: Chart | None = None

    def chart(self) -> Chart:
        if not self.opened:
            if not (rows := self._read(_CHART, key=self.key, digest=self.digest)):
                raise ChartChangedError
            self.opened = unpack(rows[0].content, Chart)
        return self.opened

    def index(self) -> bytes | None:
        return self.packed_index

    def notes(self) -> bytes | None:
        return self.additions.notes or next((row.content for row in self._read(_NOTES, key=self.key)), None)

    def entries(self, keys: Sequence[bytes]) -> Mapping[bytes, bytes]:
        return {row.key: row.content for some in _in_parts(keys) for row in self._read(_ENTRIES, keys=some)}

    def aside(self) -> Self:
        """For a screen whose additions are not to be kept, such as one on a past day."""
        return replace(self, additions=Additions(notes=self.additions.notes))

    def _read(self, query: Executable, **values: object) -> Sequence[Row[Any]]:
        with self.store.reading() as session:
            return session.connection().execute(query, values).all()


def charts_in_store(store: Store, keys: Sequence[int]) -> Iterator[ChartInStore]:
    """Of those of a batch of patients who have a chart, in the order given."""
    query = select(PatientRow.key, PatientRow.chart_digest, IndexRow.content).join_from(PatientRow, ChartRow)
    query = query.outerjoin(IndexRow, IndexRow.patient_key == PatientRow.key).where(PatientRow.key.in_(keys))
    with store.reading() as session:
        rows = {row.key: row for row in session.execute(query)}
    return (ChartInStore(store, *rows[key]) for key in keys if key in rows)


def save_additions(session: Session, additions: Mapping[int, Additions]) -> None:
    """By patient key. The caller has locked those patients, and seen that their charts are the ones screened."""
    for key, added in additions.items():
        if added.still_used is not None:
            own = session.scalars(select(RememberedRow.key).filter_by(patient_key=key))
            for spent in _in_parts(sorted(set(own).difference(added.still_used))):
                session.execute(delete(RememberedRow).where(RememberedRow.key.in_(spent)))
    _replace(session, IndexRow, {key: added.index for key, added in additions.items() if added.index})
    _replace(session, NoteReadingsRow, {key: added.notes for key, added in additions.items() if added.notes})

    today = clock.now().date()
    new: dict[bytes, tuple[int | None, bytes]] = {}
    for key, added in additions.items():
        new.update((digest, (key, content)) for digest, content in added.entries.items())
        new.update((digest, (None, content)) for digest, content in added.entries_of_studies.items())
    if any(added.entries_of_studies for added in additions.values()):
        old = RememberedRow.made_on < today - _STUDIES_KEPT_FOR
        session.execute(delete(RememberedRow).filter_by(patient_key=None).where(old))
    for some in _in_parts(sorted(new)):  # in one order, so that two writers cannot wait for each other
        rows = [{"key": each, "patient_key": new[each][0], "content": new[each][1], "made_on": today} for each in some]
        session.connection().execute(insert(session, RememberedRow).on_conflict_do_nothing(), rows)


def drop_plans(session: Session) -> None:
    """Every study's plan and vectors, since a digest does not tell whose each is."""
    session.execute(delete(RememberedRow).filter_by(patient_key=None))


def _replace(session: Session, table: type[IndexRow | NoteReadingsRow], contents: Mapping[int, bytes]) -> None:
    if contents:
        statement = insert(session, table)
        latest = {"content": statement.excluded.content}
        statement = statement.on_conflict_do_update(index_elements=["patient_key"], set_=latest)
        session.connection().execute(statement, [{"patient_key": key, "content": new} for key, new in contents.items()])


def _in_parts(keys: Sequence[bytes]) -> Iterator[Sequence[bytes]]:
    return (keys[start : start + _KEYS_AT_A_TIME] for start in range(0, len(keys), _KEYS_AT_A_TIME))
