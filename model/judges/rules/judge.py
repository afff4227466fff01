"""A study's criteria against one chart: the verdicts, and the day on which those that rule out would pass."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from model.dates import Duration
from model.judges.rules.calendar import Calendar
from model.judges.rules.case import Case
from model.judges.rules.cohorts import is_for_others
from model.judges.rules.evaluate import evaluate
from model.judges.rules.likely import with_named
from model.judges.rules.prepared import Prepared, prepared
from model.judges.rules.wording import as_sentence
from model.plan.plan import PlannedRule
from model.screening import Basis, Judgment, Verdict

_VERDICTS = {True: Verdict.MET, False: Verdict.NOT_MET, None: Verdict.UNKNOWN}


def judge_criteria(rules: Sequence[PlannedRule], case: Case) -> list[Judgment]:
    study = [prepared(planned, case.vocabulary) for planned in rules]
    judgments = _judgments(study, case)
    days = {i: _clears_on(study[i], case) for i, judgment in enumerate(judgments) if judgment.rules_out}
    if days and all(days.values()):
        then = replace(case, calendar=Calendar(case.calendar.as_of, max(filter(None, days.values()))))
        if any(judgment.rules_out for judgment in _judgments(study, then)):
            return judgments  # by then something else rules the patient out, such as an upper age limit
    return [replace(judgment, clears_on=days[i]) if days.get(i) else judgment for i, judgment in enumerate(judgments)]


def _judgments(study: Sequence[Prepared], case: Case) -> list[Judgment]:
    alike = (case.chart.patient.sex, frozenset(gap.part for gap in case.chart.gaps), case.chart.kept_back)
    judgments = []
    for each in study:
        is_silent = not each.varies and case.records.is_silent(under=each.under, of=each.of)
        if is_silent and alike in each.if_silent:
            judgments.append(each.if_silent[alike])
            continue
        judgment = judge_one(each, case)
        if is_silent and not judgment.evidence:
            each.if_silent[alike] = judgment
        if judgment.rules_out and not each.criterion.is_limit:
            others = [demand for other in study if other is not each for demand in other.demands]
            judgment = _for_another_cohort(judgment) if is_for_others(each.demands, others, case) else judgment
        judgments.append(judgment)
    return judgments


def judge_one(each: Prepared, case: Case) -> Judgment:
    criterion, answer = each.criterion, evaluate(each.rule, case, wanted=each.wanted)
    verify = False
    if answer.holds == (not each.wanted):
        if not each.planned.may_rule_out(by_age_or_sex=answer.is_demographic):
            answer = answer.doubted(each.planned.sureness.doubt)
            answer = replace(answer, likely_verdict=None) if answer.is_demographic else answer
        elif case.opinion:
            checked = evaluate(each.rule, replace(case, is_deciding=True), wanted=each.wanted)
            verify = checked.holds is None
            answer = replace(checked, likely_verdict=answer.holds) if verify else checked
    elif answer.holds is None and not answer.evidence:
        answer = with_named(answer, each.named, case, wanted=each.wanted, denies=each.planned.denies)
    return Judgment(
        criterion.section,
        criterion.text,
        _VERDICTS[answer.holds],
        answer.basis,
        as_sentence(answer.reason),
        answer.evidence,
        for_person=each.for_person,
        likely_verdict=None
        if answer.holds is not None or answer.likely_verdict is None
        else _VERDICTS[answer.likely_verdict],
        thresholds=each.thresholds,
        verify=verify,
    )


def _for_another_cohort(judgment: Judgment) -> Judgment:
    why = "but another criterion asks for the opposite, so this one may be for another cohort."
    return replace(
        judgment, verdict=Verdict.UNKNOWN, basis=Basis.NONE, explanation=f"{judgment.explanation[:-1]}, {why}"
    )


def _clears_on(each: Prepared, case: Case) -> date | None:
    """Steps from one turn of a window or an age to the next, with the chart standing still."""
    washout = Duration(case.policy.washout_days, "day")
    calendar = Calendar(case.calendar.as_of, case.calendar.as_of)
    while judge_one(each, replace(case, calendar=calendar)).rules_out:
        if not calendar.turns:
            return None
        turn = min(calendar.turns)
        if not case.calendar.reached(washout.before(turn)):
            return None
        calendar = Calendar(case.calendar.as_of, turn)
    return calendar.today
