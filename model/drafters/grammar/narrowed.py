"""The part of a phrase that names a diagnosis, drug or procedure, with the words that narrow it."""

from collections.abc import Sequence
from dataclasses import replace

from model.chart import Kind
from model.drafters.grammar.cues import is_among, word_list
from model.drafters.grammar.ignorable_spans import TEST
from model.drafters.grammar.qualifiers import is_count, is_place, qualifiers_of
from model.drafters.grammar.roles import LINKS, MODIFIERS, SILENT, Role
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, find, has, text_of
from model.drafters.grammar.trace import Doubt, doubt
from model.drafters.grammar.treatments import CANCER, OWN
from model.drafters.grammar.windows import SHORT
from model.plan.tree import Has, Qualifier, Rule, Tense, Unread, Window, all_of, negated
from model.terminology.concept import Concept, Route

_HABITS = frozenset({"diagnosis:substance use disorder", "diagnosis:illicit drug use"})
_BY_MOUTH_OR_NEEDLE = frozenset({"oral", "intravenous", "intramuscular", "subcutaneous"})


def read_named(tokens: Tokens, *, measured: bool) -> Rule:
    narrowing = tail(tokens)
    head = [token for token in tokens if token not in narrowing]
    concepts, kind_words = _concepts(head)
    if not concepts:
        return Unread(text_of(tokens))
    is_diagnosis = all(concept.kind == Kind.DIAGNOSIS for concept in concepts)
    unknown = [token for token in head if not _is_known(token, head, is_diagnosis=is_diagnosis, measured=measured)]
    qualifiers = [*kind_words, *(token.qualifier for token in head if token.qualifier and token not in unknown)]
    # "At least one stroke" is a stroke, and "at most two" holds for none.
    counts = [token for token in unknown if not is_among(token, "counted")]
    is_counted = (
        len(counts) == 1 and is_count(counts[0]) and has(head[head.index(counts[0]) :], Role.CONCEPT, Role.WINDOW)
    )
    count = counts[0].limits[0] if is_counted else ()
    is_capped = len(count) == 1 and count[0].comparator[0] == "<"
    if is_capped:
        over = "over" if count[0].comparator == "<=" else "at least"
        qualifiers.append(Qualifier(f"{over} {count[0].number:g} {text_of(unknown[1:]) or 'times'}", understood=True))
    elif count and [(bound.comparator, bound.number) for bound in count] not in ([(">=", 1)], [(">", 0)]):
        qualifiers.append(Qualifier(text_of(unknown) + " times" * (unknown == counts), understood=True))
    if count or not counts:
        unknown = []
    if any(token.qualifier for token in unknown):  # it does not fit this kind of concept
        qualifiers, unknown = [*qualifiers, Qualifier(text_of(unknown))], []
    qualifiers += [qualifier for words in (unknown, narrowing) if words for qualifier in qualifiers_of(words)]
    lengths = [token for token in head if token.window and token.window.relation == "for"]
    if lengths and len(lengths) < sum(token.role == Role.WINDOW for token in head):  # "for a week in the past year"
        qualifiers.append(Qualifier(lengths[0].text, understood=True))
    is_naive = has(head, Role.NAIVE) or (not is_diagnosis and _has_ended(head))
    tenses = {Tense(token.value) for token in head if token.role == Role.TENSE}
    if any(token.value == Tense.PLANNED for token in head[: find(head, Role.CONCEPT)]) and has(head, Role.WINDOW):
        doubt(Doubt.SENSE)  # the window may lie ahead
    if is_naive and not is_diagnosis:
        tenses = {Tense.EVER}
    shared = Has(
        concepts[-1],
        tense=next((tense for tense in (Tense.PLANNED, Tense.NOW, Tense.EVER) if tense in tenses), Tense.PLAIN),
        window=_window(head, is_diagnosis=is_diagnosis),
        suspected=has(head, Role.SUSPECTED),
        other=has(head, Role.OTHER),
        own=concepts[-1].id == CANCER and any(token.value == OWN for token in head),
        route=next((Route(token.value) for token in head if token.role == Role.ROUTE), Route.UNSTATED),
        qualifiers=tuple(dict.fromkeys(qualifiers)),
    )
    rule = all_of(_for_concept(shared, concept, allergy=has(head, Role.ALLERGY)) for concept in concepts)
    is_denied = is_diagnosis and any(token.role == Role.ANSWER and token.value == "negative" for token in head)
    return negated(rule) if is_capped or is_naive or is_denied else rule


def tail(tokens: Tokens) -> Tokens:
    """The words that narrow a concept from behind: "requiring insulin", "for metastatic disease"."""
    head = find(tokens, Role.CONCEPT)
    for i in range(len(tokens) if head is None else head + 1, len(tokens)):
        says_more = has(tokens[i:], Role.WORD, Role.CONCEPT, Role.NOUN, Role.HEADING, Role.DETAIL)
        if tokens[i].role in (Role.RELATIVE, Role.NOT, Role.WITHOUT, Role.PERSON) or (
            tokens[i].role in LINKS and says_more
        ):
            return [token for token in tokens[i:] if token.role != Role.WINDOW]
    return []


def subject(token: Token, phrase: Tokens) -> Concept | None:
    """The diagnosis, drug or procedure that a token names."""
    concepts = [concept for concept in token.concepts if concept.kind != Kind.OBSERVATION]
    if has(phrase, Role.ALLERGY, Role.THERAPY):
        concepts.sort(key=lambda concept: concept.kind != Kind.DRUG)
    return concepts[0] if concepts else None


