"""Whether a number can be a living patient's result at all."""

import re
from functools import cache

from model.chart import Kind, Quantity
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows, values
from model.terminology.measurements import measurement
from model.terminology.units import convert

_STANDS_FOR_NONE = re.compile(r"9{4,}(?:\.0|\.9+)")  # what laboratory systems send where there is no number
_FEWEST_CELLS = 0.01  # thousands in a microliter. No analyzer counts fewer, so such a number has the wrong unit.


def is_impossible(test: Concept, quantity: Quantity, *, is_adult: bool, unit_implied: bool = False) -> bool:
    """With `unit_implied`, a number that has no unit must be impossible in each that writers leave out."""
    known = measurement(test)
    if known is None or quantity.comparator:
        return False
    if _STANDS_FOR_NONE.fullmatch(repr(float(quantity.number))):
        return True
    low, high = _ranges().get((test.id, is_adult), known.plausible)

    def is_outside(unit: str) -> bool:
        number = convert(test, quantity.number, unit, known.unit) if known.unit else quantity.number
        if number is None:
            return quantity.number < 0 <= low
        return not low <= number <= high or (
            known.unit == "10*3/uL" and unit != known.unit and 0 < number < _FEWEST_CELLS
        )

    is_bare = unit_implied and not quantity.unit
    return all(map(is_outside, (known.unit, *(each.unit for each in known.bare_units)) if is_bare else [quantity.unit]))


@cache
def _ranges() -> dict[tuple[str, bool], tuple[float, float]]:
    ranges = {}
    for row in read_rows("possible"):
        for is_adult, cell in ((False, row["anyone"]), (True, row["adult"] or row["anyone"])):
            low, high = map(float, values(cell))
            ranges[f"{Kind.OBSERVATION}:{row['name']}", is_adult] = low, high
    return ranges
