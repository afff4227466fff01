"""The system with one of its parts left out."""

from dataclasses import replace

from model.judges.score.score import Pair
from model.screening import Basis, Verdict

RULES = "the rules"
FEATURES = {
    RULES: (
        *("named", "share_named", "possible", "open", "healthy", "unhealthy", "finding"),
        *("age_and_sex", "clear", "blockers", "share_met", "met", "unmet"),
        *("leans_met", "leans_unmet", "leans_excluded", "near_excluded"),
    ),
    "the second reader's answers": ("read_met", "read_unmet", "read_excluded", "read_worst"),
    "the phrase ranker": (
        *("restated", "topics", "unexplained", "whole", "headline", "signs", "picture"),
        *("like_inclusions", "like_first"),
    ),
    "COMPOSE": ("composed_met", "composed_unmet", "composed_excluded"),
}


def without(part: str, pair: Pair) -> Pair:
    """The part shows no subject and gives no verdict. The weights are then fitted without its features."""
    screening, relevance = pair.screening, pair.relevance
    if relevance is None:
        return pair
    features = {name: 0.0 if name in FEATURES[part] else value for name, value in relevance.features.items()}
    if part == RULES:
        unknown = (replace(each, verdict=Verdict.UNKNOWN, basis=Basis.NONE, evidence=()) for each in screening.criteria)
        screening = replace(screening, criteria=tuple(unknown))
    return Pair(screening, replace(relevance, features=features))
