"""Modifier extensions, which may change all that a resource means. FHIR forbids a reader to pass over one."""

from dataclasses import replace

from fhir_adapters.resources.problems import Skipped
from fhir_adapters.resources.references import Json, objects_in
from model.chart import Fact, Status

# The parts of the types that are read which may carry one of their own.
_PARTS = (
    "component",
    "condition",
    "content",
    "dispenseRequest",
    "dosage",
    "dosageInstruction",
    "evidence",
    "reaction",
    "stage",
)
_NOT_DONE = ("donotperform", "notdone")  # HL7's and QI-Core's, by the end of their URLs


def is_modified(resource: Json) -> bool:
    """Whether it has one that is not understood. Raises Skipped if one says that the thing was not done."""
    holders = [resource, *(each for name in _PARTS if name in resource for each in objects_in(resource[name]))]
    unknown = False
    for extension in (each for holder in holders for each in objects_in(holder.get("modifierExtension"))):
        is_known = str(extension.get("url")).lower().endswith(_NOT_DONE)
        if is_known and extension.get("valueBoolean") is True:
            raise Skipped("a modifier extension says that it was not done")
        unknown |= not (is_known and extension.get("valueBoolean") is False)
    return unknown


def as_modified(fact: Fact) -> Fact:
    """Even its status may mean the opposite."""
    return replace(fact, status=Status.DOUBTED, doubt="has a modifier extension, which may change its meaning")
