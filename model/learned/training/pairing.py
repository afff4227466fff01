"""Pairs criteria with people: labels by rule or by groups of records, and near misses as hard negatives."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from model.learned.compose.wording import read_wordings
from model.learned.encoder.encoder import Encoder
from model.learned.training.examples import Examples
from model.learned.training.groups import Labelled
from model.learned.training.labels import MET, NOT_MET, UNKNOWN, UNLABELLED, Labeller, Person
from model.learned.training.statements import Statement
from model.plan.tree import Unread, leaves
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

NEIGHBOURS = 4
_CHUNK = 1000  # criteria whose tokens are held in full precision at a time


def pair_up(
    statements: Sequence[Statement], people: Sequence[Person], encoder: Encoder, vocabulary: Vocabulary
) -> Examples:
    labeller = Labeller(people)
    texts = list(dict.fromkeys(statement.text for statement in statements))
    chunks = (read_wordings(texts[at : at + _CHUNK], encoder, vocabulary) for at in range(0, len(texts), _CHUNK))
    wordings = dict(zip(texts, chain.from_iterable(chunks), strict=True))
    misses = _near_misses(
        {concept for statement in statements for concept in statement.concepts}, labeller, encoder, vocabulary
    )
    labels = np.stack([labeller.labels(statement.rule) for statement in statements])
    for row, statement in zip(labels, statements, strict=True):
        # Where only the grammar fails, "unknown" would teach the network to give up on the very wording it is for.
        if wordings[statement.text].terms and any(isinstance(leaf, Unread) for leaf in leaves(statement.rule)):
            row[row == UNKNOWN] = UNLABELLED
    return Examples(
        [wordings[statement.text] for statement in statements],
        [person.records for person in people],
        labels,
        [misses[statement.concepts[0]] if statement.concepts else [] for statement in statements],
    )


def pair_labelled(
    criteria: Sequence[Labelled], people: Sequence[Person], encoder: Encoder, vocabulary: Vocabulary
) -> Examples:
    """Someone who has only a thing that the criterion mentions gets no label: it may be an example or an exception."""
    holders = Labeller(people).holders
    labels = np.empty((len(criteria), len(people)), dtype=np.int8)
    for row, criterion in zip(labels, criteria, strict=True):
        row[:] = NOT_MET if criterion.meets else MET
        row[[person for id in criterion.named for person in holders[id]]] = UNLABELLED
        row[[person for id in criterion.ids for person in holders[id]]] = MET if criterion.meets else NOT_MET
    return Examples(
        read_wordings([criterion.text for criterion in criteria], encoder, vocabulary),
        [person.records for person in people],
        labels,
        [sorted({person for miss in criterion.near_misses for person in holders[miss.id]}) for criterion in criteria],
    )


def _near_misses(
    concepts: set[Concept], labeller: Labeller, encoder: Encoder, vocabulary: Vocabulary
) -> dict[Concept, list[int]]:
    """People who lack a concept but hold one that BERT takes to be alike: type 1 for type 2, hypo- for hyper-."""
    held = [concept for id in sorted(labeller.holders) if labeller.holders[id] and (concept := vocabulary.get(id))]
    vectors = encoder.sentences([concept.name for concept in held])
    asked = sorted(concepts, key=lambda concept: concept.id)
    misses = {}
    for concept, vector in zip(asked, encoder.sentences([concept.name for concept in asked]), strict=True):
        nearest = [held[index] for index in np.argsort(-(vectors @ vector))[: 10 * NEIGHBOURS]]
        unrelated = [other for other in nearest if not other.is_a(concept) and not concept.is_a(other)]
        holders = {person for other in unrelated[:NEIGHBOURS] for person in labeller.holders[other.id]}
        misses[concept] = sorted(holders.difference(labeller.holders[concept.id]))
    return misses
