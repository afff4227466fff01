"""Words that introduce a list of things that the patient need not have: risks, options, or limits to call for.

A lead-in is told by its noun and the colon or "including" that follows, however many words stand between.
"""

import re
from collections.abc import Iterator

from model.reading.notes.cues import Cue, Direction, Effect, Reach

_HARMS = r"(?:side[\s-]effects?|adverse\s(?:effects?|events?|reactions?)|complications?|toxicit(?:y|ies)|ir-?aes?|aes)"
_TOLD = r"(?:discuss|review|explain|counsel|inform|advis|warn|educat|outlin|describ|disclos)"
_NOUNS = {
    Effect.HYPOTHETICAL: (
        r"(?<!high.)(?<!low.)(?<!cardiac.)(?<!cardiovascular.)(?<!fall.)(?<!stroke.)(?<!comorbid.)risks(?!\sfactor)",
        rf"(?:possible|potential|common|rare|expected|anticipated|likely|frequent)\b[^:;.]{{0,30}}?\b{_HARMS}",
        rf"{_TOLD}\w*\b[^:;.]{{0,40}}?\b(?:{_HARMS}|risk(?!\sfactor))",
        rf"(?:{_HARMS}|risk(?!\sfactor))(?=[^:;.]{{0,60}}?\b(?:{_TOLD}ed|may|can|could|includes?)\b)",
        r"(?:warning|danger|alarm)\s(?:signs|symptoms)|red\sflags\s(?:reviewed|discussed)|return\sprecautions",
        r"(?:^|(?<=please\s))(?:call|notify|page|alert|contact|tell)\s(?:\w+\s){0,2}?(?:md|doctor|physician|provider"
        r"|nurse|rn|office|clinic|team|us|911|ho|officer|resident|surgeon|if|for|when|orders)",
        r"(?:call|hold|notif\w+|transfusion|treatment|alarm|dosing)\s(?:parameters?|thresholds?|triggers?|criteria)",
        r"^(?:seek|get)\s(?:\w+\s){0,2}?(?:help|care|attention)|^do\snot\s(?:take|use)",
        r"r/b/a|go\swrong|to\s(?:watch|monitor|look)(?:\s(?:out\s)?for)?(?=:)",
        r"^(?:go|come\sback|return)\s(?:to\s(?:the\s)?(?:ed|er|emergency|hospital)|right|if|with)",
        r"critical\svalues(?=:.{1,30}[<>])|treatment\sconditions|criteria\sfor(?=[^:]{1,40}:.{1,30}[<>≥≤])",
        r"^avoid|to\savoid(?=:)|(?:drug|medication)\sinteractions",
        r"^(?:signs|symptoms)(?:\sand\ssymptoms)?\sof(?=[^:;]{1,40}(?::$|\binclude\b))",
        r"(?:inclusion|exclusion|eligibility)\scriteria(?!\s(?:met|present))|^(?:key\s)?exclusions",
        r"(?:assay|panel|test)\s(?:detects|covers|targets|screens\sfor)|(?:genes|targets"
        r"|organisms)\s(?:tested|assayed)",
    ),
    Effect.DOUBTED: (
        r"(?<!no\s)contraindications",
        r"(?:reason\sfor\s(?:the\s)?(?:exam(?:ination)?|study|scan|test|order)|clinical\s(?:question|concern))(?=:)",
    ),
    Effect.ENDED: (r"(?:previously|already)\s(?:tried|used|taken)(?=:)|tried(?:\sand\sfailed|\sin\sthe\spast)?(?=:)",),
    Effect.CONSIDERED: (
        r"options?|menu|alternatives?|choices|possibilities|(?:possible|potential|future)\s(?:regimens?"
        r"|therap\w+|treatments?)",
    ),
    Effect.SOUGHT: (
        r"teaching|counsell?ed|educated|leaflet|handout|brochure|topics"
        r"|(?:therapeutic|reference)\s(?:range|interval)s?",
    ),
    Effect.VACCINE: (r"(?:immuni[sz]|vaccin)(?:ations|ated|ed|es)",),
}
_LEAD_IN = re.compile(
    r"\b(?:" + "|".join(f"(?P<{effect}>{'|'.join(nouns)})" for effect, nouns in _NOUNS.items()) + r")\b"
    r"(?:\s(?:are(?=\s(?!\w+ed\b|up\b|not\b))|[-–—]\s)|(?:\sof\s[\w\s]{1,30})?\s\((?=[^()]*,)"
    r"|[^:;]{0,120}?(?::|\b(?:includ(?:e[sd]?|ing)|such\sas|e\.g\.|namely|as\sfollows)(?!\w):?))",
    re.IGNORECASE,
)
_ANY_LIST = re.compile(r"[:(]|\s[-–—]\s|\sare\s|includ|such as|e\.g|namely|follows", re.IGNORECASE)
# "Reviewed her side effects, including rash" lists what did happen.
_HAPPENED = re.compile(
    r"\b(?:experienc\w+|developed|suffered|reports?|reported|so\sfar|(?<!up\s)to\sdate|chosen?|selected"
    r"|failed|tried|exhausted"
    rf"|started|received|(?:her|his)\s(?:\w+\s)?{_HARMS}|grade)\b",
    re.IGNORECASE,
)


def find_lead_ins(sentence: str) -> Iterator[tuple[Cue, int]]:
    """Each with the offset at which its list begins. The disease in "signs of infection include" is part of it."""
    for match in _LEAD_IN.finditer(sentence) if _ANY_LIST.search(sentence) else ():
        effect = next(effect for effect in _NOUNS if match[effect])
        if effect is Effect.ENDED or not _HAPPENED.search(
            sentence, max(0, match.start() - 20), match.end() + len(" grade")
        ):
            words = " ".join(match[effect].lower().split())
            start = match.end(effect) if words.endswith((" of", "criteria for")) else match.end()
            yield Cue(words, effect, Direction.FORWARD, Reach.SENTENCE), start
