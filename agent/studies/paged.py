"""Text that was copied from pages: its headers, footers and page numbers are taken out, and its lines rejoined."""

import re
import unicodedata
from collections import Counter
from functools import cache

from agent.studies.blocks import as_block
from agent.studies.headings import read_heading
from agent.studies.outline import is_field, is_topic
from model.plan.arms import is_arm_heading
from model.terminology.vocabulary import load_vocabulary

PAGE_BREAK = "\f"

# Word and PDF give the Symbol font's signs as private-use characters. Its bullets are read as such elsewhere.
_SIGNS = str.maketrans(
    dict(zip("\uf0b3\uf0a3\uf0b1\uf0b4\uf06d\uf03c\uf03e\uf03d\uf061\uf062\uf067\uf020", "≥≤±×µ<>=αβγ ", strict=True))
    | {"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"}
)
_PAGE_NUMBER = re.compile(
    r"(?i)\bpage:? \d{1,4} ?(?:of|/) ?\d{1,4}\b|^(?:page \d{1,4}|[-–] ?\d{1,4} ?[-–]|\d{1,4} of \d{1,4})$"
)
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_STAMP = re.compile(
    r"(?i)(?:strictly )?confidential(?: and proprietary| information)?|proprietary(?: and confidential)?"
    r"|(?:clinical )?(?:study |trial )?protocol(?: (?:no|number))?[.:#]* ?(?=[\w/-]{0,30}\d)[\w/-]+"
    r"|clinical (?:study |trial )?protocol|(?:version|amendment|\bv)[.:]? ?(?:no\.? )?\d+(?:\.\d+)*"
)
_DATE = re.compile(
    rf"(?i)\b(?:final|dated?|\d\d?[ -]?{_MONTH}[ -]?\d{{4}}|{_MONTH} (?:\d\d?, )?\d{{4}}|[\d/.-]{{8,10}})\b"
)
_DANGLES = re.compile(
    r"(?:[,(<>≤≥=×/]|\b(?:of|to|for|with|within|in|on|at|by|as|an?|the|than|least|from|per|who|that|is|are|be|has|have))$"
)
_EDGE = 3  # lines on either side of a page's end
_LONGEST_FURNITURE = 200
_SHORTEST_FULL = 45


def unpaged(text: str) -> str:
    text = unicodedata.normalize("NFC", text).translate(_SIGNS).replace("\r\n", "\n").replace("\r", "\n")
    lines = text.replace(PAGE_BREAK, f"\n{PAGE_BREAK}\n").split("\n")
    furniture, kept, is_gap = _furniture(lines), list[str](), False
    for index, line in enumerate(lines):
        if index in furniture:
            is_gap = True
            while kept and not kept[-1].strip():
                kept.pop()
        elif line.strip() or not is_gap:
            kept.append(line.rstrip())
            is_gap = False
    return "\n".join(kept)


