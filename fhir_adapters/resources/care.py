"""Patient, Encounter and Appointment, for what staff need to reach someone.

None of it decides a criterion, so an element that cannot be read is left out and leaves no gap. A clinician or a place
is named by its reference's display, or by a contained resource: Practitioner and Location are not fetched.
"""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime, time

from fhir_adapters.resources.paths import objects, text, texts
from fhir_adapters.resources.references import Json
from model.care import Booking, Care
from model.chart import Setting, Visit

_US_CORE = "http://hl7.org/fhir/us/core/StructureDefinition/us-core-"
_INTERPRETER = "http://hl7.org/fhir/StructureDefinition/patient-interpreterRequired"
_PHONE_USES = ("mobile", "home", "", "temp", "work")
_TREATING = {"ATND", "PPRF"}
_NOT_TREATING = {"REF", "CALLBCK", "ESC", "translator", "emergency"}
_UNDER_WAY = {"arrived", "triaged", "in-progress", "onleave"}


def read_care(
    patient: Json, resources: Mapping[str, Json], visits: Mapping[str, Visit], booked: Mapping[str, date]
) -> Care:
    """`visits` and `booked` are the Encounters and Appointments that count, by their keys in `resources`."""
    dated = sorted((visit.when, _start(resources[key]), key) for key, visit in visits.items() if visit.when)
    newest_first = [key for *_, key in reversed(dated)]
    stays = [key for key in newest_first if visits[key].setting in (Setting.INPATIENT, Setting.EMERGENCY)]
    # Only the latest counts, since an EHR leaves some old stays open for good.
    present = [key for key in stays[:1] if _is_under_way(resources[key])]
    encounters = [resources[key] for key in (*present, *newest_first)]
    treated_in = next((each for each in encounters if _clinician(each)), next(iter(encounters), {}))
    bookings = {_booking(resources[key], day) for key, day in booked.items()}
    return Care(
        phone=_phone(patient),
        language=_language(patient),
        needs_interpreter=any(each.get("valueBoolean") is True for each in _extensions(patient, _INTERPRETER)),
        race=_category(patient, "race", several="More than one race"),
        ethnicity=_category(patient, "ethnicity", several=""),
        clinician=_clinician(treated_in),
        clinic=_clinic(treated_in),
        general_practitioner=_first_name(patient, objects(patient, "generalPractitioner")),
        admitted_at=next((_admitted_at(resources[key], visits[key]) for key in present), None),
        bookings=tuple(sorted(bookings, key=lambda each: (each.day, str(each.start), each.place, each.clinician))),
    )


def _phone(patient: Json) -> str:
    def preference(point: Json) -> tuple[int, int]:
        rank, use = point.get("rank"), text(point, "use")
        return rank if isinstance(rank, int) else 99, _PHONE_USES.index(use)

    phones = [each for each in objects(patient, "telecom") if text(each, "system") in ("phone", "sms")]
    current = [each for each in phones if text(each, "use") in _PHONE_USES and not text(each, "period.end")]
    return next((number for each in sorted(current, key=preference) if (number := text(each, "value").strip())), "")


def _language(patient: Json) -> str:
    spoken = sorted(objects(patient, "communication"), key=lambda each: each.get("preferred") is not True)
    paths = ("language.coding.display", "language.text", "language.coding.code")
    return next((name for each in spoken for path in paths if (name := text(each, path).strip())), "")


def _category(patient: Json, kind: str, *, several: str) -> str:
    """The OMB category of a US Core extension, which sponsors report by, or else its text."""
    outer = _extensions(patient, _US_CORE + kind)
    categories = sorted({*texts(_extensions(outer, "ombCategory"), "valueCoding.display")})
    if len(categories) > 1 and several:
        return several
    return next(iter(categories), text(_extensions(outer, "text"), "valueString")).strip()


def _extensions(element: object, url: str) -> list[Json]:
    return [each for each in objects(element, "extension") if each.get("url") == url]


def _clinician(encounter: Json) -> str:
    roles = [({*texts(each, "type.coding.code")}, each) for each in objects(encounter, "participant")]
    ranked = sorted(roles, key=lambda role: not role[0] & _TREATING)
    people = [each for codes, each in ranked if codes & _TREATING or not codes & _NOT_TREATING]
    return _first_name(encounter, _of_kind(objects(people, "individual"), "Practitioner", encounter))


def _clinic(encounter: Json) -> str:
    """A stay lists its wards in the order of the patient's moves."""
    places = objects(encounter, "location")[::-1]
    current = sorted(places, key=lambda each: text(each, "status") != "active" and bool(text(each, "period.end")))
    return _first_name(encounter, [*objects(current, "location"), *objects(encounter, "serviceProvider")])


def _is_under_way(encounter: Json) -> bool:
    status = text(encounter, "status").strip().lower()
    return status in _UNDER_WAY and not text(encounter, "period.end")


def _start(encounter: Json) -> float:
    began = _instant(text(encounter, "period.start"))
    return began.timestamp() if began else 0.0


def _admitted_at(encounter: Json, visit: Visit) -> datetime | None:
    """With no time of day, the start of the day, so that a window never seems longer than it is."""
    midnight = datetime.combine(visit.when.earliest, time.min, UTC) if visit.when else None
    return _instant(text(encounter, "period.start")) or midnight


def _booking(appointment: Json, day: date) -> Booking:
    actors = objects(
        [each for each in objects(appointment, "participant") if each.get("status") != "declined"], "actor"
    )
    place, clinician = (
        _first_name(appointment, _of_kind(actors, kind, appointment, surely=True))
        for kind in ("Location", "Practitioner")
    )
    return Booking(day, _instant(text(appointment, "start")), place, clinician)


def _instant(written: str) -> datetime | None:
    with suppress(ValueError, OverflowError):
        if (moment := datetime.fromisoformat(written)).tzinfo:
            return moment.astimezone(UTC)
    return None


def _of_kind(references: Iterable[Json], kind: str, holder: Json, *, surely: bool = False) -> list[Json]:
    """Unless `surely`, with those that say nothing of their type."""

    def fits(reference: Json) -> bool:
        contained = text(_contained(holder, reference), "resourceType")
        stated = contained or text(reference, "type") or text(reference, "reference")
        return kind in stated or not (surely or (stated and not stated.startswith("urn:")))

    return [*filter(fits, references)]


def _first_name(holder: Json, references: Iterable[Json]) -> str:
    def name(reference: Json) -> str:
        target = _contained(holder, reference)
        person = objects(target, "name")[:1]
        parts = " ".join(part for path in ("prefix", "given", "family") for part in texts(person, path))
        return (text(reference, "display") or text(target, "name") or text(person, "text") or parts).strip()

    return next(filter(None, map(name, references)), "")


def _contained(holder: Json, reference: Json) -> Json:
    wanted = text(reference, "reference")
    return next((each for each in objects(holder, "contained") if f"#{each.get('id')}" == wanted), {})
