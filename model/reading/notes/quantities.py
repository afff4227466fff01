"""One result as it is written: "55-60%", "<0.01 ng/mL", "85k", "class III", "150/90", "4+3"."""

import re
from dataclasses import dataclass, replace
from enum import StrEnum

from model.chart import Comparator, Quantity
from model.reading.notes.finding import Span
from model.terminology.concept import Concept
from model.terminology.measurements import Measurement, measurement
from model.terminology.units import convert, read_unit
from model.terminology.vocabulary import Vocabulary

BLOOD_PRESSURE = "observation:blood pressure"
HEIGHT = "observation:height"
ROMAN = {"I": 1, "II": 2, "III": 3, "IV": 4, "V": 5, "VI": 6}

_FLAGS = re.IGNORECASE | re.ASCII
_GRADES = ROMAN | {"A": 1, "B": 2, "C": 3, "D": 4}
_COMPARATORS: dict[str, Comparator] = {
    **dict.fromkeys(["<", "less than", "lower than", "below", "under"], "<"),
    **dict.fromkeys(["<=", "≤", "at most"], "<="),
    **dict.fromkeys([">", "greater than", "more than", "higher than", "above", "over"], ">"),
    **dict.fromkeys([">=", "≥", "at least"], ">="),
}
_DIGITS = r"(?:\d{1,3}(?:,\d{3}){1,3}(?!\d)|\d{1,9})(?:\.\d{1,6})?|\.\d{1,6}"
_TO = r"\s?(?:-|–|to)\s?"
_NUMBER = re.compile(
    rf"(?:(?P<comparator>{'|'.join(sorted(_COMPARATORS, key=len, reverse=True))})\s?)?"
    rf"(?P<minus>[-−])?(?P<number>{_DIGITS})(?:%?{_TO}(?P<up_to>{_DIGITS}))?(?![.,]?\d)",
    _FLAGS,
)
_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMERALS = {word: n for n, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())} | {
    word: 10 * n for n, word in enumerate(_TENS.split(), 2)
}
# Only at the end of a phrase: in "creatinine two days ago" the word counts something else.
_SPELLED = re.compile(
    rf"({'|'.join(_NUMERALS)})(?:[\s-]({'|'.join(_UNITS.split()[1:10])}))?"
    r"(?:(?P<percent>\s?%|\sper\s?cent\b)|(?=[.,;)]|$|\s(?:out\sof|and\s(?!a\shalf)|today)))",
    _FLAGS,
)
_GRADE = re.compile(r"(?P<low>I[VI]?I?|VI?|[A-D])[a-cA-C]?(?:(?:\s?(?:-|–|to|/|or)\s?)(?P<high>I[VI]?I?|V|[B-D]))?\b")
_PRESSURE = re.compile(r"(\d{2,3})\s?(?:/|over)\s?(\d{2,3})(?![\d/])", _FLAGS)
_FEET = re.compile(
    r"([3-7])\s?(?:['’′]|ft\.?|feet|foot)\s?(?:(1[01]|\d)(?!\d)\s?(?:[\"”″]|''|in(?:ch(?:es)?)?\b)?)?", _FLAGS
)
_SUM = re.compile(r"([1-5])\s?\+\s?([1-5])(?!\d)")
_THOUSANDS = re.compile(r"(?:k|\sthousand)(?![\w/])", _FLAGS)
_NO_RESULT = re.compile(
    r"\s?(?:x|×|times)\s?(?:the\s)?(?:uln|upper|normal|a\b|daily|per)|[/:]\d|(?:st|nd|rd|th)\b"
    r"|.{0,20}\band\s\d.{0,30}\bresp(?:\.|ectively)",
    _FLAGS,
)
_OUT_OF = re.compile(r"/\d+(?![\d/])")
_NORMAL_RANGE = re.compile(
    rf"\s?[HL]?\s?[(\[](?:(?:ref(?:erence)?|the|normal|nl|range|is|[:.,\s]){{1,9}})?"
    rf"({_DIGITS}){_TO}({_DIGITS})[^()\d]{{0,12}}[)\]]",
    _FLAGS,
)
# A measurement that is another one when its number is of this kind: "FEV1 55%", "Child-Pugh 7".
_TWINS = {
    "observation:FEV1": "observation:FEV1 percent predicted",
    "observation:FVC": "observation:FVC percent predicted",
    "observation:Child-Pugh class": "observation:Child-Pugh score",
    "observation:Child-Pugh score": "observation:Child-Pugh class",
    "observation:absolute neutrophil count": "observation:neutrophil percentage",
    "observation:absolute lymphocyte count": "observation:lymphocyte percentage",
    "observation:absolute eosinophil count": "observation:eosinophil percentage",
}


