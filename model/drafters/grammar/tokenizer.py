"""Criterion text as tokens: concepts, numbers, units, and the cue words of `data/`."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from model.drafters.grammar.amounts import PERCENTILE
from model.drafters.grammar.cues import PIECE, longest_cue
from model.drafters.grammar.roles import SEPARATORS, Role
from model.drafters.grammar.tokens import Token, Tokens, has
from model.drafters.grammar.trace import Doubt, doubt
from model.drafters.grammar.tumour_sentences import tumour_terms
from model.reading.tumours.staging import STAGE
from model.terminology.concept import Concept, Mention
from model.terminology.units import read_unit
from model.terminology.vocabulary import Vocabulary

_THOUSANDS = re.compile(r"[1-9]\d{0,2}(?:[, ]\d{3})+(?:\.\d+)?|[1-9]\d{0,2}(?:\.000)+")
_GRADE = re.compile(r"(IV|I{1,3}|VI?|[0-5])([A-Da-d]\d?)?\b|([ABC])\b")
_STAGE = re.compile(r"(?<=[Ss]tage )(IV|I{1,3}|V|[1-5])[A-Ca-c]?\b")
_AFTER_NON = re.compile(r"\b[Nn]on[- ](\w+)")
_ROMAN = {"I": 1, "II": 2, "III": 3, "IV": 4, "V": 5, "VI": 6, "A": 1, "B": 2, "C": 3}
_TYPOGRAPHY = str.maketrans(
    {
        **dict.fromkeys("‐‑‒–—−", "-"),
        **dict.fromkeys("‘’`", "'"),
        **dict.fromkeys("“”", '"'),
        "、": ",",
        "。": ".",
        "⁄": "/",
        "˃": ">",
        "˂": "<",
        "º": "°",
        **dict.fromkeys("®™", " "),
    }
)
_WITHIN_GRADES = {Role.NUMBER, Role.DASH, Role.COMPARE, Role.EQUALS, Role.OR, Role.AND, Role.COMMA, Role.SLASH}
_WITHIN_GRADES |= {Role.PREPOSITION, Role.FILLER, Role.THROUGH, Role.BETWEEN, Role.OPEN, Role.CLOSE, Role.COLON}
_LOST_SIGN = re.compile(r"(?<![\w)^])³")  # the Symbol font's "≥"
# A space that was lost: "5xULN", "within14 days".
_RUN_TOGETHER = re.compile(
    r"(?<![a-z])x(?=I?ULN|LLN)|\b(?:to|or|within|than|least|last|past)(?=\d)|\bnon"
    r"(?=metasta|pregnant|lactating|nursing)",
    re.IGNORECASE,
)
_VERSION = re.compile(
    r"(?:version|ver\.?|v\.?) ?\d+(?:\.\d+)+|version \d+|\d+(?:th|rd|nd) (?:edition|ed\b)", re.IGNORECASE
)
# "Within 4 weeks or 5 half-lives of the drug, whichever is longer". No chart gives a half-life.
_HALF_LIVES = re.compile(
    r"or (?:within |at least |[<>≤≥] ?)?(?:\d|five|four|three)(?: \(\d\))? ?(?:x |times )?(?:the )?(?:\w+ )?"
    r"half[- ]?li(?:fe|ves)(?: of (?:the|that|this) (?:\w+ )?(?:drug|agent|product|medication|therapy|treatment))?",
    re.IGNORECASE,
)
_WHICHEVER = re.compile(
    r",? ?wh(?:ich|at)ever (?:\w+ )?(?:is|was) (?:the )?(?:(shorte\w+|less)|longe\w+|greater)", re.IGNORECASE
)
_PERCENTILE = re.compile(r"(?:th|rd|nd|st)? ?(?:per)?centiles?", re.IGNORECASE)
_HYPHENED = re.compile(r"[^.;]{0,80}-(?:positive|negative)")
# Alone before "or", these are the first half of a name if the vocabulary says so: "acute or chronic pancreatitis".
_YIELDING = (Role.DEGREE, Role.DETAIL, Role.HEADING, Role.ROUTE, Role.TENSE)
_JOINERS = frozenset({"or", "and", ",", "/"})


def tokenize(text: str, vocabulary: Vocabulary, meanings: Mapping[str, Concept]) -> list[Token]:
    """`meanings` are staff's corrections: words, and the concept that they name."""
    text = _LOST_SIGN.sub("≥", text)
    text = " ".join(unicodedata.normalize("NFKC", text.translate(_TYPOGRAPHY)).translate(_TYPOGRAPHY).split())
    text = _RUN_TOGETHER.sub(r"\g<0> ", text)
    corrected = {
        m.start: Token(Role.CONCEPT, text, m.start, m.end, concepts=m.concepts) for m in _corrections(text, meanings)
    }
    terms = [
        term for term in tumour_terms(text, vocabulary) if not any(term.start <= at < term.end for at in corrected)
    ]
    rest = text
    for term in terms:  # each is a finished rule, which stands in its sentence as a measurement does
        corrected[term.start] = Token(
            Role.CONCEPT, text, term.start, term.end, concepts=(vocabulary[STAGE],), rule=term.rule
        )
        rest = rest[: term.start] + "." * (term.end - term.start) + rest[term.end :]
    mentions = {mention.start: mention for mention in _mentions(rest, vocabulary)}
    mentions = {at: each for at, each in mentions.items() if not text.startswith("-like", each.end)}
    pieces = list(PIECE.finditer(text))
    words = [piece[0].lower() for piece in pieces]
    tokens: list[Token] = []
    for i, piece in enumerate(pieces):
        start = piece.start()
        if tokens and start < tokens[-1].end:
            continue
        if start in corrected:
            tokens.append(corrected[start])
            continue
        options = [*_numbers(piece, tokens), *_cue(pieces, words, i, vocabulary), *_unit(piece, tokens)]
        if percentile := _PERCENTILE.match(text, start):
            options.append(Token(Role.UNIT, text, start, percentile.end(), PERCENTILE))
        if idle := _VERSION.match(text, start) or _HALF_LIVES.match(text, start) or _WHICHEVER.match(text, start):
            options.append(Token(Role.SOURCE if idle.re is _VERSION else Role.FILLER, text, start, idle.end()))
            if idle.lastindex:
                doubt(Doubt.PERMISSION)  # a short-lived drug may have been taken inside the window
        if mention := mentions.get(start):
            named = Token(Role.CONCEPT, text, start, mention.end, concepts=mention.concepts)
            is_half = has(options[:1], *_YIELDING) and not _JOINERS.isdisjoint(words[i + 1 : i + 2])
            options.insert(0 if is_half else len(options), named)
        if corrected:
            stop = min((at for at in corrected if at > start), default=len(text))
            options = [option for option in options if option.end <= stop]
        longest = max(options, key=lambda token: token.end, default=None)
        if not longest or longest.end < piece.end():
            longest = Token(Role.DASH if piece[0] == "-" else Role.WORD, text, start, piece.end())
        tokens.append(longest)
        if longest.end > piece.end() and not longest.concepts:
            mentions |= _cut_short(longest, mentions, vocabulary)
    return _punctuated(_signed(tokens))


