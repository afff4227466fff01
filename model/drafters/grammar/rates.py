"""How often or how much: "over 14 drinks a week". No chart is trusted to count, so a rate only narrows its concept."""

import re
from dataclasses import replace

from model.drafters.grammar.amounts import OPPOSITE
from model.drafters.grammar.cues import listed, table
from model.drafters.grammar.measures import observed
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, merged
from model.drafters.grammar.words import limits_in_words
from model.plan.tree import Qualifier
from model.terminology.vocabulary import Vocabulary

_EACH = re.compile(r"(?:\b(?:per|an?|each|every) |/ ?)(?:day|night|week|wk|month|year)$|\b(?:dai|week|month|night)ly$")
_COUNTS = re.compile(r"(?:|d|day|h|\[iU\])(?:/(?:d|wk|mo|a))?")  # units that are no dose or result
_BETWEEN = {Role.FILLER, Role.PREPOSITION, Role.TIMES, Role.TIME, Role.DEGREE, Role.DETAIL, Role.DOSE, Role.SLASH}
_NAMING = (Role.CONCEPT, Role.DEGREE, Role.DETAIL)
_LONGEST = 8  # tokens


def with_rates(tokens: Tokens, vocabulary: Vocabulary) -> Tokens:
    for at in range(len(tokens) - 1, -1, -1):
        if tokens[at].role == Role.AMOUNT and (size := _size(tokens[at : at + _LONGEST], tokens[max(at - 4, 0) : at])):
            tokens = [*tokens[:at], *_rate(tokens[at : at + size], vocabulary), *tokens[at + size :]]
    return tokens


def _size(tokens: Tokens, before: Tokens) -> int:
    amount = tokens[0]
    if len(amount.limits) > 1 or not _COUNTS.fullmatch(amount.limits[0][-1].unit) or any(map(observed, before)):
        return 0
    for i, token in enumerate(tokens):
        if i and not (token.role in _BETWEEN or _habit(token) or (token.concepts and not observed(token))):
            break
        if _EACH.search(merged(tokens[: i + 1], Role.WORD).text.lower()):
            return i + 1
    return 0


def _rate(tokens: Tokens, vocabulary: Vocabulary) -> Tokens:
    """ "At most 2 a day" holds for whoever has none, so it is read as "not above 2 a day"."""
    amount, whole = tokens[0], merged(tokens, Role.DETAIL)
    habits = [vocabulary[f"diagnosis:{name}"] for name in dict.fromkeys(map(_habit, tokens)) if name]
    named = [token for token in tokens[1:-1] if token.role in _NAMING and not _habit(token)]
    named += [replace(whole, role=Role.CONCEPT, start=whole.end, concepts=(habit,)) for habit in habits]
    bound = amount.limits[0][0]
    if bound.comparator[0] == ">":
        return [replace(whole, value="rate", qualifier=Qualifier(whole.text, understood=True)), *named]
    limit = limits_in_words(((replace(bound, comparator=OPPOSITE[bound.comparator]),),))
    qualifier = Qualifier(limit + whole.text[len(amount.text) :], understood=True)
    return [replace(whole, value="rate", qualifier=qualifier), *named, merged(tokens[-1:], Role.NAIVE)]


def _habit(token: Token) -> str:
    words = set(re.findall(r"[a-z]+", token.text.lower()))
    is_portion = token.role in (Role.WORD, Role.AMOUNT, Role.CONCEPT)
    habits = table("idioms.toml")["portions"].items()
    return next((name for name, portions in habits if is_portion and not words.isdisjoint(listed(portions))), "")
