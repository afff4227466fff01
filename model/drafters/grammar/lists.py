"""A list's items, how far a "no" reaches over them, and whether all or any of them must hold."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from model.chart import Kind
from model.drafters.grammar.narrowed import tail
from model.drafters.grammar.phrases import is_foreign, opening
from model.drafters.grammar.reach import perhaps_shared
from model.drafters.grammar.roles import SEPARATORS, SILENT, Role
from model.drafters.grammar.sharing import kind_of, shared, starts_afresh
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, find, has, text_of
from model.drafters.grammar.trace import Doubt, doubt
from model.drafters.grammar.treatments import REQUIRING
from model.drafters.grammar.windows import SHORT
from model.plan.tree import (
    Age,
    Fertile,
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

_DENIALS = (Role.NOT, Role.WITHOUT)
_CONJUNCTIONS = (Role.AND, Role.BUT)

ReadItem = Callable[[Tokens, bool], Rule | None]


@dataclass(frozen=True, slots=True)
class Item:
    link: Role | None  # what joins it to the item before
    tokens: Tokens


def items_of(tokens: Tokens) -> list[Item]:
    items: list[Item] = []
    link: Role | None = None
    separators: Tokens = []
    last = next((token for token in tokens[::-1] if token.role not in SEPARATORS), None)
    for is_separator, group in groupby(tokens, lambda token: token.role in SEPARATORS):
        run = list(group)
        if is_separator:
            link, separators = run[-1].role, run
        elif items and link == Role.OR and _is_empty(items[-1].tokens) and _is_kind(items[-1].tokens[-1]):
            # In "severe or treatment-requiring asthma" the two are not both asked for.
            items[-1] = replace(items[-1], tokens=[*items[-1].tokens, replace(separators[-1], role=Role.WORD), *run])
        elif items and _is_empty(run) and _opens_item(run, link, is_last=run[-1] is last):
            doubt(Doubt.REACH)
            items.append(Item(link, run))  # "stage IV or severe" does not ask for both
        elif (items and link == Role.COMMA and run[0].value == REQUIRING) or (
            items and (has(run[:1], Role.RELATIVE, Role.BRACKET) or _is_empty(run) or _is_empty(items[-1].tokens))
        ):
            items[-1] = replace(items[-1], tokens=[*items[-1].tokens, *run])
        elif items and _is_in_tail(run, items[-1].tokens, is_close=not has(separators, Role.COMMA)):
            items[-1] = replace(items[-1], tokens=[*items[-1].tokens, *separators, *run])
        elif items and link == Role.COMMA and _is_grade_of(run, items[-1].tokens):
            items[-1] = replace(items[-1], tokens=[*items[-1].tokens, *run])
        elif items and link == Role.COMMA and _adds_to_all(run, items):
            items.append(Item(Role.BUT, run))
        else:
            items.append(Item(link if items else None, run))
    return items


def read_list(items: Sequence[Item], read: ReadItem, *, wanted: bool, link: Role | None = None) -> Rule | None:
    if items and any(token.text.lower() == "both" for token in opening(items[0].tokens)):
        link = Role.AND
    written = [item.tokens for item in items]
    whole = shared(written)

    def read_against(at: int, phrase: Tokens) -> Rule | None:
        """An item that would count against the patient does so only if each of its readings does."""
        narrower = perhaps_shared(written, at, phrase, items[at].link)
        readings = [
            rule for each in (phrase, narrower, _unset(phrase, written[at])) if each and (rule := read(each, False))
        ]
        return ambiguous(*readings) if readings else None

    rules: list[tuple[Role | None, Rule]] = []
    start = 0
    while start < len(items):
        first, end = whole[start], start + 1
        if (at := find(opening(first), *_DENIALS)) is not None and not is_foreign(first[:at]):
            end = next((i for i in range(end, len(items)) if _ends_denial(items[i], first)), len(items))
            phrases = [[*first[:at], *first[at + 1 :]], *whole[start + 1 : end]]
            each = enumerate(map(_under_denial, phrases), start)
            denied = [rule for i, words in each if (rule := read_against(i, words) if wanted else read(words, True))]
            rule = negated(any_of(denied)) if denied else None
        else:
            rule = read(_unset(first, written[start]) or first, True) if wanted else read_against(start, first)
        if rule:
            rules.append((items[start].link, rule))
        start = end
    return (
        _joined([rule for _, rule in rules], [role for role, _ in rules[1:]], wanted=wanted, link=link)
        if rules
        else None
    )


def _unset(phrase: Tokens, written: Tokens) -> Tokens | None:
    """Without a setting that it only borrows: "adjuvant chemotherapy or radiotherapy" may mean any radiotherapy."""
    own = [token for token in phrase if token in written or "adjuvant" not in token.value]
    return own if len(own) < len(phrase) else None


def _is_empty(tokens: Tokens) -> bool:
    """ "Histologically or ..." and "..., within 6 months" are no items of their own."""
    return all(
        t.role in SILENT or t.role in (Role.TENSE, Role.WINDOW, Role.NOT, Role.DEGREE, Role.SUSPECTED) for t in tokens
    )


def _is_kind(word: Token) -> bool:
    return word.role == Role.DEGREE or word.text.lower() == "active"


def _opens_item(modifiers: Tokens, link: Role | None, *, is_last: bool) -> bool:
    """The "active" of "gout or active, severe asthma" is the asthma's."""
    if is_last:
        return link == Role.OR and has(modifiers, Role.DEGREE)
    return has(modifiers, Role.DEGREE) or (link == Role.OR and has(modifiers[-1:], Role.TENSE))


