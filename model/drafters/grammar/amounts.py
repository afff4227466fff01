"""Numbers, signs and units as one amount. Each function rewrites the tokens that its pattern in `chunks` found."""

import re
from dataclasses import replace
from typing import cast

from model.chart import Comparator
from model.dates import Duration, TimeUnit
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, has, merged
from model.drafters.grammar.words import TIME_UNITS
from model.plan.tree import LLN, ULN, Bound, Limits, Range

PERCENTILE = "percentile"  # a unit, which only a measurement of percentiles takes

OPPOSITE: dict[str, Comparator] = {"<": ">=", "<=": ">", ">=": "<", ">": "<="}
_FLIPPED: dict[str, Comparator] = {"<": ">", "<=": ">=", ">=": "<=", ">": "<"}


def time_unit(token: Token) -> str:
    units = {bound.unit for bounds in token.limits for bound in bounds}
    return next(iter(units)) if units and units <= set(TIME_UNITS) else ""


def _amount(tokens: Tokens, limits: Limits, value: str = "") -> list[Token]:
    return [replace(merged(tokens, Role.AMOUNT), limits=limits, value=value)]


def quantity(tokens: Tokens) -> Tokens:
    """ "2.5 x ULN", "18 years old": a number, as a range that holds only itself."""
    number = next((token for token in tokens if token.role == Role.NUMBER), replace(tokens[0], number=1, value=""))
    unit = next((token.value for token in tokens if token.role in (Role.UNIT, Role.TIME, Role.LIMIT)), "")
    unit = unit or (ULN if has(tokens, Role.ANSWER) else "")
    count, unit = (number.number / 24, "day") if unit == "hour" else (number.number, unit)
    low = Bound(">=", count, unit, partial=number.value[:1] not in ("", "A"))
    high = Bound("<=", count, unit, partial=number.value[:1] in ("A", "B"))
    sign = [replace(token, start=tokens[0].start) for token in tokens if token.role == Role.COMPARE]  # "2 times above"
    return [*sign, *_amount(tokens, ((low, high),), "age" if has(tokens, Role.OLD) else "")]


def multiple(tokens: Tokens) -> Tokens | None:
    """ "3 times normal"."""
    is_multiple = has(tokens, Role.TIMES) or tokens[0].text.lower() == "twice"
    return quantity(tokens) if is_multiple and tokens[-1].value == "normal" else None


def last_one(tokens: Tokens) -> Tokens:
    """ "In the past year"."""
    return [tokens[0], *quantity(tokens[1:])]


def is_exact(bounds: Range) -> bool:
    return len(bounds) == 2 and (bounds[0].number, bounds[0].unit) == (bounds[1].number, bounds[1].unit)


def compared(tokens: Tokens) -> Tokens | None:
    cue = next(token for token in tokens if token.role in (Role.COMPARE, Role.ONWARD))
    amount = next(token for token in tokens if token.role == Role.AMOUNT)
    bounds = amount.limits[0]
    comparator = cast(Comparator, cue.value)
    if len(bounds) == 1:
        return _amount(tokens, amount.limits, amount.value) if bounds[0].comparator[0] == comparator[0] else None
    bound = bounds[0] if comparator in (">=", "<") else bounds[1]
    is_age = has(tokens, Role.AGE, Role.OLD) or re.search(r"older|younger|\bage", cue.text.lower())
    if amount.value == "pair":
        return _amount(tokens, tuple((replace(r[0], comparator=comparator),) for r in amount.limits), "pair")
    return _amount(tokens, ((replace(bound, comparator=comparator),),), "age" if is_age else amount.value)


def _combined(tokens: Tokens, limits: Limits) -> Tokens:
    """In "18 to 65 years" the first number takes the unit of the last."""
    unit = next((bound.unit for bounds in limits[::-1] for bound in bounds[::-1] if bound.unit), "")
    limits = tuple(tuple(replace(bound, unit=bound.unit or unit) for bound in bounds) for bounds in limits)
    return _amount(tokens, limits, "age" if any(t.value == "age" or t.role == Role.AGE for t in tokens) else "")


def span(tokens: Tokens) -> Tokens | None:
    first, last = (token for token in tokens if token.role == Role.AMOUNT)
    if any(t.role == Role.PREPOSITION and t.text.lower() not in ("to", "from", "of") for t in tokens):
        return None
    low, high = first.limits[0][0], last.limits[0][-1]
    if low.comparator[0] != ">" or high.comparator[0] != "<" or "pair" in (first.value, last.value):
        return None
    if low.number > high.number and low.unit in ("", high.unit):  # "between -1 and -2.5"
        low, high = replace(low, number=high.number), replace(high, number=low.number)
    return _combined(tokens, ((low, high),))


