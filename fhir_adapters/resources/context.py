"""What the reader of one resource may know about the rest of the chart."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from fhir_adapters.resources.elements import Reference
from fhir_adapters.resources.references import Json, aliases_of, objects_in, reference_in
from model.chart import Fact, Patient, Visit

NO_VISIT = Visit(None, None)


@dataclass(frozen=True)
class Context:
    patient: Patient
    resources: Mapping[str, Json]  # by "Type/id", in that order
    visits: Mapping[str, Visit]

    def visit(self, encounter: Reference) -> Visit:
        key = encounter.to("Encounter")
        return self.visits.get(key) or self.visits.get(self._keys.get(key, "") if key else "", NO_VISIT)

    def find(self, key: str) -> Json | None:
        """The resource with this "Type/id" or alias."""
        return (self.resources.get(key) or self.resources.get(self._keys.get(key, ""))) if key else None

    @cached_property
    def visit_of_diagnosis(self) -> dict[str, Visit]:
        """For servers whose Encounters list their Conditions, and not the other way round."""
        return {
            reference_in(diagnosis.get("condition"), "Condition"): visit
            for key, visit in self.visits.items()
            for diagnosis in objects_in(self.resources[key].get("diagnosis"))
        }

    @cached_property
    def _keys(self) -> dict[str, str]:
        """What each alias stands for. One that several Encounters or orders share stands for none of them."""
        keys: dict[str, str] = {}
        for key, resource in self.resources.items():
            if key.startswith(("Encounter/", "Medication/", "MedicationRequest/")):
                for each in aliases_of(resource):
                    # A formulary code is shared by the packages of one drug.
                    keys[each] = "" if each in keys and not key.startswith("Medication/") else key
        return keys


@dataclass(slots=True)
class Entry:
    """The facts of one resource, and where they go in the chart."""

    facts: list[Fact]
    visit: Visit
    time: str = ""  # as written; it orders the facts of one day
