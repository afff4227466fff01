"""From a pair's relevance and verdicts to its score and outcome."""

from dataclasses import dataclass, replace

from model.judges.outcome import concluded, share_kept
from model.judges.population.relevance import Relevance
from model.judges.score.features import pair_features
from model.judges.score.reasons import reasons_for
from model.judges.score.weights import Weights
from model.screening import Screening

_UNLIKELY = 0.5  # the most that a chance of relevance is worth as a chance of being eligible


@dataclass(frozen=True, slots=True)
class Pair:
    """All that is known of a pair before the fitted weights have their say."""

    screening: Screening  # as it stands if the patient is not relevant
    relevance: Relevance | None  # None if the chart may not, or could not, be read


def scored(pair: Pair, weights: Weights) -> Screening:
    """A patient who is not relevant has one score, whether or not their criteria were judged."""
    screening, relevance = pair.screening, pair.relevance
    if relevance is None:
        return screening
    if not weights.is_relevant(relevance):
        return replace(screening, score=min(weights.relevance(relevance.features), weights.fair_likeness) * _UNLIKELY)
    score = weights.eligibility(pair_features(relevance, screening.criteria))
    # Assessors often call a patient eligible whom a record plainly rules out, so the weights mind that too little.
    score *= share_kept(screening.criteria)
    return concluded(replace(screening, relevant=True, score=score, reasons=reasons_for(relevance, screening.criteria)))
