"""MedicationRequest, MedicationStatement, MedicationDispense, MedicationAdministration and Immunization."""

import re

from fhir_adapters.resources.context import Context, Entry
from fhir_adapters.resources.elements import Amount, Concept, Element, Period, Reference, named, parse
from fhir_adapters.resources.medications import drugs_of
from fhir_adapters.resources.problems import Skipped
from fhir_adapters.resources.references import Json, objects_in
from fhir_adapters.resources.statuses import COURSE, DISPENSE, read_status
from fhir_adapters.resources.times import days_in, later, read_date
from model.chart import Fact, Kind, Setting, Status, Visit
from model.dates import When

# An order's category outranks its Encounter: a discharge prescription is written during the stay.
_CATEGORIES = {
    "discharge": Setting.OUTPATIENT,
    "community": Setting.OUTPATIENT,
    "patientspecified": Setting.OUTPATIENT,
    "inpatient": Setting.INPATIENT,
    "outpatient": Setting.OUTPATIENT,
}
# Not "plan", which US Core uses for what patients report taking.
_SUGGESTIONS = {"proposal", "option"}
_INTO_A_LINE = re.compile(r"\b(?:flush|lock|line care|patency|de-?access)", re.IGNORECASE)
_FOUR_WEEKS = 28
_USUAL_SUPPLY, _LONG_SUPPLY = 30, 90  # days, of one filling that does not state its own


class _Repeat(Element, frozen=True):
    bounds_period: Period = Period()
    bounds_duration: Amount = Amount()


class _Timing(Element, frozen=True):
    repeat: _Repeat = _Repeat()


class _Dosage(Element, frozen=True):
    text: str = ""
    route: Concept = Concept()
    timing: _Timing = _Timing()


class _Dispensing(Element, frozen=True):
    validity_period: Period = Period()
    expected_supply_duration: Amount = Amount()
    number_of_repeats_allowed: int | None = None


class _Course(Element, frozen=True):
    """An order or a statement of use."""

    status: str = ""
    intent: str = ""
    do_not_perform: bool = False
    category: tuple[Concept, ...] | Concept = ()
    encounter: Reference | None = None
    context: Reference = Reference()
    authored_on: str = ""
    date_asserted: str = ""
    effective_date_time: str = ""
    effective_period: Period = Period()
    dosage_instruction: tuple[_Dosage, ...] = ()
    dosage: tuple[_Dosage, ...] = ()
    dispense_request: _Dispensing = _Dispensing()


class _Dispense(Element, frozen=True):
    status: str = ""
    category: Concept = Concept()
    context: Reference = Reference()
    when_prepared: str = ""
    when_handed_over: str = ""
    days_supply: Amount = Amount()
    dosage_instruction: tuple[_Dosage, ...] = ()


class _Dose(Element, frozen=True):
    """An administration or an immunization."""

    status: str = ""
    category: Concept = Concept()
    encounter: Reference | None = None
    context: Reference = Reference()
    request: Reference = Reference()
    effective_date_time: str = ""
    effective_period: Period = Period()
    occurrence_date_time: str = ""
    recorded: str = ""
    dosage: _Dosage = _Dosage()
    route: Concept = Concept()


def read_course(key: str, resource: Json, context: Context) -> Entry:
    record = parse(resource, _Course)
    status = read_status(record.status, COURSE)
    if record.do_not_perform:
        raise Skipped("it is an order not to give the drug")
    visit = context.visit(record.encounter or record.context)
    dosages = record.dosage_instruction or record.dosage
    period = _taken(record, dosages)
    began = record.effective_date_time or period.start or record.authored_on
    facts = [
        Fact(
            Kind.DRUG,
            key,
            *named(drug),
            status=Status.PLANNED if record.intent in _SUGGESTIONS else status,
            when=read_date(began),
            recorded=read_date(record.authored_on or record.date_asserted) or visit.when,
            ended=read_date(period.end),
            setting=_setting(record.category, visit),
            route=_route(dosages),
            runs_out=_runs_out(record.dispense_request, dosages, read_date(began)),
        )
        for drug in drugs_of(resource, context)
    ]
    return Entry(facts, visit, began)


def read_dispense(key: str, resource: Json, context: Context) -> Entry:
    record = parse(resource, _Dispense)
    status = read_status(record.status, DISPENSE)
    if record.status == "stopped" and not record.when_handed_over:
        raise Skipped("it was stopped before the drug was handed over")
    visit = context.visit(record.context)
    handed = record.when_handed_over or record.when_prepared
    facts = [
        Fact(
            Kind.DRUG,
            key,
            *named(drug),
            status=status,
            when=read_date(handed),
            recorded=read_date(handed) or visit.when,
            setting=_setting(record.category, visit),
            route=_route(record.dosage_instruction),
            runs_out=later(read_date(handed) or visit.when, days_in(record.days_supply) or _LONG_SUPPLY),
        )
        for drug in drugs_of(resource, context)
    ]
    return Entry(facts, visit, handed)


def read_dose(key: str, resource: Json, context: Context) -> Entry:
    record = parse(resource, _Dose)
    status = read_status(record.status, COURSE)
    visit = context.visit(record.encounter or record.context)
    given = record.effective_date_time or record.effective_period.start or record.occurrence_date_time
    request = context.find(record.request.to("MedicationRequest")) or {}
    ordered = [parse(dosage, _Dosage) for dosage in objects_in(request.get("dosageInstruction"))]
    facts = [
        Fact(
            Kind.DRUG,
            key,
            *named(drug),
            status=status,
            when=read_date(given),
            recorded=read_date(record.recorded) or visit.when,
            ended=read_date(record.effective_period.end),
            setting=_setting(record.category, visit),
            route=record.route.label or _route((record.dosage, *ordered)),
            single_dose=True,
        )
        for drug in drugs_of(resource, context)
    ]
    return Entry(facts, visit, given)


def _taken(record: _Course, dosages: tuple[_Dosage, ...]) -> Period:
    """When the drug is taken. A taper runs from its first step to its last, and is open if any step is."""
    steps = [dosage.timing.repeat.bounds_period for dosage in dosages]
    start = min((step.start for step in steps if step.start), default="")
    end = max((step.end for step in steps), default="") if all(step.end for step in steps) else ""
    stated, valid = record.effective_period, record.dispense_request.validity_period
    return Period(stated.start or start or valid.start, stated.end or end)


def _runs_out(dispensing: _Dispensing, dosages: tuple[_Dosage, ...], began: When | None) -> When | None:
    """A validity period is the time in which a prescription may be filled, and the last filling lasts beyond it."""
    steps = [days_in(dosage.timing.repeat.bounds_duration) for dosage in dosages]
    if steps and all(steps):
        return later(began, sum(steps))
    supply, repeats = days_in(dispensing.expected_supply_duration), dispensing.number_of_repeats_allowed
    if 0 < supply < _FOUR_WEEKS and not repeats:  # a short course, which is begun at once
        return later(began, supply)
    return later(read_date(dispensing.validity_period.end), supply or _USUAL_SUPPLY)


def _setting(category: tuple[Concept, ...] | Concept, visit: Visit) -> Setting:
    terms = {term for each in (category if isinstance(category, tuple) else [category]) for term in each.terms}
    return next((setting for code, setting in _CATEGORIES.items() if code in terms), visit.setting)


def _route(dosages: tuple[_Dosage, ...]) -> str:
    """Where the drug goes into a line and no further, often only the directions say so."""
    route = next(filter(None, (dosage.route.label for dosage in dosages)), "")
    return f"{route} flush".strip() if any(_INTO_A_LINE.search(dosage.text) for dosage in dosages) else route
