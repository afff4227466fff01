"""The words that the items of a list share.

"History of stroke or MI within 6 months" is read as "history of stroke within 6 months" or "history of MI within
6 months". Sharing copies tokens, so that each item can then be read alone.
"""

from collections.abc import Sequence
from dataclasses import replace

from model.chart import Kind
from model.drafters.grammar.cues import table, word_list
from model.drafters.grammar.measures import observed
from model.drafters.grammar.narrowed import subject, tail
from model.drafters.grammar.phrases import is_foreign, opening
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, find, has, without
from model.drafters.grammar.treatments import REQUIRING
from model.terminology.concept import Concept, Route

_TIMING = {Role.TENSE, Role.WINDOW, Role.ENDED}
_SHARED = {*_TIMING, Role.SUSPECTED, Role.OTHER, Role.ALLERGY, Role.ROUTE, Role.DEGREE, Role.THERAPY, Role.ANSWER}
_NARROWING = (Role.DEGREE, Role.DETAIL, Role.HEADING)
_TRAILING = (Role.WORD, Role.AMOUNT, Role.GRADE, Role.DETAIL)
_LOCAL = frozenset({Route.TOPICAL, Route.INHALED})
_FAR_APART = 10  # times: two limits of one measurement are closer
_FRESH_STARTS = (Role.TENSE, Role.ALLERGY, Role.PEOPLE, Role.WITH, Role.PERSON, Role.MUST, Role.NOT, Role.WITHOUT)


def shared(items: Sequence[Tokens]) -> list[Tokens]:
    whole: list[Tokens] = list(items)
    is_pair = len(items) == 2
    giver = 0
    for i in range(1, len(items)):
        if starts_afresh(items[i]):
            giver = i
        else:
            own = completed(items[i], whole[i - 1])
            whole[i] = [*shared_opening(whole[giver], own, is_pair=is_pair), *own]
            giver = i if has(own, Role.CONCEPT) else giver
    for i in range(len(items) - 2, -1, -1):
        if not starts_afresh(items[i + 1]):
            whole[i] = [*whole[i], *_shared_closing(whole[i + 1], whole[i])]
            is_bare = not has(opening(items[i + 1]), Role.OTHER, Role.DEGREE, Role.FILLER)
            if is_bare or _is_purpose(whole[i + 1], whole[i]):
                whole[i] = [*whole[i], *_shared_tail(whole[i + 1], whole[i], is_pair=is_pair)]
        elif not has(opening(items[i + 1]), *_FRESH_STARTS) and not has(whole[i], Role.WINDOW):
            # "... or change in dose within a month"
            whole[i] = [*whole[i], *(token for token in whole[i + 1][-2:] if token.role == Role.WINDOW)]
    return whole


def starts_afresh(item: Tokens) -> bool:
    """ "..., or use of warfarin" borrows nothing, but "... or any component of the vaccine" does."""
    lead = opening(item)
    if has(lead, *_FRESH_STARTS):
        return True
    is_part = any(token.value == "thing" or token.role == Role.EXCIPIENTS for token in lead)
    return has(lead[1:], Role.PREPOSITION) and not has(lead, Role.OTHER) and not is_part


def shared_opening(giver: Tokens, taker: Tokens, *, is_pair: bool = True) -> Tokens:
    """The words that `taker` borrows from the item or lead line before it."""
    lead = opening(giver)
    if is_foreign(lead) or has(lead, Role.PERSON):
        return without(lead, Role.NOT)
    given, taken = kind_of(giver), kind_of(taker)
    if taken == Kind.OBSERVATION:
        roles = {Role.WINDOW} if has(taker, Role.AMOUNT, Role.ANSWER) else {Role.ANSWER, Role.WINDOW}
    elif not has(taker, Role.CONCEPT, Role.WORD, Role.NOUN, Role.THERAPY, Role.DETAIL):
        roles = set()
    elif given not in (taken, None) and taken:
        roles = _TIMING | {Role.ANSWER if taken == Kind.DIAGNOSIS else Role.ALLERGY}
        is_placed = any(token.value in table("sites.toml") for token in lead)  # "pelvic tumor or surgery"
        is_major = is_pair and any(token.text.lower() == "major" for token in lead)  # "major trauma or surgery"
        roles |= {Role.DEGREE} if is_major else set()
        roles |= {Role.DETAIL} if is_placed or Kind.DIAGNOSIS not in (given, taken) else set()
    else:
        roles = _SHARED | {Role.DETAIL, Role.HEADING}
    own = opening(taker)
    names_route = any(_LOCAL & {*concept.tags, concept.name.split()[0]} for concept in concepts_of(taker)[:1])
    is_closed = has(giver[-1:], Role.WINDOW) and has(giver, Role.CONCEPT) and has(taker, Role.WINDOW)
    if has(own, *_NARROWING, Role.OTHER, Role.WORD, Role.ROUTE) or names_route or is_closed:
        roles -= {*_NARROWING, Role.ROUTE}
    if any(token.end == other.end for token in giver if token.concepts for other in taker):
        roles -= set(_NARROWING)  # "chronic or opportunistic infection" are two kinds of one head
    if not has(giver, Role.CONCEPT):
        roles -= {Role.DETAIL, Role.HEADING}
    return [
        token
        for token in lead
        if token.role in roles
        and not has(own if token.role in _NARROWING else taker, token.role)
        and (token.role not in _NARROWING or _reaches(token, giver, taker, is_pair=is_pair))
    ]


