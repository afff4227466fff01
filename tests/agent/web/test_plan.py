"""A manager changes a study's plan on its pages."""

from dataclasses import replace
from datetime import timedelta

import pytest

from agent.operating.scheduler import start_due_runs
from agent.store.studies import find_study, list_studies, study_version
from agent.web import preview
from agent.web.wording import RULE_EXAMPLES
from model.plan.language.names import Names
from model.plan.language.reading import read_rule
from model.screening import Verdict
from model.study import Arm, Criterion, Section, Study
from tests.agent.hospital import WARD, hypertensive, make_study, stroke
from tests.agent.web.clinic import CONSENT, HAS, LAB, NO_STROKE, STROKE, eventually, parsed, text
from tests.fhir_adapters.server.invented import condition


def stored(clinic, id="BP"):
    with clinic.site.store.reading() as session:
        return study_version(session, id).study


def version(clinic, id="BP"):
    with clinic.site.store.reading() as session:
        return find_study(session, id).version


def save(clinic, path, *, by="ada", status=303, **fields):
    response = clinic.desk(by).send_form(f"/studies/BP/{path}", **{"version": version(clinic), "then": "save"} | fields)
    assert response.status_code == status, text(response)
    return response


def words(clinic):
    return [("+" if each.section == "inclusion" else "-") + each.text for each in stored(clinic).criteria]


def test_the_examples_beside_the_editor_are_rules(vocabulary):
    assert all(read_rule(rule, Names(vocabulary)) for rules in RULE_EXAMPLES.values() for rule in rules)


def test_an_error_marks_its_word_and_keeps_what_was_typed(clinic):
    page = parsed(save(clinic, "criteria/4/rule", rule="gout AND\r\nhistory of strooke", status=400))
    assert page.findtext(".//p[@class='fault']//mark") == "strooke"
    assert page.findtext(".//textarea[@name='rule']") == "gout AND\nhistory of strooke"
    page = parsed(save(clinic, "population", parts=["gout", "NOT asthma"], status=400))
    assert page.xpath("//textarea[@aria-invalid]/@id") == ["part-2"] and version(clinic) == 1


def test_criteria_are_added_split_merged_and_removed_and_each_step_is_audited(clinic):
    save(clinic, "criteria/4/rule", rule="stroke within the last 1 month")
    save(clinic, "criteria/1/words", text="Gout\r\n\r\nAsthma\r\n\r\nin childhood", section="inclusion")
    save(clinic, "criteria/2/words", do="merge", join="sentence")
    save(clinic, "criteria/1/words", do="merge", join="either")
    save(clinic, "criteria/2/words", do="remove")
    save(clinic, "add-criteria", text="Adults", section="inclusion")
    assert "cannot be merged" in text(save(clinic, "criteria/3/words", do="merge", status=400))
    choice = "+One of the following:\n- Gout\n- Asthma in childhood"
    assert words(clinic) == [choice, "+Gives consent", "+Adults", f"-{STROKE.text}"]
    assert stored(clinic).criteria[-1].rule.checked_by == "ada"
    assert [row.detail.partition(":")[0] for row in clinic.audit(actor="ada")] == [
        f"version {n}" for n in range(7, 1, -1)
    ]
    assert "Version 6: removed criterion 2" in text(clinic.desk("vic").page("/studies/BP/versions"))


def test_the_review_puts_first_what_rules_out_most_and_a_later_change_takes_the_sign_off_away(clinic):
    def to_check():
        return [int(text(each).split()[0]) for each in desk.page("/studies/BP/review").xpath("//article//h3/small")]

    desk = clinic.desk("max")
    clinic.screen("bea", HAS, replace(LAB, verdict=Verdict.NOT_MET), CONSENT, STROKE)
    assert to_check()[:2] == [4, 2]
    desk.fill_in(desk.page("/studies/BP/review"), "/criteria/4/rule", then="save")
    assert to_check()[0] == 2 and 4 not in to_check()
    desk.fill_in(desk.page("/studies/BP/review"), "/sign-off", then="save")
    assert not to_check() and "Signed off by max" in text(desk.page("/studies/BP/criteria"))
    desk.submit(desk.page("/studies/BP/population"), "/population", then="save")
    desk.submit(desk.page("/studies/BP/arms"), "/arms", then="save")
    desk.submit(desk.page("/studies/BP/criteria/1"), "/words", then="save")
    assert version(clinic) == 3  # nothing was changed
    save(clinic, "details", title="Gout", conditions="Gout; Tophi")
    assert (stored(clinic).conditions, stored(clinic).sign_off) == (("Gout", "Tophi"), None)


