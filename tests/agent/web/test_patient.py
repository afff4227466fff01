"""A patient's page, and the decisions made on it."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from datetime import timedelta

import pytest

from agent.store.results import criterion_key
from agent.web.typed import MOST_CHARACTERS
from model.screening import ArmFit, Evidence
from tests.agent.hospital import hypertensive, make_study, stroke
from tests.agent.web.clinic import (
    CONSENT,
    HAS,
    LAB,
    MARKUP,
    NOTE,
    QUOTE,
    STROKE,
    STROKE_KEY,
    eventually,
    parsed,
    text,
)
from tests.fhir_adapters.server.invented import condition


def test_the_page_shows_what_is_open_first_then_evidence_trend_attention_and_reasons(clinic):
    desk = clinic.desk("vic")
    page = desk.page(clinic.path("ann"))
    assert page.xpath("//article/@id") == ["criterion-3", "criterion-1", "criterion-2", "criterion-4"]
    assert page.xpath("//blockquote/mark/text()") == [QUOTE] and "wisteria" in text(page.find(".//blockquote"))
    trend = page.xpath("//figure/svg/@aria-label")[0]
    assert trend.startswith("1.4 on") and "1.2 on" in trend and trend.endswith("threshold 1.5")
    assert [text(item).split()[0] for item in page.find_class("attended")] == ["Hypertension"]
    assert len(page.xpath("//table[@class='slots']/tbody//td")) == 12
    assert f"Has the study's disease {MARKUP}." in text(page.find_class("reasons")[0])
    assert not page.xpath("//main//form[not(@role='search')]")  # for a viewer

    note = desk.page(page.xpath("//article//a[contains(@href, '/notes/')]/@href")[0])
    assert (note.get_element_by_id("quote").text, note.get_element_by_id("quote").getparent().text_content()) == (
        QUOTE,
        NOTE,
    )


def test_a_models_suggestion_is_still_to_check_and_is_not_worded_as_a_finding(clinic):
    page = clinic.desk("kim").page(clinic.path("bea"))
    suggestion = page.get_element_by_id("criterion-2")
    assert suggestion.xpath("ancestor::section/h2/text()")[0].strip() == "Still to check"
    assert text(suggestion.find_class("verdict")[0]) == "≈ May be met A model's suggestion, not a record"
    assert "Drugs: The search failed." in text(page)


def test_other_studies_are_named_only_to_those_who_have_them(clinic):
    assert "Study OTHER" in text(clinic.desk("ada").page(clinic.path("eve")))
    assert "OTHER" not in clinic.desk("kim").get(clinic.path("eve")).text


def test_a_search_of_the_chart_shows_records_and_passages(clinic):
    desk = clinic.desk("vic")
    address = desk.fill_in(desk.page(clinic.path("ann")), "/search", words="high blood pressure").headers["location"]
    found = desk.page(address)
    assert "blood" not in address and clinic.desk("vic").get(address).status_code == 404  # in another session
    assert found.xpath("//blockquote/mark/text()") == ["Hypertension"] and "2 mentions" in text(found)
    assert "Nothing found" in text(desk.page(desk.fill_in(found, "/search", words="gout").headers["location"]))


def test_saving_and_going_on_walks_down_the_list_and_ends_on_it(clinic):
    desk, path, seen = clinic.desk("kim"), clinic.path("ann"), []
    for status in ("screening", "declined", "enrolled"):
        seen.append(path.partition("?")[0])
        path = desk.fill_in(desk.page(path), "/status", status=status, until="", then="next").headers["location"]
    assert seen == [clinic.path(id) for id in ("ann", "bea", "eve")]
    assert "Eve Wexler is marked as enrolled" in (shown := text(desk.page(path))) and "All caught up" in shown
    assert (desk.listed("view=progress"), desk.listed("view=finished")) == (["ann"], ["bea", "eve"])


def test_a_snoozed_patient_comes_back_on_the_day(clinic, wait):
    desk = clinic.desk("kim")
    desk.send_form(f"{clinic.path('ann')}/status", version=0, status="snoozed", until=clinic.today + timedelta(3))
    assert (desk.listed(), desk.listed("view=snoozed")) == (["bea", "eve"], ["ann"])
    wait(days=3)
    assert clinic.desk("kim").listed() == ["ann", "bea", "eve"]


def test_a_status_that_lacks_something_says_what_and_saves_nothing(clinic):
    desk = clinic.desk("kim")
    for fields, advice in (
        ({"status": "ineligible", "reason": " "}, "Give the reason"),
        ({"status": "snoozed"}, "Give the date"),
        ({"status": "snoozed", "until": "20277-01-05"}, "Check its year"),
        ({"status": "declined", "listed": "declined other"}, "what the other reason is"),
        ({"status": "declined", "listed": "declined moved"}, "does not go with declined"),
        ({"status": "ineligible", "listed": "ineligible criterion Gout"}, "not one of the study's criteria"),
        ({"status": "consented", "on": clinic.today + timedelta(1)}, "in the future"),
        ({"status": "snoozed", "until": clinic.today}, "a day after today"),
        ({"status": "declined", "reason": "x" * (MOST_CHARACTERS + 1)}, "Shorten it"),
    ):
        response = desk.send_form(f"{clinic.path('ann')}/status", version=0, **fields)
        assert response.status_code == 400 and advice in text(response)
    assert not clinic.decisions()


def test_a_correction_lists_the_patient_and_new_evidence_flags_it_without_undoing_it(clinic):
    desk, path = clinic.desk("kim"), clinic.path("cal")
    desk.fill_in(desk.page(path), "/correction", criterion=STROKE_KEY, verdict="not_met", reason="It was a migraine.")
    before_the_run = desk.page(path)
    clinic.screen("cal", HAS, LAB, CONSENT, replace(STROKE, evidence=(Evidence("Condition/new"),)))
    assert desk.listed()[0] == "cal"
    assert desk.fill_in(before_the_run, "/status", status="eligible").status_code == 409  # it would clear the flag
    page = desk.page(path)
    assert "A new record goes against" in text(page)
    assert "Does not apply Corrected by kim" in text(page.get_element_by_id("criterion-4"))
    desk.fill_in(page, "/flag")
    assert clinic.line("cal").decision.flag == ""


def test_the_second_of_two_editors_sees_the_firsts_change_and_keeps_their_own_words(any_clinic):
    kim, lee, path = any_clinic.desk("kim"), any_clinic.desk("lee"), any_clinic.path("ann")
    kims, lees = kim.page(path), lee.page(path)
    kim.fill_in(kims, "/status", status="eligible")
    assert lee.fill_in(lees, "/status", comment="Rang twice.").status_code == 303
    refused = lee.fill_in(lees, "/status", status="ineligible", reason="Moved away")
    assert refused.status_code == 409 and "Marked as eligible" in text(refused)
    assert any_clinic.line("ann").decision.status == "eligible"

    again = next(form for form in parsed(refused).forms if "/status" in form.action)
    lee.post(again.action, data=dict(again.form_values()))
    decision, history = any_clinic.line("ann").decision, text(kim.page(path))
    assert (decision.status, decision.reason) == ("ineligible", "Moved away")
    assert "Marked as eligible" in history and "Rang twice." in history


@pytest.mark.parametrize("action", ["status", "comment"])
def test_of_edits_sent_in_the_same_instant_each_is_saved_or_handed_back(any_clinic, action):
    desks, path = [any_clinic.desk("kim") for _ in range(4)], any_clinic.path("ann")

    def send(number):
        words = f"Words of desk {number}"
        fields = {"comment": words} if action == "comment" else {"status": "declined", "reason": words}
        return desks[number].send_form(f"{path}/status", version=0, **fields)

    with ThreadPoolExecutor(4) as pool:
        responses = list(pool.map(send, range(4)))
    saved = desks[0].get(path).text
    assert sorted(each.status_code for each in responses) == (
        [303] * 4 if action == "comment" else [303, 409, 409, 409]
    )
    for number, response in enumerate(responses):
        assert f"Words of desk {number}" in (saved if response.status_code == 303 else response.text)


def test_one_who_is_ruled_out_twice_over_can_be_corrected_and_published(ward):
    chart = [*hypertensive("cal"), stroke("cal"), condition("cal-a", "cal", "J45.909", "Asthma")]
    hospital, clinic = ward(chart, study=make_study("History of stroke", "Asthma"))
    desk, path = clinic.desk("ada"), clinic.path("cal")
    assert clinic.line("cal").result.blocking == 2
    key = criterion_key(replace(STROKE, text="Asthma"))
    assert desk.fill_in(desk.page(path), "/correction", criterion=key, verdict="not_met").status_code == 303
    desk.fill_in(desk.page(path), "/status", status="screening")
    assert clinic.line("cal").result.blocking == 1
    eventually(lambda: hospital.statuses() == {"cal": "screening"})


def test_a_status_set_on_the_fhir_server_shows_with_its_history_and_is_audited(ward):
    hospital, clinic = ward()
    hospital.set_on_server("ann", "on-study")
    hospital.run(as_of=None)
    page = clinic.desk("ada").page(clinic.path("ann"))
    assert "Enrolled" in text(page.find(".//h1")) and "FHIR server, today" in text(page)
    assert [row.actor for row in clinic.audit(action="set status")] == ["FHIR server"]


def test_the_reasons_for_the_rank_follow_a_correction(clinic):
    desk, path = clinic.desk("kim"), clinic.path("ann")
    desk.fill_in(desk.page(path), "/correction", criterion=criterion_key(HAS), verdict="not_met")
    reasons = text(desk.page(path).find_class("reasons")[0])
    assert "1 of 2 inclusion criteria are met" in reasons and "A correction rules the patient out" in reasons
    assert "Has the study's disease" not in reasons


def test_another_arms_criterion_is_set_aside_and_is_not_still_to_check(clinic):
    arms = (ArmFit("Low dose", is_open=True), ArmFit("High dose", is_open=True))
    clinic.screen("ann", HAS, LAB, CONSENT, replace(STROKE, arms=("High dose",)), arms=arms)
    page = clinic.desk("kim").page(clinic.path("ann"))
    assert page.xpath("//*[@id='criterion-4']/ancestor::section/h2/text()")[0].strip() == "For other arms"
    assert "Low dose: fits High dose: does not fit" in text(page) and clinic.line("ann").result.open == 1
