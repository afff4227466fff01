"""Reading a Patient, with the other records of the same person."""

from collections import defaultdict
from collections.abc import Iterable

from fhir_adapters.resources.paths import objects
from fhir_adapters.resources.references import Json, resource_id
from fhir_adapters.server.addresses import path_of
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import AccessRefused, ServerFailed, UnusableReply, accepted
from fhir_adapters.sighting import Link, links_in

_LINKED_RECORDS = 20


class LinkedPatients:
    """Often only one of two records states their link, so those that point to a patient are looked for too."""

    def __init__(self, client: FhirClient, *, searches: bool) -> None:
        self._client = client
        self._searches = searches  # by `link`, until the server shows that it cannot
        self._pointing_to: dict[str, set[str]] = defaultdict(set)

    def learn(self, links: Iterable[Link]) -> None:
        for link in links:
            self._pointing_to[link.other].add(link.patient)

    def pointing_to(self, patient_id: str) -> list[str]:
        return sorted(self._pointing_to.get(patient_id, ()))

    def fetch(self, patient_id: str, related: Iterable[str] = ()) -> list[Json]:
        """The Patient asked for, then those linked to it or `related`. Raises RequestRefused if the first fails."""
        patient = accepted(self._client.get(path_of("Patient", patient_id)), "send a Patient").resource
        if patient.get("resourceType") != "Patient":
            raise UnusableReply
        patients = self._as_answer_for(patient_id, patient)
        tried, wanted = {patient_id, resource_id(patient)}, list(related)
        for known in patients:  # grows as it goes
            self._search(resource_id(known))
            stated = sorted(link.other for link in links_in([known], base=self._client.url))
            for other in (*wanted, *stated, *self.pointing_to(resource_id(known))):
                if other not in tried and len(tried) < _LINKED_RECORDS:
                    tried.add(other)
                    linked = self._client.get(path_of("Patient", other)).resource
                    if linked.get("resourceType") == "Patient":
                        patients += self._as_answer_for(other, linked)
        return list({resource_id(each): each for each in patients}.values())

    @staticmethod
    def _as_answer_for(patient_id: str, patient: Json) -> list[Json]:
        """Some servers answer with the record that replaced the one asked for."""
        if (survivor := resource_id(patient)) == patient_id:
            return [patient]
        link = {"type": "replaced-by", "other": {"reference": f"Patient/{survivor}"}}
        return [{"resourceType": "Patient", "id": patient_id, "link": [link]}, patient]

    def _search(self, patient_id: str) -> None:
        if not self._searches:
            return
        try:
            bundle = self._client.get("Patient", {"link": f"Patient/{patient_id}"}).resource
        except (AccessRefused, ServerFailed):
            bundle = {}
        found = [each for each in objects(bundle, "entry.resource") if each.get("resourceType") == "Patient"]
        self.learn(links_in(found, base=self._client.url))
        is_ignored = any(resource_id(each) not in self._pointing_to.get(patient_id, ()) for each in found)
        if bundle.get("resourceType") != "Bundle" or is_ignored:
            self._searches = False


def check_is_fhir(client: FhirClient) -> None:
    """Tells a wrong URL, or a server that is down, from one patient who cannot be read."""
    reply = client.get("metadata", {"_summary": "true"})
    if reply.resource.get("resourceType") not in ("CapabilityStatement", "OperationOutcome"):
        accepted(reply, "describe itself")
        raise UnusableReply
