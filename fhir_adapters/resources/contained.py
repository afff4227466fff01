"""Records that exist only inside another, such as a lab report's results. Evidence cites the one that holds them."""

from collections.abc import Collection, Iterator

from fhir_adapters.resources.references import Json, objects_in, subject_of
from fhir_adapters.resources.statuses import VOID

_SAID_ONCE = ("encounter", "issued")
_TIMES = ("effectiveDateTime", "effectivePeriod", "effectiveInstant")


def contained_records(container: Json, *, kinds: Collection[str], subjects: Collection[str]) -> Iterator[Json]:
    """Those of these types that are about the patient, completed with what their container says for them."""
    if str(container.get("status")).lower() in VOID or "entered-in-error" in str(container.get("verificationStatus")):
        return
    contained = objects_in(container["contained"])
    for record in contained:
        names_nobody = "subject" not in record and "patient" not in record
        if str(record.get("resourceType")) in kinds and (names_nobody or subject_of(record) in subjects):
            fields = _SAID_ONCE if any(name in record for name in _TIMES) else (*_SAID_ONCE, *_TIMES)
            yield {name: container[name] for name in fields if name in container} | record | {"contained": contained}
