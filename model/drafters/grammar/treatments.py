"""What is said around a treatment: that it is needed, that it failed, its dose, or an allergy to one not named."""

from dataclasses import replace
from itertools import groupby

from model.chart import Kind
from model.drafters.grammar.cues import is_among
from model.drafters.grammar.measures import observed
from model.drafters.grammar.roles import SEPARATORS, Role
from model.drafters.grammar.senses import Place, Senses, in_senses
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, has, merged, without
from model.plan.tree import Qualifier, Tense
from model.terminology.vocabulary import Vocabulary

CANCER = "diagnosis:cancer"
ANTICANCER = "drug:anticancer therapy"
OWN = "own"  # the value of a token that stands for the study's own disease
REQUIRING = "requiring"  # and of a "with" that was "requiring"

_STEROID = "drug:corticosteroid"
_MASSES = ("mg", "g", "ug", "[iU]")
_LEADING = (Role.FILLER, Role.PREPOSITION, Role.WITH, Role.THERAPY, Role.ROUTE, Role.DEGREE, Role.TENSE, Role.DETAIL)
_IN_DOSE = (Role.FILLER, Role.PREPOSITION, Role.DOSE, Role.EQUALS, Role.WITH)
_IN_UNNAMED = {*_LEADING, Role.NOUN, Role.ANCHOR, Role.EXCIPIENTS, Role.OTHER, Role.CAUSE, Role.GRADE, Role.COUNT}
_FAILED = Qualifier("failed", ("failed", "failure", "refractory", "resistant", "progressed", "progression"), (), True)


def resolve_treatments(tokens: Tokens, vocabulary: Vocabulary, around: Tokens) -> list[Token]:
    kept = in_senses(tokens, _SENSES, vocabulary, around)
    if has(kept, Role.ALLERGY) or has(around, Role.ALLERGY):
        kept = _with_unnamed_drugs(kept, vocabulary, is_after=has(around[:6], Role.ALLERGY))
    if has(kept, Role.AMOUNT):
        kept = _with_doses(kept, vocabulary, around)
    return [replace(token, role=Role.WORD) if token.role == Role.CAUSE else token for token in kept]


def _requiring(at: Place) -> Tokens:
    """ "Diabetes requiring insulin" is diabetes on insulin. A need alone is not shown by past use."""
    rest = without(at.after, Role.FILLER)
    if not rest or has(rest[:1], Role.STOP, Role.BRACKET, Role.SEMICOLON, Role.WINDOW, Role.IF):
        return [at.as_role(Role.FILLER, REQUIRING)]
    if not _names_treatment(at.after):
        return [at.as_role(Role.RELATIVE if at.before else Role.WORD, REQUIRING)]
    is_need = not has(at.before, Role.CONCEPT, Role.TENSE) and not at.word.endswith("ed")
    return [at.as_role(Role.WITH, REQUIRING), *[at.implied(Role.TENSE, Tense.NOW)] * is_need]


def _ended(at: Place) -> Tokens | None:
    """ "Stopped aspirin at least a week ago" is no aspirin within a week. "Completed radiotherapy" is a history."""
    if _names_treatment(at.after) and any(map(_is_long, at.after)):
        return [at.as_role(Role.NOT)]
    is_past = at.token.value == "done" and not any(map(_is_long, [*at.before, *at.after]))
    return [at.as_role(Role.TENSE, Tense.EVER)] if is_past else None


def _failed(at: Place) -> Tokens:
    if not _names_treatment(at.after):
        return [at.as_role(Role.WORD), at.implied(Role.PREPOSITION)]
    degree = replace(at.as_role(Role.DEGREE, _FAILED.text), qualifier=_FAILED)
    return [at.as_role(Role.WITH), at.as_role(Role.TENSE, Tense.EVER), degree]


def _denies_first(at: Place) -> Tokens | None:
    """ "Chemotherapy-naive lung cancer" and "HIV-negative lymphoma" deny only their first word."""
    is_negative = at.token.value == "negative" and _is_diagnosis(at.before[-1:]) and has(at.after[:1], Role.CONCEPT)
    is_naive = at.token.role == Role.NAIVE and has(without(at.after, *_LEADING)[:1], Role.CONCEPT)
    return [at.token, at.implied(Role.WITH)] if is_negative or is_naive else None


def _anticancer(at: Place) -> Tokens | None:
    return [at.as_concept(ANTICANCER)] if _is_anticancer(at.before, at.after, at.sentence) else None


def _names_treatment(tokens: Tokens) -> bool:
    first = without(tokens, *_LEADING, Role.OTHER, Role.AMOUNT)[:1]
    return any(concept.kind in (Kind.DRUG, Kind.PROCEDURE) for concept in concepts_of(first))


def _is_diagnosis(tokens: Tokens) -> bool:
    return any(concept.kind == Kind.DIAGNOSIS for concept in concepts_of(tokens))


def _is_long(token: Token) -> bool:
    return token.window is not None and token.window.relation == "for"


