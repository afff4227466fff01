"""Who enrolled in which study, from a file of ResearchSubjects."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import orjson

from fhir_adapters.files.damage import Damage
from fhir_adapters.files.reader import read_file
from fhir_adapters.resources.paths import text, texts
from fhir_adapters.resources.references import Json, reference_in
from model.errors import InputError

_ENROLLED = ("on-study", "on-study-intervention", "on-study-observation", "follow-up", "off-study")


class Enrolment(NamedTuple):
    patient: str  # the FHIR id
    study_names: tuple[str, ...]  # whatever the study is called: its FHIR id and its identifiers


def read_enrolments(path: Path) -> list[Enrolment]:
    """A study's identifiers, such as its NCT number, are known if the file holds its ResearchStudy too."""
    subjects = []
    names: dict[str, list[str]] = defaultdict(list)
    for resource in _resources(path):
        if resource["resourceType"] == "ResearchStudy":
            names[f"ResearchStudy/{resource.get('id')}"] += texts(resource, "identifier.value")
        elif resource["resourceType"] == "ResearchSubject" and text(resource, "status") in _ENROLLED:
            subjects.append(resource)
    if not subjects:
        raise InputError(f"{path} holds no ResearchSubject whose status is one of {', '.join(_ENROLLED)}.")
    enrolments = []
    for subject in subjects:
        study = reference_in(subject.get("study"), "ResearchStudy")
        called = (*texts(subject, "study.identifier.value"), *names[study], study.removeprefix("ResearchStudy/"))
        enrolments.append(
            Enrolment(reference_in(subject.get("individual"), "Patient").removeprefix("Patient/"), called)
        )
    return enrolments


def _resources(path: Path) -> Iterator[Json]:
    try:
        for piece in read_file(path):
            if isinstance(piece, Damage):
                raise InputError(f"{path} is damaged: {piece.reason}. Export it again.")
            if isinstance(piece, tuple):
                resource, content = piece
                yield orjson.loads(content) if content else resource
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
