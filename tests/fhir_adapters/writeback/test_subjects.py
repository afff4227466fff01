import json
from dataclasses import replace
from datetime import date

import pytest

from fhir_adapters.writeback.extensions import CRITERION, find, recorded
from fhir_adapters.writeback.statuses import StudyStatus, SubjectStatus
from model.chart import Gap, Part
from model.screening import Outcome
from tests.fhir_adapters.writeback.samples import (
    CANDIDATE,
    EXCLUDED,
    HAS_GOUT,
    QUOTE,
    STUDY,
    SUPPRESSED,
    changed_on,
    everything,
    only,
    publish,
    publisher_to,
)

NOT_RELEVANT = replace(CANDIDATE, outcome=Outcome.NOT_RELEVANT, criteria=())
GAPS = (Gap(Part.DIAGNOSES, "the search failed"),)


def set_by_hand(ehr, status):
    ehr.put(only(ehr) | {"status": status})


def test_a_candidate_is_written_with_its_reasons_and_listed(ehr):
    reference = publish(ehr, CANDIDATE)

    subject = only(ehr)
    assert (subject["status"], subject["individual"]) == ("candidate", {"reference": "Patient/p1"})
    assert subject["study"] == {"reference": f"ResearchStudy/{only(ehr, 'ResearchStudy')['id']}"}
    criterion = find(subject, CRITERION)
    assert find(criterion, "verdict")["valueCode"] == "met"
    assert find(find(criterion, "evidence"), "record")["valueReference"] == {"reference": "Condition/c1"}
    assert only(ehr, "List")["entry"] == [{"item": {"reference": reference}}]


@pytest.mark.parametrize("outcome", [outcome for outcome in Outcome if outcome != Outcome.CANDIDATE])
def test_nobody_else_becomes_a_subject(ehr, outcome):
    assert publish(ehr, replace(CANDIDATE, outcome=outcome)) == ""
    assert ehr.all("ResearchSubject") == []


@pytest.mark.parametrize("quotes", [False, True])
def test_quotes_are_written_only_if_allowed(ehr, quotes):
    publish(ehr, CANDIDATE, quotes=quotes)
    assert (QUOTE in json.dumps(everything(ehr))) == quotes


def test_forbidding_quotes_removes_those_written(ehr):
    publish(ehr, CANDIDATE, quotes=True)
    publish(ehr, CANDIDATE)
    assert QUOTE not in json.dumps(everything(ehr))


def test_a_rerun_on_another_day_writes_nothing(ehr):
    publish(ehr, CANDIDATE)
    before = everything(ehr)
    reworded = replace(HAS_GOUT, explanation="Gout was recorded a day longer ago")
    publish(ehr, replace(CANDIDATE, as_of=date(2025, 8, 2), score=0.79, criteria=(reworded,), produced_by="newer"))
    assert everything(ehr) == before


@pytest.mark.parametrize(
    ("later", "status"), [(EXCLUDED, "ineligible"), (NOT_RELEVANT, "ineligible"), (SUPPRESSED, "withdrawn")]
)
def test_a_dropout_is_updated_once_and_leaves_the_list(ehr, later, status):
    publish(ehr, CANDIDATE)
    publish(ehr, later)
    before = everything(ehr)
    publish(ehr, replace(later, criteria=(), summary="Something else"))

    assert (only(ehr)["status"], recorded(only(ehr), "outcome")) == (status, later.outcome)
    assert "entry" not in only(ehr, "List")
    assert everything(ehr) == before


def test_a_dropout_who_qualifies_again_is_a_candidate(ehr):
    for screening in (CANDIDATE, EXCLUDED, CANDIDATE):
        publish(ehr, screening)
    assert only(ehr)["status"] == "candidate"


@pytest.mark.parametrize("outcome", [Outcome.UNDETERMINED, Outcome.NOT_RELEVANT])
def test_an_unread_chart_does_not_delist(ehr, outcome):
    publish(ehr, CANDIDATE)
    before = everything(ehr)
    publish(ehr, replace(NOT_RELEVANT, outcome=outcome, gaps=GAPS))
    assert everything(ehr) == before


@pytest.mark.parametrize("earlier", [CANDIDATE, EXCLUDED])
def test_an_opt_out_strips_the_explanations(ehr, earlier):
    for screening in (CANDIDATE, earlier, SUPPRESSED):
        publish(ehr, screening)
    assert "gout" not in json.dumps(only(ehr)).lower()


