"""What a fully evaluated pair offers the ranking model. Criteria that only a person can judge count for nothing."""

import math
from collections.abc import Iterable, Sequence

from model.judges.population.relevance import Relevance
from model.judges.score.logistic import Features
from model.screening import Basis, Judgment, Verdict
from model.study import Section

# A chart of known codes has no unexplained phrase, which is far outside the notes that the weights are fitted on.
_LEAST_UNEXPLAINED = -4.0


def pair_features(relevance: Relevance, criteria: Sequence[Judgment]) -> Features:
    judged = [each for each in criteria if not (each.for_person or each.is_aside)]
    blockers = [each for each in judged if each.rules_out]
    inclusions = [each for each in judged if each.section == Section.INCLUSION]
    clinical = [each for each in inclusions if not _is_age_or_sex(each)]
    exclusions = [each for each in judged if each.section == Section.EXCLUSION]
    unrecorded = [each for each in exclusions if each.basis != Basis.RECORD]
    likeness = [each.phrase.similarity for each in clinical if each.phrase]
    return {
        **relevance.features,
        "unexplained": max(relevance.features["unexplained"], _LEAST_UNEXPLAINED),
        # The rules
        "age_and_sex": -float(any(map(_is_age_or_sex, blockers))),
        "clear": -float(not all(map(_is_age_or_sex, blockers))),
        "blockers": -math.log1p(len(blockers)),
        "share_met": _mean(map(_is_met, inclusions)),
        "met": math.log1p(sum(map(_is_met, clinical))),
        "unmet": -math.log1p(sum(not each.favourable or each.basis == Basis.MODEL for each in inclusions)),
        "leans_met": _mean(each.likely_verdict == Verdict.MET for each in inclusions),
        "leans_unmet": -math.log1p(sum(each.likely_verdict == Verdict.NOT_MET for each in inclusions)),
        "leans_excluded": -math.log1p(sum(each.likely_verdict == Verdict.MET for each in exclusions)),
        "near_excluded": -math.log1p(sum(map(_is_touched, exclusions))),
        # The second reader
        "read_met": _mean(each.chances[0] if each.chances else _is_met(each) for each in clinical),
        "read_unmet": -math.log1p(sum(each.chances[1] for each in inclusions if each.chances)),
        "read_excluded": -math.log1p(sum(each.chances[0] for each in exclusions if each.chances)),
        "read_worst": -max(
            (each.chances[each.section == Section.INCLUSION] for each in judged if each.chances), default=0
        ),
        # The phrase ranker
        "like_inclusions": _mean(likeness),
        "like_first": likeness[0] if likeness else 0.5,
        # COMPOSE
        "composed_met": max((each.compose.met for each in clinical if each.compose), default=0),
        "composed_unmet": -math.log1p(sum(c.compose.not_met for c in clinical if c.compose and not _is_met(c))),
        "composed_excluded": -max((each.compose.met for each in unrecorded if each.compose), default=0),
    }


def _is_age_or_sex(judgment: Judgment) -> bool:
    return bool(judgment.evidence) and judgment.evidence[0].resource.startswith("Patient/")


def _is_met(judgment: Judgment) -> bool:
    return judgment.verdict == Verdict.MET and judgment.basis == Basis.RECORD


def _is_touched(judgment: Judgment) -> bool:
    """A record bears on it without pointing either way."""
    return (
        judgment.verdict == Verdict.UNKNOWN and not judgment.likely_verdict and any(e.label for e in judgment.evidence)
    )


def _mean(values: Iterable[float]) -> float:
    listed = list(values)
    return math.fsum(listed) / len(listed) if listed else 0.0
