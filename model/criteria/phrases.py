"""One phrase, with no "and" or "or" in it: its concepts, and the words that narrow them."""

from dataclasses import replace

from model.chart import Kind
from model.criteria.measures import take_measures, take_people
from model.criteria.qualifiers import is_count, qualifier
from model.criteria.roles import Role
from model.criteria.tokens import Token, Tokens, find, has, text_of
from model.criteria.tree import ForPerson, Has, Qualifier, Rule, Tense, Unread, Window, all_of, negated
from model.terminology.concept import Concept, Route

# These never change what a phrase means.
SILENT = {Role.FILLER, Role.PEOPLE, Role.ANCHOR, Role.MUST, Role.ELIGIBLE, Role.EQUALS, Role.THEN, Role.EXCIPIENTS}
SILENT |= {Role.PREPOSITION, Role.FOR, Role.WITH, Role.COLON, Role.COMMA, Role.COUNT, Role.BARRED, Role.TIMES}
_MODIFIERS = {Role.TENSE, Role.WINDOW, Role.SUSPECTED, Role.OTHER, Role.ROUTE, Role.DEGREE, Role.ALLERGY, Role.NOUN}
_MODIFIERS |= {Role.THERAPY, Role.NAIVE}
_LINKS = (Role.PREPOSITION, Role.FOR, Role.WITH, Role.BEFORE, Role.SINCE)


def read_phrase(tokens: Tokens, *, wanted: bool) -> Rule | None:
    """None if it says nothing: "the patient has"."""
    tokens = tokens[: find(tokens, Role.SEE)]
    if all(token.role in SILENT | {Role.TENSE, Role.SUSPECTED} for token in tokens):
        return None
    lead = opening(tokens)
    if has(lead, Role.PERSON):
        return ForPerson(text_of(tokens))
    if is_foreign(lead):
        return Unread(text_of(tokens))
    people, rest = take_people(tokens)
    measures, rest = take_measures(rest, wanted=wanted)
    if any(subject(token, rest) for token in rest):
        return all_of([*people, *_named(rest, measured=bool(measures)), *measures])
    excused = {Role.HEADING, Role.GRADE, Role.ANSWER, *_MODIFIERS} if measures else {Role.TENSE} if people else set()
    unknown = [token for token in rest if token.role not in SILENT | excused]
    if not unknown:
        return all_of([*people, *measures]) if people or measures else None
    if not (people or measures) or _changes_subject(tokens, unknown[0], measured=bool(measures)):
        return Unread(text_of(tokens))
    return all_of([*people, *measures, (ForPerson if has(unknown, Role.PERSON) else Unread)(text_of(unknown))])


def opening(tokens: Tokens) -> Tokens:
    """The words before what the phrase is about."""
    return tokens[: find(tokens, Role.CONCEPT, Role.AGE, Role.AMOUNT, Role.SEX, Role.FERTILE)]


def is_foreign(lead: Tokens) -> bool:
    """Whether the phrase is about something else than its concept: "risk of", "family history of", "donors with"."""
    unknown = find(lead, Role.WORD, Role.RELATIVE)
    if has(lead, Role.SOMEONE_ELSE, Role.COHORT):
        return True
    return unknown is not None and has(lead[unknown:], *_LINKS) and not has(lead[unknown:], Role.PEOPLE, Role.ALLERGY)


def tail(tokens: Tokens) -> Tokens:
    """The words that narrow a concept from behind: "requiring insulin", "for metastatic disease"."""
    head = find(tokens, Role.CONCEPT)
    for i in range(len(tokens) if head is None else head + 1, len(tokens)):
        says_more = has(tokens[i:], Role.WORD, Role.CONCEPT, Role.NOUN, Role.HEADING)
        if tokens[i].role in (Role.RELATIVE, Role.NOT, Role.WITHOUT, Role.PERSON) or (
            tokens[i].role in _LINKS and says_more
        ):
            return [token for token in tokens[i:] if token.role != Role.WINDOW]
    return []


def subject(token: Token, phrase: Tokens) -> Concept | None:
    """The diagnosis, drug or procedure that a token names."""
    concepts = [concept for concept in token.concepts if concept.kind != Kind.OBSERVATION]
    if has(phrase, Role.ALLERGY, Role.THERAPY):
        concepts.sort(key=lambda concept: concept.kind != Kind.DRUG)
    return concepts[0] if concepts else None


