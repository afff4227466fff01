"""A stage or a marker that a rule names by its concept in the vocabulary, as staff's corrections do."""

from dataclasses import replace
from functools import lru_cache

from model.chart import Quantity
from model.drafters.grammar.tumour_terms import marker_terms
from model.plan.tree import Bound, Leaf, Measured, Not, Rule, Tested, all_of, any_of
from model.plan.tumour_leaves import Marked, Staged
from model.reading.tumours.history import Alteration, Categories, Category, Scale, Variant
from model.reading.tumours.staging import STAGE


def as_tumour_rule(leaf: Leaf) -> Rule | None:
    """The same question, put to a tumour's history. None for a leaf that is about something else."""
    return _of_result(leaf) if isinstance(leaf, Tested | Measured) else None


@lru_cache(maxsize=10_000)
def _of_result(leaf: Tested | Measured) -> Rule | None:
    if isinstance(leaf, Measured) and leaf.concept.id == STAGE:
        ranks = [n for n in range(5) if any(all(_admits(bound, n) for bound in bounds) for bounds in leaf.limits)]
        return Staged(Scale.GROUP, tuple(Categories(Category(n), Category(n)) for n in ranks)) if ranks else None
    terms = list(marker_terms(f"{leaf.concept.name} positive"))
    if len(terms) != 1 or terms[0].start or not isinstance(marked := terms[0].rule, Marked):
        return None
    if isinstance(leaf, Tested):
        low = Marked(Variant("HER2", Alteration.LOW)) if marked.variant.name == "HER2" else None
        meanings: dict[str, Rule | None] = {"positive": marked, "high": marked, "negative": Not(marked), "low": low}
        return meanings.get(leaf.answer)
    if marked.variant.kind != Alteration.STATUS:
        return None
    unit = "mut/Mb" if marked.variant.name == "TMB" else "%"

    def bounded(bound: Bound) -> Rule:
        level = replace(marked, level=Quantity(bound.number, unit, ">" if bound.comparator in (">", "<=") else ">="))
        return level if ">" in bound.comparator else Not(level)

    return any_of(all_of(map(bounded, bounds)) for bounds in leaf.limits)


def _admits(bound: Bound, rank: int) -> bool:
    side = "<" if rank < bound.number else ">" if rank > bound.number else "="
    return side in bound.comparator or (bound.partial and side == "=")
