"""A rule, amended by the definition, examples or exceptions that its criterion gives."""

import re
from collections.abc import Sequence
from dataclasses import replace

from model.chart import Kind
from model.drafters.grammar.cues import table, word_list
from model.drafters.grammar.trace import Doubt, doubt, fire
from model.plan.language.printing import in_words
from model.plan.tree import (
    LLN,
    ULN,
    AllOf,
    AnyOf,
    ForPerson,
    Has,
    Leaf,
    Measured,
    Not,
    Qualifier,
    Rule,
    Tested,
    Unless,
    Unread,
    Window,
    all_of,
    ambiguous,
    any_of,
    leaves,
    walk,
    with_leaves,
)
from model.terminology.concept import Concept, Route
from model.terminology.measurements import measurement
from model.terminology.units import convert

_AMOUNT = re.compile(r"\d|\b(?:times|lines|cycles|courses|regimens)\b")
_INVESTIGATIONAL = "drug:investigational drug"


def is_definition(rule: Rule) -> bool:
    """ "eGFR < 30" can stand in for "renal failure". A grade only adds to its diagnosis."""
    measured = [leaf for leaf in leaves(rule) if isinstance(leaf, Measured | Tested)]
    return bool(measured) and not any("ordinal" in leaf.concept.tags for leaf in measured)


def explained(head: Rule, body: Rule, *, wanted: bool, is_defined: bool = False) -> Rule:
    """With what follows a colon, a bracket or, if `is_defined`, "defined as"."""
    fire("explained")
    if not wanted and (_is_narrowed(head) or _is_of_other_kind(head, body)):
        doubt(Doubt.DEFINITION)  # its other words may hold beside the definition
    if is_definition(body):
        if not wanted and any(map(_takes_in_normal, leaves(body))):  # "no fever (temperature below 38)"
            return Unless(head, Unread(in_words(body)))
        measured = {leaf.concept for leaf in leaves(body) if isinstance(leaf, Measured)}
        is_replaced = not wanted or all(
            isinstance(leaf, Has | Unread) or (isinstance(leaf, Tested) and leaf.concept in measured)
            for leaf in leaves(head)
        )
        if wanted and named(head) and not any(map(_has_unit, measured)) and measured:  # "dementia (MMSE 10-20)"
            return all_of([with_leaves(head, _without_degrees), body])
        return body if is_replaced else all_of([head, body])
    is_list = isinstance(body, AnyOf) and len(named(body)) > 1
    if any(isinstance(leaf, Measured) for leaf in leaves(body)) and not (
        is_list and not wanted
    ):  # the grade says what "severe" means
        graded = with_leaves(head, _without_degrees)
        return body if isinstance(head, Unread) else all_of([graded, body])
    if not named(body):
        return head if isinstance(head, Unread) else _narrowed(head, body, wanted=wanted)
    if {leaf.concept for leaf in named(body)} == {leaf.concept for leaf in named(head)} and not wanted:
        return body  # "active infection (one that needs treatment)"
    both = exemplified(head, body)
    kinds = [leaf for leaf in named(body) if any(leaf.concept.is_a(other.concept) for other in named(head))]
    if is_defined and not wanted:
        doubt(Doubt.DEFINITION)
        return body
    if not wanted and is_list and any("broad" in leaf.concept.tags for leaf in named(head)):
        return ambiguous(both, body)  # "heart disease (angina, heart failure)" may mean those kinds alone
    if wanted or not named(head) or len(kinds) > 1 or is_list:
        return both
    return ambiguous(both, all_of([head, body]))  # "thyroid disease (hypothyroidism)" may mean that kind alone


def exemplified(head: Rule, examples: Rule, *, are_taken: bool = False) -> Rule:
    """With what follows "such as" or "including": each example meets it."""
    heads = named(head)
    fire("examples")
    if all(isinstance(leaf, Unread | ForPerson) for leaf in leaves(examples)):
        return head
    if isinstance(head, Measured) and not is_definition(examples):
        return head  # "LVEF below 40% (including in hospital)"
    qualifiers = [qualifier for leaf in heads for qualifier in leaf.qualifiers]
    inherited = [q for q in qualifiers if not q.understood or q.text.startswith("for ") or _is_amount(q)]
    if any(leaf.concept.id == _INVESTIGATIONAL for leaf in heads):
        inherited.append(Qualifier("investigational", ("investigational", "experimental"), understood=True))
    is_open = isinstance(head, Unread | ForPerson) or any(leaf.suspected for leaf in heads)
    is_open |= any(_is_amount(q) and q not in qualifiers for leaf in named(examples) for q in leaf.qualifiers)
    if is_open or _is_narrowed(head) or _is_of_other_kind(head, examples):
        doubt(Doubt.EXAMPLES)

    def as_example(leaf: Leaf) -> Rule:
        if not isinstance(leaf, Has):
            return leaf
        if leaf.concept.kind != Kind.DIAGNOSIS and not (
            heads or leaf.allergy or (are_taken and leaf.concept.kind == Kind.DRUG)
        ):
            return Unread(leaf.concept.name)  # "contraindication to drugs such as aspirin" is not met by aspirin
        return replace(
            leaf,
            qualifiers=tuple(dict.fromkeys((*leaf.qualifiers, *inherited))),
            other=any(head.other for head in [leaf, *heads]),
        )

    return any_of([head, with_leaves(examples, as_example)])


