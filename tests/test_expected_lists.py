"""The candidates that were worked out from the codes of two public data sets."""

from datetime import date

import pytest

from agent.studies.read import read_studies
from fhir_adapters.files import FileSource


@pytest.mark.parametrize(
    ("name", "charts", "as_of", "every"),
    [("hypertension", "synthea", date(2025, 8, 1), 8), ("heart-failure", "mimic-demo", date(2215, 1, 1), 2)],
)
def test_a_share_of_the_patients_gives_its_expected_list(shared, screener, name, charts, as_of, every):
    studies = read_studies(str(shared / "studies" / f"{name}.yaml"))
    expected = set((shared / "studies" / f"{name}.expected.txt").read_text().split())
    with FileSource(shared / "data" / "fhir" / charts) as source:
        patients = sorted(source.patient_ids())[::every]
        results = [screener.screen(chart, studies, as_of)[0] for chart in source.charts(patients)]
    assert {result.patient for result in results if result.outcome.listed} == expected.intersection(patients) != set()
