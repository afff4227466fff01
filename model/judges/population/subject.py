"""A study's side of the relevance step: its focus, with the vectors that charts are compared to."""

from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from model.judges.population.presentations import Presentation, presentations_of
from model.learned.models import Models
from model.memory.remembered import for_studies
from model.plan.plan import Focus

_MOST_TOPICS = 24
_MOST_PRESENTATIONS = 12


class Subject:
    def __init__(self, focus: Focus, models: Models) -> None:
        self.focus = focus
        self._models = models
        self.topic_names = focus.topics[:_MOST_TOPICS]
        with for_studies():
            vectors = models.embed([focus.description, focus.headline, *self.topic_names])
        self.summaries, self.topics = vectors[:2], vectors[2:]  # [2, width], [topics, width]
        targets = {target.concept for target in focus.targets}
        # [topics]: whether the rules can look for it, so that a merely similar disease is known to be another one
        self.placed = np.array(
            [any(m.concepts[0] in targets for m in models.vocabulary.find(topic)) for topic in self.topic_names]
        )

    @cached_property
    def presentations(self) -> list[Presentation]:
        found = (each for disease in self.focus.diseases for each in presentations_of(disease, self._models.vocabulary))
        return list(dict.fromkeys(found))[:_MOST_PRESENTATIONS]

    @cached_property
    def presentation_vectors(self) -> tuple[np.ndarray, np.ndarray, list[tuple[int, int]]]:
        """[presentations, width] for each one's signs as one text, [signs, width], and each one's rows of those."""
        groups = [each.signs for each in self.presentations]
        with for_studies():
            pictures = self._models.embed([", ".join(signs) for signs in groups])
            signs = self._models.embed([sign for signs in groups for sign in signs])
        return pictures, signs, list(pairwise(accumulate(map(len, groups), initial=0)))
