"""In a social history, "Tobacco use" names a field, and only its answer says whether the patient smokes."""

import re
from collections.abc import Sequence

from model.terminology.concept import Mention

_HABITS = r"(?:tobacco|smoking|smokeless|vaping|e-cigarette|alcohol|etoh|(?:illicit |recreational )?drug|substance)"
_HABIT = re.compile(rf"{_HABITS}(?:/\w+)?(?: (?:use|abuse|history|status|topics))*", re.IGNORECASE)
_FIELD = re.compile(
    rf"{_HABITS}[\w ]{{0,24}}(?:[:|\t]|  )|(?:use|status|types?):|(?:never|former|denies|none|current)\b", re.IGNORECASE
)
_THEN_ANSWER = re.compile(r"(?: (?:use|history|status))?\s?(?:[:|\t]|\s\s|[-–—]\s)", re.IGNORECASE)
_DENIAL = re.compile(r"\s*(?:no|denies)\s", re.IGNORECASE)
_SMOKING = frozenset({"diagnosis:tobacco use", "diagnosis:non-smoker"})


def is_habit_heading(sentence: str, following: str) -> bool:
    """On a line of its own, it is a diagnosis on a problem list and a heading above such fields."""
    return bool(_HABIT.fullmatch(sentence) and _FIELD.match(following))


def is_label(sentence: str, mention: Mention, mentions: Sequence[Mention]) -> bool:
    """As in "Tobacco use: never smoker" and "Food insecurity: no food insecurity", where the answer names it again."""
    answer = _THEN_ANSWER.match(sentence, mention.end)
    if not answer:
        return False
    later = [other for other in mentions if other.start >= answer.end()]
    if _is_smoking(mention):
        return any(map(_is_smoking, later))
    denial = _DENIAL.match(sentence, answer.end())
    return bool(denial and later and later[0].start == denial.end() and later[0].concepts == mention.concepts)


def _is_smoking(mention: Mention) -> bool:
    return not _SMOKING.isdisjoint(mention.concepts[0].ancestors)
