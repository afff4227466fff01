"""Sentences and clauses: conditions, exceptions, examples and definitions.

    statement = sentence {"." sentence}
    sentence  = lead ":" parts | parts            parts = clause {";" clause}
    clause    = "if" clause "," clause | subject "must" clause | clause ("if" | "except" | "unless") clause | list
    list      = item {("," | "and" | "or") item} [("such as" | "defined as") list]
    item      = phrase {"with" phrase} {"(" clause ")"}

`wanted` says whether a rule's holding is in the patient's favour. Where words are not understood, each function
leans so that they cannot count against the patient.
"""

import itertools
from collections.abc import Callable, Sequence
from dataclasses import replace

from model.chart import Kind
from model.criteria.lists import SEPARATORS, Item, completed, is_elliptical, items_of, read_list, shared_opening
from model.criteria.measures import observed
from model.criteria.phrases import SILENT, is_foreign, opening, read_phrase, subject
from model.criteria.roles import Role
from model.criteria.tokens import Token, Tokens, find, has, split, text_of
from model.criteria.tree import (
    Age,
    AtLeast,
    ForPerson,
    Has,
    If,
    Leaf,
    Measured,
    Remark,
    Rule,
    SexIs,
    Tested,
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

_PEOPLE = (Role.SEX, Role.FERTILE, Role.AGE, Role.AGE_GROUP)
_EXCEPTIONS = (Role.EXCEPT, Role.UNLESS)

# Reads the items under a lead line, given the words that they borrow from it, `wanted`, and what joins them.
ReadItems = Callable[[Tokens, bool, Role | None], list[Rule]]


def read_statement(tokens: Tokens, *, wanted: bool, lead: Tokens = (), link: Role | None = None) -> Rule | None:
    rule: Rule | None = None
    for sentence in _sentences(tokens):
        permits = has(sentence, Role.ALLOWED) or (has(sentence, Role.ELIGIBLE) and (not wanted or rule is not None))
        if rule and (permits or has(sentence[:1], *_EXCEPTIONS)):
            rule = _excepted(rule, sentence, wanted=wanted, readable=False)
        elif permits:
            is_plain = not has(sentence, Role.IF, *_EXCEPTIONS, Role.WINDOW, Role.NOT, Role.MUST, Role.BUT, Role.AMOUNT)
            rule = (Remark if is_plain else Unread)(text_of(sentence))
        elif more := _sentence([*shared_opening(lead, sentence), *sentence], wanted=wanted, link=link):
            if not rule or isinstance(rule, Remark):
                rule = more
            elif not is_understood(more) and (has(sentence, Role.DEFINED) or _concepts(more) & _concepts(rule)):
                rule = Unless(rule, Unread(text_of(sentence)))
            else:
                rule = (all_of if wanted else any_of)([rule, more])
    return rule


def read_lead(lead: Tokens, read_items: ReadItems, *, wanted: bool, link: Role | None = None) -> Rule | None:
    """A lead line and the items that it introduces: "No history of any of the following within 6 months:"."""
    if (at := find(lead, *_EXCEPTIONS)) is not None:
        rule = read_statement(lead[:at], wanted=wanted)
        return _with_exceptions(rule, read_items([], True, Role.OR)) if rule else Unread(text_of(lead))
    if has(lead, Role.ALLOWED):
        return Unread(text_of(lead))
    denial = find(opening(lead), Role.NOT, Role.MUST_NOT, Role.WITHOUT, *([Role.BARRED] if wanted else []))
    if denial is not None and (wanted or lead[denial].role != Role.MUST_NOT):
        rule = read_lead([*lead[:denial], *lead[denial + 1 :]], read_items, wanted=not wanted, link=Role.OR)
        return rule and negated(rule)
    count = next((token.value for token in lead if token.role == Role.COUNT), "")
    link = {"1": Role.OR, "all": Role.AND}.get(count, link)
    words = [t for t in lead if t.role not in (Role.HEADING, Role.EXAMPLE, Role.DEFINED, Role.MUST_NOT, Role.IF)]
    borrowed = [
        t for t in words if t.role in (Role.TENSE, Role.WINDOW, Role.ALLERGY, Role.DEGREE, Role.ROUTE, Role.PERSON)
    ]
    parts = read_items(
        words if is_foreign(opening(words)) and not has(words, Role.CONCEPT, Role.COUNT) else borrowed, wanted, link
    )
    if not parts:
        return read_statement(lead, wanted=wanted)
    body = AtLeast(int(count), tuple(parts)) if count in ("2", "3") else _listed(parts, link, wanted=wanted)
    if not has(words, Role.CONCEPT, Role.WORD, Role.COHORT, Role.SOMEONE_ELSE, Role.AMOUNT, *_PEOPLE):
        return body
    head = _clause(words, wanted=wanted) or Unread(text_of(lead))
    if has(lead, Role.COHORT, Role.SOMEONE_ELSE) or (not _concepts(head) and not is_understood(head)):
        return Unless(body, Unread(text_of(lead)))
    if has(lead[:1], Role.IF, Role.FOR) or (has(lead, *_PEOPLE) and not _concepts(head)):
        return If(head, body)
    if has(lead, Role.EXAMPLE, Role.DEFINED) or not has(lead, Role.COUNT, Role.WITH, Role.AND):
        elaborated = _elaborated(head, body, wanted=wanted)
        return (
            elaborated
            if has(lead, Role.EXAMPLE, Role.DEFINED) or not wanted
            else Unless(elaborated, Unread(text_of(lead)))
            if isinstance(head, Has) and not has(lead, Role.HEADING)
            else elaborated
        )
    return all_of([head, body])


def _sentences(tokens: Tokens) -> list[Tokens]:
    """What follows ";" or "but" and permits something is a sentence of its own."""
    sentences: list[Tokens] = []
    for sentence in split(tokens, Role.STOP):
        permits = find(sentence, Role.ALLOWED) or 0
        cut = max((i for i in range(permits) if sentence[i].role in (Role.SEMICOLON, Role.BUT, Role.UNLESS)), default=0)
        sentences += [sentence[:cut], sentence[cut + 1 :]] if cut else [sentence]
    return sentences


def _listed(parts: Sequence[Rule], link: Role | None, *, wanted: bool) -> Rule:
    """Items with nothing between them but line breaks or semicolons."""
    if link == Role.OR or (link is None and not wanted):
        return any_of(parts)
    alternatives = sum(
        any(isinstance(leaf, Has | Age | SexIs) for leaf in leaves(part)) and not _denies(part) for part in parts
    )
    return ambiguous(all_of(parts), any_of(parts)) if link is None and alternatives > 1 else all_of(parts)


def _denies(rule: Rule) -> bool:
    return not isinstance(negated(rule), type(negated(Unread(""))))


def _sentence(tokens: Tokens, *, wanted: bool, link: Role | None) -> Rule | None:
    colon = find(tokens, Role.COLON, Role.SEMICOLON)
    if colon is not None and tokens[colon].role == Role.COLON:
        lead, rest = tokens[:colon], tokens[colon + 1 :]
        if not (is_elliptical(items_of(rest)[0].tokens if rest else []) or has(rest[:1], Role.ANSWER, Role.AMOUNT)):

            def read_items(borrowed: Tokens, wanted: bool, link: Role | None) -> list[Rule]:
                parts = split(rest, Role.SEMICOLON)
                return [r for part in parts if (r := read_statement(part, wanted=wanted, lead=borrowed, link=link))]

            return read_lead(lead, read_items, wanted=wanted, link=joining_word(split(rest, Role.SEMICOLON)))
    parts = split(tokens, Role.SEMICOLON)
    if len(parts) < 2:
        return _clause(parts[0], wanted=wanted, link=link) if parts else None
    rule = _sentence(parts[0], wanted=wanted, link=None)
    rules = [rule] if rule else []
    for previous, part in itertools.pairwise(parts):
        if rules and (has(part[:1], *_EXCEPTIONS) or is_elliptical(part) or has(part[:1], Role.IF)):
            rules[-1] = _remarked(rules[-1], previous, part, wanted=wanted)
        elif rule := _sentence(part, wanted=wanted, link=None):
            rules.append(rule)
    return _listed(rules, joining_word(parts) or link, wanted=wanted) if rules else None


def joining_word(parts: Sequence[Tokens]) -> Role | None:
    """The "or" or "and" that starts or ends the items of a list."""
    edges = {
        t.role
        for part in parts
        for t in (*part[:1], *[t for t in part if t.role not in (Role.STOP, Role.SEMICOLON)][-1:])
    }
    return Role.OR if Role.OR in edges else Role.AND if Role.AND in edges else None


def _clause(tokens: Tokens, *, wanted: bool, link: Role | None = None) -> Rule | None:
    while tokens and tokens[0].role in SEPARATORS:
        tokens = tokens[1:]
    if (at := find(tokens, *_EXCEPTIONS)) is not None:
        rule = _clause(tokens[:at], wanted=wanted, link=link)
        return _remarked(rule, tokens[:at], tokens[at:], wanted=wanted) if rule else Unread(text_of(tokens))
    if has(opening(tokens), Role.PERSON) and not has(tokens, Role.CONCEPT, Role.AMOUNT):
        return ForPerson(text_of(tokens))
    if has(tokens[:1], Role.IF, Role.FOR) and (at := find(tokens, Role.THEN, Role.COMMA, Role.MUST, Role.MUST_NOT)):
        return _conditional(tokens[1:at], tokens[at + (tokens[at].role != Role.MUST_NOT) :], wanted=wanted)
    if (at := find(tokens, Role.MUST, Role.MUST_NOT)) is not None:
        return _obligation(tokens, at, wanted=wanted, link=link)
    if wanted and (at := find(tokens, Role.BARRED)) is not None:
        rule = _clause([*tokens[:at], *tokens[at + 1 :]], wanted=False)
        return rule and negated(rule)
    if (at := find(tokens, Role.IF)) is not None:
        cut = max((i for i in range(at) if tokens[i].role in SEPARATORS), default=0)
        if cut and is_elliptical(tokens[cut:at]) and (rule := _clause(tokens[:cut], wanted=wanted)):
            return _remarked(rule, tokens[:cut], tokens[cut:], wanted=wanted)
        return _conditional(tokens[at + 1 :], tokens[:at], wanted=wanted)
    at = find(tokens, Role.EXAMPLE, Role.DEFINED)
    if at is None or (any(map(observed, tokens[:at])) and has(tokens[at + 1 : at + 2], Role.AMOUNT)):
        return _list(tokens, wanted=wanted, link=link)
    return _list(
        tokens[:at], wanted=wanted, link=link, closing=replace(tokens[at], role=Role.BRACKET, inner=tuple(tokens[at:]))
    )


def _obligation(tokens: Tokens, at: int, *, wanted: bool, link: Role | None) -> Rule | None:
    """ "Women must not be pregnant" asks nothing of men; "platelets must be normal" is one phrase."""
    who, what = tokens[:at], tokens[at + 1 :]
    if tokens[at].role == Role.MUST_NOT and wanted:  # under "Exclusion criteria" it names what excludes
        what = [replace(tokens[at], role=Role.NOT), *what]
    elif tokens[at].role == Role.MUST and not wanted:
        return ForPerson(text_of(tokens)) if has(tokens, Role.PERSON) else Unread(text_of(tokens))
    if has(who, Role.SEX, Role.FERTILE, Role.AGE_GROUP, Role.SOMEONE_ELSE, Role.COHORT) or (
        has(who, Role.PEOPLE) and has(who, Role.CONCEPT, Role.WORD, Role.AMOUNT)
    ):
        return _conditional(who, what, wanted=wanted)
    denial = what[:1] if has(what[:1], Role.NOT) else []
    return _clause([*denial, *who, *what[len(denial) :]], wanted=wanted, link=link)


def _conditional(condition: Tokens, then: Tokens, *, wanted: bool) -> Rule | None:
    rule, who = _clause(then, wanted=wanted), _clause(condition, wanted=False)
    if rule and all(isinstance(leaf, ForPerson) for leaf in leaves(rule)):
        return ForPerson(text_of(sorted([*condition, *then], key=lambda token: token.start)))
    if rule and who and has(condition, Role.SOMEONE_ELSE):
        return Unread(text_of([*condition, *then]))
    return If(who, rule) if rule and who else rule or (who and Unread(text_of(condition)) if wanted else who)


def _list(tokens: Tokens, *, wanted: bool, link: Role | None = None, closing: Token | None = None) -> Rule | None:
    """`closing` is a definition or examples that end the list, and belong to its last item."""
    items = items_of([*_with_inline_brackets(tokens), *([closing] if closing else [])])
    if not items:
        return None
    at = _link_word(items[0].tokens) if len(items) > 1 else None
    if at is None or has(opening(items[0].tokens), Role.NOT):
        return read_list(items, _item, wanted=wanted, link=link)
    # In "A with B or C" the "with" may reach over the whole list.
    head = _item(items[0].tokens[:at], wanted)
    rest = [Item(None, _after_link(items[0].tokens[at:])), *items[1:]]
    wide = _both(head, read_list(rest, _item, wanted=wanted, link=link))
    narrow = read_list(items, _item, wanted=wanted, link=link)
    if not (wide and narrow) or any(_link_word(item.tokens) or has(item.tokens, Role.SEX) for item in items[1:]):
        return narrow
    is_plain = not has(items[0].tokens[:at], Role.CONCEPT) or all(any(map(observed, item.tokens)) for item in rest)
    is_plain |= (
        all(concept.kind != Kind.DIAGNOSIS for item in rest for t in item.tokens for concept in t.concepts[:1])
        and wanted
    )
    return wide if is_plain else narrow if len(items) > 2 and not wanted else ambiguous(wide, narrow)


def _both(first: Rule | None, second: Rule | None) -> Rule | None:
    return all_of([first, second]) if first and second else first or second


def _link_word(tokens: Tokens) -> int | None:
    """Where "with", "who" or "on <drug>" starts a second statement about the same patient."""
    for i, token in enumerate(tokens):
        before, after = tokens[:i], tokens[i + 1 :]
        named = has(before, Role.CONCEPT, Role.AMOUNT, *_PEOPLE) or (
            has(before, Role.WORD) and has(before[-1:], Role.PEOPLE)
        )
        if not named or is_foreign(opening(before)) or has(opening(before), Role.PERSON):
            continue
        if token.role == Role.RELATIVE:
            return None
        is_treatment = token.role in (Role.TENSE, Role.THERAPY) or token.text.lower() == "on"
        following = next(
            (t for t in after if t.role not in SILENT | {Role.TENSE, Role.ROUTE, Role.DEGREE, Role.THERAPY}), None
        )
        treated = following and (concept := subject(following, after)) and concept.kind != Kind.DIAGNOSIS
        if token.role in (Role.WITH, Role.WITHOUT) or (is_treatment and treated and not has(before[-1:], Role.NOT)):
            return i
    return None


def _after_link(tokens: Tokens) -> Tokens:
    return [replace(tokens[0], role=Role.NOT), *tokens[1:]] if tokens[0].role == Role.WITHOUT else tokens


def _item(tokens: Tokens, wanted: bool) -> Rule | None:
    if (at := _link_word(tokens)) is not None:
        head, rest = _item(tokens[:at], wanted), _after_link(tokens[at:])
        timing = [t for t in shared_opening(tokens[:at], rest) if t.role in (Role.TENSE, Role.WINDOW)]
        more = read_list([Item(None, [*timing, *rest])], _item, wanted=wanted)
        if (
            head
            and more
            and _is_defined_by(more)
            and isinstance(head, Has)
            and ("broad" in head.concept.tags or head.qualifiers)
            and not wanted
        ):
            return more
        return _both(head, more)
    if has(opening(tokens), Role.WITHOUT):
        return read_list([Item(None, _after_link(tokens[find(tokens, Role.WITHOUT) :]))], _item, wanted=wanted)
    words = [token for token in tokens if token.role != Role.BRACKET]
    rule = read_phrase(words, wanted=wanted)
    for bracket in (token for token in tokens if token.role == Role.BRACKET):
        if not rule:
            rule = read_statement(
                [t for t in bracket.inner if t.role not in (Role.EXAMPLE, Role.DEFINED)], wanted=wanted
            )
        elif not isinstance(rule, ForPerson):
            rule = _remarked(rule, words, bracket.inner, wanted=wanted)
    return rule


def _with_inline_brackets(tokens: Tokens) -> Tokens:
    """ "Adults (18-65 years)" and "BMI (> 30)" read as well without the brackets; "9 g/dL (5.6 mmol/L)" says it twice."""
    kept: list[Token] = []
    for token in tokens:
        roles = {t.role for t in token.inner} - SILENT - {Role.DEFINED, Role.GRADE, Role.OR, Role.OLD}
        if roles == {Role.AMOUNT} and has(kept[-1:], Role.AMOUNT):
            continue
        is_inline = roles and roles <= {Role.AMOUNT, Role.WINDOW, *_PEOPLE} and not has(token.inner, Role.OR)
        kept += [t for t in token.inner if t.role != Role.DEFINED] if is_inline else [token]
    return kept


def _remarked(rule: Rule, host: Tokens, remark: Tokens, *, wanted: bool) -> Rule:
    """A rule with what a bracket or a trailing clause says of it."""
    if has(remark, Role.ALLOWED, Role.ELIGIBLE):
        return _excepted(rule, remark, wanted=wanted, readable=False)
    if any(isinstance(leaf, Measured) for leaf in leaves(rule)) and has(remark, Role.AMOUNT):
        return _other_limit(rule, host, remark, wanted=wanted)
    if has(remark[:1], *_EXCEPTIONS, Role.NOT, Role.IF) or has(remark, Role.BARRED, Role.MUST, Role.MUST_NOT):
        return _excepted(rule, remark, wanted=wanted, readable=has(remark[:1], *_EXCEPTIONS))
    words = [token for token in remark if token.role not in (Role.EXAMPLE, Role.DEFINED)]
    borrowed = [t for t in host if t.role in (Role.TENSE, Role.WINDOW, Role.ALLERGY, Role.ROUTE, Role.DEGREE)]
    borrowed = [t for t in borrowed if t.value != "significant"]  # examples say what counts as significant
    link = Role.OR if has(remark, Role.EXAMPLE) or not any(map(observed, words)) else None
    body = read_statement(words, wanted=wanted, lead=borrowed, link=link)
    return _elaborated(rule, body, wanted=wanted, is_example=has(remark[:1], Role.EXAMPLE)) if body else rule


def _other_limit(rule: Rule, host: Tokens, remark: Tokens, *, wanted: bool) -> Rule:
    """ "AST ≤ 3 x ULN (≤ 5 x ULN with liver metastases)", "ECOG 0-1 (Karnofsky ≥ 70)"."""
    words = [
        replace(t, role=Role.WITH) if t.role in (Role.IF, Role.FOR) else t
        for t in remark
        if t.role not in (*_EXCEPTIONS, Role.DEFINED, Role.EXAMPLE)
    ]
    at = find(words, Role.WITH)
    limit = [t for t in words[:at] if t.role not in SEPARATORS or t is not words[0]]
    names = [t for t in host if observed(t)] if is_elliptical(limit) else []
    others = [_list(completed(limit, [*host, name]), wanted=wanted) for name in names] or [_list(limit, wanted=wanted)]
    who = _list(words[at + 1 :], wanted=True) if at is not None else None
    if not all(others) or (at is not None and not who):
        return Unless(rule, Unread(text_of(remark)))
    other = (all_of if wanted else any_of)(rule for rule in others if rule)
    if at is None and not has(limit, Role.SEX):
        return any_of([rule, other]) if wanted or is_understood(other) else Unless(rule, Unread(text_of(remark)))
    return Unless(rule, all_of([*([who] if who else []), other if wanted else negated(other)]))


def _is_defined_by(body: Rule) -> bool:
    measured = [leaf for leaf in leaves(body) if isinstance(leaf, Measured | Tested)]
    return bool(measured) and not any("ordinal" in leaf.concept.tags for leaf in measured)


def _elaborated(head: Rule, body: Rule, *, wanted: bool, is_example: bool = False) -> Rule:
    """A rule with its definition, its grade or its examples."""
    if _is_defined_by(body) and not is_example:
        return body if isinstance(head, Has | Unread) or not wanted else all_of([head, body])
    if not is_example and any(isinstance(leaf, Measured) for leaf in leaves(body)):
        graded = with_leaves(head, lambda leaf: replace(leaf, qualifiers=()) if isinstance(leaf, Has) else leaf)
        return body if isinstance(head, Unread) else all_of([graded, body])
    heads = [leaf for leaf in leaves(head) if isinstance(leaf, Has)]
    if not any(isinstance(leaf, Has) for leaf in leaves(body)):
        if isinstance(head, Unread) or is_example:
            return head
        return Unless(head, Unread(_text(body))) if wanted and not heads else all_of([head, body])
    unknown = [q for leaf in heads for q in leaf.qualifiers if not q.understood]

    def as_example(leaf: Leaf) -> Rule:
        """ "Unable to take drugs such as aspirin" is not met by aspirin."""
        if not isinstance(leaf, Has):
            return leaf
        if leaf.concept.kind != Kind.DIAGNOSIS and not heads:
            return Unread(leaf.concept.name)
        return replace(leaf, qualifiers=(*leaf.qualifiers, *unknown), other=leaf.other or any(h.other for h in heads))

    examples = with_leaves(body, as_example)
    if is_example or not heads:
        return any_of([head, examples])
    is_complete = all(
        isinstance(leaf, Has) and any(leaf.concept.is_a(h.concept) for h in heads) for leaf in leaves(body)
    )
    return (
        any_of([head, examples])
        if wanted or (is_complete and len(leaves(body)) > 1)
        else ambiguous(any_of([head, examples]), examples)
    )


def _excepted(rule: Rule, tokens: Tokens, *, wanted: bool, readable: bool) -> Rule:
    """`readable`: whether the tokens are a plain clause, and not a sentence about what is permitted."""
    words = [token for token in tokens if token.role not in (*_EXCEPTIONS, Role.ALLOWED, Role.ELIGIBLE)]
    exception = _sentence(words, wanted=True, link=Role.OR) if readable else None
    if exception:
        named = [Has(concept) for token in words if (concept := subject(token, words))]
        return _with_exceptions(rule, [exception], named)
    kinds = [Has(concept) for token in words if (concept := subject(token, words))]
    narrowed = _with_exceptions(rule, kinds)
    return narrowed if kinds and not isinstance(narrowed, Unless) else Unless(rule, Unread(text_of(tokens)))


def _with_exceptions(rule: Rule, exceptions: Sequence[Rule], named: Sequence[Has] = ()) -> Rule:
    """Kinds of the rule's own concept are taken out of it. Any other exception excuses the patient."""
    heads = [leaf.concept for leaf in leaves(rule) if isinstance(leaf, Has)]
    found = [leaf for exception in exceptions for leaf in leaves(exception)]
    kinds = [
        leaf.concept
        for leaf in (*found, *named)
        if isinstance(leaf, Has) and any(leaf.concept != head and leaf.concept.is_a(head) for head in heads)
    ]
    kinds = [kind for kind in dict.fromkeys(kinds) if kind not in heads]

    def narrowed(leaf: Leaf) -> Rule:
        if not isinstance(leaf, Has):
            return leaf
        return replace(leaf, excepting=(*leaf.excepting, *(kind for kind in kinds if kind.is_a(leaf.concept))))

    if not kinds:
        return Unless(rule, any_of(exceptions)) if exceptions else rule
    rest = [
        leaf
        for leaf in found
        if not (isinstance(leaf, Has) and (leaf.concept in kinds or leaf.concept.kind != kinds[0].kind))
    ]
    return Unless(with_leaves(rule, narrowed), any_of(rest)) if rest else with_leaves(rule, narrowed)


def _concepts(rule: Rule) -> set[str]:
    return {leaf.concept.id for leaf in leaves(rule) if isinstance(leaf, Has | Measured | Tested)}


def _text(rule: Rule) -> str:
    return ", ".join(leaf.text for leaf in leaves(rule) if isinstance(leaf, Unread | ForPerson))
