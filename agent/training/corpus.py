"""The people and criteria of the shipped checkpoint. A test shares no patient, trial or text with training.

Generated criteria are split by concept too: none of the training ones is about a concept that a test one is about.
"""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from random import Random

from agent.training.public import PublicData
from model.drafters.rule import draft_rule
from model.learned.training.concepts import Concepts
from model.learned.training.groups import Labelled, read_labelled
from model.learned.training.labels import Person, read_person
from model.learned.training.people import PeopleMaker
from model.learned.training.splits import Split
from model.learned.training.statements import Statement, StatementMaker
from model.plan.tree import Age, SexIs, leaves
from model.study import Criterion
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

LONGEST_CRITERION = 200  # characters: longer ones cost much to train on, and the rules label few of them
UNANSWERABLE_SHARE = 0.25  # of the real criteria drawn: labs, consent and the like


class Corpus:
    def __init__(self, data: PublicData, vocabulary: Vocabulary) -> None:
        self._data = data
        self._vocabulary = vocabulary
        studies = [*data.registry(), *data.chia_studies()]
        self._labelled = read_labelled([*studies, *data.more_studies()], vocabulary)
        self._texts = {criterion.text for criterion in self._labelled}  # of every real criterion that is used
        self._criteria: dict[Split, list[Criterion]] = {split: [] for split in Split}
        for study in studies:
            for criterion in study.criteria:
                if len(criterion.text) <= LONGEST_CRITERION and criterion.text not in self._texts:
                    self._texts.add(criterion.text)
                    self._criteria[Split.of(study.id)].append(criterion)

    @cached_property
    def _mentions(self) -> Counter[Concept]:
        texts = (criterion.text for criterion in self._criteria[Split.TRAINING])
        return Counter(mention.concepts[0] for text in texts for mention in self._vocabulary.find(text))

    def people_maker(self, split: Split) -> PeopleMaker:
        return PeopleMaker(self._vocabulary, Concepts(self._vocabulary, self._mentions), Random(split))

    def synthea(self, split: Split, count: int) -> list[Person]:
        return [read_person(each, self._vocabulary) for each in self._data.synthea(self._vocabulary, split, count)]

    def labelled(self, split: Split) -> list[Labelled]:
        return [criterion for criterion in self._labelled if Split.of(criterion.study) == split]

    def real(self, split: Split, count: int) -> list[Statement]:
        """With rule-made labels. Drafting a rule takes time, so only as many are drafted as are needed."""
        answerable: list[Statement] = []
        others: list[Statement] = []
        most_others = round(count * UNANSWERABLE_SHARE)
        for criterion in Random(split).sample(self._criteria[split], len(self._criteria[split])):
            if len(answerable) >= count - most_others:
                break
            statement = Statement(criterion.text, draft_rule(criterion, self._vocabulary).rule)
            (answerable if _is_answerable(statement) else others).append(statement)
        return answerable + others[:most_others]

    def generated(self, split: Split, count: int, like: Sequence[Statement]) -> list[Statement]:
        """Some put another concept into one of the real criteria `like`."""
        concepts = Concepts((concept for concept in self._vocabulary if Split.of(concept.id) == split), self._mentions)
        maker = StatementMaker(self._vocabulary, concepts, like, Random(split))
        statements = (maker.statement() for _ in range(count))
        # Age and sex have few wordings, so they are generated for training alone.
        return [s for s in statements if s.text not in self._texts and (s.concepts or split == Split.TRAINING)]


def _is_answerable(statement: Statement) -> bool:
    return bool(statement.concepts) or any(isinstance(leaf, Age | SexIs) for leaf in leaves(statement.rule))
