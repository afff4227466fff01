"""A coded result in words, and the diagnosis that it shows or denies."""

import re

from model.chart import Fact
from model.judges.rules.record import Record, Stance
from model.reading.caches import once_a_text
from model.reading.notes.finding import Denial
from model.terminology.concept import Concept

_NOT_KNOWN = "not known"
_UNSURE = "unsure"
# The first that fits wins.
_ANSWERS = {
    _UNSURE: re.compile(r"current status unknown|indeterminate|equivocal|inconclusive|presumptive|false.positive"),
    _NOT_KNOWN: re.compile(
        r"unknown|(never|not) (assessed|asked|done|tested|performed|applicable)|declined|refused|pending|cancel"
    ),
    "former": re.compile(r"\b(former|ex|quit in|has quit|stopped smoking|past smoker|previous smoker)\b|^quit\b"),
    "negative": re.compile(
        r"\b(negative|neg|(not|none) detected|(non|not).?reactive|absent|not present|undetect(able|ed)|wild.?type|never"
        r"|non.?(smoker|user)|not (a )?current(ly)?|does not smoke)\b"
    ),
    "positive": re.compile(
        r"\b(positive|pos|detected|reactive|present|current|smokes|(heavy|light|daily|occasional)( \w+)? smoker)\b"
        r"|^(smoker|every day|some days?)\b"
    ),
}
_BY_SNOMED = {
    "positive": "10828004 260373001 11214006 52101004 77176002 449868002 428041000124106 428061000124105"
    " 428071000124103 65568007 230059006 230060001 230062009 230063004",
    "negative": "260385009 260415000 131194007 2667000 266919005 8392000",
    "former": "8517006 160617001",
    _NOT_KNOWN: "266927001 261665006",
}
_BY_CODE = {code: answer for answer, codes in _BY_SNOMED.items() for code in codes.split()}
_STANCES = {"positive": Stance.AFFIRMED, "former": Stance.AFFIRMED, "negative": Stance.DENIED}
_CLEARS = re.compile(rf"{_NOT_KNOWN}|no\b|none|normal|<|see |comment|passive")


def answer_of(fact: Fact) -> str:
    if not fact.answer:
        return ""
    words = fact.answer.lower()
    coded = (_BY_CODE[each.code] for each in fact.answer_codings if each.code in _BY_CODE)
    return _said(words) or next(coded, words)


@once_a_text
def _said(words: str) -> str:
    return next((name for name, pattern in _ANSWERS.items() if pattern.search(words)), "")


def shown_by(tests: list[Record], diagnosis: Concept, *, may_lack_latest: bool) -> list[Record]:
    """A positive test is a record of what it shows, and a negative one denies it. An unclear one is a doubt."""
    answered = [test for test in tests if test.answer and test.stance in (Stance.AFFIRMED, Stance.DOUBTED)]
    sure = [test for test in answered if test.stance == Stance.AFFIRMED and test.answer in _STANCES]
    latest = max((test.day for test in sure), default=None)
    unsure = [
        Record(diagnosis, Stance.DOUBTED, test.evidence, "", test.written, last=test.last, doubt=test.doubt)
        for test in answered
        if not (test.from_note or test.quantity or test.answer == "negative" or _CLEARS.match(test.answer))
        and test not in sure
        and (latest is None or test.day > latest)
    ]
    return unsure + [
        Record(
            diagnosis,
            _STANCES[test.answer],
            test.evidence,
            "",
            test.written,
            last=None if test.answer == "former" else test.last,  # it is the day of the asking, and not of the quitting
            over=test.answer == "former" or test.day != latest,
            denial=Denial.NOW,
            doubt="may not be the latest result" if may_lack_latest else "",
        )
        for test in sure
    ]
