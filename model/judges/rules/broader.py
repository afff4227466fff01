"""Records of a disease that do not say which kind it is, and so may be of the kind that a criterion asks for."""

from functools import lru_cache

from model.judges.rules.case import Case
from model.judges.rules.own_disease import METASTASIS
from model.judges.rules.records import Record, Stance
from model.judges.rules.timing import timing
from model.plan.tree import Has
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_STAGE, _COMPLICATION = "stage", "complication"
_NO_TYPE = frozenset({_STAGE, _COMPLICATION})
# The diseases of which those are stages and complications. To the neuropathies, diabetic neuropathy is a type.
WITH_COURSES = frozenset(
    f"diagnosis:{name}"
    for name in (
        "adrenal insufficiency",
        "asthma",
        "breast cancer",
        "chronic obstructive pulmonary disease",
        "cirrhosis",
        "colorectal cancer",
        "diabetes mellitus",
        "epilepsy",
        "heart failure",
        "hemophilia",
        "hypertension",
        "hyperthyroidism",
        "hypothyroidism",
        "major depressive disorder",
        "peptic ulcer",
        "prostate cancer",
        "tuberculosis",
    )
)


def broader_records(rule: Has, case: Case, *, wanted: bool) -> list[Record]:
    """ "Lung cancer" may be non-small cell, unless the chart says elsewhere which kind it is."""
    asked, vocabulary = rule.concept, case.vocabulary
    candidates = [(record.concept.id, record) for record in case.records.above(asked, allergy=rule.allergy)]
    if "combination" in asked.tags and not rule.allergy:  # one ingredient is not it, though all of them may be
        ingredients = {id for id in asked.ancestors if id.removeprefix("drug:") in asked.name.split("/")}
        if not ingredients <= {id for id, record in candidates if _may_count(rule, record, case, wanted=wanted)}:
            return []
    if wanted and not rule.allergy:
        families = families_with_courses(asked)
        candidates += [(id, record) for id in families for record in case.records.under(id) if record.concept.id != id]
    if not candidates:
        return []
    candidates = [(id, record) for id, record in candidates if _may_count(rule, record, case, wanted=wanted)]
    unspecified = {
        id
        for id in {id for id, _ in candidates}
        if not any(
            other.stance == Stance.AFFIRMED and _is_another_kind(other.concept, asked, id, vocabulary, wanted)
            for other in case.records.under(id, allergy=rule.allergy)
        )
    }
    return list({record.evidence: record for id, record in candidates if id in unspecified}.values())


def families_with_courses(concept: Concept) -> list[str]:
    return sorted((concept.ancestors & WITH_COURSES) - {concept.id})


@lru_cache(maxsize=50_000)
def _is_another_kind(concept: Concept, asked: Concept, family: str, vocabulary: Vocabulary, wanted: bool) -> bool:
    """Diabetic neuropathy does not say which diabetes it is, and a breast cancer of any type may have spread."""
    if not wanted or _COMPLICATION in asked.tags:
        return not asked.is_a(concept)
    kinds = [vocabulary[id] for id in concept.ancestors - asked.ancestors if family in vocabulary[id].ancestors]
    if _STAGE in asked.tags:
        return any(kind.rivals & asked.ancestors for kind in kinds)
    return not all(kind.tags & _NO_TYPE for kind in kinds)


def _may_count(rule: Has, record: Record, case: Case, *, wanted: bool) -> bool:
    concept = record.concept
    if record.stance != Stance.AFFIRMED or "broad" in concept.tags or timing(rule, record, case)[0] is False:
        return False
    if wanted:
        return True
    if concept in case.own_diseases and METASTASIS in rule.concept.ancestors:
        return False
    return "event" in concept.tags or "event" not in rule.concept.tags or _is_new(rule, record, case)


def _is_new(rule: Has, record: Record, case: Case) -> bool:
    """Coronary disease is no sign of an infarction, unless it is first seen when one would count."""
    is_episode = record.concept.lasts_days is not None
    first = case.records.under(record.concept.id)[-1]
    return is_episode or bool(rule.window and timing(rule, first, case)[0])