def _concepts(head: Tokens) -> tuple[list[Concept], list[Qualifier]]:
    """Two diagnoses both hold: "metastatic melanoma". In "tumor bleeding" and "cancer surgery" the first narrows."""
    named = {concept: token for token in head if (concept := subject(token, head))}
    concepts = [c for c in named if not any(other != c and other.is_a(c) for other in named)]
    others = [c for c in concepts if (c.kind == Kind.DIAGNOSIS) != (concepts[-1].kind == Kind.DIAGNOSIS)]
    if len(concepts) == 2 and not others and concepts[1].name in word_list("local findings"):
        return concepts[1:], [Qualifier(word := named[concepts[0]].text, (word.lower(),), understood=True)]
    if not others or (concepts[-1].kind == Kind.DIAGNOSIS and has(head, Role.THERAPY)):  # "insulin-treated diabetes"
        return concepts, []
    purposes = [
        Qualifier(f"for {c.name}", (named[c].text.lower(),), understood=True, indication=c)
        if c.kind == Kind.DIAGNOSIS and TEST not in concepts[-1].ancestors
        else Qualifier(named[c].text)
        for c in others
    ]
    return [concept for concept in concepts if concept not in others], purposes


def _is_known(token: Token, head: Tokens, *, is_diagnosis: bool, measured: bool) -> bool:
    if token.role == Role.DETAIL and is_diagnosis and has(head[head.index(token) :], Role.THERAPY):
        return False  # "preventive medication for migraine"
    if token.qualifier and token.value in word_list("of a treatment"):
        return not is_diagnosis  # "tuberculosis prophylaxis" is no tuberculosis
    if token.role == Role.WINDOW and token.value == SHORT:
        return is_diagnosis
    if token.value == "by its cause":
        return not has(head[: head.index(token)], Role.CONCEPT)  # "gout as the cause of pain"
    if token.role == Role.FILLER and is_among(token, "of a test") and not (is_diagnosis or measured):
        return not any(concept.kind == Kind.DRUG for concept in concepts_of(head))  # "estrogen status" is no use of it
    if token.qualifier or token.role in SILENT or subject(token, head) or is_place(token, head):
        return True
    if token.role == Role.ENDED:
        return not is_diagnosis and _has_ended(head)
    if token.role == Role.ANSWER:
        is_habit = any(
            not _HABITS.isdisjoint(concept.ancestors) for concept in concepts_of(head)
        )  # "a positive screen"
        return is_diagnosis and not is_habit and token.value in ("positive", "negative")
    if token.role == Role.ALLERGY:
        return any(concept.kind == Kind.DRUG for word in head for concept in word.concepts)
    if token.role in (Role.THERAPY, Role.DOSE):
        return not is_diagnosis
    if token.role == Role.NOUN:  # "calcium disorders" are no use of calcium
        return is_diagnosis or token.value != "disease" or has(head[head.index(token) :], Role.WITH)
    return token.role in MODIFIERS or (measured and token.role == Role.GRADE)


def _for_concept(shared: Has, concept: Concept, *, allergy: bool) -> Has:
    if concept.kind == Kind.DRUG:
        return _with_route(replace(shared, concept=concept, allergy=allergy), shared.qualifiers)
    is_said = shared.route != Route.UNSTATED and concept.kind == Kind.DIAGNOSIS  # "systemic infection"
    systemic = (Qualifier(shared.route, (shared.route,), understood=True),) if is_said else ()
    implied = word_list("of any procedure") if concept.kind == Kind.PROCEDURE else ()
    qualifiers = (*systemic, *(qualifier for qualifier in shared.qualifiers if qualifier.text not in implied))
    return replace(shared, concept=concept, route=Route.UNSTATED, qualifiers=qualifiers)


def _with_route(drug: Has, qualifiers: Sequence[Qualifier]) -> Has:
    """ "Oral" is a systemic route, and "oral or intravenous" says no more than that."""
    routes = [q for q in qualifiers if _BY_MOUTH_OR_NEEDLE.issuperset(q.text.split(" or "))]
    if not routes or drug.route not in (Route.UNSTATED, Route.SYSTEMIC):
        return drug
    kept = tuple(q for q in qualifiers if q not in routes or not {"oral", "intravenous"} <= set(q.text.split(" or ")))
    return replace(drug, route=Route.SYSTEMIC, qualifiers=kept)


def _has_ended(tokens: Tokens) -> bool:
    """ "Chemotherapy completed at least 4 weeks ago" is no chemotherapy within 4 weeks."""
    return has(tokens, Role.ENDED) and any(token.window and token.window.relation == "for" for token in tokens)


def _window(tokens: Tokens, *, is_diagnosis: bool) -> Window | None:
    windows = [token.window for token in tokens if token.window and (is_diagnosis or token.value != SHORT)]
    window = min(windows, key=lambda each: each.relation == "for", default=None)
    if window and (has(tokens, Role.NAIVE) or _has_ended(tokens)):  # "drug-free for a month"
        return replace(window, relation="within")
    is_onset = any(token.text.lower() in ("diagnosed", "diagnosis") for token in tokens)
    is_onset |= any(is_among(token, "beginnings") for token in tokens[: find(tokens, Role.CONCEPT)])
    return replace(window, relation="new") if window and window.relation == "within" and is_onset else window
