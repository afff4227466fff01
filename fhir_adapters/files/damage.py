"""What can still be told about a piece of a file that is not valid."""

import re
from dataclasses import dataclass

from fhir_adapters.resources.references import target

_TYPE = re.compile(r'"resourceType"\s*:\s*"(\w+)"')
_ID = re.compile(r'"id"\s*:\s*"([^"]+)"')
_SUBJECT = re.compile(r'"(?:subject|patient)"\s*:\s*\{[^{}]{0,500}?"reference"\s*:\s*"([^"]+)"')
_CONTAINED = re.compile(r'"contained"\s*:')


@dataclass(frozen=True, slots=True)
class Damage:
    reason: str  # quotes nothing from the file
    kind: str = ""  # the resource type, if it can be told
    subject: str = ""  # likewise, as "Patient/id"


def salvage(line: bytes, reason: str) -> list[Damage]:
    """The type and the patients that a broken line names. Lines that ran together can name several."""
    text = line.decode(errors="replace")
    kinds = set(_TYPE.findall(text))
    if _CONTAINED.search(text):
        kinds.discard("Medication")
    kind = kinds.pop() if len(kinds) == 1 else ""
    if kind == "Patient" and (id := _ID.search(text)):
        return [Damage(reason, kind, f"Patient/{id[1]}")]
    subjects = {target(reference, "Patient") for reference in _SUBJECT.findall(text)}
    return [Damage(reason, "" if kind == "Bundle" else kind, subject) for subject in sorted(subjects) or [""]]
