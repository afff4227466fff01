"""A lab's row without its titles. The normal range may come first: "Hgb 12.0 - 16.0 g/dL 8.9 (L)"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from model.chart import Quantity
from model.reading.notes.quantities import Result, read_quantity
from model.reading.notes.times import TimeExpression
from model.terminology.concept import Concept
from model.terminology.units import read_unit
from model.terminology.vocabulary import Vocabulary

_FLAGS = re.IGNORECASE
_NUMBER = r"\d[\d,]{0,8}(?:\.\d{1,4})?|\.\d{1,4}"
_LIMITS = (
    rf"(?:(?P<low>{_NUMBER})\s?(?:%\s?)?(?:[-–]|to)\s?(?P<high>{_NUMBER})|[<>≤≥](?:\s?(?:or\s?)?=)?\s?(?:{_NUMBER}))"
)
_LABEL = (
    r"(?:(?:latest|ref(?:erence)?|rng|normal|nl|range|interval|units|expected|adult|[mf]|male|female)\b[\s:.&]{0,4})"
)
_LEAD = (
    r"(?:[\s|:,]|(?:level|lvl|count|serum|plasma|blood|total|random|auto|poc|ser|plas|calc|estimated)\b"
    r"|[a-z]{1,4}/[a-z]{1,2}\b){0,60}"
)
_BRACKETED = re.compile(rf"{_LEAD}[(\[](?P<label>{_LABEL}{{0,5}}){_LIMITS}(?P<rest>[^()\[\]]{{0,40}})[)\]]", _FLAGS)
_BARE = re.compile(rf"{_LEAD}(?P<label>{_LABEL}{{0,5}}){_LIMITS}(?![.,]?\d)", _FLAGS)
_TO_VALUE = re.compile(r"(?!(?<=\d):\d)(?:[\s|:=]|(?:your|results?|values?|was|is)\b){1,60}", _FLAGS)
_FLAG = re.compile(r"\s?(?:\(?(?-i:[HLA]{1,2})\b\)?|\(?(?:high|low)\b\)?|[*!↑↓])?", _FLAGS)
_ENDS_VALUE = re.compile(r"\s{0,3}(?:$|[|,;.(\[\t*]|\s\s|[<>\d]|(?:on|today|final)\b|(?-i:[A-Z]))", _FLAGS)
_NEXT_IN_SERIES = re.compile(rf"{_FLAG.pattern}(?:[\s|]|--|>(?=\s)){{1,40}}(?=[1-9]|0\.)", _FLAGS)
_NORMAL_ANSWER = re.compile(
    rf"{_LEAD}\(?{_LABEL}{{1,5}}(?<!normal\s)(?:negative|neg|non-?reactive|not\sdetected)\)?(?=[\s:|]+[a-z])", _FLAGS
)
_NO_VALUE = re.compile(r"[\s|:]+(?:pending|in process|cancell?ed|see\b|not done|tnp|qns|--|hemoly[sz]ed)", _FLAGS)


def after_range(
    sentence: str, start: int, concept: Concept, times: Sequence[TimeExpression], vocabulary: Vocabulary
) -> list[Result] | None:
    """None if no normal range stands at `start`. "EF 55-60%" is a result, since no other value follows it."""
    match = _BRACKETED.match(sentence, start) or _BARE.match(sentence, start)
    if not match:
        return None
    is_bracketed = match.re is _BRACKETED
    written = read_unit(sentence, match.start("rest") if is_bracketed else match.end())
    unit, end = written[0] if written else "", written[1] if written and not is_bracketed else match.end()
    results = []
    while gap := _TO_VALUE.match(sentence, end):  # a row may hold the results of several days
        found = read_quantity(sentence, gap.end(), concept, vocabulary)
        if len(found) != 1 or not found[0].quantity or not _is_value(sentence, found[0], times):
            break
        if not is_bracketed and not match["label"] and (found[0].quantity.up_to or found[0].quantity.comparator):
            break  # "eGFR >60  >59": the range may as well be the second
        results.append(replace(found[0], quantity=_with_limits(found[0].quantity, unit, match)))
        flag = _FLAG.match(sentence, found[0].span.end)
        end = flag.end() if flag and flag[0].strip() else found[0].span.end
    is_labelled = bool(re.search("ref|range", match["label"], _FLAGS))
    return results if results or is_labelled or _NO_VALUE.match(sentence, end) else None


def in_series(sentence: str, first: Result, times: Sequence[TimeExpression], vocabulary: Vocabulary) -> list[Result]:
    """The values that follow in a row such as "WBC 14.1* 11.0 8.2". Without titles, none is known to be the latest."""
    results = [first]
    while gap := _NEXT_IN_SERIES.match(sentence, results[-1].span.end):
        found = read_quantity(sentence, gap.end(), first.concept, vocabulary)
        if (
            len(found) != 1
            or not found[0].quantity
            or found[0].quantity.up_to
            or not _is_value(sentence, found[0], times)
        ):
            break
        results += found
    return results[1:]


def after_normal_answer(sentence: str, start: int) -> int:
    """Where the result begins in "HBsAg  Ref range: Negative  Positive"."""
    match = _NORMAL_ANSWER.match(sentence, start)
    return match.end() if match else start


def _is_value(sentence: str, result: Result, times: Sequence[TimeExpression]) -> bool:
    is_date = any(time.span.start <= result.span.start < time.span.end for time in times)
    return not is_date and bool(_ENDS_VALUE.match(sentence, result.span.end))


def _with_limits(quantity: Quantity, unit: str, limits: re.Match[str]) -> Quantity:
    if quantity.unit and unit and quantity.unit != unit:
        return quantity
    low, high = (float(each.replace(",", "")) if each else None for each in limits.group("low", "high"))
    return replace(quantity, unit=quantity.unit or unit, lower_limit=low, upper_limit=high)
