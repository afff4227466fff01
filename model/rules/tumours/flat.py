"""General rules that a tumour's history answers better than single records do."""

from dataclasses import replace
from functools import lru_cache

from model.chart import Quantity
from model.criteria.tree import Bound, Has, Leaf, Measured, Not, Rule, Tested, all_of, any_of
from model.criteria.tumour_leaves import Extent, Marked, Staged, Untreated
from model.criteria.tumour_terms import marker_terms
from model.rules.case import Case
from model.tumours.history import Alteration, Categories, Category, Scale, State
from model.tumours.sites import CANCER, METASTASIS, is_primary
from model.tumours.staging import STAGE

_STATES = {state.value: state for state in State} | {"relapsed": State.RECURRENT, "refractory": State.PROGRESSIVE}


def as_tumour_rule(leaf: Leaf) -> Rule | None:
    """A stage or a marker that was named by its concept, as staff's corrections do."""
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
        return {"positive": marked, "high": marked, "negative": Not(marked)}.get(leaf.answer)
    if marked.variant.kind != Alteration.STATUS:
        return None
    unit = "mut/Mb" if marked.variant.name == "TMB" else "%"

    def bounded(bound: Bound) -> Rule:
        level = replace(marked, level=Quantity(bound.number, unit, ">" if bound.comparator in (">", "<=") else ">="))
        return level if ">" in bound.comparator else Not(level)

    return any_of(all_of(map(bounded, bounds)) for bounds in leaf.limits)


def by_extent(rule: Has, case: Case) -> Rule | None:
    """ "Recurrent melanoma" is a melanoma that has recurred, whether or not one record has both words."""
    if (
        CANCER not in rule.concept.ancestors
        or rule.window
        or rule.other
        or rule.excepting
        or not case.records.under(CANCER)
    ):
        return None
    others = tuple(each for each in rule.qualifiers if each.text != "untreated")
    if METASTASIS in rule.concept.ancestors and not is_primary(rule.concept) and others != rule.qualifiers:
        return all_of([Untreated(rule.concept), replace(rule, qualifiers=others)])
    if rule.concept.id == METASTASIS and not rule.qualifiers:
        return Extent(State.METASTATIC)
    states = {each: [_STATES.get(name) for name in each.text.split(" or ")] for each in rule.qualifiers}
    known = {each: any_of(Extent(state) for state in named if state) for each, named in states.items() if all(named)}
    if not known or METASTASIS in rule.concept.ancestors:
        return None
    return all_of(
        [replace(rule, qualifiers=tuple(each for each in rule.qualifiers if each not in known)), *known.values()]
    )


def _admits(bound: Bound, rank: int) -> bool:
    side = "<" if rank < bound.number else ">" if rank > bound.number else "="
    return side in bound.comparator or (bound.partial and side == "=")