def test_arms_are_added_given_criteria_renamed_and_closed(clinic):
    save(clinic, "arms", was=["", ""], names=["Low", "High"], states=["open", "open"], slots=["", "12"])
    save(clinic, "criteria/2/words", text=LAB.text, section="inclusion", arms=["Low"])
    assert "the arm Cohort C" in text(save(clinic, "add-criteria", text="Cohort C: gout", status=400))
    both = {"was": ["Low", "High"], "states": ["closed", "open"]}
    assert "for the arm Low" in text(save(clinic, "arms", names=["", "High"], **both, status=400))
    assert "number of slots" in text(save(clinic, "arms", names=["Low", "High"], slots=["-1"], **both, status=400))
    save(clinic, "arms", names=["Mild", "High"], slots=["", "0"], **both)
    assert (stored(clinic).arms, stored(clinic).criteria[1].arms) == (
        (Arm("Mild", False), Arm("High", slots=0)),
        ("Mild",),
    )
    assert "Mild Closed" in (shown := text(clinic.desk("vic").page("/studies/BP/criteria"))) and "High Full" in shown


def test_a_concept_set_is_completed_and_used_and_cannot_then_be_removed(clinic):
    save(clinic, "concept-sets", names="loops", members="furosemide, bumetanide")
    offered = clinic.desk("max").get("/studies/BP/completions", params={"typed": "use of loop"}).json()
    assert {"start": 7, "words": '"loops"', "kind": "concept set"} in offered
    save(clinic, "criteria/4/rule", rule='use of "loops"')
    assert "loops" in text(parsed(save(clinic, "concept-sets", status=400)).xpath("//*[@role='alert']")[0])


def test_a_concept_mapping_with_no_effect_is_refused_and_a_stored_one_is_not_shown_as_applied(ward):
    hospital, clinic = ward()
    assert "would not change the rule" in text(save(clinic, "criteria/2", words="troke", means="gout", status=400))
    idle = Criterion(
        Section.EXCLUSION, "History of stroke", concepts=(("troke", clinic.site.vocabulary().named("gout")[0].id),)
    )
    hospital.add_study(Study("OLD", criteria=(idle,)))
    assert "has no effect on this rule" in text(clinic.desk("ada").page("/studies/OLD/criteria"))


def test_a_version_that_is_not_yet_screened_keeps_its_funnel_and_says_so(clinic):
    with clinic.site.store.writing() as session:
        row = find_study(session, "BP")
        row.screened_version, row.state = 1, "paused"
    save(clinic, "criteria/1/words", text=f"Gout\n\n{HAS.text}", section="inclusion")
    desk = clinic.desk("vic")
    funnel = desk.get("/api/v1/studies/BP/funnel").json()
    assert [(each["open"], each["removed"]) for each in funnel["criteria"][::4]] == [(5, 0), (0, 2)]
    assert funnel["is_outdated"] and funnel["criteria"][4]["text"] == NO_STROKE.text
    assert all("rest on version 1" in text(desk.page(f"/studies/BP{rest}")) for rest in ("", "/criteria"))


def test_a_preview_counts_everyone_or_says_that_it_estimates(ward, monkeypatch):
    strokes = [each for n in range(12) for each in (*hypertensive(f"p{n}"), stroke(f"p{n}"))]
    _, clinic = ward([*WARD, *strokes])
    whole = text(save(clinic, "criteria/2/words", do="remove", then="preview", status=200))
    assert "13 would join the list, and 0 would leave" in whole and "estimate" not in whole
    monkeypatch.setattr(preview, "SECONDS", -1)
    rough = text(save(clinic, "criteria/2/words", do="remove", then="preview", status=200))
    assert "About 13 would join" in rough and "This is an estimate, from " in rough


