"""Words whose sense depends on their neighbours: a bare "class", "relapsed disease", "fever > 38", "6 months"."""

from dataclasses import replace

from model.chart import Kind
from model.drafters.grammar.amounts import PERCENTILE, length, time_unit
from model.drafters.grammar.cues import is_among, named_qualifiers, table, word_list
from model.drafters.grammar.ignorable_spans import TEST
from model.drafters.grammar.measures import BLOOD_PRESSURE, NO_AGE, is_age, observed
from model.drafters.grammar.modifiers import detail
from model.drafters.grammar.qualifiers import grade
from model.drafters.grammar.rates import with_rates
from model.drafters.grammar.roles import PEOPLE, SEPARATORS, Role
from model.drafters.grammar.senses import Place, Senses, in_senses
from model.drafters.grammar.tokens import Token, Tokens, concepts_of, has, merged, text_of, without
from model.drafters.grammar.trace import Doubt, doubt
from model.drafters.grammar.treatments import CANCER, OWN, resolve_treatments
from model.drafters.grammar.windows import as_window
from model.plan.tree import Qualifier, Tense, Window
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

# What "stage III" or "class III" measures, beside which diagnosis.
_SCALES = {
    "stage": ("diagnosis:kidney disease", "observation:CKD stage"),
    "class": ("diagnosis:heart failure", "observation:NYHA class"),
}
_PRESSURES = ("observation:systolic blood pressure", "observation:diastolic blood pressure")
_ECOG, _KARNOFSKY = "observation:ECOG performance status", "observation:Karnofsky performance status"
_HIGHEST_ECOG = 4
_FINDINGS = {
    "normal": Qualifier("normal", ("normal", "unremarkable"), ("abnormal",), understood=True),
    "abnormal": Qualifier("abnormal", ("abnormal", "abnormality"), ("normal", "unremarkable"), understood=True),
}
_SMALL = (Role.FILLER, Role.PREPOSITION)


def resolve_idioms(tokens: Tokens, vocabulary: Vocabulary, around: Tokens = ()) -> list[Token]:
    tokens = in_senses(with_rates(tokens, vocabulary), _SENSES, vocabulary, around)
    return resolve_treatments(tokens, vocabulary, around)


def _bracket(at: Place) -> Tokens:
    inner = resolve_idioms(at.token.inner, at.vocabulary, [*at.before[:-7:-1], *at.after, *at.around])
    return [replace(at.token, inner=tuple(inner))]


def _group_with_age(at: Place) -> Tokens | None:
    """ "Adults aged 16 or more": the number says what the group means."""
    tokens = [*at.before, at.token, *at.after]
    is_stated = any(is_age(tokens, i) or has(token.inner, Role.AMOUNT) for i, token in enumerate(tokens))
    return [at.as_role(Role.PEOPLE)] if is_stated else None


def _fit_for_treatment(at: Place) -> Tokens | None:
    """ "Ineligible for cisplatin" and "a candidate for surgery" are a doctor's judgment."""
    is_link = has(at.after[:1], Role.FOR) or text_of(at.after[:1]).lower() == "to"
    if not is_link or (at.token.role == Role.PEOPLE and at.word != "candidates"):
        return None
    rest = without(at.after[1:], Role.FILLER, Role.ANCHOR, Role.PREPOSITION)
    is_named = has(rest[:1], Role.CONCEPT, Role.THERAPY, Role.DETAIL, Role.DEGREE, Role.ROUTE, Role.TENSE, Role.WORD)
    return [at.as_role(Role.PERSON)] if is_named and not has(at.after[:3], Role.ANCHOR) else None


def _scale(at: Place) -> Tokens | None:
    """ "Heart failure of class III"."""
    diagnosis, scale = _SCALES.get(at.token.value, ("", ""))
    is_beside = any(diagnosis in concept.ancestors for concept in concepts_of(at.sentence))
    return [at.as_concept(scale)] if is_beside and not any(map(observed, [*at.before[-3:], *at.after[:4]])) else None


