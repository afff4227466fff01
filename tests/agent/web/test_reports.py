"""A study's report, and feasibility."""

import csv
import io
from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.reports.enrolment import make_report
from agent.reports.small_counts import masked
from agent.store.accounts import add_account
from agent.store.journeys import Journey, Level, Person
from agent.store.studies import list_studies
from agent.store.tables.recruitment import RecruitmentRow
from agent.store.tables.staff import Role
from agent.web.figures.accrual import draw_accrual
from model.screening import Outcome
from tests.agent.hospital import asthmatic, hypertensive, stored_results, stroke
from tests.agent.web.clinic import LAB, NO_STROKE, eventually, text
from tests.fhir_adapters.server.invented import condition, encounter, patient


def exported(desk, path, **fields):
    content = desk.send_form(path, format="csv", **fields).content.decode("utf-8-sig")
    return [tuple(filter(None, row)) for row in csv.reader(io.StringIO(content))]


def flow(clinic):
    return [int(each.text) for each in clinic.desk("vic").page("/studies/BP/report").xpath("//div[@class='box']/b")]


def test_the_flow_follows_each_patient_to_where_they_stopped_and_says_why(any_clinic):
    clinic = any_clinic
    for stage in ("physician_asked", "physician_agreed", "consented"):
        clinic.decide("ann", stage)
    clinic.decide("ann", "enrolled", on=clinic.today - timedelta(45))
    clinic.decide("bea", "consented")
    clinic.decide("bea", "screen_failure", listed=f"screen_failure criterion {LAB.text}", reason="Found at Tulsa")
    clinic.decide("eve", "declined", listed="declined travel")
    assert flow(clinic) == [6, 6, 5, 3, 3, 2, 1]
    rows = exported(clinic.desk("kim"), "/studies/BP/report", exact=True)
    assert set(rows) >= {
        ("Have what the study is about", "Ruled out by the chart", f"Excluded: {NO_STROKE.text}", "1"),
        ("Listed for review", "Still at this step", "1"),
        ("Listed for review", "Died, opted out or restricted", "1"),
        ("Found eligible", "Physician agreed", "1"),
        ("Approached", "Declined", "Travel or distance", "1"),
        ("Consented", "Screen failure", LAB.text, "1"),
        ("Language", "Spanish", "1", "1", "1", "1"),
        ("Race", "Asian", "2", "2", "1", "0"),
    }
    first_month = rows[rows.index(("Up to", "Enrolled", "Planned")) + 1]
    assert first_month[1] == "1" and first_month[0][:7] == str(clinic.today - timedelta(45))[:7]
    assert "Tulsa" not in str(rows)


def test_a_mistake_that_is_taken_back_leaves_the_counts_and_one_who_withdraws_or_dies_stays_in_them(clinic):
    for id, after in (("ann", "screening"), ("bea", "declined"), ("eve", "enrolled")):
        clinic.decide(id, "enrolled")
        clinic.decide(id, after)
    clinic.screen("eve", outcome=Outcome.SUPPRESSED, relevant=False)
    assert flow(clinic)[3:] == [2, 2, 2, 2]
    assert "Withdrew 1" in text(clinic.desk("vic").page("/studies/BP/report"))


def test_the_export_for_a_sponsor_has_no_small_count_and_names_no_rare_value(clinic):
    clinic.decide("ann", "declined", listed="declined travel")
    cells = {cell for row in exported(clinic.desk("kim"), "/studies/BP/report") for cell in row}
    assert "<11" in cells and not cells & {"Spanish", "Travel or distance", *map(str, range(11))}


@given(st.integers(0, 10_000))
def test_a_count_that_is_shown_stands_for_several_and_is_near_the_truth(count):
    assert masked(count) in (masked(count - 1), masked(count + 1))
    assert masked(count) == "<11" if count < 11 else abs(masked(count) - count) <= 2


