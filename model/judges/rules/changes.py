"""Whether a result has risen or fallen."""

from model.chart import Quantity
from model.drafters.grammar.words import bound_unit_in_words, number_in_words, window_in_words
from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.judges.rules.records import Record, Stance
from model.judges.rules.sets import COMPARE
from model.judges.rules.wording import quantity_in_words, when_in_words
from model.plan.tree import Changed
from model.terminology.measurements import measurement
from model.terminology.units import convert

_DIGITS = 9  # kept of a difference, so that 1.3 less 1.0 is 0.3


def judge_changed(rule: Changed, case: Case, *, wanted: bool) -> Answer:
    """The latest result is compared with the earlier one in the window from which it has moved furthest."""
    results = [
        (record, number) for record in case.records.of(rule.concept) if (number := _number(record, rule)) is not None
    ]
    results = [each for each in results if each[0].last and case.calendar.within(each[0].last, rule.window.length)]
    results.sort(key=lambda each: each[0].day)
    earlier = [each for each in results if each[0].day < results[-1][0].day]
    if not earlier:
        return Answer(None, f"{rule.concept.name} is not recorded on two days {window_in_words(rule.window)}")
    sign = 1 if rule.rises else -1
    first, start = min(earlier, key=lambda each: sign * each[1])
    latest = results[len(earlier) :]
    moved = [sign * (number - start) * (100 / start if rule.is_relative else 1) for _, number in latest]
    verdicts = {COMPARE[rule.by.comparator](round(each, _DIGITS), rule.by.number) for each in moved}
    last = latest[-1][0]
    evidence = cited([*last.citations, *first.citations])
    told = f"{rule.concept.name} went from {_told(first)} to {_told(last)}"
    if len(verdicts) > 1:
        return Answer(None, f"{told}, but that day's results disagree", evidence)
    holds = verdicts.pop()
    size = f"{number_in_words(rule.by.number)} {bound_unit_in_words(rule.by)}".strip()
    least = "more than" if rule.by.comparator == ">" else "at least"
    change = f"{'a' if holds else 'no'} {'rise' if rule.rises else 'fall'} of {least} {size}"
    answer = Answer(holds, f"{told}, which is {change}", evidence)
    is_short = (last.day - results[0][0].day).days < rule.window.length.days / 2
    return answer.doubted("the results cover little of that time") if wanted and not holds and is_short else answer


def _number(record: Record, rule: Changed) -> float | None:
    """An exact and possible result, in the unit of the change."""
    quantity, known = record.quantity, measurement(rule.concept)
    if not (quantity and known) or quantity.comparator or quantity.up_to or record.stance != Stance.AFFIRMED:
        return None
    usual = convert(rule.concept, quantity.number, quantity.unit, known.unit)
    if usual is None or not known.is_plausible(usual):
        return None
    return (usual or None) if rule.is_relative else convert(rule.concept, usual, known.unit, rule.by.unit)


def _told(record: Record) -> str:
    return f"{quantity_in_words(record.quantity or Quantity(0))} {when_in_words(record.last) if record.last else ''}"
