"""An organ's function with no limit given: "adequate renal function" is no severe renal impairment."""

from dataclasses import replace

from model.drafters.grammar.cues import is_among, longest_cue, table
from model.drafters.grammar.measures import observed
from model.drafters.grammar.roles import SEPARATORS, Role
from model.drafters.grammar.tokens import Token, Tokens, has, merged, without
from model.terminology.vocabulary import Vocabulary

_IN_PHRASE = (Role.HEADING, Role.DETAIL, Role.ANSWER, Role.ANCHOR, *SEPARATORS)
_FAILURE = "organ failure"


def with_organ_functions(tokens: Tokens, vocabulary: Vocabulary, *, wanted: bool) -> Tokens:
    ends = [i for i, token in enumerate(tokens) if token.role == Role.HEADING and _is_function(token)]
    if not ends or has(tokens, Role.NUMBER, Role.LIMIT, Role.DEFINED, Role.OPEN) or any(map(observed, tokens)):
        return tokens
    end = ends[-1] + 1 + has(tokens[ends[-1] + 1 : ends[-1] + 2], Role.ANSWER)
    start = next((i + 1 for i in range(end - 1, -1, -1) if tokens[i].role not in _IN_PHRASE), 0)
    words = without(tokens[start:end], Role.ANCHOR, *SEPARATORS)
    qualities = [token for token in words if token.role == Role.ANSWER or is_among(token, "qualities")]
    names = dict.fromkeys(name for token in words if token not in qualities for name in _impairments(token))
    is_good = any(token.value == "normal" or is_among(token, "good") for token in qualities)
    is_led = has(tokens[end:], Role.COLON) or has(tokens[start : start + 1], *SEPARATORS)
    if len(qualities) != 1 or not names or "" in names or is_led or (is_good and not wanted):
        return tokens
    severe, _ = longest_cue(["severe"], 0) or (tokens[0], 0)
    whole, read = merged(tokens[start:end], Role.CONCEPT), list(tokens[:start])
    for i, name in enumerate(names):
        is_graded = qualities[0].role != Role.ANSWER and name != _FAILURE
        concepts = (vocabulary[f"diagnosis:{name}"],)
        read += [replace(whole, role=Role.AND if is_good else Role.OR)] * bool(i)
        read += [replace(whole, concepts=concepts, qualifier=severe.qualifier if is_graded else None)]
        read += [replace(whole, role=Role.NAIVE)] * is_good
    return [*read, *tokens[end:]]


def _is_function(token: Token) -> bool:
    return token.text.lower().split()[-1] in ("function", "functions", "functioning", "reserve")


def _impairments(token: Token) -> list[str]:
    """An empty name stands for an organ that has none."""
    words = token.text.lower().replace("-", " ").split()
    names = [_FAILURE] * ("organ" in words) + [table("sites.toml")["bone marrow"]["impairment"]] * ("marrow" in words)
    return names if names or _is_function(token) else [table("sites.toml").get(token.value, {}).get("impairment", "")]
