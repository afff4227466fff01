"""Sentences, list items and lines of a form: the unit that is read, and quoted as evidence."""

import re
from collections.abc import Iterator
from functools import cache

from model.reading.notes.finding import Span
from model.reading.notes.tables import read_table
from model.reading.notes.tokens import word_set

# Longer runs are cut, so that the work on a note is linear in its length whatever it holds.
LONGEST_SENTENCE = 1500
# A line at least this long that stops in mid-sentence was probably wrapped by the editor.
_WRAPPED_WIDTH = 55
_LONGEST_CELL = 6  # words

# What parts the cells of a row. Two spaces after a mark are only a typist's habit.
WALL = re.compile(r"\||(?<=\S) ?\t|(?<=[^\s.,:;?!]) {2,}(?=\S)")

_LINE = re.compile(r"[^\r\n\f\v\x85\u2028\u2029]+")
_BULLET = re.compile(r"(?:[-*•·●▪◦‣–]\s+|[•·●▪◦‣]|\(?(?:\d{1,2}|[a-z])[.)]\s+)(?=\S)")
_LABEL = re.compile(r"[#|☐☑☒]|\[.?\]|[^\W\d][\w /()'-]{0,40}[:?]")
_FIELD_OF_ITEM = re.compile(r"(?:status|relation(?:ship)?):\s*\w", re.IGNORECASE)  # said of the line above
_ANSWER = r"(?:yes|no|y|n|none|never|denies|denied|negative|positive|unknown|unsure)"
_LONE_ANSWER = re.compile(rf"{_ANSWER}\.?", re.IGNORECASE)
_ANSWER_NEXT = re.compile(rf"\s*(?:{_ANSWER}\b(?!\s+(?-i:[a-z]))|\[.?\]|[☐☑☒])", re.IGNORECASE)
# A masked name, a result's flag "(!)" and a row of dots end nothing.
_END = re.compile(
    r"\[\*\*.{0,80}?\*\*\]|\(!!?\)|(?: \.){3,60}"
    r"|(?P<end>(?<!\.)[.!?][\"'”’)]{0,2}(?=\s|$)|(?<=[a-z]{2})\.(?=[A-Z][a-z]))"
)
_LAST_WORD = re.compile(r"[\w./]+$")
# A genus is cut to its initial or its first syllables. What follows it is in lower case, or else is a known species.
_GERM = re.compile(r"strep|staph|kleb|pseud|myco|entero|clost|[abcehklmnpstv]", re.IGNORECASE)
_SPECIES = re.compile(
    r"\s(?:[a-z]{4}|(?i:aureus|coli|diff|pylori|pneumo|epi\b|epiderm|pyogenes|viridans|influenzae|flu\b|faec|aerug"
    r"|albicans|avium|tuberculosis|bacter[ae]|sepsis|infection|pharyngitis|throat))"
)
_REPEATED = re.compile(
    r"\s+(?:a\s|on\s)?(?:repeat(?:ed)?|re-?check(?:ed)?|re-?drawn?)(?:\s(?:was|is|at|value|level|sample|today)){0,3}"
    r"[\s:,]+\d[\d./]*(?![\d./]*\s?(?:day|week|month|year|hour))",
    re.IGNORECASE,
)
_NEXT_CHARACTER = re.compile(r"\s*(\S?)")

_DANGLING = word_set(
    "a an and any are as at by denied denies for from had has have her his in is no nor not of on or the to was were "
    "with without"
)


def split_sentences(text: str) -> tuple[Span, ...]:
    """In order, without bullets or surrounding white space."""
    return tuple(
        piece for block in _blocks(text) for sentence in _sentences(text, block) for piece in _pieces(text, sentence)
    )


def trim(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    start += len(piece) - len(piece.lstrip())
    return Span(start, start + len(piece.strip()))


def line_breaks(gap: str) -> int:
    return len(f"{gap}.".splitlines()) - 1


def _blocks(text: str) -> Iterator[Span]:
    """Lines, joined where they were hard-wrapped."""
    block: Span | None = None
    previous = ""
    for match in _LINE.finditer(text):
        line = trim(text, *match.span())
        written = line.of(text)
        if not written:
            continue
        bullet = _BULLET.match(written)
        if block and not bullet and line_breaks(text[block.end : line.start]) == 1 and _runs_on(previous, written):
            block = Span(block.start, line.end)
        else:
            if block:
                yield block
            block = Span(line.start + (bullet.end() if bullet else 0), line.end)
        previous = written
    if block:
        yield block


def _runs_on(line: str, following: str) -> bool:
    if _FIELD_OF_ITEM.match(following):
        return not line.endswith(":")
    if line.endswith((":", "?")):
        return bool(_LONE_ANSWER.fullmatch(following))
    are_rows = "|" in line or (WALL.search(line) and WALL.search(following) and not _is_justified(line))
    if line.startswith("#") or are_rows or _LABEL.match(following):
        return False
    *before, last = line.rsplit(maxsplit=2)
    answered = bool(before) and before[-1].endswith((":", "?", "-")) and bool(_LONE_ANSWER.fullmatch(last))
    if line.endswith(",") or (before and not answered and last in _DANGLING):
        return True
    shouted = line.isupper() and following.isupper()
    return len(line) >= _WRAPPED_WIDTH and not answered and (shouted or not following[:2].istitle())


def _is_justified(line: str) -> bool:
    """Prose with a stray double space has long runs of words, as no cell has."""
    return max(len(cell.split()) for cell in WALL.split(line)) > _LONGEST_CELL


def _sentences(text: str, block: Span) -> Iterator[Span]:
    start = block.start
    for match in _END.finditer(text, block.start, block.end):
        if match["end"] and _ends_sentence(text, match, block):
            yield trim(text, start, match.end())
            start = match.end()
    yield trim(text, start, block.end)


def _ends_sentence(text: str, mark: re.Match[str], block: Span) -> bool:
    found = _LAST_WORD.search(text, max(block.start, mark.start() - 12), mark.start())
    word = found[0] if found else ""
    if mark[0].startswith("?"):  # "? pneumonia" is a doubt, and "Diabetes? No" is one item
        return bool(word) and not _ANSWER_NEXT.match(text, mark.end(), block.end)
    if _abbreviations().get(word.lower()) == "never" or word == "Ms":
        return False
    if _GERM.fullmatch(word) and _SPECIES.match(text, mark.end(), block.end):
        return False
    if _REPEATED.match(text, mark.end(), block.end):  # "K 6.4. Repeat 4.1." is one statement
        return False
    following = _NEXT_CHARACTER.match(text, mark.end(), block.end)
    return word.lower() not in _abbreviations() or not following or following[1].isupper()


def _pieces(text: str, sentence: Span) -> Iterator[Span]:
    start = sentence.start
    while start < sentence.end:
        end = start + LONGEST_SENTENCE
        if end < sentence.end:
            cuts = (text.rfind(mark, end - LONGEST_SENTENCE // 2, end) + 1 for mark in ";, ")
            end = next(filter(None, cuts), end)
        piece = trim(text, start, min(end, sentence.end))
        if piece.start < piece.end:
            yield piece
        start = end


@cache
def _abbreviations() -> dict[str, str]:
    return {row[0]: row[1] for row in read_table("abbreviations.tsv")}
