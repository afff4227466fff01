"""What can still be told about a piece of a file that is not valid."""

import io
import re
from dataclasses import dataclass

from fhir_adapters import limits
from fhir_adapters.resources.references import target
from fhir_adapters.resources.types import PARTS, SHARED_TYPES

NOT_JSON = "the file is cut short, or is not valid JSON in UTF-8"
ANY_TYPE = "Bundle"  # as the kind of a damage that may have cost records of every type

_OVERLAP = 4096  # between the chunks of a file, so that no reference is cut in two
# A value counts only if it is whole: one with a stray quote or a bad byte in it names the wrong type or patient.
_END = r'"(?=\s*[,}])'
_TYPE = re.compile(r'"resourceType"\s*:\s*"(\w+)' + _END)
_ID = re.compile(r'"id"\s*:\s*"(?:([^"\0-\x1f\ufffd]+)' + _END + ")?")
_SUBJECT = re.compile(r'"(?:subject|patient)"\s*:\s*\{[^{}]{0,500}?"reference"\s*:\s*"([^"\0-\x1f\ufffd]+)' + _END)
_CONTAINED = re.compile(r'"contained"\s*:')


@dataclass(frozen=True, slots=True)
class Damage:
    reason: str  # quotes nothing from the file
    kind: str = ""  # the resource type, if it can be told
    subject: str = ""  # likewise, as "Patient/id"


def salvage(line: bytes, reason: str) -> list[Damage]:
    """The types and the patients that a broken line names. Lines that ran together can name several."""
    text = line.decode(errors="replace")
    kinds = set(_TYPE.findall(text))
    if kinds == {"Patient"} and (id := _ID.search(text)) and id[1]:
        return [Damage(reason, "Patient", f"Patient/{id[1]}")]
    only_contained = _CONTAINED.search(text) and kinds.isdisjoint(PARTS.keys() - SHARED_TYPES)
    if not kinds or "Bundle" in kinds or only_contained:
        kinds = {""}  # the types that show may not be those that were lost
    subjects = {target(reference, "Patient") for reference in _SUBJECT.findall(text)} or {""}
    return [Damage(reason, kind, subject) for kind in sorted(kinds & {"", *PARTS}) for subject in sorted(subjects)]


def broken_bundle(stream: io.BufferedReader, file_name: str) -> list[Damage]:
    """Whatever follows an error is lost, so everyone whom the file names has a gap. A lost Consent may be a refusal."""
    kinds, subjects, tail = {ANY_TYPE}, {""}, b""
    while chunk := stream.read(limits.MB):
        text, tail = (tail + chunk).decode(errors="replace"), chunk[-_OVERLAP:]
        kinds |= {"Consent"} & {*_TYPE.findall(text), *file_name.split(".")}
        subjects |= {target(reference, "Patient") for reference in _SUBJECT.findall(text)}
    return [Damage(NOT_JSON, kind, subject) for kind in sorted(kinds) for subject in sorted(subjects)]
