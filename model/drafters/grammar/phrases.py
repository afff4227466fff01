"""One phrase, with no "and" or "or" in it: whom it is about, what it measures and what it names."""

from model.drafters.grammar.cues import is_among, table
from model.drafters.grammar.measures import is_beside_measure, take_measures, take_people
from model.drafters.grammar.narrowed import read_named, subject
from model.drafters.grammar.roles import LINKS, MODIFIERS, SILENT, Role
from model.drafters.grammar.tokens import Token, Tokens, find, has, text_of
from model.plan.tree import ForPerson, Measured, Rule, Unread, all_of, any_of

_MOST_CHOICES = 2  # lists like "oral or inhaled" in one phrase, each of which multiplies its readings
_EMPTY = SILENT | {Role.TENSE, Role.SUSPECTED}


def read_phrase(tokens: Tokens) -> Rule | None:
    """None if it says nothing: "the patient has"."""
    tokens = tokens[: find(tokens, Role.SEE)]
    if all(token.role in _EMPTY for token in tokens):
        return None
    lead = opening(tokens)
    if has(lead, Role.PERSON):
        return ForPerson(text_of(tokens))
    choices = [i for i, token in enumerate(tokens) if token.role == Role.DEGREE and token.inner]
    if is_foreign(lead) or len(choices) > _MOST_CHOICES:
        return Unread(text_of(tokens))
    if choices:
        at = choices[0]
        readings = [read_phrase([*tokens[:at], choice, *tokens[at + 1 :]]) for choice in tokens[at].inner]
        known = [reading for reading in readings if reading and not isinstance(reading, Unread)]
        return any_of(known) if len(known) == len(readings) else any_of([*known, Unread(text_of(tokens))])
    people, rest = take_people(tokens)
    measures, rest = take_measures(rest)
    if (people or measures) and any(token.value == "time" for token in rest):  # "TSH > 20 at diagnosis"
        return Unread(text_of(tokens))
    rest = [token for token in rest if not (measures and (is_beside_measure(token) or _is_measured(token, measures)))]
    if any(subject(token, rest) for token in rest):
        return all_of([*people, read_named(rest, measured=bool(measures)), *measures])
    excused = {Role.HEADING, Role.GRADE, Role.ANSWER, *MODIFIERS} if measures else {Role.TENSE} if people else set()
    unknown = [token for token in rest if token.role not in SILENT and token.role not in excused]
    if not unknown:
        return all_of([*people, *measures]) if people or measures else None
    is_their_act = not measures and has(unknown, Role.PERSON)  # "children who are asked to assent" sets no age
    if is_their_act:
        return ForPerson(text_of(tokens))
    is_barred = any(token.text.lower().startswith(("not ", "ineligible")) for token in unknown)
    if not (people or measures) or is_barred or _changes_subject(tokens, unknown[0], measured=bool(measures)):
        return Unread(text_of(tokens))
    return all_of([*people, *measures, (ForPerson if has(unknown, Role.PERSON) else Unread)(text_of(unknown))])


def _is_measured(token: Token, measures: list[Rule]) -> bool:
    """The "smoking" of "10 pack-years of smoking"."""
    names = [table("idioms.toml")["measured_by"].get(concept.name) for concept in token.concepts]
    return any(isinstance(rule, Measured) and rule.concept.name in names for rule in measures)


def opening(tokens: Tokens) -> Tokens:
    """The words before what the phrase is about."""
    return tokens[: find(tokens, Role.CONCEPT, Role.AGE, Role.AMOUNT, Role.SEX, Role.FERTILE, Role.AGE_GROUP)]


def is_foreign(lead: Tokens) -> bool:
    """Whether the phrase is about something else than its concept: "risk of", "family history of", "donors with"."""
    unknown = find(lead, Role.WORD, Role.RELATIVE, Role.METHOD)
    if unknown is not None and is_among(lead[unknown], "counted"):  # "two lines of chemotherapy"
        return is_foreign(lead[unknown + 1 :])
    if has(lead, Role.SOMEONE_ELSE, Role.COHORT):
        return True
    return unknown is not None and has(lead[unknown:], *LINKS) and not has(lead[unknown:], Role.PEOPLE, Role.ALLERGY)


def _changes_subject(tokens: Tokens, unknown: Token, *, measured: bool) -> bool:
    """ "Birth weight", "bone age", "age at onset", "... in patients on dialysis": not the plain measurement or age."""
    at = tokens.index(unknown)
    if has(tokens[at + 1 : at + 2], Role.AGE) or has(tokens[max(at - 1, 0) : at], Role.PREPOSITION, Role.FOR):
        return True
    return measured and (has(tokens[at:], Role.AMOUNT, Role.CONCEPT, Role.ANSWER) or has(tokens[:at], Role.FOR))
