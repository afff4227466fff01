"""Who is in a cohort, as its last good run found it."""

from collections.abc import Collection

from sqlalchemy import ColumnElement, select

from agent.store.tables.patients import PatientRow
from agent.store.tables.people import MergeRow
from agent.store.tables.runs import MemberRow, RunRow

_IS_RETIRED = PatientRow.key.in_(select(MergeRow.retired_key))
SCREENABLE = (PatientRow.chart_digest != "") & ~PatientRow.withheld & ~PatientRow.deceased & ~_IS_RETIRED


def in_cohorts(names: Collection[str]) -> ColumnElement[bool]:
    members = select(MemberRow.patient_key).join(RunRow).where(RunRow.cohort.in_(names), RunRow.ended_at.is_not(None))
    return PatientRow.key.in_(members)
