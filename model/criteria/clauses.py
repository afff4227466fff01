"""A clause: its conditions, its lists, and what its brackets add.

    clause = "if" clause "," clause | who "must" clause | clause ("if" | "except" | "unless") clause | list
    list   = item {("," | "and" | "or") item} [("such as" | "defined as") clause]
    item   = phrase {"with" phrase} {"(" clause ")"}

`wanted` says whether a rule's holding is in the patient's favour. Where words are not understood, each function
leans so that they cannot count against the patient. None stands for words that say nothing.
"""

from dataclasses import replace

from model.chart import Kind
from model.criteria.amendments import excepted, exemplified, explained, is_definition
from model.criteria.amounts import time_unit
from model.criteria.cues import word_list
from model.criteria.lists import Item, items_of, read_list
from model.criteria.measures import is_age, observed
from model.criteria.permissions import by_route, subjects, waived
from model.criteria.phrases import is_foreign, opening, read_phrase
from model.criteria.roles import EXCEPTIONS, PEOPLE, SEPARATORS, SILENT, Role
from model.criteria.sharing import completed, is_elliptical, shared_opening
from model.criteria.tokens import Token, Tokens, find, has, text_of, without
from model.criteria.tree import (
    ForPerson,
    Has,
    If,
    Measured,
    Rule,
    Unless,
    Unread,
    all_of,
    ambiguous,
    any_of,
    is_understood,
    leaves,
    negated,
    with_leaves,
)
from model.criteria.windows import SPAN, as_window

_MODIFIERS = (Role.TENSE, Role.WINDOW, Role.ALLERGY, Role.ROUTE, Role.DEGREE)


def read_clause(tokens: Tokens, *, wanted: bool, link: Role | None = None) -> Rule | None:
    """`link`: what a lead line said of the items of its list."""
    while has(tokens[:1], *SEPARATORS) or (has(tokens[:1], Role.FILLER) and has(tokens[1:2], Role.IF)):
        tokens = tokens[1:]
    rule = _clause(tokens, wanted=wanted, link=link)
    kinds = {type(leaf) for leaf in leaves(rule)} if rule else set()
    if kinds and kinds <= {Unread, ForPerson}:  # pieces of what is not understood would only confuse
        return (ForPerson if ForPerson in kinds else Unread)(text_of(tokens))
    return rule


def amended(rule: Rule, host: Tokens, remark: Tokens, *, wanted: bool) -> Rule:
    """With what a bracket or a later clause says of it. `host` holds the rule's own tokens."""
    if has(remark, Role.ALLOWED, Role.ELIGIBLE):
        return waived(rule, remark, wanted=wanted)
    if has(remark, Role.AMOUNT) and any(isinstance(leaf, Measured) for leaf in leaves(rule)):
        return _with_other_limit(rule, host, remark, wanted=wanted)
    if longer := _with_other_window(rule, remark, wanted=wanted):
        return longer
    if has(remark[:1], *EXCEPTIONS):
        if narrowed := by_route(rule, remark[1:]):
            return narrowed
        # "Unless due to Gilbert's syndrome" excuses whoever has it.
        words = [token for token in remark[1:] if not (token.role == Role.RELATIVE and token is _first(remark[1:]))]
        exception = read_clause(words, wanted=True, link=Role.OR) or Unread(text_of(remark))
        window = remark[-1].window
        is_list = remark[0].role == Role.EXCEPT and not has(remark, Role.RELATIVE, Role.PEOPLE, Role.WITH, Role.IF)
        recent = window if window and window.relation == "within" else None
        return excepted(
            rule, exception, subjects(remark), recent, are_kinds=is_list and not has(remark[1:2], Role.PREPOSITION)
        )
    if has(remark[:1], Role.NOT, Role.IF) or has(remark, Role.BARRED, Role.MUST, Role.MUST_NOT):
        return waived(rule, remark, wanted=wanted)
    words = without(remark, Role.EXAMPLE, Role.DEFINED)
    are_examples = has(remark[:1], Role.EXAMPLE)
    if are_examples and not has(words, Role.AMOUNT, Role.WITH):
        words = [replace(token, role=Role.OR) if token.role == Role.AND else token for token in words]
    # Examples say what counts as "significant", and still have to be "uncontrolled".
    borrowed = [token for token in host if token.role in _MODIFIERS and token.value != "significant"]
    if has(remark[:1], Role.DEFINED):
        borrowed = without(borrowed, Role.DEGREE)
    link = Role.OR if are_examples or not any(map(observed, words)) else None
    if not (body := read_clause([*shared_opening(borrowed, words), *words], wanted=wanted, link=link)):
        return rule
    if are_examples and (window := words[-1].window):  # "blood products, including plasma, within 3 months"
        rule = with_leaves(rule, lambda x: replace(x, window=x.window or window) if isinstance(x, Has) else x)
    return (
        exemplified(rule, body, are_taken=_is_about_use(host)) if are_examples else explained(rule, body, wanted=wanted)
    )


