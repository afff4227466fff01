"""The parts of a phrase that set a number: an age, a measurement, a grade."""

import re
from dataclasses import replace
from typing import cast

from model.chart import Kind, Sex
from model.drafters.grammar.amounts import PERCENTILE, is_exact, time_unit
from model.drafters.grammar.cues import is_among, word_list
from model.drafters.grammar.roles import Role
from model.drafters.grammar.tokens import Token, Tokens, has, text_of, without
from model.drafters.grammar.trace import Doubt, doubt
from model.drafters.grammar.words import TIME_UNITS
from model.plan.tree import (
    LLN,
    ULN,
    Age,
    Bound,
    Fertile,
    Limits,
    Measured,
    Rule,
    SexIs,
    Tense,
    Tested,
    Window,
    all_of,
    any_of,
)
from model.terminology.concept import Concept
from model.terminology.measurements import Measurement, measurement
from model.terminology.units import convert, implied_unit

BLOOD_PRESSURE = "observation:blood pressure"
PREGNANCY_TEST = "observation:pregnancy test"
NO_AGE = "length"  # the value of an amount of time that its sentence shows to be no age
_BETWEEN = {Role.FILLER, Role.PREPOSITION, Role.GRADE, Role.EQUALS, Role.COLON, Role.MUST, Role.WINDOW, Role.ANCHOR}
_BETWEEN |= {
    Role.ANSWER,
    Role.WITH,
    Role.DEFINED,
    Role.SEX,
    Role.FOR,
    Role.COMMA,
    Role.DEGREE,
    Role.TENSE,
    Role.HEADING,
}
_SLIPS = {"mg/dL": "g/dL", "/mL": "/uL"}
_FAR_BELOW = 100  # times
_MOST_TIMES = 10
_NEAR = 8  # words
_OLDEST = 130
_GESTATIONS = range(20, 44)  # weeks
_HIGHEST_GRADE = 6


def observed(token: Token) -> Concept | None:
    for concept in token.concepts:
        if concept.kind == Kind.OBSERVATION:
            return concept
    return None


def is_age(tokens: Tokens, at: int) -> bool:
    """Whether an amount is an age: "aged 18-65", "18 years old", "women over 50", but not "diabetes > 5 years"."""
    amount = tokens[at]
    if amount.role != Role.AMOUNT or not all(
        b.unit in ("", *TIME_UNITS) and b.number <= _OLDEST * 365 for r in amount.limits for b in r
    ):
        return False
    if is_exact(amount.limits[0]) or amount.value == NO_AGE:
        return False  # "age 18 years" has lost its sign
    before = next((t.role for t in tokens[:at][::-1] if t.role not in _BETWEEN - {Role.SEX}), None)
    if amount.value == "age" or before == Role.AGE or has(tokens[at + 1 : at + 2], Role.AGE):
        return before != Role.CONCEPT or not any(map(observed, tokens[:at]))
    if before in (Role.PEOPLE, Role.SEX, Role.AGE_GROUP):
        if not time_unit(amount):  # "patients with two or more seizures"
            counts = (
                Role.CONCEPT,
                Role.WORD,
                Role.NOUN,
                Role.THERAPY,
                Role.DEGREE,
                Role.DETAIL,
                Role.TENSE,
                Role.GRADE,
            )
            if has(without(tokens[at + 1 :], Role.FILLER, Role.PREPOSITION)[:1], *counts) or has(
                tokens[:at], Role.TENSE
            ):
                return False
        if has(tokens[at + 1 : at + 2], Role.CONCEPT) and len(amount.limits[0]) == 1:
            return False  # "women at least 2 years postmenopausal"
        if time_unit(amount) == "week" and amount.limits[0][0].number in _GESTATIONS:
            return False  # "newborns of at least 37 weeks"
        return not any(map(observed, tokens)) or time_unit(amount) == "year"
    alone = before is None and not has(tokens, Role.CONCEPT, Role.WORD, Role.NOUN, Role.GRADE)
    return alone and (time_unit(amount) == "year" or " and " in amount.text)


