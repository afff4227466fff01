"""A value that its own sentence takes back: "K 6.4 (hemolyzed), repeat 4.1", "peaked at 2.9 and is back to 0.9"."""

import re
from collections.abc import Sequence
from dataclasses import replace

from model.reading.notes.quantities import BLOOD_PRESSURE, Result, Standing, read_quantity
from model.reading.notes.sentences import WALL
from model.reading.notes.times import TimeExpression
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_AGAIN = re.compile(
    r"\b(?:repeat(?:ed)?|re-?check(?:ed)?|re-?drawn?|re-?test(?:ed)?|re-?measured|retaken|manual(?:ly)?|correct(?:ed|s)"
    r"|correction|actually|amended|now|currently|today|then|later|subsequently|most\srecently|(?:at|by|on)\sdischarge"
    r"|(?:back|down|up|downtrend\w+|improv\w+|normaliz\w+|recover\w+|return\w+|settl\w+|resolv\w+|fell|rose|dropp\w+"
    r"|declin\w+|decreas\w+|increas\w+|worsen\w+|trend\w+|fall(?:en|ing)|ris(?:en|ing))(?=\s(?:to|at)\b))\b"
    r"(?:[\s:,=]|(?:a|at|back|baseline|came|down|draw|her|his|in|is|it|lab|level|of|on|plasma|reading|result|sample"
    r"|showed|specimen|the|this|morning|to|today|up|value|was|were|whole\sblood|for\salbumin|for\sglucose)\b){1,16}",
    re.IGNORECASE,
)
_SPOILED = re.compile(
    r"(?<!not\s)(?<!non-)(?<!no\s)\b(?:ha?emoly[sz](?:ed|is)|spurious|erroneous|(?:lab|in)\serror"
    r"|artifact\w*|clotted|clump\w+"
    r"|contaminat\w+|diluted|mislabell?ed|falsely|wrong\s(?:patient|cuff))",
    re.IGNORECASE,
)
_ENDS_VALUE = re.compile(r"\s?(?:$|[^\w\s/:]|(?:today|this|on|at|by|in|and|after|with|which|now|so|but)\b)", re.I)
_OTHER_SUBJECT = re.compile(r"\b(?:dose|rate|drip|gtt|oxygen|o2|pain|age|mg)\b(?!/)", re.IGNORECASE)
# A second value follows a small word or a verb. After any other word, a number is that word's.
_SECOND_VALUE = re.compile(
    r"(?:[,;(]\s?|\b(?:and|but|or|vs\.?|versus|yet|only|just|about|around|is|was|were|gave|gives?|get|got|shows?|showed"
    r"|reads?|runs?|ran|measured?|found|yielded|says?|said|(?:back|it)\sat|averag\w+|home|cuff|arm|tube|hand):?\s)(?=\d)(?!00)",
    re.IGNORECASE,
)
_NO_RIVAL = re.compile(
    r"\b(?:from|baseline|prior|previous(?:ly)?|earlier|last|goal|target|ref|reference|range|normal|limit|nadir|peak"
    r"|usual(?:ly)?|predicted|age|aged|she\sis|he\sis|pulse|sats?)\b|[(,]\s?was\b",
    re.IGNORECASE,
)
_ENDS_RIVAL = re.compile(
    r"\s?(?:$|[,.;)]|(?:after|at|by|in|on|once|per|sitting|standing|supine|using|when|with|manually)\b)", re.IGNORECASE
)
_REACH = 90  # characters from a value to the word that repeats it


def with_repeats(
    sentence: str, results: list[Result], limit: int, times: Sequence[TimeExpression], vocabulary: Vocabulary
) -> list[Result]:
    """Adds the later values of the same measurement, up to `limit`, where the next name stands."""
    while results and results[-1].quantity and (later := _later(sentence, results[-1], limit, times, vocabulary)):
        results = [*(replace(each, standing=Standing.REPLACED) for each in results), *later]
    if results and results[-1].quantity:
        end = min(limit, results[-1].span.end + _REACH // 2)
        if _SPOILED.search(sentence, results[-1].span.end, end) and results[-1].concept.id != "observation:haptoglobin":
            return [*results[:-1], replace(results[-1], standing=Standing.SPOILED)]
    return results


def with_rivals(
    sentence: str, results: list[Result], limit: int, times: Sequence[TimeExpression], vocabulary: Vocabulary
) -> list[Result]:
    """Adds a second value, whatever joins it to the first. The two then decide only if they agree."""
    if not results or not results[-1].quantity:
        return results
    first = results[-1]
    for second in _SECOND_VALUE.finditer(sentence, first.span.end, min(limit, first.span.end + _REACH)):
        between = sentence[first.span.end : second.end()]
        if _NO_RIVAL.search(between) or _OTHER_SUBJECT.search(between) or WALL.search(between):
            break
        found = read_quantity(sentence, second.end(), _as_written(first, vocabulary), vocabulary)
        if not found or any(time.span.start <= second.end() < time.span.end for time in times):
            continue
        quantity = found[-1].quantity
        is_alike = quantity and not quantity.up_to and quantity.unit in ("", first.quantity and first.quantity.unit)
        is_aside = second[0].startswith("(") and sentence.startswith(")", found[-1].span.end)
        if is_alike and not is_aside and _ENDS_RIVAL.match(sentence, found[-1].span.end):
            return [*results, *(replace(_in_unit_of(each, first), standing=Standing.RIVAL) for each in found)]
    return results


def _as_written(result: Result, vocabulary: Vocabulary) -> Concept:
    return vocabulary[BLOOD_PRESSURE] if result.concept.name == "diastolic blood pressure" else result.concept


def _later(
    sentence: str, result: Result, limit: int, times: Sequence[TimeExpression], vocabulary: Vocabulary
) -> list[Result]:
    concept, end = _as_written(result, vocabulary), result.span.end
    for again in _AGAIN.finditer(sentence, end, min(limit, end + _REACH)):
        start = again.end()
        is_date = any(time.span.start <= start < time.span.end for time in times)
        if is_date or _OTHER_SUBJECT.search(sentence, end, again.start()):
            continue
        found = read_quantity(sentence, start, concept, vocabulary)
        if found and found[-1].span.end <= limit and _ENDS_VALUE.match(sentence, found[-1].span.end):
            return [replace(_in_unit_of(each, result), standing=Standing.REPEATED) for each in found]
    return []


def _in_unit_of(later: Result, earlier: Result) -> Result:
    if not later.quantity or not earlier.quantity or later.quantity.unit:
        return later
    return replace(later, quantity=replace(later.quantity, unit=earlier.quantity.unit))
