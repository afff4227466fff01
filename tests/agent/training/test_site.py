"""`trialsieve train` and `trialsieve models`, on a store of small charts."""

import json
import re
from contextlib import closing
from datetime import date

import pytest
from typer.testing import CliRunner

from agent import clock
from agent.cli.app import app
from agent.runs.site import Site
from agent.settings import load_settings
from agent.store.cohorts import save_cohort
from agent.store.database import open_store
from agent.store.patients import load_patients, register_patients, save_chart
from agent.store.studies import add_study
from agent.store.tables.results import CorrectionRow, DecisionRow, StaffStatus
from agent.training.stored_labels import listed_enrolments, read_site
from agent.training.versions import checkpoint_in_use
from fhir_adapters.files.enrolments import Enrolment
from fhir_adapters.server.cohort import Cohort
from model.chart import Chart, Patient
from model.errors import InputError
from model.learned.compose.checkpoint import SHIPPED, Checkpoint
from model.learned.models import load_models
from model.learned.training.labels import MET, NOT_MET, UNKNOWN
from model.screening import Verdict
from model.study import Criterion, Section, Study
from tests.model.learned.compose.charts import TODAY, reading

STUDY = Study("gout", criteria=(Criterion(Section.INCLUSION, "Gout"), Criterion(Section.EXCLUSION, "Asthma")))


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).output


@pytest.fixture
def store(home, vocabulary):
    """Patient 1 is enrolled, staff corrected a verdict of theirs, and patient 2, also enrolled, has since opted out."""
    with closing(open_store(load_settings())) as store:
        with store.writing() as session:
            save_cohort(session, "all", "charts", Cohort())
            add_study(session, STUDY, cohort="all")
            keys = register_patients(session, "charts", [f"p{number:02}" for number in range(1, 31)])
            for row in load_patients(session, keys.values()):
                chart = reading(vocabulary, ["Gout" if row.key % 2 else "Asthma"]).chart
                save_chart(
                    session, row, Chart(Patient("p"), withheld="opted out") if row.key == 2 else chart, today=TODAY
                )
            session.add_all(
                DecisionRow(study_id="gout", patient_key=key, status=StaffStatus.ENROLLED) for key in (1, 2)
            )
            named = {
                "study_id": "gout",
                "patient_key": 1,
                "criterion": "c",
                "section": Section.EXCLUSION,
                "text": "Asthma",
            }
            session.add(
                CorrectionRow(
                    **named, verdict=Verdict.UNKNOWN, explanation="", seen="", author="", updated_at=clock.now()
                )
            )
        yield store


def site_labels(store, vocabulary, *, enrolled=(), most_patients=100):
    with store.reading() as session:
        return read_site(
            session, vocabulary, today=date(2025, 1, 1), enrolled=enrolled, most_patients=most_patients, seed=0
        )


def trained(*options):
    return re.search(r"models promote (\w+)", run("train", "--steps", 2, *options))[1]


def test_enrolments_give_labels_and_staff_verdicts_override_them(store, vocabulary):
    given = site_labels(store, vocabulary, enrolled=[Enrolment("p03", ("7", "gout"))]).given
    assert given == {(0, 1): MET, (1, 1): UNKNOWN, (0, 3): MET, (1, 3): NOT_MET}


def test_labelled_patients_are_always_taken_but_never_one_who_opted_out(store, vocabulary):
    assert list(site_labels(store, vocabulary, most_patients=1).people) == [1]


def test_an_enrolment_of_nobody_stored_is_refused_without_naming_them(store, vocabulary):
    with pytest.raises(InputError, match="None of the enrolments") as refusal:
        site_labels(store, vocabulary, enrolled=[Enrolment("stranger", ("gout",))])
    assert "stranger" not in str(refusal.value)


def subject(patient, status, study):
    individual = {"reference": f"Patient/{patient}"}
    return {"resourceType": "ResearchSubject", "status": status, "individual": individual, "study": study}


SUBJECTS = [
    subject("p03", "on-study", {"reference": "ResearchStudy/7"}),
    subject("p04", "candidate", {"reference": "ResearchStudy/7"}),
    subject("p05", "follow-up", {"identifier": {"value": "gout"}}),
    subject("p06", "on-study", {"reference": "ResearchStudy/8"}),
    {"resourceType": "ResearchStudy", "id": "7", "identifier": [{"value": "IRB-1"}, {"value": "gout"}]},
]
ENROLMENT_FILES = {
    "lines.ndjson": "\n".join(map(json.dumps, SUBJECTS)),
    "bundle.json": json.dumps({"resourceType": "Bundle", "entry": [{"resource": each} for each in SUBJECTS]}),
    "table.csv": "patient,study\np03,gout\np05,gout\np06,other\n",
}


