"""An exclusion is not meant to bar the disease that the study is about."""

from model.chart import Kind
from model.judges.rules.case import Case
from model.judges.rules.records import Record, Stance
from model.judges.rules.timing import CANCER, Timing
from model.plan.tree import Has, Tense
from model.terminology.concept import Concept

METASTASIS = "diagnosis:metastatic cancer"
MAY_BE_OWN = "may be the study's own disease"
_TUMOR = "diagnosis:tumor"


def apart_from_own(rule: Has, record: Record, case: Case) -> Timing:
    """Whether a record counts against the patient: "other malignancy" counts neither their cancer nor its spread."""
    if rule.allergy or rule.concept.kind != Kind.DIAGNOSIS:
        return True, ""
    concept, asked = record.concept, rule.concept
    is_other = rule.other or asked.id == CANCER
    maybe = False
    for own in case.own_diseases:
        is_umbrella = (own.is_a(asked) and (own != asked or is_other)) or (is_other and _are_tumors(own, asked))
        is_own = concept.is_a(own) or own.is_a(concept) or (_TUMOR in own.ancestors and is_spread(concept))
        if is_umbrella and is_own and ("broad" not in own.tags or len(_primaries(own, case)) < 2):
            return False, "is the study's own disease"
        is_unnarrowed = not rule.qualifiers or (rule.tense == Tense.EVER and CANCER in own.ancestors)
        # With no record of the study's disease, its neighbour under the same umbrella may be it by another name.
        maybe |= (is_umbrella and (is_own or not _has_own(case))) or (own == asked and is_unnarrowed)
    return (None, MAY_BE_OWN) if maybe else (True, "")


def is_only_cancer(concept: Concept, case: Case) -> bool:
    """If so, it is what any anticancer treatment was for."""
    cancers = [record.concept for record in case.records.under(CANCER) if record.stance == Stance.AFFIRMED]
    primaries = [c for c in cancers if c.is_a(concept) or not (concept.is_a(c) or is_spread(c))]
    return bool(primaries) and not is_spread(concept) and all(c.is_a(concept) for c in primaries)


def is_spread(concept: Concept) -> bool:
    """Whether it tells of a cancer's spread or tissue, and so may be no cancer of its own."""
    return "histology" in concept.tags or (METASTASIS in concept.ancestors and not _names_origin(concept))


def _names_origin(concept: Concept) -> bool:
    """ "Metastatic breast cancer" is a breast cancer, where "bone metastases" come from anywhere."""
    return concept.id != METASTASIS and concept.name.startswith("metastatic ")


def _are_tumors(one: Concept, other: Concept) -> bool:
    return _TUMOR in one.ancestors and _TUMOR in other.ancestors


def _has_own(case: Case) -> bool:
    records = (record for own in case.own_diseases for record in case.records.under(own.id))
    return any(record.stance == Stance.AFFIRMED for record in records)


def _primaries(own: Concept, case: Case) -> list[Concept]:
    """The patient's distinct diseases of this kind. In a study of any solid tumor, two cannot both be its own."""
    found = {r.concept for r in case.records.under(own.id) if r.stance == Stance.AFFIRMED and not is_spread(r.concept)}
    return [concept for concept in found if not any(other != concept and other.is_a(concept) for other in found)]
