"""Criterion text as tokens: concepts, numbers, units, and the cue words of `data/`."""

import re
import tomllib
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from importlib.resources import files
from typing import Any

from model.criteria.roles import Role
from model.criteria.tree import Limits, Qualifier, Window
from model.terminology.concept import Concept, Mention
from model.terminology.units import read_unit
from model.terminology.vocabulary import Vocabulary

_NUMBER = r"\d{1,3}(?:[, ]000)+(?![\d,.]\d)|\d+(?:[.,·]\d+)*|(?<![\w.)])\.\d+"
_DASH = r"(?<![^\W\d])-|-(?![^\W\d])|(?<=[IVABCabc])-(?=[IV]+[A-Ca-c]?\b|[BC]\b)"  # any other joins two words, and is ignored
_PIECE = re.compile(rf"{_NUMBER}|[^\W\d_]{{4,}}|[^\W\d_]+(?:\d[^\W_]*)?|{_DASH}|[^\s-]")
_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?|[1-9]\d{0,2}(?:\.000)+")
_GRADE = re.compile(r"(IV|I{1,3}|V|[0-5])([A-Da-d]\d?)?\b|([ABC])\b")
_STAGE = re.compile(r"(?<=[Ss]tage )(IV|I{1,3}|V|[1-5])[A-Ca-c]?\b")
_AFTER_NON = re.compile(r"\b[Nn]on[- ](\w+)")
_ROMAN = {"I": 1, "II": 2, "III": 3, "IV": 4, "V": 5, "A": 1, "B": 2, "C": 3}
_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("‐‑‒–—−", "-"),
        **dict.fromkeys("‘’`", "'"),
        **dict.fromkeys("“”", '"'),
        "、": ",",
        "˃": ">",
        "˂": "<",
        "®": " ",
    }
)
_LONGEST_CUE = 8  # pieces
_WITHIN_GRADES = {Role.NUMBER, Role.DASH, Role.COMPARE, Role.EQUALS, Role.OR, Role.AND, Role.COMMA, Role.SLASH}
_WITHIN_GRADES |= {Role.PREPOSITION, Role.FILLER, Role.THROUGH, Role.BETWEEN, Role.OPEN, Role.CLOSE, Role.COLON}


@dataclass(frozen=True, slots=True)
class Token:
    role: Role
    source: str  # the whole text
    start: int
    end: int
    value: str = ""  # a cue's value, a unit, or a grade's letter
    number: float = 0
    concepts: tuple[Concept, ...] = ()
    limits: Limits = ()
    window: Window | None = None
    qualifier: Qualifier | None = None
    inner: tuple["Token", ...] = ()  # of a bracket

    @property
    def text(self) -> str:
        return self.source[self.start : self.end]


Tokens = Sequence[Token]


def text_of(tokens: Tokens) -> str:
    """As written, also where tokens were taken out or brought in from elsewhere."""
    text = ""
    for before, token in zip([None, *tokens], tokens, strict=False):
        adjacent = before and before.source is token.source and 0 <= token.start - before.end <= 1
        text += (token.source[before.end : token.start] if before and adjacent else " ") + token.text
    return text.strip(" ,;:.")


def merged(tokens: Tokens, role: Role) -> Token:
    return Token(role, tokens[0].source, tokens[0].start, tokens[-1].end)


def find(tokens: Tokens, *roles: Role) -> int | None:
    return next((i for i, token in enumerate(tokens) if token.role in roles), None)


def has(tokens: Tokens, *roles: Role) -> bool:
    return any(token.role in roles for token in tokens)


def without(tokens: Tokens, *roles: Role) -> list[Token]:
    return [token for token in tokens if token.role not in roles]


def split(tokens: Tokens, *roles: Role) -> list[list[Token]]:
    parts: list[list[Token]] = [[]]
    for token in tokens:
        if token.role in roles:
            parts.append([])
        else:
            parts[-1].append(token)
    return [part for part in parts if part]


def tokenize(text: str, vocabulary: Vocabulary, meanings: Mapping[str, Concept]) -> list[Token]:
    """`meanings` are staff's corrections: words, and the concept that they name."""
    text = " ".join(unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).split())
    mentions = {mention.start: mention for mention in _mentions(text, vocabulary)}
    corrected = {mention.start: mention for mention in _corrections(text, meanings)}
    pieces = list(_PIECE.finditer(text))
    tokens: list[Token] = []
    for i, piece in enumerate(pieces):
        start = piece.start()
        if tokens and start < tokens[-1].end:
            continue
        if start in corrected:
            tokens.append(Token(Role.CONCEPT, text, start, corrected[start].end, concepts=corrected[start].concepts))
            continue
        options = [*_numbers(piece, tokens), *_cue(pieces[i : i + _LONGEST_CUE], vocabulary), *_unit(piece, tokens)]
        if mention := mentions.get(start):
            options.append(Token(Role.CONCEPT, text, start, mention.end, concepts=mention.concepts))
        options.append(Token(Role.DASH if piece[0] == "-" else Role.WORD, text, start, piece.end()))
        stop = min((at for at in corrected if at > start), default=len(text))
        tokens.append(max(options, key=lambda token: token.end if token.end <= stop else -1))
    return _signed(tokens)


