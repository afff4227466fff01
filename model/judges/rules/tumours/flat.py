"""General rules that a tumour's history answers better than single records do."""

from dataclasses import replace

from model.judges.rules.case import Case
from model.plan.tree import Has, Not, Rule, Tense, all_of, any_of
from model.plan.tumour_leaves import Extent, Untreated
from model.reading.tumours.extent import events
from model.reading.tumours.history import State
from model.reading.tumours.sites import CANCER, METASTASIS, is_primary

_UNCHECKED = {"untreated", "symptomatic", "active", "progressive", "uncontrolled", "unstable"}
_STATES = {state.value: state for state in State} | {"relapsed": State.RECURRENT, "refractory": State.PROGRESSIVE}


def by_extent(rule: Has, case: Case) -> Rule | None:
    """ "Recurrent melanoma" is a melanoma that has recurred, whether or not one record has both words."""
    if CANCER not in rule.concept.ancestors or not case.records.under(CANCER):
        return None
    if rule.other and any(each.text == "primary" for each in rule.qualifiers):  # any other tumour is another primary
        return replace(rule, qualifiers=tuple(each for each in rule.qualifiers if each.text != "primary"))
    if rule.window or rule.other or rule.excepting:
        return None
    untreated = [each for each in rule.qualifiers if {"untreated"} <= set(each.text.split(" or ")) <= _UNCHECKED]
    if untreated and METASTASIS in rule.concept.ancestors and not is_primary(rule.concept):
        others = tuple(each for each in rule.qualifiers if each not in untreated)
        return all_of([Untreated(rule.concept, " or " in untreated[0].text), replace(rule, qualifiers=others)])
    if rule.concept.id == METASTASIS and not rule.qualifiers:
        return Extent(State.METASTATIC)
    states = {each: [_STATES.get(name) for name in each.text.split(" or ")] for each in rule.qualifiers}
    known = {each: any_of(Extent(state) for state in named if state) for each, named in states.items() if all(named)}
    if not known or METASTASIS in rule.concept.ancestors:
        return None
    return all_of(
        [replace(rule, qualifiers=tuple(each for each in rule.qualifiers if each not in known)), *known.values()]
    )


def doubt_of(rule: Has, case: Case) -> str:
    """Why a record that would rule the patient out may not be meant, or ""."""
    tumours = case.records.tumours
    if rule.other and rule.concept.id == CANCER and not case.own_diseases and len(tumours) == 1:
        return "it is the patient's only cancer, and may be the study's own"
    is_of_site = METASTASIS in rule.concept.ancestors and rule.concept.id != METASTASIS
    treated = (each.treated and each.site.is_a(rule.concept) for tumour in tumours for each in tumour.spread)
    return "they were treated, and may not be active" if rule.tense == Tense.NOW and is_of_site and any(treated) else ""


def outgrown(rule: Has, case: Case) -> Rule | None:
    """A prostate cancer that was called hormone-sensitive no longer is, once it is castration-resistant."""
    if "diagnosis:hormone-sensitive prostate cancer" not in rule.concept.ancestors or rule.tense == Tense.EVER:
        return None
    is_resistant = any(events(tumour, State.CASTRATION_RESISTANT) for tumour in case.records.tumours)
    return Not(Extent(State.CASTRATION_RESISTANT)) if is_resistant else None
