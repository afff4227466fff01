"""An observation's value, and the normal range that holds for this patient."""

import math
import re

from fhir_adapters.resources.elements import Amount, Concept, Element, Range, Ratio
from fhir_adapters.resources.problems import Unreadable
from fhir_adapters.resources.times import at_age
from model.chart import Comparator, Patient, Quantity
from model.dates import When

_NUMBER = r"-?(?:[1-9]\d{0,2}(?:,\d{3})+(?:\.\d+)?|\d+(?:\.\d+)?|\.\d+)"
_WRITTEN = re.compile(
    rf"(?P<comparator>[<>]=?|[≤≥])? ?(?P<number>{_NUMBER})(?: ?(?:-|–|to) ?(?P<up_to>{_NUMBER}))?"
    r"(?: ?(?P<unit>(?:[%A-Za-zµμ]|/[A-Za-zµμ]|(?<= )10[*^])\S*(?: ?m2)?))?"
)
_COMPARATORS: dict[str, Comparator] = {"<": "<", "<=": "<=", "≤": "<=", ">": ">", ">=": ">=", "≥": ">="}
_NORMAL = {"normal", "normal range", "reference range"}
_SEX_TERMS = {"female": {"female", "f", "248152002"}, "male": {"male", "m", "248153007"}}
_NO_CONCEPT = Concept()

Limits = tuple[float | None, float | None]


class _ReferenceRange(Element, frozen=True):
    low: Amount = Amount()
    high: Amount = Amount()
    text: str = ""
    type: Concept | None = None
    applies_to: tuple[Concept, ...] = ()
    age: Range | None = None


class Result(Element, frozen=True):
    """An Observation, or one of its components."""

    code: Concept = Concept()
    value_quantity: Amount | None = None
    value_integer: int | None = None
    value_range: Range | None = None
    value_ratio: Ratio | None = None
    value_string: str = ""
    value_codeable_concept: Concept | None = None
    value_boolean: bool | None = None
    value_date_time: str = ""
    interpretation: tuple[Concept, ...] = ()
    reference_range: tuple[_ReferenceRange, ...] = ()


def read_answer(result: Result) -> str:
    if result.value_codeable_concept:
        return result.value_codeable_concept.label
    if result.value_boolean is not None:
        return "Yes" if result.value_boolean else "No"
    if result.value_ratio:
        over, under = result.value_ratio.numerator, result.value_ratio.denominator
        if over.value is not None and under.value is not None and not (over.units or under.units):
            return f"{over.comparator or ''}{over.value:g}:{under.value:g}"  # a titer
    return result.value_string.strip() or result.value_date_time[:10]


def read_quantity(result: Result, patient: Patient, when: When | None) -> Quantity | None:
    quantity = _measured(result)
    if quantity is None:
        return None
    if not math.isfinite(quantity.number):
        raise Unreadable("its value is not a number")
    if not result.reference_range:
        return quantity
    ranges = {_limits(each, quantity.unit, result) for each in result.reference_range if _applies(each, patient, when)}
    lower, upper = ranges.pop() if len(ranges) == 1 else (None, None)
    return Quantity(quantity.number, quantity.unit, quantity.comparator, quantity.up_to, lower, upper)


def _measured(result: Result) -> Quantity | None:
    if (amount := result.value_quantity) and amount.value is not None:
        return Quantity(amount.value, amount.units, amount.comparator)
    if result.value_integer is not None:
        return Quantity(float(result.value_integer))
    if result.value_range:
        low, high = result.value_range.low, result.value_range.high
        if low.value is not None:
            return Quantity(low.value, low.units or high.units, ">=" if high.value is None else None, high.value)
        return None if high.value is None else Quantity(high.value, high.units, "<=")
    if result.value_ratio:
        over, under = result.value_ratio.numerator, result.value_ratio.denominator
        if over.value is not None and under.value and over.units and under.units:
            return Quantity(over.value / under.value, f"{over.units}/{under.units}", over.comparator)
    return _written(result.value_string or (result.value_codeable_concept or _NO_CONCEPT).text)


def _written(text: str) -> Quantity | None:
    """A text that is nothing but a number: "7.2", "<0.01 ng/mL" or "55-60%", and not "2+" or "1:80"."""
    found = _WRITTEN.fullmatch(" ".join(text.split())) if 0 < len(text) < 60 else None
    if found is None:
        return None
    number, up_to = (float(each.replace(",", "")) if each else None for each in found.group("number", "up_to"))
    if number is None or (up_to is not None and up_to < number):
        return None
    return Quantity(number, found["unit"] or "", _COMPARATORS.get(found["comparator"]), up_to)


def _applies(normal: _ReferenceRange, patient: Patient, when: When | None) -> bool:
    if normal.type and not normal.type.terms & _NORMAL:
        return False
    if not all(group.terms & _SEX_TERMS.get(patient.sex or "", set()) for group in normal.applies_to):
        return False
    if normal.age is None:
        return True
    first, last = at_age(normal.age.low, patient.born), at_age(normal.age.high, patient.born)
    if when is None or not (first or last):
        return False
    return (not first or first.earliest <= when.earliest) and (not last or when.latest <= last.latest)


def _limits(normal: _ReferenceRange, unit: str, result: Result) -> Limits:
    """Its ends, provided that they are in the value's own unit."""
    same = {"", unit.lower(), (result.value_quantity or Amount()).unit.lower()}
    if normal.low.value is not None or normal.high.value is not None:
        agree = normal.low.units.lower() in same and normal.high.units.lower() in same
        return (normal.low.value, normal.high.value) if agree else (None, None)
    written = _written(normal.text)
    if written is None or written.unit.lower() not in same:
        return None, None
    if written.comparator:
        return (None, written.number) if written.comparator.startswith("<") else (written.number, None)
    return (None, None) if written.up_to is None else (written.number, written.up_to)
