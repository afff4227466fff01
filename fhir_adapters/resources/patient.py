"""Patient: who the chart is about."""

from fhir_adapters.resources.elements import Element, Identifier, parse
from fhir_adapters.resources.problems import Unreadable
from fhir_adapters.resources.references import Json
from fhir_adapters.resources.times import read_date
from model.chart import Patient, Sex

_SEXES: dict[str, Sex] = {"female": "female", "f": "female", "male": "male", "m": "male"}
_UNSTATED_SEXES = {"other", "o", "unknown", "u", ""}
_MRN_TYPES = {"mr", "mrn", "medical record number"}
_FORMER = {"old", "maiden"}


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
    return _read(id, readable, mrn_system), problems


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
