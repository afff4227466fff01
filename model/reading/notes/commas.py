"""Whether a bare "no" reaches past a comma. "No fever, chills" denies both, and "no insulin, metformin 1 g" one."""

import re
from collections.abc import Mapping, Sequence

from model.chart import Kind
from model.reading.notes.context import without
from model.reading.notes.cues import Effect
from model.terminology.concept import Concept, Mention

_FLAGS = re.IGNORECASE
_BARE_DENIALS = ("no", "no known", "nil", "without", "w/o")
_NO = re.compile(r"\b(?:no(?:\sknown)?|nil|without|w/o)\s", _FLAGS)
_LIST_OF = re.compile(r"\b(?:of|for|including|such\sas|like|e\.g)\b|[(:]", _FLAGS)
_CLOSED = re.compile(r"(?:(?!\bno\b)[^;])*?\b(?:or|nor)\b", _FLAGS)
# What a patient has none of, as a remark that is complete in itself.
_COMPLETE = re.compile(
    r"\b(?:allerg(?:y|ies)|pmhx?|history|hx|distress|complaints?|concerns?|issues|problems|comorbidities|changes?"
    r"|medications|meds|events|contacts|children|insurance)\s*$",
    _FLAGS,
)
_TREATED = re.compile(r"\son\s(?!exam|ros|review|imaging|ct|the|either|palp|ausc|exert)", _FLAGS)
_AMOUNT = re.compile(
    r",\s\d\+|\d\s?(?:[cm]m|mg|mcg|g|ml|units?|ppd|packs?|drinks?|beers?|cigarettes)\b|\b(?:daily|nightly|[bt]id|since"
    r"|controlled|stable)\b",
    _FLAGS,
)


def past_comma(
    sentence: str, mention: Mention, mentions: Sequence[Mention], effects: Mapping[Effect, str]
) -> Mapping[Effect, str]:
    """Lifts the denial from an item that is a statement of its own, and doubts it where that is not sure."""
    if effects.get(Effect.NEGATED) not in _BARE_DENIALS:
        return effects
    denial = max(_NO.finditer(sentence, 0, mention.start), key=re.Match.start, default=None)
    head_end = sentence.find(", ", denial.end(), mention.start) if denial else -1
    if not denial or head_end < 0:
        return effects
    head = sentence[denial.end() : head_end]
    is_complete = _COMPLETE.search(head)
    if not is_complete and (_LIST_OF.search(head) or _CLOSED.match(sentence, head_end)):
        return effects
    start = sentence.rfind(", ", 0, mention.start)
    end = stop if (stop := sentence.find(", ", mention.end)) >= 0 else len(sentence)
    others = without(effects, Effect.NEGATED)
    is_listed = is_complete and _CLOSED.match(sentence, head_end) and not head.lower().endswith("allergies")
    if is_listed:
        return effects
    is_told = _AMOUNT.search(sentence, start, end) or any(
        _TREATED.match(sentence, each.end) for each in mentions if start < each.start < end
    )
    if is_told or (is_complete and _sort(mention.concepts[0]) != "symptom"):
        return others
    denied = {_sort(each.concepts[0]) for each in mentions if denial.end() <= each.start < head_end}
    sort = _sort(mention.concepts[0])
    among_facts = bool(re.search(r"\w,\s$", sentence[: denial.start()])) and not _NO.search(sentence, 0, denial.start())
    is_long = sentence.count(", ", head_end) > 1
    is_unlike = sort not in denied and sort != "symptom" and (bool(denied) or not is_long)
    among_facts = among_facts or " with " in sentence[mention.end : end]
    if is_unlike or is_complete or (sort != "symptom" and (among_facts or _NO.match(sentence, end + 2))):
        return {**others, Effect.DOUBTED: effects[Effect.NEGATED]}
    return effects


def _sort(concept: Concept) -> str:
    """Things of one sort are denied together."""
    if "diagnosis:symptom or sign" in concept.ancestors or "symptom" in concept.tags:
        return "symptom"
    return "treatment" if concept.kind in (Kind.DRUG, Kind.PROCEDURE) else "disease"
