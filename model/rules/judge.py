"""A study's criteria against one chart: the verdicts, and the day on which those that rule out would pass."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from model.criteria.parser import Parsed
from model.criteria.tree import LLN, ULN, Measured, leaves
from model.dates import Duration
from model.rules.calendar import Calendar
from model.rules.case import Case
from model.rules.evaluate import evaluate
from model.screening import Judgment, Threshold, Verdict
from model.study import Criterion, Section

_VERDICTS = {True: Verdict.MET, False: Verdict.NOT_MET, None: Verdict.UNKNOWN}


def judge_criteria(criteria: Sequence[tuple[Criterion, Parsed]], case: Case) -> list[Judgment]:
    judgments = [judge_criterion(criterion, parsed, case) for criterion, parsed in criteria]
    days = {i: _clears_on(*criteria[i], case) for i, judgment in enumerate(judgments) if judgment.rules_out}
    if days and all(days.values()):
        then = replace(case, calendar=Calendar(case.calendar.as_of, max(filter(None, days.values()))))
        if any(judge_criterion(criterion, parsed, then).rules_out for criterion, parsed in criteria):
            return judgments  # by then something else rules the patient out, such as an upper age limit
    return [replace(judgment, clears_on=days[i]) if days.get(i) else judgment for i, judgment in enumerate(judgments)]


def judge_criterion(criterion: Criterion, parsed: Parsed, case: Case) -> Judgment:
    answer = evaluate(parsed.rule, case, wanted=criterion.section == Section.INCLUSION)
    first_word = answer.reason.split(" ", 1)[0]
    reason = answer.reason[0].upper() + answer.reason[1:] if first_word.islower() else answer.reason  # not "EGFR"
    return Judgment(
        criterion.section,
        criterion.text,
        _VERDICTS[answer.holds],
        answer.basis,
        f"{reason}.",
        answer.evidence,
        for_person=parsed.for_person,
        leaning=None if answer.holds is not None or answer.leaning is None else _VERDICTS[answer.leaning],
        thresholds=_thresholds(parsed),
    )


def _clears_on(criterion: Criterion, parsed: Parsed, case: Case) -> date | None:
    """Steps from one turn of a window or an age to the next, with the chart standing still."""
    washout = Duration(case.policy.washout_days, "day")
    calendar = Calendar(case.calendar.as_of, case.calendar.as_of)
    while judge_criterion(criterion, parsed, replace(case, calendar=calendar)).rules_out:
        if not calendar.turns:
            return None
        turn = min(calendar.turns)
        if not case.calendar.reached(washout.before(turn)):
            return None
        calendar = Calendar(case.calendar.as_of, turn)
    return calendar.today


def _thresholds(parsed: Parsed) -> tuple[Threshold, ...]:
    measured = (leaf for leaf in leaves(parsed.rule) if isinstance(leaf, Measured))
    bounds = ((leaf.concept.id, bound) for leaf in measured for bounds in leaf.limits for bound in bounds)
    return tuple(dict.fromkeys(Threshold(id, b.number, b.unit) for id, b in bounds if b.unit not in (ULN, LLN)))
