"""Walks every route as each kind of visitor. A new route that changes anything fails here until it has a form."""

import pytest
from fastapi.routing import iter_route_contexts

from agent.store.studies import find_study
from tests.agent.web.clinic import MARKUP, NAMES, NOTE_KEY, STROKE_KEY, parsed

OPEN = {
    "/sign-in",
    "/sign-in/oidc",
    "/sign-in/oidc/callback",
    "/sign-in/launch",
    "/sign-in/launch/callback",
    "/openapi.json",
}
STUDY, PATIENT = "/studies/{study_id}", "/studies/{study_id}/patients/{key}"
REPORT = "/feasibility/{number}"
FORMS = {
    "/add-study": {"source": "text", "id": "NEW", "text": "Inclusion criteria:\n- Asthma", "cohort": "all"},
    f"{STUDY}/release": {},
    f"{STUDY}/run": {},
    f"{STUDY}/schedule": {"schedule": "0 2 * * *"},
    f"{STUDY}/team": {"name": "lee"},
    f"{STUDY}/search": {"words": "zab"},
    f"{STUDY}/assign": {"assignee": "kim"},
    f"{STUDY}/export": {"format": "csv", "identified": "true"},
    f"{STUDY}/criteria/{{number}}": {"version": 1, "then": "save"},
    # These are previewed, so that the study stays at its first version.
    f"{STUDY}/criteria/{{number}}/rule": {"version": 1, "rule": f"gout AND [for a person: {MARKUP}]"},
    f"{STUDY}/criteria/{{number}}/words": {"version": 1, "text": f"Gout {MARKUP}"},
    f"{STUDY}/add-criteria": {"version": 1, "text": MARKUP},
    f"{STUDY}/population": {"version": 1, "parts": "gout"},
    f"{STUDY}/arms": {"version": 1, "names": MARKUP},
    f"{STUDY}/concept-sets": {"version": 1, "names": "<i id=injected>", "members": "gout"},
    f"{STUDY}/details": {"version": 1, "title": MARKUP, "conditions": MARKUP},
    f"{STUDY}/draft": {"version": 1},
    f"{STUDY}/sign-off": {"version": 1},
    f"{STUDY}/amendment/withdraw": {},
    f"{STUDY}/amendment": {"source": "text", "text": f"Inclusion criteria:\n- Gout {MARKUP}"},
    f"{STUDY}/amendment/confirm": {"version": 1},
    f"{STUDY}/state": {"state": "active"},
    f"{STUDY}/delete": {},
    f"{PATIENT}/status": {"status": "eligible", "reason": MARKUP, "assignee": "kim", "comment": MARKUP},
    f"{PATIENT}/correction": {"criterion": STROKE_KEY, "verdict": "unknown", "reason": MARKUP},
    f"{PATIENT}/contacts": {"text": MARKUP, "next_action": MARKUP, "due_on": "2099-01-01"},
    f"{PATIENT}/do-not-contact": {},
    f"{PATIENT}/allow-contact": {},
    f"{PATIENT}/flag": {},
    f"{PATIENT}/done": {"contact": 1},
    f"{PATIENT}/search": {"words": MARKUP},
    f"{STUDY}/report": {"format": "xlsx"},
    f"{STUDY}/recruitment": {"target": "40", "summary": MARKUP},
    f"{STUDY}/take-up": {},
    "/patients": {"words": "zab"},
    "/patients/sheet": {"mrns": "00771000"},
    "/feasibility/{number}/export": {"format": "csv"},
    "/feasibility": {"title": MARKUP, "text": "Inclusion criteria:\n- Asthma", "cohort": "all"},
    "/audit": {"patient": "ann"},
    "/account/digest": {},
    "/account/password": {},
    f"/api/v1{STUDY}/lookup": {"id": "ann"},
    f"/api/v1{PATIENT}/status": {"status": "screening"},
    "/feasibility/{number}/delete": {},
    "/sign-out": {},
}
SEARCHES = {"/patients", "/patients/sheet", f"{STUDY}/search", f"{PATIENT}/search", f"/api/v1{STUDY}/lookup"}
FOR_ANYONE = {*SEARCHES, "/account/digest", "/account/password", "/sign-out"}
FOR_MANAGERS = {
    *(f"{REPORT}{rest}" for rest in ("", "/progress", "/export", "/delete")),
    "/feasibility",
    f"{STUDY}/recruitment",
    f"{PATIENT}/allow-contact",
    "/add-study",
    f"{STUDY}/release",
    f"{STUDY}/schedule",
    *(f"{STUDY}/criteria/{{number}}{rest}" for rest in ("", "/rule", "/words")),
    *(f"{STUDY}/amendment{rest}" for rest in ("", "/confirm", "/withdraw")),
    *(f"{STUDY}/{rest}" for rest in ("add-criteria", "population", "arms", "concept-sets", "completions", "review")),
    *(f"{STUDY}/{rest}" for rest in ("draft", "sign-off", "details", "state", "delete")),
}
FOR_ADMINS = {"/audit", f"{STUDY}/team"}
# The account has no password, no run has read the cohort, no language model is set, and two forms lack a confirmation.
REFUSED = ("/account/password", "/feasibility", f"{STUDY}/draft", f"{STUDY}/amendment/confirm", f"{STUDY}/delete")
ABOUT_ANN = ("Zabriskie", "00771000", "wisteria")