def _mentions(text: str, vocabulary: Vocabulary) -> Iterator[Mention]:
    """A stage is read as a number even where a concept has it in its name, as it may go on: "CKD stage 3-4"."""
    for word in _AFTER_NON.finditer(text):
        for mention in vocabulary.find(word[1]):
            yield Mention(word.start(1), word.end(1), mention.concepts)
    yield from vocabulary.find(_STAGE.sub(lambda stage: "." * len(stage[0]), text))


def _corrections(text: str, meanings: Mapping[str, Concept]) -> Iterator[Mention]:
    for words, concept in meanings.items():
        for match in re.finditer(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE):
            yield Mention(match.start(), match.end(), (concept,))


def _cue(pieces: list[re.Match[str]], vocabulary: Vocabulary) -> Iterator[Token]:
    words = tuple(piece[0].lower() for piece in pieces)
    for length in range(len(words), 0, -1):
        cue, following = _cues().get(words[:length]), "".join(words[length : length + 1])
        if cue and not (
            cue.role == Role.ONWARD and (following == "than" or following[:1].isdigit())
        ):  # "or less than 9"
            text, start, end = pieces[0].string, pieces[0].start(), pieces[length - 1].end()
            concepts = (vocabulary[cue.value],) if cue.role == Role.CONCEPT else ()
            yield Token(cue.role, text, start, end, cue.value, cue.number, concepts, qualifier=cue.qualifier)
            return


def _numbers(piece: re.Match[str], before: Tokens) -> Iterator[Token]:
    text, start = piece.string, piece.start()
    if (grade := _GRADE.match(text, start)) and _expects_grade(before):
        numeral = grade[1] or grade[3]
        yield Token(
            Role.NUMBER, text, start, grade.end(), (grade[2] or "").upper(), _ROMAN.get(numeral) or int(numeral)
        )
    digits = piece[0].replace("·", ".")
    if _THOUSANDS.fullmatch(digits):
        digits = digits.replace(".000", "000").replace(",", "").replace(" ", "")
    if re.fullmatch(r"[0-9]{0,12}[.,]?[0-9]{1,12}", digits):
        yield Token(Role.NUMBER, text, start, piece.end(), number=float(digits.replace(",", ".")))


def _expects_grade(before: Tokens) -> bool:
    """After "stage" or "NYHA", IV is a number and not a route."""
    last = next((token for token in before[:-13:-1] if token.role not in _WITHIN_GRADES), None)
    return last is not None and (last.role == Role.GRADE or any("ordinal" in c.tags for c in last.concepts))


def _unit(piece: re.Match[str], before: Tokens) -> Iterator[Token]:
    if before and before[-1].role == Role.NUMBER and (unit := read_unit(piece.string, piece.start())):
        yield Token(Role.UNIT, piece.string, piece.start(), unit[1], unit[0])


def _signed(tokens: Tokens) -> list[Token]:
    """A dash between two numbers makes a range, and one just before a number is its sign. Others are hyphens."""
    kept: list[Token] = []
    for i, token in enumerate(tokens):
        if token.role == Role.DASH:
            ranged = kept and kept[-1].role in (Role.NUMBER, Role.UNIT, Role.TIME)
            if ranged and has(tokens[i + 1 : i + 2], Role.NUMBER, Role.COMPARE):
                kept.append(token)
        elif token.role == Role.NUMBER and token.source[max(token.start - 1, 0)] == "-" and _takes_sign(kept):
            kept.append(replace(token, number=-token.number))
        else:
            kept.append(token)
    return kept


def _takes_sign(before: Tokens) -> bool:
    return has(before[-1:], Role.COMPARE, Role.BETWEEN, Role.AND, Role.PREPOSITION)


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((files("model.criteria") / "data" / name).read_text(encoding="utf-8"))


@cache
def _cues() -> dict[tuple[str, ...], Token]:
    def phrases(listed: str) -> tuple[str, ...]:
        return tuple(phrase.strip() for phrase in listed.split("|") if phrase.strip())

    cues = {}
    for role, entry in table("cues.toml").items():
        for value, listed in entry.items() if isinstance(entry, dict) else [("", entry)]:
            if role == Role.NUMBER:
                cues |= dict.fromkeys(phrases(listed), Token(Role.NUMBER, "", 0, 0, number=float(value)))
            else:
                cues |= dict.fromkeys(phrases(listed), Token(Role(role), "", 0, 0, value))
    for name, entry in table("degrees.toml").items():
        qualifier = Qualifier(name, phrases(entry["words"]), phrases(entry.get("not", "")), understood=True)
        cues |= dict.fromkeys(qualifier.wordings, Token(Role.DEGREE, "", 0, 0, name, qualifier=qualifier))
    return {tuple(_PIECE.findall(phrase)): token for phrase, token in cues.items()}
