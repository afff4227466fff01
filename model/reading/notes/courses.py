"""Whether a drug is being taken, or is only told of: "takes warfarin" against "received cisplatin"."""

import re
from collections.abc import Mapping

from model.reading.notes.cues import Effect
from model.reading.notes.finding import Course, Span

_REACH = 160  # characters between a verb and the last drug of its list
_ADVERB = r"(?:(?:\w+ly|also|then|later|first|still|now)\s)?"
_VERBS = {
    Course.GIVEN: rf"(?:was|were|had been)\s{_ADVERB}(?:on|taking|using|receiving|treated|managed|maintained|kept"
    r"|stabilized|premedicated|loaded)(?:\son)?|(?:and|initially|first|then)\streated|received|took|got|given|tried"
    r"|administered|failed|required|underwent|included|followed\sby|(?:respond|progress|improv"
    r"|relaps)ed(?:\s(?:on|to))?"
    r"|(?:last|final|single|one)\s(?:dose|cycle|infusion|injection)",
    Course.STARTED: r"(?:(?:re)?started|begun|commenced|initiated|placed|put|discharged)(?:\shome)?(?:\son)?|began"
    r"|added|prescribed|resumed|(?:switched|changed|transitioned)\sto",
    Course.ONGOING: rf"(?:is|are|has\sbeen)\s{_ADVERB}(?:being\s)?(?:treated|managed|maintained|controlled|given)"
    r"|takes|taking|uses|using|receives|receiving|undergoing|continue[sd]?|current(?:ly)?|active|ongoing"
    r"|on(?!\s(?:\d|(?:the|admission|arrival|day|exam)\b))",
}
_BEFORE = re.compile(rf"\b(?:{'|'.join(f'(?P<{course}>{verbs})' for course, verbs in _VERBS.items())})\b", re.I)
_AFTER = re.compile(
    rf"[^;]{{0,60}}?\b(?:was|were|has\sbeen|have\sbeen)\s{_ADVERB}(?:(?P<given>given|administered|infused|tried|used)"
    r"|(?P<started>(?:re)?started|begun|initiated|added|prescribed)|(?P<ongoing>continued))\b",
    re.IGNORECASE,
)
_LAST_DOSE = re.compile(r"[^;]{0,30}?\b(?:last|final)\s(?:dose|cycle|infusion|injection|given|taken)", re.IGNORECASE)
_SCHEDULE = re.compile(r"[^,;]{0,30}?\b(?:daily|nightly|[bt]id|qd|qhs|(?:a|per|each|every)\s(?:day|morning))\b", re.I)


def course_beside(sentence: str, name: Span, effects: Mapping[Effect, str]) -> Course:
    """By the nearest verb before the name, else a passive after it, else a medication list or a daily dose."""
    start = max(sentence.rfind(";", 0, name.start) + 1, name.start - _REACH)
    verbs = [Course(str(verb.lastgroup)) for verb in _BEFORE.finditer(sentence, start, name.start)]
    if verbs:
        return verbs[-1]
    if passive := _AFTER.match(sentence, name.end):
        return Course(str(passive.lastgroup))
    if _LAST_DOSE.match(sentence, name.end):
        return Course.GIVEN
    is_listed = "med" in effects.get(Effect.MEDICATION, "")
    is_daily = Effect.HISTORICAL not in effects and _SCHEDULE.match(sentence, name.end)
    return Course.ONGOING if is_listed or is_daily else Course.UNSTATED
