"""Procedure."""

from fhir_adapters.resources.context import Context, Entry
from fhir_adapters.resources.elements import Amount, Concept, Element, Period, Range, Reference, named, parse
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.statuses import COURSE, read_status
from fhir_adapters.resources.times import moment, read_date
from model.chart import Fact, Kind


class _Procedure(Element, frozen=True):
    status: str = ""
    code: Concept = Concept()
    encounter: Reference = Reference()
    performed_date_time: str = ""
    performed_period: Period = Period()
    performed_age: Amount = Amount()
    performed_range: Range = Range()
    performed_string: str = ""


def read_procedure(key: str, resource: Json, context: Context) -> Entry:
    record = parse(resource, _Procedure)
    status = read_status(record.status, COURSE)
    visit = context.visit(record.encounter)
    began = record.performed_date_time or record.performed_period.start
    when = moment(
        on=began,
        period=record.performed_period,
        age=record.performed_age,
        ages=record.performed_range,
        words=record.performed_string,
        born=context.patient.born,
    )
    fact = Fact(
        Kind.PROCEDURE,
        key,
        *named(record.code),
        status=status,
        when=when,
        recorded=visit.when,
        ended=read_date(record.performed_period.end),
        setting=visit.setting,
    )
    return Entry([fact], visit, began)
