"""Resources saved as files, and read back as charts."""

import json

from fhir_adapters.files import FileSource


def lines(*resources):
    return b"".join((each if isinstance(each, bytes) else json.dumps(each).encode()) + b"\n" for each in resources)


def bundle(*resources):
    return {"resourceType": "Bundle", "entry": [{"resource": each} for each in resources]}


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def read(folder, files, **options):
    with FileSource(write(folder, files), **options) as source:
        return {chart.patient.id: chart for chart in source.charts(source.patient_ids())}


def gaps(charts):
    return {id: [gap.part for gap in chart.gaps] for id, chart in charts.items()}
