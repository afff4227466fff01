from datetime import date

import pytest

from model.learned.phrase_ranker.score import matching_scores
from model.screening import Basis, Judgment, Outcome, PhraseSignal, Screening, Verdict
from model.study import Section


def screening(inclusion, exclusion):
    criteria = tuple(
        Judgment(section, "text", Verdict.UNKNOWN, Basis.NONE, "", phrase=PhraseSignal(0, cosines))
        for section, cosines in zip(Section, (inclusion, exclusion), strict=True)
    )
    return Screening("p", "s", date(2024, 1, 1), Outcome.CANDIDATE, 0, criteria)


@pytest.mark.parametrize(
    ("cosines", "scores"),
    [
        ([((0.9,), (0.1,)), ((0.5,), (0.3,)), ((0.1,), (0.2,))], [3, -1.5, -1.5]),
        ([((0.9, 0.8), ()), ((0.1, 0.2), ())], [4, 0]),
        ([((0.7,), ()), ((0.7,), ())], [0, 0]),
        ([((0.9,), ()), ((None,), ()), ((0.4,), ())], [3, 0, 0]),
        ([], []),
    ],
    ids=["exclusions count against", "each phrase counts", "no range", "no phrase of the class", "nobody"],
)
def test_the_matching_score(cosines, scores):
    assert matching_scores([screening(*patient) for patient in cosines]) == pytest.approx(scores)
