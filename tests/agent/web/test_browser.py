"""A coordinator's morning in Chromium, from an empty site to a status on a FHIR server that we did not write."""

import shutil
import threading
from contextlib import contextmanager
from dataclasses import replace

import pytest
from playwright.sync_api import expect, sync_playwright

from agent.runs.site import Site
from agent.settings import Settings
from agent.store.accounts import add_account
from agent.store.cohorts import save_cohort
from agent.store.tables.staff import Role
from agent.web.access import SESSION_COOKIE
from agent.web.server import listen, make_server, url_of
from fhir_adapters.server.cohort import Cohort
from model.screening import Basis, Evidence
from tests.agent.hospital import hypertensive, stroke
from tests.agent.web.clinic import CONSENT, DOUBTED_STROKE, HAS, LAB, NOTE_KEY, QUOTE, STROKE, STROKE_KEY, eventually
from tests.mock_ehr.records import owner
from tests.sandbox import FOLDER, Sandbox

AXE = FOLDER / "node_modules/axe-core/axe.min.js"
PASSWORD = "a long password"
PATIENCE = 120_000  # milliseconds
DESK, PHONE = {"width": 1366, "height": 768}, {"width": 375, "height": 740}
# A table that must be scrolled sideways, or a heading that wraps within a third of the screen.
CUT_OFF_OR_SQUEEZED = """[
    ...[...document.querySelectorAll(".scroll:not(:has(.slots))")].filter((box) => box.scrollWidth > box.clientWidth),
    ...[...document.querySelectorAll("h3")].filter((box) => box.clientWidth < 125 && box.clientHeight > 45),
].map((each) => each.textContent.trim().slice(0, 80))"""


@pytest.fixture(scope="module")
def browser():
    if not (shutil.which("chromium") and AXE.exists()):
        pytest.skip("this needs chromium, and `make sandbox/node_modules`")
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


@contextmanager
def visiting(browser, site):
    """A tab on the site's real server. It fails on a script's error, or on a breach of the content policy."""
    with listen("127.0.0.1", 0) as listener:
        server, errors = make_server(site), []
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with browser.new_context(base_url=url_of(listener)) as context:
                context.set_default_timeout(PATIENCE)
                context.on("weberror", lambda error: errors.append(error.error))
                context.on("console", lambda message: "Security Policy" in message.text and errors.append(message))
                yield context.new_page()
        finally:
            server.should_exit = True
            thread.join()
    assert not errors


def assert_accessible(page):
    page.wait_for_load_state()
    page.evaluate(AXE.read_text())
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
    assert not [(each["id"], each["impact"], [node["html"] for node in each["nodes"]]) for each in found], page.url


def press(page, button):
    with page.expect_navigation():
        page.get_by_role("button", name=button, exact=True).click()


def test_a_study_is_added_and_run_and_a_decision_reaches_the_server_and_survives_a_rescreen(
    browser, screener, monkeypatch
):
    def statuses():
        return {owner(subject): subject["status"] for subject in fhir.all("ResearchSubject")}

    def screen_now():
        press(page, "Screen now")
        expect(page.get_by_role("button", name="Screen now")).to_be_visible()  # the page reloads when the run ends

    monkeypatch.setattr(Site, "screener", lambda _: screener)
    ann = hypertensive("ann", name=[{"given": ["Ann"], "family": "Abara"}])
    with (
        Sandbox([*ann, *hypertensive("cal"), stroke("cal")]) as fhir,
        Site(Settings(write={"url": fhir.url})) as site,
        visiting(browser, site) as page,
    ):
        with site.store.writing() as session:
            add_account(session, "max", Role.MANAGER, password=PASSWORD)
            save_cohort(session, "everyone", fhir.url, Cohort())
        page.goto("/")
        assert_accessible(page)
        page.get_by_label("Name").fill("max")
        page.get_by_label("Password").fill(PASSWORD)
        press(page, "Sign in")

        page.get_by_role("link", name="Add a study").click()
        page.get_by_label("I will paste them").check()
        page.get_by_label("Study id").fill("BP")
        page.get_by_role("textbox", name="Criteria").fill(
            "Inclusion criteria:\n- Hypertension\n- eGFR above 45\n\nExclusion criteria:\n- History of stroke"
        )
        assert_accessible(page)
        press(page, "Add study")
        screen_now()
        assert statuses() == {"ann": "candidate"}

        page.get_by_role("link", name="Abara").click()
        lab = page.get_by_role("article").filter(has_text="eGFR above 45")
        lab.get_by_text("Answer").click()
        lab.get_by_label("Met", exact=True).check()
        lab.get_by_label("How you know").fill("An outside lab found 71.")
        assert_accessible(page)
        press(page, "Save verdict")
        page.get_by_role("radio", name="Eligible", exact=True).check()
        press(page, "Save and go on")
        expect(page.get_by_text("All caught up")).to_be_visible()
        eventually(lambda: statuses() == {"ann": "eligible"})

        fhir.put(stroke("ann"))
        screen_now()
        page.get_by_role("link", name="Abara").last.click()
        expect(page.get_by_role("heading", level=1)).to_contain_text("Ruled out Eligible")
        expect(page.get_by_text("New evidence since the last decision")).to_be_visible()
        expect(lab).to_contain_text("Corrected by max")
        assert statuses() == {"ann": "eligible"}