def _is_about_use(host: Tokens) -> bool:
    """ "Use of drugs that ..." is, and "contraindication to drugs" is not."""
    at = find(host, Role.THERAPY)
    return at is not None and not is_foreign(host[:at]) and not has(host, Role.PERSON, Role.NOT, Role.AMOUNT)


def _first(tokens: Tokens) -> Token | None:
    return next((token for token in tokens if token.role not in SILENT), None)


def _clause(tokens: Tokens, *, wanted: bool, link: Role | None) -> Rule | None:
    if (at := find(tokens, *EXCEPTIONS)) is not None:
        rule = read_clause(tokens[:at], wanted=wanted, link=link)
        return amended(rule, tokens[:at], tokens[at:], wanted=wanted) if rule else Unread(text_of(tokens))
    if (at := find(tokens, Role.OPTIONAL)) is not None:  # "with or without ..."
        end = find(tokens[at:], Role.COMMA)
        return _clause([*tokens[:at], *(tokens[at + end :] if end else [])], wanted=wanted, link=link)
    if has(tokens[:1], Role.IF, Role.FOR) and (at := find(tokens, Role.THEN, Role.COMMA, Role.MUST, Role.MUST_NOT)):
        return _conditional(tokens[1:at], tokens[at + (tokens[at].role != Role.MUST_NOT) :], wanted=wanted)
    if (at := find(tokens, Role.MUST, Role.MUST_NOT)) is not None:
        return _obligation(tokens, at, wanted=wanted, link=link)
    if wanted and has(tokens, Role.BARRED):
        rule = read_clause(without(tokens, Role.BARRED), wanted=False)
        return rule and negated(rule)
    if (at := find(tokens, Role.IF)) is not None:
        cut = max((i for i in range(at) if tokens[i].role in SEPARATORS), default=0)
        if cut and has(tokens[:cut], Role.AMOUNT) and has(tokens[cut:], Role.AMOUNT):
            rule = read_clause(tokens[:cut], wanted=wanted)
            return rule and amended(rule, tokens[:cut], tokens[cut:], wanted=wanted)
        return _conditional(tokens[at + 1 :], tokens[:at], wanted=wanted)
    at = find(tokens, Role.EXAMPLE, Role.DEFINED)
    if at is not None and not (any(map(observed, tokens[:at])) and has(tokens[at + 1 : at + 2], Role.AMOUNT)):
        tokens = [*tokens[:at], replace(tokens[at], role=Role.BRACKET, inner=tuple(tokens[at:]), end=tokens[-1].end)]
    return _list(tokens, wanted=wanted, link=link)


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
        return _conditional(who, [*denial, *what], wanted=wanted)
    return _clause([*denial, *who, *what], wanted=wanted, link=link)


def _conditional(condition: Tokens, then: Tokens, *, wanted: bool) -> Rule | None:
    who, rule = read_clause(condition, wanted=False), read_clause(then, wanted=wanted)
    whole = text_of(sorted([*condition, *then], key=lambda token: token.start))
    if isinstance(rule, ForPerson):
        return ForPerson(whole)
    if not rule:  # "eligible if ..."
        return read_clause(condition, wanted=wanted)
    if has(condition, Role.SOMEONE_ELSE):
        return Unread(whole)
    return If(who, rule) if who else rule


