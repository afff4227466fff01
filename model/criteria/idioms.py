"""Words whose concept depends on their neighbours: a bare "stage", "BP 140/90", "confirmed by MRI"."""

from dataclasses import replace

from model.chart import Kind
from model.criteria.chunks import as_window, time_unit
from model.criteria.measures import BLOOD_PRESSURE, is_age, observed
from model.criteria.roles import Role
from model.criteria.tokens import Token, Tokens, has, merged, without
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

# What "stage III" or "class III" measures, beside which diagnosis.
_SCALES = {
    "stage": {"diagnosis:cancer": "observation:cancer stage", "diagnosis:kidney disease": "observation:CKD stage"},
    "class": {"diagnosis:heart failure": "observation:NYHA class"},
}
_PRESSURES = ("observation:systolic blood pressure", "observation:diastolic blood pressure")
_CANCER = "diagnosis:cancer"
_ECOG = "observation:ECOG performance status"
_METHOD = "procedure:diagnostic procedure"
_IN_METHOD = (Role.FILLER, Role.OR, Role.AND, Role.COMMA, Role.SLASH, Role.ANCHOR, Role.BRACKET)


def resolve_idioms(tokens: Tokens, vocabulary: Vocabulary, around: Tokens = ()) -> list[Token]:
    """`around` holds the tokens outside, the nearest first, if these are in a bracket."""
    everything = [*tokens, *around]
    named = [concept for token in everything for concept in token.concepts[:1]]
    states_age = any(is_age(tokens, i) for i in range(len(tokens))) or any(has(t.inner, Role.AMOUNT) for t in tokens)
    kept: list[Token] = []
    for i, token in enumerate(_without_methods(tokens)):
        if token.inner:
            token = replace(
                token, inner=tuple(resolve_idioms(token.inner, vocabulary, [*kept[:-7:-1], *tokens[i:], *around]))
            )
        elif token.text == "WHO" and has(tokens[i + 1 : i + 2], Role.AMOUNT):
            token = replace(token, role=Role.CONCEPT, concepts=(vocabulary[_ECOG],))
        elif token.role == Role.REQUIRING and not _names_treatment(tokens[i + 1 :]):
            token = replace(token, role=Role.RELATIVE if tokens[i + 1 :] else Role.FILLER)
        elif token.role == Role.REQUIRING:  # "diabetes requiring insulin" is diabetes on insulin
            token = replace(token, role=Role.WITH)
        elif token.role == Role.AGE_GROUP and states_age:
            token = replace(token, role=Role.PEOPLE)
        elif token.role == Role.GRADE and not any(map(observed, [*kept[-3:], *tokens[i + 1 : i + 5]])):
            token = _scale(token, named, vocabulary)
        elif token.role == Role.AMOUNT:
            token = _timed(token, kept or around[:1], tokens[i + 1 : i + 2])
        elif concept := observed(token):
            amount = next((t for t in tokens[i:] if t.role == Role.AMOUNT), None)
            token = replace(token, concepts=_variant(concept, amount, vocabulary) or token.concepts)
        kept.append(token)
    return _with_therapy(kept, vocabulary)


def _with_therapy(tokens: list[Token], vocabulary: Vocabulary) -> list[Token]:
    """ "Prior therapy for lymphoma" and "prior systemic treatment for it" are about anticancer therapy."""
    for i, token in enumerate(tokens):
        named = without(tokens[i + 1 :], Role.FILLER, Role.OTHER, Role.DEGREE, Role.TENSE)[:2]
        is_for_cancer = has(named[:1], Role.FOR) and any(_CANCER in c.ancestors for t in named for c in t.concepts)
        if token.role == Role.THERAPY and is_for_cancer and not has(tokens[max(i - 1, 0) : i], Role.CONCEPT, Role.WORD):
            tokens[i] = replace(token, role=Role.CONCEPT, concepts=(vocabulary["drug:anticancer therapy"],))
    return tokens


def _without_methods(tokens: Tokens) -> list[Token]:
    """How a finding was made is left to staff: "LVEF > 50% by echocardiogram or MUGA"."""
    kept = list(tokens)
    for i, token in enumerate(tokens):
        if has(tokens[:i], Role.CONCEPT) and (token.role == Role.DEFINED or token.text.lower() in ("by", "on")):
            end = i
            for j in range(i + 1, len(tokens)):
                if any(_METHOD in concept.ancestors for concept in tokens[j].concepts):
                    end = j
                elif tokens[j].role not in _IN_METHOD:
                    break
            if end > i and not has(tokens[end + 1 : end + 2], Role.WORD, Role.RELATIVE):
                kept[i : end + 1] = [merged([t], Role.FILLER) for t in tokens[i : end + 1]]
    return kept


def _names_treatment(tokens: Tokens) -> bool:
    first = without(
        tokens, Role.FILLER, Role.PREPOSITION, Role.WITH, Role.THERAPY, Role.ROUTE, Role.DEGREE, Role.TENSE
    )[:1]
    return any(token.concepts[0].kind in (Kind.DRUG, Kind.PROCEDURE) for token in first if token.concepts)


def _scale(token: Token, named: list[Concept], vocabulary: Vocabulary) -> Token:
    diagnoses = [concept for concept in named if concept.kind == Kind.DIAGNOSIS]
    for diagnosis, scale in _SCALES.get(token.value, {}).items():
        if any(diagnosis in concept.ancestors for concept in diagnoses):
            return replace(token, role=Role.CONCEPT, concepts=(vocabulary[scale],))
    return token


def _timed(amount: Token, before: Tokens, after: Tokens) -> Token:
    """After a diagnosis, a length of time is how long or how recent: "diabetes > 5 years", "stroke < 3 months"."""
    last = next((token for token in before[::-1] if token.role not in (Role.FILLER, Role.PREPOSITION)), None)
    follows_concept = last and last.concepts and not observed(last)
    is_time = time_unit(amount) and amount.value != "age" and not has(after, Role.AGE) and len(amount.limits[0]) == 1
    return as_window([amount], amount.limits[0][0]) if follows_concept and is_time else amount


def _variant(concept: Concept, amount: Token | None, vocabulary: Vocabulary) -> tuple[Concept, ...]:
    bound = amount.limits[-1][-1] if amount else None
    if concept.id == BLOOD_PRESSURE:
        return (concept, *(vocabulary[id] for id in _PRESSURES))
    if bound and bound.unit == "%" and (predicted := vocabulary.get(f"{concept.id} percent predicted")):
        return (predicted,)
    if bound and concept.name.startswith("Child-Pugh"):
        return (vocabulary[f"observation:Child-Pugh {'score' if bound.number > 3 else 'class'}"],)
    return ()
