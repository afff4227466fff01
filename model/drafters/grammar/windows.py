"""A length of time as a window: "within 6 months before screening", "for at least a year", "4 weeks since"."""

from dataclasses import replace
from typing import cast

from model.chart import Kind
from model.drafters.grammar.amounts import is_exact, length, time_unit
from model.drafters.grammar.cues import is_among
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, find, has, merged, text_of
from model.plan.tree import Bound, Tense, Window

SPAN = "span"  # the value of "for 3 months before screening", which may mean all of them or any
SHORT = "short"  # and of "for less than 3 months", which tells only when a diagnosis began
UNREAD = "unread time"  # and of a length of time that counts from some other day

_FINDINGS = (Kind.DIAGNOSIS, Kind.OBSERVATION)
_LAST = ("past", "previous", "preceding", "prior")


def window(tokens: Tokens) -> Tokens | None:
    at = cast(int, find(tokens, Role.AMOUNT))
    amount, lead, after = tokens[at], tokens[:at], tokens[at + 1 :]
    if not time_unit(amount) or amount.value == "age":
        return None
    bounds = amount.limits[0]
    is_recent = any(token.role == Role.TENSE and token.text.lower() in _LAST for token in lead[-1:])  # "in preceding"
    counted_back = has(after[:1], Role.BEFORE) or (has(after[:1], Role.TENSE) and after[0].value == Tense.EVER)
    is_long = len(bounds) == 1 and bounds[0].comparator[0] == ">"
    is_from = is_long and not lead and text_of(after[:1]) == "from" and not has(after, Role.ANCHOR, Role.WORD)
    is_since = has(after[:1], Role.SINCE) or (is_from and has(after, Role.CONCEPT))
    if not (has(lead, Role.WITHIN, Role.FOR) or is_recent or counted_back or is_since):
        return None
    if is_since:  # "at least 4 weeks since surgery" is "no surgery within 4 weeks"
        is_least = bounds[0].comparator[0] == ">"
        if len(bounds) == 2 and not is_exact(bounds) and not amount.text.lower().startswith("at least"):
            return [_unread(tokens[: at + 2]), *after[1:]]
        window = replace(merged(tokens[: at + 2], Role.WINDOW), window=Window("within", length(bounds[0])))
        negation = [merged(lead or [amount], Role.NOT)] if is_least else []
        return [*negation, window, *after[1:]]
    lasts = is_long or (has(lead, Role.FOR) and not has(lead, Role.WITHIN) and not is_recent)
    if len(bounds) == 2 and not is_exact(bounds):
        return [_unread(tokens)]
    if lasts and bounds[0].comparator[0] == "<":
        short = replace(merged(tokens, Role.WINDOW), value=SHORT, window=Window("new", length(bounds[0])))
        return [_unread(tokens) if has(after, Role.WORD, Role.CONCEPT, Role.THERAPY, Role.NOUN) else short]
    said_from = counted_back or (has(after[:1], Role.PREPOSITION) and after[0].text.lower() in ("of", "from"))
    named = (i for i, token in enumerate(after) if token.concepts and token.concepts[0].kind in _FINDINGS)
    start = after[: next((i for i in named if has(after[:i], Role.ANCHOR)), len(after))]  # "... of entry ALT < 40"
    if not said_from:
        taken = 0
    elif _is_study_day(start):
        taken = len(start)
    else:  # "within 6 months of surgery" counts from another day than ours
        return [_unread(tokens)]
    whole = as_window(tokens[: at + 1 + taken], replace(bounds[0], comparator=">=" if lasts else "<="))
    return [replace(whole, value=SPAN if lasts and counted_back and not is_long else ""), *after[taken:]]


def ahead(tokens: Tokens) -> Tokens | None:
    """ "In the next 6 months" and "within 6 months after baseline" are about what is planned."""
    is_timed = has(tokens[:1], Role.WINDOW) or time_unit(tokens[-1])
    is_ahead = is_timed and any(is_among(token, "ahead") for token in tokens[1:3])
    return [replace(merged(tokens, Role.TENSE), value=Tense.PLANNED)] if is_ahead else None


def numbered_visit(tokens: Tokens) -> Tokens | None:
    """ "Screening visit 1"."""
    return [merged(tokens, Role.ANCHOR)] if tokens[0].text.lower().endswith(("visit", "visits")) else None


def over_the(tokens: Tokens) -> Tokens | None:
    """ "Over the 3 months before" is no "more than 3 months"."""
    is_window = merged(tokens[:2], Role.WORD).text.lower() == "over the" and time_unit(tokens[-1])
    return [merged(tokens[:2], Role.WITHIN), tokens[-1]] if is_window else None


def as_window(tokens: Tokens, bound: Bound) -> Token:
    window = Window("for" if bound.comparator[0] == ">" else "within", length(bound))
    return replace(merged(tokens, Role.WINDOW), window=window)


def _unread(tokens: Tokens) -> Token:
    return replace(merged(tokens, Role.WORD), value=UNREAD)


def _is_study_day(words: Tokens) -> bool:
    """Whether a window that ends at these words ends about now. What it is "before" is the study's own treatment."""
    if any(is_among(token, "past events") for token in words):
        return False
    if has(words, Role.ANCHOR) or not has(words, Role.WORD, Role.CONCEPT, Role.NOUN, Role.DETAIL):
        return True
    named = concepts_of(words)
    return has(words[:1], Role.BEFORE) and len(named) < 2 and all(c.kind in (Kind.DRUG, Kind.PROCEDURE) for c in named)
