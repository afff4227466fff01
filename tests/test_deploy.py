"""deploy/ agrees with the code that it runs. No container engine is needed."""

import tomllib
from pathlib import Path

import pytest
import typer
import yaml
from packaging.requirements import Requirement

from agent.cli.app import app
from agent.runs.broker import ALL_QUEUES, QUEUES
from agent.settings import load_settings

ROOT = Path(__file__).resolve().parents[1]
DEPLOY = ROOT / "deploy"
SERVICES = yaml.safe_load((DEPLOY / "compose.yaml").read_text())["services"]
COMMANDS = {name: service.get("command", [""]) for name, service in SERVICES.items()}


@pytest.mark.parametrize("service", [name for name, command in COMMANDS.items() if command[0] == "trialsieve"])
def test_a_services_command_exists_and_takes_its_options(service):
    _, name, *options = COMMANDS[service]
    context = typer.main.get_command(app).commands[name].make_context(name, list(options))
    assert {option[2:].replace("-", "_") for option in options[::2]} <= set(context.params)


@pytest.mark.parametrize("profile", ["cpu", "gpu"])
def test_each_queue_has_one_worker(profile):
    started = [COMMANDS[name] for name, service in SERVICES.items() if profile in service.get("profiles", [profile])]
    assert sorted(command[command.index("-Q") + 1] for command in started if "-Q" in command) == sorted(QUEUES)


def test_the_language_models_profile_adds_its_worker_and_publishes_no_port():
    own = {name for name, service in SERVICES.items() if "language-model" in service.get("profiles", ())}
    assert {*QUEUES, *(COMMANDS[name][-1] for name in own if "-Q" in COMMANDS[name])} == set(ALL_QUEUES)
    assert [name for name in own if "ports" in SERVICES[name]] == []


def test_the_gpu_worker_loads_the_example_settings_with_biobert_by_default(monkeypatch):
    for name, value in SERVICES["screen-gpu"]["environment"].items():
        monkeypatch.setenv(name, value.replace("${GPU_MODEL_PROFILE:-biobert}", "biobert"))
    monkeypatch.setenv("TRIALSIEVE_SETTINGS", str(DEPLOY / "site" / "settings.example.toml"))
    assert "non-commercial" in load_settings().models.chosen.notice


def test_the_lock_pins_every_dependency_within_its_bounds():
    lines = (DEPLOY / "constraints.txt").read_text().splitlines()
    pins = dict(line.split("==") for line in lines if not line.startswith("#"))
    for wanted in map(Requirement, tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"]):
        assert pins[wanted.name.lower().replace(".", "-")] in wanted.specifier
