"""Which of the cancers that a chart names are one tumour."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from model.reading.tumours.sites import is_primary
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary


def _ids(*names: str) -> frozenset[str]:
    return frozenset(f"diagnosis:{name}" for name in names)


# One tumour goes by several of these names, from one doctor to the next.
_NEIGHBOURS = (
    _ids("gastric cancer", "gastroesophageal junction cancer", "esophageal cancer"),
    _ids("ovarian cancer", "fallopian tube cancer", "primary peritoneal cancer"),
    _ids("bladder cancer", "urothelial carcinoma", "renal pelvis cancer", "ureteral cancer"),
    _ids("chronic lymphocytic leukemia", "small lymphocytic lymphoma"),
    _ids("multiple myeloma", "plasmacytoma"),
    _ids("pancreatic cancer", "pancreatic neuroendocrine tumor"),
)
# Two kinds of one of these are two diseases, where two kinds of breast cancer are most often one tumour.
_FAMILIES = _ids(
    "lymphoma", "leukemia", "skin cancer", "carcinoma in situ", "lung cancer", "myeloproliferative neoplasm"
)
_MINOR = _ids("non-melanoma skin cancer", "carcinoma in situ")


def tumours_among(concepts: Iterable[Concept], vocabulary: Vocabulary) -> list[list[Concept]]:
    """The names of each tumour. A broad name is in every group that it may belong to."""
    named = list(dict.fromkeys(concepts))
    narrowest = [c for c in named if not any(other != c and other.is_a(c) for other in named)]
    groups: list[list[Concept]] = []
    for concept in narrowest:
        same = [group for group in groups if any(are_one(concept, other, vocabulary) for other in group)]
        groups = [*(group for group in groups if group not in same), [*(c for group in same for c in group), concept]]
    return [[c for c in named if any(own.is_a(c) for own in group)] for group in groups]


@lru_cache(maxsize=50_000)
def are_one(one: Concept, other: Concept, vocabulary: Vocabulary) -> bool:
    """Whether these may be two names for one tumour."""
    if one.is_a(other) or other.is_a(one):
        return True
    shared = {id for id in one.ancestors & other.ancestors if is_primary(vocabulary[id])}
    if any(not group.isdisjoint(one.ancestors) and not group.isdisjoint(other.ancestors) for group in _NEIGHBOURS):
        return True
    return bool(shared) and (shared.isdisjoint(_FAMILIES) or "diagnosis:non-small cell lung cancer" in shared)


def is_minor(names: Sequence[Concept]) -> bool:
    """Such a tumour has no stage, markers or chemotherapy to be confused with another's."""
    return all(not _MINOR.isdisjoint(name.ancestors) or name.id == "diagnosis:skin cancer" for name in names)
