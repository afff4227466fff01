"""Backup and restore, with the tools that docs/operating.md names."""

import shutil
import subprocess

import pytest

from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.settings import StoreSettings
from agent.store.tables.runs import RunRow, RunState, Step
from tests.agent.hospital import Hospital, choosing_ids, stored_results
from tests.services import postgres_database


def run(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"there is no {command[0]}")
    subprocess.run(command, check=True)


def test_a_copy_of_a_live_sqlite_store_restores_to_the_same_results(hospital, home, tmp_path):
    (tmp_path / "restored").mkdir()
    run("sqlite3", home / "store.sqlite", f".backup {tmp_path}/restored/store.sqlite")
    with Site(hospital.site.settings.model_copy(update={"home": tmp_path / "restored"})) as site:
        assert stored_results(site.store) == stored_results(hospital.site.store) != {}


@pytest.mark.parametrize("any_store", ["postgresql"], indirect=True)
def test_a_dump_made_in_mid_run_restores_to_the_same_results_and_no_second_subject(any_store, make_hospital, tmp_path):
    hospital = make_hospital()
    choosing_ids(hospital.ehr)
    run_id = hospital.start()
    hospital.work_until(Step.SCREEN)
    url, dump = hospital.site.settings.store.url.get_secret_value(), tmp_path / "trialsieve.dump"
    run("pg_dump", "--format", "custom", "--file", dump, url)
    advance(hospital.site)

    with postgres_database() as empty:
        run("pg_restore", "--no-owner", "--dbname", empty, dump)
        with Site(hospital.site.settings.model_copy(update={"store": StoreSettings(url=empty)})) as site:
            advance(site)
            assert Hospital(hospital.ehr, site).row(RunRow, run_id).state == RunState.DONE
            assert stored_results(site.store) == stored_results(any_store)
    assert hospital.statuses() == {"ann": "candidate", "bea": "candidate"}
