"""Keeps the charts that a one-off screen read from files, so that unchanged files are not parsed again."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import delete, or_, select
from sqlalchemy.orm import Session

from agent import clock
from agent.store.blobs import digest, pack, unpack
from agent.store.database import Store, insert
from agent.store.refusals import closed_chart, honoured, standing, twins_in
from agent.store.sources import source_of
from agent.store.tables.one_off import OneOffChartRow, OneOffFilesRow
from fhir_adapters.files import Contents, FileSource
from fhir_adapters.sighting import Fetched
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
    def __init__(self, store: Store, files: FileSource, as_of: date = date.max) -> None:
        self._store, self._files, self._fingerprint = store, files, files.fingerprint()
        self._as_of, self._opened_at = as_of, clock.now()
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
            rows = session.scalars(query).all()
            twins = {row.fhir_id: row.twins.split() for row in rows}
            grounds = standing(session, source_of(session, self.name), twins, self._as_of)
        held = {row.fhir_id: HeldChart(row.fingerprint, row.content) for row in rows}
        held |= {id: HeldChart.of(closed_chart(id, ground)) for id, ground in grounds.items()}
        if read := list(self._files.fetch_all(id for id in ids if id not in held)):
            held |= self._keep(read)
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

    def _keep(self, read: Sequence[Fetched]) -> dict[str, HeldChart]:
        held, rows = {}, []
        charts = honoured(self._store, self.name, read, self._files.privacy, as_of=self._as_of, read_at=self._opened_at)
        for fetched, chart in zip(read, charts, strict=True):
            id, sighting = fetched.patient_id, fetched.sighting
            held[id] = new = HeldChart.of(chart)
            if chart is fetched.chart or sighting.grounds:  # a ground from elsewhere may be lifted with no change here
                mrn = next((each.mrn for each in sighting.patients if each.id == id), "")
                row = {"fhir_id": id, "mrn": mrn, "twins": " ".join(twins_in(sighting, id)), "content": new.packed}
                rows.append(row | {"files": self._fingerprint, "fingerprint": new.fingerprint})
        still_kept = select(OneOffFilesRow.source).filter_by(fingerprint=self._fingerprint).with_for_update(read=True)
        with self._store.writing() as session:
            if rows and session.scalar(still_kept):  # a `forget` or another screen may have dropped it meanwhile
                session.execute(insert(session, OneOffChartRow).on_conflict_do_nothing(), rows)
        return held


def kept_patients(session: Session, ids: Collection[str], mrn: str) -> dict[tuple[str, str], str]:
    """Those in kept files who have one of these ids or this MRN: by source and id, their MRN if it is known."""
    found: dict[tuple[str, str], str] = {}
    for row in session.scalars(select(OneOffFilesRow)).all():
        found |= {(row.source, id): "" for id in _everyone_in(row).intersection(ids)}
        named = or_(OneOffChartRow.fhir_id.in_(ids), OneOffChartRow.mrn == (mrn or None))
        charts = select(OneOffChartRow.fhir_id, OneOffChartRow.mrn).filter_by(files=row.fingerprint).where(named)
        found |= {(row.source, id): own for id, own in session.execute(charts)}
    return found


def drop_files_holding(session: Session, ids: Collection[str], addresses: Collection[str]) -> None:
    for row in session.scalars(select(OneOffFilesRow).where(OneOffFilesRow.source.in_(addresses))).all():
        charts = select(OneOffChartRow.fhir_id).filter_by(files=row.fingerprint).where(OneOffChartRow.fhir_id.in_(ids))
        if not _everyone_in(row).isdisjoint(ids) or session.scalar(charts.limit(1)):
            session.delete(row)


def _everyone_in(row: OneOffFilesRow) -> set[str]:
    contents = unpack(row.content, Contents)
    return {*contents.patients, *contents.merged}
