"""Limits and windows in plain words, for explanations and for the rule language."""

from collections.abc import Callable

from model.plan.tree import LLN, ULN, Bound, Limits, Range, Window
from model.terminology.unit_words import unit_in_words

_COMPARISONS = {"<": "below", "<=": "at most", ">=": "at least", ">": "above"}
_UNITS = {ULN: "× the upper limit of normal", LLN: "× the lower limit of normal"}
WINDOWS = {"within": "within the last", "new": "begun within the last", "for": "for at least"}
TIME_UNITS = ("day", "week", "month", "year")


def number_in_words(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 10_000 else f"{number:.4g}"


def bound_unit_in_words(bound: Bound) -> str:
    if bound.unit in TIME_UNITS:
        return bound.unit if bound.number == 1 else f"{bound.unit}s"
    return _UNITS.get(bound.unit) or unit_in_words(bound.unit)


def window_in_words(window: Window | None) -> str:
    return f"{WINDOWS[window.relation]} {window.length}" if window else ""


def limits_in_words(
    limits: Limits,
    *,
    number: Callable[[float], str] = number_in_words,
    unit: Callable[[Bound], str] = bound_unit_in_words,
) -> str:
    def amount(bound: Bound, *, with_unit: bool = True) -> str:
        return " ".join(filter(None, [number(bound.number), "(in part)" * bound.partial, unit(bound) * with_unit]))

    def in_words(bounds: Range) -> str:
        if [bound.comparator for bound in bounds] == [">=", "<="]:
            low, high = bounds
            if (low.number, low.unit, low.partial) == (high.number, high.unit, high.partial):
                return amount(low)
            if low.number <= high.number if low.unit == high.unit else low.unit:
                return f"{amount(low, with_unit=low.unit != high.unit)} to {amount(high)}"
        return " and ".join(f"{_COMPARISONS[bound.comparator]} {amount(bound)}" for bound in bounds)

    return " or ".join(map(in_words, limits))