def rejoined(text: str) -> str:
    """A line goes on from the one above if that breaks off, or if it fills the width of a list that is wrapped."""
    lines = text.split("\n")
    lengths = sorted(len(line) for line in lines if line.strip())
    full = max(_SHORTEST_FULL, 0.75 * lengths[len(lengths) * 19 // 20]) if lengths else 0
    pairs = list(zip(["", *lines], lines, strict=False))
    is_wrapped = any(
        _may_go_on(above, line) and len(above) >= full and _breaks_off(above, line) for above, line in pairs
    )
    joined: list[str] = []
    for above, line in pairs:
        if _may_go_on(above, line):
            is_item, is_full = bool(as_block(joined[-1]).style), len(above) + len(line.split()[0]) >= full
            is_broken = _breaks_off(above, line) and (is_item or (is_full and not _may_begin(above, line)))
            if is_broken or (is_item and is_full and is_wrapped and not _is_label(line)):
                joined[-1] = _run_together(joined[-1], line.strip())
                continue
        joined.append(line)
    return "\n".join(joined)


def _furniture(lines: list[str]) -> set[int]:
    """Besides what is plainly so, the lines that recur next to the ends of pages."""
    written = [(index, " ".join(line.split()) or line) for index, line in enumerate(lines) if line.strip(" \t\xa0")]
    loose = {place: line for place, (_, line) in enumerate(written) if len(line) <= _LONGEST_FURNITURE}
    numbers = {place for place, line in loose.items() if _is_page_number(line)}
    ends = {place for place, line in loose.items() if line == PAGE_BREAK} or numbers
    found = ends | numbers | {place for place, line in loose.items() if _is_stamp(line)}
    near = {place + step for place in ends for step in range(-_EDGE, _EDGE + 1)} & loose.keys()
    keys = {place: _without_page(loose[place]) for place in near if not _is_content(loose[place])}
    times, often = Counter(keys.values()), max(2, len(ends) // 4)  # odd and even pages may differ
    for end in ends:  # furniture is unbroken from the page's end
        for way in (-1, 1):
            place = end + way
            while place in found or (place in keys and (times[keys[place]] >= often or loose[place].isdigit())):
                found.add(place)
                place += way
                if place in ends:
                    break
    return {written[place][0] for place in found}


def _is_page_number(line: str) -> bool:
    found = _PAGE_NUMBER.search(line)
    return bool(found and (found[0] == line or not as_block(line).style))


def _is_stamp(line: str) -> bool:
    """Such as "Protocol ABC-123, Version 2.0, 4 May 2024". "Version 1.1" alone may end a wrapped criterion."""
    stamps = _STAMP.findall(line)
    rest = _STAMP.sub("", line)
    is_telling = len(stamps) > 1 or _DATE.search(rest) or re.search("(?i)confidential|^(clinical|protocol)", line)
    return bool(stamps and is_telling and line[0].isupper() and not re.search(r"\w", _DATE.sub("", rest)))


def _without_page(line: str) -> str:
    return re.sub(r"^\d+ | \d+$", "", line) if _STAMP.search(line) else line


def _is_content(line: str) -> bool:
    if line[0].islower():  # the end of a wrapped sentence
        return True
    return bool(as_block(line).style or read_heading(line) or is_arm_heading(line) or line.upper() in ("OR", "AND"))


def _may_go_on(above: str, line: str) -> bool:
    if not (above.strip() and line.strip()) or above.endswith(":") or line.lstrip().startswith("#"):
        return False
    is_heading = read_heading("".join(line.strip().partition(":")[:2])) or read_heading(as_block(above).text)
    starts_as_sentence = not line.lstrip()[0].islower()
    return not (
        as_block(line).style
        or (is_heading and starts_as_sentence)
        or re.fullmatch(r"(?i)\W*(or|and|and/or)\W*", line)
        or is_arm_heading(line)
    )


def _breaks_off(above: str, line: str) -> bool:
    if _DANGLES.search(above) or above.count("(") > above.count(")") or re.search(r"[a-z]-$", above):
        return True
    return (
        len(above) >= _SHORTEST_FULL
        and not above.endswith((".", ";"))
        and bool(re.match(r"[a-z\d(<>≤≥]", line.lstrip()))
    )


def _may_begin(above: str, line: str) -> bool:
    """In a list with no markers, "18 years or older" is a criterion of its own."""
    return not (line.lstrip()[0].islower() or _DANGLES.search(above) or above.count("(") > above.count(")"))


def _is_label(line: str) -> bool:
    return line.endswith(":") or (not line.endswith((".", ";")) and (is_topic(line) or is_field(line)))


def _run_together(above: str, line: str) -> str:
    """A hyphen at a line's end stays, unless the word is known only without it."""
    head, tail = re.search(r"([^\W\d]{2,40})-$", above[-50:]), re.match(r"\w+", line)
    if not (head and tail) or tail[0] in ("and", "or", "to"):
        return f"{above} {line}"
    words = _known_words()
    return above[:-1] + line if (head[1] + tail[0]).lower() in words else above + line


@cache
def _known_words() -> frozenset[str]:
    vocabulary = load_vocabulary()
    return frozenset(
        word for concept in vocabulary for name in vocabulary.names(concept) for word in name.lower().split()
    )
