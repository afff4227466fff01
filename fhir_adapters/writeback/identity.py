"""The identifiers by which we find our resources again, with no state of our own."""

import re
import uuid
from dataclasses import dataclass
from urllib.parse import quote, urlencode

from fhir_adapters.resources.paths import objects
from fhir_adapters.resources.references import Json
from fhir_adapters.writeback.extensions import BASE


@dataclass(frozen=True, slots=True, repr=False)
class Identity:
    resource_type: str
    system: str
    value: str  # holds none of the characters that a search gives a meaning to

    @property
    def identifier(self) -> Json:
        return {"system": self.system, "value": self.value}

    @property
    def token(self) -> str:
        return f"{self.system}|{self.value}"

    @property
    def query(self) -> str:
        return urlencode({"identifier": self.token}, safe="|:/")

    @property
    def derived_id(self) -> str:
        """Two writers arrive at the same id. A UUID is the one form that every server lets a client choose."""
        return _uuid(self.resource_type, self.token)

    def is_on(self, resource: Json) -> bool:
        return any(self.identifier.items() <= each.items() for each in objects(resource, "identifier"))


def of_study(study_id: str) -> Identity:
    system = "http://clinicaltrials.gov" if re.fullmatch(r"NCT\d{8}", study_id) else f"{BASE}/sid/study"
    return Identity("ResearchStudy", system, quote(study_id, safe=""))


def of_list(study_id: str) -> Identity:
    return Identity("List", f"{BASE}/sid/list", quote(study_id, safe=""))


def of_subject(study_id: str, patient_id: str, *, origin: str) -> Identity:
    """`origin` is the source of the chart, or empty if that is the server written to."""
    return Identity("ResearchSubject", f"{BASE}/sid/subject", _uuid(study_id, origin, patient_id))


def of_stub(patient_id: str, *, origin: str) -> Identity:
    return Identity("Patient", source_system(origin), quote(patient_id, safe=""))


def source_system(origin: str) -> str:
    return f"urn:uuid:{_uuid(origin)}"


def _uuid(*names: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, "\n".join((BASE, *names))))
