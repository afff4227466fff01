"""Adding a study, correcting how its criteria are read, and its team."""

import pytest

from agent.store.studies import find_study, study_version
from tests.agent.web.clinic import eventually, parsed, text
from tests.mock_ehr.web import Response, WebServer

PASTED = "Inclusion criteria:\r\n- Asthma\r\n\r\nExclusion criteria:\r\n- Glorbish disease\r\n"


def criteria(clinic, id):
    with clinic.site.store.reading() as session:
        return study_version(session, id).study.criteria


def test_pasted_criteria_are_shown_with_what_was_understood(clinic):
    desk = clinic.desk("max")
    added = desk.fill_in(desk.page("/add-study"), "/add-study", source="text", id=" A/1 ", text=PASTED, cohort="all")
    understood, unread = map(text, desk.page(added.headers["location"]).xpath("//table[@class='criteria']/tbody/tr"))
    assert "asthma" in understood and "Not fully understood" not in understood and "Not fully understood" in unread


def test_a_study_comes_from_a_file(clinic):
    saved = "id: F1\ntitle: From a file\ninclusion: [Âge ≥ 18]\nexclusion: []\n".encode("utf-8-sig")
    clinic.desk("max").send_form("/add-study", files={"file": ("My study.yaml", saved)}, source="file", cohort="all")
    assert [each.text for each in criteria(clinic, "F1")] == ["Âge ≥ 18"]


def test_a_study_comes_from_the_registry_by_its_pasted_address(make_clinic):
    modules = {"identificationModule": {"nctId": "NCT01234567"}, "eligibilityModule": {"eligibilityCriteria": PASTED}}
    registry = WebServer(
        lambda request: Response(200 if "NCT01234567" in request.path else 404, {"protocolSection": modules})
    )
    clinic = make_clinic(registry_url=registry.origin)
    desk = clinic.desk("max")
    desk.send_form("/add-study", nct_id="https://registry.example/study/nct01234567?tab=table", cohort="all")
    missing = desk.send_form("/add-study", nct_id="NCT07654321", cohort="all")
    registry.stop()
    assert [each.text for each in criteria(clinic, "NCT01234567")] == ["Asthma", "Glorbish disease"]
    assert missing.status_code == 400 and "NCT07654321" in text(missing)


def test_a_study_that_cannot_be_added_says_why_and_keeps_what_was_pasted(clinic):
    desk = clinic.desk("max")
    for fields, advice in (
        ({"source": "text", "id": "BP"}, "already a study BP"),
        ({"source": "text", "id": ""}, "id"),
        ({"source": "text", "id": "N", "schedule": "often"}, "often"),
        ({"source": "registry", "nct_id": "123"}, "not an NCT id"),
        ({"source": "file"}, "No file"),
    ):
        refused = desk.send_form("/add-study", text=PASTED, cohort="all", **fields)
        assert advice in text(parsed(refused).xpath("//*[@role='alert']")[0])
        assert "Glorbish" in parsed(refused).findtext(".//textarea")


def test_a_file_that_is_too_large_is_refused(clinic):
    huge = {"file": ("protocol.txt", b"x" * 11_000_000)}
    refused = clinic.desk("max").send_form("/add-study", files=huge, source="file", cohort="all")
    assert refused.status_code == 413 and "more than 10 MB" in text(refused)


@pytest.mark.parametrize(
    ("change", "effect", "listed"),
    [
        ({"for_person": "true"}, "1 would join the list, and 0 would leave", {"ann", "bea", "cal"}),
        ({"words": "stroke", "means": "gout"}, "1 would join the list, and 0 would leave", {"ann", "bea", "cal"}),
        ({"rewording": "Age over 18"}, "0 would join the list, and 2 would leave", set()),
    ],
)
def test_a_change_to_a_criterion_does_what_its_preview_said(ward, change, effect, listed):
    hospital, clinic = ward()
    desk = clinic.desk("ada")
    preview = desk.fill_in(desk.page("/studies/BP/criteria/2"), "/criteria/2", **change)
    assert effect in text(preview) and "every stored chart" in text(preview)
    assert criteria(clinic, "BP")[1].wording == "History of stroke" and hospital.listed() == {"ann", "bea"}
    desk.fill_in(parsed(preview), "/criteria/2", then="save", **change)
    eventually(lambda: hospital.listed() == listed)


def test_a_change_is_refused_if_it_is_stale_or_names_what_is_not_there(clinic):
    desk = clinic.desk("max")
    for fields, advice in (
        ({"version": 0}, "Someone has just changed"),
        ({"version": 1, "words": "gout", "means": "asthma"}, "not in the criterion"),
        ({"version": 1, "words": "Stroke", "means": "glorbish"}, "not in the vocabulary"),
    ):
        assert advice in text(desk.send_form("/studies/BP/criteria/4", then="save", **fields))
    assert not criteria(clinic, "BP")[3].concepts


def test_an_admin_changes_the_team_and_a_manager_the_schedule(clinic):
    ada, oli = clinic.desk("ada"), clinic.desk("oli")
    ada.send_form("/studies/BP/team", name="oli")
    oli.fill_in(oli.page("/studies/BP/criteria"), "/schedule", schedule="0 2 * * 1")
    ada.send_form("/studies/BP/team", name="oli", remove="true")
    assert oli.get("/studies/BP").status_code == 404
    with clinic.site.store.reading() as session:
        assert find_study(session, "BP").schedule == "0 2 * * 1"
