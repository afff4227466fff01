"""Words whose concept depends on their neighbours: a bare "stage", "BP 140/90", "relapsed disease", "fever > 38"."""

from dataclasses import replace

from model.chart import Kind
from model.criteria.amounts import PERCENTILE, length, time_unit
from model.criteria.asides import TEST
from model.criteria.cues import table, word_list
from model.criteria.measures import BLOOD_PRESSURE, NO_AGE, is_age, observed
from model.criteria.modifiers import detail
from model.criteria.qualifiers import are_sites, grade
from model.criteria.rates import with_rates
from model.criteria.roles import EXCEPTIONS, PEOPLE, SEPARATORS, Role
from model.criteria.tokens import Token, Tokens, concepts_of, has, merged, text_of, without
from model.criteria.treatments import CANCER, OWN, resolve_treatments
from model.criteria.tree import Qualifier, Tense, Window
from model.criteria.windows import as_window
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

# What "stage III" or "class III" measures, beside which diagnosis.
_SCALES = {
    "stage": {"diagnosis:kidney disease": "observation:CKD stage"},
    "class": {"diagnosis:heart failure": "observation:NYHA class"},
}
_PRESSURES = ("observation:systolic blood pressure", "observation:diastolic blood pressure")
_ECOG = "observation:ECOG performance status"
_KARNOFSKY = "observation:Karnofsky performance status"
_HIGHEST_ECOG = 4
_FINDINGS = {
    "normal": Qualifier("normal", ("normal", "unremarkable"), ("abnormal",), understood=True),
    "abnormal": Qualifier("abnormal", ("abnormal", "abnormality"), ("normal", "unremarkable"), understood=True),
}
_TUMOR = "diagnosis:tumor"
_OPENERS = (Role.NOT, Role.TENSE, Role.DEGREE, Role.ANSWER)
_TREATMENTS = (Role.CONCEPT, Role.THERAPY)
_SMALL = (Role.FILLER, Role.PREPOSITION)


def resolve_idioms(tokens: Tokens, vocabulary: Vocabulary, around: Tokens = ()) -> list[Token]:
    """`around` holds the tokens outside, the nearest first, if these are in a bracket."""
    tokens = with_rates(tokens, vocabulary)
    named = concepts_of([*tokens, *around])
    states_age = has(tokens, Role.AGE_GROUP) and (
        any(is_age(tokens, i) for i in range(len(tokens))) or any(has(t.inner, Role.AMOUNT) for t in tokens)
    )
    kept: list[Token] = []
    for i, token in enumerate(tokens):
        after = tokens[i + 1 :]
        if token.role in _OPENERS and _starts_next_line(token, kept, after):
            kept.append(replace(merged([token], Role.STOP), end=token.start))
        if token.role == Role.BRACKET:
            inner = resolve_idioms(token.inner, vocabulary, [*kept[:-7:-1], *after, *around])
            token = replace(token, inner=tuple(inner))
        elif has(after[:1], Role.AMOUNT) and token.text == "WHO":
            token = replace(token, role=Role.CONCEPT, concepts=(vocabulary[_ECOG],))
        elif token.role == Role.AGE_GROUP and states_age:
            token = replace(token, role=Role.PEOPLE)
        elif token.role in (Role.BARRED, Role.ELIGIBLE) and _is_for_treatment(after):
            token = replace(token, role=Role.PERSON)  # "ineligible for cisplatin" is a doctor's judgment
        elif token.role == Role.FILLER and token.text.lower() == "eligibility" and has(kept[-1:], Role.CONCEPT):
            token = replace(token, role=Role.WORD)
        elif token.role == Role.GRADE and not any(map(observed, [*kept[-3:], *after[:4]])):
            token = _scale(token, named, vocabulary)
        elif token.role == Role.AMOUNT:
            kept += _amount(token, kept, around, after, vocabulary)
            continue
        elif (token.role == Role.NOUN and _tells_course(token, kept, after)) or _tells_site(token, kept[-2:]):
            token = replace(token, role=Role.CONCEPT, value=OWN, concepts=(vocabulary[CANCER],))
        elif token.role == Role.DEGREE and token.value in word_list("courses") and _stands_alone(kept, after):
            kept.append(token)  # "stage IV or recurrent"
            token = Token(Role.CONCEPT, token.source, token.end, token.end, OWN, concepts=(vocabulary[CANCER],))
        elif token.role == Role.WORD and token.text.lower() == "symptoms" and has(kept[-1:], Role.CONCEPT):
            token = replace(token, role=Role.SUSPECTED)
        elif token.role == Role.COMPARE and token.text.lower() == "under" and has(after[:3], *_TREATMENTS):
            token = replace(token, role=Role.TENSE, value=Tense.NOW)
        elif token.role == Role.FILLER and token.text.lower() == "malignant" and _is_no_tumor(after[:3]):
            token = detail([token])
        elif (finding := _finding(token)) and _is_test(
            [*without(after, *_SMALL)[:1], *without(kept, Role.FILLER)[-1:]]
        ):
            token = replace(token, role=Role.DEGREE, qualifier=finding)  # "a normal chest X-ray"
        elif concept := observed(token):
            if _starts_next_result(kept, after):
                kept.append(replace(merged([token], Role.SEMICOLON), end=token.start))
            amount = next((t for t in after if t.role == Role.AMOUNT), None)
            token = replace(token, concepts=_variant(concept, amount, vocabulary) or token.concepts)
        kept.append(token)
    return resolve_treatments(kept, vocabulary, around)


