"""How a subject refers to its patient and their records, on the source's own server or on another."""

from urllib.parse import unquote

from fhir_adapters.resources.paths import text
from fhir_adapters.resources.references import Json, subject_of
from fhir_adapters.server.addresses import path_of
from fhir_adapters.writeback import identity
from fhir_adapters.writeback.resources import patient_stub
from fhir_adapters.writeback.upsert import Upserts, reference_to
from model.errors import InputError
from model.screening import Screening


class Patients:
    """`origin` is the source of the charts, or empty if that is the server written to."""

    def __init__(self, upserts: Upserts, *, origin: str, may_stub: bool) -> None:
        self._upserts = upserts
        self._origin = origin
        self._may_stub = may_stub

    def individual(self, screening: Screening, present: Json) -> Json:
        """The server's own Patient if it holds this chart, as it does when the source is its export; or else a stub.

        An equal id proves nothing: Patient/1 is somebody else on each server. `present` is what the subject refers
        to now, which stays unless the patient's records were merged or parted.
        """
        if present and patient_id(present) == screening.patient:
            return present
        is_own = bool(present) and "identifier" not in present
        cited = (e.resource for judgment in screening.criteria for e in judgment.evidence)
        record = next((each for each in cited if not each.startswith("Patient/")), "")
        if not self._origin or is_own or (record and self._holds(screening.patient, record)):
            return {"reference": f"Patient/{screening.patient}"}
        if not self._may_stub:
            raise InputError("The EHR does not hold a chart that was screened. Screen it directly, or write elsewhere.")
        own = identity.of_stub(screening.patient, origin=self._origin)
        stub = self._upserts.apply(own, lambda found: found or patient_stub(own), found=self._upserts.find(own))
        return {"reference": reference_to(stub), "identifier": own.identifier}

    def link(self, individual: Json, record: str) -> Json:
        """A reference that cannot dangle: a record that is not on the server is named by its id at the source."""
        patient = patient_id(individual)
        if not self._origin or ("identifier" not in individual and self._holds(patient, record)):
            return {"reference": record}
        return {"identifier": {"system": identity.source_system(self._origin), "value": record}}

    def _holds(self, patient: str, record: str) -> bool:
        kind, _, record_id = record.partition("/")
        found = self._upserts.read(path_of(kind, record_id))
        return bool(found) and subject_of(found) == f"Patient/{patient}"


def patient_id(individual: Json) -> str:
    """The id at the source."""
    if text(individual, "identifier.system").startswith("urn:uuid:"):
        return unquote(text(individual, "identifier.value"))
    return text(individual, "reference").partition("/_history")[0].rpartition("/")[2]
