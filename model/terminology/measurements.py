"""What is known of each lab, vital sign and score beyond its names: its unit, limits and conversions."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache

from model.chart import Kind
from model.terminology.concept import Concept
from model.terminology.datafiles import read_rows, values


@dataclass(frozen=True, slots=True)
class Conversion:
    """For one analyte, a value in `unit` is `value * factor + offset` in its usual unit."""

    unit: str
    factor: float
    offset: float


@dataclass(frozen=True, slots=True)
class BareUnit:
    """A unit that writers leave out, from this number up: "creatinine 180" is in µmol/L."""

    unit: str
    least: float


@dataclass(frozen=True, slots=True)
class Measurement:
    unit: str  # the usual US unit, in UCUM; "" for scores and ratios
    lower_limit: float | None  # of the usual adult normal range
    upper_limit: float | None
    plausible: tuple[float, float]  # a number outside is in another unit, or is no result at all
    qualitative: bool  # reported as positive or negative, perhaps with a number as well
    ordinal: bool  # written as a Roman numeral or a letter, with I and A standing for 1
    shows: str  # the id of the diagnosis that a positive result shows, or ""
    conversions: tuple[Conversion, ...]
    bare_units: tuple[BareUnit, ...]

    def is_plausible(self, number: float) -> bool:
        return self.plausible[0] <= number <= self.plausible[1]


def measurement(concept: Concept) -> Measurement | None:
    return _measurements().get(concept.id)


@cache
def _measurements() -> dict[str, Measurement]:
    return {f"{Kind.OBSERVATION}:{row['name']}": _measurement(row) for row in read_rows("measurements")}


def _measurement(row: Mapping[str, str]) -> Measurement:
    lower_limit, upper_limit = _range(row["normal"]) or (None, None)
    tags = values(row["tags"])
    return Measurement(
        unit=row["unit"],
        lower_limit=lower_limit,
        upper_limit=upper_limit,
        plausible=_range(row["plausible"]) or (-math.inf, math.inf),
        qualitative="qualitative" in tags,
        ordinal="ordinal" in tags,
        shows=row["shows"] and f"{Kind.DIAGNOSIS}:{row['shows']}",
        conversions=tuple(map(_conversion, values(row["conversions"]))),
        bare_units=tuple(map(_bare_unit, values(row["bare_units"]))),
    )


def _range(cell: str) -> tuple[float, float] | None:
    if not cell:
        return None
    low, high = values(cell)
    return float(low), float(high)


def _conversion(text: str) -> Conversion:
    unit, _, formula = text.partition("=")
    factor, _, offset = formula.partition("+")
    return Conversion(unit, float(factor), float(offset or 0))


def _bare_unit(text: str) -> BareUnit:
    unit, _, least = text.partition(">=")
    return BareUnit(unit, float(least or -math.inf))
