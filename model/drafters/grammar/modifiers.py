"""Lists of modifiers as one: "current or prior", "moderate to severe", "head or neck", "oral or inhaled"."""

from dataclasses import replace

from model.chart import Kind
from model.drafters.grammar.cues import is_among, longest_cue
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, find, has, merged, without
from model.drafters.grammar.trace import Doubt, doubt
from model.plan.tree import Qualifier, Tense

_MOST_ALTERNATIVES = 8


def tenses(tokens: Tokens) -> Tokens:
    """ "Current or prior" is "ever"; "active or planned" is what a chart can show of it."""
    said = {token.value for token in tokens if token.role == Role.TENSE}
    if not said:
        return tokens[:1]
    tense = next(tense for tense in Tense if tense in said)
    return [replace(merged(tokens, Role.TENSE), value=tense), *(t for t in tokens if t.role == Role.SUSPECTED)]


def alternatives(tokens: Tokens) -> Tokens | None:
    """Any one will do, unless only commas part them: "severe, uncontrolled asthma" is both."""
    if has(tokens[:1], Role.TENSE) and " or " in tokens[0].text and has(tokens[1:2], Role.COMMA):
        doubt(Doubt.REACH)  # "past or present, chronic or recurrent infection"
    words = without(tokens, Role.COMMA, Role.OR, Role.AND, Role.SLASH, Role.PREPOSITION, Role.FILLER)
    if any(token.role == Role.HEADING and not token.qualifier for token in words):
        return None
    if all(token.role in (Role.DETAIL, Role.HEADING) for token in words):
        return [_either(tokens, Role.DETAIL if has(words, Role.DETAIL) else Role.HEADING)]
    if not has(tokens, Role.OR, Role.SLASH, Role.PREPOSITION):
        return words if has(words[:1], Role.DEGREE, Role.SPREAD) else None
    if all(token.qualifier for token in words):
        return [_either(tokens, Role.DEGREE)]
    if len(words) > _MOST_ALTERNATIVES:
        return [merged(tokens, Role.WORD)]
    choices = tuple(replace(token, role=Role.CONCEPT) if token.role == Role.SPREAD else token for token in words)
    return [replace(merged(tokens, Role.DEGREE), value=" or ".join(t.value for t in words), inner=choices)]


def every_kind(tokens: Tokens) -> Tokens | None:
    """ "Congenital or acquired" narrows nothing."""
    return [merged(tokens, Role.FILLER)] if any(is_among(token, "all other kinds") for token in tokens) else None


def manners(tokens: Tokens) -> Tokens | None:
    """ "Clinical or radiologic evidence" is one item."""
    are_alike = all(token.text.lower().endswith(("al", "ic", "ly")) for token in tokens[::2])
    return [merged(tokens, Role.FILLER)] if are_alike else None


def absent(tokens: Tokens) -> Tokens | None:
    """ "Afebrile adults" are those with no fever, who are adults."""
    if any(concept.kind != Kind.DIAGNOSIS for concept in concepts_of(tokens[1:])):
        return None
    end = replace(merged(tokens[:1], Role.NAIVE), start=tokens[0].end)
    return [replace(tokens[0], role=Role.CONCEPT), end, replace(end, role=Role.BUT), *tokens[1:]]


def both_sexes(tokens: Tokens) -> Tokens | None:
    """ "Men or non-pregnant women over 18" are people over 18 who are not pregnant."""
    if tokens[0].value == tokens[-1].value:
        return None
    if not has(tokens, Role.NON):
        return [merged(tokens, Role.PEOPLE)]
    words = [replace(t, role=Role.AND) if t.role == Role.COMMA else t for t in tokens[find(tokens, Role.NON) : -1]]
    return [*words, replace(tokens[-1], role=Role.BUT), merged(tokens[-1:], Role.PEOPLE)]


def same_head(tokens: Tokens) -> Tokens | None:
    """The last word of "investigational drug or therapy" and of "condition or disease" adds nothing."""
    first, last = tokens[0], tokens[-1]
    cue, _ = longest_cue(first.text.lower().split()[-1:], 0) or (None, 0)
    return [first] if cue and (cue.role, cue.value) == (last.role, last.value) else None


def contraries(tokens: Tokens) -> Tokens | None:
    """Nothing is both "acute and chronic", or "moderate and severe"."""
    names = {tokens[0].value, tokens[-1].value}
    is_scale = names <= {"acute", "chronic"} or names <= {"mild", "moderate", "severe"}
    is_denied = any(word in names for token in tokens if token.qualifier for word in token.qualifier.contraries)
    return [_either(tokens, Role.DEGREE)] if is_scale or is_denied else None


def any_result(tokens: Tokens) -> Tokens | None:
    """ "HER2 positive or negative" asks for neither."""
    return [merged(tokens, Role.WORD)] if tokens[0].value != tokens[-1].value else None


def in_the_past(tokens: Tokens) -> Tokens | None:
    """With no length of time after it."""
    is_past = tokens[0].text.lower().endswith((" past", " previous"))
    return [replace(tokens[0], role=Role.TENSE, value=Tense.EVER)] if is_past else None


def _either(tokens: Tokens, role: Role) -> Token:
    qualifiers = list(dict.fromkeys(token.qualifier for token in tokens if token.qualifier))
    wordings = tuple(wording for qualifier in qualifiers for wording in qualifier.wordings)
    either = Qualifier(" or ".join(qualifier.text for qualifier in qualifiers), wordings, understood=True)
    return replace(merged(tokens, role), value=either.text, qualifier=either)


def non(tokens: Tokens) -> Tokens:
    """ "Non-smoker" denies one word, and so does "non-metastatic cancer". "Non-diabetic neuropathy" is a kind."""
    word, rest = tokens[1], tokens[2:]
    if word.role == Role.FERTILE:
        return [replace(tokens[0], role=Role.WITHOUT), *tokens[1:]]
    if word.role == Role.CONCEPT and not rest and word.concepts[0].kind == Kind.DIAGNOSIS:
        return [word, replace(tokens[0], role=Role.NAIVE)]
    if word.role in (Role.CONCEPT, Role.SPREAD) and word.text.lower() == "metastatic":
        return [*rest, replace(tokens[0], role=Role.WITHOUT), replace(word, role=Role.CONCEPT)]
    if word.qualifier or word.role == Role.CONCEPT:
        return [detail(tokens[:2]), *rest]
    return [merged(tokens[:2], Role.WORD), *rest]


def cause(tokens: Tokens) -> Tokens | None:
    """ "Drug-induced pneumonitis" and "platinum-resistant ovarian cancer" are kinds of the last word."""
    first, link, head = tokens[0], tokens[1], tokens[-1]
    is_treatment = any(concept.kind != Kind.DIAGNOSIS for concept in first.concepts[:1])
    is_link = link.role == Role.CAUSE or (is_treatment and is_among(link, "responses"))
    return [detail(tokens[:2]), *tokens[2:]] if is_link and head.concepts[0].kind == Kind.DIAGNOSIS else None


def causes(tokens: Tokens) -> Tokens | None:
    """ "Aspirin- or NSAID-induced asthma" is not met by aspirin."""
    are_drugs = all(concept.kind == Kind.DRUG for concept in concepts_of(tokens))
    return [detail(tokens)] if are_drugs and "induced" in tokens[-1].value else None


def detail(tokens: Tokens) -> Token:
    """Words whose meaning is known, and that only the same words in a record can confirm."""
    token = merged(tokens, Role.DETAIL)
    words = " ".join(token.text.lower().replace("-", " ").split())
    return replace(token, value=words, qualifier=Qualifier(token.text, (words,), understood=True))
