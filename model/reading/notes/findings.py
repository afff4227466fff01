"""What one sentence says: its names, each with its context, result and route, and its phrases."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from model.chart import Kind
from model.reading.notes.commas import past_comma
from model.reading.notes.context import Sense, sense_of, without
from model.reading.notes.courses import course_beside
from model.reading.notes.cues import Cue, Effect
from model.reading.notes.dating import Dating
from model.reading.notes.denials import denial_of
from model.reading.notes.finding import Assertion, Course, Denial, Span
from model.reading.notes.granted import as_granted, is_kept_to
from model.reading.notes.habits import FAMILY_AND_SOCIAL, as_smoked, is_habit, is_label
from model.reading.notes.headings import ALLERGIES_AS_A_PROBLEM
from model.reading.notes.panels import as_tests, vaccine_for, with_bare_vaccines
from model.reading.notes.phrases import phrases_of
from model.reading.notes.quantities import Result, Standing
from model.reading.notes.repeats import with_repeats, with_rivals
from model.reading.notes.results import respective_results, results_of, shares_answer, slashed_results
from model.reading.notes.routes import has_blood_level, has_dose, route_beside
from model.reading.notes.scopes import Scopes
from model.reading.notes.second_thoughts import RETRACTED, on_second_thought
from model.reading.notes.sentences import WALL
from model.reading.notes.specimens import as_written
from model.reading.notes.times import TODAY, TimeExpression, find_times
from model.reading.notes.unnamed import stages, unnamed_results
from model.terminology.concept import Concept, Mention, Route
from model.terminology.measurements import measurement
from model.terminology.vocabulary import Vocabulary

# A result that is written down was measured, whatever stands before it: "No fever, BP 120/80".
_NOT_OF_RESULTS = frozenset({Effect.NEGATED, Effect.PLANNED, Effect.DOUBTED, Effect.ENDED, Effect.UNANSWERED})
_PAIN = re.compile(r"pain|ache|discomfort|pressure|tightness|murmur", re.IGNORECASE)
_ONCOLOGY = re.compile(r"cancer|oma\b|tumou?r|metasta|chemo|palliat|receiv|treat|underwent|s/p|after", re.IGNORECASE)
_SALTS = frozenset({"calcium", "magnesium", "potassium", "sodium"})
_ALTERATION = re.compile(r"muta[nt]|fusion|rearrange|translocation|deletion", re.IGNORECASE)
# "No asthma attacks" and "COPD treatments: none" do not deny the disease.
_ASPECT = re.compile(r"\s(?:attack|complication|exacerbation|flare|medic|progression|symptom|therap|treatment)", re.I)
# An item of a risk score: "CHF 0, hypertension 1, stroke/TIA (0)".
_NO_POINTS = re.compile(
    r"(?:/\w+){0,2}(?:\shistory)?\s[(\[]?\+?0(?:\s(?:points?|pts?))?(?:[)\],;]|\.?$)", re.IGNORECASE
)
_HAVE_NUMBERS = (Kind.OBSERVATION, Kind.DRUG)
_NO_TEST = re.compile(r"k/|citrate|edta|heparin\w*\stube", re.IGNORECASE)
_ENDS_IN_A_DATE = re.compile(r"\d\d[\s|]*$")
_BACK_THEN = re.compile(r"\b(?:when|while)\sshe\swas\s(?:\w+\s(?:weeks|months)\s|last\s|first\s)?$", re.IGNORECASE)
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
_FOR_ALLERGIES = frozenset(
    f"drug:{name}"
    for name in ("antihistamine", "corticosteroid", "decongestant", "epinephrine", "respiratory and allergy drug")
)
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


@dataclass(frozen=True, slots=True)
class ReadSentence:
    statements: tuple[Statement, ...]
    phrases: tuple[tuple[Span, Sense], ...]


def read_sentence(sentence: str, frame: Cue | None, topic: str, vocabulary: Vocabulary) -> ReadSentence:
    """`frame` is the cue of its section, and `topic` the scale by which the last diagnosis before it is staged."""
    smoked = (as_smoked(sentence, mention, vocabulary) for mention in vocabulary.find(sentence))
    found_names = [as_written(sentence, mention, vocabulary) for mention in smoked if mention]
    mentions = list(_with_pregnancy(sentence, _without_salts(sentence, found_names), vocabulary))
    if frame and frame.effect is Effect.VACCINE:
        mentions = with_bare_vaccines(sentence, mentions, vocabulary)
    names = [Span(mention.start, mention.end) for mention in mentions]
    scopes = Scopes(sentence, names, frame)
    times = find_times(sentence)
    results = _results(sentence, mentions, times, vocabulary)
    # Both names in "alanine aminotransferase (ALT): 14" lead to the one result.
    name_of = {result: name for name, found in zip(names, results, strict=True) for result in found}
    measured = [(name, result) for result, name in name_of.items()]
    dating = Dating(sentence, [time for time in times if not any(_overlap(time.span, r.span) for _, r in measured)])
    governing = as_tests(sentence, mentions, [scopes.over(name) for name in names], vocabulary)
    statements = []
    for mention, name, found, over in zip(mentions, names, results, governing, strict=True):
        effects = past_comma(sentence, mention, mentions, over)
        effects = as_granted(sentence, name, mention.concepts[0], names, effects, following=scopes.following(name))
        if frame == ALLERGIES_AS_A_PROBLEM and not _FOR_ALLERGIES.isdisjoint(mention.concepts[0].ancestors):
            effects = without(effects, Effect.ALLERGY)
        concepts = _meant(name.of(sentence), mention.concepts, effects, vocabulary)
        if (
            not found
            and not is_label(sentence, mention, mentions)
            and (statement := _named(sentence, name, concepts, names, effects, dating))
        ):
            statements.append(statement)
    diagnoses = [(each.span, each.concept) for each in statements if each.kind is Kind.DIAGNOSIS]
    others = (*unnamed_results(sentence, vocabulary), *stages(sentence, diagnoses, topic, vocabulary))
    measured += [
        (new.span, new) for new in dict.fromkeys(others) if not any(_overlap(new.span, old.span) for _, old in measured)
    ]
    statements += [_measured(sentence, name, result, scopes.over(name), dating) for name, result in measured]
    return ReadSentence(
        tuple(sorted(statements, key=lambda statement: statement.span.start)),
        tuple((span, sense_of(scopes.within(span), dating.of(span), None)) for span in phrases_of(sentence)),
    )


def _without_salts(sentence: str, mentions: Sequence[Mention]) -> Iterator[Mention]:
    """In "losartan potassium" the second word is neither another drug nor a lab."""
    drug_ends = {mention.end for mention in mentions if mention.concepts[0].kind is Kind.DRUG}
    for mention in mentions:
        follows_drug = mention.start - 1 in drug_ends and sentence[mention.start - 1] == " "
        if not (follows_drug and sentence[mention.start : mention.end].lower() in _SALTS):
            yield mention


def _with_pregnancy(sentence: str, mentions: Iterable[Mention], vocabulary: Vocabulary) -> Iterator[Mention]:
    """ "12 weeks pregnant" names the pregnancy: its number is read by its form."""
    for mention in mentions:
        if mention.concepts[0].id == "observation:gestational age" and sentence.endswith("pregnant", 0, mention.end):
            yield Mention(mention.end - len("pregnant"), mention.end, (vocabulary["diagnosis:pregnancy"],))
        else:
            yield mention


def _meant(
    written: str, concepts: Sequence[Concept], effects: Mapping[Effect, str], vocabulary: Vocabulary
) -> Sequence[Concept]:
    if Effect.VACCINE not in effects or Effect.NEGATIVE_TEST in effects or "had" in effects.get(Effect.HISTORICAL, ""):
        return concepts
    return [vaccine for concept in concepts if (vaccine := vaccine_for(written, concept, vocabulary))]


def _overlap(one: Span, other: Span) -> bool:
    return one.start < other.end and other.start < one.end


def _results(
    sentence: str, mentions: Sequence[Mention], times: Sequence[TimeExpression], vocabulary: Vocabulary
) -> list[list[Result]]:
    """For each mention. Read from the right, since names in a list share the answer that follows the last."""
    results: list[list[Result]] = []
    following: Span | None = None
    respective = slashed_results(sentence, mentions, vocabulary) | respective_results(sentence, mentions, vocabulary)
    for mention in reversed(mentions):
        name = Span(mention.start, mention.end)
        concepts = [concept for concept in mention.concepts if concept.kind is Kind.OBSERVATION]
        own = (results_of(sentence, name, each, times, vocabulary) for each in concepts)
        found = respective.get(mention) or next(filter(None, own), [])
        if concepts and not found and following and shares_answer(sentence, name, following):
            found = [replace(r, concept=concepts[0]) for r in results[-1] if r.answer and r.span.start >= following.end]
        end = max([name.end, *(result.span.end for result in found)])
        found = with_repeats(sentence, found, _next_test(sentence, mentions, end), times, vocabulary)
        results.append(with_rivals(sentence, found, _next_test(sentence, mentions, end), times, vocabulary))
        following = name
    return results[::-1]


def _next_test(sentence: str, mentions: Sequence[Mention], start: int) -> int:
    """Where the next thing that has numbers of its own is named. A tube's additive and a unit's "K" have none."""
    named = (each for each in mentions if each.start >= start and each.concepts[0].kind in _HAVE_NUMBERS)
    return next((each.start for each in named if not _NO_TEST.match(sentence, each.start)), len(sentence))


def _is_limit(sentence: str, result: Result) -> bool:
    """ "K > 4" is an aim. No laboratory or monitor reports these as above or below a number."""
    if result.quantity and result.quantity.up_to and _THEN_A_DOSE.match(sentence, result.span.end):
        return True  # a sliding scale
    is_open = result.quantity and result.quantity.comparator and result.concept.name in _ALWAYS_EXACT
    return bool(is_open) and not _REPORTED.search(sentence)


def _measured(sentence: str, name: Span, result: Result, effects: Mapping[Effect, str], dating: Dating) -> Statement:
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


def _named(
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
        return _measured(sentence, name, Result(concept, name, answer=answer), effects, dating)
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
