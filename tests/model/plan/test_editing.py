from dataclasses import replace

import pytest

from agent.store.blobs import pack, unpack
from model.errors import InputError
from model.plan import editing
from model.plan.amendment import Changed, amended, changes
from model.plan.compile import compile_plan
from model.study import Arm, Author, Criterion, Section, Study, Written
from tests.model.invented import TODAY, chart, dx, judged, study

GOUT = study(["Gout", "Arm 1: HbA1c above 7%", "Arm 2: Asthma"], ["Stroke", "Glimmering of the zorblatt"], title="Gout")
UNSURE = study(exclude=["Stroke, or any zorblatt that may only glimmer in some groups"])


def saved_as_it_stands(made, vocabulary):
    return editing.with_rule(made, 0, compile_plan(made, vocabulary).rules[0].in_words, vocabulary, by="kim")


def with_unknown_arm(made):
    made = editing.with_drafted_arms(made)
    return editing.with_criterion(made, 0, replace(made.criteria[0], arms=("Arm 9",)))


def rules_out(made, vocabulary):
    return any(each.rules_out for each in judged(made, chart(dx("Stroke")), vocabulary))


def test_an_unsure_rule_rules_out_only_once_it_is_checked(vocabulary):
    checked = saved_as_it_stands(UNSURE, vocabulary)
    assert [rules_out(each, vocabulary) for each in (UNSURE, checked)] == [False, True]
    assert compile_plan(checked, vocabulary).rules[0].author == Author.GRAMMAR


def test_a_language_models_rule_rules_out_only_once_it_is_checked(vocabulary):
    drafted = editing.with_model_rule(UNSURE, 0, "stroke", vocabulary)
    checked = saved_as_it_stands(drafted, vocabulary)
    assert [rules_out(each, vocabulary) for each in (drafted, checked)] == [False, True]


def test_a_stored_checked_rule_stands_whatever_the_grammar_now_drafts(vocabulary):
    earlier = Criterion(Section.EXCLUSION, "Stroke", rule=Written("asthma", Author.GRAMMAR, checked_by="kim"))
    stored = unpack(pack(Study("s", criteria=(earlier,))), Study)
    assert compile_plan(stored, vocabulary).rules[0].in_words == "asthma"


def test_a_stored_rule_that_cannot_be_read_decides_nothing(vocabulary):
    broken = Study("s", criteria=(Criterion(Section.EXCLUSION, "Stroke", rule=Written("zorblatt", checked_by="kim")),))
    assert "criterion 1" in compile_plan(broken, vocabulary).problems[0]
    assert not rules_out(broken, vocabulary)


def test_a_sign_off_checks_the_plan_as_it_stands(vocabulary):
    edited = editing.with_rule(GOUT, 4, "T2DM", vocabulary, by="lee")
    signed = editing.signed_off(edited, vocabulary, by="kim", on=TODAY)
    plan = compile_plan(signed, vocabulary)
    assert changes(compile_plan(edited, vocabulary), plan) == []
    assert [each.checked_by for each in plan.rules] == ["kim"] * 4 + ["lee"]
    assert (plan.rules[4].author, plan.rules[4].in_words) == (Author.PERSON, "type 2 diabetes mellitus")
    assert (
        editing.with_arms(signed, [Arm("Arm 1", slots=2), Arm("Arm 2", False)], vocabulary).sign_off == signed.sign_off
    )
    assert editing.with_rule(signed, 3, "asthma", vocabulary, by="lee").sign_off is None


def test_a_corrected_inclusion_redrafts_a_population_that_nobody_wrote(vocabulary):
    signed = editing.signed_off(GOUT, vocabulary, by="kim", on=TODAY)
    widened = editing.with_rule(signed, 0, "gout OR psoriasis", vocabulary, by="kim")
    assert compile_plan(widened, vocabulary).population[0].in_words == "gout OR psoriasis"


def test_an_amendment_keeps_the_checked_rules_of_unchanged_criteria(vocabulary):
    old = editing.with_rule(GOUT, 4, "psoriasis", vocabulary, by="lee")
    old = editing.with_arms(old, [Arm("Arm 1", is_open=False), Arm("Arm 2")], vocabulary)
    old = editing.signed_off(old, vocabulary, by="kim", on=TODAY)
    worded = study(["Gout", "Arm 1: HbA1c above 8%", "Arm 2: Asthma"], ["Dementia", "Glimmering of  the zorblatt"])
    new = amended(old, worded)
    before, after = (compile_plan(each, vocabulary) for each in (old, new))
    assert [each.checked_by for each in after.rules] == ["kim", "", "kim", "", "lee"]
    assert (new.title, new.arms, new.sign_off, new.population) == ("Gout", old.arms, None, None)
    found = [(change.what, change.number) for change in changes(before, after)]
    assert found == [(Changed.REWORDED, 2), (Changed.ADDED, 4), (Changed.REMOVED, 4)]
    assert amended(old, GOUT) == old


def test_a_renamed_arm_keeps_its_name_through_an_amendment(vocabulary):
    old = editing.with_arm_renamed(GOUT, "Arm 2", "Lungs", vocabulary)
    assert amended(old, GOUT) == old


def test_a_reworded_criterion_loses_the_rule_of_its_old_words(vocabulary):
    old = editing.with_rule(GOUT, 3, "asthma", vocabulary, by="kim")
    assert editing.with_criterion(old, 3, replace(old.criteria[3], text="Dementia")).criteria[3].rule is None


@pytest.mark.parametrize(
    ("edit", "problem"),
    [
        (lambda v: editing.with_arms(GOUT, [Arm("Arm 1")], v), "is for the arm Arm 2"),
        (lambda v: editing.with_arms(GOUT, [Arm("Arm 1"), Arm("Arm 2"), Arm("Arm 2")], v), "name of its own"),
        (lambda v: editing.checked_plan(with_unknown_arm(GOUT), v), "is for the arm Arm 9"),
        (lambda v: editing.with_population(GOUT, [Written("gout AND NOT asthma")], v, by="kim"), "At “NOT”"),
        (lambda v: editing.with_rule(GOUT, 0, '"joints"', v, by="kim"), "no such concept set"),
    ],
)
def test_an_edit_that_would_break_the_plan_is_refused(vocabulary, edit, problem):
    with pytest.raises(InputError, match=problem):
        edit(vocabulary)