def walk(clinic, name, *, study="BP", patient="ann", reads=True, **changes):
    """(method, route, response) of each route that needs a sign-in. A search is followed to what it found."""
    key, routes = clinic.key(patient), iter_route_contexts(clinic.app.routes)
    guarded = [(method, route.path) for route in routes if route.path not in OPEN for method in route.methods or ()]
    assert {route for method, route in guarded if method != "GET"} == set(FORMS)
    desk, report = clinic.desk(name), clinic.add_feasibility(author=name or "max")
    forms = sorted((each for each in guarded if each[0] != "GET"), key=lambda each: [*FORMS].index(each[1]))
    for method, route in (*forms[:-2], *(each for each in guarded if reads and each[0] == "GET"), *forms[-2:]):
        path = route.format(study_id=study, key=key, number=report if route.startswith(REPORT) else 1, name=NOTE_KEY)
        version = next((row.version for row in clinic.decisions()), 0)
        if method == "GET":
            response = desk.get(path, params={"view": "all"} if route in (STUDY, f"/api/v1{STUDY}/patients") else {})
        elif route.startswith("/api/"):
            response = desk.request(method, path, json=FORMS[route] | ({"version": version} if method == "PUT" else {}))
        else:
            fields = {"version": version, "patients": f"{key}:{version}", "key": key} if "{study_id}" in route else {}
            response = desk.send_form(path, **fields | FORMS[route] | changes)
            if name and route in SEARCHES and response.is_redirect:
                response = desk.get(response.headers["location"])
        yield method, route, response


def shows_ann(response):
    shown = response.text.replace(">00771000</textarea>", "")  # a list that was refused comes back as it was pasted
    return any(words in shown + str(response.headers) for words in ABOUT_ANN)


def assert_safe(route, response):
    """Markup stays text, and the strict headers are there."""
    policy = response.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy and "unsafe" not in policy, route
    assert response.headers["Cache-Control"] == "no-store", route
    if is_page(response):
        page = parsed(response)
        assert not page.xpath("//*[@id='injected']"), route
        assert not page.xpath("//*[starts-with(@src, 'http') or starts-with(@href, 'http')]"), route


def is_page(response):
    return response.headers.get("Content-Type", "").startswith("text/html")


def test_an_admin_gets_safe_answers_from_every_route_and_what_they_see_of_a_patient_is_audited(any_clinic):
    with any_clinic.site.store.writing() as session:
        find_study(session, "BP").held = "Many vanished."
    about_ann, audited, showing, marked = [any_clinic.key("ann")], 0, set(), 0
    for method, route, response in walk(any_clinic, "ada"):
        assert response.status_code < 400 or (method == "POST" and route in REFUSED), route
        assert "/sign-in" not in response.headers.get("location", "") or route == "/sign-out", route
        assert_safe(route, response)
        marked += is_page(response) and MARKUP in parsed(response).text_content()
        audited, earlier = len(any_clinic.audit(patients=about_ann)), audited
        if shows_ann(response) or (PATIENT in route and route != f"{PATIENT}/done"):
            showing.add(route)
            assert audited > earlier, (method, route)
    assert marked >= 7
    assert showing > {
        STUDY,
        PATIENT,
        f"{STUDY}/export",
        f"/api/v1{PATIENT}",
        "/audit",
        "/patients",
        "/patients/sheet",
        "/patients/{key}",
    }


def test_without_a_session_every_page_leads_to_sign_in_and_the_api_refuses(clinic):
    for _, route, response in walk(clinic, None):
        assert not shows_ann(response), route
        if route.startswith("/api/"):
            assert response.status_code == 401, route
        else:
            assert (response.status_code, response.headers["location"].partition("?")[0]) == (303, "/sign-in"), route
    assert not clinic.decisions()


def test_the_open_routes_and_unknown_addresses_show_no_patient(clinic):
    desk = clinic.desk()
    assert not any(shows_ann(desk.get(path)) for path in OPEN)
    assert desk.get("/no/such/page").headers["location"].startswith("/sign-in")


def test_the_manager_of_another_study_reaches_nothing_of_this_one(clinic):
    for _, route, response in walk(clinic, "oli"):
        assert not shows_ann(response), route
        assert "{study_id}" not in route or response.status_code in (403, 404), route
    assert not clinic.decisions()
    assert {row.study_id for row in clinic.audit(actor="oli", action="was refused")} >= {"BP"}


def test_a_patient_cannot_be_reached_through_a_study_that_they_are_not_in(clinic):
    for _, route, response in walk(clinic, "oli", study="OTHER", assignee="oli"):
        assert not shows_ann(response), route
        assert "{key}" not in route or response.status_code == 404, route
    assert not clinic.decisions()


def test_one_who_opted_out_is_on_no_page(clinic):
    for _, route, response in walk(clinic, "ada", patient="gus"):
        assert NAMES["gus"] not in response.text, route
        assert "{key}" not in route or response.status_code == 404, route


@pytest.mark.parametrize(
    ("name", "closed"), [("vic", FOR_MANAGERS | FOR_ADMINS), ("kim", FOR_MANAGERS | FOR_ADMINS), ("max", FOR_ADMINS)]
)
def test_a_role_gets_only_its_own_routes(clinic, name, closed):
    for method, route, response in walk(clinic, name):
        edits = name == "vic" and method != "GET" and route not in FOR_ANYONE
        assert (response.status_code == 403) == (route in closed or edits), (method, route)


def test_no_form_is_taken_without_its_own_sessions_token(clinic):
    other = parsed(clinic.desk("ada").get("/")).xpath("//input[@name='csrf']/@value")[0]
    for _, route, response in walk(clinic, "ada", reads=False, csrf=other):
        assert response.status_code == 403 or route.startswith("/api/"), route
