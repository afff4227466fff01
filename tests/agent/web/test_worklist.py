"""The studies page and a study's worklist."""

from dataclasses import replace

import pytest

from agent.store import views
from agent.store.studies import add_study, find_study, set_schedule
from model.errors import InputError
from model.screening import Basis, Verdict
from model.study import Criterion, Section, Study
from tests.agent.hospital import trialsieve
from tests.agent.web.clinic import CONSENT, HAS, LAB, NO_STROKE, USUAL, eventually, text


def test_each_view_filter_and_order_gives_its_patients(any_clinic):
    desk = any_clinic.desk("kim")
    expected = {
        "": ["ann", "bea", "eve"],
        "view=later": ["dot"],
        "view=near": ["cal"],
        "view=progress": [],
        "view=all": ["ann", "bea", "eve", "dot", "cal"],
        "sort=appointment": ["eve", "ann", "bea"],
        "sort=age": ["eve", "bea", "ann"],
        "sort=open": ["ann", "eve", "bea"],
        "sort=met": ["ann", "eve", "bea"],
        "sort=name": ["ann", "bea", "eve"],
        "sort=matching": ["ann", "bea", "eve"],
        "due=7": ["eve"],
        "met=100": ["ann", "eve"],  # consent is no criterion that a chart can meet, and a suggestion meets none
        "met=60&view=all": ["ann", "bea", "eve", "dot", "cal"],
    }
    assert {query: desk.listed(query) for query in expected} == expected


def test_a_row_says_what_is_open_or_what_rules_out(clinic):
    rows = [text(row) for row in clinic.desk("kim").page("/studies/BP?view=all").xpath("//tbody/tr")]
    assert "00771001" in rows[1] and "None booked" in rows[1] and LAB.text in rows[1]
    assert f"Excluded: {NO_STROKE.text}" in rows[4]


def test_a_search_takes_names_as_typed_and_keeps_them_out_of_the_address(clinic):
    desk = clinic.desk("vic")
    typed = {
        "bea oquist": ["bea"],
        "O’QUIST, B": ["bea"],
        " 771003 ": ["dot"],
        "lucja": ["dot"],
        "voss": [],
        "%": [],
        "ulrich": [],
    }
    for words, found in typed.items():
        address = desk.send_form("/studies/BP/search", words=words).headers["location"]
        assert desk.listed(address.partition("?")[2]) == found, words
        assert "quist" not in address.lower() and "771" not in address


