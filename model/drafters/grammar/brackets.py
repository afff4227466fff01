"""What a bracket is: a repetition to drop, a few words to read in line, or a remark of its own."""

import re
from collections.abc import Callable
from dataclasses import replace

from model.chart import Kind
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, has, merged
from model.terminology.units import read_unit

_DEEPEST = 4
_LONGEST_NAME = 8  # tokens
_ABBREVIATION = re.compile(r"[A-Za-z][\w-]*[A-Z][\d-]*s?|\w{1,3}")
_SMALL = {Role.FILLER, Role.PREPOSITION, Role.ANCHOR, Role.SLASH, Role.COMMA, Role.OPEN, Role.CLOSE, Role.OR, Role.AND}
_IN_LINE = {Role.WINDOW, Role.TENSE, Role.DEGREE, Role.DETAIL, Role.ROUTE, Role.PEOPLE, Role.SUSPECTED, Role.OR}
_IN_LINE |= {Role.DOSE}
_ENDS_NAME = (Role.NUMBER, Role.COMPARE, Role.COLON, Role.STOP, Role.SEMICOLON, Role.OR, Role.NOT, Role.COMMA)

Chunk = Callable[[Tokens, int], list[Token]]  # reads the inside of a bracket, at a depth


def bracketed(tokens: Tokens, depth: int, chunk: Chunk) -> list[Token]:
    kept: list[Token] = []
    level = opened = 0
    for i, token in enumerate(tokens):
        if token.role == Role.OPEN:
            opened = opened if level else i
            level += 1
        elif token.role == Role.CLOSE:
            level = max(level - 1, -1)
        elif not level:
            kept.append(token)
        if level < 0:  # the "a)" of a list run into one line
            level = 0
            if kept and len(kept[-1].text) <= 3 and not has(kept[-2:-1], Role.DASH, Role.COMPARE, Role.GRADE):
                kept[-1] = merged([token], Role.SEMICOLON)
        elif (token.role == Role.CLOSE and not level) or (level and i == len(tokens) - 1):
            whole, inner = tokens[opened : i + 1], tokens[opened + 1 : i + (token.role != Role.CLOSE)]
            if size := _spelled_out(inner, kept):
                kept[-size:] = [replace(inner[0], start=kept[-size].start)]
            elif depth >= _DEEPEST:
                kept.append(merged(whole, Role.WORD))
            elif not _repeats(inner, kept):
                kept += _bracket(whole, chunk([_as_comma(token) for token in inner], depth + 1))
    return kept


def _spelled_out(inner: Tokens, before: Tokens) -> int:
    """How many tokens spell a known abbreviation in unknown words: "alanine transferase (ALT)"."""
    if len(inner) != 1 or not inner[0].concepts or not _ABBREVIATION.fullmatch(inner[0].text):
        return 0
    letters = re.compile(".*?".join(filter(str.isalnum, inner[0].text.lower()[:_LONGEST_NAME])))
    for size in range(1, min(len(before), _LONGEST_NAME) + 1):
        name = before[-size:]
        if name[0].role in _ENDS_NAME or name[0].concepts == inner[0].concepts:
            break
        if letters.match(merged(name, Role.WORD).text.lower()[:60]):
            return size if has(name, Role.WORD, Role.DETAIL, Role.HEADING) else 0
    return 0


def _repeats(inner: Tokens, before: Tokens) -> bool:
    """Whether it only abbreviates, cites, or says again what came before."""
    roles = {token.role for token in inner} - _SMALL
    if not roles or roles in ({Role.LIMIT}, {Role.COMPARE}) or has(inner[:1], Role.SEE):
        return True
    if named := concepts_of(inner):
        earlier = [concept for token in before[-3:] for concept in token.concepts]
        is_same = all(concept in earlier for concept in named)
        is_class = len(inner) == 1 and any(c.is_a(named[0]) for c in concepts_of(before[-1:]))  # "filgrastim (G-CSF)"
        # "Transaminases (AST, ALT)", "hepatitis B (HBsAg)"
        are_tests = all(c.kind == Kind.OBSERVATION for c in named) and any(
            "qualitative" in named[0].tags
            if c.kind == Kind.DIAGNOSIS
            else c.kind == Kind.OBSERVATION and len(named) > 1
            for c in concepts_of(before[-1:])
        )
        return (is_same or is_class or (are_tests and Role.NUMBER not in roles)) and roles <= {
            Role.CONCEPT,
            Role.NUMBER,
        }
    if roles == {Role.NUMBER, Role.TIME} and len(inner) == 2:  # "4 weeks (28 days)"
        return has(before[-1:], Role.TIME)
    if roles == {Role.NUMBER}:
        return has(before[-1:], Role.NUMBER)
    text = merged(inner, Role.WORD).text
    is_unit = (unit := read_unit(text, 0)) is not None and unit[1] == len(text)
    return is_unit or bool(_ABBREVIATION.fullmatch(text) and not has(inner[:1], Role.NUMBER, Role.GRADE))


def _as_comma(token: Token) -> Token:
    return replace(token, role=Role.COMMA) if token.role in (Role.STOP, Role.SEMICOLON) else token


def _bracket(whole: Tokens, chunks: Tokens) -> Tokens:
    """One that only completes its phrase is opened up."""
    words = [t for t in chunks if t.role not in (Role.FILLER, Role.PREPOSITION, Role.ANCHOR, Role.DEFINED, Role.GRADE)]
    if all(token.role in _IN_LINE or token.text.lower() == "metastatic" for token in words):
        return [token for token in chunks if token.role != Role.DEFINED]
    return [replace(merged(whole, Role.BRACKET), inner=tuple(chunks))]
