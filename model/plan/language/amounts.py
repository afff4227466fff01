"""Numbers, units, limits and windows, printed exactly and read back."""

from dataclasses import replace
from decimal import Decimal
from functools import partial
from typing import Literal, cast

from model.chart import Comparator
from model.dates import Duration, TimeUnit
from model.drafters.grammar.words import TIME_UNITS, WINDOWS, bound_unit_in_words, limits_in_words
from model.plan.language.cursor import Cursor
from model.plan.tree import LLN, ULN, Bound, Limits, Range, Window
from model.terminology.concept import Concept
from model.terminology.measurements import measurement
from model.terminology.unit_grammar import NUMBER, unit_in_text
from model.terminology.unit_words import unit_in_words
from model.terminology.units import convert

_NUMBER = r"-?(?:\d{1,3}(?:,\d{3})+|\d{1,30}|(?=\.\d))(?:\.\d+)?(?![.,]?\d)()"
_COMPARATORS: dict[str, Comparator] = {
    "at most|<=|≤": "<=",
    "at least|>=|≥": ">=",
    "below|under|less than|<": "<",
    "above|over|more than|>": ">",
}
_OF_NORMAL = {
    ULN: r"(?:[×x]|times)?\s*(?:the upper limit of normal|ULN)",
    LLN: r"(?:[×x]|times)?\s*(?:the lower limit of normal|LLN)",
}
_TIME_UNIT = f"({'|'.join(TIME_UNITS)})s?"
_LONGEST_DURATION = 100_000


def exact_number(number: float) -> str:
    digits = Decimal(repr(float(number))).normalize()
    return f"{digits:,f}" if abs(number) >= 10_000 else f"{digits:f}"


def exact_limits(limits: Limits, concept: Concept | None) -> str:
    """Of a measurement, or with no concept, of an age."""
    return limits_in_words(limits, number=exact_number, unit=partial(exact_unit, concept))


def exact_unit(concept: Concept | None, bound: Bound) -> str:
    """A unit that would not read back as itself is quoted as it is held."""
    words = bound_unit_in_words(bound)
    cursor = Cursor(words, 0, len(words))
    is_same = (_unit(cursor, concept) or "") == bound.unit and cursor.is_done and _fits(concept, bound.unit)
    return words if is_same else f'"{bound.unit}"' if bound.unit else "with no unit"


def exact_window(window: Window | None) -> str:
    if not window:
        return ""
    count, unit = window.length.count, window.length.unit
    return f"{WINDOWS[window.relation]} {exact_number(count)} {unit}{'' if count == 1 else 's'}"


def read_number(cursor: Cursor) -> float:
    """A unit may follow with no space: "7%", "30mL/min"."""
    found = cursor.peek(_NUMBER + r"\w*")
    if not found:
        raise cursor.error("a number belongs here, such as 7.5 or 100,000.")
    digits = cursor.text[found.start() : found.start(1)]
    cursor.move_to(found.start(1))
    return float(digits.replace(",", ""))


def read_window(cursor: Cursor) -> Window | None:
    relation = next((name for name, words in WINDOWS.items() if cursor.take(words)), None)
    relation = relation or (cursor.take("within(?: the past)?|in the (?:last|past)") and "within")
    if not relation:
        return None
    start = replace(cursor)
    count = 1.0 if cursor.peek(_TIME_UNIT) else read_number(cursor)
    if not 0 <= count <= _LONGEST_DURATION:
        raise start.error(f"a length of time lies between 0 and {_LONGEST_DURATION:,}.")
    unit = cursor.expect(_TIME_UNIT, "give the time in days, weeks, months or years.")[1].lower()
    return Window(cast(Literal["within", "new", "for"], relation), Duration(count, cast(TimeUnit, unit)))


def read_limits(cursor: Cursor, concept: Concept | None) -> Limits:
    limits = [_range(cursor, concept)]
    while _goes_on(cursor, "or"):
        limits.append(_range(cursor, concept))
    return tuple(limits)


def read_amount(cursor: Cursor, comparator: Comparator, concept: Concept | None, *, unit: str | None = None) -> Bound:
    """`unit` stands in for one that is left out."""
    number, partial = read_number(cursor), bool(cursor.take(r"\(in part\)"))
    if quoted := cursor.take(r'"([^"]*)"|with no unit'):
        return Bound(comparator, number, quoted[1] or "", partial)
    start = replace(cursor)
    given = _unit(cursor, concept)
    if given is None and unit is not None:
        return Bound(comparator, number, unit, partial)
    if not _fits(concept, given or ""):
        known = concept and measurement(concept)
        usual = unit_in_words(known.unit) if known else "years"
        name = concept.name if concept else "age"
        raise start.error(f"give a unit of {name}, such as {usual}." if usual else f"{name} has no unit.")
    return Bound(comparator, number, given or "", partial)


def read_comparator(cursor: Cursor) -> Comparator | None:
    return next((comparator for words, comparator in _COMPARATORS.items() if cursor.take(words)), None)


def _range(cursor: Cursor, concept: Concept | None) -> Range:
    if comparator := read_comparator(cursor):
        bounds = [read_amount(cursor, comparator, concept)]
        while _goes_on(cursor, "and"):
            if not (comparator := read_comparator(cursor)):
                raise cursor.error("write above, below, at least or at most.")
            bounds.append(read_amount(cursor, comparator, concept))
        return tuple(bounds)
    cursor.take("=")
    if not cursor.peek(_NUMBER + r"\w*"):
        raise cursor.error("a limit belongs here, such as “above 7”, “at most 2” or “18 to 65”, with its unit.")
    ahead = replace(cursor)
    read_amount(ahead, ">=", concept, unit="")
    if not ahead.take("to"):
        only = read_amount(cursor, ">=", concept)
        return only, replace(only, comparator="<=")
    start, high = replace(cursor), read_amount(ahead, "<=", concept)
    low = read_amount(cursor, ">=", concept, unit=high.unit)
    if low.unit == high.unit and low.number > high.number:
        raise start.error("put the lower number first.")
    cursor.move_to(ahead.at)
    return low, high


def _goes_on(cursor: Cursor, word: str) -> bool:
    """Whether "and" or "or" leads to another limit, and not to another thing."""
    return bool(cursor.take(rf"{word} (?=-?\.?\d|=|{'|'.join(_COMPARATORS)})"))


def _unit(cursor: Cursor, concept: Concept | None) -> str | None:
    if concept is None:
        found = cursor.take(_TIME_UNIT)
        return found and found[1].lower()
    if limit := next((limit for limit, words in _OF_NORMAL.items() if cursor.take(words)), None):
        return limit
    unit = None if cursor.peek("to|or|and|at|in the|for") else unit_in_text(cursor.text[: cursor.end], cursor.at)
    if not unit or unit[0] == NUMBER:
        return None
    cursor.move_to(unit[1])
    return unit[0].symbol


def _fits(concept: Concept | None, unit: str) -> bool:
    """Whether any result could be compared with a limit in this unit."""
    if concept is None:
        return unit in TIME_UNITS
    known = measurement(concept)
    if known is None or unit in (ULN, LLN) or unit in (bare.unit for bare in known.bare_units):
        return True
    return not known.unit or convert(concept, 1, unit, known.unit) is not None
