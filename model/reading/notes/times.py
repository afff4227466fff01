"""Dates as notes write them, absolute or relative to the note, each as an honest range of days."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from typing import cast

from model.dates import Duration, TimeUnit, When
from model.reading.notes.finding import Span
from model.reading.notes.tokens import words_of

_NO_TIME = Duration(0, "day")
_A_LIFETIME = Duration(100, "year")


@dataclass(frozen=True, slots=True)
class Ago:
    """Between `least` and `most` before the note."""

    least: Duration = _NO_TIME
    most: Duration = _NO_TIME

    def resolve(self, written: When) -> When:
        return When(self.most.before(written.earliest), self.least.before(written.latest))


@dataclass(frozen=True, slots=True)
class CalendarAgo:
    """ "Last month" and "this year" name a page of the calendar. "In March" names the latest March."""

    months: int = 0
    years: int | None = None
    month: int | None = None

    def resolve(self, written: When) -> When:
        return When(self._page(written.earliest).earliest, min(self._page(written.latest).latest, written.latest))

    def _page(self, today: date) -> When:
        if self.years is not None:
            return When.year(max(1, today.year - self.years))
        back = self.months if self.month is None else (today.month - self.month) % 12 or self.months
        day = Duration(back, "month").before(today)
        return When.month(day.year, day.month)


@dataclass(frozen=True, slots=True)
class ShortYear:
    """A date such as 3/4/19, read as if in the 2000s: it is of the century that puts it nearest before the note."""

    day: date
    is_whole_year: bool = False  # '19

    def resolve(self, written: When) -> When:
        centuries = (self.day.year - written.latest.year + 94) // 100  # a booking may be a few years ahead
        day = Duration(100 * centuries, "year").before(self.day)
        return When.year(day.year) if self.is_whole_year else When.day(day)


@dataclass(frozen=True, slots=True)
class AtAge:
    """In whole years. A note does not know the birth date, so the rules make a date of it."""

    least: int
    most: int

    def resolve(self, written: When) -> None:
        return None


Time = When | Ago | CalendarAgo | ShortYear | AtAge
TODAY = Ago()


@dataclass(frozen=True, slots=True)
class TimeExpression:
    span: Span
    time: Time | None  # None where the words place it in the past, but on no date: "at diagnosis"
    onset: bool = False  # "since 2015", "for 10 years"
    leads: bool = False  # it can only belong to what follows: "a 10-year history of"
    results_only: bool = False  # "now 6.8%" dates a result, but "now has cancer" dates no diagnosis


def resolve(time: Time | None, written: When | None) -> When | None:
    if time is None or isinstance(time, When):
        return time
    return time.resolve(written) if written else None


_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_NUMERALS = words_of("one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen")
_COUNTS: dict[str, tuple[float, float]] = {
    **{word: (number, number) for number, word in enumerate(_NUMERALS, 1)},
    **{
        word: (number, number) for word, number in {"a": 1, "an": 1, "eighteen": 18, "twenty": 20, "thirty": 30}.items()
    },
    "a couple of": (2, 3),
    "a few": (2, 5),
    "few": (2, 5),
    "several": (2, 9),
    "many": (5, 60),
}
_UNITS = {"h": "day", "d": "day", "w": "week", "m": "month", "y": "year"}

_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t(?:ember)?)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_YEAR = r"(?:19|2[0-2])\d\d"
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_COUNT = rf"\d{{1,3}}(?:\.\d)?|{'|'.join(sorted(_COUNTS, key=len, reverse=True))}"
_AMOUNT = (
    rf"(?P<count>{_COUNT})(?: ?(?:-|–|to|or) ?(?P<up_to>{_COUNT})|(?P<half> and a half))?[ -]?"
    r"(?P<unit>hours?|hrs?|days?|d|weeks?|wks?|months?|mos?|years?|yrs?|y|decades?)\b"
)
_ABOUT = r"(?:(?:about|approximately|around|roughly|nearly|almost|(?P<over>over|more than|at least)) |~ ?)?"
_NOT_AN_AMOUNT = r"(?![\w%/]|[.,]\d| ?(?:mg|mcg|g|ml|cc|units?|iu|u|kcal|cells|copies|ng|pg|hours|hrs)\b)"


def _compile(source: str) -> re.Pattern[str]:
    """A space stands for any white space, since lines are wrapped anywhere."""
    source = source.replace("[ -]", r"[\s-]").replace(" ?", r"\s?").replace(" ", r"\s{1,9}")
    return re.compile(rf"(?<![\w/.])(?:{source})(?![\w/])", re.IGNORECASE | re.ASCII)


_CALENDAR_DATES = tuple(
    map(
        _compile,
        (
            rf"(?P<year>{_YEAR})[-/](?P<month>\d\d?)[-/](?P<day>\d\d?)",
            rf"(?P<month>\d\d?)(?P<mark>[-/])(?P<day>\d\d?)(?P=mark)(?P<year>{_YEAR}|\d\d)",
            rf"(?P<year>{_YEAR})\.(?P<month>\d\d?)\.(?P<day>\d\d?)",
            rf"(?P<day>\d\d?)(?P<dot>\.)(?P<month>\d\d?)\.(?P<year>{_YEAR}|(?<=\d\d\.\d\d\.)\d\d)(?!\.\d)",
            rf"(?P<year>{_YEAR})(?P<month>0[1-9]|1[0-2])(?P<day>[0-2]\d|3[01])",
            rf"(?P<month>{_MONTH}) (?P<day>{_DAY}),? (?P<year>{_YEAR})",
            rf"(?P<day>{_DAY})\.?[ -](?:of )?(?P<month>{_MONTH}),?[ -](?P<year>{_YEAR})",
            rf"(?P<month>{_MONTH}),?[ -]?(?:of )?(?P<year>{_YEAR})",
            rf"(?P<month>\d\d?)/(?P<year>{_YEAR})",
            rf"(?P<month>0[1-9]|1[0-2])\.(?P<year>19[3-9]\d|20[0-4]\d){_NOT_AN_AMOUNT}",
            rf"(?P<year>{_YEAR})-(?P<month>[01]\d)",
            rf"(?P<year>{_YEAR}) ?(?:-|–|to) ?(?P<last_year>{_YEAR}){_NOT_AN_AMOUNT}",
            rf"(?P<year>19[3-9]\d|20\d\d|(?<=in\s){_YEAR}|(?<=since\s){_YEAR})(?!-\d\b){_NOT_AN_AMOUNT}",
        ),
    )
)
_AGO = _compile(rf"{_ABOUT}{_AMOUNT} (?:ago|back|prior to (?:admission|presentation|this visit))")
_BEFORE_THEN = _compile(rf"{_ABOUT}{_AMOUNT} (?:earlier|previously|(?:before|prior)(?= ?(?:[.,;)]|and\b|$)))")
_POSTOPERATIVE = _compile(
    r"(?:post-?op(?:erative)? day|POD) ?#?(?P<days>\d{1,2}),? (?:s/p|status post|after|from|following)"
)
_AFTER = _compile(rf"(?:is|now|been) {_ABOUT}{_AMOUNT} (?:post|since|s/p|status post|out from)")
_WITHIN = _compile(rf"(?:in|within|over|during) the (?:past|last) (?:{_AMOUNT}|(?P<one>week|month|year))")
_LASTING = _compile(rf"(?:for (?P<until_now>the (?:past|last) )?|x ?){_ABOUT}{_AMOUNT}(?![ -]old)")
# "Received chemotherapy for 6 months" does not say which six.
_PAST_TENSE = _compile(r"received|took|was|were|underwent|completed|(?<!has\s)(?<!have\s)(?:had|smoked|used)")
_HISTORY = _compile(rf"{_ABOUT}{_AMOUNT}['’]? (?:history|hx|h/o)(?: of)?")
_NAMED_MONTH = _compile(rf"(?P<which>in|since|last|this past) (?P<month>(?-i:(?=[A-Z])){_MONTH})(?! ?\d)")
_AT_AGE = _compile(
    r"(?:(?:at|(?P<since>since|from)) (?:the )?age (?:of )?|when s?he was (?:aged? )?)(?P<age>\d{1,3})"
    r"(?: ?(?:years?|yrs?|y/?o)(?: old)?)?(?! ?(?:hours?|days?|weeks?|wks?|months?|mos?|kg|lbs?|pounds)\b|[.,]\d|%)"
)
_TIMES_OF_LIFE = {
    **dict.fromkeys(["birth", "infancy", "a baby", "an infant"], AtAge(0, 1)),
    **dict.fromkeys(["childhood", "a child", "a kid"], AtAge(0, 17)),
    **dict.fromkeys(["adolescence", "a teenager", "a teen", "an adolescent"], AtAge(10, 19)),
}
_TIME_OF_LIFE = _compile(rf"(?:in|as|during|when s?he was|(?P<since>since)) (?P<stage>{'|'.join(_TIMES_OF_LIFE)})")
_DECADE_OF_LIFE = _compile(r"in (?:her|his) (?:early |mid[ -]|late )?(?P<age>[2-8]0)['’]?s")
_DECADE = _compile(r"in the (?:early |mid[ -]|late )?(?P<year>19[3-9]0|20[01]0)['’]?s")
_TWO_DIGIT_YEAR = _compile(r"(?<![\d'’])['’](?P<year>\d\d)(?![\"”″'’])")
_REMOTE = _compile(r"remote (?:history|hx|h/o)(?: of)?")
_VAGUELY_AGO = _compile(r"(?P<unit>decades|years|months) ago")
_UNDATED = _compile(r"in the past|(?:years|months) earlier|at diagnosis|at that time|at baseline")
_EARLIER = _compile("previously|initially")
_NAMED: dict[str, Time] = {
    **dict.fromkeys(["today", "today's", "today’s", "this morning", "this afternoon", "this visit", "tonight"], TODAY),
    "yesterday": Ago(Duration(1, "day"), Duration(1, "day")),
    **dict.fromkeys(["last night", "overnight"], Ago(most=Duration(1, "day"))),
    "this week": Ago(most=Duration(6, "day")),
    "last week": Ago(Duration(1, "day"), Duration(13, "day")),
    "this month": CalendarAgo(),
    "last month": CalendarAgo(months=1),
    "this year": CalendarAgo(years=0),
    "last year": CalendarAgo(years=1),
    **{
        f"last {season}": Ago(most=Duration(18, "month")) for season in ("spring", "summer", "fall", "autumn", "winter")
    },
}
_NAMED_TIME = _compile("|".join(sorted(_NAMED, key=len, reverse=True)))
_NOW = _compile("now|currently|current")
_PRESENTS = _compile(
    r"present(?:s|ing)(?: to (?:the )?\w+(?: \w+)?)? with|p/w|(?:^|is (?:being )?|now )admitted (?:for|with)"
)
_SINCE = re.compile(r"\bsince\s+(?:about\s+|early\s+|late\s+)?$", re.IGNORECASE)
# A quick look, which spares most sentences the patterns above.
_ANY_TIME = re.compile(
    r"\d|day|week|month|year|hour|night|morning|noon|visit|last|past|\bnow|current|present|admitted|p/w|child|since"
    rf"|previously|initially|decade|remote|infan|teen|adolesc|baby|kid\b|\bat\s|\bin\s{_MONTH}",
    re.IGNORECASE,
)


def find_times(sentence: str) -> list[TimeExpression]:
    """In order. Where two overlap, the more precise kind is kept."""
    if not _ANY_TIME.search(sentence):
        return []
    found = []
    taken: set[int] = set()
    for expression in _candidates(sentence):
        span = expression.span
        if taken.isdisjoint(range(span.start, span.end)):
            taken.update(range(span.start, span.end))
            since = _SINCE.search(sentence, max(0, span.start - 16), span.start)
            found.append(TimeExpression(span, expression.time, onset=True) if since else expression)
    return sorted(found, key=lambda expression: expression.span.start)


def _candidates(sentence: str) -> Iterator[TimeExpression]:
    def matches(pattern: re.Pattern[str]) -> Iterator[tuple[re.Match[str], Span]]:
        return ((match, Span(*match.span())) for match in pattern.finditer(sentence))

    for pattern in _CALENDAR_DATES:
        yield from (TimeExpression(span, _calendar_date(match)) for match, span in matches(pattern))
    yield from (TimeExpression(span, _ago(match)) for match, span in matches(_AGO))
    yield from (TimeExpression(span, _ago(match), onset=True, leads=True) for match, span in matches(_HISTORY))
    yield from (TimeExpression(span, _ago(match), leads=True) for match, span in matches(_AFTER))
    for match, span in matches(_BEFORE_THEN):  # counted from some point of the story, which may itself be long ago
        yield TimeExpression(span, Ago(_ago(match).least, _A_LIFETIME))
    for match, span in matches(_POSTOPERATIVE):
        days = Duration(int(match["days"]), "day")
        yield TimeExpression(span, Ago(days, days), leads=True)
    for match, span in matches(_LASTING):
        is_over = not match["until_now"] and _PAST_TENSE.search(sentence, 0, span.start)
        yield TimeExpression(span, None if is_over else _ago(match), onset=True)
    for match, span in matches(_WITHIN):
        yield TimeExpression(span, Ago(most=_duration(1, match["one"]) if match["one"] else _ago(match).most))
    for match, span in matches(_NAMED_MONTH):
        which = match["which"].lower()
        time = CalendarAgo(months=0 if which in ("in", "since") else 12, month=_month(match["month"]))
        yield TimeExpression(span, time, onset=which == "since")
    for match, span in matches(_NAMED_TIME):
        yield TimeExpression(span, _NAMED[" ".join(match[0].lower().split())], leads=match[0].endswith(("'s", "’s")))
    for match, span in matches(_AT_AGE):
        yield TimeExpression(span, AtAge(int(match["age"]), int(match["age"])), onset=bool(match["since"]))
    for match, span in matches(_TIME_OF_LIFE):
        yield TimeExpression(span, _TIMES_OF_LIFE[" ".join(match["stage"].lower().split())], onset=bool(match["since"]))
    for match, span in matches(_DECADE_OF_LIFE):
        yield TimeExpression(span, AtAge(int(match["age"]), int(match["age"]) + 9))
    for match, span in matches(_DECADE):
        yield TimeExpression(span, When(date(int(match["year"]), 1, 1), date(int(match["year"]) + 9, 12, 31)))
    for match, span in matches(_TWO_DIGIT_YEAR):
        yield TimeExpression(span, ShortYear(date(2000 + int(match["year"]), 1, 1), is_whole_year=True))
    for _, span in matches(_REMOTE):
        yield TimeExpression(span, Ago(Duration(1, "year"), _A_LIFETIME), leads=True)
    for match, span in matches(_VAGUELY_AGO):
        yield TimeExpression(span, Ago(_duration(1.5, "m" if match["unit"][0] in "mM" else "y"), _A_LIFETIME))
    yield from (TimeExpression(span, None) for _, span in matches(_UNDATED))
    yield from (TimeExpression(span, None, leads=True) for _, span in matches(_EARLIER))
    yield from (TimeExpression(span, TODAY, leads=True) for _, span in matches(_PRESENTS))
    yield from (TimeExpression(span, TODAY, results_only=True) for _, span in matches(_NOW))


def _calendar_date(match: re.Match[str]) -> Time | None:
    """Month first, as in the US, unless that cannot be. None for a date that does not exist.

    Full stops are used in both orders, so "03.04.2019" is the range from 4 March to 3 April.
    """
    parts = match.groupdict()
    year = int(parts["year"])
    if "month" not in parts:
        return When(date(year, 1, 1), date(max(year, int(parts.get("last_year", year))), 12, 31))
    month = _month(parts["month"])
    try:
        if "day" not in parts:
            return When.month(year, month)
        day = int(parts["day"].lower().rstrip("stndrh"))
        month, day = (day, month) if month > 12 else (month, day)
        if year < 100:
            return ShortYear(date(2000 + year, month, day))
        days = [date(year, month, day), *([date(year, day, month)] if "dot" in parts and day <= 12 else [])]
        return When(min(days), max(days))
    except ValueError:
        return None


def _month(written: str) -> int:
    return int(written) if written.isdigit() else _MONTHS.index(written[:3].lower()) + 1


def _ago(match: re.Match[str]) -> Ago:
    """People round: "three years ago" is anything from two and a half to three and a half."""
    low = _count(match["count"])[0] + 0.5 * bool(match["half"])
    high = max(low, _count(match["up_to"] or match["count"])[1])
    unit = match["unit"].lower()
    if unit.startswith("dec"):
        return Ago(_duration(10 * low - 3, "y"), _duration(10 * high + 10, "y"))
    if unit.startswith("h"):
        return Ago(Duration(low // 24, "day"), Duration(high // 24 + 1, "day"))
    if match.groupdict().get("over"):
        return Ago(_duration(low, unit), _duration(2 * high + 1, unit))
    slack = 0 if unit.startswith("d") or match.re is _WITHIN else 0.5
    return Ago(_duration(max(0, low - slack), unit), _duration(high + slack, unit))


def _count(written: str) -> tuple[float, float]:
    return (float(written),) * 2 if written[0].isdigit() else _COUNTS[" ".join(written.lower().split())]


def _duration(count: float, unit: str) -> Duration:
    return Duration(count, cast(TimeUnit, _UNITS[unit[0].lower()]))