def pair(tokens: Tokens) -> Tokens | None:
    """ "160/100" is a blood pressure, as one range for each number. "3/4" is two grades, and "20/200" is not read."""
    systolic, diastolic = tokens[0].limits[0], tokens[-1].limits[0]
    if systolic[0].number > diastolic[0].number >= 30:
        return _amount(tokens, (systolic, diastolic), "pair")
    return [merged(tokens, Role.WORD)] if diastolic[0].number > 5 and not systolic[0].unit else None


def several(tokens: Tokens) -> Tokens | None:
    """ "0, 1 or 2", "≥ 18 and ≤ 65", "< 18 or > 65"."""
    amounts = [token for token in tokens if token.role == Role.AMOUNT]
    ranges = [bounds for amount in amounts for bounds in amount.limits]
    if any(amount.value == "pair" for amount in amounts):
        return None
    if (
        len(ranges) == 2 and has(tokens, Role.AND) and not has(tokens, Role.GRADE) and all(map(is_exact, ranges))
    ):  # its "between" is further back
        return _combined(tokens, ((ranges[0][0], ranges[1][1]),)) if ranges[0][0].number < ranges[1][1].number else None
    if all(len(bounds) == 2 for bounds in ranges):
        return _combined(tokens, tuple(ranges))
    if len(ranges) != 2 or any(len(bounds) != 1 for bounds in ranges):
        return None
    below, above = sorted((bounds[0] for bounds in ranges), key=lambda bound: bound.comparator)
    if below.comparator[0] == above.comparator[0]:
        return None
    timed = below.unit in TIME_UNITS and above.unit in TIME_UNITS
    is_inside = length(above).days <= length(below).days if timed else above.number <= below.number
    return _combined(tokens, ((above, below),) if is_inside else ((below,), (above,)))


def around(tokens: Tokens) -> Tokens | None:
    """ "25 < BMI < 45"."""
    first, cue, subject, last = tokens
    if not is_exact(first.limits[0]) or len(last.limits[0]) != 1:
        return None
    low = replace(first.limits[0][0], comparator=_FLIPPED[cue.value])
    return [subject, *_combined([last], ((low, last.limits[0][0]),))]


def compared_across(tokens: Tokens) -> Tokens | None:
    """ "A minimum weight of 50 kg"."""
    amount = compared([tokens[0], tokens[-1]]) if len(tokens[-1].limits[0]) == 2 else None
    return amount and [tokens[1], replace(tokens[-1], limits=amount[0].limits)]


def length(bound: Bound) -> Duration:
    return Duration(bound.number, cast(TimeUnit, bound.unit))


def beyond_normal(tokens: Tokens) -> Tokens | None:
    """ "Above normal", "at least normal", "within the upper limit of normal"."""
    cue, limit = tokens[0], tokens[-1]
    if limit.role == Role.ANSWER and (limit.value != "normal" or cue.role == Role.WITHIN):
        return None
    if cue.role == Role.WITHIN:
        return _amount(tokens, ((Bound("<=" if limit.value == ULN else ">=", 1, limit.value),),))
    return _amount(tokens, ((Bound(cast(Comparator, cue.value), 1, ULN if cue.value in (">", "<=") else LLN),),))


def graded(tokens: Tokens) -> Tokens | None:
    """ "Above grade 1" is "grade above 1"."""
    amount = compared([tokens[0], tokens[-1]])
    return amount and [tokens[-2], replace(tokens[-1], limits=amount[0].limits, start=tokens[0].start)]


def inside(tokens: Tokens) -> Tokens | None:
    """ "Within 2 x ULN", "within 18 to 25 kg/m2"."""
    amount = tokens[-1]
    bounds = amount.limits[0]
    if bounds[-1].unit == ULN and is_exact(bounds):
        return _amount(tokens, (bounds[1:],))
    is_range = len(bounds) == 2 and not is_exact(bounds) and (amount.value == "age" or not time_unit(amount))
    return _amount(tokens, amount.limits, amount.value) if is_range else None


def age_groups(tokens: Tokens) -> Tokens:
    """ "Children and adults"."""
    ends = [token.value.split("-") for token in tokens if token.role == Role.AGE_GROUP]
    oldest = max(int(high) for _, high in ends) if all(high for _, high in ends) else ""
    return [replace(merged(tokens, Role.AGE_GROUP), value=f"{min(int(low) for low, _ in ends)}-{oldest}")]
