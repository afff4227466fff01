"""Running one criterion against one chart. "+" marks an inclusion and "-" an exclusion."""

import pytest

from tests.model.invented import judged, study

MET, NOT_MET, UNKNOWN = "met", "not_met", "unknown"


def judgment_of(criterion, patient, vocabulary, **options):
    section = "include" if criterion[0] == "+" else "exclude"
    (judgment,) = judged(study(**{section: [criterion[2:]]}), patient, vocabulary, **options)
    assert judgment.evidence or judgment.basis != "record"
    return judgment


def table(names, cases):
    """Parametrizes a test with cases that are named by their criterion."""
    return pytest.mark.parametrize(names, [pytest.param(*case, id=case[0]) for case in cases])
