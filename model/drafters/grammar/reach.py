"""Words of a list that may or may not be meant of an item to which `sharing` did not give them.

A window or a degree gives the item a second reading. Longer words put the whole criterion in doubt.
"""

from collections.abc import Sequence
from itertools import takewhile

from model.chart import Kind
from model.drafters.grammar.cues import is_among, longest_cue, table
from model.drafters.grammar.measures import observed
from model.drafters.grammar.narrowed import tail
from model.drafters.grammar.phrases import is_foreign, opening
from model.drafters.grammar.roles import EXCEPTIONS, PEOPLE, Role
from model.drafters.grammar.sharing import is_general, kind_of, starts_afresh
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, find, has, without
from model.drafters.grammar.trace import Doubt, doubt, fire
from model.drafters.grammar.windows import UNREAD
from model.plan.tree import Tense

_TREATMENTS = {Kind.DRUG, Kind.PROCEDURE}
_ADJECTIVE_ENDINGS = ("al", "ic", "ar", "ous", "ary")
_NARROWING = (Role.DEGREE, Role.DETAIL, Role.HEADING, Role.WORD, Role.OTHER, Role.ROUTE)


def perhaps_shared(items: Sequence[Tokens], at: int, whole: Tokens, link: Role | None) -> Tokens | None:
    """The item's narrower reading, if it has one. `whole` is the item with the words that it surely shares."""
    item = items[at]
    if _may_lack_limit(items, at, whole):
        doubt(Doubt.REACH)
    if kind_of(item) in (None, Kind.OBSERVATION) or all(concept.sex for concept in concepts_of(item)):
        return None  # nothing narrows a result, or a pregnancy
    is_narrowed = not tail(whole) and any(_may_narrow(items, at, later) for later in range(at + 1, len(items)))
    is_timed = not has(whole, Role.WINDOW) and any(t.value == UNREAD and t not in whole for x in items[at:] for t in x)
    follows = at > 0 and (not starts_afresh(item) or _is_unfinished(items[at - 1]))
    is_half = link == Role.SLASH and len(item) == 1 and not concepts_of(items[at - 1])  # "hyperosmolar state/coma"
    if is_narrowed or is_timed or is_half or (follows and _may_continue(items[:at], whole)):
        doubt(Doubt.REACH)
    degrees = _degrees(items[at - 1], whole) if link in (Role.OR, Role.SLASH) and not starts_afresh(item) else []
    if degrees := degrees or _later_degrees(items[at + 1 :], whole):
        fire("degree_may_reach")
    if window := _window(items, at, whole):
        fire("window_may_reach")
    return [*degrees, *whole, *window] if degrees or window else None


def _may_lack_limit(items: Sequence[Tokens], at: int, whole: Tokens) -> bool:
    """ "Raised AST or ALT over 90 U/L" may not be any raised AST, nor "drugs against Zbx or FLT3" a result."""
    is_bare = any(observed(t) and not t.rule for t in items[at]) and not has(items[at], Role.ANSWER, Role.AMOUNT)
    is_object = at > 0 and has(items[at - 1][-1:], Role.WORD) and len(items[at]) == 1
    is_raised = has(whole, Role.ANSWER) and any(has(item, Role.AMOUNT, Role.NOT) for item in items)
    return is_bare and (is_object or is_raised)


def _may_narrow(items: Sequence[Tokens], at: int, later: int) -> bool:
    """ "Gout, asthma or any illness that would hinder the study" may be only such a gout."""
    item, giver = items[at], without(items[later], Role.BRACKET)
    excepted = [
        c for token in items[later] if has(token.inner, *EXCEPTIONS, Role.ALLOWED) for c in concepts_of(token.inner)
    ]
    if any(kind.is_a(concept) for kind in excepted for concept in concepts_of(item)):
        return True
    if not giver:
        return False
    words = tail(giver) if has(giver, Role.CONCEPT) else giver
    between = (each if has(each, Role.CONCEPT) else each[:1] for each in items[at + 1 : later + 1])
    is_open = not any(map(starts_afresh, between)) and not has(item, Role.WINDOW, Role.BRACKET)
    if is_open and words and has(giver, Role.CONCEPT) and item[-1].text.lower().endswith(_ADJECTIVE_ENDINGS):
        return True  # "fungal or viral infection of the mouth"
    if later == at + 1 and has(item[-2:], Role.FOR) and not has(item[-1:], Role.CONCEPT):
        return True  # "drugs for treatment or prevention of gout"
    own = words[: find(words, Role.RELATIVE)]
    if is_open and has(own[1:], Role.WORD, Role.DETAIL) and any(is_among(token, "where or when") for token in own):
        return later == at + 1 or not has(giver, Role.CONCEPT)  # "a rash or scar at the injection site"
    is_apart = has(opening(giver), Role.OTHER) or giver[0].text.lower() in ("a", "an", "any")
    if is_apart and not any(map(is_general, concepts_of(item))):
        return False  # "warfarin or another drug that ..." is one of them
    if any(t.value == "clause" or is_among(t, "modals") or is_among(t, "judgments") for t in words):
        return True
    if has(words[:1], Role.WITH) and has(giver, Role.CONCEPT):
        return is_open and later == at + 1
    is_near = later == at + 1 or kind_of(item) in _TREATMENTS or any(map(is_general, concepts_of(item)))
    return is_open and is_near and has(words, Role.RELATIVE, Role.FOR) and _are_alike(item, giver)