def _reaches(word: Token, giver: Tokens, taker: Tokens, *, is_pair: bool) -> bool:
    """ "Chronic pancreatitis, gout or lupus" is about any gout. "Lumbar fracture, cyst or tumor" is all lumbar."""
    if not (word.qualifier or word.inner):
        return False
    named = concepts_of(taker)
    is_of_state = not word_list("degrees of a state").isdisjoint(word.value.split(" or "))
    is_of_state |= word.value == "severe" and any("event" not in c.tags for c in concepts_of(giver)[:1])
    if is_of_state and any("event" in c.tags or c.name.startswith("unstable") for c in named[:1]) and not is_pair:
        return False  # "symptomatic heart failure, unstable angina or stroke"
    is_wide = word.value in word_list("wide degrees") or (word.role == Role.DEGREE and " or " in word.value)
    is_of_treatments = word.value not in table("sites.toml") and kind_of(taker) in (Kind.DRUG, Kind.PROCEDURE)
    return is_pair or is_wide or is_of_treatments or any(map(is_general, named[:1]))


def is_general(concept: Concept) -> bool:
    return "broad" in concept.tags or len(concept.ancestors) <= 2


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
    counted = without(tokens[tokens.index(amount) + 1 :], Role.GRADE)[:1]
    if has(counted, Role.WORD) and not own[0].unit:
        return tokens  # "... and at most a 4-point improvement"
    if before[0].unit and not own[0].unit and own[0].number * _FAR_APART < before[0].number:
        return tokens  # "... on at least 2 days"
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
        return [t for t in closing if t.role in (Role.AMOUNT, Role.ANSWER, Role.WINDOW) or _is_other_limit(t, giver)]
    tenses = [token for token in taker[len(opening(taker)) :] if token.role == Role.TENSE]
    is_timeless = any(token.text.lower() != "history" for token in tenses)  # "... at any time"
    if is_timeless or not has(taker, Role.CONCEPT, Role.WORD, Role.NOUN, Role.DETAIL):
        return []
    roles = {Role.WINDOW, Role.ENDED, *((Role.ALLERGY, Role.ANSWER) if kind_of(giver) == kind_of(taker) else ())}
    return [
        token for token in closing if token.role in roles and token not in tail(giver) and not has(taker, token.role)
    ]


def _is_other_limit(token: Token, phrase: Tokens) -> bool:
    """The bracket of "AST and ALT < 3 x ULN (< 5 x ULN with liver metastases)" is about both."""
    is_remark = token.role == Role.BRACKET and has(phrase[: phrase.index(token)], Role.AMOUNT)
    return is_remark and not any(map(observed, token.inner)) and has(token.inner, Role.CONCEPT, Role.WORD)


def _is_purpose(giver: Tokens, taker: Tokens) -> bool:
    """ "Surgery, radiation or systemic therapy for lung cancer"."""
    return has(tail(giver)[:1], Role.FOR) and {kind_of(giver), kind_of(taker)} <= {Kind.DRUG, Kind.PROCEDURE}


def _shared_tail(giver: Tokens, taker: Tokens, *, is_pair: bool) -> Tokens:
    """ "Surgery or trauma of the spine" is not any surgery; "asthma, gout or cancer of the eye" is any gout."""
    concept = next((concept for token in taker if (concept := subject(token, taker))), None)
    is_kind_of_giver = concept and any(concept != other and concept.is_a(other) for other in concepts_of(giver)[:1])
    if not concept or tail(taker) or (is_kind_of_giver and not is_pair) or any(map(observed, giver)):
        return []
    head = find(giver, Role.CONCEPT, Role.WORD) or 0
    after = giver[head + 1 :] if has(giver, Role.CONCEPT) else []
    start = next((i for i, t in enumerate(after) if t.role in _TRAILING or t.value == "grade"), None)
    late = giver[head + 1 :][find(giver[head + 1 :], Role.RELATIVE, Role.PREPOSITION) or len(giver) :]
    narrowing = tail(giver) or (
        giver[head + 1 + start :] if start is not None else late if has(late, Role.WORD, Role.DETAIL) else []
    )
    is_wide = is_general(concept) or any(token.value == "grade" for token in narrowing)
    is_near = (
        has(narrowing[:1], Role.PREPOSITION, Role.WORD, Role.DETAIL, Role.WITH) and narrowing[0].value != REQUIRING
    )
    is_alike = (kind_of(giver) == kind_of(taker) and (is_pair or not is_near)) or _is_purpose(giver, taker)
    is_alike |= is_pair and any(token.value in table("sites.toml") for token in narrowing)
    return (
        without(narrowing, Role.WINDOW, Role.BRACKET)
        if (is_wide or is_alike) and kind_of(giver) != Kind.OBSERVATION
        else []
    )
