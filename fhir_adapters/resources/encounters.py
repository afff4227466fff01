"""Encounter and Appointment: visits made, and visits booked."""

from datetime import date

import msgspec

from fhir_adapters.resources.elements import Coding, Concept, Element, Period, named, parse
from fhir_adapters.resources.problems import Skipped
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.statuses import standing
from fhir_adapters.resources.times import read_date
from model.chart import Fact, Kind, Setting, Visit

# Epic's class codes are its own, so displays count too.
_CLASSES = {
    **dict.fromkeys(["imp", "acute", "nonac", "ss", "obsenc", "inpatient", "inpatient encounter"], Setting.INPATIENT),
    **dict.fromkeys(["emer", "emergency"], Setting.EMERGENCY),
    **dict.fromkeys(["amb", "hh", "vr", "ambulatory", "outpatient", "office visit"], Setting.OUTPATIENT),
}
_BOOKED = {"booked", "pending", "arrived", "checked-in"}


class _Hospitalization(Element, frozen=True):
    admit_source: Concept | None = None


class _Encounter(Element, frozen=True):
    status: str = ""
    category: Coding = msgspec.field(default=Coding(), name="class")
    type: tuple[Concept, ...] = ()
    period: Period = Period()
    reason_code: tuple[Concept, ...] = ()
    hospitalization: _Hospitalization = _Hospitalization()


class _Appointment(Element, frozen=True):
    status: str = ""
    start: str = ""


def read_encounter(key: str, resource: Json) -> Visit:
    record = parse(resource, _Encounter)
    if standing(record.status) == "planned":
        raise Skipped("it has not taken place")
    began, ended = read_date(record.period.start), read_date(record.period.end)
    setting = _CLASSES.get(record.category.code.lower()) or _CLASSES.get(record.category.display.lower())
    # Some servers class a stay by how it began (an emergency, day surgery), however long it went on.
    if record.hospitalization.admit_source and began and ended and (ended.earliest - began.latest).days > 1:
        setting = Setting.INPATIENT
    title = next((each.name for each in record.type if each.name), "")
    goes_on = record.status.lower() in ("arrived", "triaged", "in-progress", "onleave")
    when, setting = began or ended, setting or Setting.UNSTATED
    reasons = tuple(
        Fact(Kind.DIAGNOSIS, key, text, codings, recorded=when, setting=setting, doubt="is only the reason for a visit")
        for text, codings in dict.fromkeys(map(named, record.reason_code))
        if text or codings
    )
    return Visit(key, when, (), setting, title, ended, in_progress=goes_on, reasons=reasons)


def read_appointment(resource: Json) -> date:
    record = parse(resource, _Appointment)
    when = read_date(record.start)
    if record.status not in _BOOKED or when is None:
        raise Skipped("it is not booked for a date")
    return when.earliest