def _is_grade_of(run: Tokens, item: Tokens) -> bool:
    """ "Heart failure, NYHA class IV" is one item."""
    are_scales = [{"ordinal"} <= c.tags and "performance" not in c.name for c in concepts_of(run)]
    is_grade = bool(are_scales) and all(are_scales) and has(run, Role.AMOUNT) and not has(run, Role.WORD)
    return is_grade and kind_of(item) == Kind.DIAGNOSIS and not has(item, Role.AMOUNT)


def _adds_to_all(run: Tokens, items: Sequence[Item]) -> bool:
    """ "Current or former smoker, with at least 10 pack-years"."""
    return run[0].text.lower() == "with" and not any(has(item.tokens, Role.WITH) for item in items)


def _is_in_tail(tokens: Tokens, item: Tokens, *, is_close: bool) -> bool:
    """The "or" of "itch due to eczema or psoriasis", and every one after "that", is inside the item."""
    if has(item[-2:-1], Role.FOR) and has(item[-1:], Role.FILLER):  # "chemotherapy for this or any other cancer"
        return True
    narrowing = tail(item)
    if has(narrowing[:1], Role.WITH) and narrowing[0].value == REQUIRING:  # "... requiring drainage or a shunt"
        return kind_of(tokens) not in (Kind.DIAGNOSIS, Kind.OBSERVATION) and not starts_afresh(tokens)
    if any(token.value == "clause" for token in narrowing):
        return not has(opening(tokens), Role.TENSE, Role.PEOPLE) and (
            not has(tokens, Role.AMOUNT) or has(narrowing, Role.AMOUNT)
        )
    is_cause = has(narrowing[:1], Role.RELATIVE) and len(tokens) == 1  # "diabetes due to pancreatitis or surgery"
    is_relation = has(narrowing[:1], Role.RELATIVE, Role.FOR) or text_of(narrowing[:1]) == "by"
    return (
        is_relation
        and (kind_of(narrowing) == kind_of(tokens) or (is_close and is_cause))
        and not has(opening(tokens), Role.DEGREE)
        and not starts_afresh(tokens)
    )


def _ends_denial(item: Item, first: Tokens) -> bool:
    """In "no prior chemotherapy and ECOG 0-1" the "no" stops short of ECOG."""
    if has(opening(item.tokens), *_DENIALS, Role.MUST) or item.link == Role.BUT:
        return True
    is_other_kind = kind_of(item.tokens) != kind_of(first) and kind_of(item.tokens) in (Kind.OBSERVATION, None)
    is_about_people = has(item.tokens, Role.AGE, Role.SEX, Role.PERSON) and not has(item.tokens, Role.CONCEPT)
    return is_about_people or (item.link == Role.AND and (is_other_kind or starts_afresh(item.tokens)))


def _under_denial(tokens: Tokens) -> list[Token]:
    """ "No seizure for a year" is "no seizure within a year"."""
    return [
        replace(token, window=replace(token.window, relation="within"))
        if token.window and token.value != SHORT
        else replace(token, inner=tuple(_under_denial(token.inner)))
        if has(token.inner[:1], Role.EXAMPLE)
        else token
        for token in tokens
    ]


