"""A note's words count against a patient only if the second reader takes them as the rules did."""

from dataclasses import replace

from model.chart import Kind
from model.judges.rules.answer import Answer
from model.judges.rules.records import Record, Stance
from model.learned.second_reader.opinion import SecondOpinion
from model.plan.tree import Has, Leaf, Measured, Tense, Tested
from model.plan.tumour_leaves import TumourLeaf
from model.screening import Evidence, Says

THE_PATIENTS = frozenset({Says.NOW, Says.PAST})
_ANY_SIGN = THE_PATIENTS | {Says.PLANNED, Says.ALLERGIC}

_MOST_ASKED = 6  # of a long chart's many mentions: each further one is another chance of a false agreement
_DOUBT = "the second reader doubts that the quote says so of this patient, so a person should verify it"


def verified(answer: Answer, rule: Leaf, opinion: SecondOpinion) -> Answer:
    """Any one record shows a diagnosis or a treatment. What is worked out from several things needs each of them."""
    if answer.is_demographic:  # a quote only bears out the birth date
        return answer
    needs: dict[str, list[Evidence]] = {}
    for evidence in answer.evidence:
        needs.setdefault("" if isinstance(rule, Has) else evidence.label, []).append(evidence)
    if all(any(_stands(each, rule, opinion) for each in _coded_first(either)) for either in needs.values()):
        return answer
    return replace(answer.doubted(_DOUBT), verify=True)


def surest_first(found: list[Record], rule: Has, opinion: SecondOpinion) -> list[Record]:
    """Puts first a record that stands, since the explanation tells of the first and only a few are cited."""
    tried = [*found[:_MOST_ASKED], *(record for record in found if not record.from_note)]
    best = next((record for record in tried if _stands(record.evidence, rule, opinion)), found[0])
    return [best, *(record for record in found if record is not best)]


def is_misread(record: Record, opinion: SecondOpinion | None) -> bool:
    """Whether the rules took for the patient's what plainly is not, so that it should put nobody on a list."""
    return bool(opinion and record.stance == Stance.AFFIRMED and opinion.refuses(record.evidence, _ANY_SIGN))


def _coded_first(evidence: list[Evidence]) -> list[Evidence]:
    return sorted(evidence, key=lambda each: bool(each.quote))


def _stands(evidence: Evidence, rule: Leaf, opinion: SecondOpinion) -> bool:
    return not evidence.flag and opinion.agrees(evidence, _meant_by(evidence, rule))


def _meant_by(evidence: Evidence, rule: Leaf) -> frozenset[Says]:
    """The readings of a quote under which the rules' answer would stand."""
    says = evidence.claim.says if evidence.claim else Says.OTHER
    if says == Says.ALLERGIC:
        return frozenset({says})
    if says == Says.PLANNED:
        return frozenset({says, Says.NOW})
    if isinstance(rule, Has):
        if says == Says.ABSENT:
            return frozenset({says, Says.PAST} if rule.tense == Tense.NOW else {says})
        is_of_now = says == Says.NOW or (rule.tense == Tense.NOW and rule.concept.kind != Kind.PROCEDURE)
        is_for_life = rule.tense == Tense.EVER or "lasting" in rule.concept.tags  # an implant, a transplant
        return frozenset({Says.NOW}) if is_of_now and not is_for_life else THE_PATIENTS
    if isinstance(rule, Measured | Tested):
        # The reader may take a normal result for an absence, or one beside a plan for planned. Neither disowns it.
        is_latest = says == Says.NOW and not (isinstance(rule, Measured) and rule.ever)
        return frozenset({Says.ABSENT, Says.PLANNED}) | ({Says.NOW} if is_latest else THE_PATIENTS)
    if isinstance(rule, TumourLeaf) and says == Says.ABSENT:  # "MSS" and "NED" are findings, and also absences
        return THE_PATIENTS | {says}
    return frozenset({says}) if says == Says.ABSENT else THE_PATIENTS
