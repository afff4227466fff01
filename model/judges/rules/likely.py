"""Where the records point when they do not decide. It feeds the ranking, and never a verdict."""

from collections.abc import Sequence
from functools import lru_cache

from model.chart import Kind
from model.judges.rules.answer import Answer
from model.judges.rules.case import Case
from model.judges.rules.own_disease import MAY_BE_OWN
from model.judges.rules.records import Record, Stance
from model.judges.rules.timing import IS_HISTORY, IS_PLANNED, IS_UNDATED, SEEMS_NEWER
from model.judges.rules.wording import cite, record_in_words
from model.plan.tree import Has
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_BY_DOUBT = {MAY_BE_OWN: None, IS_HISTORY: None, IS_PLANNED: None, IS_UNDATED: None, SEEMS_NEWER: False}


def of_doubts(rule: Has, doubts: Sequence[tuple[Record, str]], case: Case, *, wanted: bool) -> bool | None:
    likely_verdicts = {_of_doubt(rule, record, why, case, wanted=wanted) for record, why in doubts}
    return True if True in likely_verdicts else False if likely_verdicts == {False} else None


def _of_doubt(rule: Has, record: Record, why: str, case: Case, *, wanted: bool) -> bool | None:
    if why in _BY_DOUBT:
        return _BY_DOUBT[why]
    # Any patient of a myasthenia study has myasthenia, and few have the congenital kind that it bars.
    is_own = not wanted and any(record.concept.is_a(own) for own in case.own_diseases)
    # "Rectal surgery", with "rectal" unread, is not made likelier by a prostatectomy.
    is_far = record.concept != rule.concept and not all(qualifier.understood for qualifier in rule.qualifiers)
    return None if rule.qualifiers and (is_own or is_far) else True


def other_kinds(rule: Has, case: Case) -> list[Record]:
    """Records of a neighbouring diagnosis: who has an astrocytoma seldom has a glioblastoma too."""
    concept = rule.concept
    if concept.kind != Kind.DIAGNOSIS or rule.allergy or "symptom" in concept.tags:
        return []
    return [
        record
        for id in neighbours(concept, case.vocabulary)
        for record in _affirmed(id, case)
        if not concept.is_a(record.concept)
    ]


def _affirmed(id: str, case: Case) -> list[Record]:
    records = [record for record in case.records.under(id) if record.stance == Stance.AFFIRMED]
    for until in filter(None, (record.until for record in records)):
        case.calendar.watch(until.earliest)
    return records


@lru_cache(maxsize=10_000)
def neighbours(concept: Concept, vocabulary: Vocabulary) -> tuple[str, ...]:
    """The ids of its rivals, and of the narrow families that it belongs to."""
    return tuple(sorted({*concept.rivals, *(id for id in concept.ancestors if is_specific(vocabulary[id]))}))


def is_specific(concept: Concept) -> bool:
    return "broad" not in concept.tags and len(concept.ancestors) > 2


def with_named(answer: Answer, concepts: Sequence[Concept], case: Case, *, wanted: bool, denies: bool) -> Answer:
    """Cites what a criterion that was not understood names and the patient has."""
    for concept in concepts:
        is_own = any(own.is_a(concept) or concept.is_a(own) for own in case.own_diseases)
        records = _affirmed(concept.id, case)
        if records and (wanted or not is_own):
            reason = f"{answer.reason}; {record_in_words(records[0], Has(concept))}"
            return Answer(None, reason, cite(records), likely_verdict=None if denies else True)
    return answer