def test_a_rerun_after_a_persons_change_writes_nothing(ehr):
    publish(ehr, CANDIDATE)
    set_by_hand(ehr, "withdrawn")
    before = everything(ehr)
    publish(ehr, CANDIDATE)
    assert everything(ehr) == before


@pytest.mark.parametrize("later", [EXCLUDED, SUPPRESSED])
def test_a_persons_status_stands_beside_the_new_outcome(ehr, later):
    publish(ehr, CANDIDATE)
    set_by_hand(ehr, "on-study")
    publish(ehr, later)
    assert (only(ehr)["status"], recorded(only(ehr), "outcome")) == ("on-study", later.outcome)


def test_candidate_is_a_persons_status_if_they_set_it_back(ehr):
    publish(ehr, CANDIDATE)
    publish(ehr, EXCLUDED)
    set_by_hand(ehr, "candidate")
    publish(ehr, CANDIDATE)
    publish(ehr, EXCLUDED)
    assert only(ehr)["status"] == "candidate"


def test_what_others_added_is_preserved(ehr):
    publish(ehr, CANDIDATE)
    subject, note, number = only(ehr), {"url": "urn:site:note", "valueString": "Call"}, {"value": "S-7"}
    added = {"extension": [*subject["extension"], note], "identifier": [number, *subject["identifier"]]}
    ehr.put(subject | added | {"assignedArm": "B"})
    publish(ehr, EXCLUDED)

    subject = only(ehr)
    assert (subject["assignedArm"], subject["identifier"]) == ("B", added["identifier"])
    assert note in subject["extension"]


def test_a_subject_that_the_site_registered_is_not_made_twice(ehr):
    study = replace(STUDY, id="NCT01234567")
    number = {"system": "http://clinicaltrials.gov", "value": study.id}
    theirs = {"resourceType": "ResearchStudy", "id": "theirs", "status": "approved", "identifier": [number]}
    links = {"study": {"reference": "ResearchStudy/theirs"}, "individual": {"reference": "Patient/p1"}}
    ehr.put(theirs)
    ehr.put({"resourceType": "ResearchSubject", "id": "s1", "status": "on-study", **links})

    assert publish(ehr, CANDIDATE, study=study) == "ResearchSubject/s1"
    assert only(ehr)["status"] == "on-study"
    assert only(ehr, "ResearchStudy")["meta"]["versionId"] == "1"


def test_a_decision_survives_a_screen_that_knows_nothing_of_it(ehr):
    publish(ehr, CANDIDATE, decision=SubjectStatus.ELIGIBLE)
    publish(ehr, EXCLUDED)
    assert only(ehr)["status"] == "eligible"


def test_a_decision_taken_back_returns_the_status_to_screening(ehr):
    publish(ehr, CANDIDATE, decision=SubjectStatus.ELIGIBLE)
    publish(ehr, CANDIDATE, undecided=True)
    assert only(ehr)["status"] == "candidate"


def test_a_change_on_the_server_comes_back_and_is_not_undone(ehr):
    publish(ehr, CANDIDATE, decision=SubjectStatus.SCREENING)
    publish(ehr, replace(CANDIDATE, patient="p2"), decision=SubjectStatus.SCREENING)
    (first,) = [each for each in ehr.all("ResearchSubject") if each["individual"]["reference"] == "Patient/p1"]
    ehr.put(first | {"status": "on-study"})
    publish(ehr, EXCLUDED, decision=SubjectStatus.SCREENING)

    with publisher_to(ehr) as publisher:
        assert changed_on(publisher) == {"p1": SubjectStatus.ON_STUDY}


def test_a_closed_study_is_not_reopened_by_a_one_off_screen(ehr):
    with publisher_to(ehr) as publisher:
        publisher.publish_study(STUDY, StudyStatus.CLOSED)
    publish(ehr, CANDIDATE)
    assert only(ehr, "ResearchStudy")["status"] == "closed-to-accrual"


def test_staff_can_choose_again_a_status_that_was_changed_on_the_server(ehr):
    publish(ehr, CANDIDATE, decision=SubjectStatus.SCREENING)
    ehr.put(ehr.all("ResearchSubject")[0] | {"status": "withdrawn"})
    publish(ehr, CANDIDATE, decision=SubjectStatus.SCREENING, anew=True)
    assert [subject["status"] for subject in ehr.all("ResearchSubject")] == ["screening"]
