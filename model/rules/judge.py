"""A study's criteria against one chart: the verdicts, and the day on which those that rule out would pass."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from model.criteria.parser import Parsed
from model.criteria.tree import LLN, ULN, Has, Measured, Unread, leaves
from model.dates import Duration
from model.rules.answer import Answer
from model.rules.calendar import Calendar
from model.rules.case import Case
from model.rules.evaluate import evaluate
from model.screening import Judgment, Threshold, Verdict
from model.study import Criterion, Section

_VERDICTS = {True: Verdict.MET, False: Verdict.NOT_MET, None: Verdict.UNKNOWN}
_FEW_WORDS = 2
_SHORT_SENTENCE = 14  # words


def judge_criteria(criteria: Sequence[tuple[Criterion, Parsed]], case: Case) -> list[Judgment]:
    judgments = [judge_criterion(criterion, parsed, case) for criterion, parsed in criteria]
    days = {i: _clears_on(*criteria[i], case) for i, judgment in enumerate(judgments) if judgment.rules_out}
    if days and all(days.values()):
        then = replace(case, calendar=Calendar(case.calendar.as_of, max(filter(None, days.values()))))
        if any(judge_criterion(criterion, parsed, then).rules_out for criterion, parsed in criteria):
            return judgments  # by then something else rules the patient out, such as an upper age limit
    return [replace(judgment, clears_on=days[i]) if days.get(i) else judgment for i, judgment in enumerate(judgments)]


def judge_criterion(criterion: Criterion, parsed: Parsed, case: Case) -> Judgment:
    wanted = criterion.section == Section.INCLUSION
    answer = evaluate(parsed.rule, case, wanted=wanted)
    if answer.holds == (not wanted) and not _is_read_enough(criterion, parsed, answer):
        answer = answer.doubted("words of the criterion that are not understood may change that")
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


def _is_read_enough(criterion: Criterion, parsed: Parsed, answer: Answer) -> bool:
    """One part decides "A or B" only if "or" was read rightly, and in a long sentence half read it often was not."""
    found = leaves(parsed.rule)
    unread = [leaf.text for leaf in found if isinstance(leaf, Unread)]
    unread += [q.text for leaf in found if isinstance(leaf, Has) for q in leaf.qualifiers if not q.understood]
    words = sum(len(text.split()) for text in unread)
    if answer.is_demographic:  # "In women over 50, ..." says to whom the rest applies
        return not words or len(criterion.wording.split()) <= _SHORT_SENTENCE
    longest_line = max(len(line.split()) for line in criterion.wording.splitlines())
    return words <= _FEW_WORDS or longest_line <= _SHORT_SENTENCE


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
