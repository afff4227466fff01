"""What a fully evaluated pair offers the ranking model. Criteria that only a person can judge count for nothing."""

import math
from collections.abc import Iterable, Sequence

from model.ranking.logistic import Features, log_odds
from model.relevance.step import Relevance
from model.screening import Basis, Judgment, Verdict
from model.study import Section


def pair_features(relevance: Relevance, chance: float, criteria: Sequence[Judgment]) -> Features:
    judged = [judgment for judgment in criteria if not judgment.for_person]
    inclusions = [judgment for judgment in judged if judgment.section == Section.INCLUSION]
    blockers = sum(judgment.rules_out for judgment in judged)
    return {
        "relevance": log_odds(chance),
        "clear": -float(blockers > 0),
        "blockers": -math.log1p(blockers),
        "met": _mean(each.verdict == Verdict.MET and each.basis == Basis.RECORD for each in inclusions),
    }


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return math.fsum(listed) / len(listed) if listed else 0.0
