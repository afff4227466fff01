"""A manager takes a Word protocol with two arms through review, sign-off and an amendment, in Chromium."""

from datetime import date

from playwright.sync_api import expect

from tests.agent.hospital import asthmatic, hypertensive, stroke
from tests.agent.studies.documents import saved, word
from tests.agent.web.clinic import eventually
from tests.agent.web.test_browser import DESK, PHONE, assert_accessible, browser, press, signed_in  # noqa: F401
from tests.fhir_adapters.server.invented import condition


def person(name, *more, age):
    born = f"{date.today().year - age}-01-01"
    gout = condition(f"{name}-g", name, "M10.9", "Gout")
    return [*hypertensive(name, name=[{"family": name.title()}], birthDate=born), gout, *more]


def protocol(*, older_from):
    document = word(
        *("! Urate lowering in gout with hypertension", "# Background", "Gout hurts.", "# Study population"),
        *("## Inclusion criteria", "1 Gout", "1 Hypertension", "1 Able to give informed consent"),
        *("Cohort A", "1 Age 18 to 50 years", "Cohort B", f"1 Age {older_from} years or older"),
        *("## Exclusion criteria", "1 Any earlier brain mishap", "## Meals", "1 No beer is allowed."),
    )
    return {"name": "Protocol final.docx", "mimeType": "application/octet-stream", "buffer": saved(document)}


def test_a_word_protocol_goes_through_review_a_corrected_rule_sign_off_and_an_amendment(browser, ward):  # noqa: F811
    def look():
        assert_accessible(page)
        page.set_viewport_size(PHONE)
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"], page.url
        page.set_viewport_size(DESK)

    def go(link):
        with page.expect_navigation():
            page.get_by_role("link", name=link, exact=True).click()

    def settled(*names):
        """Once the latest version has been screened, and the page that followed its run has reloaded itself."""
        eventually(lambda: is_current(desk.get("/api/v1/studies").json()[-1]))
        expect(page.locator("[data-progress]")).to_have_count(0)
        page.wait_for_load_state()
        page.goto("/studies/UL-7/criteria")
        assert hospital.listed("UL-7") == set(names)

    def is_current(study):
        return study["screened_version"] == study["version"]

    hospital, clinic = ward(
        [
            *person("young", age=40),
            *person("middle", age=62),
            *person("old", age=80),
            *person("struck", stroke("struck"), age=40),
            *hypertensive("goutless"),
            *asthmatic("other"),
        ]
    )
    desk = clinic.desk("ada")
    with signed_in(browser, clinic) as page:
        page.goto("/add-study")
        page.get_by_label("In a file").check()
        page.get_by_label("Protocol or study file").set_input_files(protocol(older_from=70))
        page.get_by_label("Study id").fill("UL-7")
        press(page, "Add study")
        expect(page.get_by_role("heading", level=1)).to_have_text("Urate lowering in gout with hypertension")
        expect(page.locator("#population b")).to_have_text(["gout", "hypertension"])
        expect(page.locator("#arms tbody th")).to_have_text(["Cohort A", "Cohort B"])
        press(page, "Screen now")
        settled("young", "old", "struck")
        look()

        go("Review the plan")
        expect(page.get_by_role("article").first).to_contain_text("Rules out 1")
        look()
        go("Edit criterion 6")
        rule = page.get_by_role("textbox", name="Rule")
        rule.fill("history of strooke")
        press(page, "Preview")
        assert rule.evaluate("(field) => field.value.slice(field.selectionStart, field.selectionEnd)") == "strooke"
        page.keyboard.type("strok")
        expect(page.get_by_role("option").first).to_have_text("stroke diagnosis")
        page.keyboard.press("ArrowDown")
        look()
        page.keyboard.press("Enter")
        expect(rule).to_have_value("history of stroke")
        press(page, "Preview")
        expect(page.locator("#preview")).to_contain_text("0 would join the list, and 1 would leave it")
        page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")
        look()
        press(page, "Save as checked")
        press(page, "The population is right")
        press(page, "Sign off")
        settled("young", "old")
        expect(page.get_by_text("Signed off by ada")).to_be_visible()

        go("Amend")
        page.get_by_label("Protocol or study file").set_input_files(protocol(older_from=60))
        look()
        press(page, "Show what changes")
        expect(page.locator(".changes li :is(.tag, del, ins)")).to_have_text(
            ["Reworded", "taken out: 70", "put in: 60"]
        )
        expect(page.get_by_role("main")).to_contain_text("5 of 6 rules would stay checked")
        expect(page.get_by_role("main")).to_contain_text("1 would join the list, and 0 would leave it")
        look()
        press(page, "Confirm the amendment")
        settled("young", "middle", "old")
        expect(page.locator("#criterion-6")).to_contain_text("history of stroke ✓ Checked by ada")

        go("Worklist")
        for name, arm in (("Young", "Cohort A"), ("Middle", "Cohort B"), ("Old", "Cohort B")):
            expect(page.get_by_role("rowheader").filter(has_text=name).locator(".candidate")).to_have_text(
                [f"Fits {arm}"]
            )
        go("One part missing 1")
        expect(page.locator(".worklist tbody tr")).to_contain_text(["no record shows gout"])
        for rest in ("population", "arms", "concept-sets", "add-criteria", "details", "versions"):
            page.goto(f"/studies/UL-7/{rest}")
            look()
