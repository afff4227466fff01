"""The words that the items of a list share.

"History of stroke or MI within 6 months" is read as "history of stroke within 6 months" or "history of MI within
6 months". Sharing copies tokens, so that each item can then be read alone.
"""

from collections.abc import Sequence
from dataclasses import replace

from model.chart import Kind
from model.criteria.measures import observed
from model.criteria.phrases import is_foreign, opening, subject, tail
from model.criteria.roles import Role
from model.criteria.tokens import Tokens, find, has, without

_TIMING = {Role.TENSE, Role.WINDOW}
_SHARED = {*_TIMING, Role.SUSPECTED, Role.OTHER, Role.ALLERGY, Role.ROUTE, Role.DEGREE, Role.THERAPY, Role.ANSWER}
_FRESH_STARTS = (Role.TENSE, Role.ALLERGY, Role.PEOPLE, Role.WITH, Role.PERSON, Role.MUST, Role.NOT, Role.WITHOUT)


def shared(items: Sequence[Tokens]) -> list[Tokens]:
    whole = [list(item) for item in items]
    giver = 0
    for i in range(1, len(items)):
        if starts_afresh(items[i]):
            giver = i
        else:
            own = completed(items[i], whole[i - 1])
            whole[i] = [*shared_opening(whole[giver], own), *own]
            giver = i if has(own, Role.CONCEPT) else giver
    for i in range(len(items) - 2, -1, -1):
        if not starts_afresh(items[i + 1]):
            whole[i] = [*whole[i], *_shared_closing(whole[i + 1], whole[i])]
            is_bare = not has(opening(items[i + 1]), Role.OTHER, Role.DEGREE, Role.FILLER)
            whole[i] += _shared_tail(whole[i + 1], whole[i], is_pair=len(items) == 2) if is_bare else []
    return whole


def starts_afresh(item: Tokens) -> bool:
    """ "..., or use of warfarin" borrows nothing."""
    lead = opening(item)
    return has(lead, *_FRESH_STARTS) or (has(lead[1:], Role.PREPOSITION) and not has(lead, Role.OTHER))


def shared_opening(giver: Tokens, taker: Tokens) -> Tokens:
    """The words that `taker` borrows from the item or lead line before it."""
    lead = opening(giver)
    if is_foreign(lead) or has(lead, Role.PERSON):
        return without(lead, Role.NOT)
    if kind_of(taker) == Kind.OBSERVATION:
        roles = {Role.WINDOW} if has(taker, Role.AMOUNT, Role.ANSWER) else {Role.ANSWER, Role.WINDOW}
    elif not has(taker, Role.CONCEPT, Role.WORD, Role.NOUN, Role.THERAPY):
        roles = set()
    elif kind_of(giver) not in (kind_of(taker), None) and kind_of(taker):
        roles = _TIMING | ({Role.ANSWER} if kind_of(taker) == Kind.DIAGNOSIS else set())
    else:
        roles = _SHARED - ({Role.DEGREE} if has(opening(taker), Role.DEGREE, Role.OTHER, Role.WORD) else set())
    return [token for token in lead if token.role in roles and not has(taker, token.role)]


def is_elliptical(tokens: Tokens) -> bool:
    """ "... or < 13 for men": an amount whose measurement was named before."""
    at = find(tokens, Role.AMOUNT)
    if at is None or tokens[at].value == "age" or any(map(observed, tokens)):
        return False
    return not has(tokens[:at], Role.CONCEPT, Role.WORD, Role.AGE)


def completed(tokens: Tokens, previous: Tokens) -> Tokens:
    """With the measurement, and if need be the sign, that it leaves out: "QTc > 450 in men or 470 in women"."""
    names = [token for token in previous if observed(token)]
    amounts = [token for token in previous if token.role == Role.AMOUNT]
    if not (names and amounts and is_elliptical(tokens)):
        return tokens
    amount, before = next(token for token in tokens if token.role == Role.AMOUNT), amounts[-1].limits[0]
    own = amount.limits[0]
    if len(before) == 1 and len(own) == 2 and own[0].number == own[1].number:
        signed = replace(amount, limits=((replace(own[0], comparator=before[0].comparator),),))
        tokens = [signed if token is amount else token for token in tokens]
    return [names[-1], *tokens]


def kind_of(tokens: Tokens) -> Kind | None:
    first = next((token for token in tokens if token.concepts), None)
    if first and observed(first) and (first.concepts[0].kind == Kind.OBSERVATION or has(tokens, Role.AMOUNT)):
        return Kind.OBSERVATION
    return concept.kind if first and (concept := subject(first, tokens)) else None


def _shared_closing(giver: Tokens, taker: Tokens) -> Tokens:
    closing = giver[len(opening(giver)) :] or giver
    if any(map(observed, taker)) and any(map(observed, giver)) and not has(taker, Role.AMOUNT, Role.ANSWER):
        return [token for token in closing if token.role in (Role.AMOUNT, Role.ANSWER, Role.WINDOW)]
    if not has(taker, Role.CONCEPT) or has(taker[len(opening(taker)) :], Role.TENSE):  # "... at any time"
        return []
    roles = {Role.WINDOW, *((Role.ALLERGY, Role.ANSWER) if kind_of(giver) == kind_of(taker) else ())}
    return [
        token for token in closing if token.role in roles and token not in tail(giver) and not has(taker, token.role)
    ]


def _shared_tail(giver: Tokens, taker: Tokens, *, is_pair: bool) -> Tokens:
    """ "Surgery or trauma of the spine" is not about any surgery; "asthma, gout or cancer of the eye" is about any gout."""
    concept = next((concept for token in taker if (concept := subject(token, taker))), None)
    if not concept or tail(taker):
        return []
    head = find(giver, Role.CONCEPT, Role.WORD) or 0
    start = find(giver[head + 1 :], Role.WORD, Role.AMOUNT, Role.GRADE) if has(giver, Role.CONCEPT) else None
    late = giver[head + 1 :][find(giver[head + 1 :], Role.RELATIVE, Role.PREPOSITION) or len(giver) :]
    narrowing = tail(giver) or (
        giver[head + 1 + start :] if start is not None else late if has(late, Role.WORD) else []
    )
    is_general = "broad" in concept.tags or len(concept.ancestors) <= 2
    is_alike = kind_of(giver) == kind_of(taker) and (is_pair or not has(narrowing[:1], Role.PREPOSITION, Role.WORD))
    return (
        without(narrowing, Role.WINDOW, Role.BRACKET)
        if (is_general or is_alike) and kind_of(giver) != Kind.OBSERVATION
        else []
    )
