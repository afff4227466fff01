"""Whether a measurement lies within limits. The latest value decides, while it is fresh."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from model.chart import Kind, Part, Quantity
from model.drafters.grammar.words import limits_in_words
from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.judges.rules.derived import derived, errors_behind, on_dialysis
from model.judges.rules.logic import agreed, all_hold, any_holds
from model.judges.rules.records import Record, Stance
from model.judges.rules.wording import quantity_in_words, when_in_words
from model.plan.tree import LLN, ULN, Bound, Limits, Measured, Tested, Window
from model.terminology.concept import Concept
from model.terminology.measurements import measurement
from model.terminology.units import convert, implied_unit

# A laboratory's own limit of normal is taken to lie within these multiples of the usual one.
_LIMIT_SPREAD = (0.75, 1.5)
_NORMAL: dict[str, Limits] = {
    "normal": ((Bound(">=", 1, LLN), Bound("<=", 1, ULN)),),
    "abnormal": ((Bound("<", 1, LLN),), (Bound(">", 1, ULN),)),
    "high": ((Bound(">", 1, ULN),),),
    "low": ((Bound("<", 1, LLN),),),
}
_IMPLIES = {"high": {"high", "abnormal"}, "low": {"low", "abnormal"}}
_DENIES = {
    "positive": {"negative"},
    "negative": {"positive"},
    "normal": {"abnormal", "high", "low"},
    "abnormal": {"normal"},
    "high": {"normal", "low"},
    "low": {"normal", "high"},
}


def judge_measured(rule: Measured, case: Case, *, wanted: bool) -> Answer:
    answer = _with_errors(_measured(rule, case), rule, case)
    if not (rule.ever and answer.holds):
        answer = _if_latest(answer, case, wanted=wanted)
    if rule.ever and answer.holds is False and (wanted or case.unread(Kind.OBSERVATION)):
        return answer.doubted("an earlier value may not be in the chart")
    if answer.holds == (not wanted) and not all(_is_possible(b, rule.concept) for each in rule.limits for b in each):
        return answer.doubted("no result could reach that limit, so its number or unit may be a slip")
    return answer


def _if_latest(answer: Answer, case: Case, *, wanted: bool) -> Answer:
    """The latest value that was read rules a patient out only if no newer one can have been left unread."""
    if answer.holds != (not wanted) or answer.is_demographic:
        return answer
    from_notes = any(evidence.quote for evidence in answer.evidence)
    if case.records.is_cut_short(Part.OBSERVATIONS) or (from_notes and case.records.is_cut_short(Part.NOTES)):
        return answer.doubted("part of the chart could not be read, and may hold a newer result")
    return answer


def _with_errors(answer: Answer, rule: Measured, case: Case) -> Answer:
    """An impossible value decides nothing, and is shown if it would have."""
    used = max((evidence.when.latest for evidence in answer.evidence if evidence.when), default=date.min)
    errors = [record for record in errors_behind(rule.concept, case) if record.day >= used]
    if not errors or not (quantity := errors[0].quantity):
        return answer
    when = f" {when_in_words(errors[0].last)}" if errors[0].last else ""
    name = f"calculated {errors[0].concept.name}" if errors[0].inputs else errors[0].concept.name
    told = f"{name} {quantity_in_words(quantity)}{when} is a likely error"
    reason = f"{answer.reason}; {told}" if answer.evidence else told
    return replace(answer, reason=reason, evidence=cited([*answer.evidence, *errors[0].citations]))


def _is_possible(bound: Bound, concept: Concept) -> bool:
    known = measurement(concept)
    if not known or bound.unit in (ULN, LLN) or not bound.number:
        return True
    usual = convert(concept, bound.number, bound.unit, known.unit)
    return usual is None or known.is_plausible(usual)


def _measured(rule: Measured, case: Case) -> Answer:
    records = [record for record in _results(rule.concept, case) if record.quantity]
    if not (records and _is_fresh(records[0], rule.window, case)):
        records = sorted([*derived(rule.concept, case), *records], key=lambda record: record.day, reverse=True)
    else:
        records = [*(record for record in derived(rule.concept, case) if record.day > records[0].day), *records]

    def holds(record: Record) -> bool | None:
        return _within(record, rule.limits)

    if not (records and _is_fresh(records[0], rule.window, case)):
        records = [*on_dialysis(rule.concept, case), *records]
    if not records and (hint := _by_words(rule, case)):
        return hint
    if rule.ever and not rule.window and (ever := [r for r in records if holds(r) and not r.doubt]):
        return Answer(True, f"{_told(ever[0], rule)} is {_asked(rule)}", ever[0].citations)
    return _by_latest(rule, records, holds, _asked(rule), case)


def _by_words(rule: Measured, case: Case) -> Answer | None:
    """ "Normal" and "elevated" are no numbers, but they show which side of a limit is likelier."""
    known = measurement(rule.concept)
    record = next((r for r in _results(rule.concept, case) if r.answer in ("normal", "high", "low")), None)
    if not known or not record:
        return None
    low, high = known.lower_limit, known.upper_limit
    likely = {
        "normal": high and Quantity(low or 0, known.unit, up_to=high),
        "high": high and Quantity(high, known.unit, ">"),
        "low": low and Quantity(low, known.unit, "<"),
    }[record.answer]
    likely_verdict = _within(replace(record, quantity=likely), rule.limits) if likely else None
    return Answer(
        None,
        f"{_told(record, rule, verb=' was')}, but no number is given",
        record.citations,
        likely_verdict=likely_verdict,
    )


def _asked(rule: Measured) -> str:
    words = limits_in_words(rule.limits)
    return f"within {words}" if words[0].isdigit() and " to " in words else words


def judge_tested(rule: Tested, case: Case, *, wanted: bool) -> Answer:
    def holds(record: Record) -> bool | None:
        if record.answer in _DENIES:
            if rule.answer in _IMPLIES.get(record.answer, {record.answer}):
                return True
            return False if rule.answer in _DENIES[record.answer] else None
        return _within(record, _NORMAL[rule.answer]) if record.quantity and rule.answer in _NORMAL else None

    records = [record for record in _results(rule.concept, case) if record.quantity or record.answer]
    known, sex = measurement(rule.concept), case.chart.patient.sex
    shown = case.vocabulary.get(known.shows) if known else None
    if not records and shown and shown.sex and sex and shown.sex != sex:
        return Answer(rule.answer == "negative", f"the patient is {sex}", case.patient_evidence(sex))
    return _if_latest(_by_latest(rule, records, holds, rule.answer, case), case, wanted=wanted)


def _results(concept: Concept, case: Case) -> list[Record]:
    results = (r for r in case.records.of(concept) if r.stance in (Stance.AFFIRMED, Stance.DOUBTED))
    return sorted(results, key=lambda record: (bool(record.last), record.day, not record.from_note), reverse=True)


def _by_latest(
    rule: Measured | Tested, records: Sequence[Record], holds: Callable[[Record], bool | None], asked: str, case: Case
) -> Answer:
    if not records:
        return Answer(None, f"no {rule.concept.name} result is recorded")
    latest = records[0]
    if not _is_fresh(latest, rule.window, case):
        why = (
            "has no date" if not latest.last else f"is older than {rule.window.length}" if rule.window else "is too old"
        )
        return Answer(None, f"{_told(latest, rule)} {why}", latest.citations, likely_verdict=holds(latest))
    same_day = [record for record in records if (record.day, bool(record.last)) == (latest.day, bool(latest.last))]
    same_day = [record for record in same_day if not record.doubt] or same_day
    readable = [record for record in same_day if holds(record) is not None] or same_day
    evidence = cited(evidence for record in readable for evidence in record.citations)
    verdict = agreed(map(holds, readable))
    told = _told(readable[0], rule)
    if verdict is not None and readable[0].doubt:
        return Answer(None, f"{told} {readable[0].doubt}", evidence, likely_verdict=verdict)
    if verdict is not None and all(record.stance == Stance.DOUBTED for record in readable):
        return Answer(None, f"{told} is preliminary", evidence, likely_verdict=verdict)
    if verdict is not None and not readable[0].quantity:
        return Answer(verdict, _told(readable[0], rule, verb=" was"), evidence)
    if verdict is not None:
        return Answer(verdict, f"{told} is {'' if verdict else 'not '}{asked}", evidence)
    if other := next((record for record in readable if holds(record) != holds(readable[0])), None):
        return Answer(None, f"{told} and {_told(other, rule)} disagree", evidence)
    unitless = latest.quantity and _unit(latest) is None
    return Answer(None, f"{told} {'has no unit' if unitless else f'may or may not be {asked}'}", evidence)


def _is_fresh(record: Record, window: Window | None, case: Case) -> bool:
    days = window.length.days if window and window.relation == "within" else case.policy.lasts(record.concept)
    return days is None or bool(record.last and not case.calendar.expired(record.last.earliest, days))


def _unit(record: Record) -> str | None:
    """A note's "eGFR 64" has the only unit that fits. A coded result without one is not guessed at."""
    known, quantity = measurement(record.concept), record.quantity
    if not known or not quantity:
        return None
    if quantity.unit or not known.unit:
        return quantity.unit
    return implied_unit(record.concept, quantity.number) if record.from_note else None


