"""Finds the results that belong to a measurement's name: after it, before it, or in words."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from model.chart import Kind
from model.reading.notes.finding import Span
from model.reading.notes.quantities import Result, read_quantity
from model.reading.notes.ranges import after_normal_answer, after_range, in_series
from model.reading.notes.times import TimeExpression
from model.terminology.concept import Concept, Mention
from model.terminology.measurements import measurement
from model.terminology.vocabulary import Vocabulary

_FLAGS = re.IGNORECASE | re.ASCII
_MOST_FILLERS = 14
# What may stand between a name and its result. Any other word means that the number belongs to something else.
_FILLER_WORDS = (
    "a about admission amplification are around arrival as at back baz bazett be been calculated calculation came "
    "checked class fridericia "
    "classification concentration count current drawn echo elevated estimated expression fc fish found "
    "functional grade had has high ihc in index is last level levels low measured measures mutation "
    "normal noted now of on peaked presentation preserved ratio reading remained remains result results returned "
    "scale score scored stable stage status still test testing the to total trended value very was "
    "were which"
)
# "Down to 80" gives a result, and "down 10" a change.
_CHANGES = (
    "declined decreased down dropped drops falls fell improved increased normalized recovered reduced rises rose up "
    "worsened"
)
_FILLER = re.compile(
    r"(?:\s\.){3,60}|\s+|[.…·_]{2,120}|[:=~|*!↑↓…()\[\]–—-]"
    r"|,(?=\s(?:which|currently|now|measured))|by\s[a-z]+|(?!previous|initial)[a-z]+ly\b"
    rf"|(?:{_FILLER_WORDS.replace(' ', '|')})\b"
    rf"|(?:{_CHANGES.replace(' ', '|')})(?=\s(?:to|at|from|below|above|[<>]))",
    _FLAGS,
)
_ALIAS = re.compile(r"\([A-Za-z][^()]{0,30}\)(?=\s?(?:[:=\d]|of\b|was\b|is\b))")
_FROM = re.compile(r"from\s", _FLAGS)
_LATER = re.compile(r"(?:\s[\w/]+){0,3}?\s?(?:-{1,2}>|→|=>|\bto\b)\s?", _FLAGS)
_ARROW = re.compile(r"\s?(?:-{1,2}>|→|=>)\s?")
_NEXT_VALUE = re.compile(r"[,;]?\s?(?:(?:and|but|then|it)\s){0,2}", _FLAGS)

_ANSWERS = {
    "negative": r"negative|neg|non-?reactive|not\s(?:positive|detected|amplified|mutated)|undetectable"
    r"|absent|wild[\s-]?type",
    "positive": r"positive|pos|reactive|detected|amplified|overexpress\w+|mutated|mutant|rearranged",
    "normal": r"normal|wnl|within\snormal\s(?:limits|range)|unremarkable|preserved|not\selevated",
    "high": r"high|elevated|raised|increased",
    "low": r"low|decreased|reduced|depressed",
    "abnormal": r"abnormal",
}
_WORDS = "|".join(f"(?P<{answer}>{words})" for answer, words in _ANSWERS.items())
_ANSWER = re.compile(rf"(?:{_WORDS})\b", _FLAGS)
_ANSWER_BEFORE = re.compile(rf"\b(?:{_WORDS})\s(?:for\s)?(?:serum\s|blood\s|urine\s)?$", _FLAGS)
_SMOKES = re.compile(r"[\s:|-]+(?:every|some)\s?days?\b", _FLAGS)
_SIGN = re.compile(r"\s?\(([+-])\)|([+−-])(?:ve\b|(?![\w>]))|\s([+])(?!\w)")
_MORE_NAMES = re.compile(r"\s?(?:/|,\s?(?:and\s)?|and\s)\s?", _FLAGS)
_NUMBER_BEFORE = re.compile(
    r"(?:(?P<ranked>class|grade|stage)\s|(?<![\w./-]))(?P<value>[\dIV][\dIV.–-]{0,6}[a-c]?(?P<percent>%)?)[\s-]$",
    _FLAGS,
)
_RESPECTIVELY = re.compile(r",?\s\(?resp(?:ectively|\.)", _FLAGS)
_FIRST_VALUE = re.compile(r"(?:\b(?:were|are|of|at|was|is)|:)\s(?=[<>]?\d)", _FLAGS)
_BETWEEN_VALUES = re.compile(r",?\sand\s|,\s", _FLAGS)
_SLASHED = re.compile(r":?\s(?:(?:of|are|were)\s)?(\d{1,5}(?:\.\d+)?)/(\d{1,5}(?:\.\d+)?)(?![\d/])", _FLAGS)
_FIRST_OF_PAIR = re.compile(r"(?<![\w/])[A-Za-z]{2,8}\s?/\s?[A-Za-z]{0,3}$")
_PAIR = re.compile(r"\d{1,5}(?:\.\d+)?\s?/\s?(?=\d+(?:\.\d+)?(?![\d/]))")
_NUMBER_AND_UNIT = re.compile(r"[<>]?[\d.,/]+(.*)", re.DOTALL)
_SCORE_BEFORE = re.compile(
    r"\bscor(?:ed?|es|ing)\s(?:of\s|was\s)?(?P<value>\d{1,3}(?:/\d{1,3})?)\son\s(?:the\s)?$", _FLAGS
)
# "A 30 pack-year history", "3 swollen joints"
_COUNTED = frozenset(
    f"observation:{name}" for name in ("cigarettes per day", "pack-years", "swollen joint count", "tender joint count")
)


def results_of(
    sentence: str, name: Span, concept: Concept, times: Sequence[TimeExpression], vocabulary: Vocabulary
) -> list[Result]:
    """Usually one. "HbA1c was 9.2% in 2019, now 6.8%" has two, each with its date."""
    if (ranged := after_range(sentence, name.end, concept, times, vocabulary)) is not None:
        return ranged
    if second := _second_of_pair(sentence, name, concept, times, vocabulary):
        return second
    before = _number_before(sentence, name, concept, vocabulary)
    if before and concept.id in _COUNTED:
        return before
    results = _numbers_after(sentence, name.end, concept, times, vocabulary)
    if results and sentence[name.end] == "-" and concept.name.endswith(sentence[name.end : results[0].span.end]):
        return []  # the number ends the name: "drug abuse screening test-10"
    if len(results) == 1 and results[0].quantity and not results[0].quantity.unit:
        results += in_series(sentence, results[0], times, vocabulary)
    return (
        results
        or before
        or _answer(sentence, Span(name.start, after_normal_answer(sentence, name.end)), concept, times)
    )


def shares_answer(sentence: str, name: Span, following: Span) -> bool:
    """Whether two names are listed together before one answer: "ER/PR positive", "AST and ALT are normal"."""
    return bool(_MORE_NAMES.fullmatch(sentence, name.end, following.start))


def respective_results(
    sentence: str, mentions: Sequence[Mention], vocabulary: Vocabulary
) -> dict[Mention, list[Result]]:
    """ "AST and ALT were 45 and 60 U/L, respectively": as many values as names, which share the last unit."""
    end = _RESPECTIVELY.search(sentence)
    verbs = list(_FIRST_VALUE.finditer(sentence, 0, end.start())) if end else []
    if not end or not verbs:
        return {}
    joiners = list(_BETWEEN_VALUES.finditer(sentence, verbs[-1].end(), end.start()))
    starts, ends = [verbs[-1].end(), *(j.end() for j in joiners)], [*(j.start() for j in joiners), end.start()]
    values = [Span(*edges) for edges in zip(starts, ends, strict=True)]
    written = [_NUMBER_AND_UNIT.fullmatch(value.of(sentence)) for value in values]
    tests = [(m, c) for m in mentions if m.end <= starts[0] for c in m.concepts if c.kind is Kind.OBSERVATION]
    named = list(dict(reversed(tests)).items())[::-1][-len(values) :]
    if len(named) != len(values) or len({concept for _, concept in named}) != len(values) or not all(written):
        return {}
    units = [match[1] for match in written if match]
    paired = {}
    for (mention, concept), value, unit in zip(named, values, units, strict=True):
        found = read_quantity(value.of(sentence) + ("" if unit else units[-1]), 0, concept, vocabulary)
        paired[mention] = [replace(result, span=value) for result in found]
    return paired


def slashed_results(sentence: str, mentions: Sequence[Mention], vocabulary: Vocabulary) -> dict[Mention, list[Result]]:
    """ "AST/ALT 88/140": two names and two values."""
    paired = {}
    for pair in pairwise(mentions):
        is_pair = sentence[pair[0].end : pair[1].start] == "/" and not sentence.endswith("/", 0, pair[0].start)
        if is_pair and (values := _SLASHED.match(sentence, pair[1].end)):
            for group, mention in enumerate(pair, 1):
                tests = (concept for concept in mention.concepts if concept.kind is Kind.OBSERVATION)
                found = (r for test in tests for r in read_quantity(values[group], 0, test, vocabulary))
                paired[mention] = [replace(result, span=Span(*values.span(group))) for result in found][:1]
    return paired


def _second_of_pair(
    sentence: str, name: Span, concept: Concept, times: Sequence[TimeExpression], vocabulary: Vocabulary
) -> list[Result]:
    """ "QT/QTc 400/452 ms": the first name need not be one that we know."""
    known = measurement(concept)
    if not known or not known.unit or not _FIRST_OF_PAIR.search(sentence, max(0, name.start - 12), name.start + 3):
        return []
    pair = next(filter(None, (_PAIR.match(sentence, start) for start in _positions(sentence, name.end, times))), None)
    return read_quantity(sentence, pair.end(), concept, vocabulary) if pair else []


def _positions(sentence: str, start: int, times: Sequence[TimeExpression]) -> list[int]:
    """Each place at which the result could begin."""
    positions = []
    for _ in range(2 * _MOST_FILLERS):
        dated = next((time.span for time in times if time.span.start == start and not time.leads), None)
        # Four digits are a year after "in", and may be a result anywhere else: "BNP 2010".
        if not dated or (dated.of(sentence).isdigit() and sentence[max(0, start - 3) : start].lower() != "in "):
            positions.append(start)
        filler = _ALIAS.match(sentence, start) or _FILLER.match(sentence, start)
        if not (dated or filler):
            break
        start = dated.end if dated else filler.end() if filler else start
    return positions


def _numbers_after(
    sentence: str, start: int, concept: Concept, times: Sequence[TimeExpression], vocabulary: Vocabulary
) -> list[Result]:
    def first(at: int) -> list[Result]:
        found = (read_quantity(sentence, each, concept, vocabulary) for each in _positions(sentence, at, times))
        return next(filter(None, found), [])

    results = first(start) or first(_after_earlier_value(sentence, _positions(sentence, start, times)))
    while results and (arrow := _ARROW.match(sentence, results[-1].span.end)) and (later := first(arrow.end())):
        results = later
    while results and (onward := _next_dated(sentence, results[-1].span.end, times)) and (more := first(onward)):
        results = results + more
    return results


def _after_earlier_value(sentence: str, positions: Sequence[int]) -> int:
    """In "rose from 1.1 to 2.3", where the later value begins."""
    if positions and (source := _FROM.match(sentence, positions[-1])):
        earlier = re.compile(r"(?:a baseline of\s|baseline\s)?[\d.,/%]+").match(sentence, source.end())
        if earlier and (later := _LATER.match(sentence, earlier.end())):
            return later.end()
    return len(sentence)


def _next_dated(sentence: str, end: int, times: Sequence[TimeExpression]) -> int | None:
    """Where another value of the same measurement may begin. Only a date nearby tells that it is one."""
    own = next((time.span for time in times if 0 < time.span.start - end <= len(" on ")), None)
    if own and sentence[end] not in ",;":
        end = own.end + sentence.startswith(")", own.end)
    joiner = _NEXT_VALUE.match(sentence, end)
    if not joiner or not joiner[0].strip():
        return None
    return joiner.end() if any(0 <= time.span.start - joiner.end() <= 32 for time in times) else None


def _number_before(sentence: str, name: Span, concept: Concept, vocabulary: Vocabulary) -> list[Result]:
    """ "Class III NYHA", "35% ejection fraction". A bare number is more often the result of the name before."""
    if scored := _SCORE_BEFORE.search(sentence, max(0, name.start - 30), name.start):
        return read_quantity(sentence[: scored.end("value")], scored.start("value"), concept, vocabulary)
    match = _NUMBER_BEFORE.search(sentence, max(0, name.start - 20), name.start)
    if not match or not (match["ranked"] or match["percent"] or concept.id in _COUNTED):
        return []
    known = measurement(concept)
    if not known or (match["percent"] and known.unit != "%") or (match["ranked"] and not known.ordinal):
        return []
    results = read_quantity(sentence[: match.end("value")], match.start("value"), concept, vocabulary)
    return [replace(result, span=Span(result.span.start, name.end)) for result in results]


def _answer(sentence: str, name: Span, concept: Concept, times: Sequence[TimeExpression]) -> list[Result]:
    known = measurement(concept)
    if known and known.qualitative and (sign := _SIGN.match(sentence, name.end)):
        return [Result(concept, Span(*sign.span()), answer="positive" if "+" in sign[0] else "negative")]
    if concept.name == "smoking status" and (smokes := _SMOKES.match(sentence, name.end)):
        return [Result(concept, Span(*smokes.span()), answer="positive")]
    after = (_ANSWER.match(sentence, start) for start in _positions(sentence, name.end, times))
    match = next(filter(None, after), None) or _ANSWER_BEFORE.search(sentence, max(0, name.start - 40), name.start)
    return [Result(concept, Span(*match.span()), answer=str(match.lastgroup))] if match else []
