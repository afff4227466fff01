"""Steps 5 and 6 of the phrase ranker: the matching score M. It depends on the cohort, so it is never stored."""

from collections import defaultdict
from collections.abc import Sequence

from model.screening import Screening
from model.study import Section


def matching_scores(screenings: Sequence[Screening]) -> list[float]:
    """M for each of one study's screenings, among those given. One with no phrase signals scores 0."""
    columns: dict[tuple[Section, str, int], dict[int, float]] = defaultdict(dict)
    for patient, screening in enumerate(screenings):
        for criterion in screening.criteria:
            for phrase, cosine in enumerate(criterion.phrase.cosines if criterion.phrase else ()):
                if cosine is not None:
                    columns[criterion.section, criterion.text, phrase][patient] = cosine
    scores = [0.0] * len(screenings)
    for (section, _, _), cosines in columns.items():
        low, high = min(cosines.values()), max(cosines.values())
        if high > low:
            weight = len(screenings) * (1 if section == Section.INCLUSION else -1) / (high - low)
            for patient, cosine in cosines.items():
                scores[patient] += weight * (cosine - low)
    return scores
