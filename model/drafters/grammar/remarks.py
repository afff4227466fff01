"""What a bracket or a later clause says of the rule before it: an exception, examples, or another limit."""

from dataclasses import replace
from typing import Protocol

from model.drafters.grammar.amendments import excepted, exemplified, explained, with_window
from model.drafters.grammar.amounts import time_unit
from model.drafters.grammar.cues import is_among
from model.drafters.grammar.measures import observed
from model.drafters.grammar.permissions import by_route, subjects, waived
from model.drafters.grammar.phrases import is_foreign
from model.drafters.grammar.roles import EXCEPTIONS, SILENT, Role
from model.drafters.grammar.sharing import completed, is_elliptical, shared_opening
from model.drafters.grammar.tokens import Token, Tokens, find, has, text_of, without
from model.drafters.grammar.trace import Doubt, doubt, fire
from model.drafters.grammar.windows import as_window
from model.plan.tree import (
    Has,
    Leaf,
    Measured,
    Not,
    Rule,
    Tense,
    Unless,
    Unread,
    all_of,
    any_of,
    is_understood,
    leaves,
    negated,
    with_leaves,
)

LENT = (Role.TENSE, Role.WINDOW, Role.ALLERGY, Role.ROUTE, Role.DEGREE)  # what a remark borrows from its host
_STARTS_LIMIT = (Role.COMMA, Role.THEN, Role.AMOUNT)


class ReadClause(Protocol):
    def __call__(self, tokens: Tokens, *, wanted: bool, link: Role | None = None) -> Rule | None: ...


def amended(rule: Rule, host: Tokens, remark: Tokens, read_clause: ReadClause, *, wanted: bool) -> Rule:
    """With what a bracket or a later clause says of it. `host` holds the rule's own tokens."""
    if has(remark, Role.AMOUNT) and any(isinstance(leaf, Measured) for leaf in leaves(rule)):
        return _with_other_limit(rule, host, remark, read_clause, wanted=wanted)
    if has(remark, Role.ALLOWED, Role.ELIGIBLE):
        return waived(rule, remark, wanted=wanted)
    if longer := _with_other_window(rule, remark, read_clause, wanted=wanted):
        return longer
    if has(remark[:1], *EXCEPTIONS):
        if _goes_back_to_host(remark):
            return Unless(rule, Unread(text_of(remark)))  # "arthritis other than gout, such as ..." has two readings
        if narrowed := by_route(rule, remark[1:]):
            return narrowed
        # "Unless due to Gilbert's syndrome" excuses whoever has it.
        words = [token for token in remark[1:] if not (token.role == Role.RELATIVE and token is _first(remark[1:]))]
        exception = read_clause(words, wanted=True, link=Role.OR) or Unread(text_of(remark))
        window = next((t.window for t in remark[: find(remark, Role.COMMA)] if t.window), remark[-1].window)
        is_list = remark[0].role == Role.EXCEPT and not has(remark, Role.RELATIVE, Role.PEOPLE, Role.WITH, Role.IF)
        recent = window if window and window.relation == "within" else None
        if has(remark[-2:-1], Role.COMMA):  # "surgery, except a biopsy, within a month"
            rule = with_window(rule, recent)
        return excepted(
            rule, exception, subjects(remark), recent, are_kinds=is_list and not has(remark[1:2], Role.PREPOSITION)
        )
    if has(remark[:1], Role.IF):
        return Unless(rule, Unread(text_of(remark)))
    is_result = all(isinstance(leaf, Measured) for leaf in leaves(rule))
    if has(remark[:1], Role.WITHOUT) or (has(remark[:1], Role.NOT) and is_result):  # "(no transfusion)"
        absent = read_clause(remark[1:], wanted=not wanted, link=Role.OR)
        if absent and all(isinstance(leaf, Has) for leaf in leaves(absent)) and is_understood(absent):
            return all_of([rule, negated(with_leaves(absent, _at_present))])
    if has(remark[:1], Role.NOT, Role.WITHOUT) or has(remark, Role.BARRED, Role.MUST, Role.MUST_NOT):
        return waived(rule, remark, wanted=wanted)
    if isinstance(rule, Not):  # "at most one chemotherapy (single or combined)"
        return negated(amended(rule.part, host, remark, read_clause, wanted=not wanted))
    words = without([replace(t, role=Role.COMMA) if t.role == Role.EXAMPLE else t for t in remark], Role.DEFINED)
    words = words[has(remark[:1], Role.EXAMPLE) :]
    are_examples = has(remark[:1], Role.EXAMPLE) or any(token.text.lower() == "etc" for token in remark[-3:])
    if are_examples and not has(words, Role.AMOUNT, Role.WITH):
        words = [replace(token, role=Role.OR) if token.role == Role.AND else token for token in words]
    # Examples say what counts as "significant", and still have to be "uncontrolled".
    borrowed = [token for token in host if token.role in LENT and token.value != "significant"]
    if has(remark[:1], Role.DEFINED):
        borrowed = without(borrowed, Role.DEGREE)
    link = Role.OR if are_examples or not any(map(observed, words)) else None
    if not (body := read_clause([*shared_opening(borrowed, words), *words], wanted=wanted, link=link)):
        return rule
    if are_examples or (not wanted and has(words, Role.COMMA)):  # "blood products, including plasma, within 3 months"
        rule = with_window(rule, words[-1].window)
    if are_examples:
        return exemplified(rule, body, are_taken=_is_about_use(host))
    return explained(rule, body, wanted=wanted, is_defined=remark[0].text.lower().startswith("defined"))


