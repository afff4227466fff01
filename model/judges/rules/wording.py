"""Records as an explanation tells of them. No word of a note is used: quotes are in the evidence alone."""

from collections.abc import Sequence
from itertools import groupby

from model.chart import Kind, Quantity
from model.dates import When
from model.drafters.grammar.words import number_in_words
from model.judges.rules.answer import cited
from model.judges.rules.records import Record, Stance
from model.plan.tree import Has
from model.screening import Evidence
from model.terminology.unit_words import unit_in_words

_OPEN_ENDED_YEARS = 50
_SILENCE = "no record shows "
_NOTE_VERBS = {
    Stance.AFFIRMED: "shows",
    Stance.DENIED: "denies",
    Stance.DOUBTED: "mentions",
    Stance.PLANNED: "mentions",
}


def when_in_words(when: When) -> str:
    if when.earliest == when.latest:
        return f"on {when}"
    if "/" not in str(when):
        return f"in {when}"
    if when.latest.year - when.earliest.year > _OPEN_ENDED_YEARS:
        return f"by {when.latest}"
    return f"between {when.earliest} and {when.latest}"


def name_of(rule: Has) -> str:
    return f"allergy to {rule.concept.name}" if rule.allergy else rule.concept.name


def record_in_words(record: Record, rule: Has) -> str:
    """ "The chart records apixaban (anticoagulant) on 2024-01-10", "a note of 2024-01-10 denies stroke"."""
    name = f"allergy to {record.concept.name}" if rule.allergy else record.concept.name
    if record.over and record.concept.kind != Kind.PROCEDURE and "past" not in record.concept.tags:
        name = f"past {name}" if record.stance == Stance.AFFIRMED else name
    if record.concept.is_a(rule.concept) and rule.concept.name not in name:
        name = f"{name} ({rule.concept.name})"
    when = record.last if record.concept.kind == Kind.DRUG else record.began or record.last
    if record.from_note:
        note = f"a note of {record.written}" if record.written else "an undated note"
        dated = f" {when_in_words(when)}" if when and when != record.written else ""
        if dated and when != record.last:
            dated = f", begun{dated}"
        return f"{note} {_NOTE_VERBS[record.stance]} {name}{dated}"
    when = when or record.written
    verb = "rules out" if record.stance == Stance.DENIED else "records"
    return f"the chart {verb} {name}" + (f" {when_in_words(when)}" if when else "")


def quantity_in_words(quantity: Quantity) -> str:
    up_to = f"–{number_in_words(quantity.up_to)}" if quantity.up_to else ""
    unit = unit_in_words(quantity.unit)
    space = "" if unit[:1] in ("", "%", "/") else " "
    return f"{quantity.comparator or ''}{number_in_words(quantity.number)}{up_to}{space}{unit}"


def cite(records: Sequence[Record]) -> tuple[Evidence, ...]:
    """One record of each concept before any second one, and those of flagged notes last."""
    firsts = {record.concept: record for record in reversed(records) if not record.evidence.flag}
    ordered = sorted(records, key=lambda record: (bool(record.evidence.flag), firsts.get(record.concept) is not record))
    return cited(evidence for record in ordered for evidence in (record.evidence, *record.overridden_by[:1]))


def as_sentence(reason: str) -> str:
    """Clauses that each say what no record shows are joined into one."""
    clauses = []
    for is_silence, group in groupby(reason.split("; "), key=lambda c: c.startswith(_SILENCE) and "," not in c):
        run = list(group)
        if is_silence and len(run) > 1:
            *names, last = (clause.removeprefix(_SILENCE) for clause in run)
            run = [f"{_SILENCE}{', '.join(names)} or {last}"]
        clauses += run
    words = "; ".join(clauses)
    return f"{words[0].upper()}{words[1:]}." if words.split(" ", 1)[0].islower() else f"{words}."  # not "EGFR"