def _tells_course(noun: Token, before: Tokens, after: Tokens) -> bool:
    """ "Relapsed or refractory disease", "a measurable lesion", "disease progression", "stage III disease"."""
    lead = without(before[-4:], Role.FILLER)
    if noun.text.lower() not in ("disease", "lesion", "lesions") or has(lead[-1:], Role.CONCEPT, Role.WORD, Role.OTHER):
        return bool(lead) and lead[-1].text.lower() == "metastatic"
    degrees = [
        name
        for token in [*lead[-1:], *after[:1]]
        if token.qualifier or token.inner
        for name in token.value.split(" or ")
    ]
    is_staged = any(token.rule for token in lead[-1:])
    is_timed = noun.text.lower() == "disease" and has(after[:1], Role.WINDOW) and after[0].text.startswith("duration")
    return is_staged or is_timed or not word_list("courses").isdisjoint(degrees)


def _tells_site(word: Token, before: Tokens) -> bool:
    """ "Renal involvement" is by the study's own disease."""
    is_involved = word.role == Role.WORD and word.text.lower() == "involvement"
    return is_involved and are_sites(before[-1:]) and not has(before, Role.CONCEPT)


def _stands_alone(before: Tokens, after: Tokens) -> bool:
    is_last = not after or has(after[:1], Role.STOP, Role.SEMICOLON)
    return is_last and has(before[-1:], Role.OR) and any(CANCER in c.ancestors for c in concepts_of(before))


def _is_for_treatment(after: Tokens) -> bool:
    rest = without(after[1:], Role.FILLER, Role.ANCHOR, Role.PREPOSITION)
    is_link = has(after[:1], Role.FOR) or text_of(after[:1]).lower() == "to"
    named = (Role.CONCEPT, Role.THERAPY, Role.DETAIL, Role.DEGREE, Role.ROUTE, Role.TENSE)
    return is_link and has(rest[:1], *named) and not has(after[:3], Role.ANCHOR)


def _is_test(tokens: Tokens) -> bool:
    return any(TEST in concept.ancestors for concept in concepts_of(tokens))


def _finding(token: Token) -> Qualifier | None:
    if token.role == Role.HEADING and token.text.lower().startswith("abnormalit"):
        return _FINDINGS["abnormal"]
    return _FINDINGS.get(token.value) if token.role == Role.ANSWER else None


def _is_no_tumor(tokens: Tokens) -> bool:
    return any(c.kind == Kind.DIAGNOSIS and _TUMOR not in c.ancestors for c in concepts_of(tokens)[:1])


def _starts_next_line(word: Token, before: Tokens, after: Tokens) -> bool:
    """ "No prior chemotherapy Prior surgery allowed" has lost its line break."""
    ends = (Role.CONCEPT, Role.AMOUNT, Role.WINDOW, Role.THERAPY, Role.ALLOWED, Role.PERSON, Role.NOUN, Role.WORD)
    is_opening = word.text[:1].isupper() and word.text[1:2].islower()
    if word.role in (Role.DEGREE, Role.ANSWER):  # it may as well end a line, or be one kind of several
        names = without(after[:3], Role.FILLER)[:1]
        is_opening &= has(names, Role.CONCEPT, Role.NOUN) and not names[0].text.istitle()
        is_opening &= not has(before, *EXCEPTIONS) and not any(map(observed, before[-1:]))
        is_opening &= word.value not in ("positive", "negative")
    return is_opening and has(before[-1:], *ends) and not before[-1].text.istitle()


def _starts_next_result(before: Tokens, after: Tokens) -> bool:
    """ "Bilirubin < 1.5 mg/dL AST < 3 x ULN" is two results that have lost their line break."""
    earlier = without(before, *_SMALL, Role.BRACKET, Role.ANSWER if has(before[-1:], Role.FILLER) else Role.FILLER)
    if not (has(earlier[-1:], Role.AMOUNT, Role.ANSWER) and any(map(observed, earlier[-2:-1]))):
        return False
    if earlier[-2].concepts[0].id == BLOOD_PRESSURE and earlier[-1].value != "pair":
        return False  # "blood pressure > 160 systolic or > 100 diastolic"
    rest = [token for token in after[:8] if not observed(token) and token.role not in (*_SMALL, *SEPARATORS)]
    return has(rest[:1], Role.AMOUNT, Role.ANSWER)


