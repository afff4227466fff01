"""The words around a regimen: whether it was given, its line and setting, and why it ended."""

import re

from model.reading.tumours.history import Ending, Intent

COUNTS = {
    word: n for n, word in enumerate(["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"])
}
ORDINALS = {
    word: n for n, word in enumerate(["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth"], 1)
}
NUMBERED = re.compile(
    rf"\b(?:(?P<word>{'|'.join(ORDINALS)}|front)[\s-]?line|(?P<digit>[1-9])"
    r"(?:(?:st|nd|rd|th)[\s-]?line|(?-i:L)\b(?!\s?(?:nc|o2|/|of\b|ns\b|nasal|via|oxy|bolus|fluid)))"
    r"|(?:line|lot|(?-i:L)(?=\d:))\s?#?(?P<after>[1-9])\b(?![/.]\d))",
    re.IGNORECASE,
)
EARLY = re.compile(
    r"\b(?:(?:neo)?[\s-]?adj(?:uvant(?:ly)?)?|peri-?op\w*|pre-?op\w*|post-?op\w*|definitive|curative|chemo-?"
    r"(?:radi\w+|x?rt))\b",
    re.IGNORECASE,
)
ADVANCED = re.compile(
    r"\b(?:palliative|salvage|(?:for|in) (?:(?:the|her|his) )?(?:metastatic|advanced|recurren\w+|relapse\w*|stage iv)"
    r"|relapse:)",
    re.IGNORECASE,
)
CONTINUES = re.compile(
    r"\b(?:maint(?:enance)?|consolidation|conditioning|bridging|lymphodepl\w+|a?sct|transplant)\b", re.IGNORECASE
)
GIVEN = re.compile(
    r"\b(?:s/p|status post|receiv\w+|treated|started|began|begun|initiated|commenced|complet\w+|underwent|had|got"
    r"|given|on|continu\w+"
    r"|tolerat\w+|tak(?:es|ing)|then|followed by|switch\w*|chang\w+|transition\w*|after|prior|previous\w*|last|since"
    r"|stopped|discontinued"
    r"|held|failed|despite|refractory|resistan\w+|progress\w+|cycles?|c\d+(?:d\d+)?|maintenance|(?:neo)?adjuvant"
    r"|induction)\b"
    r"|(?<![a-w])x\s?\d|->|→",
    re.IGNORECASE,
)
GIVEN_CLASS = re.compile(
    r"\b(?:s/p|received|receiving|treated with|completed|started|underwent|prior|previous|"
    r"(?:is|currently|presently) on|cycles of)\s(?:\S+\s){0,2}$",
    re.IGNORECASE,
)
OPTION = re.compile(
    r"\b(?:options?|consider\w*|discuss\w*|recommend\w*|candidate|could|would|may(?! \d)|might|plan(?:s|ned|ning)?"
    r"(?! name)|will|eligible|refer\w*"
    r"|if|pending|offer\w*|prefer\w*|declin\w+|refus\w+|propos\w+|alternativ\w+|next(?![\s-]gen)|consent\w*"
    r"|anticipat\w+|schedul\w+|to (?:start|begin|receive)"
    r"|standard of care|appropriate|indicated|reasonable|typically|usually|guidelines?|nccn|suggest(?:s|ed)?|advis\w+"
    r"|rationale|start|begin|initiate|switch to|proceed|favor|reserve|risks?|benefits?|await\w*|authori[sz]ation"
    r"|such as|e\.g)\b",
    re.IGNORECASE,
)
DONE = re.compile(
    r"\b(?:s/p|received|started|completed|progress(?:ed|ion|ing) (?:on|after|through)|after|continu\w+|currently|"
    r"(?:is|was|been|while|remains?) on|treated with|underwent|of (?:\w+ )?planned \w+|planned \w+ cycles|next "
    r"(?:cycle|dose)|(?:due|secondary) to|tolerat\w+|hold|stop\w*|discontinu\w+|resume|reduce"
    r"|prior|previous\w*)\b",
    re.IGNORECASE,
)
DONE_NEXT = re.compile(
    r"\s(?:was|were|has been) (?:given|started|completed|stopped|discontinued)|\s"
    r"(?:in|from|since) (?:\w+ )?\d",
    re.IGNORECASE,
)
OPTION_NEXT = re.compile(
    r"[^,;.]{0,12}\b(?:vs|versus|or (?:a )?(?:clinical )?trial)\b|[^,;.]{0,30}\b"
    r"(?:(?:is|was|were|are|being) (?:\w+ )?(?:an? )?"
    r"(?:option|discussed|recommended|planned|considered|offered|declined|deferred)|to (?:start|begin)|planned"
    r"|next week|at progression|if\b|would|will (?:start|begin))",
    re.IGNORECASE,
)
ONGOING = re.compile(
    r"\b(?:continu(?:e|es|ing)|currently|ongoing|remains on|now on|is on|tolerating|present|"
    r"(?:c\d+d\d+|cycle \d+).{0,40}today)\b",
    re.IGNORECASE,
)
PROGRESSED = (
    r"progress(?:ed|ion|ing|ive disease)|(?-i:PD|POD)(?!-?L?[12]\b| L1)|refractory|resistan(?:ce|t)|failed"
    r"|failure|relapsed?|recurred"
)
_PROGRESSED_ON = re.compile(
    rf"\b(?:{PROGRESSED})\b(?:(?:\s[^\s,;]+){{0,5}}?\s(?:on|after|through|despite|to|following|during|of|with"
    rf"(?= \w+ line)))?(?:\s(?:[\w/-]+)){{0,4}}?\s$",
    re.IGNORECASE,
)
PROGRESSED_NEXT = re.compile(rf"\b(?:{PROGRESSED})\b(?![\s-]free)", re.IGNORECASE)
_NOT_SO = re.compile(
    r"\b(?:no|not|without|until|at|upon|if|for(?<!ed for))\s(?:(?:evidence|signs?|of|disease|radiographic|clinical"
    r"|further)\s){0,4}$",
    re.IGNORECASE,
)
_TOXIC = re.compile(
    r"intoleran\w+|not tolerate\w*|poorly tolerated|toxicit\w+|adverse|"
    r"(?:stopped|discontinued|d/c'?d?)\b[^,;]{0,25}\b(?:for|due to|because of|2/2|secondary to)\s"
    r"(?!.{0,20}(?:progress|PD))",
    re.IGNORECASE,
)
STOPPED = re.compile(r"\b(?:stopped|discontinued|d/c'?d|off|ended|last|until|through)\b", re.IGNORECASE)
_COMPLETED = re.compile(r"\b(?:completed?|finished|s/p|status post)\b|(?<![a-w])x\s?\d", re.IGNORECASE)
NEXT_REGIMEN = re.compile(
    r";|\b(?:then|followed by|switch\w*|chang\w+|transition\w*|now|subsequently|started|began|currently)\b",
    re.IGNORECASE,
)


