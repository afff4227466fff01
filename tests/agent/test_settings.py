"""Settings as people write and save them, and their page in the docs."""

import re
from pathlib import Path

import pytest

from agent.settings import Settings, load_settings
from model.errors import InputError

DOCS = Path(__file__).resolve().parents[2] / "docs"
CLEAN = """# Hôpital Nord
timezone = "Europe/Paris"

[runs]
batch = 7

[privacy]
opt_out_list = 'C:\\temp\\new.csv'
"""


@pytest.fixture
def load(home):
    def save_and_load(content, name="settings.toml"):
        home.mkdir(exist_ok=True)
        (home / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_settings()

    return save_and_load


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(" = ", "\t=\t").rstrip(),
        CLEAN.replace("[runs]", "[Runs]"),
    ],
    ids=["byte-order mark", "CRLF", "tabs", "a capital"],
)
def test_a_file_from_a_windows_editor_gives_the_same_settings(load, saved):
    assert load(saved) == load(CLEAN)
    assert (load(saved).runs.batch, load(saved).timezone.key) == (7, "Europe/Paris")


@pytest.mark.parametrize(
    ("saved", "cause"),
    [
        (CLEAN.encode("utf-16"), "not in UTF-8"),
        (CLEAN.encode("cp1252"), "not in UTF-8"),
        (CLEAN.replace("'", '"'), "privacy.opt_out_list holds a tab.*single quotes"),
        ('home = "C:\\Users\\kim"', "line 1.*single quotes"),
        ("timezone = “Europe/Paris”", "straight quotes"),
        ("[runs]\nbatch\xa0= 7", "line 2.*non-breaking"),
        ("[runs]\nhold_share = 0,5", "line 2.*1.5"),
        ('timezone = "Eastern Standard Time"', "timezone"),
        ("[runs]\nbtach = 7", "runs.btach"),
        ("[models]\nprofil = 'biobert'", "models.profil"),
        ("[policy]\nwashout = 3", "policy.washout"),
        ("[run]\nbatch = 7", "run: Extra"),
        ("[broker]\nurl = 'rabbit.example.org'", "broker.url.*amqp://"),
        pytest.param("a = " + "[" * 5000, "nested too deeply", id="deep"),
        pytest.param("\n" * 2 * 10**6, "over 1 MB", id="large"),
    ],
)
def test_a_file_that_cannot_be_taken_as_meant_gets_its_cause_named(load, saved, cause):
    with pytest.raises(InputError, match=cause):
        load(saved)


def test_a_file_to_which_notepad_added_txt_is_not_passed_over(load):
    with pytest.raises(InputError, match=r"Take \.txt off"):
        load(CLEAN, "settings.toml.txt")


def test_a_variable_wins_over_the_file_and_leaves_the_rest_of_its_section(load, monkeypatch):
    monkeypatch.setenv("TRIALSIEVE_RUNS__BATCH", "9")
    runs = load("[runs]\nbatch = 7\nattempts = 2").runs
    assert (runs.batch, runs.attempts) == (9, 2)


def test_an_empty_variable_turns_the_broker_off(load, monkeypatch):
    monkeypatch.setenv("TRIALSIEVE_BROKER__URL", "")
    assert load("[broker]\nurl = 'amqp://host'").broker.url is None


@pytest.mark.parametrize(
    ("variable", "cause"),
    [
        ("TRIALSIEVE_STORE_URL", "TRIALSIEVE_STORE__URL"),
        ("TRIALSIEVE_MODELS_PROFILE", "TRIALSIEVE_MODELS__PROFILE"),
        ("TRIALSIEVE_EHR__SKIP_TYPES", "Bad settings.*ehr"),
        ("TRIALSIEVE_SETTINGS", "No such file"),
    ],
)
def test_a_mistaken_variable_gets_a_message(monkeypatch, variable, cause):
    monkeypatch.setenv(variable, "x")
    with pytest.raises(InputError, match=cause):
        load_settings()


def test_the_docs_list_every_setting_and_no_other():
    declared = set()
    for section, field in Settings.model_fields.items():
        kind = field.annotation
        names = getattr(kind, "model_fields", None) or getattr(kind, "__dataclass_fields__", None)
        declared |= {f"{section}.{name}" for name in names} if names else {section}
    cells = [line.split("|")[1] for line in (DOCS / "settings.md").read_text().splitlines() if line.startswith("| `")]
    listed = {name for cell in cells for name in re.findall("`(.+?)`", cell)}
    like_ehr = {name for name in declared if name.startswith("write.") and name.replace("write.", "ehr.") in listed}
    assert listed | like_ehr == declared
