"""Sentences, and lead lines with the items that they introduce.

statement = sentence {"." sentence}
sentence  = lead ":" sentence {";" sentence} | clause {";" sentence}
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise

from model.chart import Kind
from model.drafters.grammar.amendments import excepted, exemplified, explained, named
from model.drafters.grammar.clauses import conditional, read_clause
from model.drafters.grammar.cues import is_among, table
from model.drafters.grammar.doubts import apart, is_read, weigh
from model.drafters.grammar.lists import are_other_scales
from model.drafters.grammar.permissions import sets_condition, waived
from model.drafters.grammar.phrases import is_foreign, opening
from model.drafters.grammar.remarks import amended
from model.drafters.grammar.roles import EXCEPTIONS, PEOPLE, SILENT, Role
from model.drafters.grammar.sharing import is_elliptical, shared_opening
from model.drafters.grammar.tokens import Tokens, concepts_of, find, has, split, text_of, without
from model.drafters.grammar.trace import Doubt, doubt, fire
from model.plan.tree import (
    Age,
    AtLeast,
    ForPerson,
    Has,
    If,
    Measured,
    Not,
    Remark,
    Rule,
    SexIs,
    Tense,
    Tested,
    Unless,
    Unread,
    all_of,
    ambiguous,
    any_of,
    is_understood,
    leaves,
    negated,
)

_DYSFUNCTION = "diagnosis:organ dysfunction"
_PASSED_DOWN = (Role.TENSE, Role.WINDOW, Role.ALLERGY, Role.DEGREE, Role.ROUTE, Role.PERSON)

# Reads the items under a lead line, given the words that they borrow from it, `wanted`, and what joins them.
ReadItems = Callable[[Tokens, bool, Role | None], list[Rule]]


def read_statement(tokens: Tokens, *, wanted: bool, lead: Tokens = (), link: Role | None = None) -> Rule | None:
    rule: Rule | None = None
    for sentence in _sentences(tokens):
        if has(sentence, Role.ASIDE):
            rule = rule or Remark(text_of(sentence))
            continue
        if has(sentence[:1], Role.NOT) and has(sentence[-1:], Role.ALLOWED) and not has(sentence, Role.BUT):
            sentence = without(sentence, Role.ALLOWED)  # "No other cancer is allowed"
        is_demand = wanted and rule is None and not _admits_history(sentence)
        permits = has(sentence, Role.ALLOWED) or (has(sentence, Role.ELIGIBLE) and not is_demand)
        if rule and not isinstance(rule, Remark) and (permits or has(sentence[:1], *EXCEPTIONS)):
            rule = waived(rule, sentence, wanted=wanted)
        elif permits:
            rule = _permission(sentence, wanted=wanted)
            if not isinstance(rule, If) and has(sentence, Role.CONCEPT, Role.WORD):
                doubt(Doubt.PERMISSION)
        else:
            words = [*shared_opening(lead, sentence), *sentence]
            read = partial(_weighed, words, wanted=wanted, link=link)
            is_first = not rule or isinstance(rule, Remark)
            if more := read() if is_first else apart(sentence, read):
                rule = _followed_by(rule, more, words, wanted=wanted) if rule and not is_first else more
    return rule


def _weighed(sentence: Tokens, *, wanted: bool, link: Role | None) -> Rule | None:
    at = next((i for i, token in enumerate(sentence) if is_among(token, "provided")), 0)
    if at and isinstance(rule := _weighed(sentence[:at], wanted=wanted, link=link), Measured):
        return all_of([rule, Unread(text_of(sentence[at:]))])  # after a result it asks for more, and excuses nobody
    rule = _sentence(sentence, wanted=wanted, link=link)
    if rule and not has(sentence, Role.SEMICOLON):
        weigh(sentence, rule, wanted=wanted)
    if rule and not wanted and has(without(sentence, *SILENT)[:1], Role.NOT) and not has(sentence, Role.WINDOW):
        doubt(Doubt.TURNED)
    if rule and not wanted and text_of(sentence[:1]).lower() == "no":
        return ambiguous(
            rule, negated(rule)
        )  # as an exclusion, "No prior chemotherapy" is as often meant the other way
    return rule


def _followed_by(rule: Rule, more: Rule, sentence: Tokens, *, wanted: bool) -> Rule:
    """A later sentence as often explains the first, or gives its reason, as asks for more."""
    fire("later_sentence")
    is_about_same = not _concepts(rule).isdisjoint(concept.id for concept in concepts_of(sentence))
    if has(sentence, Role.COHORT):  # "(only for the expansion cohort)"
        doubt(Doubt.WHO)
    if not is_read(more, but_for_a_person=True):
        more = (ForPerson if has(sentence, Role.PERSON) else Unread)(text_of(sentence))
        if isinstance(more, Unread) and (is_about_same or has(sentence, Role.DEFINED)):
            return Unless(rule, more)
    elif is_about_same or has(sentence[:3], Role.EXAMPLE):
        doubt(Doubt.AND)
    return (all_of if wanted else any_of)([rule, more])


def read_lead(lead: Tokens, read_items: ReadItems, *, wanted: bool, link: Role | None) -> Rule | None:
    """ "No history of any of the following within 6 months:", and its items."""
    if (at := find(lead, *EXCEPTIONS)) is not None:
        rule, exceptions = read_statement(lead[:at], wanted=wanted), read_items([], True, Role.OR)
        return excepted(rule, any_of(exceptions)) if rule and exceptions else Unread(text_of(lead))
    if has(lead, Role.ALLOWED):
        return Unread(text_of(lead))
    denials = (Role.NOT, Role.WITHOUT, *((Role.MUST_NOT, Role.BARRED) if wanted else ()))
    says_who = has(lead[:1], Role.IF, Role.FOR) and has(
        lead, Role.CONCEPT, Role.WORD
    )  # "For patients not on warfarin:"
    if has(opening(lead), *denials) and not says_who:
        if not wanted:
            doubt(Doubt.TURNED)
        rule = read_lead(without(lead, *denials), read_items, wanted=not wanted, link=Role.OR)
        return rule and negated(rule)
    count = next((token.value for token in lead if token.role == Role.COUNT), "")
    link = {"1": Role.OR, "all": Role.AND}.get(count, Role.OR if has(lead, Role.EXAMPLE) and not wanted else link)
    at = find(lead, Role.EXAMPLE, Role.DEFINED)
    head = lead if at is None or has(lead[at:], Role.CONCEPT, Role.WORD, Role.AMOUNT) else lead[:at]
    words = [*head, *(token for token in lead[len(head) :] if token.role in _PASSED_DOWN)]
    words = without(words, Role.HEADING, Role.EXAMPLE, Role.DEFINED, Role.MUST, Role.MUST_NOT, Role.IF, Role.OTHER)
    is_unfinished = is_foreign(opening(words)) and has(words[-1:], Role.PREPOSITION)  # "Contraindication to:"
    parts = read_items(words if is_unfinished else [t for t in words if t.role in _PASSED_DOWN], wanted, link)
    if not parts:
        return read_statement(lead, wanted=wanted)
    body = AtLeast(int(count), tuple(parts)) if count in ("2", "3") else _listed(parts, link, wanted=wanted)
    if isinstance(body, Remark):  # "Chemotherapy: not specified" asks for nothing, and "Untreated lymphoma:" does
        is_statement = has(words, Role.DEGREE, Role.AMOUNT) or any(c.kind == Kind.DIAGNOSIS for c in concepts_of(words))
        return read_statement(lead, wanted=wanted) if is_statement else body
    return _under_lead(lead, words, body, wanted=wanted)


def joining_word(parts: Sequence[Tokens]) -> Role | None:
    """The "or" or "and" that starts or ends the items of a list."""
    edges = {token.role for part in parts for token in (*part[:1], *without(part, Role.STOP, Role.SEMICOLON)[-1:])}
    return Role.OR if Role.OR in edges else Role.AND if Role.AND in edges else None


def _admits_history(sentence: Tokens) -> bool:
    """ "Patients with prior gout are eligible" lets them in, where "patients with gout are eligible" asks for it."""
    is_past = any(token.value == Tense.EVER or token.role == Role.OTHER for token in opening(sentence))
    return is_past and not sets_condition(sentence)


def _permission(sentence: Tokens, *, wanted: bool) -> Rule:
    """ "Steroids are allowed" requires nothing. "... if the dose is stable" does, of whoever takes them."""
    at = find(sentence, Role.ALLOWED, Role.ELIGIBLE) or 0
    what, rest = sentence[:at], without(sentence[at + 1 :], Role.COMMA)
    if not sets_condition(sentence):
        is_verb = not has(without(rest, Role.FILLER)[:1], Role.WORD, Role.CONCEPT)
        is_verb &= wanted or not has(rest, Role.WORD, Role.CONCEPT)
        return (Remark if is_verb or (wanted and is_among(sentence[at], "permits")) else Unread)(text_of(sentence))
    is_condition = has(rest[:1], Role.IF) or any(is_among(token, "provided") for token in rest[:1])
    what = what[(find(what, Role.COLON) or -1) + 1 :]
    if wanted and is_condition and has(what, Role.CONCEPT) and not sets_condition(what):
        rule = conditional(what, sentence[sentence.index(rest[0]) + 1 :], wanted=wanted)
        if isinstance(rule, If) and is_understood(rule) and not has(rest, Role.ALLOWED, Role.COLON, Role.SEMICOLON):
            return rule
    return Unread(text_of(sentence))


def _under_lead(lead: Tokens, words: Tokens, body: Rule, *, wanted: bool) -> Rule:
    says_more = has(words, Role.CONCEPT, Role.WORD, Role.DETAIL, Role.COHORT, Role.SOMEONE_ELSE, Role.AMOUNT, *PEOPLE)
    is_title = _is_title(without(words, *SILENT, Role.TENSE), body)
    head = read_clause(words, wanted=wanted) if says_more and not is_title else None
    if head and not is_read(head):
        weigh(without(lead, Role.DEFINED), head, wanted=wanted)
    if not head or (
        len(words) < 3
        and _concepts(body)
        and not has(words, Role.COHORT, Role.SOMEONE_ELSE, *PEOPLE)
        and _repeats(head, body)
    ):
        return body
    if has(lead, Role.SOMEONE_ELSE):
        return Unread(text_of(lead))
    if has(lead, Role.COHORT) or (isinstance(head, Unread | ForPerson) and not has(lead, Role.DEFINED, Role.EXAMPLE)):
        return Unless(body, Unread(text_of(lead)))
    if has(lead[:1], Role.IF, Role.FOR) or not (_concepts(head) or isinstance(head, Unread | ForPerson)):
        return If(head, body)
    if has(lead, Role.EXAMPLE):
        return exemplified(head, body)
    if has(lead, Role.DEFINED, Role.HEADING) and not has(lead, Role.WITH, Role.AND):
        is_only = not wanted and _is_label(head, body) and any("following" in token.text.lower() for token in lead)
        return body if is_only else explained(head, body, wanted=wanted)
    if has(lead, Role.WITH, Role.AND, Role.COUNT):
        if not is_read(head) or has(lead, Role.OR):
            doubt(Doubt.AND)
        return all_of([head, body])
    if not wanted and _is_label(head, body):
        return explained(head, body, wanted=wanted)
    return ambiguous(explained(head, body, wanted=wanted), If(head, body))  # "Diabetes: HbA1c > 8%"


def _is_title(words: Tokens, body: Rule) -> bool:
    """ "Age:", "Weight:" and "Endocrine:" only say what the items are about."""
    if len(words) != 1:
        return False
    is_test = bool(words[0].concepts) and all(c.kind == Kind.OBSERVATION for c in words[0].concepts)
    is_test = is_test and "qualitative" not in words[0].concepts[0].tags
    is_system = "disease" in table("sites.toml").get(words[0].value, {})
    are_results = all(isinstance(leaf, Measured | Tested) for leaf in leaves(body))
    return words[0].role == Role.AGE or ((is_test or is_system) and are_results)


def _is_label(head: Rule, body: Rule) -> bool:
    """ "Renal failure: eGFR < 30" and "Heart disease: angina, heart failure" say what their lead means."""
    labels = [leaf.concept for leaf in named(head)]
    failures = {f"diagnosis:{site.get('impairment')}" for site in table("sites.toml").values()} | {_DYSFUNCTION}
    is_general = all("broad" in label.tags or not failures.isdisjoint(label.ancestors) for label in labels)
    is_repeated = any(x.concept.is_a(label) or label.is_a(x.concept) for x in named(body) for label in labels)
    return bool(labels) and (is_general or is_repeated)


def _repeats(head: Rule, body: Rule) -> bool:
    """Whether a short lead is only a label, as in "Chemotherapy: no prior cisplatin"."""
    return isinstance(body, Not) or any(x.concept.is_a(label.concept) for x in named(body) for label in named(head))


def _sentences(tokens: Tokens) -> list[Tokens]:
    """What follows ";" or "but" and permits something is a sentence of its own."""
    sentences: list[Tokens] = []
    for sentence in split(tokens, Role.STOP):
        if sentences and len(without(sentence, Role.SEMICOLON)) == 1 and sentence[0].role == Role.BRACKET:
            sentence = list(sentence[0].inner)
        permits = find(sentence, Role.ALLOWED) or 0
        cut = max((i for i in range(permits) if _ends_demand(sentence[i : i + 2])), default=0)
        sentences += [sentence[:cut], sentence[cut + 1 :]] if cut else [sentence]
    return sentences


def _ends_demand(pair: Tokens) -> bool:
    is_new_subject = has(pair[:1], Role.COMMA) and has(pair[1:], Role.PEOPLE)
    return is_new_subject or has(pair[:1], Role.SEMICOLON, Role.BUT, Role.UNLESS)


def _sentence(tokens: Tokens, *, wanted: bool, link: Role | None) -> Rule | None:
    at = find(tokens, Role.COLON, Role.SEMICOLON)
    if at is not None and tokens[at].role == Role.COLON and not _is_value(tokens[at + 1 :]):
        items = split(tokens[at + 1 :], Role.SEMICOLON)
        if len(items) == 1 and has(items[0][:1], Role.SEE):  # "Surgery: see above"
            return Remark(text_of(tokens))

        def read_items(lead: Tokens, wanted: bool, link: Role | None) -> list[Rule]:
            read = partial(read_statement, wanted=wanted, lead=lead, link=link)
            return [rule for item in items if (rule := apart(item, partial(read, item)))]

        return read_lead(tokens[:at], read_items, wanted=wanted, link=joining_word(items))
    parts = split(tokens, Role.SEMICOLON)
    if len(parts) < 2:
        return read_clause(parts[0], wanted=wanted, link=link) if parts else None
    rules: list[Rule] = []
    for previous, part in pairwise([[], *parts]):
        if rules and (has(part[:1], *EXCEPTIONS, Role.IF) or is_elliptical(part)):
            rules[-1] = amended(rules[-1], previous, part, read_clause, wanted=wanted)
            weigh([*previous, *part], rules[-1], wanted=wanted)
        elif rule := apart(part, partial(_weighed, part, wanted=wanted, link=None)):
            rules.append(rule)
    # "A stroke; surgery, within a month", "cancer except melanoma; lymphoma; ...", "absence of 1) gout 2) asthma"
    is_closed_by_window = has(parts[-1][-2:-1], Role.COMMA) and has(parts[-1][-1:], Role.WINDOW)
    is_opened = any(has(part[1:], Role.EXCEPT, Role.EXAMPLE) and not has(part[-1:], Role.WINDOW) for part in parts[:-1])
    if (
        is_closed_by_window
        or is_opened
        or not has(parts[0], Role.CONCEPT, Role.AMOUNT, Role.WORD, Role.PERSON, *PEOPLE)
    ):
        doubt(Doubt.REACH)
    return _listed(rules, joining_word(parts) or link, wanted=wanted) if rules else None


def _is_value(tokens: Tokens) -> bool:
    """The colon of "Age: 18 and over" introduces no list."""
    rest = without(tokens, Role.FILLER, Role.GRADE, Role.PEOPLE, Role.SEX)
    return has(rest[:1], Role.AMOUNT, Role.DEFINED) or (has(rest[:1], Role.ANSWER) and not has(rest[1:2], Role.CONCEPT))


def _listed(parts: Sequence[Rule], link: Role | None, *, wanted: bool) -> Rule:
    """Items with nothing between them but line breaks or semicolons."""
    parts = [part for part in parts if not isinstance(part, Remark)] or parts[:1]
    if link == Role.OR or (link is None and not wanted) or are_other_scales(parts):
        return any_of(parts)
    choices = [p for p in parts if not isinstance(p, Not) and any(isinstance(x, Has | Age | SexIs) for x in leaves(p))]
    return ambiguous(all_of(parts), any_of(parts)) if link is None and len(choices) > 1 else all_of(parts)


def _concepts(rule: Rule) -> set[str]:
    return {leaf.concept.id for leaf in leaves(rule) if isinstance(leaf, Has | Measured | Tested)}