def _mentions(text: str, vocabulary: Vocabulary) -> Iterator[Mention]:
    """A stage is read as a number even where a concept has it in its name, as it may go on: "CKD stage 3-4"."""
    for word in _AFTER_NON.finditer(text):
        for mention in vocabulary.find(word[1]):
            yield Mention(word.start(1), word.end(1), mention.concepts)
    yield from vocabulary.find(_STAGE.sub(lambda stage: "." * len(stage[0]), text))


def _cut_short(cue: Token, mentions: Mapping[int, Mention], vocabulary: Vocabulary) -> dict[int, Mention]:
    """The "HIV" of "co-infected with HIV", whose longer name began inside the cue."""
    end = max((mention.end for start, mention in mentions.items() if cue.start < start < cue.end), default=0)
    found = vocabulary.find(cue.source[cue.end : end]) if end > cue.end else ()
    return {cue.end + m.start: Mention(cue.end + m.start, cue.end + m.end, m.concepts) for m in found}


def _cue(pieces: Sequence[re.Match[str]], words: Sequence[str], at: int, vocabulary: Vocabulary) -> list[Token]:
    if not (found := longest_cue(words, at)):
        return []
    cue, last = found
    concepts = (vocabulary[cue.value],) if cue.role in (Role.CONCEPT, Role.ABSENT) else ()
    place = (pieces[at].string, pieces[at].start(), pieces[last].end())
    return [Token(cue.role, *place, cue.value, cue.number, concepts, qualifier=cue.qualifier)]


