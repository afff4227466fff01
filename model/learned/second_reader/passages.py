"""What the second reader is shown: one name, marked, in its surroundings and under its heading.

This uses nothing of the rules' own reading of a note, so that the two readers do not share their mistakes.
"""

import re

OPEN, CLOSE, LINE_BREAK = "«", "»", "¶"

# In characters. A passage reaches from the least of these out to the ends of its sentence, but not past the most.
_LEAST_BEFORE, _MOST_BEFORE = 60, 240
_LEAST_AFTER, _MOST_AFTER = 20, 140
_FARTHEST_HEADING = 1200

_SENTENCE_END = re.compile(r"[.!?]\s|\n")
_SPACE = re.compile(r"\s")
_HEADING = re.compile(r"^[ \t#*]*([^\n:]{2,80}:(?=[ \t*]*\r?$)|[A-Z][A-Z /,&-]{3,50}(?::|(?=[ \t]*\r?$)))", re.M)
_BLANK_LINE = re.compile(r"\S\s*\n\s*\n")
_LINE_BREAKS = re.compile(r"\s*\n\s*")
_COLUMN_GAP = re.compile(r"\t+| {3,}")
_RULED_LINE = re.compile(r"([-=_*.~#])\1{2,}")
_OWN_SIGNS = str.maketrans(dict.fromkeys((OPEN, CLOSE, LINE_BREAK), " "))


def passage_around(text: str, start: int, end: int) -> str:
    first, last = _first(text, start), _last(text, end)
    heading = _heading(text, first, start)
    before = f"{heading}\n{text[first:start]}" if heading else text[first:start]
    parts = (_plain(before.lstrip()), OPEN, _plain(text[start:end]), CLOSE, _plain(text[end:last].rstrip()))
    return " ".join(" ".join(parts).split())


def question(name: str, passage: str) -> str:
    """The model's input. `name` is the concept that the marked words are taken to mean."""
    return f"{name} [SEP] {passage}"


def sentence_under_heading(text: str, start: int, end: int) -> str:
    """A sentence, after the heading that it stands under."""
    return " ".join(_plain(f"{_heading(text, start, start)} {text[start:end]}".strip()).split())


def _first(text: str, start: int) -> int:
    least, most = max(0, start - _LEAST_BEFORE), max(0, start - _MOST_BEFORE)
    sentence = max((found.end() for found in _SENTENCE_END.finditer(text, most, start)), default=most)
    first = min(sentence, least)
    is_in_word = first > 0 and not text[first - 1].isspace()
    return space.end() if is_in_word and (space := _SPACE.search(text, first, start)) else first


def _last(text: str, end: int) -> int:
    most = min(len(text), end + _MOST_AFTER)
    stop = _SENTENCE_END.search(text, end, most)
    space = _SPACE.search(text, max(stop.start() if stop else most, end + _LEAST_AFTER), most)
    return space.start() if space else most


def _heading(text: str, first: int, start: int) -> str:
    """The nearest heading or lead-in above the name, if the passage lacks it and no blank line has ended it."""
    headings = list(_HEADING.finditer(text, max(0, start - _FARTHEST_HEADING), text.rfind("\n", 0, start) + 1))
    own = _HEADING.match(text, text.rfind("\n", 0, start) + 1)
    nearest = own if own and own.end() <= start else headings[-1] if headings else None
    if not nearest or nearest.start(1) >= first or _BLANK_LINE.search(text, nearest.end(), start):
        return ""
    return text[nearest.start(1) : min(nearest.end(1), first)]


def _plain(text: str) -> str:
    lines = _LINE_BREAKS.sub(f" {LINE_BREAK} ", text.translate(_OWN_SIGNS))
    return _RULED_LINE.sub(r"\1", _COLUMN_GAP.sub(" | ", lines))
