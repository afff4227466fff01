"""What a one-off screen is asked for."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

from agent.files.tables import read_ids, read_pairs
from agent.store.screenings import Depth
from fhir_adapters.server.cohort import Cohort
from model.errors import InputError
from model.study import Study

Pairs = Mapping[str, Collection[str]]  # by patient id, the ids of their studies


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Request:
    source: str  # a FHIR base URL, a file or a folder
    studies: Sequence[Study]
    as_of: date
    cohort: Cohort = field(default_factory=Cohort)
    pairs: Pairs | None = None  # None for every study
    depth: Depth = field(default_factory=Depth)
    write_to: str = ""  # the FHIR server to publish to
    release: bool = False  # publish though many listed patients vanish


def read_chosen(studies: Sequence[Study], *, patients: Path | None, pairs: Path | None) -> tuple[Cohort, Pairs | None]:
    """Whom the user's files name."""
    chosen = Cohort(ids=tuple(read_ids(patients))) if patients else Cohort()
    if pairs is None:
        return chosen, None
    given, wanted, among = {study.id for study in studies}, read_pairs(pairs), set(chosen.ids)
    if unknown := list(dict.fromkeys(study for _, study in wanted if study not in given)):
        raise InputError(f"{pairs} names studies that were not given: {some_of(unknown)}. Add them with --study.")
    by_patient = defaultdict(set)
    for patient, study in wanted:
        if not patients or patient in among:
            by_patient[patient].add(study)
    if not by_patient:
        raise InputError(f"No patient of {pairs} is in {patients}. Give only one of the two.")
    return Cohort(ids=tuple(by_patient)), by_patient


def some_of(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")
