"""Observation: a fact for its own value and for each component's."""

from fhir_adapters.resources.context import Context, Entry
from fhir_adapters.resources.elements import Period, Reference, named, parse
from fhir_adapters.resources.problems import Skipped
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.statuses import RESULT, read_status
from fhir_adapters.resources.times import read_date, within
from fhir_adapters.resources.values import Result, read_answer, read_quantity
from model.chart import Fact, Kind


class _Observation(Result, frozen=True):
    status: str = ""
    encounter: Reference = Reference()
    effective_date_time: str = ""
    effective_instant: str = ""
    effective_period: Period = Period()
    issued: str = ""
    component: tuple[Result, ...] = ()


def read_observation(key: str, resource: Json, context: Context) -> Entry:
    record = parse(resource, _Observation)
    status = read_status(record.status, RESULT)
    visit = context.visit(record.encounter)
    taken = record.effective_date_time or record.effective_instant
    when = read_date(taken) or within(record.effective_period)
    recorded = read_date(record.issued) or visit.when
    facts = []
    for result in (record, *record.component):
        quantity, answer = read_quantity(result, context.patient, when or recorded), read_answer(result)
        if not (quantity or answer or record.component):
            answer = next((each.name for each in result.interpretation), "")  # "Positive" may be given only here
        if quantity or answer:
            text, codings = named(result.code)
            facts.append(
                Fact(
                    Kind.OBSERVATION,
                    key,
                    text,
                    codings,
                    status,
                    when=when,
                    recorded=recorded,
                    setting=visit.setting,
                    quantity=quantity,
                    answer=answer,
                )
            )
    if not facts:
        raise Skipped("it holds no result")
    return Entry(facts, visit, taken or record.effective_period.start or record.issued)