class Standing(StrEnum):
    """What its own sentence makes of a value."""

    STANDS = "stands"
    REPLACED = "replaced"  # by a later value: "K 6.4, repeat 4.1"
    REPEATED = "repeated"  # it is that later value
    RIVAL = "rival"  # a second value that need not be later: "EF 35% by echo and 52% by MRI"
    SPOILED = "spoiled"  # "K 6.4 (hemolyzed)"


@dataclass(frozen=True, slots=True)
class Result:
    concept: Concept
    span: Span  # of the number or the answer
    quantity: Quantity | None = None
    answer: str = ""
    standing: Standing = Standing.STANDS


def read_quantity(text: str, start: int, concept: Concept, vocabulary: Vocabulary) -> list[Result]:
    """What is written at `start`, if it can be a result of this measurement. A blood pressure is two."""
    if concept.id == BLOOD_PRESSURE:
        return _pressures(text, start, vocabulary)
    if concept.id == HEIGHT and (feet := _FEET.match(text, start)):
        return [Result(concept, Span(*feet.span()), Quantity(12 * int(feet[1]) + int(feet[2] or 0), "[in_i]"))]
    if concept.id == "observation:Gleason score" and (patterns := _SUM.match(text, start)):
        return [Result(concept, Span(*patterns.span()), Quantity(int(patterns[1]) + int(patterns[2])))]
    for candidate in filter(None, (concept, vocabulary.get(_TWINS.get(concept.id, "")))):
        known = measurement(candidate)
        for read in (_grade, _number, _spelled):
            if known and (result := read(text, start, candidate, known)):
                return [result]
    return []


def _pressures(text: str, start: int, vocabulary: Vocabulary) -> list[Result]:
    match = _PRESSURE.match(text, start)
    if not match or not 300 >= int(match[1]) > int(match[2]):
        return []
    written = read_unit(text, match.end())
    unit, end = written if written and written[0] == "mm[Hg]" else ("", match.end())
    return [
        Result(vocabulary[f"observation:{name} blood pressure"], Span(start, end), Quantity(int(number), unit))
        for name, number in zip(("systolic", "diastolic"), match.groups(), strict=True)
    ]


def _grade(text: str, start: int, concept: Concept, known: Measurement) -> Result | None:
    match = _GRADE.match(text, start) if known.ordinal else None
    if not match or not known.is_plausible(low := _GRADES.get(match["low"], -1)):
        return None
    return Result(concept, Span(*match.span()), Quantity(low, up_to=_GRADES.get(match["high"])))


def _number(text: str, start: int, concept: Concept, known: Measurement) -> Result | None:
    match = _NUMBER.match(text, start)
    if not match:
        return None
    number, end = _float(match["number"]), match.end()
    if match["minus"] and known.plausible[0] < 0:  # elsewhere it is a dash: "Hgb-9.1"
        number = -number
    up_to = _float(match["up_to"]) if match["up_to"] else None
    if up_to is not None and up_to <= number:
        return None
    unit = ""
    if (out_of := _OUT_OF.match(text, end)) and not known.unit and float(out_of[0][1:]) == known.plausible[1]:
        end = out_of.end()  # "MMSE 24/30"
    elif _NO_RESULT.match(text, end):
        return None
    elif known.unit.startswith("10*3") and (thousands := _THOUSANDS.match(text, end)):
        unit, end = known.unit, thousands.end()
    elif written := read_unit(text, end + 2 * text.startswith(" |", end)):  # a table has it in the next cell
        if not known.unit and written[0] in ("1", "%"):  # "Karnofsky 80%"
            end = written[1]
        elif convert(concept, number, written[0], known.unit) is not None:
            unit, end = written
        elif text[end : written[1]].strip() not in ("L", "H"):  # a lab's flag, where all else is a dose or a time
            return None
    if not _is_plausible(concept, known, number, unit):
        return None
    quantity = Quantity(number, unit, _COMPARATORS.get((match["comparator"] or "").lower()), up_to)
    if limits := _NORMAL_RANGE.match(text, end):
        quantity, end = replace(quantity, lower_limit=_float(limits[1]), upper_limit=_float(limits[2])), limits.end()
    return Result(concept, Span(start, end), quantity)


def _spelled(text: str, start: int, concept: Concept, known: Measurement) -> Result | None:
    if not (match := _SPELLED.match(text, start)):
        return None
    number = sum(_NUMERALS[word.lower()] for word in match.group(1, 2) if word)
    result = _number(f"{number}{'%' if match['percent'] else ''}", 0, concept, known)
    return result and replace(result, span=Span(*match.span()))


def _is_plausible(concept: Concept, known: Measurement, number: float, unit: str) -> bool:
    """In the unit that is written, or else in any that writers leave out."""
    units = [unit] if unit else [known.unit, *(bare.unit for bare in known.bare_units if number >= bare.least)]
    usual = (convert(concept, number, each, known.unit) for each in units)
    return any(value is not None and known.is_plausible(value) for value in usual)


def _float(digits: str) -> float:
    return float(digits.replace(",", ""))
