"""Text that tells what a result would mean, and not what this patient's is: a lab's legend, or its stock comment."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, groupby, pairwise

from model.chart import Kind
from model.reading.caches import once_a_text
from model.reading.notes.finding import Span
from model.reading.notes.quantities import ROMAN
from model.reading.notes.sentences import line_breaks
from model.reading.notes.times import find_times
from model.terminology.vocabulary import Vocabulary

_FLAGS = re.IGNORECASE
_NUMBER = r"-?\d{1,5}(?:[.,]\d{1,3})?"
_BEYOND = (
    r"(?:[<>≤≥](?:\s?(?:or\s?|/)?=)?|(?:less|greater|more|higher|lower)\sthan(?:\sor\sequal\sto)?|above"
    r"|below|over|under)"
)
_OR_BEYOND = r"(?:\s?[\w%/]{1,8})?\s(?:or|and)\s(?:more|less|higher|lower|greater|above|below|over)\b"
_OPEN_LIMIT = rf"{_BEYOND}\s?{_NUMBER}|{_NUMBER}{_OR_BEYOND}"
_LIMIT = re.compile(rf"(?<![\w./])(?:{_OPEN_LIMIT}|{_NUMBER}\s?%?\s?(?:[-–]|to)\s?{_NUMBER})(?![/-]?\d)", _FLAGS)
_DIGIT = re.compile(r"\d")
_KEYED = re.compile(r"(?<![\w./-])(\d)\s?=\s?[a-z]", _FLAGS)
_KEY_LINE = re.compile(
    r"(?!(?:problem|day|cycle|specimen|part|lesion|line)\b)(?P<scale>[a-z ]{0,30}?)(?<![a-z])(?P<grade>\d"
    r"|(?-i:IV|I{1,3}))"
    r"\s?(?P<mark>[=:–-])\s?[a-z]",
    _FLAGS,
)
_ITEMS = re.compile(r"(?:[^;,()\[\]]|,(?=\d)|\([^(),;\d]{0,30}\))+")
_GRADE = re.compile(
    r"\b(?:(?:ab)?normal|desirable|optimal|borderline|mild|moderate|severe|minimal|negative|positive|equivocal|low|high"
    r"|indeterminate|elevated|risk|(?:in)?sufficien\w+|deficien\w+|therapeutic|toxic\w*|stage|grade|class|g[1-5][ab]?"
    r"|goal|target|none|failure)(?:ly)?\b",
    _FLAGS,
)
_NO_BAND = re.compile(
    r"\b(?:left|right|was|were|previous\w*|prior|years?|yrs?|months?|weeks?|days?|times|mg(?!/)|cm|mm(?!\s?hg))\b",
    _FLAGS,
)
# "Diabetic: >6.4" and ">2.0 severe sepsis" have a limit and no test. Only a few diagnoses are themselves measured so.
_LAB_LIMIT = rf"[<>≤≥]=?\s?{_NUMBER}\s?(?:%|[a-zµ]{{1,4}}/[a-z]{{1,2}})?"
_BARE_BAND = re.compile(rf"[a-z -]+[:=]\s*{_LAB_LIMIT}|[<>≤≥]=?\s?\d+\.\d+\s?%?[\s:=-]+[a-z -]+", _FLAGS)
_BY_DEGREE = re.compile(r"steno|occlu|block|burn|burden|involve|pain|loss|fever|tachy|brady|tension|falls?\b", _FLAGS)
_LEAD_IN = re.compile(
    r"\b(?:ref(?:erence)?\.?\s(?:range|interval|value)s?|interpret\w+|legend|guidelines?|criteria|cut-?offs?|ada)\b"
    r"[^:]{0,30}:",
    _FLAGS,
)
_MEANS = (
    r"(?:(?:may|can|might|usually|generally|typically|strongly)\s(?:\w+\s)?)?(?:indicat|suggest|defin|confirm|support"
    r"|denot|signif|predict|reflect|represent|exclud|impl)(?:es?|s|y|ies)?\b"
    r"|(?:is|are|be)\s(?:\w+ly\s|often\s)?(?:diagnostic|consistent|considered|indicative|suggestive|associated|seen"
    r"|classified|compatible|recommended|used|required|typical)\b"
)
_COMMENT = re.compile(
    rf"(?:{_LIMIT.pattern})[^;,]{{0,70}}?\b(?:{_MEANS})"
    rf"|\b(?:is|are)\s(?:defined|diagnosed)\s(?:as|by|at|when)\b[^;]{{0,60}}?(?:{_OPEN_LIMIT})"
    r"|^(?:note:\s)?(?:th(?:is|e)\s(?:test|assay)|false[\s-](?:posi|nega)tive)[^;]{0,40}?\b(?:may|can|should|is\snot)\b"
    rf"|\b(?:values|levels|results|concentrations|scores)\b[^;,]{{0,50}}?\b(?:may|can)\s(?:also\s)?(?:be"
    rf"|occur|indicate)\b",
    _FLAGS,
)
_ANY_COMMENT = re.compile(_MEANS + r"|defined|diagnosed|\b(?:may|can|should|assay|test)\b", _FLAGS)
_PERSONAL = re.compile(r"\b(?:her|his|she|he|your|this\spatient|patient's|today|was|were|which|now)\b", _FLAGS)
_CLAUSE_START = re.compile(r".*(?:[;(]|\d\S*(?:\s\S+)?,\s|\s[-–—]\s(?!\d))", re.DOTALL)
_LONGEST_BAND = 100  # characters
_LONGEST_RUN = 12  # bands that are compared with each other


@dataclass(frozen=True, slots=True)
class _Band:
    """One step of a scale: "Prediabetes: 5.7-6.4%"."""

    span: Span
    edges: tuple[float, ...]
    is_announced: bool  # by words such as "Reference range:", or by a form that no finding has


def find_legends(text: str, sentences: Sequence[Span], vocabulary: Vocabulary) -> Iterator[Span]:
    for sentence in sentences:
        yield from (Span(sentence.start + start, sentence.end) for start in _comments(sentence.of(text)))
    yield from _keys(text, sentences)
    for run in _runs(text, sentences):
        for start in range(0, len(run), _LONGEST_RUN):
            yield from _scale(run[start : start + _LONGEST_RUN], text, vocabulary)


@once_a_text
def _comments(sentence: str) -> tuple[int, ...]:
    """Where "A value of 126 or higher indicates diabetes" begins, or a key: "(0 = fully active; 1 = restricted)"."""
    keys = list(_KEYED.finditer(sentence))
    starts = (keys[0].start(),) if len({key[1] for key in keys}) > 1 else ()
    if _ANY_COMMENT.search(sentence) and (comment := _COMMENT.search(sentence)):
        before = _CLAUSE_START.match(sentence, 0, comment.start())
        start = before.end() if before else 0
        if not _PERSONAL.search(sentence, start, comment.end()):
            return (*starts, start)
    return starts


def _keys(text: str, sentences: Sequence[Span]) -> Iterator[Span]:
    """Lines that gloss one grade after another: "ECOG 0 = fully active", "ECOG 1 = restricted", and so on."""
    keyed = [(sentence, _KEY_LINE.match(text, sentence.start, sentence.end)) for sentence in sentences]
    for scale, group in groupby(keyed, lambda each: each[1] and (each[1]["scale"].lower(), each[1]["mark"])):
        lines = list(group) if scale and (scale[0] or scale[1] == "=") else []
        grades = [ROMAN.get(key["grade"]) or int(key["grade"]) for _, key in lines if key]
        if len(grades) > 2 and all(later == earlier + 1 for earlier, later in pairwise(grades)):
            yield from (sentence for sentence, _ in lines)


def _runs(text: str, sentences: Sequence[Span]) -> Iterator[list[_Band]]:
    """Bands that follow one another, on lines of their own or between commas."""
    run: list[_Band] = []
    previous = Span(0, 0)
    for sentence in sentences:
        has_limit = _DIGIT.search(text, sentence.start, sentence.end) and _LIMIT.search(
            text, sentence.start, sentence.end
        )
        if run and (not has_limit or line_breaks(text[previous.end : sentence.start]) > 2):
            yield run
            run = []
        for item in _ITEMS.finditer(text, sentence.start, sentence.end) if has_limit else ():
            since = max(previous.start, item.start() - _LONGEST_BAND)
            if band := _band(text, Span(*item.span()), announced=bool(_LEAD_IN.search(text, since, item.end()))):
                run.append(band)
            elif run and any(map(str.isalnum, item[0])):
                yield run
                run = []
        previous = sentence
    yield run


def _band(text: str, item: Span, *, announced: bool) -> _Band | None:
    lead_in = _LEAD_IN.search(text, item.start, item.end)
    span = Span(lead_in.end() if lead_in else item.start, item.end)
    written = span.of(text)
    limits = list(_LIMIT.finditer(written)) if len(written) <= _LONGEST_BAND else []
    if not limits or _NO_BAND.search(written) or any(time.time for time in find_times(written)):
        return None
    if re.search(r"(?<![\w./])\d+\.\d|(?<![\w./])\d\d", _LIMIT.sub("", written)):
        return None  # a result with its range
    edges = (float(n.replace(",", "")) for limit in limits for n in re.findall(r"\d[\d,]*(?:\.\d+)?", limit[0]))
    is_bare = _BARE_BAND.fullmatch(written.strip(" .")) and not _BY_DEGREE.search(written)
    return _Band(span, tuple(edges), announced or bool(is_bare))


def _scale(bands: Sequence[_Band], text: str, vocabulary: Vocabulary) -> list[Span]:
    """Steps of one measurement, each named by a grade or a diagnosis, that meet or are announced as a legend."""
    meet = any(_meet(one, other) for one, other in combinations(bands, 2))
    if not meet and not any(band.is_announced for band in bands):
        return []
    named = [[mention.concepts[0] for mention in vocabulary.find(band.span.of(text))] for band in bands]
    tests = [{concept for concept in concepts if concept.kind is Kind.OBSERVATION} for concepts in named]
    steps = [
        (band, own)
        for band, concepts, own in zip(bands, named, tests, strict=True)
        if _GRADE.search(text, band.span.start, band.span.end) or any(c.kind is Kind.DIAGNOSIS for c in concepts)
    ]
    if meet and len(steps) > 1 and len(set().union(*tests)) <= 1:
        return [band.span for band, _ in steps]
    return [band.span for band, own in steps if band.is_announced and not own]


def _meet(one: _Band, other: _Band) -> bool:
    """As "5.7-6.4" meets ">= 6.5", and "30-44" meets "45-59"."""
    if one.edges == other.edges and len(one.edges) > 1:
        return False
    return any(abs(a - b) <= (1 if a.is_integer() and b.is_integer() else 0.11) for a in one.edges for b in other.edges)