def test_those_who_lack_one_part_have_a_view_of_their_own_and_can_be_taken_up(ward):
    def shown(view):
        return {
            link.get("href").partition("?")[0]
            for link in desk.page(f"/studies/TWO?view={view}").xpath("//a[@data-row]")
        }

    hospital, clinic = ward([*WARD, condition("ann-g", "ann", "M10.9", "Gout")])
    hospital.add_study(make_study(id="TWO"))
    desk = clinic.desk("ada")
    desk.send_form("/studies/TWO/population", version=1, then="save", parts=["hypertension", "gout"])
    hospital.run("TWO", as_of=None)
    eventually(lambda: hospital.listed("TWO") == {"ann"})
    assert shown("lacking") == {clinic.path(id, "TWO") for id in ("bea", "cal")} and shown("all") == {
        clinic.path("ann", "TWO")
    }
    assert "but no record shows gout" in text(desk.page("/studies/TWO?view=lacking"))
    assert len(desk.send_form("/studies/TWO/export", format="csv").text.splitlines()) == 2
    assert "Hypertension" in text(desk.page(clinic.path("bea", "TWO")).xpath("//article")[0])
    clinic.decide("bea", "screening", by="ada", study="TWO")
    assert shown("progress") == {clinic.path("bea", "TWO")} < shown("all")


def test_an_amendment_waits_for_its_day_and_keeps_what_is_checked_meanwhile(clinic, wait):
    desk, day = clinic.desk("max"), clinic.today + timedelta(3)
    pasted = f"Inclusion criteria:\n- Creatinine < 2 mg/dL\nExclusion criteria:\n- {STROKE.text}"
    page = desk.page(desk.send_form("/studies/BP/amendment", source="text", text=pasted).headers["location"])
    assert [text(each) for each in page.xpath("//li[contains(., 'Reworded')]//ins")] == ["put in: 2"]
    assert desk.fill_in(page, "/confirm", effective_on=str(day), stamp="another").status_code == 400
    desk.fill_in(page, "/confirm", effective_on=str(day))
    assert "Withdraw that one first" in text(desk.send_form("/studies/BP/amendment", source="text", text=pasted))
    save(clinic, "criteria/4/rule", rule="stroke within the last 30 days")
    start_due_runs(clinic.site)
    assert len(words(clinic)) == 4
    wait(days=3)
    start_due_runs(clinic.site)
    assert words(clinic) == ["+Creatinine < 2 mg/dL", f"-{STROKE.text}"]
    assert stored(clinic).criteria[1].rule.checked_by == "ada" and stored(clinic).title.startswith("Study BP")
    assert clinic.audit(actor="max")[0].detail == f"version 3: amendment effective {day}"


@pytest.mark.parametrize("state", ["paused", "closed"])
def test_a_study_is_stopped_and_resumed(clinic, state):
    save(clinic, "state", state=state)
    assert f"This study is {state}" in text(clinic.desk("vic").page("/studies/BP"))
    save(clinic, "state", state="active")
    assert [row.detail for row in clinic.audit(actor="ada")] == ["made active", f"made {state}"]


def test_a_study_is_deleted_only_by_its_id_and_only_if_nobody_has_worked_on_it(any_clinic):
    desk = any_clinic.desk("ada")
    any_clinic.decide("ann", "eligible")
    assert "Close it instead" in text(save(any_clinic, "delete", id="BP", status=400))
    assert desk.send_form("/studies/OTHER/delete", id="BP").status_code == 400
    assert desk.send_form("/studies/OTHER/delete", id="other").status_code == 303
    with any_clinic.site.store.reading() as session:
        assert [study.id for study in list_studies(session)] == ["BP"]
    assert any_clinic.audit(study_id="OTHER")[0].detail == "deleted" and any_clinic.line("eve")
