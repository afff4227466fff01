"""What the shipped COMPOSE is trained on: rule-made and model-made labels, on the same charts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from random import Random

from agent.training.corpus import Corpus
from model.learned.compose.records import KINDS
from model.learned.encoder.encoder import Encoder
from model.learned.training.associations import Lesson
from model.learned.training.examples import Examples
from model.learned.training.groups import Group, Labelled, held_by, label, read_groups
from model.learned.training.labels import Person
from model.learned.training.pairing import pair_labelled, pair_up
from model.learned.training.people import PeopleMaker
from model.learned.training.splits import Split
from model.plan.tree import is_understood
from model.terminology.vocabulary import Vocabulary

# For each step of training, so that a short run also prepares little.
SYNTHEA_A_STEP = 0.1
PEOPLE_A_STEP = 2.5
REAL_A_STEP = 2.5
GENERATED_A_STEP = 4

LISTED_A_PERSON = 3  # records from the groups, beside those drawn from the whole vocabulary
SILENT_SHARE = 0.4  # criteria that the rules read, for each labelled one: on those the associations must keep quiet


@dataclass(frozen=True, slots=True)
class Course:
    examples: Examples
    lessons: list[Lesson]
    names: dict[str, frozenset[str]]
    described: str  # all of it, in words


def prepare_course(corpus: Corpus, encoder: Encoder, vocabulary: Vocabulary, *, steps: int) -> Course:
    split, groups = Split.TRAINING, list(read_groups(vocabulary).values())
    maker = corpus.people_maker(split)
    synthea = corpus.synthea(split, round(SYNTHEA_A_STEP * steps))
    invented = invent_people(maker, groups, round(PEOPLE_A_STEP * steps), Random(split))
    real = corpus.real(split, round(REAL_A_STEP * steps))
    statements = real + corpus.generated(split, GENERATED_A_STEP * steps, like=real)
    labelled = corpus.labelled(split)
    criteria = labelled + _titles(groups, vocabulary)
    by_rule = pair_up(statements, synthea + invented, encoder, vocabulary)
    by_model = pair_labelled(criteria, synthea + invented, encoder, vocabulary)

    lessons = [
        Lesson(wording, each.ids, frozenset(miss.id for miss in each.near_misses), each.named)
        for each, wording in zip(criteria, by_model.wordings, strict=True)
    ]
    silent = [
        Lesson(wording, unlabelled=frozenset(concept.id for concept in statement.concepts))
        for statement, wording in zip(statements, by_rule.wordings, strict=True)
        if is_understood(statement.rule)
    ]
    lessons += Random(split).sample(silent, min(len(silent), round(SILENT_SHARE * len(lessons))))
    described = (
        f"{len(synthea)} Synthea charts and {len(invented)} generated ones; criteria from ClinicalTrials.gov and Chia "
        f"(Kury et al. 2020), {len(labelled)} model-labelled and {len(real)} with rule-made labels, and "
        f"{len(statements) - len(real) + len(criteria) - len(labelled)} generated ones"
    )
    return Course(by_rule.joined(by_model), lessons, _names(groups, maker, vocabulary), described)


def invent_people(maker: PeopleMaker, groups: Iterable[Group], count: int, random: Random) -> list[Person]:
    listed = [each for group in groups for each in (*group.shows, *group.near_misses)]
    return [maker.person(random.sample(listed, LISTED_A_PERSON)) for _ in range(count)]


def _titles(groups: Iterable[Group], vocabulary: Vocabulary) -> list[Labelled]:
    """A group's name is a criterion too, which helps the groups that few real criteria ask for."""
    return [
        label(frame.format(group.name), [group], vocabulary, meets=meets)
        for group in groups
        for frame, meets in (("Any {}", True), ("No {}", False))
    ]


def _names(groups: Sequence[Group], maker: PeopleMaker, vocabulary: Vocabulary) -> dict[str, frozenset[str]]:
    """Every concept by its own name, and the groups' records as charts spell them too."""
    names = {concept.name: concept.ancestors for concept in vocabulary if concept.kind in KINDS}
    for listed in (each for group in groups for each in (*group.shows, *group.near_misses)):
        concept = vocabulary.get(listed.id)
        for record in [listed.record, *(maker.spellings(concept) if concept else ())]:
            names.setdefault(record.path[-1], held_by(listed))
    return names
