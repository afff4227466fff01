"""A clause: its conditions, its lists, and what its brackets add.

    clause = "if" clause "," clause | who "must" clause | clause ("if" | "except" | "unless") clause | list
    list   = item {("," | "and" | "or") item} [("such as" | "defined as") clause]
    item   = phrase {"with" phrase} {"(" clause ")"}

`wanted` says whether a rule's holding is in the patient's favour. Where words are not understood, each function
leans so that they cannot count against the patient. None stands for words that say nothing.
"""

from collections.abc import Sequence
from dataclasses import replace

from model.chart import Kind
from model.drafters.grammar.doubts import is_read
from model.drafters.grammar.lists import Item, items_of, read_list
from model.drafters.grammar.measures import PREGNANCY_TEST, is_age, observed
from model.drafters.grammar.permissions import subjects
from model.drafters.grammar.phrases import is_foreign, opening, read_phrase
from model.drafters.grammar.remarks import LENT, amended
from model.drafters.grammar.roles import EXCEPTIONS, PEOPLE, SEPARATORS, SILENT, Role
from model.drafters.grammar.sharing import kind_of, shared_opening
from model.drafters.grammar.tokens import Token, Tokens, find, has, text_of, without
from model.drafters.grammar.trace import Doubt, doubt, fire
from model.drafters.grammar.treatments import REQUIRING
from model.drafters.grammar.windows import SPAN
from model.plan.tree import (
    Fertile,
    ForPerson,
    If,
    Rule,
    SexIs,
    Unread,
    all_of,
    ambiguous,
    leaves,
    negated,
)


def read_clause(tokens: Tokens, *, wanted: bool, link: Role | None = None) -> Rule | None:
    """`link`: what a lead line said of the items of its list."""
    while has(tokens[:1], *SEPARATORS) or (has(tokens[:1], Role.FILLER) and has(tokens[1:2], Role.IF)):
        tokens = tokens[1:]
    rule = _clause(tokens, wanted=wanted, link=link)
    kinds = {type(leaf) for leaf in leaves(rule)} if rule else set()
    if ForPerson in kinds:  # "women who use contraception" asks nothing that a chart could answer
        kinds -= {SexIs, Fertile}
    if kinds and kinds <= {Unread, ForPerson}:  # pieces of what is not understood would only confuse
        return (ForPerson if ForPerson in kinds else Unread)(text_of(tokens))
    return rule


def _clause(tokens: Tokens, *, wanted: bool, link: Role | None) -> Rule | None:
    if (at := find(tokens, *EXCEPTIONS)) is not None:
        rule = read_clause(tokens[:at], wanted=wanted, link=link)
        return amended(rule, tokens[:at], tokens[at:], read_clause, wanted=wanted) if rule else Unread(text_of(tokens))
    if (at := find(tokens, Role.OPTIONAL)) is not None:  # "with or without ..."
        end = _end_of_option(tokens[at:])
        return _clause([*tokens[:at], *(tokens[at + end :] if end else [])], wanted=wanted, link=link)
    says_who = has(tokens[:1], Role.IF, Role.FOR) or (text_of(tokens[:1]).lower() == "in" and has(tokens[1:3], *PEOPLE))
    if says_who and (at := find(tokens, Role.THEN, Role.COMMA, Role.MUST, Role.MUST_NOT)):
        return conditional(tokens[1:at], tokens[at + (tokens[at].role != Role.MUST_NOT) :], wanted=wanted)
    if (at := find(tokens, Role.MUST, Role.MUST_NOT)) is not None:
        return _obligation(tokens, at, wanted=wanted, link=link)
    if wanted and (parts := _who_and_what(_with_inline_brackets(tokens))):
        fire("only_for_some")
        return conditional(*parts, wanted=wanted)
    if wanted and has(tokens, Role.BARRED):
        rule = read_clause(without(tokens, Role.BARRED), wanted=False)
        return rule and negated(rule)
    if (at := find(tokens, Role.IF)) is not None:
        cut = max((i for i in range(at) if tokens[i].role in SEPARATORS), default=0)
        if cut and has(tokens[:cut], Role.AMOUNT) and has(tokens[cut:], Role.AMOUNT):
            rule = read_clause(tokens[:cut], wanted=wanted)
            return rule and amended(rule, tokens[:cut], tokens[cut:], read_clause, wanted=wanted)
        if has(tokens[:at], Role.ELIGIBLE) and has(tokens[:at], Role.CONCEPT, Role.WORD):  # "... are eligible if"
            return conditional(tokens[:at], tokens[at + 1 :], wanted=wanted)
        return conditional(tokens[at + 1 :], tokens[:at], wanted=wanted)
    at = find(tokens, Role.EXAMPLE, Role.DEFINED)
    if at is not None and not (any(map(observed, tokens[:at])) and has(tokens[at + 1 : at + 2], Role.AMOUNT)):
        tokens = [*tokens[:at], replace(tokens[at], role=Role.BRACKET, inner=tuple(tokens[at:]), end=tokens[-1].end)]
    return _list(tokens, wanted=wanted, link=link)