def _amount(amount: Token, before: list[Token], around: Tokens, after: Tokens, vocabulary: Vocabulary) -> Tokens:
    """A grade, a length of time or a result, by what it follows. It may take tokens off the end of `before`."""
    earlier = without(before or around[:1], *_SMALL)
    last = earlier[-1] if earlier else None
    if (
        last
        and last.role == Role.GRADE
        and last.value == "grade"
        and not any(map(observed, [*earlier[-3:], *after[:2]]))
    ):
        if before[-1:] == [last]:
            whole = replace(merged([before.pop(), amount], Role.DEGREE), start=min(last.start, amount.start))
            return [replace(whole, value="grade", qualifier=grade(whole.text, last, amount))]
    elif last and last.role == Role.GRADE and "performance" in last.text.lower() and last in before:
        is_named = any(map(observed, [*earlier, *after[:4], *around[:2]]))
        scale = _ECOG if amount.limits[-1][-1].number <= _HIGHEST_ECOG else _KARNOFSKY
        if not (is_named or has(earlier, Role.WORD) or has(after[:1], Role.BRACKET, Role.WORD)):
            before[before.index(last)] = replace(last, role=Role.CONCEPT, concepts=(vocabulary[scale],))
    elif time_unit(amount):
        return [_timed(amount, without(without(before, Role.DEFINED, Role.COMMA) or around[3::-1], *_SMALL), after)]
    elif last and last.concepts and (name := table("idioms.toml")["measured_by"].get(last.concepts[0].name)):
        concept = vocabulary[f"observation:{name}"]
        measured = replace(last, concepts=_variant(concept, amount, vocabulary) or (concept,))
        is_other = amount.value == "age" or "cigarette" in amount.text.lower() or has(after[:1], Role.GRADE)
        if not (is_other or any(map(observed, after[:2]))):
            if last in before:
                before.remove(last)
            return [measured, amount]
    return [amount]


def _scale(token: Token, named: list[Concept], vocabulary: Vocabulary) -> Token:
    diagnoses = [concept for concept in named if concept.kind == Kind.DIAGNOSIS]
    for diagnosis, scale in _SCALES.get(token.value, {}).items():
        if any(diagnosis in concept.ancestors for concept in diagnoses):
            return replace(token, role=Role.CONCEPT, concepts=(vocabulary[scale],))
    return token


def _timed(amount: Token, before: Tokens, after: Tokens) -> Token:
    """After a diagnosis, a length of time is how long or how recent: "diabetes > 5 years", "stroke < 3 months"."""
    is_of_finding = has(before[-1:], Role.CONCEPT) and not has(before, *PEOPLE, Role.PEOPLE)
    if is_of_finding and amount.text.lower().endswith("old") and time_unit(amount) != "year":
        return replace(amount, value=NO_AGE)  # "a stroke less than 6 weeks old"
    if amount.value == "age" or has(after[:1], Role.AGE):
        return amount
    words = without(before, Role.DEGREE, Role.DETAIL, Role.THERAPY, Role.NOUN, Role.TENSE)
    is_named = words and words[-1].concepts and not observed(words[-1])
    is_recent = before and before[-1].value == "recent"
    is_since = has(after[:1], Role.CONCEPT) and after[0].text.lower().startswith("post")  # "6 months post-stroke"
    is_long = len(amount.limits[0]) == 1 and amount.limits[0][0].comparator[0] == ">"
    if is_long and text_of(after[:1]) == "of" and has(after[1:4], Role.CONCEPT):  # "over 6 weeks of physical therapy"
        return replace(merged([amount], Role.DETAIL), qualifier=Qualifier(f"for {amount.text}", understood=True))
    if (is_named or is_recent or is_since) and len(amount.limits[0]) == 1:
        whole, bound = as_window([amount], amount.limits[0][0]), amount.limits[0][0]
        lasts = is_named and not is_recent and _lasts(words[-1].concepts[0])  # "diabetes < 1 year" began in it
        return replace(whole, window=Window("new", length(bound))) if lasts and bound.comparator[0] == "<" else whole
    if has(after[:1], Role.RELATIVE) and text_of(after[:1]).lower() == "after":
        return replace(amount, value=NO_AGE)
    is_of_people = has(before, Role.AGE, Role.AGE_GROUP) or (
        has(before, Role.PEOPLE, Role.SEX) and time_unit(amount) == "year"
    )
    is_of_other = (
        has(before, Role.CONCEPT, Role.FOR, Role.NOUN, Role.RELATIVE)
        and not is_of_people
        and len(amount.limits[0]) == 1
    )
    return replace(amount, value=NO_AGE) if is_of_other else amount


def _lasts(concept: Concept) -> bool:
    return concept.kind == Kind.DIAGNOSIS and "event" not in concept.tags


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