def _within(record: Record, limits: Limits) -> bool | None:
    return any_holds(all_hold(_meets(record, bound) for bound in bounds) for bounds in limits)


def _meets(record: Record, bound: Bound) -> bool | None:
    quantity = record.quantity
    thresholds = _thresholds(record, quantity, bound) if quantity else []
    if not quantity or not thresholds or (bound.partial and quantity.number == bound.number):
        return None
    low = -math.inf if quantity.comparator in ("<", "<=") else quantity.number
    high = math.inf if quantity.comparator in (">", ">=") else quantity.up_to or quantity.number
    low = math.nextafter(low, math.inf) if quantity.comparator == ">" else low
    high = math.nextafter(high, -math.inf) if quantity.comparator == "<" else high
    compare = {"<": float.__lt__, "<=": float.__le__, ">=": float.__ge__, ">": float.__gt__}[bound.comparator]
    return agreed(compare(float(end), float(f"{threshold:.9g}")) for end in (low, high) for threshold in thresholds)


def _thresholds(record: Record, quantity: Quantity, bound: Bound) -> list[float]:
    """The bound in the record's own unit: two numbers if it is only known to lie between them."""
    known, unit = measurement(record.concept), _unit(record)
    if bound.unit in (ULN, LLN):
        own = quantity.upper_limit if bound.unit == ULN else quantity.lower_limit
        if own is not None:
            return [bound.number * own]
        usual = known and (known.upper_limit if bound.unit == ULN else known.lower_limit)
        if known is None or unit is None or (usual is None and bound.unit == ULN):
            return []
        numbers, bound_unit = [bound.number * (usual or 0) * spread for spread in _LIMIT_SPREAD], known.unit
    else:
        numbers, bound_unit = [bound.number], bound.unit
    if unit is None or (known and not known.unit):
        return [] if unit is None else numbers
    converted = [convert(record.concept, number, bound_unit, unit) for number in numbers]
    return [number for number in converted if number is not None]


