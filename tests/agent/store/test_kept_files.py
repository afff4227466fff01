import os

import pytest
from sqlalchemy import select

from agent.store.forget import forget
from agent.store.kept_files import SOURCES_KEPT, KeptFiles
from agent.store.tables.one_off import OneOffChartRow, OneOffFilesRow
from fhir_adapters.files import FileSource
from fhir_adapters.privacy import DEFAULT_PRIVACY
from tests.fhir_adapters.files.saved import lines
from tests.fhir_adapters.resources.records import PATIENT, condition

CHARTS = lines({**PATIENT, "identifier": [{"use": "usual", "value": "007"}]}, condition(), b"broken")


@pytest.fixture
def file(tmp_path):
    (tmp_path / "a.ndjson").write_bytes(CHARTS)
    return tmp_path / "a.ndjson"


def read(store, path, privacy=DEFAULT_PRIVACY):
    with FileSource(path, privacy) as source:
        kept = KeptFiles(store, source)
        return kept.contents, [(each.fingerprint, each.load()) for each in kept.held(kept.patient_ids())]


def chart(store, path, privacy=DEFAULT_PRIVACY):
    return read(store, path, privacy)[1][0][1]


def rows(store, column):
    with store.reading() as session:
        return session.scalars(select(column)).all()


def test_unchanged_files_give_the_same_charts_and_warnings_without_being_parsed(any_store, file, monkeypatch):
    first = read(any_store, file)
    monkeypatch.setattr("fhir_adapters.files.sorting.read_file", lambda _: pytest.fail("it was parsed"))
    assert read(any_store, file) == first and first[0].problems


def test_a_change_that_keeps_the_size_and_the_date_is_noticed_and_replaces_the_old_copy(any_store, file):
    chart(any_store, file)
    before = file.stat()
    file.write_bytes(CHARTS.replace(b"Asthma", b"Anemia"))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert [fact.text for fact in chart(any_store, file).facts] == ["Anemia"]
    assert rows(any_store, OneOffChartRow.fhir_id) == ["p"]


def test_a_new_opt_out_is_honored(store, file):
    assert not chart(store, file).withheld
    assert chart(store, file, DEFAULT_PRIVACY.for_run(listed=["7"])).withheld


def test_only_the_latest_sources_are_kept(store, tmp_path):
    paths = [tmp_path / f"{number}.ndjson" for number in range(SOURCES_KEPT + 1)]
    for path in paths:
        path.write_bytes(CHARTS)
        read(store, path)
    assert sorted(rows(store, OneOffFilesRow.source)) == [str(path) for path in paths[1:]]


@pytest.mark.parametrize("name", ["p", "007"])
def test_forgetting_a_patient_drops_the_copy(any_store, file, name):
    read(any_store, file)
    assert not forget(any_store, "someone else")
    assert forget(any_store, name)
    assert rows(any_store, OneOffFilesRow.source) + rows(any_store, OneOffChartRow.fhir_id) == []