def take_people(tokens: Tokens) -> tuple[list[Rule], list[Token]]:
    """Age and sex, and the tokens that are left."""
    rules: list[Rule] = []
    rest = []
    ages = [i for i in range(len(tokens)) if is_age(tokens, i)]
    for i, token in enumerate(tokens):
        if i in ages:
            is_then = has(tokens[:i], Role.CONCEPT) and has(tokens[i - 1 : i], Role.PREPOSITION, Role.BEFORE)
            if is_then or any(is_among(later, "past events") for later in tokens[i:] if later.role == Role.WORD):
                doubt(Doubt.SENSE)  # "onset of gout at 50 years of age or less"
            rules.append(Age(tuple(tuple(replace(b, unit=b.unit or "year") for b in r) for r in token.limits)))
        elif token.role == Role.AGE_GROUP:
            if has(tokens[:i], Role.CONCEPT):
                doubt(Doubt.SENSE)  # "epilepsy of the pediatric type"
            low, _, high = token.value.partition("-")
            rules.append(Age(((Bound(">=", int(low), "year"), *([Bound("<=", int(high), "year")] if high else [])),)))
        elif token.role == Role.SEX:
            rules.append(SexIs(cast(Sex, token.value)))
        elif token.role == Role.FERTILE:
            rules = [*(rule for rule in rules if rule != SexIs("female")), Fertile()]
        elif not (ages and token.role in (Role.AGE, Role.OLD)):
            rest.append(token)
    return rules, rest


def take_measures(tokens: Tokens) -> tuple[list[Rule], list[Token]]:
    """Each measurement that has its amount or its answer, and the tokens that are left."""
    rules: list[Rule] = []
    taken: set[int] = set()
    window = next((token.window for token in tokens if token.window), None)
    ever = any(token.role == Role.TENSE and token.value == Tense.EVER for token in tokens)
    for i, token in enumerate(tokens):
        if token.rule:
            rules.append(token.rule)
            taken.add(i)
        if token.rule or not (concept := observed(token)) or has(tokens, Role.ALLERGY):
            continue
        if (at := _beside(tokens, i, Role.AMOUNT, taken)) is not None:
            is_share = at < i and text_of(tokens[:at][-1:]) in ("in", "on")  # "CD33 on over 95% of blasts"
            is_plain = not (is_share or _has_unknown_unit(tokens, at))
            if is_plain and (rule := _measured(token, tokens[at], window, ever=ever)):
                rules.append(rule)
                taken |= {i, at}
        elif (at := _beside(tokens, i, Role.ANSWER, taken)) is not None:
            rules.append(Tested(concept, tokens[at].value, window))
            taken |= {i, at}
        elif "qualitative" in concept.tags and token.concepts[0] == concept and not _asks_only_test(token, tokens):
            rules.append(Tested(concept, "positive", window))
            taken.add(i)
        elif any(isinstance(rule, Measured | Tested) and rule.concept == concept for rule in rules):
            taken.add(i)
    is_pressure = any(isinstance(rule, Measured) and "blood pressure" in rule.concept.name for rule in rules)
    rest = [token for i, token in enumerate(tokens) if i not in taken]
    return rules, [
        token for token in rest if not (is_pressure and token.concepts and token.concepts[0].id == BLOOD_PRESSURE)
    ]


def is_beside_measure(token: Token) -> bool:
    return token.role == Role.METHOD or is_among(token, "beside measurements")


def _has_unknown_unit(tokens: Tokens, at: int) -> bool:
    """ "Height below 2 SD" is not 2 meters."""
    word = tokens[at + 1 : at + 2]
    return not tokens[at].limits[-1][-1].unit and has(word, Role.WORD) and not is_beside_measure(word[0])


def _asks_only_test(name: Token, tokens: Tokens) -> bool:
    """ "EGFR mutation" asks for one, and "ER and PR status known" for no result in particular."""
    rest = re.findall(r"[a-z]+", name.source[name.start :].lower())
    if name.concepts[0].id == PREGNANCY_TEST:
        return True
    return has(tokens, Role.WORD, Role.METHOD) or not word_list("test done").isdisjoint(rest[:_NEAR])


