"""Reading one criterion. "+" marks an inclusion and "-" an exclusion."""

import pytest

from model.drafters.rule import draft_rule
from model.study import Criterion, Section


def parsed(criterion, vocabulary, **corrections):
    section = Section.INCLUSION if criterion[0] == "+" else Section.EXCLUSION
    return draft_rule(Criterion(section, criterion[2:], **corrections), vocabulary)


def readings(*cases):
    """A test that each criterion is understood in full, and means the words beside it."""

    @pytest.mark.parametrize(("criterion", "meaning"), [pytest.param(*case, id=case[0]) for case in cases])
    def test(criterion, meaning, vocabulary):
        found = parsed(criterion, vocabulary)
        assert found.in_words == meaning, found.in_words
        assert found.understood

    return test