def _who_and_what(tokens: Tokens) -> tuple[Tokens, Tokens] | None:
    """Beside a result, a sex or an age may say of whom it is asked: "a negative pregnancy test for women"."""
    people = [i for i, token in enumerate(tokens) if token.role in (Role.SEX, Role.FERTILE) or is_age(tokens, i)]
    results = [i for i, token in enumerate(tokens) if observed(token)]
    if not (people and results) or len({token.value for token in tokens if token.role == Role.SEX}) > 1:
        return None
    if people[-1] < results[0]:
        is_of_women = tokens[results[0]].concepts[0].id == PREGNANCY_TEST and not has(tokens, Role.AMOUNT, Role.OR)
        return (tokens[: people[-1] + 1], tokens[people[-1] + 1 :]) if is_of_women else None
    at = next((i for i in range(people[0], results[-1], -1) if tokens[i].text.lower() in ("for", "in")), None)
    at = people[0] if at is None and people[0] > results[-1] and tokens[people[0]].role != Role.AMOUNT else at
    is_apart = not at or has(tokens[at - 1 : people[0]], *SEPARATORS)
    return None if is_apart else (without(tokens[at:], Role.FOR), tokens[:at])


def _end_of_option(tokens: Tokens) -> int | None:
    """In "... with or without insulin, or gout" and "... with or without insulin or gout" the gout still counts."""
    for i, token in enumerate(tokens):
        kinds = (kind_of(tokens[:i]), kind_of(tokens[i:]))
        if token.role == Role.COMMA or (token.role in (Role.OR, Role.AND) and all(kinds) and kinds[0] != kinds[1]):
            return i
    return None


def _obligation(tokens: Tokens, at: int, *, wanted: bool, link: Role | None) -> Rule | None:
    """ "Women must not be pregnant" asks nothing of men; "platelets must be normal" is one phrase."""
    who, what = tokens[:at], without(tokens[at + 1 :], Role.MUST)
    if tokens[at].role == Role.MUST and not wanted:
        return (ForPerson if has(tokens, Role.PERSON) else Unread)(text_of(tokens))
    # Under "Exclusion criteria", "must not have" names what excludes.
    denial = [replace(tokens[at], role=Role.NOT)] if tokens[at].role == Role.MUST_NOT and wanted else []
    is_their_result = any(map(observed, who[-2:])) and not has(who, Role.AMOUNT, Role.ANSWER, Role.WITH)
    is_some = (
        has(who, Role.PEOPLE) and has(who, Role.CONCEPT, Role.WORD, Role.AMOUNT, Role.DETAIL) and not is_their_result
    )
    if is_some or (has(who, *PEOPLE, Role.SOMEONE_ELSE, Role.COHORT) and not has(who[-1:], Role.AGE)):
        return conditional(who, [*denial, *what], wanted=wanted)
    return _clause([*denial, *who, *what], wanted=wanted, link=link)


def conditional(condition: Tokens, then: Tokens, *, wanted: bool) -> Rule | None:
    who, rule = read_clause(condition, wanted=False), read_clause(_of_same(then, condition), wanted=wanted)
    whole = text_of(sorted([*condition, *then], key=lambda token: token.start))
    if isinstance(rule, ForPerson):
        return ForPerson(whole)
    if not rule:  # "eligible if ..."
        return read_clause(condition, wanted=wanted)
    if has(condition, Role.SOMEONE_ELSE):
        return Unread(whole)
    return If(who, rule) if who else rule


def _of_same(then: Tokens, condition: Tokens) -> Tokens:
    """In "if on statins, the dose must be stable for a month" the last words are about the statins."""
    named = [token for token in condition if token.role in (Role.CONCEPT, Role.ROUTE, Role.OR, Role.COMMA)]
    rest = without(then, *SILENT, Role.TENSE, Role.DOSE, Role.THERAPY, Role.ENDED, Role.WINDOW)
    kinds = {concept.kind for concept in subjects(condition)}
    if not kinds or Kind.DIAGNOSIS in kinds or not has(then, Role.WINDOW, Role.DEGREE):
        return then
    if any(token.value != "stable" for token in rest):
        return then
    return [*without(then, Role.THERAPY, Role.DOSE, Role.FOR, Role.WITH, Role.COMMA), *named]


