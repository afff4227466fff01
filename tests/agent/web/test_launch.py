"""SMART App Launch, against a mock on loopback."""

import httpx
import pytest

from tests.agent.hospital import hypertensive, trialsieve
from tests.agent.web.clinic import text
from tests.agent.web.launching_ehr import CLIENT, LaunchingEhr
from tests.agent.web.provider import OTHER_KEY
from tests.agent.web.test_people import refusal

DOCTOR = "Practitioner/d7"


@pytest.fixture
def launching(ward):
    hospital, clinic = ward(hypertensive("ann"), launch=CLIENT, web={"url": "http://testserver"})
    trialsieve("user", "add", "doc", "--role", "viewer", "--study", "BP", "--sso", "--ehr-user", DOCTOR)
    return LaunchingEhr(hospital.ehr), clinic


def callback(ehr, desk, user=DOCTOR, patient="ann", **changes):
    """The address to which the EHR sends the browser back."""
    begun = desk.get("/sign-in/launch", params=ehr.launch(user, patient) | changes)
    return httpx.get(begun.headers["location"]).headers["location"]


def test_a_physician_lands_on_the_open_patients_studies_under_their_own_account(launching):
    ehr, clinic = launching
    for resource in hypertensive("new", name=[{"family": "Newcomer"}]):
        ehr.ehr.put(resource)
    desk = clinic.desk("ada")  # who was left signed in at this desk
    earlier = desk.secret
    desk.cookies.clear()
    desk.cookies.set("trialsieve", earlier, domain="testserver.local")
    page = desk.page(callback(ehr, desk, patient="new"))
    assert "Newcomer" in page.findtext(".//h1") and "A study of Hypertension" in text(page.find_class("fits")[0])
    assert [(row.actor, row.action) for row in clinic.audit(patients=[clinic.key("new")])] == [
        ("doc", "viewed patient"),
        ("doc", "looked up"),
    ]
    assert clinic.desk(cookies={"trialsieve": earlier}).get("/audit").status_code == 303
    assert desk.get(callback(ehr, desk, patient="")).headers["location"] == "/patients"


def test_a_launch_shows_nothing_of_a_patient_who_has_just_refused(launching):
    ehr, clinic = launching
    ehr.ehr.put(refusal("ann"))
    desk = clinic.desk()
    assert "cannot be screened" in text(desk.get(callback(ehr, desk))) and clinic.line("ann") is None


def test_a_launch_that_is_not_what_it_should_be_signs_nobody_in(launching):
    def refusal_at(address):
        response = desk.get(address)
        assert response.status_code == 401 and desk.get("/").status_code == 303
        return text(response)

    ehr, clinic = launching
    desk, asked = clinic.desk(), len(ehr.ehr.requests)
    elsewhere = desk.get("/sign-in/launch", params={"iss": f"{ehr.ehr.origin}/other", "launch": "x"})
    assert elsewhere.status_code == 400 and len(ehr.ehr.requests) == asked
    assert "Practitioner/stranger, who has no account" in refusal_at(callback(ehr, desk, user="Practitioner/stranger"))
    assert "did not allow" in refusal_at(callback(ehr, desk, launch="made up"))
    assert "not begun in this browser" in refusal_at(callback(ehr, clinic.desk()))
    assert "refused the launch" in refusal_at(callback(ehr, desk).replace("code=", "code=x"))
    for ehr.claims in ({"aud": "another-app"}, {"iss": "someone else"}, {"exp": 1}):
        assert "did not prove" in refusal_at(callback(ehr, desk))
    ehr.claims, usual, ehr.key = {}, ehr.key, OTHER_KEY
    assert "did not prove" in refusal_at(callback(ehr, desk))
    ehr.key = usual
    trialsieve("user", "update", "doc", "--disable")
    assert "has no account" in refusal_at(callback(ehr, desk))