def _performance(at: Place) -> Tokens | None:
    """ "Performance status 0-1": its numbers tell the scale."""
    amount = without(at.after, *_SMALL)[:2]
    if "performance" not in at.word or not has(amount[:1], Role.AMOUNT) or has(amount, Role.BRACKET, Role.WORD):
        return None
    if has(at.before, Role.WORD) or any(map(observed, [*at.before, *at.after[:5], *at.around[:2]])):
        return None
    return [at.as_concept(_ECOG if amount[0].limits[-1][-1].number <= _HIGHEST_ECOG else _KARNOFSKY)]


def _second_cancer(at: Place) -> Tokens | None:
    """ "Secondary malignancy" is another cancer to most who write it, and a metastasis to some."""
    if at.word != "secondary" or [concept.id for concept in concepts_of(at.after[:1])] != [CANCER]:
        return None
    doubt(Doubt.SENSE)
    return [replace(at.as_role(Role.OTHER), qualifier=None)]


def _narrowing(at: Place) -> Tokens | None:
    """ "Local" adds nothing to a laboratory's result, nor "malignant" to a tumour. Each narrows other things."""
    named = concepts_of(at.after[:2])[:1] if is_among(at.token, "idle beside a result") else []
    is_idle = all(c.kind == Kind.OBSERVATION or "diagnosis:tumor" in c.ancestors for c in named)
    return None if is_idle else [detail([at.token])]


def _upper_limit(at: Place) -> Tokens | None:
    """ "Over 18 but not older than 75"."""
    is_limit = at.word == "but not" and has(at.after[:1], Role.AMOUNT)
    return [at.as_role(Role.BUT), at.implied(Role.NOT)] if is_limit else None


def _toxicity_grade(at: Place) -> Tokens | None:
    """ "Grade 2 or more" narrows a diagnosis as "severe" does."""
    is_graded = at.token.value == "grade" and has(at.after[:1], Role.AMOUNT)
    if not is_graded or any(map(observed, [*without(at.before, *_SMALL)[-2:], *at.after[:3]])):
        return None
    whole = replace(at.as_role(Role.DEGREE, "grade"), start=min(at.token.start, at.after[0].start), end=at.after[0].end)
    return [replace(whole, qualifier=grade(whole.text, at.token, at.after[0]))]


def _number_of_grade(at: Place) -> Tokens | None:
    return [] if has(at.before[-1:], Role.DEGREE) and at.before[-1].end == at.token.end else None


def _own_disease(at: Place) -> Tokens | None:
    """ "Relapsed or refractory disease", "a measurable lesion", "disease progression", "stage III disease"."""
    last = without(at.before[-4:], Role.FILLER)[-1:]
    if at.word not in ("disease", "lesion", "lesions") or has(last, Role.CONCEPT, Role.WORD, Role.OTHER):
        is_own = text_of(last).lower() == "metastatic"
    else:
        degrees = [name for t in [*last, *at.after[:1]] if t.qualifier or t.inner for name in t.value.split(" or ")]
        is_timed = at.word == "disease" and has(at.after[:1], Role.WINDOW) and at.after[0].text.startswith("duration")
        is_own = is_timed or any(token.rule for token in last) or not word_list("courses").isdisjoint(degrees)
    return [at.as_concept(CANCER, OWN)] if is_own else None


def _symptoms(at: Place) -> Tokens | None:
    """ "Asthma symptoms"."""
    return [at.as_role(Role.SUSPECTED)] if at.word == "symptoms" and has(at.before[-1:], Role.CONCEPT) else None


def _under_treatment(at: Place) -> Tokens | None:
    is_treated = at.word == "under" and has(at.after[:3], Role.CONCEPT, Role.THERAPY)
    return [at.as_role(Role.TENSE, Tense.NOW)] if is_treated else None


