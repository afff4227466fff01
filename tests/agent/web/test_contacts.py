"""Reaching a patient: the contact log, what is due, the letter, and what holds across studies."""

from dataclasses import replace
from datetime import timedelta

import pytest
from sqlalchemy import func, select

from agent import clock
from agent.store.tables.patients import PatientRow
from agent.store.tables.recruitment import ContactRow, MilestoneRow, NoContactRow, RecruitmentRow
from tests.agent.hospital import trialsieve
from tests.agent.web.clinic import NAMES, QUOTE, parsed, text
from tests.fhir_adapters.server.invented import patient


def log(clinic, id="ann", *, by="kim", study="BP", days=None, **fields):
    desk = clinic.desk(by)
    plan = {} if days is None else {"next_action": f"Ring {id} again", "due_on": clinic.today + timedelta(days)}
    return desk.submit(desk.page(clinic.path(id, study)), "/contacts", **{"text": "No answer."} | plan | fields)


def due(clinic, name):
    """What is due today, without what is due within the week."""
    return [text(cell) for cell in clinic.desk(name).page("/due").xpath("//main/div//td[@class='whole']/span")]


def test_the_page_says_how_to_reach_the_patient(clinic):
    shown = text(clinic.desk("vic").page(clinic.path("ann")).get_element_by_id("reach"))
    assert all(words in shown for words in ("555-0100", "Spanish", "Dr Quince", "Wisteria clinic", "Room 1"))


def test_a_next_action_is_due_to_its_owner_on_its_day_across_studies_until_it_is_done(any_clinic, wait):
    clinic = any_clinic
    log(clinic, days=2, owner="ada")
    log(clinic, "fay", by="ada", study="OTHER", days=0)
    assert (due(clinic, "ada"), due(clinic, "kim")) == (["Ring fay again"], [])
    wait(days=2)
    ada = clinic.desk("ada")
    assert due(clinic, "ada") == ["Ring fay again", "Ring ann again"] and "Due today 2" in text(ada.page("/"))
    page = ada.page("/due")
    assert ada.fill_in(page, "/done", contact=page.xpath("//button/@value")[0]).headers["location"] == "/due"
    log(clinic, by="ada", text="She will come in.")  # the form has the action that is due ticked
    assert due(clinic, "ada") == []
    assert "She will come in." in text(ada.page(clinic.path("ann")).find_class("contacts")[0])


def test_an_ended_snooze_and_an_appointment_are_due_to_whoever_has_the_patient(clinic, wait):
    clinic.decide("bea", "snoozed", until=clinic.today + timedelta(4))
    clinic.decide("eve", "approached", assignee="lee")
    wait(days=4)
    assert (due(clinic, "kim"), due(clinic, "lee")) == (["Review again, after a snooze"], ["Has an appointment"])


def test_a_contact_that_lacks_something_comes_back_as_typed(clinic):
    for fields, advice in (
        ({"next_action": "Ring"}, "needs both"),
        ({"next_action": "Ring", "due_on": "20277-01-01"}, "Check its year"),
        ({"days": -1}, "before the contact"),
        ({"day": clinic.today + timedelta(1)}, "in the future"),
        ({"days": 1, "owner": "oli"}, "cannot work on this study"),
    ):
        refused = log(clinic, **fields)
        assert refused.status_code == 400 and advice in text(refused)
        assert parsed(refused).xpath("//details[@open]//textarea/text()") == ["No answer."]


@pytest.mark.parametrize("change", [("--revoke", "BP"), ("--disable",), ("--role", "viewer")])
def test_the_patients_and_actions_of_one_who_leaves_the_team_go_back_to_it(clinic, change):
    clinic.decide("ann", "screening", assignee="lee")
    log(clinic, by="lee", days=0)
    trialsieve("user", "update", "lee", *change)
    assert clinic.line("ann").decision.assignee == "" and due(clinic, "kim") == ["Ring ann again"]


def test_do_not_contact_holds_across_studies_until_a_manager_lifts_it(any_clinic):
    clinic, path = any_clinic, any_clinic.path("eve")
    log(clinic, "eve", days=0)
    clinic.desk("oli").send_form(f"{clinic.path('eve', 'OTHER')}/do-not-contact")
    kim = clinic.desk("kim")
    shown = text(kim.page(path))
    assert "Do not contact." in shown and not any(words in shown for words in ("555-0104", "OTHER", "oli"))
    assert kim.listed() == ["ann", "bea"] and due(clinic, "kim") == [] and NAMES["eve"] not in text(kim.page("/"))
    assert kim.get(f"/api/v1{path}").json()["do_not_contact"] is True
    assert "Do not contact." in " ".join(trialsieve("candidates", "BP").split())
    assert kim.send_form("/studies/BP/export", format="csv", identified=True).text.count(",yes,") == 1
    refusals = (clinic.decide("eve", "approached"), kim.get(f"{path}/letter"), log(clinic, "eve", days=1))
    assert [each.status_code for each in refusals] == [400] * 3
    assert kim.send_form(f"{path}/allow-contact").status_code == 403
    clinic.desk("max").send_form(f"{path}/allow-contact")
    assert kim.listed() == ["ann", "bea", "eve"]