def test_pages_hold_everyone_once_and_one_past_the_end_leads_to_the_last(clinic, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    monkeypatch.setattr("agent.web.routes.worklist.PAGE_SIZE", 2)
    desk = clinic.desk("kim")
    assert [desk.listed(f"page={page}") for page in (1, 2, 9)] == [["ann", "bea"], ["eve"], ["eve"]]


def test_the_ticked_are_assigned_together_or_not_at_all(clinic):
    desk, ticked = clinic.desk("kim"), [f"{clinic.key(id)}:0" for id in ("ann", "eve")]
    assert desk.send_form("/studies/BP/assign", patients=ticked, assignee="oli").status_code == 400
    desk.send_form("/studies/BP/assign", patients=ticked[1:], assignee="lee")
    refused = desk.send_form("/studies/BP/assign", patients=ticked, assignee="kim")
    assert refused.status_code == 409 and "Eve Wexler, by kim" in text(refused) and "Zabriskie" not in text(refused)
    assert (desk.listed("assignee=lee"), desk.listed("assignee=-")) == (["eve"], ["ann", "bea"])


def test_new_is_whoever_was_listed_since_ones_own_last_visit(clinic, wait):
    assert clinic.desk("kim").listed("new=true") == ["ann", "bea", "eve"]
    wait(days=1)
    clinic.screen("cal", *USUAL)
    desk = clinic.desk("kim")
    assert "1 new" in text(desk.page("/"))
    assert desk.listed("new=true") == desk.listed("new=true") == ["cal"]
    assert len(clinic.desk("lee").listed("new=true")) == 4


def test_the_first_page_names_who_is_coming_in_and_audits_it(clinic):
    shown = text(clinic.desk("kim").page("/"))
    assert "Eve Wexler" in shown and "Zabriskie" not in shown and "Voss" not in shown
    assert [row.detail for row in clinic.audit(patients=[clinic.key("eve")])] == ["this week"]


def test_a_failed_run_is_plain_to_see(clinic):
    desk = clinic.desk("kim")
    desk.send_form("/studies/BP/run")
    eventually(lambda: desk.get("/studies/BP/progress").json() is None)
    assert "Last run failed" in text(desk.page("/"))
    assert "the list may be out of date" in text(desk.page("/studies/BP"))


def test_a_run_that_never_came_is_overdue(clinic, wait):
    with clinic.site.store.writing() as session:
        set_schedule(find_study(session, "BP"), "0 2 * * *")
    assert "Overdue" not in text(clinic.desk("kim").page("/"))
    wait(days=2)
    assert "Overdue" in text(clinic.desk("kim").page("/"))


def test_the_funnel_counts_each_patient_against_the_first_criterion_that_removes_them(clinic):
    clinic.screen(
        "eve",
        HAS,
        replace(LAB, verdict=Verdict.NOT_MET),
        CONSENT,
        replace(NO_STROKE, verdict=Verdict.MET, basis=Basis.RECORD),
    )
    funnel = clinic.desk("vic").get("/api/v1/studies/BP/funnel").json()
    stages = [(each["removed"], each["alone"], each["open"], each["left"]) for each in funnel["criteria"]]
    assert (funnel["relevant"], stages) == (5, [(0, 0, 0, 5), (1, 0, 1, 4), (0, 0, 4, 4), (2, 2, 0, 2)])
    assert funnel["clear"] == 1  # ann, since a suggestion leaves bea's lab open
    assert "Not ruled out by any criterion2" in text(clinic.desk("vic").page("/studies/BP/criteria"))


def test_a_study_with_any_id_can_be_opened_from_the_first_page(clinic):
    ids = ["IRB 2025/17", "..", "50%25?#é"]
    with clinic.site.store.writing() as session:
        for id in ids:
            add_study(session, Study(id, f"Odd {id}", (Criterion(Section.INCLUSION, "Asthma"),)), cohort="all")
    desk = clinic.desk("ada")
    links = desk.page("/").xpath("//a[starts-with(text(), 'Odd')]/@href")
    assert {desk.page(link).findtext(".//h1") for link in links} == {f"Odd {id}" for id in ids}


def test_a_damaged_address_gets_a_page_that_says_so(clinic):
    desk = clinic.desk("kim")
    for path in ("?view=nonsense", "?page=0", "?due=99999999999", "/patients/x", f"/patients/{10**30}", "?found=-1"):
        assert "could not be read" in text(desk.get(f"/studies/BP{path}")), path


def test_a_hold_speaks_of_a_fhir_server_only_where_there_is_one(clinic):
    with clinic.site.store.writing() as session:
        find_study(session, "BP").held = "9 of 10 listed patients vanished at once."
    shown = text(clinic.desk("max").page("/studies/BP"))
    assert "9 of 10" in shown and "FHIR" not in shown and "Publishing" not in shown


def test_an_id_that_differs_only_in_case_is_taken(clinic):
    with clinic.site.store.writing() as session, pytest.raises(InputError, match="already a study BP"):
        add_study(session, Study("bp", "", (Criterion(Section.INCLUSION, "Asthma"),)), cohort="all")


def test_a_failed_publish_is_plain_to_see_until_one_succeeds(ward):
    hospital, clinic = ward()
    desk = clinic.desk("ada")
    hospital.ehr.down = True
    trialsieve("study", "pause", "BP")
    assert "Publishing failed" in text(desk.page("/"))
    assert "Publishing has failed" in text(desk.page("/studies/BP"))
    hospital.ehr.down = False
    trialsieve("study", "resume", "BP")
    assert "Publishing" not in text(desk.page("/studies/BP"))