def _finding_of_test(at: Place) -> Tokens | None:
    """ "A normal chest X-ray", "ECG abnormalities"."""
    finding = _FINDINGS.get("abnormal" if at.word.startswith("abnormalit") else at.token.value)
    beside = concepts_of([*without(at.after, *_SMALL)[:1], *without(at.before, Role.FILLER)[-1:]]) if finding else []
    is_test = any(TEST in concept.ancestors for concept in beside)
    return [replace(at.token, role=Role.DEGREE, qualifier=finding)] if is_test else None


def _lost_line_break(at: Place) -> Tokens | None:
    """ "No prior chemotherapy Prior surgery allowed"."""
    ends = (Role.CONCEPT, Role.AMOUNT, Role.WINDOW, Role.THERAPY, Role.ALLOWED, Role.PERSON, Role.NOUN, Role.WORD)
    is_opening = at.token.text[:1].isupper() and at.token.text[1:2].islower()
    if not (is_opening and has(at.before[-1:], *ends) and not at.before[-1].text.istitle()):
        return None
    doubt(Doubt.INTRICATE)
    return [replace(at.implied(Role.STOP), start=at.token.start, end=at.token.start), at.token]


def _narrower_name(at: Place) -> Tokens | None:
    """To the vocabulary a rectocele is a prolapse, since a note that names one shows one. Not every prolapse is it."""
    if at.word.startswith(("serious ", "severe ")) and "broad" in at.token.concepts[0].tags:
        return [replace(at.token, qualifier=named_qualifiers()["severe"])]
    is_narrower = not word_list("narrower names").isdisjoint((at.word, at.word.removesuffix("s")))
    return [replace(at.token, qualifier=detail([at.token]).qualifier)] if is_narrower else None


def _measurement(at: Place) -> Tokens | None:
    """Its unit says which "FEV1" is meant. "Bilirubin < 1.5 mg/dL AST < 3 x ULN" has lost its line break."""
    if not (concept := observed(at.token)):
        return None
    if concept.name == "blast percentage" and "marrow" in at.token.source and "blood" not in at.token.source:
        return [at.as_concept("observation:bone marrow blasts")]
    amount = next((token for token in at.after if token.role == Role.AMOUNT), None)
    token = replace(at.token, concepts=_variant(concept, amount, at.vocabulary) or at.token.concepts)
    gap = Token(Role.SEMICOLON, token.source, token.start, token.start)
    return [gap, token] if _starts_next_result(at.before, at.after) else [token]


def _starts_next_result(before: Tokens, after: Tokens) -> bool:
    earlier = without(before, *_SMALL, Role.BRACKET, Role.ANSWER if has(before[-1:], Role.FILLER) else Role.FILLER)
    if not (has(earlier[-1:], Role.AMOUNT, Role.ANSWER) and any(map(observed, earlier[-2:-1]))):
        return False
    if earlier[-2].concepts[0].id == BLOOD_PRESSURE and earlier[-1].value != "pair":
        return False  # "blood pressure > 160 systolic or > 100 diastolic"
    rest = [token for token in after[:8] if not observed(token) and token.role not in (*_SMALL, *SEPARATORS)]
    return has(rest[:1], Role.AMOUNT, Role.ANSWER)


def _measure_of_diagnosis(at: Place) -> Tokens | None:
    """ "Fever above 38.5 °C" is a temperature."""
    named = without(at.before or at.around[:1], *_SMALL)[-1:]
    name = next((table("idioms.toml")["measured_by"].get(concept.name) for concept in concepts_of(named)), None)
    is_other = time_unit(at.token) or at.token.value == "age" or "cigarette" in at.word or has(at.after[:1], Role.GRADE)
    if not name or is_other or any(map(observed, at.after[:2])):
        return None
    concept = at.vocabulary[f"observation:{name}"]
    concepts = _variant(concept, at.token, at.vocabulary) or (concept,)
    return [replace(named[0], start=named[0].end, concepts=concepts), at.token]