def _with_other_limit(rule: Rule, host: Tokens, remark: Tokens, *, wanted: bool) -> Rule:
    """ "AST ≤ 3 x ULN (≤ 5 x ULN with liver metastases)", "ECOG 0-1 (Karnofsky ≥ 70)"."""
    words = without(remark, *EXCEPTIONS, Role.DEFINED, Role.EXAMPLE)
    limit, patients = words, None
    if (at := find(words, Role.IF, Role.FOR, Role.WITH)) is not None:
        end = len(words) if has(words[:at], Role.AMOUNT) else find(words, Role.COMMA, Role.THEN) or len(words)
        limit, patients = [*words[:at], *words[end:]], words[at + 1 : end]
    names = [token for token in host if observed(token)] if is_elliptical(limit) else []
    limits = [read_clause(completed(limit, [*host, name]), wanted=wanted) for name in names]
    others = [other for other in limits or [read_clause(limit, wanted=wanted)] if other]
    who = read_clause(patients, wanted=True) if patients else None
    if not others or not all(
        is_understood(other) and any(isinstance(x, Measured) for x in leaves(other)) for other in others
    ):
        return Unless(rule, Unread(text_of(remark)))
    other = (all_of if wanted else any_of)(others)
    if not who and not has(limit, Role.SEX):
        return any_of([rule, other])
    return Unless(rule, all_of([*([who] if who else []), other if wanted else negated(other)]))


def _with_other_window(rule: Rule, remark: Tokens, *, wanted: bool) -> Rule | None:
    """ "Chemotherapy within 4 weeks (6 weeks for nitrosoureas)"."""
    words = without(remark, Role.NOT, Role.FILLER)
    words = words[1:] if has(words[:1], Role.OR, Role.AND) else words
    if wanted or not (
        words and all(isinstance(x, Has) and x.window and x.window.relation == "within" for x in leaves(rule))
    ):
        return None
    first, rest = words[0], words[1:]
    if first.role == Role.AMOUNT and time_unit(first) and has(rest[:1], Role.FOR, Role.IF):
        first = as_window([first], replace(first.limits[0][0], comparator="<="))
    rest = rest[1:] if has(rest[:1], Role.FOR, Role.IF) else rest
    other = read_clause([first, *rest], wanted=wanted, link=Role.OR) if first.window and subjects(rest) else None
    if not other or first.window is None or first.window.relation != "within":
        return None
    shortened = excepted(rule, other)
    return any_of([rule if isinstance(shortened, Unless) else shortened, other])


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
    # In "A with B or C" the "with" may reach over the whole list.
    head, rest = items[0].tokens[:at], [Item(None, _after_link(items[0].tokens[at:])), *items[1:]]
    wide = _both(_item(head, wanted), read_list(rest, _item, wanted=wanted, link=link)) or narrow
    diagnoses = [c for item in rest for c in subjects(item.tokens) if c.kind == Kind.DIAGNOSIS]
    if not has(head, Role.CONCEPT) or not diagnoses:
        return wide
    return narrow if len(items) > 2 and not wanted else ambiguous(wide, narrow)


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
        is_inline = (
            roles and not is_second and (roles <= {Role.AMOUNT, Role.WINDOW, Role.DETAIL, *PEOPLE} or names_scale)
        )
        kept += without(token.inner, Role.DEFINED) if is_inline else [token]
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
            following = without(tokens[i:], *SILENT, *_MODIFIERS, Role.THERAPY, Role.DETAIL)[:1]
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


def _is_of_degree(leaf: Has) -> bool:
    """In "severe anemia with hemoglobin < 8" the number says what the degree means."""
    return any(qualifier.text in word_list("wide degrees") for qualifier in leaf.qualifiers)


def _item(tokens: Tokens, wanted: bool) -> Rule | None:
    if (at := _link_word(tokens)) is not None:
        head, rest = _item(tokens[:at], wanted), _after_link(tokens[at:])
        timing = [token for token in shared_opening(tokens[:at], rest) if token.role in (Role.TENSE, Role.WINDOW)]
        more = read_list([Item(None, [*timing, *rest])], _item, wanted=wanted)
        is_vague = isinstance(head, Has) and ("broad" in head.concept.tags or _is_of_degree(head))
        return more if more and is_vague and is_definition(more) and not wanted else _both(head, more)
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
            rule = amended(rule, words, bracket.inner, wanted=wanted)
    return rule