def _joined(parts: Sequence[Rule], links: Sequence[Role | None], *, wanted: bool, link: Role | None) -> Rule:
    if len(parts) == 1:
        return parts[0]
    if (
        _are_other_people(parts)
        or are_other_scales(parts)
        or (
            not wanted
            and all(_is_about_sex(leaf) for part in parts for leaf in leaves(part))
            and not any(isinstance(p, SexIs) for p in parts)
        )
    ):
        return any_of(parts)
    if links[-1] == Role.BUT or (links[-1] == Role.AND and isinstance(parts[-1], Not) and not wanted):
        return all_of([_joined(parts[:-1], links[:-1], wanted=wanted, link=link), parts[-1]])
    if wanted and _is_about_people(parts[0]) and links[0] != Role.OR:
        return all_of([parts[0], _joined(parts[1:], links[1:], wanted=wanted, link=link)])
    says_and = any(role in _CONJUNCTIONS for role in links)
    if wanted and Role.SLASH in links and sum(isinstance(leaves(part)[0], Has) for part in parts) > 1:
        doubt(Doubt.AND)  # between diseases a slash may mean either
    if not wanted and len(links) > 1 and set(links) == {Role.AND}:
        doubt(Doubt.AND)  # "sinusitis and a cold and antibiotics" is no list of three
    if Role.OR not in links:
        return _without_or(parts, says_and=says_and, wanted=wanted, link=link)
    if not says_and or (not wanted and Role.COMMA in links):
        is_split = any(r in _CONJUNCTIONS and not isinstance(p, Unread) for p, r in zip(parts, links, strict=False))
        if is_split and not wanted:
            doubt(Doubt.AND)
        return any_of(parts)
    # Both "and" and "or", and either may bind tighter. A comma means what the next of them does.
    is_or = [
        next((r for r in links[i:] if r in (*_CONJUNCTIONS, Role.OR)), Role.OR) == Role.OR for i in range(len(links))
    ]
    return ambiguous(
        all_of(map(any_of, _runs(parts, is_or))), any_of(map(all_of, _runs(parts, [not flag for flag in is_or])))
    )


def _without_or(parts: Sequence[Rule], *, says_and: bool, wanted: bool, link: Role | None) -> Rule:
    if link == Role.AND:
        return all_of(parts)
    is_pair = says_and and len(parts) == 2
    if not is_pair and (link == Role.OR or not wanted):
        if says_and and not wanted and not isinstance(parts[-1], Has | Measured):
            doubt(Doubt.AND)
        return any_of(parts)  # an exclusion's long list means "any of", even with "and" before its last item
    if wanted:
        are_choices = sum(isinstance(part, Has) for part in parts) > 1 and not is_pair
        is_open = are_choices and not any(isinstance(part, Measured | Not) for part in parts)
    else:  # "diabetes and gout", "AST and ALT > 3 x ULN"
        kinds = {(leaf.limits if isinstance(leaf, Measured) else type(leaf)) for p in parts for leaf in leaves(p)} - {
            SexIs
        }
        is_open = (
            is_pair
            and not any(isinstance(part, Not) for part in parts)
            and (len(kinds) == 1 or Has in kinds)
            and Age not in kinds
        )
    if wanted and len(measured := [x.concept for x in parts if isinstance(x, Measured)]) > len(set(measured)):
        doubt(Doubt.AND)  # two limits of one result are for two kinds of patient
    return ambiguous(all_of(parts), any_of(parts)) if is_open else all_of(parts)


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


def _is_about_sex(leaf: Rule) -> bool:
    """ "Pregnant and nursing women" are two groups."""
    return isinstance(leaf, SexIs) or (isinstance(leaf, Has) and leaf.concept.sex is not None)


def _are_other_people(parts: Sequence[Rule]) -> bool:
    """Nobody is both: "men over 45 and women over 55", "children and adults"."""
    sexes = {leaf.sex for part in parts for leaf in leaves(part) if isinstance(leaf, SexIs)}
    ages = [leaf.limits[0] for part in parts for leaf in leaves(part) if isinstance(leaf, Age)]
    return len(sexes) > 1 or (len(ages) > 1 and any(len(bounds) > 1 for bounds in ages))


def are_other_scales(parts: Sequence[Rule]) -> bool:
    """ "Karnofsky/Lansky ≥ 60": a patient is scored on one of them."""
    scales = {part.concept.name if isinstance(part, Measured) else "" for part in parts}
    return len(scales) > 1 and all(name.endswith("performance status") for name in scales)
