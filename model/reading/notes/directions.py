"""Which way a cue points: "stopped warfarin" forward, "warfarin was stopped" back, and "wife reports" nowhere."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from model.reading.notes.cues import Direction, Effect, Hit
from model.reading.notes.tokens import word_set

BE = word_set("is are was were be been being remains remain came back returned")
_POSSESSIVES = word_set("his her their my patient the maternal paternal older younger")
_HOW_MANY = word_set("a an one two three four 1 2 3 4 both several multiple")
_PREPOSITIONS = word_set("in on at by for with after due because since as per to")
_NO_NOUN = _PREPOSITIONS | word_set("a an the and or but has had have of showed tested")
NO_OBJECT = _PREPOSITIONS | word_set("and or but last now here today yesterday recently given about over")
_BEFELL = word_set("took killed claimed struck affected affects")
_COMPANION_AFTER = word_set("with by per to from old like unlike")


@dataclass(frozen=True, slots=True)
class Cued:
    """A sentence's words, which of them are in names, and the effects of the cues that begin at each."""

    words: Sequence[str]
    named: Container[int]
    effects_at: Sequence[set[Effect]]

    def word(self, index: int) -> str:
        return self.words[index] if 0 <= index < len(self.words) else ""


def direction_of(hit: Hit, sentence: Cued) -> Direction | None:
    previous, following = sentence.word(hit.first - 1), sentence.word(hit.after)
    if hit.cue.effect is Effect.RELATIVE:
        return _of_relative(hit, sentence)
    if hit.cue.effect is Effect.DOUBTED and following in ("his", "her"):
        return None  # "worried about his dementia" takes the dementia for granted
    if previous == "(" and following == ")":
        return Direction.BACKWARD
    if hit.cue.direction is Direction.VERB:
        has_object = following.isalpha() and following not in NO_OBJECT
        # "Completed 6 cycles of" counts its object. "Quit 2 years ago" and "stopped 3/2021" give a date.
        counted = following.isdigit() and len(following) < 4 and sentence.word(hit.after + 1) != "/"
        counted = counted and previous not in BE and not sentence.word(hit.after + 1).isdigit()
        if counted and "ago" not in sentence.words[hit.after : hit.after + 4]:
            return Direction.FORWARD
        # The subject of "was offered surgery" and "was not given warfarin" is the patient.
        of_patient = hit.cue.effect in (Effect.CONSIDERED, Effect.DOUBTED) or hit.cue.words.startswith("not ")
        passive = previous in BE and not of_patient
        if following[:1].isdigit() and hit.first == 0:  # "Stopped 3/2021: warfarin"
            return Direction.FORWARD
        return Direction.FORWARD if (has_object and not passive) or following == ":" else Direction.BACKWARD
    if hit.cue.direction is Direction.ADJECTIVE:
        after_noun = (previous.isalnum() and previous not in _NO_NOUN) or previous == ")"
        return Direction.BACKWARD if after_noun or not following.isalnum() else Direction.FORWARD
    return hit.cue.direction


def _of_relative(hit: Hit, sentence: Cued) -> Direction | None:
    """None for one who only reports or comes along: "wife says", "brought in by her mother with fever"."""
    index = hit.first - 1
    while sentence.word(index) in _POSSESSIVES:
        index -= 1
    previous, following = sentence.word(index), sentence.word(hit.after)
    if previous in _BEFELL and index < hit.first - 1 and index - 1 in sentence.named:
        return Direction.BACKWARD  # "melanoma killed her sister"
    if previous == "on" and following == "side":
        return Direction.BACKWARD
    if previous in _HOW_MANY and sentence.word(index - 1) == "in":
        previous = "in"
    is_tag = previous in ("(", "-", ":") or (previous == "," and index - 1 in sentence.named and following != ",")
    if previous == "in" or (is_tag and following in (")", ",", ".", ";", "")):
        return Direction.BOTH if previous == "in" and following in ("with", "who") else Direction.BACKWARD
    if any(Effect.INFORMANT in effects for effects in sentence.effects_at[hit.after : hit.after + 3]):
        return None
    who = hit.after + (following == ",")
    if sentence.word(who) == "who" and sentence.word(who + 1) not in BE and previous != "old":
        return Direction.FORWARD
    earlier = sentence.words[max(0, index - 4) : index]
    is_patient = following == "of" and sentence.word(hit.after + 1) not in _POSSESSIVES | {"hers"}  # "mother of two"
    if previous == "old" and not _POSSESSIVES.isdisjoint(earlier):  # "her 70-year-old father"
        previous = sentence.word(index - 5)
    if is_patient or (previous in _COMPANION_AFTER and "family" not in earlier):
        return None
    in_company = previous == "and" and not _COMPANION_AFTER.isdisjoint(earlier)  # "lives with his wife and son"
    is_aside = following in ("and", ",", "in", "for") and (index >= 0 or sentence.word(who) == "who")
    return None if in_company or is_aside else Direction.FORWARD
