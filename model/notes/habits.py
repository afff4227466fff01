"""In a social history, "Tobacco use" names a field, and only its answer says whether the patient smokes."""

import re
from collections.abc import Sequence

from model.terminology.concept import Mention

_HABITS = r"(?:tobacco|smoking|smokeless|vaping|e-cigarette|alcohol|etoh|(?:illicit |recreational )?drug|substance)"
_HABIT = re.compile(rf"{_HABITS}(?:/\w+)?(?: (?:use|abuse|history|status))*", re.IGNORECASE)
_FIELD = re.compile(
    rf"{_HABITS}[\w ]{{0,24}}(?:[:|\t]|  )|(?:use|status|types?):|(?:never|former|denies|none|current)\b", re.IGNORECASE
)
_THEN_ANSWER = re.compile(r"(?: (?:use|history|status))?\s?(?:[:|\t]|\s\s|[-–—]\s)", re.IGNORECASE)
_SMOKING = frozenset({"diagnosis:tobacco use", "diagnosis:non-smoker"})


def is_habit_heading(sentence: str, following: str) -> bool:
    """On a line of its own, it is a diagnosis on a problem list and a heading above such fields."""
    return bool(_HABIT.fullmatch(sentence) and _FIELD.match(following))


def is_label(sentence: str, mention: Mention, mentions: Sequence[Mention]) -> bool:
    """As in "Tobacco use: never smoker", where the answer names the habit itself."""
    if not _is_smoking(mention) or not _THEN_ANSWER.match(sentence, mention.end):
        return False
    return any(_is_smoking(other) for other in mentions if other.start > mention.end)


def _is_smoking(mention: Mention) -> bool:
    return not _SMOKING.isdisjoint(mention.concepts[0].ancestors)
