"""Whether any record shows what a study is about, or may. A sign is less than the proof that a criterion needs."""

from collections import Counter
from functools import lru_cache

from model.judges.rules.broader import WITH_COURSES, broader_records
from model.judges.rules.case import Case
from model.judges.rules.records import Record, Stance
from model.judges.rules.timing import CANCER, timing
from model.judges.rules.verify import is_misread
from model.judges.rules.wording import record_in_words
from model.plan.tree import Has
from model.reading.tumours.identity import is_minor
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_LARGE_FAMILY = 25  # kinds


def signs_of(rule: Has, case: Case) -> tuple[bool | None, str]:
    """With the record in words. One that others contradict still counts."""
    possible = None
    for record in case.records.under(rule.concept.id):
        holds = record.stance != Stance.DENIED and timing(rule, record, case)[0]
        is_slight = "broad" in rule.concept.tags and is_minor([record.concept])  # no study of "cancer" means these
        if holds is False or is_slight or is_misread(record, case.opinion):
            continue
        if holds and record.stance != Stance.DOUBTED:
            return True, record_in_words(record, rule)
        possible = possible or record
    possible = possible or _broader(rule, case)
    return (None, record_in_words(possible, rule)) if possible else (False, "")


def _broader(rule: Has, case: Case) -> Record | None:
    """A record that leaves open which kind it is. Of a thing that is two things at once, each must be on record."""
    records = [each for each in broader_records(rule, case, wanted=True) if _leaves_open(each, rule.concept, case)]
    records = [each for each in records if not is_misread(each, case.opinion)]
    if not records:
        return None
    above = (case.vocabulary[id] for id in rule.concept.ancestors - {rule.concept.id})
    families = [each for each in above if "broad" not in each.tags and len(each.ancestors) > 1]
    is_of_two = any(CANCER in each.ancestors for each in families) and any(CANCER not in e.ancestors for e in families)
    sides = {CANCER in each.concept.ancestors for each in records}
    return None if is_of_two and len(sides) < 2 else records[0]


def _leaves_open(record: Record, asked: Concept, case: Case) -> bool:
    """A rare disease is filed under its family, but the record's own name for it says that it is another kind."""
    if record.from_note or CANCER in record.concept.ancestors or not asked.is_a(record.concept):
        return True
    if "event" in asked.tags and "event" not in record.concept.tags and record.concept.lasts_days is None:
        return False  # coronary disease is no infarction of an unknown kind
    is_far = record.concept.name not in asked.name and record.concept.id not in WITH_COURSES
    if is_far and _sizes(case.vocabulary)[record.concept.id] > _LARGE_FAMILY:
        return False  # anemia of an unknown kind is very seldom sickle cell disease
    label = record.evidence.label
    is_named = any(record.concept in mention.concepts for mention in case.vocabulary.find(label))
    return is_named and "symptom" not in record.concept.tags and not label.lower().startswith("other ")


@lru_cache(maxsize=2)
def _sizes(vocabulary: Vocabulary) -> Counter[str]:
    return Counter(id for concept in vocabulary for id in concept.ancestors)
