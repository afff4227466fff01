"""A FHIR server on loopback that can behave like Epic, Oracle Health or athenahealth, and fail on demand."""

from tests.mock_ehr.ehr import MRN_SYSTEM, MockEhr
from tests.mock_ehr.web import Request, Response, outcome

__all__ = ["MRN_SYSTEM", "MockEhr", "Request", "Response", "outcome"]
