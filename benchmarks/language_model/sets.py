"""The labelled sets, the third of each that is reported apart, and the recorded answers."""

import hashlib
import json
from datetime import date
from pathlib import Path

from agent.runs.once import open_screen
from agent.runs.request import Request, read_chosen
from agent.runs.site import Site
from agent.store.screenings import Depth
from agent.studies.read import read_studies
from model.screening import Screening

AS_OF = {"notes": date(2025, 1, 1), "criteria": date(2024, 1, 15)}
RECORDED = Path(__file__).parent / "recorded"
PARTS = {"all": (False, True), "two thirds": (False,), "set aside": (True,)}


def screened(site: Site, folder: Path) -> dict[tuple[str, str], Screening]:
    """By patient and study."""
    studies = read_studies(str(folder / "studies.jsonl.gz"))
    cohort, pairs = read_chosen(studies, patients=None, pairs=folder / "pairs.tsv")
    source, whole = str(folder / "fhir"), Depth(in_full=True, everything=True)
    request = Request(source=source, studies=studies, as_of=AS_OF[folder.name], cohort=cohort, pairs=pairs, depth=whole)
    with open_screen(site, request, print) as run:
        return {(each.patient, each.study): each for own in run.results() for each in own}


def digest(*texts: str) -> str:
    return hashlib.sha256("\n".join(texts).encode()).hexdigest()[:12]


def is_set_aside(patient_or_study: str) -> bool:
    return int(digest(patient_or_study), 16) % 3 == 0


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]
