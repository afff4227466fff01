"""Writes a copy of the MIMIC demo in which every patient is alive, and was last discharged on 20 December 2024.

    python -m benchmarks.redate ../shared/data/fhir/mimic-demo OUTPUT_FOLDER

MIMIC hides its patients by scattering their dates over a century, so on any one day nearly every record is stale. All
of a patient's dates are moved by the same number of days here. Screen the copy as of 2025-01-01.
"""

import argparse
import gzip
import re
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import orjson

LAST_DISCHARGE = date(2024, 12, 20)
_DAY = re.compile(r"2[0-2]\d\d-\d\d-\d\d(?=T|$)")


def redate(source: Path, output: Path) -> None:
    discharges: dict[str, date] = {}
    for path in source.glob("MimicEncounter*.ndjson.gz"):
        for stay in _resources(path):
            patient, end = _patient_of(stay), date.fromisoformat(stay["period"]["end"][:10])
            discharges[patient] = max(end, discharges.get(patient, end))
    if not discharges:
        raise ValueError(f"{source} holds no MimicEncounter*.ndjson.gz")
    if output.resolve() == source.resolve():
        raise ValueError("the copy needs a folder of its own")
    output.mkdir(parents=True, exist_ok=True)
    for path in source.glob("*.ndjson.gz"):
        with gzip.open(output / path.name, "wb", compresslevel=1) as copy:
            for resource in _resources(path):
                shift = LAST_DISCHARGE - discharges.get(_patient_of(resource), LAST_DISCHARGE)
                alive = {name: value for name, value in resource.items() if name != "deceasedDateTime"}
                copy.write(orjson.dumps(_moved(alive, shift)) + b"\n")


def _resources(path: Path) -> Iterator[dict[str, Any]]:
    with gzip.open(path) as lines:
        yield from map(orjson.loads, lines)


def _patient_of(resource: dict[str, Any]) -> str:
    return resource["subject"]["reference"].rpartition("/")[2] if "subject" in resource else resource["id"]


def _moved(value: Any, shift: timedelta) -> Any:
    if isinstance(value, dict):
        return {name: _moved(each, shift) for name, each in value.items()}
    if isinstance(value, list):
        return [_moved(each, shift) for each in value]
    if isinstance(value, str) and (day := _DAY.match(value)):
        return f"{date.fromisoformat(day[0]) + shift}{value[day.end() :]}"
    return value


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path)
    parser.add_argument("output", type=Path)
    options = parser.parse_args()
    try:
        redate(options.source, options.output)
    except ValueError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
