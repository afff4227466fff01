"""The migrations, and opening a store."""

import stat

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

import agent.store.tables  # noqa: F401
from agent.settings import Settings
from agent.store.base import Base
from agent.store.blobs import pack, unpack
from agent.store.database import StoreUnavailableError, open_store
from deploy.local.processes import free_port
from model.errors import InputError, TrialsieveError
from tests.services import postgres_database


def test_the_migrations_make_the_tables_that_the_code_declares(any_store):
    with any_store.reading() as session:
        assert compare_metadata(MigrationContext.configure(session.connection()), Base.metadata) == []


@pytest.mark.parametrize("table", [t for t in Base.metadata.sorted_tables if "patient_key" in t.c], ids=str)
def test_a_row_about_a_patient_goes_with_the_patient(table):
    assert "CASCADE" in {key.ondelete for key in table.c.patient_key.foreign_keys}


def test_the_files_are_private(store, home):
    modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in [home, *home.iterdir()]}
    assert modes == {"home": 0o700, "store.sqlite": 0o600, "store.sqlite-wal": 0o600, "store.sqlite-shm": 0o600}


def test_a_shared_database_waits_to_be_migrated():
    with postgres_database() as url, pytest.raises(TrialsieveError, match="trialsieve migrate"):
        open_store(Settings(store={"url": url}))


def test_a_store_from_a_newer_release_is_refused(store):
    with store.writing() as session:
        session.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(TrialsieveError, match="newer release"):
        open_store(Settings())


def test_a_blob_from_a_newer_release_is_refused():
    with pytest.raises(TrialsieveError, match="newer release"):
        unpack(b"\x02" + pack(1)[1:], int)


def test_a_file_that_is_no_database_gets_a_message(home):
    home.mkdir()
    (home / "store.sqlite").write_text("This is some other file, and a long enough one.")
    with pytest.raises(TrialsieveError, match="not a database"):
        open_store(Settings())


def test_a_database_that_is_down_is_named_without_its_password():
    with pytest.raises(StoreUnavailableError) as raised:
        open_store(Settings(store={"url": f"postgresql://u:hunter2@127.0.0.1:{free_port()}/x"}))
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize("url", ["store.db", "mysql://u:hunter2@127.0.0.1/x", "sqlite://"])
def test_a_url_of_another_kind_is_refused(url):
    with pytest.raises(InputError, match="must look like"):
        open_store(Settings(store={"url": url}))
