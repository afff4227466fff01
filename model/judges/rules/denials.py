"""What speaks against a record: a denial, a rival diagnosis, or a later record that it has ended."""

from collections.abc import Sequence

from model.chart import Kind
from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.judges.rules.records import Record, Stance
from model.judges.rules.timing import ADDICTION, BEHAVIOR, CANCER, OFTEN_PAST, is_current, timing
from model.judges.rules.wording import cite, record_in_words
from model.plan.tree import Has, Tense
from model.reading.notes.finding import Denial

_COME_AND_GO = frozenset({BEHAVIOR, CANCER, ADDICTION})


def denials_of(rule: Has, records: Sequence[Record], case: Case) -> list[Record]:
    """Newest first. "No history of cancer" denies every cancer, unless the chart also records one."""
    broader = [
        record
        for record in case.records.above(rule.concept, allergy=rule.allergy)
        if record.stance == Stance.DENIED
        and record.denial != Denial.PART
        and ("broad" not in record.concept.tags or record.denial == Denial.EVER or rule.allergy)
        and all(r.stance == Stance.DENIED for r in case.records.under(record.concept.id, allergy=rule.allergy))
    ]
    own = [record for record in records if record.stance == Stance.DENIED and record.concept == rule.concept]
    return sorted([*own, *broader], key=lambda record: record.day, reverse=True)


def denies_all(denial: Record, rule: Has) -> bool:
    """Whether it covers all that the criterion asks: "does not smoke" says nothing of having smoked."""
    if denial.denial == Denial.PART or rule.tense == Tense.PLANNED:
        return False
    concept = rule.concept
    if rule.allergy or denial.denial == Denial.EVER or not (rule.tense == Tense.EVER or rule.window):
        return True
    if rule.window and rule.window.relation != "within":
        return True
    is_passing = concept.kind != Kind.DIAGNOSIS or concept.lasts_days or not _COME_AND_GO.isdisjoint(concept.ancestors)
    return not is_passing


def may_be_to_come(rule: Has) -> bool:
    """A bare "chemotherapy" in an inclusion is as often what the study will give."""
    is_treatment = rule.concept.kind != Kind.DIAGNOSIS and not rule.allergy and not rule.window
    return is_treatment and rule.tense == Tense.PLAIN and not OFTEN_PAST.isdisjoint(rule.concept.ancestors)


def rivals_of(record_of: Record | Has, rule: Has, case: Case) -> list[Record]:
    return [
        record
        for id in sorted(record_of.concept.rivals)
        for record in case.records.under(id)
        if record.stance == Stance.AFFIRMED and not record.concept.is_a(rule.concept) and is_current(record, case)[0]
    ]


def contradiction(rule: Has, found: Sequence[Record], records: Sequence[Record], case: Case) -> Answer | None:
    """Unless something that was found stands uncontradicted."""
    latest = found[0]
    if rule.window and rule.window.relation == "new":
        earlier = [r for r in records if r.stance == Stance.AFFIRMED and timing(rule, r, case)[0] is False]
        if earlier:
            return _both(rule, found, earlier[-1:])
    against: list[Record] = []
    for newest in {record.concept: record for record in reversed(found)}.values():
        against = [
            *(rival for rival in rivals_of(newest, rule, case) if not _gave_way(rival, newest)),
            *(r for r in records if _denies(r, newest, rule)),
            *(r for r in records if _ends(r, newest, rule)),
        ]
        if not against:
            return None
        latest = newest
    return _both(rule, [latest, *(record for record in found if record is not latest)], against)


def _gave_way(rival: Record, record: Record) -> bool:
    """One stage of life or of a disease follows another, where two types of diabetes cannot both be right."""
    return rival.day < record.day and record.concept.name.startswith(("postmenopausal", "castration-resistant"))


def _denies(denial: Record, record: Record, rule: Has) -> bool:
    is_of_it = denial.stance == Stance.DENIED and denial.concept in (record.concept, rule.concept)
    return is_of_it and denial.day >= record.day and denies_all(denial, rule)


def _ends(other: Record, record: Record, rule: Has) -> bool:
    if not other.over or other.brief or other.stance != Stance.AFFIRMED or record.concept.kind == Kind.PROCEDURE:
        return False
    is_same = other.concept == record.concept or ("past" in other.concept.tags and other.concept.is_a(record.concept))
    is_later = other.day > record.day or (other.day == record.day and other.from_note)
    return is_same and is_later and rule.tense != Tense.EVER and not rule.window


def _both(rule: Has, found: Sequence[Record], against: Sequence[Record]) -> Answer:
    reason = f"{record_in_words(found[0], rule)}, yet {record_in_words(against[0], rule)}"
    sides = (*cite(found[:1]), *cite(against)[:2], *cite(found[1:]))
    return Answer(None, reason, cited(sides))
