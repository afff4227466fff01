"""Patient: who the chart is about."""

import re
from dataclasses import replace

from fhir_adapters.resources.elements import Element, Identifier, parse
from fhir_adapters.resources.paths import texts
from fhir_adapters.resources.problems import Unreadable
from fhir_adapters.resources.references import Json, objects_in
from fhir_adapters.resources.times import read_date
from model.chart import Patient, Sex

_SEXES: dict[str, Sex] = {"female": "female", "f": "female", "male": "male", "m": "male"}
_UNSTATED_SEXES = {"other", "o", "unknown", "u", ""}
_MRN_TYPES = {"mr", "mrn", "medical record number"}
_FORMER = {"old", "maiden"}
_BIRTH_SEXES: dict[str, Sex] = _SEXES | {"248152002": "female", "248153007": "male"}
_SEX_AT_BIRTH = "76689-9"  # LOINC
_CODE = "valueCodeableConcept.coding.code"
_VALUES = ("valueCode", "valueString", "valueCoding.code", _CODE, "valueCodeableConcept.text")


class _Name(Element, frozen=True):
    use: str = ""
    text: str = ""
    family: str = ""
    given: tuple[str, ...] = ()


class _Patient(Element, frozen=True):
    identifier: tuple[Identifier, ...] = ()
    name: tuple[_Name, ...] = ()
    gender: str = ""
    birth_date: str = ""
    deceased_boolean: bool = False
    deceased_date_time: str = ""


def read_patient(id: str, resource: Json, mrn_system: str = "") -> tuple[Patient, list[str]]:
    """The patient, and why any field was left out. A bad field costs only itself: a bad name must not hide a death."""
    readable, problems = {}, []
    for field in _Patient.__struct_encode_fields__:
        if field in resource:
            try:
                _read(id, {field: resource[field]})
                readable[field] = resource[field]
            except Unreadable:
                problems.append(f"its {field} is not valid FHIR")
    if resource.get("deceasedDateTime"):
        readable["deceasedBoolean"] = True
    patient = _read(id, readable, mrn_system)
    if at_birth := _sex_at_birth(resource):
        patient = replace(patient, sex=at_birth, sexes_differ=patient.sex not in (None, at_birth))
    if resource.get("modifierExtension"):
        return replace(patient, born=None, sex=None), [*problems, "it has a modifier extension that is not understood"]
    return patient, problems


def _sex_at_birth(resource: Json) -> Sex | None:
    """`gender` is administrative. US Core, Epic and HL7's gender harmony each have an extension for the body's sex."""
    found: dict[bool, Sex] = {}
    for extension in objects_in(resource.get("extension")):
        name = re.sub(r"[^a-z]", "", str(extension.get("url")).rpartition("/")[2].lower())
        parts = {
            each.get("url"): each for each in objects_in(extension.get("extension")) if isinstance(each.get("url"), str)
        }
        is_of_birth = "sex" in name and ("birth" in name or _SEX_AT_BIRTH in texts(parts.get("type"), _CODE))
        if is_of_birth or name in ("uscoresex", "uscoreindividualsex"):
            stated = (each for path in _VALUES for each in texts(parts.get("value", extension), path))
            if sex := next(filter(None, (_BIRTH_SEXES.get(each.lower()) for each in stated)), None):
                found[is_of_birth] = sex
    return found.get(True) or found.get(False)


def _read(id: str, resource: Json, mrn_system: str = "") -> Patient:
    record = parse(resource, _Patient)
    if (gender := record.gender.strip().lower()) not in _SEXES.keys() | _UNSTATED_SEXES:
        raise Unreadable("its gender is not one of FHIR's")
    return Patient(
        id=id,
        born=read_date(record.birth_date),
        sex=_SEXES.get(gender),
        name=_name(record.name),
        mrn=_mrn(record.identifier, mrn_system),
        deceased=record.deceased_boolean,
        died=read_date(record.deceased_date_time),
    )


def _name(names: tuple[_Name, ...]) -> str:
    name = min(names, key=lambda each: (each.use in _FORMER, each.use != "official"), default=_Name())
    return " ".join([*name.given, name.family]).strip() or name.text


def _mrn(identifiers: tuple[Identifier, ...], system: str) -> str:
    """That of the site's system, one marked as an MRN, or the usual one. Never just the first, which may be an SSN."""
    current = [each for each in identifiers if each.value and each.use not in _FORMER]
    own = [each for each in current if system and each.system == system]
    marked = [each for each in current if each.type.terms & _MRN_TYPES or "mrn" in each.system.lower()]
    usual = [each for each in current if each.use == "usual" and "ssn" not in each.system.lower()]
    return next((each.value for each in own + marked + usual), "")
