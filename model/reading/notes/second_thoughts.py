"""A writer who takes back a diagnosis, or will not stand behind a denial."""

import re
from collections.abc import Mapping

from model.reading.notes.context import without
from model.reading.notes.cues import Effect
from model.reading.notes.finding import Span

RETRACTED = "never the right diagnosis"

_FLAGS = re.IGNORECASE
_REACH = 90  # characters
_AS = r"\s(?:having\s)?(?:an?\s)?$"
_MISTAKEN_FOR = re.compile(
    r"\b(?:mis-?(?:diagnos|labell?|classifi|cod|identifi)ed\s(?:as|with)|mis(?:taken|took\s\w+)\sfor|misdiagnosis\sof"
    r"|(?:wrongly|incorrectly|erroneously|mistakenly|falsely)\s\w+(?:\s(?:as|with|for|to\s(?:be|have)))?"
    rf"|(?:wrong|incorrect|erroneous|mistaken)\s(?:diagnosis|label)\sof|(?:retract|withdraw)\w*\sthe\sdiagnosis\sof){_AS}",
    _FLAGS,
)
_FIRST_THOUGHT = re.compile(
    r"\b(?:(?:initially|originally|previously|long|at\sfirst)\s(?:thought|believed|felt|assumed|labell?ed|called)"
    rf"(?:\s(?:to\s(?:be|have)|as))?|what\s\w+\s(?:been\s)?(?:called|labell?ed|(?:took|taken)\sfor|thought\s(?:was|to\sbe))){_AS}",
    _FLAGS,
)
_THEN_OTHERWISE = re.compile(
    r"(?!.*\b(?:confirm|right|correct))[^.]{0,80}?\b(?:but|however|now|actually|in\sfact|turn(?:ed|s)\sout|proved)\b",
    _FLAGS,
)
_WAS_WRONG = re.compile(
    r"(?:\s(?:diagnosis|label|entry))?(?:\s(?:on|in)\s(?:the|her|his)\s(?:problem\slist|chart|record))?"
    r"(?:\s?[:(-]\s?|\s(?:was|is|has\sbeen)\s)(?:\w+ly\s)?(?:wrong|incorrect|erroneous|an?\s(?:misdiagnosis|mistake|error)"
    r"|(?:\w+ed\s)?in\serror|retracted|withdrawn|overturned|(?P<removed>removed\sfrom\s(?:the|her|his)\sproblem\slist))\b",
    _FLAGS,
)
_HEDGE = re.compile(
    r"\b(?:(?:cannot|\w+n['’]t|not|unable\sto|(?:hard|difficult|early|soon|impossible)\sto)\s(?:\w+ly\s|yet\s|be\s)?"
    r"(?:say|tell|state|conclude|promise|assume|prove|claim|guarantee|mean|sure|certain|confident|convinced)\b"
    r"(?:(?!\b(?:but|and)\b)[^,;:])*?|(?:probably|likely|hopefully|presumably|perhaps|maybe)\s(?:\w+\s)?)"
    r"\b(?:no|not|\w+n['’]t|free\sof)\b[^,;:]{0,40}$",
    _FLAGS,
)
_NOT_PLAINLY = re.compile(r"\b(?:definite|definitive|obvious|convincing|clear|gross)\s(?:\w+\s){0,2}$", _FLAGS)
_POOR_VIEW = re.compile(r"\b(?:limited|suboptimal|non-?diagnostic|degraded|poor\s(?:windows|quality|views))\b", _FLAGS)


def on_second_thought(sentence: str, name: Span, effects: Mapping[Effect, str]) -> Mapping[Effect, str]:
    """The effects on a diagnosis. One that is taken back is denied, and a denial that is hedged is a doubt."""
    start = max(0, name.start - _REACH)
    if Effect.NEGATED in effects:
        is_hedged = _HEDGE.search(sentence, start, name.start) or (
            _NOT_PLAINLY.search(sentence, start, name.start) and _POOR_VIEW.search(sentence)
        )
        return {**without(effects, Effect.NEGATED), Effect.DOUBTED: effects[Effect.NEGATED]} if is_hedged else effects
    wrong = _WAS_WRONG.match(sentence, name.end)
    if wrong and wrong["removed"]:  # as wrong, or as over
        return {**effects, Effect.ENDED: wrong["removed"].lower()}
    is_revised = _FIRST_THOUGHT.search(sentence, start, name.start) and _THEN_OTHERWISE.match(sentence, name.end)
    if wrong or is_revised or _MISTAKEN_FOR.search(sentence, start, name.start):
        return {**effects, Effect.NEGATED: RETRACTED}
    return effects