def number_in(words: str) -> int | None:
    found = [*NUMBERED.finditer(words)]
    if not found:
        return None
    word = (found[-1]["word"] or "").lower()
    return ORDINALS.get(word, 1) if word else int(found[-1]["digit"] or found[-1]["after"])


def intent_in(words: str) -> Intent:
    is_early, is_advanced = EARLY.search(words), ADVANCED.search(words)
    return Intent.UNSTATED if bool(is_early) == bool(is_advanced) else Intent.EARLY if is_early else Intent.ADVANCED


def ending_of(before: str, after: str) -> Ending | None:
    """From the words before and after a regimen's drugs."""
    if _progressed_before(before) or _progressed_after(before, after):
        return Ending.PROGRESSION
    around = f"{before[-30:]} {after[:70]}"
    toxic = _TOXIC.search(around)
    is_toxic = toxic and not re.search(r"\b(?:no|without|minimal|monitor\w*)\b", around[: toxic.start()], re.IGNORECASE)
    if toxic and is_toxic and ("tolera" in toxic[0].lower() or STOPPED.search(around)):
        return Ending.TOXICITY
    if re.search(r"\b(?:stopped|discontinued|d/c'?d)\b", f"{before[-20:]} {after[:30]}", re.IGNORECASE):
        return Ending.STOPPED
    is_complete = _COMPLETED.search(f"{before[-35:]} {after[:14]}") and not re.search(
        r"cycle \d", before, re.IGNORECASE
    )
    return Ending.COMPLETED if is_complete and not ONGOING.search(around) else None


def _progressed_before(before: str) -> bool:
    """ "Progressed on X", but not "progressed and was started on X"."""
    said = _PROGRESSED_ON.search(before)
    if not said or _NOT_SO.search(before[: said.start()]):
        return False
    is_linked = re.search(r"\b(?:on|after|through|despite|to|following|during|of)\s|^fail", said[0], re.IGNORECASE)
    is_next = re.search(
        r"\b(?:start|switch|chang|began|now|then|treated|receiv(?!ing))|\bon \d+/", said[0], re.IGNORECASE
    )
    return bool(is_linked and not is_next)


def _progressed_after(before: str, after: str) -> bool:
    """ "X, PD in May" and "X was stopped for progression", but not "X for progression"."""
    said = PROGRESSED_NEXT.search(after[:110])
    if not said or _NOT_SO.search(lead := after[: said.start()]):
        return False
    return not re.search(r"\b(?:for|after|following|given)\s(?:\w+\s){0,2}$", lead) or bool(
        STOPPED.search(before[-20:] + lead)
    )
