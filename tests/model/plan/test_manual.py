"""The manual's rules and study files are read as it shows them."""

import re

import pytest

from agent.studies.read import read_study_file
from model.plan.language.names import Names
from model.plan.language.printing import in_words
from model.plan.language.reading import read_rule
from tests.agent.manual.pages import blocks, prose


def test_the_rules_in_the_tables_print_as_they_are_written(vocabulary):
    rows = (
        line for line in prose("docs/plans.md").split("## The rule language")[1].split("## For dev")[0].splitlines()
    )
    rules = [rule for row in rows if row.startswith("| ") for rule in re.findall("`([^`]+)`", row)]
    assert len(rules) > 40
    assert [in_words(read_rule(rule, Names(vocabulary))) for rule in rules] == rules


@pytest.mark.parametrize(
    "example", [*blocks("docs/plans.md", "yaml"), blocks("docs/studies.md", "yaml")[1]], ids=lambda each: each[:12]
)
def test_the_study_files_hold_a_plan(example):
    (study,) = read_study_file("example.yaml", example.encode())
    assert study.population or study.arms or study.criteria[0].rule
