"""What `study show` prints is a study file."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.studies.printed import print_plan
from agent.studies.read import read_studies, read_study_file
from benchmarks.plans import reads_back
from model.errors import InputError
from model.plan import editing
from model.plan.compile import compile_plan
from model.study import Arm, Author, Written
from tests.model.invented import TODAY, chart, dx, judged, study

GOUT = study(["Gout", "Hypertension", "Arm 1: HbA1c above 7%", "Arm 2: Asthma"], ["Stroke"], conditions=("Gout",))


def read(text):
    (found,) = read_study_file("s.yaml", text.encode())
    return found


def printed(made, vocabulary):
    return print_plan(compile_plan(made, vocabulary))


def test_registry_plans_read_back_unchanged(shared, vocabulary):
    """`python -m benchmarks.plans` does this for every one of them."""
    studies = read_studies(str(shared / "data/registry/studies-v2.jsonl.gz"))[::40]
    assert [each.id for each in studies if not reads_back(each, vocabulary)] == []


@given(st.text("a #:-'\"“”\\\n\t\x1b\xa0•|[],`", min_size=1, max_size=12).filter(str.strip))
def test_any_wording_reads_back_and_cannot_act_on_a_terminal(vocabulary, text):
    made = study([text], summary=text.strip())
    shown = printed(made, vocabulary)
    assert read(shown) == made
    assert shown.replace("\n", "").isprintable()


def test_all_that_staff_wrote_reads_back(vocabulary):
    made = editing.with_concept_sets(GOUT, [("joints", "gout, ICD-10 M11")], vocabulary)
    made = editing.with_population(
        made, [Written('"joints"'), Written("asthma", arms=("Arm 2",))], vocabulary, by="lee"
    )
    made = editing.with_model_rule(made, 4, "history of stroke", vocabulary)
    made = editing.with_arms(made, [Arm("Arm 1", slots=4), Arm("Arm 2", is_open=False)], vocabulary)
    made = editing.with_criterion(
        made, 1, replace(made.criteria[1], rewording="HTN", concepts=(("HTN", "diagnosis:gout"),))
    )
    assert read(printed(made, vocabulary)) == made


@pytest.mark.parametrize("is_signed", [False, True])
def test_an_edited_rule_is_a_persons_and_an_edited_criterion_is_drafted_again(vocabulary, is_signed):
    made = editing.signed_off(GOUT, vocabulary, by="kim", on=TODAY) if is_signed else GOUT
    edited = read(printed(made, vocabulary).replace("rule: stroke", "rule: dementia").replace("above 7%", "above 8%"))
    rules = compile_plan(edited, vocabulary).rules
    assert (rules[2].in_words, rules[2].author, rules[2].checked_by) == ("HbA1c above 8 %", Author.GRAMMAR, "")
    assert (rules[4].in_words, rules[4].author, rules[4].checked_by) == ("dementia", Author.PERSON, "")
    assert (rules[0].checked_by, edited.sign_off) == ("kim" * is_signed, None)


def test_a_part_that_is_deleted_from_the_population_stays_deleted(vocabulary):
    lines = printed(GOUT, vocabulary).splitlines()
    at = lines.index("  - rule: hypertension")
    edited = read("\n".join(lines[:at] + lines[at + 2 :]))
    assert [part.in_words for part in compile_plan(edited, vocabulary).population] == ["gout", "asthma"]


def test_an_arm_may_list_its_own_criteria():
    made = read(
        "id: s\ninclusion: [Gout]\narms:\n  - name: Young\n    slots: 5\n    exclusion: [Age over 40]\n  - Old\n"
    )
    assert made.arms == (Arm("Young", slots=5), Arm("Old"))
    assert [(each.text, each.arms) for each in made.criteria] == [("Gout", ()), ("Age over 40", ("Young",))]


def test_a_criterion_that_begins_with_a_listed_arms_name_is_that_arms():
    made = read("id: s\narms: [Part A, Part B]\ninclusion:\n  - Gout\n  - 'Part B: Asthma'\n")
    assert [each.arms for each in made.criteria] == [(), ("Part B",)]


@pytest.mark.parametrize(
    ("lines", "problem"),
    [
        ("inclusion:\n  - text: Gout\n    rule: gouty zorblatt", "criterion 1: At “"),
        ("inclusion:\n  - text: Gout\n    rules: gout", "Did you mean 'rule'"),
        ("inclusion:\n  - text: Gout\n    rule: cancer # except basal cell", "At “#”"),
        ("inclusion:\n  - text: Gout\n    arms: A\narms: [B]", "is for the arm A"),
        ("inclusion:\n  - text: Gout\n    arms: ['']", "name of its own"),
        ("title: T\npopulation: [NOT gout]", "Part 1 of the population"),
        ("title: T\narms:\n  - name: A\n    slots: few", "whole number"),
        ("title: T\nconcept_sets: [gout]", "each name its members"),
        ("title: T\nsigned_off: kim", "sign off again"),
    ],
)
def test_a_faulty_plan_is_refused_with_its_cause(lines, problem):
    with pytest.raises(InputError, match=problem):
        read(f"id: s\n{lines}\n")


def test_a_hash_in_a_criterion_is_no_comment(vocabulary):
    made = read(
        "id: s # ours\ntitle: Trial #2\nexclusion: # see page 4\n  # a whole line\n  - Cancer # except basal cell\n"
        "  - 'Gout' # quoted\n  - Any of: # but not in adults\n    - Asthma\n  - ECOG: 3 # or 4"
    )
    texts = ["Cancer # except basal cell", "Gout", "Any of # but not in adults:\n- Asthma", "ECOG: 3 # or 4"]
    assert (made.id, made.title, [each.text for each in made.criteria]) == ("s", "Trial #2", texts)
    assert not judged(made, chart(dx("Basal cell carcinoma")), vocabulary)[0].rules_out