def _told(record: Record, rule: Measured | Tested, *, verb: str = "") -> str:
    how = "implied" if record.quantity and record.quantity.comparator else "calculated"
    name = f"{how} {record.concept.name}" if record.inputs else record.concept.name
    when = f" {when_in_words(record.last)}" if record.last else ""
    if not record.quantity:
        return f"{name}{f'{verb} {record.answer}' if record.answer in _DENIES else ''}{when}"
    aside = _aside(record, record.quantity, rule.limits[0][0]) if isinstance(rule, Measured) else ""
    return f"{name} {quantity_in_words(record.quantity)}{f' ({aside})' if aside else ''}{when}"


def _aside(record: Record, quantity: Quantity, bound: Bound) -> str:
    """What lets a reader check the comparison: the limit of normal, or the value in the criterion's unit."""
    if bound.unit in (ULN, LLN):
        limit = quantity.upper_limit if bound.unit == ULN else quantity.lower_limit
        side = "upper" if bound.unit == ULN else "lower"
        return "no reference range given" if limit is None else f"{side} limit {quantity_in_words(Quantity(limit))}"
    unit = _unit(record)
    number = convert(record.concept, quantity.number, unit, bound.unit) if unit and bound.unit else None
    if number is None or number == quantity.number or quantity.up_to:
        return ""
    return quantity_in_words(Quantity(number, bound.unit, quantity.comparator))
