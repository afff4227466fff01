"""A drafted part of a population is a list of choices. These put such lists in their simplest form."""

from collections.abc import Sequence

from model.drafters.focus import are_related
from model.plan.tree import Has, Leaf, Tense
from model.plan.tumour_leaves import Extent
from model.reading.tumours.history import State
from model.reading.tumours.sites import CANCER
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

Choices = tuple[Leaf, ...]  # one of these

SPREAD = (State.METASTATIC, State.ADVANCED)


def concepts_of(part: Choices) -> list[Concept]:
    return [leaf.concept for leaf in part if isinstance(leaf, Has)]


def with_kinds_merged(parts: Sequence[Choices], vocabulary: Vocabulary) -> list[Choices]:
    """ "Crohn disease and ulcerative colitis" are a list to choose from, and so are two cancers."""
    merged: list[Choices] = []
    for part in parts:
        for index, other in enumerate(merged):
            is_apart = not (_implies_part(part, other) or _implies_part(other, part))
            if is_apart and any(are_kinds(one, two, vocabulary) for one in part for two in other):
                merged[index] = broadest([*other, *part])
                break
        else:
            merged.append(part)
    return merged


def are_kinds(one: Leaf, other: Leaf, vocabulary: Vocabulary) -> bool:
    if not (isinstance(one, Has) and isinstance(other, Has)) or are_related(one.concept, other.concept):
        return False
    shared = [vocabulary[id] for id in one.concept.ancestors & other.concept.ancestors if id.startswith("diagnosis:")]
    # Two infections do come together, and studies are made of just that.
    families = [c for c in shared if "broad" not in c.tags and len(c.ancestors) > 1 and "infection" not in c.name]
    return bool(families) or vocabulary[CANCER] in shared or not one.concept.rivals.isdisjoint(other.concept.ancestors)


def without_implied(parts: Sequence[Choices], given: Sequence[Choices]) -> list[Choices]:
    """So that someone who lacks one thing lacks one part."""
    kept: list[Choices] = []
    for part in parts:
        if not any(_implies_part(other, part) for other in [*given, *kept]):
            kept = [*(other for other in kept if not _implies_part(part, other)), part]
    return kept


def broadest(choices: Sequence[Leaf]) -> Choices:
    distinct = list(dict.fromkeys(choices))
    return tuple(each for each in distinct if not any(other != each and _implies(each, other) for other in distinct))


def _implies_part(part: Choices, other: Choices) -> bool:
    return all(any(_implies(leaf, choice) for choice in other) for leaf in part)


def _implies(one: Leaf, other: Leaf) -> bool:
    if (one, other) == (Extent(State.METASTATIC), Extent(State.ADVANCED)):
        return True
    if not (isinstance(one, Has) and isinstance(other, Has)) or one == other:
        return one == other
    is_in_time = (one.tense, one.window) == (other.tense, other.window) or other.tense == Tense.EVER
    is_for_life = other.concept.lasts_days is None and not other.window and one.concept != other.concept
    return one.concept.is_a(other.concept) and (is_in_time or is_for_life)