def _at_present(leaf: Leaf) -> Rule:
    return replace(leaf, tense=Tense.NOW) if isinstance(leaf, Has) and leaf.tense == Tense.PLAIN else leaf


def _goes_back_to_host(exception: Tokens) -> bool:
    """Examples after one narrow exception may be of the rule's own concept, and so may a judgment."""
    at = next((i for i, token in enumerate(exception) if has([token, *token.inner[:1]], Role.EXAMPLE)), 0)
    is_narrow = ["broad" in concept.tags for concept in subjects(exception[:at])] == [False]
    return is_narrow or any(is_among(token, "modals") for token in exception)


def _is_about_use(host: Tokens) -> bool:
    """ "Use of drugs that ..." is, and "contraindication to drugs" is not."""
    at = find(host, Role.THERAPY)
    return at is not None and not is_foreign(host[:at]) and not has(host, Role.PERSON, Role.NOT, Role.AMOUNT)


def _first(tokens: Tokens) -> Token | None:
    return next((token for token in tokens if token.role not in SILENT), None)


def _with_other_limit(rule: Rule, host: Tokens, remark: Tokens, read_clause: ReadClause, *, wanted: bool) -> Rule:
    """ "AST ≤ 3 x ULN (≤ 5 x ULN with liver metastases)", "ECOG 0-1 (Karnofsky ≥ 70)"."""
    fire("other_limit")
    words = without(remark, *EXCEPTIONS, Role.DEFINED, Role.EXAMPLE, Role.ALLOWED, Role.ELIGIBLE, Role.MUST)
    words = words[has(words[:1], Role.OR) :]
    limit, patients = words, None
    if (at := find(words, Role.IF, Role.FOR, Role.WITH)) is not None:
        starts = (i for i, t in enumerate(words) if i > at + 1 and (t.role in _STARTS_LIMIT or observed(t)))
        end = len(words) if has(words[:at], Role.AMOUNT) else next(starts, len(words))
        limit, patients = [*words[:at], *words[end:]], words[at + 1 : end]
    names = [token for token in host if observed(token)] if is_elliptical(limit) else []
    limits = [read_clause(completed(limit, [*host, name]), wanted=wanted) for name in names]
    others = [other for other in limits or [read_clause(limit, wanted=wanted)] if other]
    who = read_clause(patients, wanted=True) if patients else None
    if not others or not all(
        is_understood(other) and any(isinstance(x, Measured) for x in leaves(other)) for other in others
    ):
        return Unless(rule, Unread(text_of(remark)))
    if has(patients or [], Role.NOT) or (not wanted and not who and any(isinstance(x, Has) for x in leaves(rule))):
        doubt(Doubt.DEFINITION)
    other = (all_of if wanted else any_of)(others)
    if not who and has(remark, Role.ALLOWED, Role.ELIGIBLE, Role.MUST):
        return Unless(rule, Unread(text_of(remark)))
    if not who and not has(limit, Role.SEX):
        return any_of([rule, other])
    return Unless(rule, all_of([*([who] if who else []), other if wanted else negated(other)]))


def _with_other_window(rule: Rule, remark: Tokens, read_clause: ReadClause, *, wanted: bool) -> Rule | None:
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
    fire("other_window")
    shortened = excepted(rule, other)
    return any_of([rule if isinstance(shortened, Unless) else shortened, other])
