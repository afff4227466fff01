"""Results whose measurement is not named, but is plain from their form: "80/40 mmHg", "38.4 °C", "stage IIIB"."""

import re
from collections.abc import Iterator, Sequence

from model.chart import Quantity
from model.reading.notes.finding import Span
from model.reading.notes.quantities import BLOOD_PRESSURE, HEIGHT, ROMAN, Result, read_quantity
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

# Each pattern ends where the number begins.
_FORMS = {
    BLOOD_PRESSURE: r"(?=\d{2,3}/\d{2,3}\s?mm\s?hg)",
    HEIGHT: r"(?=[3-7]['’′]\s?\d\d?[\"”″]|[\d.]{1,5}\s?(?:cm|m|inches)\stall)",
    "observation:temperature": r"(?=\d{2,3}(?:\.\d)?\s?[°º]\s?[cf]\b)|(?-i:T)\s?[:=]?\s(?=\d{2,3}\b)",
    "observation:heart rate": r"(?=\d{2,3}\s?(?:bpm|beats))|(?-i:P)\s?[:=]\s?(?=\d)",
    "observation:pain score": r"pain:?\s(?:(?:is|was|rated)\s){0,2}(?=\d\d?/10\b(?!/))|(?=\d\d?/10\spain)",
    "observation:gestational age": r"(?<!\+)(?<!\+\s)(?=\d\d?[\s-]weeks?['’]?\s(?:pregnant|(?:of\s)?gestation))",
}
_PATTERNS = {id: re.compile(rf"(?<![\w./-])(?:{form})", re.IGNORECASE | re.ASCII) for id, form in _FORMS.items()}
_WEEKS_AND_DAYS = re.compile(
    r"(?<![\w./-])([1-4]\d)(?:\s?\+\s?[0-6](?:/7)?\s?(?:weeks|wks?)|\s[0-6]/7\s(?:weeks|wks?)|w\s?[0-6]d)\b",
    re.IGNORECASE | re.ASCII,
)
_PACKS = {"half a": 0.5, "1/2": 0.5, "a": 1, "one": 1, "two": 2, "three": 3}
_SMOKED = re.compile(
    rf"(?<![\w./-])(?P<count>{'|'.join(_PACKS)}|\d{{1,2}}(?:\.\d)?)\s?"
    r"(?:ppd|(?:packs?|(?P<single>cigarettes?))(?:\sof\scigarettes)?(?:\s(?:a|per)\sday|/day|\sdaily))"
    r"(?:\s(?:for|x)\s?(?:the\s(?:past|last)\s|about\s)?(?P<years>\d\d?)\s?(?:years|yrs?|y)\b)?",
    re.IGNORECASE | re.ASCII,
)
_CIGARETTES_A_PACK = 20
_RANK = r"IV|I{1,3}|V|[0-5]"
_STAGE = re.compile(
    rf"\bstage\s?:?\s?({_RANK})(?:[a-c]\d?|s)?(?:\s?[-–/]\s?({_RANK})[a-c]?)?\b", re.IGNORECASE | re.ASCII
)
_NAME_NEXT = re.compile(r"\s(?!disease|at\b)[a-z]", re.IGNORECASE)
_ANY_AMOUNT = re.compile(r"\d|pack|ppd", re.IGNORECASE)
_STAGED = {"diagnosis:chronic kidney disease": "observation:CKD stage"}


def unnamed_results(sentence: str, vocabulary: Vocabulary) -> Iterator[Result]:
    if not _ANY_AMOUNT.search(sentence):
        return
    for id, pattern in _PATTERNS.items():
        for match in pattern.finditer(sentence):
            yield from read_quantity(sentence, match.end(), vocabulary[id], vocabulary)
    for match in _WEEKS_AND_DAYS.finditer(sentence):
        yield Result(vocabulary["observation:gestational age"], Span(*match.span()), Quantity(int(match[1]), "wk"))
    for match in _SMOKED.finditer(sentence):
        count = _PACKS.get(match["count"].lower()) or float(match["count"])
        packs = count / _CIGARETTES_A_PACK if match["single"] else count
        if match["years"]:
            span = Span(match.start("years"), match.end())
            yield Result(vocabulary["observation:pack-years"], span, Quantity(packs * int(match["years"])))
        if not match["single"]:
            daily = Quantity(packs * _CIGARETTES_A_PACK, "/d")
            yield Result(vocabulary["observation:cigarettes per day"], Span(*match.span("count")), daily)


def stages(
    sentence: str, diagnoses: Sequence[tuple[Span, Concept]], topic: str, vocabulary: Vocabulary
) -> Iterator[Result]:
    """A stage is that of the nearest diagnosis, or, in a sentence that names none, of the note's `topic`."""
    for match in _STAGE.finditer(sentence):
        nearest = min(diagnoses, key=lambda diagnosis: _distance(sentence, diagnosis[0], match), default=None)
        implied = "" if _NAME_NEXT.match(sentence, match.end()) else topic
        if scale := staging_of(nearest[1]) if nearest else implied:
            quantity = Quantity(_rank(match[1]), up_to=_rank(match[2]) if match[2] else None)
            yield Result(vocabulary[scale], Span(*match.span()), quantity)


def staging_of(diagnosis: Concept) -> str:
    """The id of the measurement that this disease is staged by, or ""."""
    return next((scale for id, scale in _STAGED.items() if id in diagnosis.ancestors), "")


def _rank(written: str) -> int:
    return ROMAN.get(written.upper()) or int(written)


def _distance(sentence: str, name: Span, stage: re.Match[str]) -> tuple[int, int]:
    between = sentence[min(name.end, stage.end()) : max(name.start, stage.start())]
    return len(re.findall(r"[,;]|\b(?:and|with)\b", between)), len(between)
