"""Whether a chart that was just read may replace the last one."""

from dataclasses import replace
from datetime import date, timedelta

from sqlalchemy.orm import Session

from agent import clock
from agent.settings import RunSettings
from agent.store.patients import load_chart, mark_stale, note_check, save_chart
from agent.store.people import withdraw
from agent.store.sources import is_for_screens
from agent.store.tables.patients import PatientRow
from fhir_adapters.resources.types import PARTS
from fhir_adapters.sighting import Fetched
from model.chart import Chart, Part


def keep_chart(
    session: Session, patient: PatientRow, fetched: Fetched, settings: RunSettings, *, run_id: int | None, as_of: date
) -> bool:
    """False if the last good chart stays instead, marked stale."""
    chart = fetched.chart
    if not is_for_screens(patient.source):  # a one-off screen has no list to protect, and reports what it read
        chart = replace(chart, patient=replace(chart.patient, id=patient.fhir_id))
        if doubt := _lost_records(session, patient, fetched) or _passing_doubt(session, patient, fetched, settings):
            mark_stale(session, [patient.key], doubt)
            return False
    if chart.withheld:
        withdraw(session, patient, chart, run_id=run_id, as_of=as_of)
    elif fetched.has_chart:
        save_chart(session, patient, chart, today=as_of, watermark=fetched.watermark)
    note_check(patient, labels=fetched.has_chart or fetched.labels_checked)
    return True


def _lost_records(session: Session, patient: PatientRow, fetched: Fetched) -> str:
    """Records that we can no longer read still say what they said, and one may be what rules the patient out."""
    is_whole = not (fetched.lost or fetched.types_refused)
    if is_whole or not fetched.has_chart or fetched.chart.withheld or not (earlier := load_chart(session, patient.key)):
        return ""
    types = {record.partition("/")[0] for record in _records(earlier) - _records(fetched.chart)}
    if refused := sorted(types & fetched.types_refused):
        return f"Records that were read before cannot be read now. The server refuses {refused[0]}."
    missing = set(map(PARTS.get, types))
    for gap in sorted(set(fetched.lost).difference(earlier.gaps)):
        if gap.part in missing or (missing and gap.part == Part.ANY):
            return f"Records that were read before cannot be read now. {gap.reason}."
    return ""


def _passing_doubt(session: Session, patient: PatientRow, fetched: Fetched, settings: RunSettings) -> str:
    """A chart that stays as it is for long enough is believed."""
    chart = fetched.chart
    if fetched.problem:
        doubt = f"The FHIR server does not send this patient ({fetched.problem})."
    elif fetched.consents_lost:  # not an opt-out: it is unknown whether there is one
        doubt = f"{chart.withheld}."
    elif fetched.gone or chart.withheld or not fetched.has_chart or _records(chart):
        return ""
    elif _records(load_chart(session, patient.key)):
        doubt = "The chart came back empty."
    else:
        return ""
    since = patient.stale_since if patient.stale_reason == doubt else None
    is_settled = patient.withheld and fetched.consents_lost and not patient.stale_since
    return "" if is_settled or (since and clock.now() - since >= timedelta(days=settings.empty_days)) else doubt


def _records(chart: Chart | None) -> set[str]:
    kinds = (chart.visits, chart.facts, chart.notes) if chart else ()
    return {each.resource for records in kinds for each in records if each.resource}
