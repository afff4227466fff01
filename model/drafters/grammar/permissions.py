"""A rule, and a remark on what it permits: "inhaled steroids are allowed". Only the remark's concepts are read."""

from dataclasses import replace

from model.chart import Kind
from model.drafters.grammar.amendments import excepted, named
from model.drafters.grammar.narrowed import subject
from model.drafters.grammar.roles import EXCEPTIONS, SEPARATORS, SILENT, Role
from model.drafters.grammar.tokens import Tokens, has, split, text_of, without
from model.drafters.grammar.trace import Doubt, doubt, fire
from model.plan.tree import Has, Leaf, Measured, Rule, Tense, Unless, Unread, all_of, any_of, leaves, with_leaves
from model.terminology.concept import Concept, Route

_SAYS_NOTHING = (*SILENT, *SEPARATORS, Role.ALLOWED, Role.TENSE, Role.THERAPY, Role.NOUN, Role.EXAMPLE)
_LOCAL = frozenset({Route.TOPICAL, Route.INHALED, "nose", "eye"})
_DEMANDS = (Role.MUST, Role.MUST_NOT, Role.BARRED)
_CONDITIONS = (*_DEMANDS, *EXCEPTIONS, Role.IF, Role.WINDOW, Role.NOT, Role.BUT, Role.AMOUNT)


def sets_condition(permission: Tokens) -> bool:
    return has(permission, *_CONDITIONS) or any(token.value in ("dose", "clause") for token in permission)


def waived(rule: Rule, permission: Tokens, *, wanted: bool) -> Rule:
    fire("permission")
    if by_its_route := by_route(rule, permission):
        return by_its_route
    permitted, unread = subjects(permission), Unread(text_of(permission))
    is_plain = not without(permission, *_SAYS_NOTHING, Role.CONCEPT) and not sets_condition(permission)
    is_support = is_plain and permitted and all(concept.kind != Kind.DIAGNOSIS for concept in permitted)
    if is_support and all(isinstance(leaf, Measured) for leaf in leaves(rule)):  # "(transfusion allowed)"
        return Unless(rule, any_of(Has(concept, tense=Tense.PLANNED) for concept in permitted))
    items = [without(item, *_SAYS_NOTHING) for item in split(permission, *SEPARATORS)]
    if has(permission, Role.WINDOW, Role.AMOUNT, Role.IF) or any(item and not subjects(item) for item in items):
        doubt(Doubt.PERMISSION)  # it permits more than the concepts that it names
    narrowed = excepted(rule, any_of(map(Has, permitted))) if permitted else None
    if narrowed and not isinstance(narrowed, Unless):
        return (all_of if wanted else any_of)([narrowed, unread]) if has(permission, *_DEMANDS) else narrowed
    heads = [leaf.concept for leaf in named(rule)]
    is_alike = {c.kind == Kind.DIAGNOSIS for c in [*permitted, *heads]} in ({True}, {False})
    if not (permitted and is_alike and len(heads) == len(leaves(rule))):
        return Unless(rule, unread)  # "Patients who have had radiotherapy are eligible" may excuse anything
    touched = {head for head in heads if any(head.is_a(c) or c.is_a(head) for c in permitted)}
    if not touched:  # "No prior chemotherapy. Prior surgery is allowed."
        return Unless(rule, unread) if without(permission, *_SAYS_NOTHING, Role.CONCEPT) else rule

    def excused(leaf: Leaf) -> Rule:
        return Unless(leaf, unread) if isinstance(leaf, Has) and leaf.concept in touched else leaf

    return with_leaves(rule, excused)


def by_route(rule: Rule, permission: Tokens) -> Rule | None:
    """Drugs "except topical or inhaled ones" are systemic drugs."""
    words = [choice for token in permission for choice in (token.inner if token.role == Role.DEGREE else ()) or [token]]
    routes = [token for token in words if _LOCAL.issuperset(token.value.split(" or "))]
    rest = [token for token in without(words, *_SAYS_NOTHING) if token not in routes]
    permitted = subjects(rest)
    is_local = bool(routes) or (permitted and all({Route.TOPICAL, Route.INHALED} & c.tags for c in permitted))
    if not is_local or len(permitted) != len(rest):
        return None

    def is_meant(leaf: Leaf) -> bool:
        is_drug = isinstance(leaf, Has) and leaf.concept.kind == Kind.DRUG and not leaf.allergy
        return (
            isinstance(leaf, Has) and is_drug and all(c.is_a(leaf.concept) or leaf.concept.is_a(c) for c in permitted)
        )

    def systemic(leaf: Leaf) -> Rule:
        return replace(leaf, route=Route.SYSTEMIC) if isinstance(leaf, Has) and is_meant(leaf) else leaf

    return with_leaves(rule, systemic) if any(map(is_meant, leaves(rule))) else None


def subjects(tokens: Tokens) -> list[Concept]:
    said = (
        token
        for before, token in zip([None, *tokens], tokens, strict=False)
        if not before or before.role != Role.WITHOUT
    )
    return [concept for token in said if (concept := subject(token, tokens))]
