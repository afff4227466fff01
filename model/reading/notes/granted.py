"""What a sentence takes for granted, whatever it denies or warns of.

"No questions about her epilepsy" presupposes the epilepsy, and "never skips her warfarin" the warfarin.
"""

import re
from collections.abc import Mapping, Sequence

from model.chart import Kind
from model.reading.notes.context import without
from model.reading.notes.cues import Effect
from model.reading.notes.finding import Span
from model.terminology.concept import Concept

Effects = Mapping[Effect, str]

_FLAGS = re.IGNORECASE
_REACH = 90  # characters
_DESCRIBED = (
    r"(?:(?:\w+ly|well)[\s-])?(?:known|underlying|chronic|long-?standing|severe|mild|recent|prior|previous|advanced"
    r"|(?:un)?controlled|(?:un)?treated|metastatic|active|left|right|existing|stable)"
)
_POSSESSIVE = re.compile(
    rf"(?:(?P<verb>\w+)\s)?\b(?P<whose>her|his|(?:patient|pt)['’]s)\s(?P<own>own\s)?(?:{_DESCRIBED}\s){{0,3}}$", _FLAGS
)
# After one of these "her" is the patient herself: "could give her pneumonia".
_TAKES_A_PERSON = re.compile(
    r"(?:giv(?!en)|gave|tell|told|caus|spar|assur|reassur|warn|inform|advis|remind|show|mak|made|get|got|call|consider)\w*",
    _FLAGS,
)
# The name ends its phrase. In "her stroke score" the possessive belongs to another noun.
_ENDS_PHRASE = re.compile(
    r"\s?(?:$|[,.;:()–—]|-\s)|\s(?:a|after|again|and|any|are|as|at|because|before|but|can|could|does|during|ever|flares?"
    r"|for|from|gets?|had|has|have|if|in|is|last|makes?|may|might|now|of|on|or|progress(?:es)?|puts?|raises|recurs?"
    r"|remains|returns?|since|slows|so|this|to|today|until|was|were|when|which|while|will|with|worsens?|would|\d+"
    r"|(?!related|associated)\w+ed|\w+ly)\b",
    _FLAGS,
)
_OF_ANOTHER_THING = frozenset({Effect.NEGATED, Effect.HYPOTHETICAL, Effect.ALLERGY})
_NOT = r"(?:no|not|never|without|den(?:y|ies|ied)|\w+n['’]t)"
_THE_DRUG = r"\s(?:(?:her|his|the|any)\s)?$"
_KEPT_TO = re.compile(
    rf"\b{_NOT}\s(?:\w+\s){{0,2}}?(?:miss|skip|forg[eo]t)\w*(?:\s(?:a|any|one|single|doses?|pills?|days?|of|to|take))"
    rf"{{0,5}}{_THE_DRUG}",
    _FLAGS,
)
_TOLERATED = re.compile(
    rf"\b{_NOT}\s(?:\w+\s){{0,3}}?(?:(?:side[\s-]effects?|adverse\s\w+|problems?|issues|trouble|difficult(?:y|ies)"
    rf"|toxicity)\s(?:from|with|on|taking|tolerating)|(?:bleeding|bruising|hypoglycemia|myalgias?)\son){_THE_DRUG}",
    _FLAGS,
)
_NOT_YET_STOPPED = re.compile(
    r"\b(?:discuss\w+|consider\w*|talk\w+\sabout|against|declin\w+|refus\w+|reluctant|unwilling|unable|cannot|can['’]t"
    r"|not\s(?:want|wish|ready|able|willing|safe)|no\s(?:need|reason|plans?))\s(?:to\s)?"
    r"(?:stop(?:ping)?|discontinu(?:e|ing)|(?:wean|taper|com(?:e|ing))(?:ing)?(?:\soff)?|hold(?:ing)?|reduc(?:e|ing)"
    rf"|increas(?:e|ing)|lower(?:ing)?){_THE_DRUG}",
    _FLAGS,
)
_THEN_STOPPED = re.compile(r"\b(?:agree[sd]|stopped|discontinued|last\sdose|did\sso)\b", _FLAGS)
_SIG = re.compile(
    r"\s[\d.,/-]+\s?(?:mg|mcg|g|units?)\b[^,;()]{0,20}?\b(?:daily|nightly|[bt]id|qd|qhs|q\d+h|weekly|at\sbedtime)\b"
    r"(?!\s?[(-])",
    _FLAGS,
)


def as_granted(
    sentence: str, name: Span, concept: Concept, names: Sequence[Span], effects: Effects, *, following: Effects
) -> Effects:
    """Lifts the cues before the name that cannot be meant of it. `following` are those after it, which still hold."""
    kept = {effect: cue for effect, cue in effects.items() if effect in following}
    if concept.kind is Kind.DIAGNOSIS and effects and "symptom" not in concept.tags:
        return {**_of_disease(sentence, name, concept, effects), **kept}
    if concept.kind is Kind.DRUG and effects:
        return {**_of_drug(sentence, name, names, effects), **kept}
    return effects


def is_kept_to(sentence: str, name: Span) -> bool:
    """Whether the words before a drug's name deny that a dose was missed."""
    return bool(_KEPT_TO.search(sentence, max(0, name.start - _REACH), name.start))


def _of_disease(sentence: str, name: Span, concept: Concept, effects: Effects) -> Effects:
    whose = _POSSESSIVE.search(sentence, max(0, name.start - _REACH), name.start)
    if not whose or not _ENDS_PHRASE.match(sentence, name.end):
        return effects
    if whose["whose"].lower() == "her" and not whose["own"] and _TAKES_A_PERSON.fullmatch(whose["verb"] or ""):
        return effects
    lifted = without(effects, *_OF_ANOTHER_THING)
    if whose["whose"].lower().startswith("p") or (whose["own"] and Effect.RELATIVE not in effects):
        lifted = without(lifted, Effect.RELATIVE, Effect.OTHER_PERSON)
    elif whose["own"]:  # it may be the relative's own
        lifted = {**without(lifted, Effect.RELATIVE, Effect.OTHER_PERSON), Effect.DOUBTED: "own"}
    if concept.lasts_days and len(lifted) < len(effects):  # an episode was had, and need not go on
        lifted[Effect.HISTORICAL if "event" in concept.tags else Effect.DOUBTED] = whose["whose"].lower()
    return lifted


def _of_drug(sentence: str, name: Span, names: Sequence[Span], effects: Effects) -> Effects:
    start = max(0, name.start - _REACH)
    if is_kept_to(sentence, name) or _TOLERATED.search(sentence, start, name.start):
        return without(effects, Effect.NEGATED)
    if _NOT_YET_STOPPED.search(sentence, start, name.start) and not _THEN_STOPPED.search(sentence, name.end):
        return without(effects, Effect.NEGATED, Effect.DECLINED, Effect.CONSIDERED, Effect.DOUBTED, Effect.ENDED)
    # "Allergic to lisinopril, losartan 50 mg daily": only the second has directions, so it is no item of the list.
    earlier = [other for other in names if other.end < name.start]
    is_apart = earlier and sentence.endswith(", ", 0, name.start) and _SIG.match(sentence, name.end)
    if is_apart and not any(_SIG.match(sentence, other.end) for other in earlier):
        is_told = effects.get(Effect.ALLERGY, "").endswith(" to")
        return without(effects, Effect.DECLINED, *[Effect.ALLERGY] * is_told)
    return effects
