"""Changing a standing study: each change is audited, and the list follows it."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from agent.cli.app import app
from agent.runs.dispatch import advance
from agent.runs.execute import execute
from agent.runs.study_changes import save_version
from agent.store.audit import COMMAND_LINE, Search, search_audit
from agent.store.history import recent_runs
from agent.store.studies import study_version, update_study
from agent.store.tables.runs import Step
from agent.store.tables.studies import StudyRow
from model.study import Criterion, Section, Study
from tests.agent.hospital import STUDY, make_study, trialsieve


@pytest.fixture
def amendment(tmp_path):
    (path := tmp_path / "second.txt").write_text("Amendment two\nInclusion criteria:\n- Hypertension\n")
    return path


def stored(hospital):
    with hospital.site.store.reading() as session:
        return study_version(session, "BP").study


def audited(hospital):
    with hospital.site.store.reading() as session:
        found = search_audit(session, Search(actor="command line"), before=None, limit=50)
    return [entry.row.detail for entry in reversed(found)]


def test_an_update_from_text_says_what_changed_keeps_the_rest_and_rescreens(hospital, amendment):
    whole = replace(STUDY, summary="To see", phase="Phase 2", policy=(("washout_days", 9),))
    with hospital.site.store.writing() as session:
        update_study(session, whole)
    assert "Removed exclusion 2: History of stroke\n" in trialsieve("study", "update", "BP", amendment)
    assert stored(hospital) == replace(whole, criteria=STUDY.criteria[:1])
    assert hospital.listed() == {"ann", "bea", "cal"} and not hospital.row(StudyRow, "BP").is_list_outdated


def test_every_command_that_changes_a_study_is_audited(hospital, amendment):
    day = hospital.site.today() + timedelta(9)
    trialsieve("study", "add", amendment)
    trialsieve("study", "delete", "second")
    trialsieve("study", "pause", "BP")
    trialsieve("study", "update", "BP", amendment, "--effective", day, "--schedule", "0 2 * * *")
    trialsieve("study", "withdraw", "BP")
    trialsieve("study", "sign-off", "BP", "--by", "Dr Kim")
    assert hospital.row(StudyRow, "BP").is_list_outdated
    trialsieve("study", "resume", "BP")
    assert audited(hospital) == [
        *("added", "deleted", "made paused", "schedule 0 2 * * *", f"amendment set for {day}", "amendment withdrawn"),
        *("version 2: signed off by Dr Kim", "made active"),
    ]
    assert stored(hospital).sign_off.by == "Dr Kim" and not hospital.row(StudyRow, "BP").is_list_outdated


def test_a_change_during_the_first_run_ends_with_everyone_on_the_new_version(make_hospital):
    hospital = make_hospital(runs={"batch": 1})
    hospital.start()
    for _ in range(3):  # ann, bea and cal
        execute(hospital.site, hospital.work_until(Step.SCREEN).id)
    with hospital.site.store.writing() as session:
        save_version(session, COMMAND_LINE, make_study("Age over 18"), "a test", after=1)
    advance(hospital.site)
    assert not hospital.listed() and hospital.row(StudyRow, "BP").screened_version == 2
    with hospital.site.store.reading() as session:
        assert len(recent_runs(session)) == 2


def test_a_study_that_takes_a_deleted_ones_id_inherits_nothing(make_hospital):
    hospital = make_hospital()
    hospital.add_study(make_study(id="NEW", disease="Gout"))
    hospital.run()
    trialsieve("study", "delete", "NEW")
    hospital.add_study(make_study(id="NEW", disease="Asthma"))
    hospital.run()
    assert hospital.listed("NEW") == {"dee"}
    assert "published" in CliRunner().invoke(app, ["study", "delete", "BP"]).exception.args[0]


@pytest.mark.parametrize(
    ("status", "published"),
    [("TERMINATED", "closed-to-accrual"), ("SUSPENDED", "temporarily-closed-to-accrual"), ("RECRUITING", "active")],
)
def test_a_study_that_its_registry_has_stopped_is_warned_of_and_is_not_published_as_active(
    make_hospital, tmp_path, status, published
):
    modules = {
        "identificationModule": {"nctId": "NCT01234567"},
        "statusModule": {"overallStatus": status},
        "eligibilityModule": {"eligibilityCriteria": "Inclusion criteria:\n- Asthma"},
    }
    (path := tmp_path / "record.json").write_text(json.dumps({"protocolSection": modules}))
    hospital = make_hospital()
    said = CliRunner().invoke(app, ["study", "add", str(path)]).stderr
    assert (f"as {status.lower()}" in said) == (published != "active")
    hospital.run("NCT01234567")
    assert [each["status"] for each in hospital.ehr.all("ResearchStudy")] == [published]


@pytest.mark.parametrize("conditions", [(), ("Hypertension",), ("Stroke",), ("Gout", "Hypertension")])
def test_leaving_a_criterion_to_a_person_drops_nobody(hospital, screener, conditions):
    def listed(study):
        return {id for id, chart in charts.items() if screener.screen(chart, [study], today)[0].outcome.listed}

    charts, today = {id: hospital.chart(id) for id in ("ann", "cal", "dee")}, hospital.site.today()
    for texts in (["Hypertension"], ["Hypertension or asthma", "Adults"], ["Hypertension", "History of stroke"]):
        study = Study("S", "A trial", tuple(Criterion(Section.INCLUSION, text) for text in texts), conditions)
        for index, criterion in enumerate(study.criteria):
            left = (*study.criteria[:index], replace(criterion, for_person=True), *study.criteria[index + 1 :])
            assert listed(replace(study, criteria=left)) >= listed(study), (texts, index)
