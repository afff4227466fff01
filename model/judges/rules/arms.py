"""A study's criteria against one chart, an arm at a time, since one arm's criteria say nothing of another's."""

from dataclasses import replace

from model.judges.rules.case import Case
from model.judges.rules.judge import judge_criteria
from model.plan.plan import Plan
from model.screening import Judgment


def judge_plan(plan: Plan, case: Case) -> tuple[Judgment, ...]:
    if not plan.arms:
        return tuple(judge_criteria(plan.rules, case))
    judged: dict[int, Judgment] = {}
    for arm in plan.arms:
        own = {index: each for index, each in enumerate(plan.rules) if not each.arms or arm.name in each.arms}
        for (index, each), judgment in zip(own.items(), judge_criteria(list(own.values()), case), strict=True):
            # Beside one arm's criteria a shared one may pass in time, or not be meant. The milder judgment stands.
            judged[index] = min(replace(judgment, arms=each.arms), judged.get(index, judgment), key=_harshness)
    # A criterion that names no arm of the plan is shown all the same.
    return tuple(judged.get(i) or replace(judge_criteria([r], case)[0], arms=r.arms) for i, r in enumerate(plan.rules))


def _harshness(judgment: Judgment) -> tuple[bool, bool]:
    return judgment.rules_out, not judgment.clears_on