@pytest.mark.parametrize("name", ENROLMENT_FILES)
def test_earlier_enrolments_come_from_research_subjects_or_a_table(store, vocabulary, tmp_path, name):
    (tmp_path / name).write_text(ENROLMENT_FILES[name])
    labels = site_labels(store, vocabulary, enrolled=listed_enrolments(tmp_path / name), most_patients=1)
    assert (list(labels.people), labels.unmatched) == ([1, 3, 5], 1)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (None, "Cannot read"),
        (json.dumps(SUBJECTS[1]), "no ResearchSubject whose"),
        ('{"resourceType": "Res', "damaged"),
    ],
)
def test_a_file_of_enrolments_that_cannot_be_used_says_why(tmp_path, content, message):
    if content:
        (tmp_path / "subjects.ndjson").write_text(content)
    with pytest.raises(InputError, match=message):
        listed_enrolments(tmp_path / "subjects.ndjson")


def test_training_compares_and_changes_nothing(store, models):
    output = run("train", "--steps", 2)
    assert "Training: step 1 of 2" in output
    assert re.search(rf"Model +{models.checkpoint.version} +\w{{12}}", output)
    assert re.search(r"AUROC, mean of 2 criteria +1\.000 +1\.000", output)
    assert checkpoint_in_use(load_settings()).path == SHIPPED
    assert f"from {models.checkpoint.version}" in run("models", "list")


def test_the_seed_decides_the_model(store, models, bert, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    first, again, other = (trained("--encoder", bert, "--seed", seed) for seed in (1, 1, 2))
    assert first == again != other


def test_a_promotion_and_its_undoing_reach_a_worker_with_another_disk(store, models, home, tmp_path, monkeypatch):
    version = trained()
    with monkeypatch.context() as elsewhere:
        elsewhere.setenv("TRIALSIEVE_STORE__URL", str(store.engine.url))
        elsewhere.setenv("TRIALSIEVE_HOME", str(tmp_path / "worker"))
        worker = Site(load_settings())
    with worker:
        run("models", "promote", version)
        assert version in worker.screener().version
        run("models", "undo")
        assert Checkpoint.read(SHIPPED).version in worker.screener().version


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["train"], "at least 20 stored charts"),
        (["train", "--design", "best"], "use ours or published"),
        (["models", "promote", "abc"], "No model abc"),
        (["models", "undo"], "nothing to undo"),
    ],
)
def test_what_cannot_be_done_says_why(arguments, message):
    with pytest.raises(InputError, match=message):
        run(*arguments)


def test_fetched_models_are_all_that_an_offline_machine_needs(models, tmp_path, monkeypatch):
    run("models", "fetch", tmp_path / "fetched")
    files = sorted((tmp_path / "fetched").rglob("*"))
    monkeypatch.setenv("TRIALSIEVE_MODELS__FOLDER", str(tmp_path / "fetched"))
    monkeypatch.setenv("TRIALSIEVE_MODELS__DEVICE", "cpu")
    offline = load_models(load_settings().models, models.vocabulary)
    assert offline.ranker.encoder.files.folder.is_relative_to(tmp_path)
    assert (offline.version, offline.calibration) == (models.version, models.calibration)
    assert (offline.embed(["gout"]) == models.embed(["gout"])).all()
    assert sorted((tmp_path / "fetched").rglob("*")) == files


def test_rejected_suggestions_are_no_longer_made_once_the_trained_model_is_promoted(store, screener, vocabulary):
    criterion = Criterion(Section.INCLUSION, "Gout, staged by the Zorblatt consortium's method")
    staged, gouty = Study("staged", criteria=(criterion,)), reading(vocabulary, ["Gout"]).chart
    assert screener.screen(gouty, [staged], TODAY)[0].criteria[0].verdict == Verdict.MET
    named = {"study_id": "staged", "criterion": "c", "section": criterion.section, "text": criterion.text}
    rejected = {"verdict": Verdict.UNKNOWN, "explanation": "", "seen": "", "author": "", "updated_at": clock.now()}
    with store.writing() as session:
        add_study(session, staged, cohort="all")
        session.add_all(CorrectionRow(**named, **rejected, patient_key=key) for key in range(1, 31, 2))
    output = run("train", "--steps", 2)
    assert re.search(r"agreement with \d+ staff verdicts\W+0.000\W+1.000", output), output
    run("models", "promote", re.search(r"models promote (\w+)", output)[1])
    with Site(load_settings()) as site:
        assert site.screener().screen(gouty, [staged], TODAY)[0].criteria[0].verdict == Verdict.UNKNOWN
