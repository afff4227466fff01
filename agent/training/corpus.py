"""The people and criteria of the shipped checkpoint. A test shares no patient, trial or text with training.

Generated criteria are split by concept too: none of the training ones is about a concept that a test one is about.
"""

from collections import Counter
from functools import cached_property
from random import Random

from agent.training.public import PublicData
from model.drafters.rule import draft_rule
from model.learned.training.concepts import Concepts
from model.learned.training.labels import Person, read_person
from model.learned.training.people import PeopleMaker
from model.learned.training.splits import Split
from model.learned.training.statements import Statement, StatementMaker
from model.plan.tree import Age, SexIs, leaves
from model.terminology.vocabulary import Vocabulary

LONGEST_CRITERION = 200  # characters: longer ones cost much to train on, and the rules label few of them
UNANSWERABLE_SHARE = 0.25  # of the real criteria drawn: labs, consent and the like


class Corpus:
    def __init__(self, data: PublicData, vocabulary: Vocabulary) -> None:
        self._data = data
        self._vocabulary = vocabulary
        self._real: dict[Split, list[Statement]] = {split: [] for split in Split}
        self.studies = {study.id: study for study in data.registry()}
        self.trial_of: dict[str, str] = {}  # by a real criterion's text
        for study in [*self.studies.values(), *data.chia_studies()]:
            for criterion in study.criteria:
                if len(criterion.text) <= LONGEST_CRITERION and criterion.text not in self.trial_of:
                    self.trial_of[criterion.text] = study.id
                    self._real[Split.of(study.id)].append(
                        Statement(criterion.text, draft_rule(criterion, vocabulary).rule)
                    )
        self._mentions = Counter(concept for statement in self._real[Split.TRAINING] for concept in statement.concepts)

    @cached_property
    def synthea(self) -> dict[str, Person]:
        readings = self._data.synthea(self._vocabulary)
        return {reading.chart.patient.id: read_person(reading, self._vocabulary) for reading in readings}

    def people_maker(self, seed: str) -> PeopleMaker:
        return PeopleMaker(self._vocabulary, Concepts(self._vocabulary, self._mentions), Random(seed))

    def people(self, split: Split, *, generated: int) -> list[Person]:
        maker = self.people_maker(split)
        synthea = [person for id, person in self.synthea.items() if Split.of(id) == split]
        return synthea + [maker.person() for _ in range(generated)]

    def real(self, split: Split, count: int) -> list[Statement]:
        statements = Random(split).sample(self._real[split], len(self._real[split]))
        answerable = [statement for statement in statements if _is_answerable(statement)]
        others = [statement for statement in statements if not _is_answerable(statement)][
            : round(count * UNANSWERABLE_SHARE)
        ]
        return answerable[: count - len(others)] + others

    def generated(self, split: Split, count: int) -> list[Statement]:
        concepts = Concepts((concept for concept in self._vocabulary if Split.of(concept.id) == split), self._mentions)
        maker = StatementMaker(self._vocabulary, concepts, self._real[split], Random(split))
        statements = (maker.statement() for _ in range(count))
        # Age and sex have few wordings, so they are generated for training alone.
        return [s for s in statements if s.text not in self.trial_of and (s.concepts or split == Split.TRAINING)]


def _is_answerable(statement: Statement) -> bool:
    return bool(statement.concepts) or any(isinstance(leaf, Age | SexIs) for leaf in leaves(statement.rule))