@contextmanager
def signed_in(browser, clinic):
    with visiting(browser, clinic.site) as page:
        cookie = {"name": SESSION_COOKIE, "value": clinic.desk("ada").secret, "domain": "127.0.0.1", "path": "/"}
        page.context.add_cookies([cookie])
        yield page


@pytest.fixture
def page(browser, clinic):
    with signed_in(browser, clinic) as page:
        yield page


def test_patients_are_decided_by_keyboard_alone(page, clinic):
    def type_and_enter(keys):
        page.keyboard.type(keys)
        with page.expect_navigation():
            page.keyboard.press("Enter")

    page.goto("/studies/BP")
    type_and_enter("jjk")
    type_and_enter("3Moved")
    type_and_enter("1")
    assert page.url.partition("?")[0].endswith(clinic.path("eve"))
    ann, bea = (clinic.line(id).decision for id in ("ann", "bea"))
    assert (ann.status, ann.reason_code, bea.status) == ("ineligible", "moved", "screening")


def test_one_key_settles_a_doubted_quote_and_the_same_key_then_settles_a_suggestion(page, clinic):
    def settle(id, key):
        with page.expect_navigation():
            page.keyboard.press(key)
        return clinic.line(id).result

    for id in ("ann", "bea"):
        clinic.screen(id, HAS, replace(LAB, basis=Basis.MODEL), CONSENT, DOUBTED_STROKE)
    page.goto("/studies/BP")
    row = page.get_by_role("row").filter(has_text="Zabriskie")
    expect(row).to_contain_text("To verify")
    expect(row).to_contain_text(f"Verify a quote: {STROKE.text}")
    row.get_by_role("link").click()
    expect(page.get_by_role("article").first).to_contain_text("To verify")
    expect(page.get_by_role("article").first.locator("mark")).to_have_text(QUOTE)
    assert_accessible(page)
    assert settle("ann", "n").strip == "+~p+"
    assert settle("ann", "y").strip == "++p+"
    expect(page.locator("#criterion-4")).to_contain_text("Corrected by ada")

    page.goto(clinic.path("bea"))
    assert settle("bea", "y").outcome == "excluded"
    assert settle("bea", "n").strip == "+xpx"


def test_words_typed_into_one_form_are_not_lost_unasked_to_another(page, clinic):
    asked = []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))
    page.goto(clinic.path("bea"))
    page.keyboard.type("cHalf a thought")
    page.keyboard.press("Escape")
    with page.expect_event("dialog"):
        page.evaluate("setTimeout(() => document.querySelector('[data-key=y]').click())")
    page.get_by_role("button", name="Save", exact=True).dblclick()
    expect(page.locator(".entries").get_by_text("Half a thought")).to_have_count(1)
    assert asked == ["beforeunload"] and not clinic.decisions()


def test_back_from_a_note_returns_to_the_search(page, clinic):
    page.goto(clinic.path("ann"))
    page.get_by_label("Search the chart").fill("hypertension")
    press(page, "Search")
    page.get_by_role("link", name="Clinic note").click()
    expect(page.locator("#quote")).to_be_visible()
    page.go_back()
    expect(page.get_by_text("2 mentions")).to_be_visible()
    assert_accessible(page)


