"""Keeps the charts that a one-off screen read from files, so that unchanged files are not parsed again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store.blobs import digest, pack, unpack
from agent.store.database import Store, insert
from agent.store.tables.one_off import OneOffChartRow, OneOffFilesRow
from fhir_adapters.files import Contents, FileSource
from model.chart import Chart

SOURCES_KEPT = 3  # the latest read; each holds a copy of its charts


@dataclass(frozen=True, slots=True)
class HeldChart:
    """A chart that need not be unpacked unless there is something to screen it for."""

    fingerprint: str
    packed: bytes

    @classmethod
    def of(cls, chart: Chart) -> "HeldChart":
        packed = pack(chart)
        return cls(digest(packed), packed)

    def load(self) -> Chart:
        return unpack(self.packed, Chart)


class KeptFiles:
    def __init__(self, store: Store, files: FileSource) -> None:
        self._store, self._files, self._fingerprint = store, files, files.fingerprint()
        self.name = files.name
        with store.reading() as session:
            content = session.scalar(select(OneOffFilesRow.content).filter_by(fingerprint=self._fingerprint))
        self.contents = unpack(content, Contents) if content else self._read()

    def patient_ids(self) -> list[str]:
        return list(self.contents.patients)

    def held(self, ids: Sequence[str]) -> list[HeldChart]:
        """A batch of patients' charts, in order."""
        query = select(OneOffChartRow).filter_by(files=self._fingerprint).where(OneOffChartRow.fhir_id.in_(ids))
        with self._store.reading() as session:
            held = {row.fhir_id: HeldChart(row.fingerprint, row.content) for row in session.scalars(query)}
        if charts := list(self._files.charts(id for id in ids if id not in held)):
            held |= self._keep(charts)
        return [held[id] for id in ids]

    def _read(self) -> Contents:
        contents = self._files.contents()
        values = {"source": self.name, "read_at": clock.now(), "content": pack(contents)}
        others = select(OneOffFilesRow.fingerprint).where(OneOffFilesRow.source != self.name)
        latest = others.order_by(OneOffFilesRow.read_at.desc()).limit(SOURCES_KEPT - 1)
        with self._store.writing() as session:
            session.execute(delete(OneOffFilesRow).where(OneOffFilesRow.fingerprint.not_in(latest)))
            row = insert(session, OneOffFilesRow).values(fingerprint=self._fingerprint, **values)
            session.execute(row.on_conflict_do_nothing())
        return contents

    def _keep(self, charts: Sequence[Chart]) -> dict[str, HeldChart]:
        held, rows = {}, []
        for chart in charts:
            held[chart.patient.id] = new = HeldChart.of(chart)
            row = {"fhir_id": chart.patient.id, "mrn": chart.patient.mrn, "content": new.packed}
            rows.append(row | {"files": self._fingerprint, "fingerprint": new.fingerprint})
        still_kept = select(OneOffFilesRow.source).filter_by(fingerprint=self._fingerprint).with_for_update(read=True)
        with self._store.writing() as session:
            if session.scalar(still_kept):  # a `forget` or another screen may have dropped it meanwhile
                session.execute(insert(session, OneOffChartRow).on_conflict_do_nothing(), rows)
        return held


def drop_files_holding(session: Session, ids: Collection[str], mrn: str, *, source: str | None) -> set[str]:
    """Drops what is kept of each source that has this patient, and returns their ids there."""
    found: set[str] = set()
    query = select(OneOffFilesRow)
    for row in session.scalars(query.filter_by(source=source) if source else query).all():
        named = or_(OneOffChartRow.fhir_id.in_(ids), OneOffChartRow.mrn == (mrn or None))
        contents = unpack(row.content, Contents)
        own = {*session.scalars(select(OneOffChartRow.fhir_id).filter_by(files=row.fingerprint).where(named))}
        if own := own | {*contents.patients, *contents.merged}.intersection(ids):
            session.delete(row)
            found |= own
    return found
