"""The ids and MRNs in a cell that a person typed."""

import re
import unicodedata

_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_TIME = r"\b\d\d?:\d\d(?::\d\d)?"
_DATE = re.compile(
    rf"\b(?:(?:19|20)\d\d([-/.])\d\d?\1\d\d?(?:T[\d:.Z+-]+)?|\d\d?([-/.])(?:\d\d?|{_MONTH})\2(?:19|20)\d\d|"
    rf"\d\d?/\d\d?/\d\d|\d\d?[- ]{_MONTH}(?:[- ](?:19|20)?\d\d)?|{_MONTH}-\d\d)\b|{_TIME}",
    re.IGNORECASE,
)
_PREFIX = re.compile(
    r"^(?:[#'\"“‘*•-]\s*|\d{1,3}[.)]\s+)+|(?:https?://\S+/)?\bPatient/|\b(?:https?|urn):\S*\||\bMRN[\s:#.]+(?=\w*\d)"
)
_BETWEEN = re.compile(r"[;\n\t&]|,\s|\s(?:and|or|/)\s")
_WHOLE = re.compile(r"(?:[A-Za-z]{1,3} )?\d[\d ,.-]*|[^\s,()]+")  # a number in groups, or one word
_WORD = re.compile(r"\b\d{1,3}(?:[ ,]\d{2,4})+\b|\w(?:[\w.-]*\w)?")
_YEAR = re.compile(r"(?:19|20)\d\d")
_NO_IDENTIFIER = re.compile(
    r"[A-Z][a-z'’]+(?:-?[A-Z][a-z]+)?|"  # a name
    r"(?i:na|none|null|nan|inf|unk(?:nown)?|tb[acd]|pending|mrn|yes|no|x+)|"
    r".*[,/@!?].*|\W*"  # such as "n/a"
)
_SHEET_ERROR = re.compile(r"#(?:DIV/0!|[A-Z]+[!?]|N/A)")
_IN_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:,\d{3})+")
_SHORTEST = 4  # digits, of a number that stands among other words or numbers


def as_typed(number: str) -> str:
    """Without the decimal point or the thousands' commas that a spreadsheet gave it, and in plain digits."""
    number = re.sub(r"^(\d+)[.,]00?$", r"\1", unicodedata.normalize("NFKC", number))
    return number.replace(",", "") if _IN_THOUSANDS.fullmatch(number) else number


def identifiers_in(cell: str) -> list[str]:
    """Each reading of it. None for a name, a date, or a word such as "unknown"."""
    cell = _SHEET_ERROR.sub("", unicodedata.normalize("NFKC", cell))  # a no-break space becomes a space
    # What looks like a label or a date may be part of the identifier itself, as in "MRN-0042".
    is_one = re.fullmatch(r"(?=.*\d)[A-Za-z][\w.-]*|MRN \d+", cell) and not _DATE.fullmatch(cell)
    found = [*([cell] if is_one else []), *_read(cell)]
    return list(dict.fromkeys([*found, *(re.sub(r"^MRN-?(?=\d{4})", "", each) for each in found)]))


def _read(cell: str) -> list[str]:
    text = _DATE.sub(" ", _PREFIX.sub("", cell)).strip(" '\"”’*,;")
    if not re.search(r"\d", text):  # an id need have no digit
        return [] if " " in text or _NO_IDENTIFIER.fullmatch(text) else [text]
    found: list[str] = []
    for at, piece in enumerate(map(str.strip, _BETWEEN.split(re.sub(r"\(.*?\)", " ", text)))):
        if _WHOLE.fullmatch(piece) and re.search(r"\d", piece) and not (at and _YEAR.fullmatch(piece)):
            found.append(piece)
    words = [word for word in _WORD.findall(text) if re.search(r"\d", word)]
    found += filter(_is_long, words)
    found = found or [word for word in words[:1] if text.startswith(word)]
    return list(map(as_typed, found))


def has_long_number(text: str) -> bool:
    return any(map(_is_long, _WORD.findall(_DATE.sub(" ", text))))


def _is_long(word: str) -> bool:
    return sum(map(str.isdigit, word)) >= _SHORTEST and not _YEAR.fullmatch(word)
