"""What the reader of one resource may know about the rest of the chart."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from fhir_adapters.resources.elements import Reference
from fhir_adapters.resources.references import Json, objects_in, reference_in
from model.chart import Fact, Patient, Visit

NO_VISIT = Visit(None, None)


@dataclass(frozen=True)
class Context:
    patient: Patient
    resources: Mapping[str, Json]  # by "Type/id", in that order
    visits: Mapping[str, Visit]

    def visit(self, encounter: Reference) -> Visit:
        return self.visits.get(encounter.to("Encounter"), NO_VISIT)

    @cached_property
    def visit_of_diagnosis(self) -> dict[str, Visit]:
        """For servers whose Encounters list their Conditions, and not the other way round."""
        return {
            reference_in(diagnosis.get("condition"), "Condition"): visit
            for key, visit in self.visits.items()
            for diagnosis in objects_in(self.resources[key].get("diagnosis"))
        }

    @cached_property
    def medication_by_identifier(self) -> dict[str, Json]:
        medications = (each for key, each in self.resources.items() if key.startswith("Medication/"))
        return {key: medication for medication in medications for key in identifier_keys(medication)}


@dataclass(slots=True)
class Entry:
    """The facts of one resource, and where they go in the chart."""

    facts: list[Fact]
    visit: Visit
    time: str = ""  # as written; it orders the facts of one day


def identifier_keys(resource: Json) -> list[str]:
    return [f"{each.get('system')}|{each.get('value')}" for each in objects_in(resource.get("identifier"))]
