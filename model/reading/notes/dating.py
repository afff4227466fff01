"""Which of a sentence's dates belongs to which of its words."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from model.reading.notes.finding import Span
from model.reading.notes.sentences import WALL
from model.reading.notes.times import TODAY, TimeExpression
from model.reading.notes.tokens import word_set

# A date does not reach across these to what it follows: in "gout and MI in 2011" only the MI is dated.
_BOUNDARY = re.compile(
    r"[,;]|\b(?:and|but|who|which|then|after|before|prior to|until|s/p|status post|followed by|history of|h/o|when)\b"
    r"|(?<!ed\s)(?<!ing\s)\bwith\b",
    re.IGNORECASE,
)
_NEW_STATEMENT = re.compile(r";|\b(?:but|who|then|later|subsequently|since|history of|h/o|s/p|known)\b", re.IGNORECASE)
_REPORTS = re.compile(
    r"[\s)*\]]*(?::|(?:show|reveal|demonstrat|confirm|found|notable|significant|with\b))", re.IGNORECASE
)
_PURPOSE = re.compile(r"\s(?:for|because\sof|due\sto)\s(?!(?:her|his)\s)", re.IGNORECASE)
# "Admitted in 2009 for pneumonia" dates the pneumonia, and "seen in 2009 for her stroke" does not.
_CARE = re.compile(r"\b(?:admi(?:tted|ssion)|hospitali[sz]\w+|treated|operated|intubated)\b", re.IGNORECASE)
_CELL_BEFORE = re.compile(r"(?:^|[|\t]\s*|\s\s)$")
_CELL_AFTER = re.compile(r"(?:\s[\d:]{4,8}(?:\s?[AP]M)?)?(?:\s*(?:$|[|\t])|\s\s)")
_WORD = re.compile(r"[^\W\d_]+")
# Words that name nothing, so that a date beside them must belong to a neighbour: "stroke, diagnosed in 2011".
_FILLERS = word_set(
    "a about again an approximately around as at back began completed dated diagnosed discontinued done dx early "
    "earlier first for from had has he her his in is it last late mid most occurred of on onset patient performed "
    "placed pt quit recent recently resolved she since started stopped the until was were"
)


class Dating:
    def __init__(self, sentence: str, times: Sequence[TimeExpression]) -> None:
        self._sentence = sentence
        self._times = times
        self._edges = [0, *(match.end() for match in _BOUNDARY.finditer(sentence))] if self._times else []
        self._reaches = [self._reach(expression) for expression in self._times]

    def of(self, span: Span, *, is_result: bool = False) -> TimeExpression | None:
        """The date that reaches these words. One after them is preferred: "In 2019 ... a stroke in 2011"."""
        reaching = [
            expression
            for expression, reach in zip(self._times, self._reaches, strict=True)
            if reach.start < span.end and span.start < reach.end and (is_result or not expression.results_only)
        ]
        following = [each for each in reaching if each.span.start >= span.start and not each.leads]
        if reaching and reaching[0] is self._times[0] and not is_result and _is_cell(self._sentence, reaching[0].span):
            return reaching[0]
        if following:
            return following[0 if is_result else -1]  # "MI in 2011 and again in 2023"
        return reaching[-1] if reaching else None

    def _reach(self, expression: TimeExpression) -> Span:
        sentence, span = self._sentence, expression.span
        if expression is self._times[0] and _is_cell(sentence, span):
            return Span(0, len(sentence))
        part = bisect_right(self._edges, span.start) - 1
        start = self._edges[part]
        boundary = _BOUNDARY.search(sentence, span.end)
        end = boundary.start() if boundary else len(sentence)
        statement = _NEW_STATEMENT.search(sentence, span.end)
        onward = statement.start() if statement else len(sentence)
        if expression.leads:
            return Span(span.start, onward if expression.time == TODAY else end)
        if self._names_something(start, span.start):
            if _REPORTS.match(sentence, span.end) and not expression.onset:  # "echo in 2019 showed EF 35%"
                return Span(start, onward)
            if _PURPOSE.match(sentence, span.end) and _CARE.search(sentence, start, span.start):
                return Span(start, end)
            names_result = not expression.onset and re.match(r"\W*(?:was|is|were|of)?\s*[<>]?\d", sentence[span.end :])
            return Span(start, end if names_result else span.end)  # "HbA1c in 2019 was 9.2%"
        if part == 0 or sentence[start - 1] == ";":  # "In 2011, she had a stroke"
            return Span(span.start, onward)
        if self._names_something(span.end, end) or re.search(r"\d", sentence[span.end : end]):
            return Span(span.start, end)
        return Span(self._previous_item(part), span.end)

    def _previous_item(self, part: int) -> int:
        """Where the last part before this one begins that holds more than joining words: "a stroke, which was in"."""
        two_joiners = part > 1 and _BOUNDARY.fullmatch(
            self._sentence[self._edges[part - 1] : self._edges[part]].strip()
        )
        return self._edges[part - (2 if two_joiners else 1)]

    def _names_something(self, start: int, end: int) -> bool:
        words = self._sentence[start:end]
        return any(word.lower() not in _FILLERS for word in _WORD.findall(words)) or bool(re.search(r"\d", words))


def _is_cell(row: str, date: Span) -> bool:
    """The first date of a row, if it has a cell to itself, dates the whole row."""
    is_walled = _CELL_BEFORE.search(row, max(0, date.start - 8), date.start) and _CELL_AFTER.match(row, date.end)
    return bool(is_walled) and bool(WALL.search(row))
