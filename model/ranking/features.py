"""What a fully evaluated pair offers the ranking model. Criteria that only a person can judge count for nothing."""

import math
from collections.abc import Sequence
from statistics import fmean

from model.ranking.logistic import Features, log_odds
from model.screening import Basis, Judgment, Verdict
from model.study import Section


def criteria_features(criteria: Sequence[Judgment]) -> Features:
    judged = [judgment for judgment in criteria if not judgment.for_person]
    inclusions = [judgment for judgment in judged if judgment.section == Section.INCLUSION]
    exclusions = [judgment for judgment in judged if judgment.section == Section.EXCLUSION]
    blockers = sum(judgment.rules_out for judgment in judged)
    return {
        "clear": -float(blockers > 0),
        "blockers": -math.log1p(blockers),
    }