def _list(tokens: Tokens, *, wanted: bool, link: Role | None) -> Rule | None:
    items = items_of(_with_inline_brackets(tokens))
    narrow = read_list(items, _item, wanted=wanted, link=link)
    at = _link_word(items[0].tokens) if len(items) > 1 else None
    if not narrow or at is None or has(opening(items[0].tokens), Role.NOT):
        return narrow
    if any(_link_word(item.tokens) or has(item.tokens, Role.SEX) for item in items[1:]):
        return narrow
    measured = set(filter(None, map(observed, items[0].tokens[:at])))
    if any(observed(token) in measured for item in items[1:] for token in item.tokens):
        return narrow  # "BMI 35-40 with diabetes or BMI > 40"
    if items[1].link == Role.OR and has(opening(items[1].tokens), Role.TENSE) and _repeats_head(items, at):
        return narrow  # "pneumonitis that required steroids or current pneumonitis"
    # In "A with B or C" the "with" may reach over the whole list.
    head, rest = items[0].tokens[:at], [Item(None, _after_link(items[0].tokens[at:])), *items[1:]]
    wide = _both(_item(head, wanted), read_list(rest, _item, wanted=wanted, link=link)) or narrow
    diagnoses = [c for item in rest for c in subjects(item.tokens) if c.kind == Kind.DIAGNOSIS]
    if not has(head, Role.CONCEPT) or not diagnoses:
        if wanted and has(tokens, Role.OR) and not is_read(wide):
            doubt(Doubt.AND)
        return wide
    return ambiguous(wide, narrow)


def _repeats_head(items: Sequence[Item], at: int) -> bool:
    """Whether the second item is of the kind of the first one's head, and not of what its "with" brings."""
    head, linked, second = kind_of(items[0].tokens[:at]), kind_of(items[0].tokens[at:]), kind_of(items[1].tokens)
    return head == second != linked


def _with_inline_brackets(tokens: Tokens) -> Tokens:
    """ "Adults (18-65 years)" reads as well without its brackets, and "9 g/dL (5.6 mmol/L)" says it twice."""
    kept: list[Token] = []
    for token in tokens:
        if token.role != Role.BRACKET:
            kept.append(token)
            continue
        roles = {inner.role for inner in token.inner} - SILENT - {Role.DEFINED, Role.GRADE, Role.OLD}
        if roles - {Role.OR} == {Role.AMOUNT} and has(kept[-1:], Role.AMOUNT):
            continue
        names_scale = roles == {Role.CONCEPT} and any(map(observed, token.inner)) and not any(map(observed, kept))
        is_second = Role.AMOUNT in roles and has(kept[-1:], Role.AMOUNT)
        fits = roles <= {Role.AMOUNT, Role.WINDOW, Role.DETAIL, Role.DEGREE, *PEOPLE} or roles == {Role.IF, Role.SEX}
        is_inline = roles and not is_second and (fits or names_scale)
        kept += without(token.inner, Role.DEFINED, Role.IF) if is_inline else [token]
    return kept


def _link_word(tokens: Tokens) -> int | None:
    """Where "with", "who" or "on <drug>" starts a second statement about the same patient."""
    if is_foreign(opening(tokens)) or has(opening(tokens), Role.PERSON):
        return None
    is_named = False
    for i, token in enumerate(tokens):
        if token.role == Role.RELATIVE or (is_named and token.role == Role.NOT):
            return None
        if is_named and token.role in (Role.WITH, Role.WITHOUT):
            return i
        if is_named and (token.role in (Role.TENSE, Role.THERAPY) or token.text.lower() == "on"):
            following = without(tokens[i:], *SILENT, *LENT, Role.THERAPY, Role.DETAIL)[:1]
            if any(concept.kind != Kind.DIAGNOSIS for concept in subjects(following)):
                return i
        is_named |= token.role in (Role.CONCEPT, *PEOPLE) or is_age(tokens, i)
        is_named |= token.role == Role.PEOPLE and has(tokens[:i], Role.WORD, Role.DETAIL)
    return None


def _after_link(tokens: Tokens) -> Tokens:
    return [replace(token, role=Role.NOT) if token.role == Role.WITHOUT else token for token in tokens[:1]] + [
        *tokens[1:]
    ]


def _both(first: Rule | None, second: Rule | None) -> Rule | None:
    return all_of([first, second]) if first and second else first or second


def _item(tokens: Tokens, wanted: bool) -> Rule | None:
    if (at := _link_word(tokens)) is not None:
        head, rest = _item(tokens[:at], wanted), _after_link(tokens[at:])
        timing = [token for token in shared_opening(tokens[:at], rest) if token.role in (Role.TENSE, Role.WINDOW)]
        is_list = rest[0].value == REQUIRING
        items = items_of([*timing, *rest]) if is_list else [Item(None, [*timing, *rest])]
        return _both(head, read_list(items, _item, wanted=wanted))
    words = without(tokens, Role.BRACKET)
    if not wanted:  # as an exclusion, "bleeding for 3 months before screening" is bleeding within them
        words = [
            replace(t, window=replace(t.window, relation="within")) if t.window and t.value == SPAN else t
            for t in words
        ]
    rule = read_phrase(words)
    for bracket in (token for token in tokens if token.role == Role.BRACKET):
        if not rule:
            rule = read_clause([*words, *without(bracket.inner, Role.EXAMPLE, Role.DEFINED)], wanted=wanted)
        elif not isinstance(rule, ForPerson):
            rule = amended(rule, words, bracket.inner, read_clause, wanted=wanted)
    return rule
