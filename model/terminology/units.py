"""Reading a unit, converting a result to another, and telling the unit of a number that was written without one."""

from model.terminology.concept import Concept
from model.terminology.measurements import Measurement, measurement
from model.terminology.unit_grammar import Unit, parse_unit, unit_in_text

_DIGITS = 12  # kept of a converted value, so that 1,500/mm³ equals 1.5 × 10⁹/L at a criterion's very limit


def read_unit(text: str, start: int) -> tuple[str, int] | None:
    """The UCUM spelling of the unit written at `start`, after any spaces, and where it ends."""
    found = unit_in_text(text, start)
    return (found[0].symbol, found[1]) if found else None


def convert(concept: Concept, number: float, unit: str, to_unit: str) -> float | None:
    """None where a unit is unknown, or the two do not measure the same thing for this analyte."""
    if unit == to_unit:
        return number
    known = measurement(concept)
    if known and known.unit and not (unit and to_unit):
        return None  # a missing unit is not the plain number that a fraction is
    source, target = parse_unit(unit), parse_unit(to_unit)
    if source is None or target is None:
        return None
    if source.dimension == target.dimension:
        return _rounded(_rescaled(number, source, target))
    if known and (into := _to_usual_unit(known, source)) and (out_of := _to_usual_unit(known, target)):
        return _rounded((number * into[0] + into[1] - out_of[1]) / out_of[0])
    return None


def implied_unit(concept: Concept, number: float) -> str | None:
    """The unit of a bare number, if only one is plausible: "platelets 100,000", but not "weight 90"."""
    known = measurement(concept)
    if known is None:
        return None
    readings = {known.unit: number} | {
        bare.unit: convert(concept, number, bare.unit, known.unit) for bare in known.bare_units if number >= bare.least
    }
    # A reading that cannot be converted, such as FEV1 in percent of predicted, is bounded by `least` alone.
    plausible = [unit for unit, usual in readings.items() if usual is None or known.is_plausible(usual)]
    return plausible[0] if len({readings[unit] for unit in plausible}) == 1 else None


def _to_usual_unit(known: Measurement, unit: Unit) -> tuple[float, float] | None:
    """The factor and offset that take a value in `unit` to the analyte's usual unit."""
    bridges = [(known.unit, 1.0, 0.0), *((each.unit, each.factor, each.offset) for each in known.conversions)]
    for spelling, factor, offset in bridges:
        bridge = parse_unit(spelling)
        if bridge and bridge.dimension == unit.dimension:
            return factor * unit.factor / bridge.factor, offset
    return None


def _rescaled(number: float, source: Unit, target: Unit) -> float:
    return (number * source.factor + source.offset - target.offset) / target.factor


def _rounded(number: float) -> float:
    return float(f"{number:.{_DIGITS}g}")
