import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from model.drafters.language_model import drafted
from model.drafters.numbers import invented_numbers
from model.learned.language_model.task import ModelUnavailable
from model.plan.editing import signed_off, with_rule
from model.screening import Outcome
from model.study import Author
from tests.model.invented import TODAY, chart, dx, study

STUDY = study(["Gout"], ["The old ticker gave out at some stage"], conditions=("Gout",))
NO_OUTLINE = {"arms": [], "population": []}


class Scripted:
    def __init__(self, *replies):
        self.replies, self.prompts = list(replies), []

    def ask(self, prompt):
        self.prompts.append(prompt)
        if not self.replies:
            raise ModelUnavailable("It is down.")
        return json.dumps(self.replies.pop(0))


def rule(text):
    return {"rules": [{"number": 2, "rule": text}]}


def test_no_draft_keeps_a_patient_off_the_list_until_it_is_checked(vocabulary, screener):
    def outcomes(study):
        charts = (chart(dx("Gout"), dx("Heart failure"), dx("Asthma")), chart(dx("Gout")))
        return [screener.screen(each, [study], TODAY)[0].outcome for each in charts]

    model = Scripted({"arms": [], "population": ["gout", "asthma"]}, rule("history of heart failure"))
    draft = drafted(STUDY, model, vocabulary)
    assert (draft.rules, draft.problems, draft.study.population[1].author) == (1, (), Author.LANGUAGE_MODEL)
    assert outcomes(draft.study) == [Outcome.CANDIDATE, Outcome.CANDIDATE]
    assert outcomes(signed_off(draft.study, vocabulary, by="kim", on=TODAY)) == [Outcome.EXCLUDED, Outcome.NOT_RELEVANT]


@pytest.mark.parametrize(
    ("bad", "why"), [("ticker trouble", "not in the vocabulary"), ("LVEF below 35 %", "does not give the number 35")]
)
def test_a_bad_rule_is_sent_back_once_with_the_reason(vocabulary, bad, why):
    model = Scripted(NO_OUTLINE, rule(bad), rule("heart failure"))
    assert drafted(STUDY, model, vocabulary).study.criteria[1].rule.text == "heart failure"
    assert why in model.prompts[-1].text
    draft = drafted(STUDY, Scripted(NO_OUTLINE, rule(bad), rule(bad), rule("heart failure")), vocabulary)
    assert (draft.study, why in draft.problems[0]) == (STUDY, True)


def test_a_persons_rule_is_not_asked_about(vocabulary):
    written, model = with_rule(STUDY, 1, "[not understood: odd]", vocabulary, by="kim"), Scripted(NO_OUTLINE)
    assert (drafted(written, model, vocabulary).study, len(model.prompts)) == (written, 1)


def test_arms_are_drafted_and_stay_when_the_server_then_fails(vocabulary):
    both = study(["Donors are at least 18 years old", "Recipients have leukemia"], ["The old ticker gave out"])
    arms = [{"name": "Donors", "criteria": [1, 3]}, {"name": "Recipients", "criteria": [2, 3, 99]}]
    draft = drafted(both, Scripted({"arms": arms, "population": []}), vocabulary)
    assert [each.arms for each in draft.study.criteria] == [("Donors",), ("Recipients",), ()]
    assert "It is down." in draft.problems[-1]


def test_a_fault_in_the_population_or_the_arms_does_not_cost_the_other(vocabulary):
    both = study(["Donors are at least 18 years old", "Recipients have leukemia"])
    arms = [{"name": "Donors", "criteria": [1]}, {"name": "Recipients", "criteria": [2]}]
    draft = drafted(both, Scripted({"arms": arms, "population": ["ticker trouble"]}), vocabulary)
    assert ([arm.name for arm in draft.study.arms], draft.study.population) == (["Donors", "Recipients"], None)
    assert draft.problems[0].startswith("The population: ")
    draft = drafted(
        both, Scripted({"arms": [arms[0], arms[0] | {"criteria": [2]}], "population": ["gout"]}), vocabulary
    )
    assert (draft.study.arms, [part.text for part in draft.study.population]) == (None, ["gout"])
    assert draft.problems[0].startswith("The arms: ")


@given(st.text(max_size=40), st.lists(st.text(max_size=20), max_size=2))
def test_no_reply_breaks_a_plan(vocabulary, text, parts):
    outline = {"arms": [{"name": name, "criteria": [2]} for name in parts], "population": parts}
    draft = drafted(STUDY, Scripted(outline, rule(text), rule(text)), vocabulary)
    assert [replace(each, rule=None, arms=()) for each in draft.study.criteria] == list(STUDY.criteria)


@pytest.mark.parametrize(
    ("criterion", "written", "invented"),
    [
        ("Platelets over 100 000 per microlitre", "platelet count above 100,000 /µL", []),
        ("Bilirubin up to 1,5 times normal", "bilirubin at most 1.5 x ULN", []),
        ("A stroke in the past year", "stroke within the last 1 year", []),
        ("A stroke in the past year", "stroke within the last 12 months", ["12"]),
        ("Grade III rash in the last six weeks", "rash (grade 3) within the last 6 weeks", []),
        ("T2DM with eGFR over 30", "type 2 diabetes mellitus AND eGFR above 30 mL/min/1.73 m2", []),
        ("Adequate kidneys", "creatinine below 1 mg/dL", ["1"]),
        ("HbA1c of 7.5 or more", "HbA1c at least 7 %", ["7"]),
    ],
)
def test_a_rule_keeps_to_its_criterions_numbers(vocabulary, criterion, written, invented):
    assert invented_numbers(written, criterion, vocabulary) == invented