def _changes_subject(tokens: Tokens, unknown: Token, *, measured: bool) -> bool:
    """ "Birth weight", "bone age", "age at onset", "... in patients on dialysis": not the plain measurement or age."""
    at = tokens.index(unknown)
    if has(tokens[at + 1 : at + 2], Role.AGE) or has(tokens[max(at - 1, 0) : at], Role.PREPOSITION, Role.FOR):
        return True
    return measured and (has(tokens[at:], Role.AMOUNT, Role.CONCEPT, Role.ANSWER) or has(tokens[:at], Role.FOR))


def _named(tokens: Tokens, *, measured: bool) -> list[Rule]:
    narrowing = tail(tokens)
    head = [token for token in tokens if token not in narrowing]
    concepts = [concept for token in head if (concept := subject(token, head))]
    concepts = [c for c in dict.fromkeys(concepts) if not any(other != c and other.is_a(c) for other in concepts)]
    if not concepts:
        return [Unread(text_of(tokens))]
    answers = {token.value for token in head if token.role == Role.ANSWER}
    is_diagnosis = all(concept.kind == Kind.DIAGNOSIS for concept in concepts)
    understood = SILENT | _MODIFIERS | ({Role.GRADE} if measured else set())
    unknown = [
        token
        for token in head
        if not subject(token, head)
        and not (token.role == Role.ANSWER and token.value in ("positive", "negative") and is_diagnosis)
        and (token.role not in understood or (is_diagnosis and token.role in (Role.THERAPY, Role.ALLERGY)))
    ]
    qualifiers = [token.qualifier for token in head if token.qualifier]
    # "At least one stroke" is a stroke, and "at most two" holds for none.
    count = next((token.limits[0][0] for token in unknown[:1] if len(unknown) == 1 and is_count(token)), None)
    is_capped = count is not None and count.comparator[0] == "<"
    if count and (count.comparator, count.number) in ((">=", 1), (">", 0)):
        unknown = []
    elif count and is_capped:
        qualifiers.append(
            Qualifier(f"{'over' if count.comparator == '<=' else 'at least'} {count.number:g} times", understood=True)
        )
        unknown = []
    qualifiers += [qualifier(words) for words in (unknown, narrowing) if words]
    tenses = {Tense(token.value) for token in head if token.role == Role.TENSE}
    if has(head, Role.NAIVE) and not is_diagnosis:
        tenses = {Tense.EVER}
    shared = Has(
        concepts[-1],
        tense=next((tense for tense in (Tense.PLANNED, Tense.NOW, Tense.EVER) if tense in tenses), Tense.PLAIN),
        window=_window(head),
        suspected=has(head, Role.SUSPECTED),
        other=has(head, Role.OTHER),
        route=next((Route(token.value) for token in head if token.role == Role.ROUTE), Route.UNSTATED),
        qualifiers=tuple(dict.fromkeys(qualifiers)),
    )
    rule = all_of(_for_concept(shared, concept, allergy=has(head, Role.ALLERGY)) for concept in concepts)
    return [negated(rule) if is_capped or has(head, Role.NAIVE) or (is_diagnosis and "negative" in answers) else rule]


def _for_concept(shared: Has, concept: Concept, *, allergy: bool) -> Has:
    if concept.kind == Kind.DRUG:
        is_systemic = any(qualifier.text in ("oral", "intravenous") for qualifier in shared.qualifiers)
        return replace(shared, concept=concept, allergy=allergy, route=Route.SYSTEMIC if is_systemic else shared.route)
    systemic = (Qualifier(shared.route, (shared.route,), understood=True),) if shared.route != Route.UNSTATED else ()
    return replace(shared, concept=concept, route=Route.UNSTATED, qualifiers=(*systemic, *shared.qualifiers))


def _window(tokens: Tokens) -> Window | None:
    window = next((token.window for token in tokens if token.window), None)
    is_onset = any(token.text.lower() in ("diagnosed", "diagnosis") for token in tokens)
    return replace(window, relation="new") if window and window.relation == "within" and is_onset else window
