"""Criteria for training, each with the rule that labels it: real ones, real ones reworded, and generated ones."""

import tomllib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random

from model.chart import Comparator, Kind
from model.learned.compose.records import KINDS
from model.learned.training.concepts import Concepts
from model.plan import tree
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

FRAMES = Path(__file__).parent / "data" / "frames.toml"
PADDED_SHARE = 0.25
_AGES = (2, 6, 12, 16, 18, 18, 18, 21, 30, 35, 40, 45, 50, 55, 60, 65, 65, 70, 75, 80, 85)


@dataclass(frozen=True, slots=True)
class Statement:
    text: str
    rule: tree.Rule

    @property
    def concepts(self) -> list[Concept]:
        found = (leaf.concept for leaf in tree.leaves(self.rule) if isinstance(leaf, tree.Has))
        return [concept for concept in found if concept.kind in KINDS]


class StatementMaker:
    def __init__(self, vocabulary: Vocabulary, concepts: Concepts, real: Iterable[Statement], random: Random) -> None:
        self._vocabulary = vocabulary
        self._concepts = concepts
        self._random = random
        self._frames = tomllib.loads(FRAMES.read_text(encoding="utf-8"))
        self._real = [
            statement
            for statement in real
            if tree.is_understood(statement.rule)
            and [concept.kind in concepts.kinds for concept in statement.concepts] == [True]
            and [statement.concepts[0] in mention.concepts for mention in vocabulary.find(statement.text)] == [True]
        ]

    def statement(self) -> Statement:
        shares = {
            self._affirmed: 42,
            self._negated: 21,
            self._reworded: 25 if self._real else 0,
            self._qualified: 4,
            self._allergic: 1 if Kind.DRUG in self._concepts.kinds else 0,
            self._age: 9,
            self._sex: 1,
        }
        return self._random.choices(list(shares), list(shares.values()))[0]()

    def _affirmed(self) -> Statement:
        return self._listing("affirmed")

    def _negated(self) -> Statement:
        statement = self._listing("negated")
        return Statement(statement.text, tree.Not(statement.rule))

    def _listing(self, frames: str) -> Statement:
        first = self._concepts.draw(self._random)
        listed = [
            first,
            *(self._concepts.draw(self._random, first.kind) for _ in range(self._random.choice((0,) * 8 + (1, 2)))),
        ]
        *others, last = map(self._name, listed)
        names = f"{', '.join(others)} or {last}" if others else last
        text = self._frame(frames, first.kind).format(names)
        if self._random.random() < PADDED_SHARE:
            text = self._frame("padding", "any").format(text)
        return Statement(text, tree.any_of(map(tree.Has, listed)))

    def _reworded(self) -> Statement:
        """A real criterion, about another concept of its kind."""
        real = self._random.choice(self._real)
        (mention,), concept = self._vocabulary.find(real.text), self._concepts.draw(self._random, real.concepts[0].kind)
        rule = tree.with_leaves(
            real.rule, lambda leaf: replace(leaf, concept=concept) if isinstance(leaf, tree.Has) else leaf
        )
        return Statement(real.text[: mention.start] + self._name(concept) + real.text[mention.end :], rule)

    def _qualified(self) -> Statement:
        concept = self._concepts.draw(self._random)
        frame = self._frame("qualified", concept.kind)
        return Statement(frame.format(self._name(concept)), tree.Has(concept, qualifiers=(tree.Qualifier(frame),)))

    def _allergic(self) -> Statement:
        drug = self._concepts.draw(self._random, Kind.DRUG)
        return Statement(self._frame("allergic", drug.kind).format(self._name(drug)), tree.Has(drug, allergy=True))

    def _age(self) -> Statement:
        comparators: tuple[Comparator | None, ...] = (">=", ">=", ">", "<", "<", "<=", None, None, None)
        if comparator := self._random.choice(comparators):
            age = self._random.choice(_AGES)
            return Statement(self._frame("age", comparator).format(age), tree.Age(((tree.Bound(comparator, age),),)))
        low, high = sorted(self._random.sample(sorted(set(_AGES)), 2))
        bounds = (tree.Bound(">=", low), tree.Bound("<=", high))
        return Statement(self._frame("age", "between").format(low, high), tree.Age((bounds,)))

    def _sex(self) -> Statement:
        rule = self._random.choice((tree.SexIs("female"), tree.SexIs("male")))
        return Statement(self._frame("sex", rule.sex), rule)

    def _frame(self, group: str, name: str) -> str:
        return self._random.choice(self._frames[group][name])

    def _name(self, concept: Concept) -> str:
        """Its name, a synonym or an abbreviation."""
        return self._random.choice(self._vocabulary.names(concept))
