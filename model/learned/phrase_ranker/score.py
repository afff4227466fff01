"""Steps 5 and 6 of the phrase ranker: the matching score M. It depends on the cohort, so it is never stored."""

from array import array
from collections import defaultdict
from collections.abc import Iterable

from model.screening import Screening
from model.study import Section


def matching_scores(screenings: Iterable[Screening]) -> list[float]:
    """M for each of one study's screenings, among those given. One with no phrase signals scores 0.

    Only their cosines are held, so a whole hospital's can be streamed through.
    """
    columns: dict[tuple[Section, str, int], tuple[array, array]] = defaultdict(lambda: (array("i"), array("d")))
    scores: list[float] = []
    for patient, screening in enumerate(screenings):
        scores.append(0.0)
        for (section, text), signal in {(c.section, c.text): c.phrase for c in screening.criteria}.items():
            for phrase, cosine in enumerate(signal.cosines if signal else ()):
                if cosine is not None:
                    patients, cosines = columns[section, text, phrase]
                    patients.append(patient)
                    cosines.append(cosine)
    for (section, _, _), (patients, cosines) in columns.items():
        low, high = min(cosines), max(cosines)
        if high > low:
            weight = len(scores) * (1 if section == Section.INCLUSION else -1) / (high - low)
            for patient, cosine in zip(patients, cosines, strict=True):
                scores[patient] += weight * (cosine - low)
    return scores
