"""What narrows a concept: a grade, a count, a cause, an indication, or words that are not understood."""

from model.chart import Kind
from model.drafters.grammar.cues import is_among
from model.drafters.grammar.measures import observed
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, has, text_of, without
from model.drafters.grammar.treatments import REQUIRING
from model.plan.tree import Bound, Qualifier, Range

_NUMERALS = ("0", "i", "ii", "iii", "iv", "v")
_NARROWING = (Role.DETAIL, Role.HEADING)
_SMALL_WORDS = (Role.FILLER, Role.PREPOSITION, Role.ANCHOR, Role.TENSE, Role.OTHER, Role.NOUN, Role.OR, Role.COMMA)


def qualifiers_of(tokens: Tokens) -> list[Qualifier]:
    text = text_of(tokens)
    words = [token for token in without(tokens, *_SMALL_WORDS) if not is_place(token, tokens)]
    roles = [token.role for token in words]
    if roles == [Role.RELATIVE] and words[0].value == "clause" and has(tokens[-1:], Role.FILLER):
        return []  # "... that occurred"
    if roles == [Role.THERAPY]:  # "treatment for gout"
        return [Qualifier("treated", (text.lower(),), understood=True)]
    if roles == [Role.GRADE, Role.AMOUNT] or roles == [Role.AMOUNT, Role.GRADE]:
        return [grade(text, *sorted(words, key=lambda token: token.role != Role.GRADE))]
    if roles == [Role.AMOUNT] and _is_size(words[0]):
        return [Qualifier(text_of(words), understood=True)]
    if words and all(token.qualifier and not token.concepts for token in words):  # "to the left knee"
        return [token.qualifier for token in words if token.qualifier]
    # "Due to cirrhosis", "for metastatic disease", "requiring systemic treatment", "treated"
    is_relation = has(words[:1], Role.FOR, Role.THERAPY) or (
        has(words[:1], Role.RELATIVE) and words[0].value != "clause"
    )
    # "That is progressing or requires treatment", "with oral medication"
    is_treated = has(words, Role.THERAPY) and not has(tokens, Role.NOUN) and has(words[:1], Role.RELATIVE, Role.WITH)
    if is_treated and all(t.role in (Role.DEGREE, Role.ROUTE, Role.THERAPY) or t.value == REQUIRING for t in words[1:]):
        return [Qualifier(text, understood=True)]
    known = (Role.CONCEPT, Role.DEGREE, Role.DETAIL, Role.ROUTE, Role.THERAPY, Role.SUSPECTED, Role.AND, Role.SLASH)
    is_plain = is_relation and all(token.role in known or token.qualifier for token in words[1:])
    is_plain &= len(words) > 1 or not has(words, Role.RELATIVE, Role.FOR)
    if is_among(tokens[0], "before an object") and has(words, Role.CONCEPT):  # "resection of a brain tumor"
        is_plain = all((token.role in known or token.qualifier) and not observed(token) for token in words)
    named = concepts_of(words[1:])
    is_indication = (
        roles == [Role.FOR, Role.CONCEPT] and named[0].kind == Kind.DIAGNOSIS and not has(tokens, Role.OTHER)
    )
    return [Qualifier(text, (text.lower(),), understood=is_plain, indication=named[0] if is_indication else None)]


def is_place(token: Token, phrase: Tokens) -> bool:
    """The "region" of "lumbar region", and the "origin" of "of viral origin"."""
    is_noun = token.role == Role.WORD and is_among(token, "places")
    return is_noun and any(word.qualifier for word in phrase[: phrase.index(token)][-1:] if word.role in _NARROWING)


def is_count(token: Token) -> bool:
    bounds = [bound for bounds in token.limits for bound in bounds]
    return bool(bounds) and not token.value and all(not bound.unit and bound.number in range(21) for bound in bounds)


def _is_size(amount: Token) -> bool:
    """ "A polyp over 2 cm", "weight loss of more than 10%"."""
    return len(amount.limits[0]) == 1 and amount.limits[0][0].unit in ("mm", "cm", "mL", "kg", "%")


def grade(text: str, scale: Token, amount: Token) -> Qualifier:
    def said(inside: bool) -> tuple[str, ...]:
        grades = (n for n in range(len(_NUMERALS)) if any(_holds(n, bounds) for bounds in amount.limits) == inside)
        return tuple(f"{scale.value} {numeral}" for n in grades for numeral in (n, _NUMERALS[n]))

    return Qualifier(text, said(True), said(False), understood=True)


def _holds(number: int, bounds: Range) -> bool:
    def meets(bound: Bound) -> bool:
        side = "<" if number < bound.number else ">" if number > bound.number else "="
        return side in bound.comparator

    return all(map(meets, bounds))
