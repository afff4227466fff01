"""A study's side of the relevance step: its focus, with the vectors that charts are compared to."""

from functools import cached_property

import numpy as np

from model.judges.population.presentations import Presentation, presentations_of
from model.learned.models import Models
from model.plan.plan import Focus

_MOST_TOPICS = 24
_MOST_PRESENTATIONS = 12


class Subject:
    def __init__(self, focus: Focus, models: Models) -> None:
        self.focus = focus
        self._models = models
        self.topic_names = focus.topics[:_MOST_TOPICS]
        vectors = models.embed([focus.description, focus.headline, *self.topic_names])
        self.summaries, self.topics = vectors[:2], vectors[2:]  # [2, width], [topics, width]
        targets = {target.concept for target in focus.targets}
        # [topics]: whether the rules can look for it, so that a merely similar disease is known to be another one
        self.placed = np.array(
            [any(m.concepts[0] in targets for m in models.vocabulary.find(topic)) for topic in self.topic_names]
        )

    @cached_property
    def presentations(self) -> list[tuple[Presentation, np.ndarray]]:
        """Each with [1 + signs, width]: all its signs as one text, then each of them."""
        found = (each for disease in self.focus.diseases for each in presentations_of(disease, self._models.vocabulary))
        kept = list(dict.fromkeys(found))[:_MOST_PRESENTATIONS]
        return [(each, self._models.embed([", ".join(each.signs), *each.signs])) for each in kept]
