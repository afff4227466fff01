import json
import socket

import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from agent.runs.site import Site
from model.errors import InputError, TrialsieveError
from model.screener import Screener
from tests.agent.hospital import id_of
from tests.sandbox import ndjson

STUDY = "id: asthma\nconditions: [Asthma]\ninclusion: [Asthma]\nexclusion: [History of stroke]\n"


def chart(patient, *conditions):
    yield {"resourceType": "Patient", "id": patient, "birthDate": "1970-03-04", "gender": "female"}
    for name in conditions:
        about = {"subject": {"reference": f"Patient/{patient}"}, "code": {"text": name}, "onsetDateTime": "2020-01-01"}
        yield {"resourceType": "Condition", "id": f"{patient}-{name}", **about}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "study.yaml").write_text(STUDY)
    charts = [*chart("fit", "Asthma"), *chart("out", "Asthma", "Stroke"), *chart("well", "Gout")]
    (tmp_path / "charts.ndjson").write_text(ndjson(charts))
    return tmp_path


@pytest.fixture
def models(screener, monkeypatch):
    """The session's, so that they load once."""
    monkeypatch.setattr(Site, "screener", lambda _: screener)


@pytest.fixture
def no_models(monkeypatch):
    monkeypatch.setattr(Site, "screener", lambda _: pytest.fail("the models were loaded"))


def screen(*options, source="charts.ndjson"):
    fixed = ["screen", "--source", source, "--study", "study.yaml", "--as-of", "2025-08-01", "--format", "jsonl"]
    return CliRunner().invoke(app, [*fixed, *options], catch_exceptions=False)


def outcomes(result):
    return {line["patient"]: line["outcome"] for line in map(json.loads, result.stdout.splitlines())}


def test_only_the_listed_are_reported_and_only_results_reach_stdout(models):
    result = screen()
    assert (result.exit_code, outcomes(result)) == (0, {"fit": "candidate"})


def test_all_reports_every_pair_even_after_a_screen_that_kept_less(models):
    screen()
    assert outcomes(screen("--all")) == {"fit": "candidate", "out": "excluded", "well": "not_relevant"}


def test_pairs_are_evaluated_in_full(models, folder):
    (folder / "pairs.tsv").write_text("patient\tstudy\tlabel\nwell\tasthma\tno\n")
    (line,) = map(json.loads, screen("--pairs", "pairs.tsv").stdout.splitlines())
    assert [criterion["text"] for criterion in line["criteria"]] == ["Asthma", "History of stroke"]


def test_an_unchanged_chart_is_not_screened_again(models, folder, monkeypatch):
    first, screened, real = screen(), [], Screener.examine

    def noting(self, chart, *arguments, **options):
        screened.append(id_of(chart))
        return real(self, chart, *arguments, **options)

    monkeypatch.setattr(Screener, "examine", noting)
    (folder / "charts.ndjson").write_text((folder / "charts.ndjson").read_text() + ndjson(chart("well", "Migraine")))
    assert screen().stdout == first.stdout
    assert screened == ["well"]


def test_an_unknown_patient_is_named_and_costs_only_itself(models, folder):
    (folder / "ids.txt").write_text("fit\nnobody\n")
    result = screen("--patients", "ids.txt", "--all")
    assert (result.exit_code, outcomes(result)) == (3, {"fit": "candidate", "nobody": "undetermined"})
    assert "undetermined: nobody" in result.stderr


def test_a_broken_line_ends_with_status_3_and_results(models, folder):
    with (folder / "charts.ndjson").open("a") as file:
        file.write('{"resourceType": "Observation", "subject": {"reference": "Patient/fit"}, "co\n')
    assert screen("--output", "out.jsonl").exit_code == 3
    assert json.loads((folder / "out.jsonl").read_text())["gaps"]


@pytest.mark.parametrize("form", ["table", "csv", "html"])
def test_each_format_names_the_candidate(models, folder, form):
    assert screen("--format", form, "--output", "out").stdout == ""
    assert "fit" in (folder / "out").read_text().replace("<b>", " ").replace("<", " ").replace(",", " ").split()


def test_a_bundle_holds_the_study_its_candidate_and_the_list(models, folder):
    screen("--write-to", "bundle.json")
    entries = json.loads((folder / "bundle.json").read_text())["entry"]
    assert [entry["resource"]["resourceType"] for entry in entries] == ["ResearchStudy", "ResearchSubject", "List"]


@pytest.mark.parametrize(
    ("options", "content", "message"),
    [
        (["--study", "given"], "", "holds no study"),
        (["--pairs", "given"], "patient,study\nfit,copd\n", "studies that were not given: copd"),
        (["--patients", "given"], "0012\n", "None of the patients is in .*: 0012"),
        (["--profile", "large"], "", "Unknown profile"),
        (["--source", "nowhere"], "", "no file or folder"),
        (["--output", "nowhere/out"], "", "Cannot write"),
        (["--write-to", "nowhere/out"], "", "Cannot write"),
    ],
)
def test_bad_input_is_refused_before_the_models_load(no_models, folder, options, content, message):
    (folder / "given").write_text(content)
    with pytest.raises(InputError, match=message):
        screen(*options)


def test_an_ambiguous_date_is_refused(no_models):
    result = screen("--as-of", "01/02/2024")
    assert (result.exit_code, "year-month-day" in result.stderr) == (2, True)


@pytest.mark.parametrize("option", ["--source", "--write-to"])
def test_an_unreachable_server_fails_early_and_leaves_the_old_output(no_models, folder, monkeypatch, option):
    for section in ("EHR", "WRITE"):
        monkeypatch.setenv(f"TRIALSIEVE_{section}__ATTEMPTS", "1")
    (folder / "out").write_text("yesterday's")
    with socket.socket() as closed, pytest.raises(TrialsieveError, match=r"127\.0\.0\.1"):
        closed.bind(("127.0.0.1", 0))
        screen(option, f"http://127.0.0.1:{closed.getsockname()[1]}", "--output", "out")
    assert [path.read_text() for path in folder.glob("*out*")] == ["yesterday's"]


def test_study_show_puts_each_criterion_beside_its_reading():
    shown = CliRunner().invoke(app, ["study", "show", "study.yaml"], catch_exceptions=False).stdout
    assert "- text: History of stroke\n    rule: history of stroke\n" in shown.partition("exclusion:")[2]


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_results_are_the_same_bytes_on_one_core_and_on_several(models, folder, monkeypatch, options):
    monkeypatch.setenv("TRIALSIEVE_RUNS__BATCH", "1")
    with (folder / "charts.ndjson").open("a") as file:
        file.write(ndjson(chart("wheezy", "Asthma", "Eczema")))
    outputs = []
    for cores in ("1", "2"):
        monkeypatch.setenv("TRIALSIEVE_MODELS__THREADS", cores)
        monkeypatch.setenv("TRIALSIEVE_HOME", str(folder / cores))
        outputs.append(screen(*options))
    assert outputs[0].stdout == outputs[1].stdout
    assert outcomes(outputs[1])["wheezy"] == "candidate"
