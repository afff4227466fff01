"""What of a criterion a chart would record.

A part of the population asks only for a sign, so it is stripped of the words that narrow it: "severe asthma" is
"asthma" here, and the criterion's own rule judges the rest.
"""

from model.chart import Kind
from model.drafters.focus import CIRCUMSTANCES
from model.drafters.population.choices import SPREAD, Choices, broadest
from model.plan.tree import Has, Tense
from model.plan.tumour_leaves import Extent
from model.reading.tumours.extent import BLOOD
from model.reading.tumours.history import State
from model.reading.tumours.sites import CANCER, METASTASIS
from model.terminology.concept import Concept

EXTENTS = {state.value: Extent(state) for state in (*SPREAD, State.RECURRENT, State.UNRESECTABLE)}

# A chart is often silent about these, and their kinds, in those who have them.
_SELDOM_RECORDED = {
    *(f"diagnosis:{name}" for name in ("symptom or sign", "abnormal finding", "social circumstance", "frailty")),
    *(f"diagnosis:{name}" for name in ("disability", "immobility", "overweight", "sedentary lifestyle")),
    *(f"diagnosis:{name}" for name in ("breastfeeding", "perimenopause", "prepubertal state", "nonadherence")),
    *(f"diagnosis:{name}" for name in ("hypoglycemia", "health care need", "non-smoker")),
    *(f"procedure:{name}" for name in ("diagnostic procedure", "evaluation and care", "conservative treatment")),
    *("procedure:physical therapy", "drug:vaccine", "drug:nutrient or fluid", "drug:NSAID", "drug:acetaminophen"),
}
# And about these, though not about their kinds.
_TOO_WIDE = CIRCUMSTANCES | {
    *("diagnosis:alcohol use", "procedure:surgery", "procedure:major surgery"),
    *("drug:anti-inflammatory drug", "drug:analgesic"),
}


def is_recorded(concept: Concept) -> bool:
    is_vague = "symptom" in concept.tags or len(concept.ancestors) == 1 or concept.id in _TOO_WIDE
    return not is_vague and _SELDOM_RECORDED.isdisjoint(concept.ancestors)


def goes_on(treatment: Concept) -> bool:
    return "procedure:dialysis" in treatment.ancestors


def as_sign(rule: Has) -> Has | None:
    concept = rule.concept
    if rule.own or rule.allergy or rule.suspected or rule.tense == Tense.PLANNED or not is_recorded(concept):
        return None
    if concept.kind == Kind.DRUG:
        return Has(concept, tense=Tense.EVER)
    if concept.kind == Kind.PROCEDURE:  # "undergoing bypass surgery" is not in the chart yet
        return Has(concept, tense=Tense.EVER) if rule.tense == Tense.EVER or rule.window or goes_on(concept) else None
    if rule.window and rule.window.relation == "within" and concept.lasts_days is not None:
        return Has(concept, window=rule.window)
    is_past = rule.tense == Tense.EVER or (rule.window and rule.window.relation != "for")
    return Has(concept, tense=Tense.EVER if is_past else Tense.PLAIN)


def extents(rule: Has) -> list[Choices]:
    """How far a solid cancer has gone, where the words before its name say so."""
    is_solid = CANCER in rule.concept.ancestors and BLOOD not in rule.concept.ancestors
    if not is_solid or rule.tense == Tense.PLANNED or rule.suspected:
        return []
    if rule.concept.id == METASTASIS:
        return [(Extent(State.METASTATIC),)]
    worded = ([EXTENTS.get(word) for word in qualifier.text.split(" or ")] for qualifier in rule.qualifiers)
    return [broadest([each for each in choices if each]) for choices in worded if all(choices)]
