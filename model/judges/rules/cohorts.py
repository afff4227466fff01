"""Criteria that nobody could meet together are for different cohorts, or one of them is a slip or was misread."""

from collections.abc import Iterator, Sequence
from itertools import product

from model.chart import Kind
from model.dates import Duration
from model.judges.rules.case import Case
from model.judges.rules.evaluate import evaluate
from model.judges.rules.sets import COMPARE
from model.plan import tree
from model.plan.tree import Age, Bound, Has, Leaf, Limits, Measured, Rule, SexIs, Tense

Demand = tuple[Leaf, bool]  # a leaf that must hold, or must not


def demands(rule: Rule, *, wanted: bool) -> Iterator[Demand]:
    """What every patient who passes the rule has to satisfy."""
    match rule:
        case tree.Not(part):
            yield from demands(part, wanted=not wanted)
        case tree.AllOf(parts) | tree.AnyOf(parts) if isinstance(rule, tree.AllOf) == wanted:
            for part in parts:
                yield from demands(part, wanted=wanted)
        case Age() | SexIs() | Measured() | Has():
            yield rule, wanted


def is_for_others(own: Sequence[Demand], others: Sequence[Demand], case: Case) -> bool:
    """Whether each demand that the patient fails clashes with another criterion's, which they do not fail."""

    def fails(demand: Demand) -> bool:
        return evaluate(demand[0], case, wanted=demand[1]).holds == (not demand[1])

    clashes = {demand: [other for other in others if _clash(demand, other)] for demand in own}
    failed = [demand for demand in own if fails(demand)] if any(clashes.values()) else []
    return bool(failed) and all(any(not fails(other) for other in clashes[demand]) for demand in failed)


def _clash(one: Demand, other: Demand) -> bool:
    match one, other:
        case (SexIs(sex), must), (SexIs(other_sex), other_must):
            return (sex == other_sex) != (must == other_must)
        case (Age(limits), must), (Age(other_limits), other_must):
            return _disjoint(_in_days(limits), must, _in_days(other_limits), other_must)
        case (Measured() as first, must), (Measured() as second, other_must):
            units = {bound.unit for each in (first, second) for bounds in each.limits for bound in bounds}
            is_alike = first.concept == second.concept and len(units - {""}) <= 1 and not (first.ever or second.ever)
            return is_alike and _disjoint(first.limits, must, second.limits, other_must)
        case (Has() as barred, False), (Has() as asked, True) if asked.concept.kind == Kind.DIAGNOSIS:
            is_outright = barred == Has(barred.concept, tense=barred.tense)
            covers = barred.tense == Tense.EVER or (asked.tense in (Tense.PLAIN, Tense.NOW) and not asked.window)
            return is_outright and covers and asked.concept == barred.concept and not asked.allergy
    return False


def _in_days(limits: Limits) -> Limits:
    return tuple(
        tuple(Bound(b.comparator, Duration(b.number, b.unit).days) for b in bounds)  # type: ignore[arg-type]
        for bounds in limits
    )


def _disjoint(one: Limits, must: bool, other: Limits, other_must: bool) -> bool:
    """Whether no number would pass both. It is enough to try each bound, and a number just to either side."""

    def within(number: float, limits: Limits) -> bool:
        return any(all(COMPARE[bound.comparator](number, bound.number) for bound in bounds) for bounds in limits)

    edges = {bound.number for bounds in (*one, *other) for bound in bounds}
    tried = (edge + step for edge, step in product(edges, (-1e-6, 0, 1e-6)))
    return not any(within(number, one) == must and within(number, other) == other_must for number in tried)
