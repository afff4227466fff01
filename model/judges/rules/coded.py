"""Coded facts as records: which of a fact's dates is the day of the thing itself, and whether it goes on."""

from datetime import date

from model.chart import Kind, Setting, Status
from model.dates import When
from model.judges.rules.answers_in_words import answer_of
from model.judges.rules.record import Record, Stance
from model.reading.chart import CodedFact
from model.screening import Evidence
from model.terminology.concept import Concept

REMOVED = "may have been removed or reversed"
_STANCES = {Status.DOUBTED: Stance.DOUBTED, Status.REFUTED: Stance.DENIED, Status.PLANNED: Stance.PLANNED}
_IN_HOSPITAL = (Setting.INPATIENT, Setting.EMERGENCY)


def of_fact(concept: Concept, coded: CodedFact, as_of: date) -> Record:
    fact, meaning = coded.fact, coded.meaning
    to_come = fact.ended if fact.ended and fact.ended.earliest > as_of else None
    ended = None if to_come else fact.ended
    # "Presence of a stent" and "Dependence on dialysis" say nothing of the diagnosis that is named beside them.
    is_described = concept.kind != Kind.DIAGNOSIS or all(each.kind == Kind.DIAGNOSIS for each in meaning.concepts)
    goes_on = (meaning.goes_on and is_described) or (fact.is_state and fact.status == Status.ACTIVE)
    is_past = (meaning.past and concept not in meaning.present) or "past" in concept.tags
    remission = "full" if fact.status == Status.REMISSION else meaning.remission
    is_state = fact.is_state or (meaning.is_state and is_described and not (fact.kind == Kind.PROCEDURE and fact.when))
    is_undated = is_past or bool(meaning.remission) or (is_state and (not goes_on or "lasting" in concept.tags))
    is_awaited = meaning.awaited and is_described and fact.status != Status.REFUTED
    return Record(
        concept,
        Stance.PLANNED if is_awaited else _STANCES.get(fact.status, Stance.AFFIRMED),
        Evidence(fact.resource, fact.dated, meaning.name),
        meaning.name,
        fact.recorded or fact.when,
        began=None if is_undated or is_state else fact.when,
        last=_last(concept, coded, ended, is_undated=is_undated),
        active=fact.status == Status.ACTIVE or bool(to_come),
        over=is_past or remission == "full" or bool(ended) or (fact.status == Status.ENDED and not to_come),
        until=to_come,
        brief=fact.kind == Kind.DRUG and (fact.single_dose or fact.setting in _IN_HOSPITAL),
        nearest_words=meaning.name,
        route=meaning.route,
        quantity=fact.quantity,
        answer=answer_of(fact),
        doubt=fact.doubt
        or meaning.doubt
        or ("is only named in a diagnosis" if concept in meaning.merely_named else ""),
        lull="is in remission" if remission else _pause(coded, is_due_to_end=bool(to_come)),
        no_later_than=fact.when if is_undated and ("event" in concept.tags or concept.kind == Kind.PROCEDURE) else None,
        goes_on=goes_on,
        due=fact.due,
        runs_out=None if fact.ended else fact.runs_out,
    )


def _last(concept: Concept, coded: CodedFact, ended: When | None, *, is_undated: bool) -> When | None:
    """The day on which an event was written down is the day of the event only where it was being treated."""
    fact = coded.fact
    dated = None if is_undated else fact.dated
    if "event" in concept.tags and fact.kind == Kind.DIAGNOSIS:
        is_fresh = fact.setting in _IN_HOSPITAL or coded.meaning.name.lower().startswith("acute ")
        return dated if fact.when or is_fresh else None
    if "event" in concept.tags or fact.kind == Kind.OBSERVATION:
        return dated
    is_lasting = fact.kind == Kind.DIAGNOSIS and concept.lasts_days is None
    return ended or (max(filter(None, (fact.when, fact.recorded))) if is_lasting and dated else dated)


def _pause(coded: CodedFact, *, is_due_to_end: bool) -> str:
    if coded.meaning.undone:
        return REMOVED
    if coded.fact.status == Status.HELD:
        return "is no longer in use" if coded.fact.is_state else "is on hold"
    return "may have been stopped before its end date" if coded.fact.status == Status.ENDED and is_due_to_end else ""
