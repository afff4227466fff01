"""Cases: one criterion, one small invented chart and the right verdict. docs/data.md describes their files.

    python -m benchmarks.cases CASES.toml ...

Runs them through `trialsieve screen`, prints those that come out wrong, and exits with 1 if there are any.
"""

import argparse
import base64
import json
import sys
import tempfile
import tomllib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks.command import screen

AS_OF = date(2024, 1, 15)

_SYSTEMS = {
    "icd10": "http://hl7.org/fhir/sid/icd-10-cm",
    "icd9": "http://hl7.org/fhir/sid/icd-9-cm",
    "snomed": "http://snomed.info/sct",
    "loinc": "http://loinc.org",
}
_WITHOUT_SUBJECT = {"AllergyIntolerance", "Consent", "Device", "FamilyMemberHistory", "Immunization"}

Json = dict[str, Any]


@dataclass(frozen=True, slots=True)
class Cases:
    total: int
    wrong: Sequence[str]  # each in words
    ruled_out_wrongly: int

    def __str__(self) -> str:
        return f"{self.total - len(self.wrong)} of {self.total}"


def run_cases(path: Path) -> Cases:
    cases = tomllib.loads(path.read_text(encoding="utf-8"))["cases"]
    studies = [
        {"id": f"s{number}", "title": f"Study {number}"}
        | {section: [case[section]] if section in case else [] for section in ("inclusion", "exclusion")}
        for number, case in enumerate(cases)
    ]
    with tempfile.TemporaryDirectory() as scratch:
        file = _write_lines(Path(scratch) / "studies.jsonl", studies)
        results = screen_invented(cases, file, [study["id"] for study in studies])
    wrong, ruled_out = [], 0
    for number, (case, result) in enumerate(zip(cases, results, strict=True)):
        got = (result["criteria"] or [{"verdict": result["outcome"]}])[0]
        if got["verdict"] not in case["want"].split("|") or not cites_its_chart(got, case, number):
            asked = case.get("inclusion") or case["exclusion"]
            wrong.append(
                f"{asked}: want {case['want']}, got {got['verdict']}. {got.get('explanation')} {case.get('chart')}"
            )
            ruled_out += bool(result["blocker"])
    return Cases(len(cases), wrong, ruled_out)


def screen_invented(patients: Sequence[Json], studies: Path, study_ids: Sequence[str]) -> list[Json]:
    """The result of each patient for the study at the same place in `study_ids`."""
    pairs = [(f"p{number}", study) for number, study in enumerate(study_ids)]
    with tempfile.TemporaryDirectory() as scratch:
        resources = (each for number, patient in enumerate(patients) for each in resources_of(patient, number))
        charts, wanted = _write_lines(Path(scratch) / "charts.ndjson", resources), Path(scratch) / "pairs.tsv"
        wanted.write_text("".join(f"{a}\t{b}\n" for a, b in [("patient", "study"), *pairs]), encoding="utf-8")
        results = screen(charts, studies, AS_OF, wanted)
    return [results[pair] for pair in pairs]


def cites_its_chart(criterion: Json, case: Json, number: int) -> bool:
    """A verdict from the record has evidence, all of it is this patient's, and each quote is exactly in its note."""
    facts = {f"p{number}-{place}": fact for place, fact in enumerate(case.get("chart", ()))} | {f"p{number}": {}}
    for evidence in criterion.get("evidence", ()):
        fact = facts.get(evidence["resource"].rpartition("/")[2])
        if fact is None or ("note" in fact and not (evidence.get("quote") and evidence["quote"] in fact["note"])):
            return False
    return criterion.get("basis") != "record" or bool(criterion.get("evidence"))


def resources_of(case: Json, number: int) -> Iterator[Json]:
    id, person = f"p{number}", {"birthDate": case.get("born", "1965-06-01"), "gender": case.get("sex", "female")}
    yield {"resourceType": "Patient", "id": id} | person | json.loads(case.get("patient", "{}"))
    for place, fact in enumerate(case.get("chart", ())):
        record = _record(fact)
        owner = "patient" if record["resourceType"] in _WITHOUT_SUBJECT else "subject"
        yield record | {"id": f"{id}-{place}", owner: {"reference": f"Patient/{id}"}}


def _record(fact: Json) -> Json:
    when = f"{AS_OF - timedelta(fact.get('days_ago', 5))}T09:00:00Z"
    match fact:
        case {"fhir": written}:
            return json.loads(written)
        case {"dx": name}:
            return {
                "resourceType": "Condition",
                "code": _concept(name, fact),
                "clinicalStatus": _hl7("condition-clinical", fact.get("status", "active")),
                "verificationStatus": _hl7("condition-ver-status", fact.get("verification", "confirmed")),
                "onsetDateTime": when,
                "recordedDate": when,
            }
        case {"rx": name}:
            return {
                "resourceType": "MedicationRequest",
                "medicationCodeableConcept": _concept(name, fact),
                "status": fact.get("status", "active"),
                "intent": "order",
                "authoredOn": when,
            }
        case {"procedure": name}:
            return {
                "resourceType": "Procedure",
                "code": _concept(name, fact),
                "status": fact.get("status", "completed"),
                "performedDateTime": when,
            }
        case {"lab": name}:
            high = {"value": fact.get("upper_limit"), "unit": fact.get("unit")}
            return {
                "resourceType": "Observation",
                "code": _concept(name, fact),
                "category": [_hl7("observation-category", "laboratory")],
                "status": fact.get("status", "final"),
                "valueQuantity": {key: value for key, value in fact.items() if key in ("comparator", "value", "unit")},
                "effectiveDateTime": when,
            } | ({"referenceRange": [{"high": high}]} if "upper_limit" in fact else {})
        case {"allergy": name}:
            return {
                "resourceType": "AllergyIntolerance",
                "code": _concept(name, fact),
                "clinicalStatus": _hl7("allergyintolerance-clinical", "active"),
                "recordedDate": when,
            }
        case {"note": text}:
            data = base64.b64encode(text.encode()).decode()
            return {
                "resourceType": "DocumentReference",
                "content": [{"attachment": {"contentType": "text/plain; charset=utf-8", "data": data}}],
                "status": fact.get("status", "current"),
                "date": when,
            }
    raise ValueError(f"The fact {fact} needs one of dx, rx, procedure, lab, allergy, note and fhir.")


def _concept(name: str, fact: Json) -> Json:
    codings = [{"system": system, "code": fact[key]} for key, system in _SYSTEMS.items() if key in fact]
    return ({"coding": codings} if codings else {}) | ({"text": name} if name else {})


def _hl7(system: str, code: str) -> Json:
    return {"coding": [{"system": f"http://terminology.hl7.org/CodeSystem/{system}", "code": code}]}


def _write_lines(path: Path, objects: Iterable[Json]) -> Path:
    path.write_text("".join(f"{json.dumps(each)}\n" for each in objects), encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("files", type=Path, nargs="+")
    wrong = 0
    for path in parser.parse_args().files:
        cases = run_cases(path)
        print(*cases.wrong, f"{path}: {cases} right, {cases.ruled_out_wrongly} wrongly ruled out", sep="\n")
        wrong += len(cases.wrong)
    sys.exit(1 if wrong else 0)


if __name__ == "__main__":
    main()