def excepted(
    rule: Rule,
    exception: Rule,
    mentioned: Sequence[Concept] = (),
    window: Window | None = None,
    *,
    are_kinds: bool = False,
) -> Rule:
    """Kinds of the rule's own concept are taken out of it. Any other exception excuses the patient.

    `window` ended the sentence: in "no cancer except skin cancer within 5 years" it is the rule's.
    `are_kinds`: the words list kinds, so after a whole family they are taken as such, whatever the vocabulary says.
    """
    fire("exception")
    heads = [leaf.concept for leaf in named(rule)]
    denied = [leaf for node in walk(exception) if isinstance(node, Not) for leaf in leaves(node)]
    concepts = dict.fromkeys([*(leaf.concept for leaf in named(exception) if leaf not in denied), *mentioned])
    kinds = [concept for concept in concepts if concept not in heads and any(map(concept.is_a, heads))]
    families = {h.kind for h in heads if are_kinds and (kinds or "broad" in h.tags or "class" in h.tags)}
    plain = [leaf for leaf in leaves(exception) if isinstance(leaf, Has) and leaf not in denied]
    if are_kinds and heads and not any(leaf.qualifiers or leaf.window for leaf in plain):  # "surgery except biopsy"
        families |= {Kind.DIAGNOSIS} if heads[0].kind == Kind.DIAGNOSIS else {Kind.DRUG, Kind.PROCEDURE}
    strays = [c for c in concepts if c.kind in families and c not in kinds and not any(head.is_a(c) for head in heads)]
    kinds += strays
    if not kinds:
        is_same = any(leaf.concept in heads and not (leaf.qualifiers or leaf.route != Route.UNSTATED) for leaf in plain)
        if any(x.window and x.concept in heads for x in plain):
            doubt(Doubt.REACH)  # the window may be the rule's
        return Unless(rule, Unread(f"some {in_words(exception)}") if is_same and are_kinds else exception)

    if any(q.text.startswith("for ") for leaf in plain for q in leaf.qualifiers):
        doubt(Doubt.REACH)  # "chemotherapy other than cisplatin for lung cancer"

    def without_kinds(leaf: Leaf) -> Rule:
        if not isinstance(leaf, Has):
            return leaf
        excepting = tuple(
            dict.fromkeys([*leaf.excepting, *(kind for kind in kinds if kind.is_a(leaf.concept) or kind in strays)])
        )
        return replace(leaf, excepting=excepting, window=leaf.window or window)

    def is_left(leaf: Leaf) -> bool:
        """How an excepted kind was treated is left to staff."""
        return not isinstance(leaf, Has) or (leaf.concept not in kinds and leaf.concept.kind == kinds[0].kind)

    left = [leaf for leaf in leaves(exception) if is_left(leaf) and leaf not in denied]
    # A plain concept would excuse the very record that it is meant to tell apart.
    rest = [Unread(f"some {x.concept.name}") if isinstance(x, Has) and not x.qualifiers else x for x in left]
    if all(isinstance(leaf, Has | Measured) for leaf in left) and any(isinstance(leaf, Has) for leaf in rest):
        rest = [leaf for leaf in rest if not isinstance(leaf, Measured)]  # a stage is the excepted cancer's
    return Unless(with_leaves(rule, without_kinds), any_of(rest)) if rest else with_leaves(rule, without_kinds)


def with_window(rule: Rule, window: Window | None) -> Rule:
    return with_leaves(rule, lambda x: replace(x, window=x.window or window) if isinstance(x, Has) else x)


def named(rule: Rule) -> list[Has]:
    return [leaf for leaf in leaves(rule) if isinstance(leaf, Has)]


def _narrowed(head: Rule, words: Rule, *, wanted: bool) -> Rule:
    """Words that are not understood may narrow a concept, and may waive a number."""
    return Unless(head, words) if wanted and not named(head) else all_of([head, words])


def _is_narrowed(head: Rule) -> bool:
    """By more than a degree, which what follows it borrows."""
    names = {qualifier.text.split(" or ")[0] for leaf in named(head) for qualifier in leaf.qualifiers}
    return (isinstance(head, AllOf) and len(named(head)) > 1) or not names <= table("degrees.toml").keys()


def _is_of_other_kind(head: Rule, body: Rule) -> bool:
    """A drug or a symptom is no kind of a disease: "infection (such as antibiotics needed)"."""
    sorts = [{(x.concept.kind == Kind.DRUG, "symptom" in x.concept.tags) for x in named(each)} for each in (head, body)]
    strays = [x.concept for x in named(body) if not any(x.concept.is_a(each.concept) for each in named(head))]
    is_wider = any(concept.name in word_list("local findings") for concept in strays)  # "spine disease (tumor)"
    return bool(sorts[0]) and (is_wider or not sorts[1] <= sorts[0])


def _is_amount(qualifier: Qualifier) -> bool:
    """A dose, a count or a size."""
    return not qualifier.wordings and bool(_AMOUNT.search(qualifier.text))


def _has_unit(concept: Concept) -> bool:
    known = measurement(concept)
    return known is not None and bool(known.unit)


def _without_degrees(leaf: Leaf) -> Rule:
    if not isinstance(leaf, Has):
        return leaf
    degrees = table("degrees.toml")
    return replace(leaf, qualifiers=tuple(q for q in leaf.qualifiers if q.text.split(" or ")[0] not in degrees))


def _takes_in_normal(leaf: Leaf) -> bool:
    """Whether every normal result meets a limit, which then defines no disease."""
    known = measurement(leaf.concept) if isinstance(leaf, Measured) else None
    if not (known and isinstance(leaf, Measured) and len(leaf.limits) == len(leaf.limits[0]) == 1):
        return False
    bound = leaf.limits[0][0]
    is_ceiling = bound.comparator[0] == "<"
    if bound.unit in (ULN, LLN):
        return is_ceiling == (bound.unit == ULN)
    number = convert(leaf.concept, bound.number, bound.unit, known.unit)
    limit = known.upper_limit if is_ceiling else known.lower_limit
    return (
        number is not None and bool(limit) and limit is not None and (number > limit if is_ceiling else number < limit)
    )