def _length_of_time(at: Place) -> Tokens | None:
    """After a diagnosis it is how long or how recent, and no age: "diabetes > 5 years", "stroke < 3 months"."""
    amount, after, unit = at.token, at.after, time_unit(at.token)
    if not unit:
        return None
    before = without(without(at.before, Role.DEFINED, Role.COMMA) or at.around[3::-1], *_SMALL)
    if amount.value == "age" or has(after[:1], Role.AGE):  # but "a stroke less than 6 weeks old"
        is_of_finding = has(before[-1:], Role.CONCEPT) and not has(before, *PEOPLE, Role.PEOPLE)
        return [replace(amount, value=NO_AGE)] if is_of_finding and at.word.endswith("old") and unit != "year" else None
    if text_of(after[:1]).lower() == "after":
        return [replace(amount, value=NO_AGE)]
    if len(amount.limits[0]) > 1:
        return None
    [bound] = amount.limits[0]
    if bound.comparator[0] == ">" and text_of(after[:1]) == "of" and has(after[1:4], Role.CONCEPT):
        qualifier = Qualifier(f"for {amount.text}", understood=True)  # "over 6 weeks of physical therapy"
        return [replace(merged([amount], Role.DETAIL), qualifier=qualifier)]
    named = without(before, Role.DEGREE, Role.DETAIL, Role.THERAPY, Role.NOUN, Role.TENSE)[-1:]
    concept = None if any(map(observed, named)) else next(iter(concepts_of(named)), None)
    is_recent = any(token.value == "recent" for token in before[-1:])
    if concept or is_recent or (has(after[:1], Role.CONCEPT) and after[0].text.lower().startswith("post")):
        lasts = concept and not is_recent and concept.kind == Kind.DIAGNOSIS and "event" not in concept.tags
        window = as_window([amount], bound)  # "diabetes < 1 year" began in it
        return [
            replace(window, window=Window("new", length(bound))) if lasts and bound.comparator[0] == "<" else window
        ]
    is_of_people = has(before, Role.AGE, Role.AGE_GROUP) or (has(before, Role.PEOPLE, Role.SEX) and unit == "year")
    is_of_other = has(before, Role.CONCEPT, Role.FOR, Role.NOUN, Role.RELATIVE) and not is_of_people
    return [replace(amount, value=NO_AGE)] if is_of_other else None


def _variant(concept: Concept, amount: Token | None, vocabulary: Vocabulary) -> tuple[Concept, ...]:
    bound = amount.limits[-1][-1] if amount else None
    if concept.id == BLOOD_PRESSURE:
        return (concept, *(vocabulary[id] for id in _PRESSURES))
    if bound and bound.unit == PERCENTILE:
        return (vocabulary.get(f"{concept.id} percentile") or concept,)
    if bound and bound.unit == "%" and (predicted := vocabulary.get(f"{concept.id} percent predicted")):
        return (predicted,)
    if bound and concept.name.startswith("Child-Pugh"):
        return (vocabulary[f"observation:Child-Pugh {'score' if bound.number > 3 else 'class'}"],)
    return ()


_SENSES: Senses = {
    Role.AGE_GROUP: [_group_with_age],
    Role.AMOUNT: [_number_of_grade, _measure_of_diagnosis, _length_of_time],
    Role.ANSWER: [_finding_of_test],
    Role.BARRED: [_fit_for_treatment],
    Role.BRACKET: [_bracket],
    Role.COMPARE: [_under_treatment],
    Role.CONCEPT: [_measurement, _narrower_name],
    Role.ELIGIBLE: [_fit_for_treatment],
    Role.DETAIL: [_second_cancer],
    Role.EXCEPT: [_upper_limit],
    Role.FILLER: [_narrowing],
    Role.GRADE: [_scale, _performance, _toxicity_grade],
    Role.HEADING: [_finding_of_test],
    Role.NOT: [_lost_line_break],
    Role.NOUN: [_own_disease],
    Role.PEOPLE: [_fit_for_treatment],
    Role.TENSE: [_lost_line_break],
    Role.WORD: [_symptoms],
}