def _is_anticancer(before: Tokens, after: Tokens, sentence: Tokens) -> bool:
    """ "Prior therapy for lymphoma", "adjuvant treatment", and "two lines of therapy" beside any cancer."""
    if has(before[-1:], Role.CONCEPT, Role.WORD, Role.NOUN) or _names_treatment(after):
        return False
    named = without(after, Role.FILLER, Role.OTHER, Role.DEGREE, Role.TENSE, Role.DETAIL)[:2]
    if has(named[:1], Role.FOR) and any(CANCER in c.ancestors for token in named for c in token.concepts):
        return True
    lead = without(before[-4:], Role.FILLER, Role.TENSE, Role.PREPOSITION)[-2:]
    if any("adjuvant" in token.value for token in lead):
        return True
    is_oncology = any(not {CANCER, ANTICANCER}.isdisjoint(concept.ancestors) for concept in concepts_of(sentence))
    is_systemic = any(token.value in ("systemic", "first-line", "second-line") for token in lead)
    return is_oncology and (is_systemic or any(token.text.lower() in ("line", "lines") for token in lead))


def _with_unnamed_drugs(tokens: Tokens, vocabulary: Vocabulary, *, is_after: bool) -> list[Token]:
    """Allergy to "the study drug" or "related compounds": any drug allergy may be it, and only a person can say."""
    kept: list[Token] = []
    ends = (*SEPARATORS, Role.ALLERGY, Role.BRACKET, Role.STOP, Role.SEMICOLON, Role.EXAMPLE, Role.WINDOW)
    for is_end, group in groupby(tokens, lambda token: token.role in ends):
        run = list(group)
        if is_end:
            is_after = has(run, Role.ALLERGY) or (is_after and not has(run, Role.STOP, Role.SEMICOLON))
        elif is_after and (size := _unnamed(run)):
            whole = merged(run[:size], Role.CONCEPT)
            text = merged(without(run[:size], Role.PREPOSITION) or run, Role.WORD).text
            drug = replace(whole, concepts=(vocabulary["drug:drug"],), qualifier=Qualifier(text, understood=True))
            run = [drug, *([replace(whole, role=Role.OR, start=whole.end), *run[size:]] if run[size:] else [])]
        kept += run
    return kept


def _unnamed(item: Tokens) -> int:
    """How many of an item's first tokens stand for a drug without naming it."""
    size = next(
        (i for i, t in enumerate(item) if t.role not in _IN_UNNAMED and not is_among(t, "unnamed drugs")), len(item)
    )
    words = item[:size]
    if has(words[:2], Role.TENSE, Role.PEOPLE) or any(t.value == "disease" or t.role == Role.DEGREE for t in words):
        return 0
    is_like = any(token.text.lower().startswith(("similar", "related", "same")) for token in words)
    if size < len(item):  # "compounds similar to tamoxifen"
        return size if is_like and has(item[size : size + 1], Role.CONCEPT) and has(words[-2:], Role.PREPOSITION) else 0
    is_drug = has(words, Role.THERAPY, Role.NOUN) or any(is_among(token, "unnamed drugs") for token in words)
    return size if is_drug else 0


def _with_doses(tokens: list[Token], vocabulary: Vocabulary, around: Tokens) -> list[Token]:
    """No chart is trusted to show a dose, so one only narrows its drug."""
    for i in range(len(tokens) - 1, -1, -1):
        if i >= len(tokens) or not _is_dose(tokens[i]):
            continue
        named = concepts_of([*tokens[: i + 6], *around[:6]])
        if not any(c.kind == Kind.DRUG for c in named) or any(map(observed, [*tokens[max(i - 5, 0) : i], *around[:2]])):
            continue
        is_class = any(concept.id == _STEROID or "class" in concept.tags for concept in named)

        def is_part(token: Token, *, is_class: bool = is_class) -> bool:
            is_yardstick = is_class and any(_STEROID in c.ancestors and c.id != _STEROID for c in token.concepts)
            return token.role in _IN_DOSE or token.value == "regular" or is_yardstick

        start = next((j + 1 for j in range(i - 1, -1, -1) if not is_part(tokens[j])), 0)
        end = next((j for j in range(i + 1, len(tokens)) if not is_part(tokens[j])), len(tokens))
        dose = merged(without(tokens[start:end], Role.FILLER, Role.PREPOSITION, Role.WITH), Role.DETAIL)
        tokens[start:end] = [replace(dose, value="dose", qualifier=Qualifier(dose.text, understood=True))]
        if "equivalent" in dose.text.lower():  # "prednisone 10 mg or equivalent" is any steroid
            for j in range(max(start - 1, 0), min(start + 2, len(tokens))):
                if any(_STEROID in concept.ancestors for concept in tokens[j].concepts):
                    tokens[j] = replace(tokens[j], concepts=(vocabulary[_STEROID],))
    return tokens


def _is_dose(token: Token) -> bool:
    units = [bound.unit.split("/") for bounds in token.limits for bound in bounds]
    return bool(units) and all(unit[0] in _MASSES and not any(per.endswith("L") for per in unit) for unit in units)


_SENSES: Senses = {
    Role.ANSWER: [_denies_first],
    Role.ENDED: [_ended],
    Role.FAILED: [_failed],
    Role.NAIVE: [_denies_first],
    Role.REQUIRING: [_requiring],
    Role.THERAPY: [_anticancer],
}
