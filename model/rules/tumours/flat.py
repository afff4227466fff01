"""General rules that a tumour's history answers better than single records do."""

from dataclasses import replace

from model.criteria.tree import Has, Rule, Tense, all_of, any_of
from model.criteria.tumour_leaves import Extent, Untreated
from model.rules.case import Case
from model.tumours.history import State
from model.tumours.sites import CANCER, METASTASIS, is_primary

_STATES = {state.value: state for state in State} | {"relapsed": State.RECURRENT, "refractory": State.PROGRESSIVE}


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


def may_be_quiet(rule: Has, case: Case) -> bool:
    """ "Active brain metastases" does not mean those that were treated, unless they have grown since."""
    if rule.tense != Tense.NOW or METASTASIS not in rule.concept.ancestors or rule.concept.id == METASTASIS:
        return False
    return any(
        each.treated and each.site.is_a(rule.concept) for tumour in case.records.tumours for each in tumour.spread
    )