def test_axe_finds_nothing_on_any_page_and_each_fits_a_phone(page, clinic):
    kim = clinic.desk("kim")
    kim.send_form(f"{clinic.path('cal')}/correction", version=0, criterion=STROKE_KEY, verdict="not_met")
    clinic.screen("cal", HAS, LAB, CONSENT, replace(STROKE, evidence=(Evidence("Condition/new"),)))
    clinic.decide("ann", "declined", listed="declined travel")
    clinic.decide("eve", "enrolled", by="oli", study="OTHER")
    kim.send_form(f"{clinic.path('eve')}/do-not-contact")
    kim.send_form(f"{clinic.path('ann')}/contacts", text="Rang.", next_action="Ring", due_on=clinic.today, owner="ada")
    page.goto("/patients")
    page.get_by_label("MRNs").fill("MRN\n00771000\n00771004")
    press(page, "Make a sheet to print")
    of_study = ("?view=all", "?view=snoozed", "/criteria", "/criteria/1", "/report", "/recruitment")
    of_ann = (f"/notes/{NOTE_KEY}?start=5&length=9", "/letter")
    for path in (
        *(page.url, "/", "/due", "/patients", f"/patients/{clinic.key('eve')}", "/audit", "/account", "/nowhere"),
        *("/feasibility", f"/feasibility/{clinic.add_feasibility(author='ada')}"),
        *(f"/studies/BP{rest}" for rest in of_study),
        *map(clinic.path, ("ann", "bea", "cal", "eve")),
        *(clinic.path("ann") + rest for rest in of_ann),
    ):
        page.set_viewport_size(DESK)
        page.goto(path)
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = !each.matches('.menu')))")
        assert_accessible(page)
        page.set_viewport_size(PHONE)
        page.evaluate("document.querySelector('.menu')?.setAttribute('open', '')")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], path
        assert not page.evaluate(CUT_OFF_OR_SQUEEZED), path
        assert page.evaluate("document.querySelector('.menu > .panel')?.getBoundingClientRect().left ?? 0") >= 0, path


def test_a_long_name_leaves_the_columns_in_view_and_a_phone_has_the_decision_before_the_criteria(page, clinic):
    clinic.change_chart("ann", patient=replace(clinic.chart("ann").patient, name="Wolfeschlegelstein" * 12))
    page.set_viewport_size(DESK)
    page.goto("/studies/BP")
    expect(page.get_by_role("columnheader", name="Status")).to_be_in_viewport(ratio=1)
    page.set_viewport_size(PHONE)
    page.goto(clinic.path("eve"))
    decision, criterion = (page.locator(each).first.bounding_box()["y"] for each in (".decision", ".criterion"))
    assert decision < min(criterion, PHONE["height"])


@pytest.mark.parametrize("any_store", ["postgresql"], indirect=True)
def test_a_nurse_goes_from_an_mrn_to_consent_and_the_report_follows(browser, any_store, ward):
    def take_step(name):
        page.get_by_role("radio", name=name, exact=True).check()
        press(page, "Save")
        expect(page.get_by_role("heading", level=1)).to_contain_text(name)

    def flow():
        with page.context.new_page() as report:
            report.goto("/studies/BP/report")
            return [int(count) for count in report.locator(".box b").all_inner_texts()]

    hospital, clinic = ward()
    assert clinic.site.store.engine.dialect.name == "postgresql"
    identity = {"identifier": [{"use": "usual", "value": "00500003"}], "name": [{"family": "Newcomer"}]}
    for resource in hypertensive("new", telecom=[{"system": "phone", "value": "555-0142"}], **identity):
        hospital.ehr.put(resource)
    with signed_in(browser, clinic) as page:
        assert flow() == [4, 3, 2, 0, 0, 0, 0]
        page.goto("/patients")
        page.get_by_label("Name or MRN").fill("00500003")
        press(page, "Find")
        expect(page.locator(".fits")).to_contain_text("A study of Hypertension")
        press(page, "Add to the worklist of BP")
        page.get_by_role("link", name="Referral letter").click()
        expect(page.locator("#letter")).to_contain_text("our approaching Newcomer")
        page.go_back()
        take_step("Physician asked")
        take_step("Physician agreed")
        assert flow() == [5, 4, 3, 1, 0, 0, 0]

        expect(page.locator("#reach")).to_contain_text("555-0142")
        page.keyboard.type("lWants to read the form first.")
        page.get_by_label("Next action").fill("Go through the form")
        page.get_by_label("Due", exact=True).fill(str(clinic.today))
        press(page, "Save contact")
        take_step("Approached")
        page.get_by_role("link", name="Due today 1").click()
        page.get_by_role("link", name="Newcomer").click()
        take_step("Consented")
        press(page, "Mark done Go through the form")
        assert flow() == [5, 4, 3, 1, 1, 1, 0]
        page.get_by_role("link", name="Due today", exact=True).click()
        expect(page.get_by_text("Nothing is due")).to_be_visible()
    eventually(lambda: hospital.statuses().get("new") == "pending-on-study")