def _beside(tokens: Tokens, at: int, role: Role, taken: set[int]) -> int | None:
    """The nearest token of a role after this one, or else before it, with only small words between."""
    for indices in (range(at + 1, len(tokens)), range(at - 1, -1, -1)):
        for i in indices:
            if tokens[i].role == role and i not in taken:
                return i
            is_small = tokens[i].role in _BETWEEN or is_beside_measure(tokens[i])
            if not is_small and observed(tokens[i]) != observed(tokens[at]):
                break
    return None


def _measured(name: Token, amount: Token, window: Window | None, *, ever: bool) -> Rule | None:
    concept = cast(Concept, observed(name))
    if concept.id == BLOOD_PRESSURE:
        pressures = zip(name.concepts[-2:], amount.limits, strict=False)
        parts = [Measured(each, _in_units(each, (bounds,)), window, ever) for each, bounds in pressures]
        if amount.value != "pair" or not all(part.limits for part in parts):
            return None
        return (any_of if amount.limits[0][0].comparator[0] == ">" else all_of)(parts)
    limits = _in_units(concept, amount.limits)
    exact = [r[0].number for r in limits if len(r) == 2 and r[0].number == r[1].number]
    is_grade = "ordinal" in concept.tags or (
        max(exact, default=0) <= _HIGHEST_GRADE and (len(exact) > 1 or exact == [0])
    )
    if not limits or amount.value == "pair" or (exact and not is_grade):
        return None  # "glucose 126 mg/dL" has lost its sign
    return Measured(concept, limits, window, ever)


def _in_units(concept: Concept, limits: Limits) -> Limits:
    """With the unit that a bare number must have; empty if a unit does not fit the measurement."""
    known = measurement(concept)
    if known:
        limits = tuple(tuple(replace(b, unit=_meant(b.unit, concept, known.unit)) for b in bounds) for bounds in limits)
    if known and known.unit:
        limits = tuple(tuple(_plausible(bound, concept, known) for bound in bounds) for bounds in limits)
    numbers = [bound.number for bounds in limits for bound in bounds]
    usual = implied_unit(concept, max(numbers)) if known and known.unit else ""
    for bound in (bound for bounds in limits for bound in bounds):
        if not known or (not bound.unit and usual is None):
            return ()
        if not bound.unit and known.unit == "[iU]/L" and bound.number <= _MOST_TIMES:
            return ()  # "ALT above 3" has lost its "x ULN"
        if bound.unit == ULN and concept.name in word_list("never too high"):
            return ()
        if bound.unit not in ("", ULN, LLN) and convert(concept, bound.number, bound.unit, known.unit) is None:
            return ()
    return tuple(tuple(replace(bound, unit=bound.unit or usual or "") for bound in bounds) for bounds in limits)


def _plausible(bound: Bound, concept: Concept, known: Measurement) -> Bound:
    """Nobody has a hemoglobin of "9 mg/dL" or "1,500/mL" neutrophils: the number is right, and the unit a slip."""
    number = convert(concept, bound.number, bound.unit, known.unit) if bound.unit in _SLIPS else None
    meant = convert(concept, bound.number, _SLIPS[bound.unit], known.unit) if number else None
    if number is None or meant is None or not known.lower_limit:
        return bound
    is_slip = number * _FAR_BELOW < known.lower_limit <= meant * _FAR_BELOW
    return replace(bound, unit=_SLIPS[bound.unit]) if is_slip else bound


def _meant(unit: str, concept: Concept, usual: str) -> str:
    """ "1,500 mm3" of a cell count has lost its slash."""
    if unit == PERCENTILE:
        return usual if concept.name.endswith(PERCENTILE) else unit
    return "/uL" if unit in ("mm3", "uL") and convert(concept, 1, "/uL", usual) else unit
