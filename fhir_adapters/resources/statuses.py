"""What each status code of each resource type claims."""

from collections.abc import Mapping

from fhir_adapters.resources.elements import Concept
from fhir_adapters.resources.problems import Skipped
from model.chart import Status

# With one of these, a record of any type says that nothing happened.
VOID = frozenset(
    {"entered-in-error", "cancelled", "draft", "not-done", "not-taken", "registered", "revoked", "declined"}
)

VERIFICATION = {
    "refuted": Status.REFUTED,
    "provisional": Status.DOUBTED,
    "differential": Status.DOUBTED,
    "unconfirmed": Status.DOUBTED,
}
CLINICAL = {
    "active": Status.ACTIVE,
    "recurrence": Status.ACTIVE,
    "relapse": Status.ACTIVE,
    "inactive": Status.ENDED,
    "remission": Status.REMISSION,
    "resolved": Status.ENDED,
}
# Of drugs and procedures. "unknown" shows neither that it goes on nor that it is over.
COURSE = {
    "active": Status.ACTIVE,
    "in-progress": Status.ACTIVE,
    "completed": Status.ENDED,
    "stopped": Status.ENDED,
    "on-hold": Status.HELD,
    "intended": Status.PLANNED,
    "preparation": Status.PLANNED,
}
# "completed" says that the drug was handed over, and not that its course is over.
DISPENSE = {"preparation": Status.PLANNED, "in-progress": Status.PLANNED, "on-hold": Status.PLANNED}
DEVICE = {"active": Status.ACTIVE, "inactive": Status.HELD}
RESULT = {"preliminary": Status.DOUBTED}


def standing(code: str) -> str:
    """A status code, unless it voids the record."""
    code = code.strip().lower()
    if code in VOID:
        raise Skipped(f"its status is {code}")
    return code


def read_status(code: str, table: Mapping[str, Status]) -> Status:
    return table.get(standing(code), Status.UNSTATED)


def read_problem_status(*, clinical: Concept, verification: Concept) -> Status:
    """Of a Condition or an AllergyIntolerance. Doubt comes first: an active problem may be only suspected."""
    verified, course = verification.terms, clinical.terms
    for term in sorted(verified | course):
        standing(term.replace(" ", "-"))
    claims = [status for code, status in VERIFICATION.items() if code in verified]
    claims += [status for code, status in CLINICAL.items() if code in course]
    return claims[0] if claims else Status.UNSTATED