def test_a_manager_sets_the_target_and_the_report_measures_against_it(clinic):
    desk, day = clinic.desk("max"), clinic.today
    form = desk.page("/studies/BP/recruitment")
    for fields, advice in (({"target": "1.5"}, "whole number"), ({"window_hours": "24"}, "from admission")):
        assert advice in text(desk.submit(form, "/recruitment", **fields))
    desk.submit(form, "/recruitment", target="1,000", opened_on=day - timedelta(10), target_on=day + timedelta(90))
    clinic.decide("ann", "enrolled")
    assert "99 behind an even pace" in text(desk.page("/studies/BP/report"))
    assert desk.page("/studies/BP/recruitment").xpath("//input[@name='target']/@value") == ["1000"]


_DAYS = st.dates(date(2020, 1, 1), date(2030, 1, 1))


@given(
    st.lists(st.dates(date(2020, 1, 1), date(2025, 1, 1))), st.none() | st.integers(1, 10**6), *[st.none() | _DAYS] * 2
)
def test_the_accrual_is_drawn_inside_its_box_whatever_the_dates(days, target, opened_on, target_on):
    today, aims = date(2025, 1, 1), RecruitmentRow(target=target, opened_on=opened_on, target_on=target_on)
    journeys = [Journey(Person(None, None, "", "", ""), Level.ENROLLED, enrolled_on=day) for day in days]
    drawn = draw_accrual(make_report(journeys, aims, added_on=date(2024, 1, 1), today=today), aims, today)
    assert all(44 <= x <= 596 and 14 <= y <= 206 for x, y in (*drawn.steps, *drawn.plan))


@pytest.fixture
def town(ward, monkeypatch):
    """20 have had hypertension for years, 15 got it last month, 15 have had a stroke too, and 10 have asthma."""
    monkeypatch.setattr("agent.runs.feasibility.BATCH", 25)
    day = str(date.today() - timedelta(30))
    egfr = {"resourceType": "Observation", "status": "final", "code": {"text": "eGFR"}, "effectiveDateTime": day}
    egfr["valueQuantity"] = {"value": 80, "unit": "mL/min/1.73m2"}

    def recent(id):
        visit, found = encounter(f"{id}-e", id) | {"period": {"start": day}}, condition(f"{id}-c", id)
        dated = found | {"onsetDateTime": day, "recordedDate": day}
        return [patient(id), visit, dated, egfr | {"id": id, "subject": found["subject"]}]

    kinds = ((hypertensive, 20), (recent, 15), (lambda id: [*hypertensive(id), stroke(id)], 15), (asthmatic, 10))
    return ward([each for k, (kind, count) in enumerate(kinds) for n in range(count) for each in kind(f"p{k}-{n}")])


def test_feasibility_counts_the_certain_apart_and_lists_and_publishes_nobody(town):
    hospital, clinic = town
    before, desk = (stored_results(clinic.site.store), hospital.statuses()), clinic.desk("ada")
    criteria = "Inclusion:\n- Hypertension\n- eGFR above 45\n- Willing to consent\nExclusion:\n- History of stroke"
    path = desk.submit(desk.page("/feasibility"), "/feasibility", title="Draft", text=criteria).headers["location"]
    eventually(lambda: desk.get(f"{path}/progress").json() is None)
    rows = [row[1:] for row in exported(desk, f"{path}/export")[3:]]
    assert rows == [
        ("60",),
        ("50", "50"),
        ("50", "50"),
        ("50", "15"),
        ("50", "15"),
        ("35", "15"),
        ("15", "15"),
        ("15", "15"),
    ]
    assert "35 possible, of whom 15 certain" in text(desk.page(path))
    with clinic.site.store.writing() as session:
        assert [study.id for study in list_studies(session)] == ["BP"]
        add_account(session, "max", Role.MANAGER, password=None)
    assert (stored_results(clinic.site.store), hospital.statuses()) == before
    assert clinic.desk("max").get(path).status_code == 404


def test_feasibility_says_so_if_no_run_has_read_the_cohort(clinic):
    desk = clinic.desk("max")
    refused = desk.submit(desk.page("/feasibility"), "/feasibility", text="Inclusion criteria:\n- Gout")
    assert refused.status_code == 400 and "No run has read the cohort all" in text(refused) and "Gout" in refused.text
