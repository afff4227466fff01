"""What a sentence states of one name, or of one result, given the cues that govern it."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from model.chart import Kind
from model.reading.notes.context import Sense, sense_of, without
from model.reading.notes.courses import course_beside
from model.reading.notes.cues import Effect
from model.reading.notes.dating import Dating
from model.reading.notes.denials import denial_of
from model.reading.notes.finding import Assertion, Course, Denial, Span
from model.reading.notes.granted import is_kept_to
from model.reading.notes.habits import FAMILY_AND_SOCIAL, is_habit
from model.reading.notes.quantities import Result, Standing
from model.reading.notes.routes import has_blood_level, has_dose, route_beside
from model.reading.notes.second_thoughts import RETRACTED, on_second_thought
from model.reading.notes.sentences import WALL
from model.reading.notes.times import TODAY
from model.terminology.concept import Concept, Route
from model.terminology.measurements import measurement

# A result that is written down was measured, whatever stands before it: "No fever, BP 120/80".
_NOT_OF_RESULTS = frozenset({Effect.NEGATED, Effect.PLANNED, Effect.DOUBTED, Effect.ENDED, Effect.UNANSWERED})
_PAIN = re.compile(r"pain|ache|discomfort|pressure|tightness|murmur", re.IGNORECASE)
_ONCOLOGY = re.compile(r"cancer|oma\b|tumou?r|metasta|chemo|palliat|receiv|treat|underwent|s/p|after", re.IGNORECASE)
_ALTERATION = re.compile(r"muta[nt]|fusion|rearrange|translocation|deletion", re.IGNORECASE)
# "No asthma attacks" and "COPD treatments: none" do not deny the disease.
_ASPECT = re.compile(r"\s(?:attack|complication|exacerbation|flare|medic|progression|symptom|therap|treatment)", re.I)
# An item of a risk score: "CHF 0, hypertension 1, stroke/TIA (0)".
_NO_POINTS = re.compile(
    r"(?:/\w+){0,2}(?:\shistory)?\s[(\[]?\+?0(?:\s(?:points?|pts?))?(?:[)\],;]|\.?$)", re.IGNORECASE
)
_ENDS_IN_A_DATE = re.compile(r"\d\d[\s|]*$")
_BACK_THEN = re.compile(r"\b(?:when|while)\sshe\swas\s(?:\w+\s(?:weeks|months)\s|last\s|first\s)?$", re.IGNORECASE)
_ONE_OF_SEVERAL = re.compile(r"(?<!is\sher\s)\b(?:first|second|third|fourth|last|each|every)\s$", re.IGNORECASE)
_GAVE_UP = re.compile(
    r"\b(?:gave\s(?:it|them)\sup|last\scigarette(?=[^,;]{0,20}\b(?:years?|months)\sago))\b(?!.*\b(?:but|again|relaps))",
    re.IGNORECASE,
)
_MORE = re.compile(r"\b(?:new|additional)\s$", re.IGNORECASE)
_ALWAYS_EXACT = frozenset(
    {"systolic blood pressure", "diastolic blood pressure", "mean arterial pressure", "heart rate", "respiratory rate"}
    | {"temperature", "potassium", "magnesium", "sodium", "phosphate", "calcium", "hemoglobin", "hematocrit"}
)
_REPORTED = re.compile(
    r"\b(?:was|were|been|had|with|remain\w+|persist\w+|not(?:ed|able)|significant|found|report\w+|show\w+)\b", re.I
)
_THEN_A_DOSE = re.compile(r"[\s:=,|>→-]{1,9}(?:give\b|\d\d?\s?(?:units?|u|meq)\b(?!/))", re.IGNORECASE)
_SHORTEST_NAME = 4  # of a measurement without a result: "ER" alone is a place


@dataclass(frozen=True, slots=True)
class Statement:
    """A finding, placed within its sentence and not yet dated."""

    concept: Concept
    kind: Kind
    span: Span
    sense: Sense
    result: Result | None = None
    route: Route = Route.UNSTATED
    course: Course = Course.UNSTATED
    denial: Denial | None = None


def _is_limit(sentence: str, result: Result) -> bool:
    """ "K > 4" is an aim. No laboratory or monitor reports these as above or below a number."""
    if result.quantity and result.quantity.up_to and _THEN_A_DOSE.match(sentence, result.span.end):
        return True  # a sliding scale
    is_open = result.quantity and result.quantity.comparator and result.concept.name in _ALWAYS_EXACT
    return bool(is_open) and not _REPORTED.search(sentence)


def of_result(sentence: str, name: Span, result: Result, effects: Mapping[Effect, str], dating: Dating) -> Statement:
    starts_item = sentence.endswith(", ", 0, name.start) and result.span != name
    if result.answer == "positive" and Effect.NEGATED in effects and not starts_item:
        result = replace(result, answer="negative")  # "No EGFR mutation was detected"
    if result.answer == "negative" or starts_item or (result.quantity and not result.quantity.comparator):
        effects = without(effects, *_NOT_OF_RESULTS)
    if Effect.THRESHOLD in effects and result.quantity and (result.quantity.comparator or result.quantity.up_to):
        effects = {**effects, Effect.HYPOTHETICAL: effects[Effect.THRESHOLD]}
    elif _is_limit(sentence, result):
        effects = {Effect.HYPOTHETICAL: "a limit", **effects}
    dated = dating.of(result.span, is_result=True) or dating.of(name, is_result=True)
    if result.standing is Standing.SPOILED:
        effects = {**effects, Effect.DOUBTED: "a spoiled specimen"}
    elif result.standing is Standing.RIVAL:
        effects = {**effects, Effect.DOUBTED: "a second value"}
    elif result.standing is Standing.REPLACED:
        is_own = dated and dated.time != TODAY and 0 < dated.span.start - result.span.end <= len(" on ")
        effects, dated = {**effects, Effect.HISTORICAL: "a later value"}, dated if is_own else None
    elif result.standing is Standing.REPEATED and dated and dated.time != TODAY:
        dated = None if name.end <= dated.span.start < result.span.start else dated  # the first value's
    if dated and dated.time == TODAY:  # "prior EF 25%, now 55%"
        effects = without(effects, Effect.HISTORICAL)
    return Statement(result.concept, Kind.OBSERVATION, name, sense_of(effects, dated, Kind.OBSERVATION), result)


def of_name(
    sentence: str,
    name: Span,
    concepts: Sequence[Concept],
    names: Sequence[Span],
    effects: Mapping[Effect, str],
    dating: Dating,
) -> Statement | None:
    concept = next(_likeliest(sentence, name, concepts, effects), None)
    if concept and concept.kind is Kind.PROCEDURE and _has_no_side(sentence, effects):
        effects = without(effects, Effect.UNANSWERED)
    if concept is None or Effect.UNANSWERED in effects:
        return None
    if concept.kind is Kind.OBSERVATION and (answer := _implied_answer(name.of(sentence), concept, effects)):
        return of_result(sentence, name, Result(concept, name, answer=answer), effects, dating)
    kind = concept.kind
    if Effect.CONSIDERED in effects and sentence[: name.start].lower().endswith(("continue ", "continuing ")):
        effects = without(effects, Effect.CONSIDERED)  # one option is to go on with what is taken
    if effects.get(Effect.OTHER_PERSON) == FAMILY_AND_SOCIAL and is_habit(concept):
        effects = without(effects, Effect.OTHER_PERSON)
    if kind is Kind.DIAGNOSIS and _NO_POINTS.match(sentence, name.end):
        effects = {**effects, Effect.NEGATED: "0"}
    if "allergen" in concept.tags and Effect.ALLERGY not in effects:
        return None  # milk and latex are nobody's medication
    if name.of(sentence).lower() == "radiation" and _spreads(sentence, name):
        return None
    if kind is Kind.DIAGNOSIS and Effect.NEGATED in effects and _ASPECT.match(sentence, name.end):
        return None
    if concept.id == "diagnosis:pregnancy" and _BACK_THEN.search(sentence, 0, name.start):
        effects = {**effects, Effect.HISTORICAL: "when she was"}
    if concept.id == "diagnosis:pregnancy" and (which := _ONE_OF_SEVERAL.search(sentence, 0, name.start)):
        effects = {**effects, Effect.DOUBTED: which[0].strip().lower()}  # it may be long over
    if "diagnosis:tobacco use" in concept.ancestors and (quit := _GAVE_UP.search(sentence, name.end)):
        effects = {**effects, Effect.ENDED: quit[0].lower()}
    if kind is Kind.DIAGNOSIS:
        effects = on_second_thought(sentence, name, effects)
    if Effect.NEGATED in effects and _may_be_there_already(sentence, name, concept):
        effects = {**without(effects, Effect.NEGATED), Effect.DOUBTED: effects[Effect.NEGATED]}
    if Effect.ALLERGY in effects and kind is Kind.DRUG:
        kind = Kind.ALLERGY
    elif Effect.ALLERGY in effects and kind is Kind.DIAGNOSIS:  # "penicillin (rash)" is no rash today
        effects = {Effect.HISTORICAL: effects[Effect.ALLERGY], **effects}
    sense = sense_of(effects, dating.of(name), kind)
    is_denied = sense.context.assertion is Assertion.NEGATED
    denial = denial_of(sentence, name, concept, names, sense.context) if is_denied else None
    denial = Denial.EVER if sense.context.cue == RETRACTED else denial
    route = route_beside(sentence, name, names) if kind is Kind.DRUG else Route.UNSTATED
    course = course_beside(sentence, name, effects) if kind in (Kind.DRUG, Kind.PROCEDURE) else Course.UNSTATED
    course = Course.ONGOING if kind is Kind.DRUG and is_kept_to(sentence, name) else course
    if kind is Kind.DRUG and course is Course.ONGOING and sense.time and sense.is_affirmed and WALL.search(sentence):
        sense = replace(sense, context=replace(sense.context, onset=not sense.context.ended))  # a list's start date
    return Statement(concept, kind, name, sense, route=route, course=course, denial=denial)


def _has_no_side(sentence: str, effects: Mapping[Effect, str]) -> bool:
    """In a surgical history, "N/A" in the cell after an operation is its laterality, and no answer."""
    is_listed = Effect.HISTORICAL in effects or _ENDS_IN_A_DATE.search(sentence)
    return effects.get(Effect.UNANSWERED) == "n/a" and bool(is_listed) and not re.search(r"[:?]", sentence)


def _may_be_there_already(sentence: str, name: Span, concept: Concept) -> bool:
    """ "No new metastases" is written of one who may have old ones."""
    is_lasting = concept.kind is Kind.DIAGNOSIS and concept.lasts_days is None and "broad" not in concept.tags
    return is_lasting and bool(_MORE.search(sentence, max(0, name.start - 12), name.start))


def _spreads(sentence: str, name: Span) -> bool:
    """Whether "radiation" is said of a pain: "chest pain with radiation to the arm"."""
    return bool(_PAIN.search(sentence, 0, name.start)) and not _ONCOLOGY.search(sentence)


def _likeliest(
    sentence: str, name: Span, concepts: Sequence[Concept], effects: Mapping[Effect, str]
) -> Iterator[Concept]:
    """For a name that has no result. "Potassium" is a drug where it has a dose, or is taken."""
    if has_blood_level(sentence, name):
        concepts = [concept for concept in concepts if concept.kind is not Kind.DRUG]
    if Effect.MEDICATION in effects or Effect.ALLERGY in effects or has_dose(sentence, name):
        yield from (concept for concept in concepts if concept.kind is Kind.DRUG)
    for concept in concepts:
        denied = Effect.NEGATED in effects and (known := measurement(concept)) and known.qualitative
        if concept.kind is not Kind.OBSERVATION or name.end - name.start >= _SHORTEST_NAME or denied:
            yield concept


def _implied_answer(written: str, concept: Concept, effects: Mapping[Effect, str]) -> str:
    """ "Negative for HBsAg" and "has an EGFR mutation" are results. "No pregnancy test was done" is none."""
    known = measurement(concept)
    if not known or not known.qualitative:
        return ""
    if concept.name == "smoking status":  # a form's "Smoking status: never"
        return "former" if Effect.ENDED in effects else "negative" if effects.get(Effect.NEGATED) == "never" else ""
    is_alteration = bool(_ALTERATION.search(written))
    if Effect.NEGATED in effects:
        return "negative" if is_alteration or effects[Effect.NEGATED].startswith("neg") else ""
    if Effect.NEGATIVE_TEST in effects:
        return "negative"
    return "positive" if is_alteration and Effect.SOUGHT not in effects else ""
