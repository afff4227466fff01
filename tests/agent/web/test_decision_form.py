"""The decision form, sent as a browser sends it: with every field that it holds."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from agent.store.results import criterion_key
from agent.store.studies import find_study
from agent.store.tables.studies import State
from tests.agent.web.clinic import HAS, NO_STROKE, eventually, parsed, text


def history(clinic, id="ann"):
    return text(clinic.desk("vic").page(clinic.path(id)).find_class("side")[0])


def test_one_button_saves_the_status_the_assignee_and_the_comment(any_clinic):
    desk, path = any_clinic.desk("kim"), any_clinic.path("ann")
    desk.submit(desk.page(path), "/status", status="eligible", assignee="lee", comment="Keen, says Dr Q.", then="next")
    decision = any_clinic.line("ann").decision
    assert (decision.status, decision.assignee) == ("eligible", "lee") and "Keen, says Dr Q." in history(any_clinic)
    desk.submit(desk.page(path), "/status", assignee="")
    assert any_clinic.line("ann").decision.assignee == "" and history(any_clinic).count("Marked as") == 1


def test_a_comment_from_an_old_page_neither_conflicts_nor_puts_the_old_status_back(clinic):
    kim, lee, path = clinic.desk("kim"), clinic.desk("lee"), clinic.path("ann")
    kim.submit(kim.page(path), "/status", status="ineligible", listed=f"ineligible criterion {NO_STROKE.text}")
    old = lee.page(path)
    kim.submit(kim.page(path), "/status", status="screening", assignee="kim")
    assert lee.submit(old, "/status", comment="Saw the scan.").status_code == 303
    decision = clinic.line("ann").decision
    assert (decision.status, decision.assignee, decision.reason_code) == ("screening", "kim", None)


def test_after_a_conflict_the_other_persons_reason_does_not_stick_to_my_status(clinic):
    kim, lee, path = clinic.desk("kim"), clinic.desk("lee"), clinic.path("ann")
    lees = lee.page(path)
    kim.submit(kim.page(path), "/status", status="ineligible", listed="ineligible moved", reason="Lives in Tulsa")
    refused = lee.submit(lees, "/status", assignee="lee", comment="Mine, I think.")
    assert refused.status_code == 409 and "kim has just changed" in text(refused)
    lee.submit(parsed(refused), "/status", status="eligible")
    decision = clinic.line("ann").decision
    assert (decision.status, decision.reason, decision.reason_code, decision.assignee) == ("eligible", "", None, "lee")
    assert "Mine, I think." in history(clinic)


def test_a_form_sent_twice_at_once_is_saved_once_and_blames_nobody(clinic):
    desk, path = clinic.desk("kim"), clinic.path("ann")
    page = desk.page(path)
    with ThreadPoolExecutor(2) as pool:
        sent = list(pool.map(lambda _: desk.submit(page, "/status", status="eligible", comment="Rang."), range(2)))
    assert [(each.status_code, each.headers["location"]) for each in sent] == [(303, sent[0].headers["location"])] * 2
    assert history(clinic).count("Rang.") == 1
    desk.submit(desk.page(path), "/status", comment="Rang.")
    assert history(clinic).count("Rang.") == 2


@pytest.mark.parametrize("view", ["review", "all"])
def test_next_still_leads_to_the_next_after_a_correction_has_moved_the_patient(clinic, view):
    desk = clinic.desk("kim")
    page = desk.page(f"{clinic.path('bea')}?view={view}")
    page = desk.page(
        desk.fill_in(page, "/correction", criterion=criterion_key(HAS), verdict="not_met").headers["location"]
    )
    neighbours = [page.xpath(f"//a[@data-key='{key}']/@href")[0].partition("?")[0] for key in "kj"]
    assert neighbours == [clinic.path("ann"), clinic.path("eve")]
    onward = desk.submit(page, "/status", status="screening", then="next").headers["location"]
    assert onward.partition("?")[0] == clinic.path("eve")


def test_a_snoozed_patient_who_is_no_candidate_comes_back_too(clinic, wait):
    clinic.decide("cal", "snoozed", until=clinic.today + timedelta(3))
    wait(days=3)
    assert "cal" in clinic.desk("kim").listed()


def test_the_second_appointment_shows_once_the_first_has_passed(any_clinic, wait):
    wait(days=13)
    desk = any_clinic.desk("kim")
    row = text(desk.page("/studies/BP").xpath("//tbody/tr")[0])
    assert "Room 2" in row and "None booked" not in row and desk.listed("due=30") == ["ann", "eve"]


def test_a_notes_link_opens_the_same_note_after_a_run_and_never_another(clinic):
    desk = clinic.desk("kim")
    link = desk.page(clinic.path("ann")).xpath("//article//a[contains(@href, '/notes/')]/@href")[0]
    note = clinic.chart("ann").notes[0]
    earlier = replace(note, resource="DocumentReference/earlier", text="Another note altogether.")
    clinic.change_chart("ann", notes=(earlier, note))
    assert "wisteria" in text(desk.page(link))
    clinic.change_chart("ann", notes=(earlier,))
    assert desk.get(link).status_code == 404


def test_a_closed_study_takes_comments_and_no_status(clinic):
    desk = clinic.desk("kim")
    with clinic.site.store.writing() as session:
        find_study(session, "BP").state = State.CLOSED
    by_api = desk.put(f"/api/v1{clinic.path('ann')}/status", json={"status": "enrolled", "version": 0})
    assert by_api.status_code == clinic.decide("ann", "enrolled").status_code == 400
    desk.submit(desk.page(clinic.path("ann")), "/status", comment="For the file.")
    assert "For the file." in history(clinic) and not clinic.decisions()


def test_each_step_reaches_the_fhir_server_as_its_status(ward):
    hospital, clinic = ward()
    for step, status in [
        ("physician_asked", "eligible"),
        ("physician_refused", "not-registered"),
        ("approached", "eligible"),
        ("consented", "pending-on-study"),
        ("screen_failure", "ineligible"),
    ]:
        clinic.decide("ann", step, by="ada", reason=f"Words about {step}")
        eventually(lambda status=status: hospital.statuses()["ann"] == status)
    clinic.decide("bea", "consented", by="ada")
    eventually(lambda: hospital.statuses()["bea"] == "pending-on-study")
    hospital.run(as_of=None)
    assert [clinic.line(id).decision.stage for id in ("ann", "bea")] == ["screen_failure", "consented"]
