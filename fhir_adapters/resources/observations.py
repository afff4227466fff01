"""Observation: a fact for its own value and for each component's."""

import re

from fhir_adapters.resources.context import Context, Entry
from fhir_adapters.resources.elements import Concept, Element, Period, Reference, named, parse
from fhir_adapters.resources.problems import Skipped
from fhir_adapters.resources.references import Json, objects_in
from fhir_adapters.resources.statuses import RESULT, read_status
from fhir_adapters.resources.times import read_date, within
from fhir_adapters.resources.values import Result, read_answer, read_quantity
from model.chart import Fact, Kind, Status

_OF_THE_PATIENT = ("Condition", "BodyStructure", "Specimen", "Procedure", "Observation", "Medication", "Allergy")
_SOMEONE_ELSE = re.compile(r"donor|fet(?:us|al)|foet|embryo|baby|infant|newborn|twin", re.IGNORECASE)
_A_LESION = re.compile(r"tumou?r|lesion|mass|nodule|cancer|carcinoma|neoplasm|wound|ulcer", re.IGNORECASE)
_SPOILED = re.compile(
    r"(?<!not )(?<!no )(?<!non-)\b(?:ha?emoly[sz]ed|contaminated|clotted|clumped|clumping|mislabell?ed|spurious"
    r"|wrong patient|disregard|erroneous)\b",
    re.IGNORECASE,
)


class _Remark(Element, frozen=True):
    text: str = ""


class _Specimen(Element, frozen=True):
    type: Concept = Concept()
    condition: tuple[Concept, ...] = ()


class _Observation(Result, frozen=True):
    status: str = ""
    encounter: Reference = Reference()
    effective_date_time: str = ""
    effective_instant: str = ""
    effective_period: Period = Period()
    issued: str = ""
    component: tuple[Result, ...] = ()
    focus: tuple[Reference, ...] | Reference = ()
    specimen: Reference = Reference()
    note: tuple[_Remark, ...] = ()


def read_observation(key: str, resource: Json, context: Context) -> Entry:
    record = parse(resource, _Observation)
    status = read_status(record.status, RESULT)
    foci = record.focus if isinstance(record.focus, tuple) else (record.focus,)
    if not all(_is_the_patients(focus, resource, context) for focus in foci):
        raise Skipped("its focus is someone or something other than the patient")
    specimen = parse(_referred(record.specimen, "Specimen", resource, context), _Specimen)
    remarks = [*(each.text for each in record.note), *(each.name for each in specimen.condition)]
    is_spoiled = any(map(_SPOILED.search, remarks))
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
                    Status.DOUBTED if is_spoiled else status,
                    when=when,
                    recorded=recorded,
                    setting=visit.setting,
                    quantity=quantity,
                    answer=answer,
                    answer_codings=named(result.value_codeable_concept)[1] if result.value_codeable_concept else (),
                    specimen=" ".join(filter(None, [specimen.type.label, record.specimen.display])),
                    doubt="is from a sample that the laboratory questions" if is_spoiled else "",
                )
            )
    if not facts:
        raise Skipped("it holds no result")
    return Entry(facts, visit, taken or record.effective_period.start or record.issued)


def _is_the_patients(focus: Reference, resource: Json, context: Context) -> bool:
    """A stage may have the patient's cancer as its focus. A donor, a fetus, a spouse or a device is not the patient."""
    if _SOMEONE_ELSE.search(focus.display):
        return False
    if focus.reference.startswith("#"):
        return str(_referred(focus, "", resource, context).get("resourceType")).startswith(_OF_THE_PATIENT)
    if focus.reference.startswith("urn:uuid:"):  # it names no type
        is_held = any(context.find(focus.to(kind)) for kind in ("Patient", *_OF_THE_PATIENT))
        return is_held or bool(_A_LESION.search(focus.display))
    key = focus.to("Patient")
    if key.startswith("Patient/"):
        return key in context.resources
    return key.startswith(_OF_THE_PATIENT) if key else bool(_A_LESION.search(focus.display))


def _referred(reference: Reference, kind: str, container: Json, context: Context) -> Json:
    if not reference.reference.startswith("#"):
        return context.find(reference.to(kind)) or {}
    return next(
        (each for each in objects_in(container.get("contained")) if each.get("id") == reference.reference[1:]), {}
    )