def _may_continue(earlier: Sequence[Tokens], whole: Tokens) -> bool:
    """ "Menopause due to surgery or chemotherapy", "brain tumor or injury", "surgery of the aorta, or surgery"."""
    before, named = earlier[-1], concepts_of(whole)
    lead = [token for token in opening(before) if token not in whole]
    if _is_unfinished(before):
        return True
    if has(before, Role.CONCEPT) and has(lead, Role.WORD, Role.RELATIVE, Role.BRACKET):
        return not has(opening(whole), Role.OTHER)  # "work-related neck or back pain"
    if tail(whole) or has(whole, Role.DETAIL, Role.HEADING):
        return False
    unnamed = [token for item in takewhile(lambda item: not concepts_of(item), earlier[::-1]) for token in item]
    if has(unnamed or tail(before), Role.RELATIVE, Role.FOR, Role.PERSON) or has(tail(before), Role.CONCEPT):
        return not has(before[-1:], Role.WINDOW) and not has(opening(whole), Role.DEGREE, Role.OTHER, Role.FILLER)
    is_local = any(is_among(token, "local findings") for token in whole)
    is_sited = is_local and any(cue.value in table("sites.toml") for item in earlier[-2:] for cue in _cues(item))
    return is_sited or (bool(tail(before)) and concepts_of(before)[:1] == named[:1])


def _is_unfinished(item: Tokens) -> bool:
    """The "allergy" of "allergy or resistance to aspirin"."""
    return not has(item, Role.CONCEPT, Role.WORD, Role.NOUN, Role.THERAPY, Role.PERSON, Role.AMOUNT, *PEOPLE)


def _cues(item: Tokens) -> list[Token]:
    """Its words, and the first word of each name in it: the "brain" of "brain tumor"."""
    firsts = (longest_cue(token.text.lower().split()[:1], 0) for token in item if token.concepts and " " in token.text)
    return [*item, *(found[0] for found in firsts if found)]


def _degrees(giver: Tokens, whole: Tokens) -> Tokens:
    """ "Gout, frequent headache or migraine", "allogeneic bone marrow or stem cell transplant"."""
    named = concepts_of(whole)
    is_wider = any(one != other and other.is_a(one) for one in named[:1] for other in concepts_of(giver)[-1:])
    if is_wider and not has(opening(whole), *_NARROWING, Role.FILLER):
        return [cue for cue in _cues(giver)[len(giver) :] if cue.role == Role.DETAIL]
    is_kin = any(one.is_a(other) for one in named for other in concepts_of(giver))  # "oral or inhaled steroids"
    if has(opening(whole), *_NARROWING, Role.FILLER) or is_kin or any("event" in concept.tags for concept in named):
        return []
    return [token for token in opening(giver) if token.role == Role.DEGREE]


def _later_degrees(later: Sequence[Tokens], whole: Tokens) -> Tokens:
    """ "Ascites or pleural effusion, with symptoms"."""
    if has(whole, Role.DEGREE, Role.DETAIL) or any(map(starts_afresh, later)):
        return []
    return [t for item in later[-1:] if _are_alike(whole, item) for t in item[1:][-1:] if t.role == Role.DEGREE]


def _window(items: Sequence[Tokens], at: int, whole: Tokens) -> Tokens:
    """ "Prior chemotherapy, or treatment with a biologic within 4 weeks"."""
    if has(whole, Role.WINDOW, Role.ALLERGY) or any(token.value in (Tense.NOW, Tense.PLANNED) for token in whole):
        return []
    words = [*opening(items[0]), *(token for later in items[at + 1 :] if _are_alike(whole, later) for token in later)]
    words = [each for token in words for each in (token, *token.inner[-1:])]
    return [token for token in words if token.window and token.window.relation == "within"][:1]


def _are_alike(item: Tokens, other: Tokens) -> bool:
    return (
        is_foreign(opening(other))
        or kind_of(other) in (None, kind_of(item))
        or {kind_of(item), kind_of(other)} <= _TREATMENTS
    )
