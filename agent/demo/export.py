"""The demo's charts as NDJSON."""

from collections.abc import Iterator
from datetime import date
from pathlib import Path

import orjson

from agent.demo import PATIENTS, SEED
from agent.demo.charts import generate_patient
from agent.files.output_file import output_file


def write_export(folder: Path, as_of: date) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    with output_file(path := folder / "charts.ndjson") as file:
        file.writelines(chart_lines(as_of))
    return path


def chart_lines(as_of: date) -> Iterator[str]:
    for number in range(PATIENTS):
        yield from (orjson.dumps(resource).decode() + "\n" for resource in generate_patient(SEED, number, as_of))
