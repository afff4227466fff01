from agent.store import views
from agent.store.accounts import find_account
from tests.agent.hospital import trialsieve
from tests.agent.web.clinic import NAMES, QUOTE


def test_a_system_finds_a_patient_by_mrn_reads_the_evidence_and_sets_a_status(clinic):
    api = clinic.desk("kim")
    assert [(each["id"], each["listed"]) for each in api.get("/api/v1/studies").json()] == [("BP", 4)]
    [found] = api.post("/api/v1/studies/BP/lookup", json={"id": "00771000"}).json()
    path = f"/api/v1/studies/BP/patients/{found['key']}"
    assert (found["name"], found["outcome"]) == (NAMES["ann"], "candidate")
    assert api.get(path).json()["screening"]["criteria"][0]["evidence"][0]["quote"] == QUOTE

    change = {"status": "enrolled", "version": found["decision"]["version"]}
    assert api.put(f"{path}/status", json=change).json()["version"] == 1
    assert api.put(f"{path}/status", json=change | {"status": "declined"}).status_code == 409
    assert api.listed("view=finished&status=enrolled") == ["ann"]


def test_pages_lead_on_until_the_last(clinic, monkeypatch):
    monkeypatch.setattr(views, "PAGE_SIZE", 2)
    monkeypatch.setattr("agent.web.api.PAGE_SIZE", 2)
    api, page, found = clinic.desk("vic"), 1, []
    while page:
        answer = api.get("/api/v1/studies/BP/patients", params={"view": "all", "page": page}).json()
        page, found = answer["next_page"], found + [each["fhir_id"] for each in answer["patients"]]
    assert (answer["total"], found) == (5, ["ann", "bea", "eve", "dot", "cal"])


def test_a_bad_request_is_told_why_in_json(clinic):
    api, path = clinic.desk("kim"), f"/api/v1{clinic.path('ann')}/status"
    for body, status, cause in (
        ({"status": "maybe", "version": 0}, 422, "status"),
        ({"status": "eligible"}, 422, "version"),
        ({"status": "eligible", "version": 0, "resaon": ""}, 422, "resaon"),
        ({"status": "ineligible", "version": 0}, 400, "reason"),
    ):
        response = api.put(path, json=body)
        assert response.status_code == status and cause in response.json()["detail"]
    assert api.put(path, content="{", headers={"Content-Type": "application/json"}).status_code == 422


def test_a_token_opens_only_the_api_and_ends_with_its_day_or_its_account(clinic, wait):
    by_token, by_cookie, disabled = clinic.desk("kim"), clinic.desk("kim"), clinic.desk("lee")
    by_token.cookies.clear()
    del by_cookie.headers["Authorization"]
    with clinic.site.store.writing() as session:
        find_account(session, "lee").disabled = True
    assert [desk.get("/api/v1/studies").status_code for desk in (by_token, by_cookie, disabled)] == [200, 401, 401]
    assert [desk.get("/").status_code for desk in (by_token, by_cookie, disabled)] == [303, 200, 303]
    wait(days=1)
    assert by_token.get("/api/v1/studies").status_code == 401


def test_openapi_describes_the_api_and_no_page(clinic):
    described = clinic.desk().get("/openapi.json").json()
    operations = [operation for path in described["paths"].values() for operation in path.values()]
    assert all(path.startswith("/api/v1/") for path in described["paths"]) and len(operations) == 6
    assert all(operation["security"] == [{"HTTPBearer": []}] for operation in operations)
    listing = described["paths"]["/api/v1/studies/{study_id}/patients"]["get"]
    assert {each["name"] for each in listing["parameters"]} >= {"study_id", "view", "sort", "page"}


def test_a_step_refines_a_released_status_and_a_client_that_knows_no_steps_keeps_it(clinic):
    def put(**change):
        answer = api.put(f"{path}/status", json=change | {"version": api.get(path).json()["decision"]["version"]})
        return (answer.json()["status"], answer.json()["step"]) if answer.is_success else answer.status_code

    def found(status):
        return [each["fhir_id"] for each in api.get(f"/api/v1/studies/BP/patients?status={status}").json()["patients"]]

    api, path = clinic.desk("kim"), f"/api/v1{clinic.path('ann')}"
    assert put(status="eligible", step="consented") == put(status="eligible") == ("eligible", "consented")
    assert (found("eligible"), found("consented"), found("approached")) == (["ann"], ["ann"], [])
    assert put(status="enrolled", step="consented") == put(status="declined", reason_code="moved") == 400
    assert put(status="ineligible", reason_code="moved") == ("ineligible", None) and found("ineligible") == ["ann"]


def test_a_misspelt_parameter_a_nul_and_a_lone_surrogate_are_refused_with_the_cause(any_clinic):
    api, study = any_clinic.desk("kim"), "/api/v1/studies/BP"
    status = f"/api/v1{any_clinic.path('ann')}/status"
    for method, path, body, cause in (
        ("GET", f"{study}/patients?staus=eligible", None, "staus"),
        ("GET", "/api/v1/studies?page=2", None, "takes none"),
        ("GET", f"{study}/patients?assignee=a%00", None, "NUL"),
        ("GET", "/api/v1/studies/B%00P/funnel", None, "NUL"),
        ("POST", f"{study}/lookup", r'{"id": "\ud800"}', "surrogate"),
        ("POST", f"{study}/lookup", r'{"\udfff": "1"}', "surrogate"),
        ("PUT", status, r'{"status": "ineligible", "version": 0, "reason": "a\u0000"}', "NUL"),
    ):
        response = api.request(method, path, content=body, headers={"Content-Type": "application/json"})
        assert response.status_code == 422 and cause in response.json()["detail"], path


def test_enabling_an_account_revives_no_token(clinic):
    api = clinic.desk("lee")
    for change in ("--disable", "--enable"):
        trialsieve("user", "update", "lee", change)
    assert api.get("/api/v1/studies").status_code == 401
