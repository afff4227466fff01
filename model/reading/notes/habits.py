"""In a social history, "Tobacco use" names a field, and only its answer says whether the patient smokes."""

import re
from collections.abc import Sequence
from dataclasses import replace

from model.terminology.concept import Concept, Mention
from model.terminology.vocabulary import Vocabulary

FAMILY_AND_SOCIAL = "family and social history"  # under which a disease is a relative's, and a habit the patient's

_HABITS = r"(?:tobacco|smoking|smokeless|vaping|e-cigarette|alcohol|etoh|(?:illicit |recreational )?drug|substance)"
_HABIT = re.compile(rf"{_HABITS}(?:/\w+)?(?: (?:use|abuse|history|status|topics))*", re.IGNORECASE)
_FIELD = re.compile(
    rf"{_HABITS}[\w ]{{0,24}}(?:[:|\t]|  )|(?:use|status|types?):|(?:never|former|denies|none|current)\b", re.IGNORECASE
)
_THEN_ANSWER = re.compile(r"(?: (?:use|history|status))?\s?(?:[:|\t]|\s\s|[-–—]\s)", re.IGNORECASE)
_DENIAL = re.compile(r"\s*(?:no|denies)\s", re.IGNORECASE)
_OTHER_SMOKE = re.compile(r"\s(?:marijuana|cannabis|weed|pot|thc|crack|meth\w*|heroin)\b(?!,|\s(?:and|or)\b)", re.I)
_HISTORY = re.compile(r"history\sof\s(.+)|(.+)\shistory", re.IGNORECASE)
_IN_PACKS = re.compile(r"\d\s?(?:ppd|packs?(?:/|\s(?:a|per)\s)day)\b", re.IGNORECASE)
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


def as_smoked(sentence: str, mention: Mention, vocabulary: Vocabulary) -> Mention | None:
    """Tobacco that is counted in packs is smoked, and "smoking marijuana" is no tobacco at all."""
    name = mention.concepts[0].name
    if name == "smoking" and _OTHER_SMOKE.match(sentence, mention.end):
        return None
    if name == "smoking status" and (history := _HISTORY.fullmatch(sentence, mention.start, mention.end)):
        habit = 1 if history[1] else 2  # the name of a coded question, but in a note the habit itself
        return Mention(*history.span(habit), vocabulary.named(history[habit]) or mention.concepts)
    if name == "tobacco use" and _IN_PACKS.search(sentence, max(0, mention.start - 12), mention.end + 12):
        return replace(mention, concepts=(vocabulary["diagnosis:smoking"],))
    return mention


def is_habit(concept: Concept) -> bool:
    return not concept.ancestors.isdisjoint({"diagnosis:health behavior", "diagnosis:substance use disorder"})
