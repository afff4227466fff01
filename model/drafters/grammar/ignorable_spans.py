"""Words that ask nothing of a patient: whose definition applies, how a finding was made, why a criterion is there."""

from model.chart import Kind
from model.drafters.grammar.cues import is_among
from model.drafters.grammar.measures import PREGNANCY_TEST, observed
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, find, has, merged
from model.drafters.grammar.trace import fire

TEST = "procedure:diagnostic procedure"
_ANY_TEST = (TEST, "procedure:laboratory test")
_BETWEEN = (Role.FILLER, Role.OR, Role.AND, Role.SLASH, Role.ANCHOR, Role.OPEN, Role.CLOSE, Role.ACCORDING)
_IN_TITLE = (Role.WORD, Role.NUMBER, Role.PREPOSITION, Role.DETAIL, Role.HEADING, Role.GRADE, Role.NOUN, Role.DASH)
_LONGEST = 30  # tokens
_MOST_PLAIN_WORDS = 2  # of a title, that are neither capitalized nor known


def without_ignorable_spans(tokens: Tokens, *, wanted: bool) -> list[Token]:
    kept: list[Token] = []
    i = 0
    while i < len(tokens):
        token = tokens[i]
        size = _aside(token, kept, tokens[i + 1 : i + _LONGEST], wanted=wanted)
        if size:
            fire("aside")
            kept.append(merged(tokens[i : i + size], Role.FILLER))
        elif token.role == Role.NOTE:
            kept.append(merged([token], Role.STOP))
            size = 1 + has(tokens[i + 1 : i + 2], Role.COLON)
        else:
            kept.append(merged([token], Role.FILLER) if token.role in (Role.SOURCE, Role.ACCORDING) else token)
        i += size or 1
    return kept


def _aside(token: Token, before: Tokens, after: Tokens, *, wanted: bool) -> int:
    """How many tokens, from this one on."""
    if token.role in (Role.ACCORDING, Role.DEFINED) or (
        token.role in (Role.PREPOSITION, Role.THROUGH) and is_among(token, "by")
    ):
        is_measured = any(map(observed, before[-4:])) and not has(before[-4:], Role.NUMBER)
        size = _source(after) or (_methods(after, is_measured=is_measured) if _names_finding(before) else 0)
        return size and size + 1
    if token.role == Role.OPEN:
        is_shown = any(is_among(word, "shows") for word in before[-1:])  # "evidence (e.g., CT) of"
        size = _source(after) or (_methods(after) if is_shown or _names_finding(before[-3:]) else 0)
        return size + 2 if size and has(after[size : size + 1], Role.CLOSE) else 0
    if has(before[-1:], Role.ANSWER) and any(concept.id in _ANY_TEST for concept in token.concepts):
        return 1  # "a positive laboratory test for"
    if _is_method(token):  # "MRI-confirmed stroke", "CT evidence of"
        size = _methods([token, *after])
        rest = after[size - 1 :]
        is_shown = bool(size) and any(is_among(word, "shows") for word in after[max(size - 2, 0) : size])
        is_shown &= _names_finding(rest[:5])
        return size if is_shown and not has(before[-2:], Role.ANSWER) else 0
    if token.role == Role.BARRED and not wanted and before and _is_last(after):  # "... will be excluded because ..."
        end = find(after, Role.STOP, Role.SEMICOLON, Role.COLON, Role.EXCEPT, Role.UNLESS, Role.IF)
        return 0 if _is_in_bracket(before) else 1 + (len(after) if end is None else end)
    return 0


def _is_last(after: Tokens) -> bool:
    rest = [token for token in after if token.role not in (Role.FILLER, Role.PREPOSITION, Role.ANCHOR, Role.FOR)]
    return not rest or has(rest[:1], Role.STOP, Role.EXCEPT, Role.UNLESS) or is_among(rest[0], "reasons")


def _is_in_bracket(before: Tokens) -> bool:
    return sum((token.role == Role.OPEN) - (token.role == Role.CLOSE) for token in before) > 0


def _names_finding(tokens: Tokens) -> bool:
    return any(
        token.role == Role.NOUN or any(concept.kind in (Kind.DIAGNOSIS, Kind.OBSERVATION) for concept in token.concepts)
        for token in tokens
    )


def _is_method(token: Token) -> bool:
    return token.role == Role.METHOD or any(TEST in concept.ancestors for concept in token.concepts[:1])


def _is_bare_test(tokens: Tokens) -> bool:
    """ "... confirmed by a pregnancy test", with no result after it."""
    is_test = any(concept.id == PREGNANCY_TEST for concept in tokens[0].concepts)
    return is_test and not has(tokens[1:3], Role.ANSWER, Role.COMPARE)


def _methods(tokens: Tokens, *, is_measured: bool = False) -> int:
    """ "... by echocardiogram or MUGA scan". How a finding was made is left to staff."""
    size = depth = 0
    for i, token in enumerate(tokens):
        depth += (token.role == Role.OPEN) - (token.role == Role.CLOSE)
        if depth < 0:
            break
        is_named = _is_method(token) or is_among(token, "methods") or _is_bare_test(tokens[i:])
        is_part = token.role == Role.WORD or token.text.lower() in ("tumor", "tumour")  # "3D scanning", "tumor biopsy"
        if is_named or (size and token.role == Role.CLOSE) or (is_part and size == i > 0):
            size = size if depth else i + 1
        elif not (is_part or token.role in (*_BETWEEN, Role.COMMA, Role.DETAIL, Role.HEADING, Role.EXAMPLE)):
            break
    results = () if is_measured else (Role.COMPARE, Role.NUMBER)
    return 0 if has(tokens[size : size + 1], Role.WORD, Role.RELATIVE, *results) else size


def _source(tokens: Tokens) -> int:
    """ "... the 2010 ACR/EULAR criteria", "... the International Classification of Headache Disorders"."""
    size = depth = plain = 0
    is_cited = False
    for i, token in enumerate(tokens):
        depth += (token.role == Role.OPEN) - (token.role == Role.CLOSE)
        is_name = token.text[0].isupper() and token.role not in (Role.NOT, Role.COMPARE, Role.TENSE)
        is_scale = any(concept.kind == Kind.OBSERVATION for concept in token.concepts)
        plain += token.role in _IN_TITLE and token.text.islower() and token.role != Role.PREPOSITION
        is_part = token.role in (*_BETWEEN, *_IN_TITLE, Role.SOURCE) or (is_name and not (is_cited and is_scale))
        is_part |= token.role == Role.COMMA and (depth > 0 or has(tokens[i + 1 : i + 2], Role.SOURCE))
        is_next_item = is_cited and token.concepts and has(tokens[i - 1 : i], Role.OR, Role.AND, Role.SLASH)
        is_numbered = token.role in (Role.GRADE, Role.COHORT) and has(tokens[i + 1 : i + 2], Role.NUMBER, Role.COMPARE)
        if depth < 0 or not is_part or is_next_item or is_numbered or plain > _MOST_PLAIN_WORDS:
            break
        is_cited |= token.role == Role.SOURCE
        is_year = token.role == Role.NUMBER and (token.number > 1900 or has(tokens[i - 1 : i], Role.SOURCE))
        if is_cited and not depth and (token.role in (Role.SOURCE, Role.CLOSE) or is_name or is_year):
            size = i + 1
    return 0 if has(tokens[size : size + 1], Role.COMPARE) else size
