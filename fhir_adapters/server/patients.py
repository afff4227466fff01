"""Reading a Patient, with the records that were merged with it."""

from fhir_adapters.resources.references import Json, linked_patients, resource_id
from fhir_adapters.server.addresses import path_of
from fhir_adapters.server.client import FhirClient
from fhir_adapters.server.errors import UnusableReply

_MERGED_RECORDS = 20


def fetch_patient(client: FhirClient, patient_id: str) -> list[Json]:
    """The Patient asked for, then those merged with it. Raises RequestRefused if the first cannot be had."""
    patient = client.get(path_of("Patient", patient_id)).checked("send a Patient").resource
    if patient.get("resourceType") != "Patient":
        raise UnusableReply
    patients = [patient]
    if (survivor := resource_id(patient)) != patient_id:  # the server answered with the record that replaced it
        link = {"type": "replaced-by", "other": {"reference": f"Patient/{survivor}"}}
        patients.insert(0, {"resourceType": "Patient", "id": patient_id, "link": [link]})
    tried = {patient_id, survivor}
    for known in patients:  # grows as it goes
        for other in _linked(known):
            if other not in tried and len(tried) < _MERGED_RECORDS:
                tried.add(other)
                linked = client.get(path_of("Patient", other)).resource
                if linked.get("resourceType") == "Patient" and linked.get("id") == other:
                    patients.append(linked)
    return patients


def check_is_fhir(client: FhirClient) -> None:
    """Tells a wrong URL, or a server that is down, from one patient who cannot be read."""
    reply = client.get("metadata", {"_summary": "true"})
    if reply.resource.get("resourceType") not in ("CapabilityStatement", "OperationOutcome"):
        reply.checked("describe itself")
        raise UnusableReply


def _linked(patient: Json) -> list[str]:
    return linked_patients(patient, "replaced-by") + linked_patients(patient, "replaces")