def _punctuated(tokens: Tokens) -> list[Token]:
    """The dot of "3 mos. ago" ends no sentence, and a question mark may. One in place of "≥" stays a word."""
    kept: list[Token] = []
    for i, token in enumerate(tokens):
        after = tokens[i + 1 : i + 2]
        goes_on = after and (after[0].text.islower() or has(after, Role.OPEN, Role.COMMA))
        if token.role == Role.STOP and has(kept[-1:], Role.TIME, Role.UNIT) and goes_on:
            continue
        if token.role == Role.WORD and token.text == "?" and not has(after, Role.NUMBER, Role.GRADE, Role.LIMIT):
            token = replace(token, role=Role.STOP) if not after or after[0].text[0].isupper() else token
        elif token.role == Role.COMPARE and token.text.lower() == "below":
            is_pointer = not after or has(after, Role.COLON, Role.STOP, Role.CLOSE, Role.MUST, Role.WITHIN, *SEPARATORS)
            token = replace(token, role=Role.HEADING) if is_pointer else token
        kept.append(token)
    return kept


def _corrections(text: str, meanings: Mapping[str, Concept]) -> Iterator[Mention]:
    for words, concept in meanings.items():
        for match in re.finditer(rf"(?<!\w){re.escape(words)}(?!\w)", text, re.IGNORECASE):
            yield Mention(match.start(), match.end(), (concept,))


def _numbers(piece: re.Match[str], before: Tokens) -> Iterator[Token]:
    text, start = piece.string, piece.start()
    if (grade := _GRADE.match(text, start)) and _expects_grade(before):
        numeral = grade[1] or grade[3]
        yield Token(
            Role.NUMBER, text, start, grade.end(), (grade[2] or "").upper(), _ROMAN.get(numeral) or int(numeral)
        )
    if not piece[0][-1].isdigit():
        return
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
        if kept and token.text in ("+", "-") and _is_marker(kept[-1], token):
            kept.append(replace(token, role=Role.ANSWER, value="positive" if token.text == "+" else "negative"))
        elif token.role == Role.DASH:
            ranged = kept and kept[-1].role in (Role.NUMBER, Role.UNIT, Role.TIME)
            if ranged and has(tokens[i + 1 : i + 2], Role.NUMBER, Role.COMPARE):
                kept.append(token)
        elif token.role == Role.NUMBER and token.source[max(token.start - 1, 0)] == "-" and _takes_sign(kept):
            kept.append(replace(token, number=-token.number))
        else:
            kept.append(token)
    return kept


def _is_marker(name: Token, sign: Token) -> bool:
    """ "ER+/HER2-", but not the hyphen of "ER- or PR-positive"."""
    rest = sign.source[sign.end :]
    is_hyphen = sign.text == "-" and (rest[:1].isalnum() or _HYPHENED.match(rest))
    return sign.start == name.end and any("qualitative" in c.tags for c in name.concepts) and not is_hyphen


def _takes_sign(before: Tokens) -> bool:
    return has(before[-1:], Role.COMPARE, Role.BETWEEN, Role.AND, Role.PREPOSITION)