@pytest.mark.parametrize(("stage", "warning"), [("approached", "Being approached for"), ("enrolled", "Enrolled in")])
def test_another_studys_approach_is_a_warning_that_names_it_only_to_its_own(clinic, stage, warning):
    clinic.decide("eve", stage, by="oli", study="OTHER")
    kim = clinic.desk("kim")
    assert f"{warning} another study" in text(kim.page(clinic.path("eve"))) and "elsewhere" in text(
        kim.page("/studies/BP")
    )
    assert not any(
        "OTHER" in kim.get(path).text for path in (clinic.path("eve"), "/studies/BP", f"/api/v1{clinic.path('eve')}")
    )
    assert f"{warning} “Study OTHER" in text(clinic.desk("ada").page(clinic.path("eve")))


def test_the_letter_asks_the_treating_clinician_and_quotes_no_note(clinic):
    letter = clinic.desk("kim").page(f"{clinic.path('ann')}/letter").get_element_by_id("letter").text
    assert all(
        words in letter for words in ("Dear Dr Quince", "MRN 00771000", "Still to confirm:\n- Gives consent", "Room 1")
    )
    assert QUOTE not in letter and [row.actor for row in clinic.audit(action="made letter")] == ["kim"]


def test_an_inpatient_study_lists_only_those_in_hospital_and_counts_their_window_down(clinic, wait):
    def admit(id, hours_ago):
        at = hours_ago and clock.now() - timedelta(hours=hours_ago, minutes=30)
        clinic.change_chart(id, care=replace(clinic.chart(id).care, admitted_at=at))

    with clinic.site.store.writing() as session:
        session.add(RecruitmentRow(study_id="BP", inpatients=True, window_hours=24))
    admit("ann", 2)
    assert "Also listed" not in text(clinic.desk("ada").page(clinic.path("eve", "OTHER")))
    admit("eve", 20)
    assert "Also listed" in text(clinic.desk("ada").page(clinic.path("eve", "OTHER")))
    desk = clinic.desk("kim")
    assert desk.listed("sort=admitted") == ["eve", "ann"]
    assert [text(each)[:5] for each in desk.page("/studies/BP").find_class("countdown")] == ["21 h ", "3 h 2"]
    admit("ann", 30)
    assert desk.listed() == desk.listed("sort=admitted") == ["eve", "ann"]
    admit("ann", None)
    assert "takes only patients who are in hospital" in text(desk.page(f"/patients/{clinic.key('bea')}"))
    wait(hours=4)
    desk = clinic.desk("kim")
    assert desk.listed() == ["eve"] and "Window closed" in text(desk.page("/studies/BP"))


def test_forget_erases_the_contact_log_and_do_not_contact(clinic):
    def held():
        with clinic.site.store.reading() as session:
            return [
                session.scalar(select(func.count()).select_from(each))
                for each in (ContactRow, NoContactRow, MilestoneRow)
            ]

    clinic.decide("ann", "approached")
    log(clinic)
    clinic.desk("kim").send_form(f"{clinic.path('ann')}/do-not-contact")
    assert held() == [1, 1, 1]
    trialsieve("forget", "ann")
    assert held() == [0, 0, 0]


def test_the_contact_log_and_do_not_contact_follow_a_patient_through_a_merge(ward):
    hospital, clinic = ward()
    clinic.decide("ann", "approached", by="ada")
    log(clinic, by="ada", text="Asked us not to ring again.")
    clinic.desk("ada").send_form(f"{clinic.path('ann')}/do-not-contact")
    hospital.ehr.put(patient("ann", link=[{"type": "replaced-by", "other": {"reference": "Patient/bea"}}]))
    hospital.ehr.put(patient("bea", link=[{"type": "replaces", "other": {"reference": "Patient/ann"}}]))
    hospital.run(as_of=None)
    desk = clinic.desk("ada")
    shown = text(desk.page(clinic.path("bea")))
    assert all(words in shown for words in ("Do not contact.", "Asked us not to ring again."))
    assert clinic.line("bea").decision.stage == "approached"
    assert desk.page("/studies/BP/report").xpath("//div[@class='box']/b/text()")[:5] == ["3", "2", "1", "1", "1"]


def test_nothing_is_due_for_an_enrolled_patient_who_has_died(clinic):
    clinic.decide("ann", "enrolled")
    log(clinic, days=0)
    with clinic.site.store.writing() as session:
        session.get(PatientRow, clinic.key("ann")).deceased = True
    assert due(clinic, "kim") == [] and clinic.desk("kim").get(f"{clinic.path('ann')}/letter").status_code == 400
