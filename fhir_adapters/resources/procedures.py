"""Procedure, ServiceRequest and Device: what was done, what is to be done, and what was left in place."""

from fhir_adapters.resources.context import NO_VISIT, Context, Entry
from fhir_adapters.resources.elements import Amount, Concept, Element, Period, Range, Reference, named, parse
from fhir_adapters.resources.problems import Skipped
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.statuses import COURSE, DEVICE, read_status, standing
from fhir_adapters.resources.times import moment, read_date, within
from model.chart import Fact, Kind, Status

_SUGGESTIONS = {"proposal", "option"}


class _Procedure(Element, frozen=True):
    status: str = ""
    code: Concept = Concept()
    category: Concept | tuple[Concept, ...] = Concept()
    encounter: Reference = Reference()
    performed_date_time: str = ""
    performed_period: Period = Period()
    performed_age: Amount = Amount()
    performed_range: Range = Range()
    performed_string: str = ""

    @property
    def is_history(self) -> bool:
        """Whether it was only told of at its visit, as a surgical history is."""
        categories = self.category if isinstance(self.category, tuple) else (self.category,)
        return bool(self.performed_string) or any("history" in each.name.lower() for each in categories)


class _Request(Element, frozen=True):
    status: str = ""
    intent: str = ""
    do_not_perform: bool = False
    code: Concept = Concept()
    encounter: Reference = Reference()
    authored_on: str = ""
    occurrence_date_time: str = ""
    occurrence_period: Period = Period()


class _DeviceName(Element, frozen=True):
    name: str = ""


class _Device(Element, frozen=True):
    status: str = ""
    type: Concept = Concept()
    device_name: tuple[_DeviceName, ...] = ()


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
    is_planned = status is Status.PLANNED
    fact = Fact(
        Kind.PROCEDURE,
        key,
        *named(record.code),
        status=status,
        when=None if is_planned else when,
        due=when if is_planned else None,
        recorded=visit.when,
        ended=read_date(record.performed_period.end),
        setting=visit.setting,
        is_state=record.is_history and not when,
    )
    return Entry([fact], visit, began)


def read_request(key: str, resource: Json, context: Context) -> Entry:
    """An open order is a plan. One that is completed suggests that the procedure was done, and does not show it."""
    record = parse(resource, _Request)
    status = standing(record.status)
    if record.do_not_perform:
        raise Skipped("it is an order not to do something")
    if not any(named(record.code)):
        raise Skipped("it names no service")
    visit = context.visit(record.encounter)
    due = read_date(record.occurrence_date_time) or within(record.occurrence_period)
    if is_done := status == "completed":
        doubt = "is known only from its order"
    elif record.intent in _SUGGESTIONS:
        doubt = "is only proposed"
    else:
        doubt = {"active": "", "on-hold": "is on hold"}.get(status, "is an order of unknown status")
    fact = Fact(
        Kind.PROCEDURE,
        key,
        *named(record.code),
        status=Status.DOUBTED if is_done else Status.PLANNED,
        when=due if is_done else None,
        recorded=read_date(record.authored_on) or visit.when,
        setting=visit.setting,
        due=None if is_done else due,
        doubt=doubt,
    )
    return Entry([fact], visit, record.authored_on)


def read_device(key: str, resource: Json, context: Context) -> Entry:
    """No date tells when it was put in. Its names say what it is where its type is as broad as "implant"."""
    record = parse(resource, _Device)
    status = read_status(record.status, DEVICE)
    kind, codings = named(record.type)
    text = ", ".join(dict.fromkeys(filter(None, [kind, *(each.name.strip() for each in record.device_name)])))
    return Entry([Fact(Kind.PROCEDURE, key, text, codings, status, is_state=True)], NO_VISIT)
