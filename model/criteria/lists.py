"""Lists: which words their items share, and whether all or any of the items must hold.

"History of stroke or MI within 6 months" is read as "history of stroke within 6 months" or "history of MI
within 6 months". Sharing copies tokens, so that each item can then be read alone.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from model.chart import Kind
from model.criteria.measures import observed
from model.criteria.phrases import SILENT, is_foreign, opening, subject, tail
from model.criteria.roles import Role
from model.criteria.tokens import Token, Tokens, find, has
from model.criteria.tree import (
    Age,
    Fertile,
    ForPerson,
    Has,
    Measured,
    Not,
    Rule,
    SexIs,
    Unread,
    all_of,
    ambiguous,
    any_of,
    leaves,
    negated,
)

SEPARATORS = (Role.COMMA, Role.AND, Role.OR, Role.SLASH, Role.BUT)
_SHARED = {Role.TENSE, Role.WINDOW, Role.SUSPECTED, Role.OTHER, Role.ALLERGY, Role.ROUTE, Role.DEGREE, Role.THERAPY}
_SHARED |= {Role.ANSWER, Role.NAIVE}
_TIMING = {Role.TENSE, Role.WINDOW}
_FRESH_STARTS = (Role.TENSE, Role.ALLERGY, Role.PEOPLE, Role.WITH, Role.PERSON, Role.MUST)

ReadItem = Callable[[Tokens, bool], Rule | None]


@dataclass(frozen=True, slots=True)
class Item:
    link: Role | None  # what joins it to the item before
    tokens: Tokens


def items_of(tokens: Tokens) -> list[Item]:
    items: list[Item] = []
    link = None
    for is_separator, group in groupby(tokens, lambda token: token.role in SEPARATORS):
        run = list(group)
        if is_separator:
            link = run[-1].role
        elif items and (_continues(run) or _is_empty(items[-1].tokens)):
            items[-1] = replace(items[-1], tokens=[*items[-1].tokens, *run])
        else:
            items.append(Item(link if items else None, run))
    return items


def read_list(items: Sequence[Item], read: ReadItem, *, wanted: bool, link: Role | None = None) -> Rule | None:
    """`wanted`: whether the list's holding is in the patient's favour. `link`: what a lead line said of the items."""
    items = _shared_backward(_shared_forward(items))
    rules: list[tuple[Role | None, Rule]] = []
    while items:
        first, size = items[0], 1
        if (at := find(opening(first.tokens), Role.NOT)) is not None and not is_foreign(first.tokens[:at]):
            size = next((i for i, item in enumerate(items) if i and _ends_denial(item, first)), len(items))
            denied = [Item(None, [*first.tokens[:at], *first.tokens[at + 1 :]]), *items[1:size]]
            rule = _denied(denied, read, wanted=wanted)
        else:
            rule = read(first.tokens, wanted)
        if rule:
            rules.append((first.link, rule))
        items = items[size:]
    return _joined(rules, wanted=wanted, link=link) if rules else None


def shared_opening(giver: Tokens, taker: Tokens) -> Tokens:
    """The words that `taker` borrows from the item or lead line before it."""
    lead, own = opening(giver), opening(taker)
    if is_foreign(lead) or has(lead, Role.PERSON):
        return [token for token in lead if token.role != Role.NOT]
    if _kind(taker) == Kind.OBSERVATION:
        roles = {Role.ANSWER, Role.WINDOW} if not has(taker, Role.AMOUNT, Role.ANSWER) else {Role.WINDOW}
    elif not has(taker, Role.CONCEPT, Role.WORD, Role.NOUN, Role.THERAPY):
        roles = set()
    elif _kind(giver) not in (_kind(taker), None) and _kind(taker):
        roles = _TIMING | {Role.ALLERGY}
    else:
        roles = _SHARED - ({Role.DEGREE} if has(own, Role.DEGREE, Role.OTHER, Role.WORD) else set())
    return [token for token in lead if token.role in roles and not has(taker, token.role)]


def is_elliptical(tokens: Tokens) -> bool:
    """ "... or < 13 for men": an amount whose measurement was named before."""
    at = find(tokens, Role.AMOUNT)
    return (
        at is not None
        and tokens[at].value != "age"
        and not has(tokens[:at], Role.CONCEPT, Role.WORD, Role.AGE)
        and not any(map(observed, tokens))
    )


def completed(tokens: Tokens, previous: Tokens) -> Tokens:
    names = [token for token in previous if observed(token)]
    amounts = [token for token in previous if token.role == Role.AMOUNT]
    if not (names and amounts and is_elliptical(tokens)):
        return tokens
    at = find(tokens, Role.AMOUNT) or 0
    own, model = tokens[at].limits[0], amounts[-1].limits[0]
    if len(model) == 1 and len(own) == 2 and own[0].number == own[1].number:  # "> 450 in men or 470 in women"
        tokens = [
            *tokens[:at],
            replace(tokens[at], limits=((replace(own[0], comparator=model[0].comparator),),)),
            *tokens[at + 1 :],
        ]
    return [names[-1], *tokens]


def _kind(tokens: Tokens) -> Kind | None:
    named = [token for token in tokens if token.concepts]
    if named and observed(named[0]) and (named[0].concepts[0].kind == Kind.OBSERVATION or has(tokens, Role.AMOUNT)):
        return Kind.OBSERVATION
    return concept.kind if named and (concept := subject(named[0], tokens)) else None


def _is_empty(tokens: Tokens) -> bool:
    return all(
        token.role in SILENT | {Role.TENSE, Role.WINDOW, Role.NOT, Role.DEGREE, Role.SUSPECTED} for token in tokens
    )


def _continues(tokens: Tokens) -> bool:
    """ ", which needs insulin" and ", within 6 months" are no items of their own."""
    return tokens[0].role in (Role.RELATIVE, Role.BRACKET, Role.OPTIONAL) or _is_empty(tokens)


def _starts_afresh(item: Item) -> bool:
    lead = opening(item.tokens)
    return has(lead, *_FRESH_STARTS) or (has(lead[1:], Role.PREPOSITION) and not has(lead, Role.OTHER))


def _shared_forward(items: Sequence[Item]) -> list[Item]:
    shared = list(items[:1])
    giver = items[0].tokens if items else []
    for item in items[1:]:
        if _starts_afresh(item) or has(opening(item.tokens), Role.NOT):
            giver = item.tokens
            shared.append(item)
        else:
            tokens = completed(item.tokens, shared[-1].tokens)
            giver = [*shared_opening(giver, tokens), *tokens]
            shared.append(replace(item, tokens=giver))
            giver = giver if has(tokens, Role.CONCEPT) else shared[-2].tokens
    return shared


def _shared_backward(items: Sequence[Item]) -> list[Item]:
    shared = list(items)
    for i in range(len(items) - 2, -1, -1):
        giver, taker = shared[i + 1].tokens, items[i].tokens
        own_start = [token for token in opening(giver) if token.start > taker[-1].start]
        if not _starts_afresh(Item(None, [*own_start, giver[-1]])) or _kind(giver) == _kind(taker) == Kind.DRUG:
            shared[i] = replace(items[i], tokens=[*taker, *_shared_closing(giver, taker, fresh=bool(own_start))])
    return shared


def _shared_closing(giver: Tokens, taker: Tokens, *, fresh: bool) -> Tokens:
    closing = giver[len(opening(giver)) :]
    if any(map(observed, taker)) and any(map(observed, giver)) and not has(taker, Role.AMOUNT, Role.ANSWER):
        return [token for token in closing if token.role in (Role.AMOUNT, Role.ANSWER, Role.WINDOW)]
    if not has(taker, Role.CONCEPT):
        return []
    narrowing = tail(giver)
    same_kind = _kind(giver) == _kind(taker)
    roles = {Role.WINDOW, *((Role.ALLERGY, Role.NAIVE, Role.ANSWER) if same_kind else ())}
    borrowed = [t for t in closing if t.role in roles and t not in narrowing and not has(taker, t.role)]
    narrows_all = (
        same_kind
        and not fresh
        and not tail(taker)
        and has(narrowing[:1], Role.RELATIVE, Role.FOR, Role.PERSON, Role.NOT)
    )
    return [*borrowed, *(narrowing if narrows_all else [])]


def _ends_denial(item: Item, first: Item) -> bool:
    """In "no prior chemotherapy and ECOG 0-1" the "no" stops short of ECOG."""
    if has(opening(item.tokens), Role.NOT, Role.MUST):
        return not any(token.text.lower() == "nor" for token in item.tokens)
    is_other_kind = _kind(item.tokens) != _kind(first.tokens) and _kind(item.tokens) in (Kind.OBSERVATION, None)
    return item.link == Role.BUT or (item.link == Role.AND and (is_other_kind or _starts_afresh(item)))


def _denied(items: Sequence[Item], read: ReadItem, *, wanted: bool) -> Rule | None:
    def plain(token: Token) -> Token:
        """ "No seizure for a year" is "no seizure within a year"."""
        return replace(token, window=replace(token.window, relation="within")) if token.window else token

    phrases = ([plain(token) for token in item.tokens if token.text.lower() != "nor"] for item in items)
    rules = [rule for tokens in phrases if (rule := read(tokens, not wanted))]
    return negated(any_of(rules)) if rules else None


def _joined(rules: Sequence[tuple[Role | None, Rule]], *, wanted: bool, link: Role | None) -> Rule:
    parts = [rule for _, rule in rules]
    links = [role for role, _ in rules[1:]]
    if len(parts) == 1:
        return parts[0]
    if _are_other_people(parts):
        return any_of(parts)
    if _is_about_people(parts[0]) and links[0] != Role.OR and not _is_about_people(parts[1]) and wanted:
        return all_of([parts[0], _joined(rules[1:], wanted=wanted, link=link)])
    if Role.OR not in links:
        return _without_or(parts, links, wanted=wanted, link=link)
    if (Role.AND not in links and Role.BUT not in links) or (not wanted and Role.COMMA in links):
        return any_of(parts)
    # A comma means what the next conjunction does.
    meant = [
        next((role for role in links[i:] if role in (Role.AND, Role.OR, Role.BUT)), Role.OR) == Role.OR
        for i in range(len(links))
    ]
    or_first = all_of(map(any_of, _runs(parts, meant)))
    and_first = any_of(map(all_of, _runs(parts, [not is_or for is_or in meant])))
    return ambiguous(or_first, and_first)


def _without_or(parts: Sequence[Rule], links: Sequence[Role | None], *, wanted: bool, link: Role | None) -> Rule:
    said_and = Role.AND in links or Role.BUT in links
    if link == Role.OR and not (said_and and len(parts) == 2):
        return any_of(parts)
    if not wanted:  # an exclusion's list means "any of", even with "and" before its last item
        if not said_and or len(parts) > 2 or all(isinstance(part, Unread | ForPerson) for part in parts):
            return any_of(parts)
        is_pair = (
            all(isinstance(part, Has) for part in parts) or len({getattr(part, "limits", part) for part in parts}) == 1
        )
        return ambiguous(all_of(parts), any_of(parts)) if is_pair and Role.BUT not in links else all_of(parts)
    are_alike = sum(isinstance(part, Has) for part in parts) > 1 and not any(
        isinstance(p, Measured | Not) for p in parts
    )
    if link != Role.AND and are_alike and (not said_and or len(parts) > 2):
        return ambiguous(all_of(parts), any_of(parts))
    return all_of(parts)


def _runs(parts: Sequence[Rule], joins: Sequence[bool]) -> list[list[Rule]]:
    runs = [[parts[0]]]
    for part, is_joined in zip(parts[1:], joins, strict=True):
        if is_joined:
            runs[-1].append(part)
        else:
            runs.append([part])
    return runs


def _is_about_people(rule: Rule) -> bool:
    return all(isinstance(leaf, Age | SexIs | Fertile) for leaf in leaves(rule))


def _are_other_people(parts: Sequence[Rule]) -> bool:
    """Nobody is both: "men over 45 and women over 55", "children and adults"."""
    sexes = {leaf.sex for part in parts for leaf in leaves(part) if isinstance(leaf, SexIs)}
    ages = [leaf.limits[0] for part in parts for leaf in leaves(part) if isinstance(leaf, Age)]
    return len(sexes) > 1 or (len(ages) > 1 and all(map(_is_about_people, parts)) and any(len(r) > 1 for r in ages))
