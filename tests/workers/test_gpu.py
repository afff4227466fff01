"""The GPU worker as deploy/ sets it up, with no network, broker or database server.

BERTs of seeded random weights stand in for the encoders. TEST_BIOBERT names a real one to take BioBERT's place.
"""

import json
import os
import subprocess
import sys

import orjson
import pytest
import torch

from agent.runs.dispatch import advance
from agent.runs.site import Site
from agent.settings import Settings
from agent.store.cohorts import save_cohort
from agent.store.studies import add_study
from agent.store.tables.runs import RunRow, RunState
from deploy.local.processes import worker
from fhir_adapters.server.cohort import Cohort
from model.learned.encoder import gpu
from model.learned.encoder.cache import Encoders
from model.learned.encoder.files import find_encoder
from model.learned.profiles import MINILM, PROFILES, ModelSettings
from tests.agent.hospital import STUDY, WARD, Hospital, stored_results, variables
from tests.model.learned.encoder.seeded import write_bert
from tests.workers.conftest import IMPORTING_TESTS, read_log

BIOBERT = PROFILES["biobert"]
ON_CUDA = [pytest.mark.gpu, pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")]


@pytest.fixture
def models(tmp_path, monkeypatch):
    """The settings for a folder of fetched models."""
    folder, stand_in = tmp_path / "models", os.environ.get("TEST_BIOBERT")
    write_bert(folder / MINILM, width=384, layers=2)
    if stand_in:
        (folder / BIOBERT.encoder).parent.mkdir()
        (folder / BIOBERT.encoder).symlink_to(find_encoder(stand_in).folder)
    else:
        write_bert(folder / BIOBERT.encoder, layers=2)
    monkeypatch.setattr(Encoders, "trained_with", lambda self, name, *_, **__: self.named(name))  # as seeded.py does
    return {"profile": "biobert", "folder": folder}


def hospital_of(site, charts):
    with site.store.writing() as session:
        save_cohort(session, "all", str(charts), Cohort())
        add_study(session, STUDY, cohort="all")
    return Hospital(None, site)


def verdicts(site):
    return {
        pair: (outcome, [(each.verdict, each.basis, each.compose is not None) for each in screening.criteria])
        for pair, (outcome, _, _, screening) in stored_results(site.store).items()
        if pair[1] != "dee"  # whether asthma seems like hypertension is up to the random weights
    }


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=ON_CUDA)])
def test_a_biobert_worker_gives_the_verdicts_of_the_cpu_and_says_where_it_runs(tmp_path, models, device):
    (charts := tmp_path / "charts.ndjson").write_text("\n".join(map(json.dumps, WARD)))
    (queues := tmp_path / "queues").mkdir()
    options = dict.fromkeys(("data_folder_in", "data_folder_out"), str(queues)) | {
        "control_folder": str(tmp_path / "c")
    }
    shared = {
        "store": {"url": f"sqlite:///{tmp_path}/store.sqlite"},
        "broker": {"url": "filesystem://", "options": options},
        "runs": {"attempts": 1},
    }
    env = variables(shared | {"models": models | {"device": "auto" if device == "cuda" else "cpu"}})
    env |= IMPORTING_TESTS | {"TRIALSIEVE_BROKER__OPTIONS": json.dumps(options)}

    with (
        Site(Settings(**shared)) as site,
        Site(Settings(home=tmp_path / "cpu", models=models | {"device": "cpu"})) as here,
    ):
        hospital = hospital_of(site, charts)
        run_id = hospital.start()
        with worker("fetch,screen,publish", tmp_path, env, app="tests.workers.seeded") as process:
            advance(site)
            hospital_of(here, charts).run()
            process.wait_for(lambda: hospital.row(RunRow, run_id).ended_at)
        assert hospital.row(RunRow, run_id).state == RunState.DONE
        assert {"ann", "bea"} <= hospital.listed()
        assert verdicts(site) == verdicts(here)

    log = read_log(process.log)
    (ready,) = [line for line in log if line["message"] == "Models ready"]
    assert ready["device"].startswith(device)
    assert "BioBERT" in ready["models"]
    assert BIOBERT.notice in [line["message"] for line in log]


@pytest.mark.parametrize(("child", "card"), [(0, "4"), (1, "7"), (2, "4")])
def test_each_child_of_a_worker_keeps_one_card(monkeypatch, child, card):
    monkeypatch.setenv("TRIALSIEVE_BROKER__URL", "filesystem://")  # importing the package makes the app
    from workers.process import place_on_gpu

    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "4,7")
    monkeypatch.setattr("workers.process.current_process", lambda: type("Child", (), {"index": child}))
    place_on_gpu()
    assert os.environ["CUDA_VISIBLE_DEVICES"] == card


@pytest.mark.parametrize(
    ("device", "has_driver", "cards", "expected"),
    [
        ("auto", True, None, True),
        ("auto", True, "", False),
        ("auto", False, None, False),
        ("auto", False, "0", True),
        ("cuda", False, "", True),
        ("cpu", True, "0", False),
    ],
)
def test_a_gpu_is_expected_by_the_setting_the_cards_or_the_driver(monkeypatch, device, has_driver, cards, expected):
    monkeypatch.setattr(gpu, "_has_driver", lambda: has_driver)
    monkeypatch.setattr(os, "environ", {} if cards is None else {"CUDA_VISIBLE_DEVICES": cards})
    assert gpu.expects_gpu(ModelSettings(device=device)) == expected


def test_a_command_says_once_that_it_leaves_a_gpu_unused(monkeypatch, caplog):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    gpu._warn_once.cache_clear()
    assert [gpu.uses_gpu(ModelSettings()) for _ in range(2)] == [False, False]
    assert caplog.text.count("run on the CPU") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="it stands a library in for the driver")
def test_a_worker_that_cannot_use_its_gpu_stops_before_it_takes_a_job(tmp_path):
    """With the default settings, on a machine whose driver loads and does not work."""
    (tmp_path / "libcuda.so.1").symlink_to(orjson.orjson.__file__)
    (tmp_path / "torch.py").write_text("def ones(*_, device): raise RuntimeError('The driver is too old')")
    options = json.dumps(dict.fromkeys(("data_folder_in", "data_folder_out", "control_folder"), str(tmp_path)))
    env = variables({"broker": {"url": "filesystem://", "options": options}})
    command = [sys.executable, "-m", "celery", "-A", "workers", "--quiet", "worker", "-Q", "screen"]
    env = os.environ | env | dict.fromkeys(("LD_LIBRARY_PATH", "PYTHONPATH"), str(tmp_path))
    env.pop("CUDA_VISIBLE_DEVICES", None)
    done = subprocess.run(
        command, env=env, cwd=IMPORTING_TESTS["PYTHONPATH"], capture_output=True, text=True, check=False, timeout=120
    )
    assert done.returncode == 1
    assert "cannot use its GPU (RuntimeError: The driver is too old)" in done.stderr
