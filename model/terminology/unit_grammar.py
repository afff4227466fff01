"""Units as people and EHRs write them, built from the parts in units.tsv.

    unit = [power of ten] [part] {("/" | "per") part}

Parts never cancel, so mmol/mol is no percentage and U/L is no cell count. A general unit algebra equates those, and
would turn a value of the wrong kind into a number that looks right.
"""

import re
import unicodedata
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from model.terminology.datafiles import read_rows, values


@dataclass(frozen=True, slots=True)
class Unit:
    """A value in this unit is `value * factor + offset` in the base unit of its dimension."""

    symbol: str  # UCUM
    dimension: str
    factor: float
    offset: float = 0.0


NUMBER = Unit("1", "number", 1.0)

_SPACE = re.compile(r"[^\S\n]*")
_PER = re.compile(r" ?/ ?| ?per ", re.IGNORECASE)
# The registry flattens superscripts, so that 10⁹/L arrives as "x 109/L" or "x 10(9)/L".
_POWER_OF_TEN = re.compile(
    r"""(?P<times>[x×*]\ ?)? 10
        (?: (?:\ ?(?:\^|\*\*?)\ ?|e) (?P<marked>\d\d?) | \((?P<bracketed>\d\d?)\) | (?P<raised>[¹²³⁴⁵⁶⁷⁸⁹]{1,2})
          | (?(times)\ ?) (?P<flattened>[369]|12) (?(times)|(?=/)) | (?(times)00|(?!)) ) (?!\d)""",
    re.IGNORECASE | re.VERBOSE,
)
# What follows a number in a note, is spelled like a unit and is none: "Na 140 K 4.1", "BP 120/80 HR 72", "88 s/p".
_LOOK_ALIKE = re.compile(
    r"(?:[aA]|HR|MS|in(?= +\w)|(?:K|Mg|pH|(?i:platelets|lymphocytes))(?=[ :+=]*\d)|(?i:[cdfhs]/[a-z]))\b"
)
# UCUM's annotations and their plain-text cousins say what was counted, and change no size.
_ANNOTATION = re.compile(r"\{(?!1\.73)[^}]*\}| (?:of )?(?:creat\w*|pred\w*|FEU)$", re.IGNORECASE)
_OF_CREATININE = re.compile(r"(?:(?<=/g)|(?<=/mg)|(?<=/mmol))[ .·]cr(?:eat\w*)?\b(?![ :=<>≤≥]*\d)", re.IGNORECASE)


def unit_in_text(text: str, start: int) -> tuple[Unit, int] | None:
    """The unit written at `start`, after any spaces, and where it ends."""
    start = _skip_spaces(text, start)
    found = None if _LOOK_ALIKE.match(text, start) else _unit(text, start)
    return (found[0], said.end()) if found and (said := _OF_CREATININE.match(text, found[1])) else found


@lru_cache(maxsize=4096)
def parse_unit(spelling: str) -> Unit | None:
    """The unit that the whole of `spelling` names. Nothing, or an annotation alone, is a plain number."""
    text = " ".join(_ANNOTATION.sub("", spelling).split())
    if text in ("", NUMBER.symbol):
        return NUMBER
    found = _unit(text, 1 if text.startswith("1/") else 0)
    return found[0] if found and found[1] == len(text) else None


def _unit(text: str, start: int) -> tuple[Unit, int] | None:
    unit, end = _numerator(text, start) or (NUMBER, start)
    while (per := _PER.match(text, end)) and (found := _part(text, per.end())):
        part, end = found
        above = "" if unit == NUMBER else unit.symbol
        unit = Unit(f"{above}/{part.symbol}", f"{unit.dimension}/{part.dimension}", unit.factor / part.factor)
    return (unit, end) if end > start else None


def _numerator(text: str, start: int) -> tuple[Unit, int] | None:
    """A part, which a multiple may precede: "x 10^9 cells", "million IU"."""
    first = _power_of_ten(text, start) or _part(text, start)
    if first is None or first[0].dimension != NUMBER.dimension or first[0] == NUMBER:
        return first
    multiple, end = first
    second = _part(text, _skip_spaces(text, end + text.startswith(".", end)))
    if second is None or not (second[0] == NUMBER or _PER.match(text, second[1])):
        return first
    part, end = second
    if part == NUMBER:
        return multiple, end
    return replace(part, symbol=f"{multiple.symbol}.{part.symbol}", factor=multiple.factor * part.factor), end


def _power_of_ten(text: str, start: int) -> tuple[Unit, int] | None:
    match = _POWER_OF_TEN.match(text, start)
    if match is None:
        return None
    digits = match["marked"] or match["bracketed"] or match["raised"] or match["flattened"]
    exponent = int(unicodedata.normalize("NFKC", digits)) if digits else 3  # "x 1000"
    return replace(NUMBER, symbol=f"10*{exponent}", factor=10.0**exponent), match.end()


def _part(text: str, start: int) -> tuple[Unit, int] | None:
    pattern, units = _parts()
    match = pattern.match(text, start)
    return (units[match.lastindex - 1], match.end()) if match and match.lastindex else None


def _skip_spaces(text: str, start: int) -> int:
    spaces = _SPACE.match(text, start)
    return spaces.end() if spaces else start


@cache
def _parts() -> tuple[re.Pattern[str], list[Unit]]:
    """One pattern with a group for each spelling, the longest first, and the unit of each group."""
    spellings: list[tuple[str, bool, Unit]] = []
    for row in read_rows("units"):
        unit = Unit(row["symbol"], row["dimension"], float(row["factor"]), float(row["offset"] or 0))
        symbols = () if unit == NUMBER else (unit.symbol,)  # a "1" in a text is the next number
        spellings += [(spelling, False, unit) for spelling in (*symbols, *values(row["spellings"]))]
        spellings += [(spelling, True, unit) for spelling in values(row["cased_spellings"])]
    spellings.sort(key=lambda entry: (-len(entry[0]), not entry[1]))
    groups = "|".join(f"((?{'' if cased else 'i'}:{_pattern(spelling)}))" for spelling, cased, _ in spellings)
    return re.compile(rf"(?:{groups})(?:(?<!\w)|(?!\w))"), [unit for _, _, unit in spellings]


def _pattern(spelling: str) -> str:
    pattern = re.sub(r"^u(?=[a-zA-Z\\])", "[uµμ]", re.escape(spelling))
    for digit, raised in (("2", "²"), ("3", "³")):
        if pattern.endswith(f"m{digit}"):
            return pattern.removesuffix(digit) + rf"(?:(?:\^|\*\*)?{digit}|{raised}|\({digit}\))"
    return pattern
