"""What a record's display text names. Unlike a sentence, a display is about one thing, of a known kind."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from typing import Literal

from model.chart import Kind
from model.terminology.codes import most_specific
from model.terminology.concept import Concept, Mention, Route
from model.terminology.datafiles import word_list
from model.terminology.icd import medical_words
from model.terminology.lexicon import Concepts, Lexicon
from model.terminology.mentions import find_mentions
from model.terminology.relatives import relation_in

_LOINC_NAME = re.compile(r"(?P<analyte>.+?) (?:\[[^]]*\] )?(?:in|of) (?P<specimen>.+?)(?: by .*| --.*)?", re.I)
_FOR_LINES = frozenset({"drug:heparin", "drug:alteplase"})
_CLAUSE_BREAK = re.compile(r"[;,] | with | due to | secondary to | - ", re.I)
_DIALYSIS = "procedure:dialysis"
_ABOUT = re.compile(r"\b(?:for|about|against|regarding) $", re.I)
_NEXT_WORD = re.compile(r" ([a-z]{4,})(?<!ing)(?<!ed)(?<!ly)\W*$")
_LIKE = re.compile(r"[- ]like\b", re.I)
_LOCK = re.compile(r"(?<!luer[ -])\block\b", re.I)
_WEAK_HEPARIN = re.compile(r"(?<![\d,.])(?:1|2|10|100) ?(?:units?|unt|u) ?(?:/|per) ?ml", re.I)
_AN_INFUSION = re.compile(r"infusion|drip|premix|dextrose|glucose|d5w|nacl|sodium chloride|\d,?000|2,?500", re.I)
_BRACKETS = re.compile(r"\([^()]*\)|\[[^][]*\]")


def without_tag(display: str) -> str:
    """Less SNOMED's semantic tag, such as "(disorder)"."""
    name, bracket, tag = display.rpartition("(")
    return name.strip() if bracket and tag.rstrip(") ") in word_list("semantic tag") else display.strip()


def is_past(display: str) -> bool:
    return bool(_any_of("past").search(display))


def says(word_list_name: str, *displays: str) -> bool:
    return any(map(_any_of(word_list_name).search, displays))


def remission(displays: Sequence[str]) -> Literal["", "partial", "full"]:
    if not says("remission", *displays) or says("no remission", *displays):
        return ""
    return "partial" if says("partial remission", *displays) else "full"


def is_suspected(display: str) -> bool:
    return says("suspected", _any_of("diagnosis all the same").sub("same", display))


def own_part(display: str, lexicon: Lexicon) -> tuple[str, bool]:
    """Less a last clause that is about something else, and whether that clause surely leaves the rest standing.

    "Cirrhosis, screening for varices" is cirrhosis, and "Hepatitis B, counseling given" may be hepatitis B.
    """
    for found in _CLAUSE_BREAK.finditer(display):
        head, tail = display[: found.start()], display[found.end() :]
        if (is_about_something_else(tail) or is_suspected(tail)) and diagnoses(head, lexicon):
            cues = [tail[: mention.start] for mention in find_mentions(tail, lexicon)[-1:]]
            is_its_cause = found[0].endswith(" to ") and not relation_in(tail)
            if is_its_cause or any(is_about_something_else(cue) or is_suspected(cue) for cue in cues):
                return head, True
            is_more_than_a_cue = bool(_any_of("not the patient's").sub("", tail).strip())
            if is_about_something_else(display) and is_more_than_a_cue and not relation_in(tail):
                return head, False
    return display, True


def is_flush(display: str, route: str, drug: Concept) -> bool:
    """Whether it only keeps a line open."""
    if "drug:heparin" in drug.ancestors and _WEAK_HEPARIN.search(display) and not _AN_INFUSION.search(display):
        return True
    return bool(_LOCK.search(display)) or (not _FOR_LINES.isdisjoint(drug.ancestors) and says("flush", display, route))


def may_be_benign(words: str, concept: Concept, listed: Concepts) -> bool:
    """ "Tumor of the colon" is read as colon cancer for want of a nearer name. `listed` are named just so."""
    is_growth = "diagnosis:cancer" in concept.ancestors and says("growth", words) and not says("malignant", words)
    return is_growth and concept not in listed and not says("growth", concept.name)


def offers_choices(display: str) -> bool:
    """As in "stage 1 through stage 4". In ICD's titles "and" means "and/or"."""
    return bool(_any_of("choice").search(display))


def is_about_something_else(display: str) -> bool:
    """A relative's disease, a screening, counselling, immunity or a worry."""
    plain = _any_of("suspected").sub("maybe", _any_of("diagnosis all the same").sub("same", display))
    return bool(says("not the patient's", plain) or relation_in(display))


def diagnoses_of_relative(display: str, lexicon: Lexicon) -> Concepts:
    if not relation_in(display) or _any_of("denied").search(display):
        return ()
    return _of_kind(find_mentions(display, lexicon), Kind.DIAGNOSIS)


def diagnoses(display: str, lexicon: Lexicon) -> Concepts:
    if is_about_something_else(display):
        return ()
    text = _any_of("absent").split(display, maxsplit=1)[0]
    mentions = [mention for mention in find_mentions(text, lexicon) if not _LIKE.match(text, mention.end)]
    found = _of_kind(mentions, Kind.DIAGNOSIS) or _whole(text, Kind.DIAGNOSIS, lexicon)
    if (status := _any_of("drug status").search(text)) and (taken := _of_kind(mentions, Kind.DRUG)):
        return (*_of_kind((mention for mention in mentions if mention.end < status.start()), Kind.DIAGNOSIS), *taken)
    return found + procedures_in_diagnosis(display, lexicon)


def procedures_in_diagnosis(display: str, lexicon: Lexicon) -> Concepts:
    """Those that a diagnosis tells of: "s/p CABG", and the transplant in "Rejection of kidney transplant"."""
    text = _any_of("absent").split(display, maxsplit=1)[0]
    if is_about_something_else(display) or (says("not had", text) and not _tells_of_a_procedure(text)):
        return ()
    named = _of_kind(find_mentions(text, lexicon), Kind.PROCEDURE)
    return tuple(c for c in named if _tells_of_a_procedure(text) or "lasting" in c.tags or _DIALYSIS in c.ancestors)


def shows_its_procedure(display: str, lexicon: Lexicon) -> bool:
    """Whether the procedure that a diagnosis names was surely done, or is surely awaited."""
    is_all_of_it = bool(_whole(display, Kind.PROCEDURE, lexicon))
    return is_all_of_it or _tells_of_a_procedure(display) or says("trouble with a procedure", display)


def _tells_of_a_procedure(text: str) -> bool:
    return is_past(text) or any(says(name, text) for name in ("procedure status", "goes on", "awaited"))


def named_before_its_history(display: str, lexicon: Lexicon) -> Concepts:
    """The diabetes in "Diabetes with history of foot ulcer"."""
    for found in _CLAUSE_BREAK.finditer(display):
        head, tail = display[: found.start()], display[found.end() :]
        if not is_past(head) and any(is_past(tail[: mention.end]) for mention in find_mentions(tail, lexicon)):
            return diagnoses(head, lexicon)
    return ()


def only_lends_its_name(display: str, lexicon: Lexicon) -> bool:
    """Whether its one disease may only say what something else is about: "Stroke alert", "Skin exam for melanoma"."""
    mentions = [m for m in find_mentions(display, lexicon) if any(c.kind is Kind.DIAGNOSIS for c in m.concepts)]
    if not mentions:
        return False
    before, after = display[: mentions[0].start], _NEXT_WORD.match(display, mentions[-1].end)
    if _ABOUT.search(before) and not says("care of it", before):
        return True
    return after is not None and after[1] not in medical_words() and not find_mentions(after[1], lexicon)


def drugs(display: str, lexicon: Lexicon) -> Concepts:
    text = _any_of("free of").sub(" ", display)
    found = _of_kind(_less_salts(find_mentions(text, lexicon), text), Kind.DRUG)
    named = tuple(concept for concept in found if "class" not in concept.tags)
    return found if all(says("vehicle", concept.name) for concept in named) else named  # "heparin in dextrose"


def allergens(display: str, lexicon: Lexicon) -> Concepts:
    """What a diagnosis says that the patient is allergic to."""
    text = _any_of("absent").split(display, maxsplit=1)[0]
    return drugs(text, lexicon) if _any_of("allergy").search(text) else ()


def procedures(display: str, lexicon: Lexicon) -> Concepts:
    """A "Referral for colonoscopy" is a referral, and no colonoscopy."""
    text = _any_of("absent").split(display, maxsplit=1)[0]
    mentions = find_mentions(text, lexicon)
    if relation_in(display) and is_past(display):
        return ()
    if talk := _any_of("only talk").search(text):
        return _of_kind((m for m in mentions if m.start < talk.end() and talk.start() < m.end), Kind.PROCEDURE)
    therapies = (c for c in _of_kind(mentions, Kind.DRUG) if "drug:anticancer therapy" in c.ancestors)
    return (*_of_kind(mentions, Kind.PROCEDURE), *therapies)


def measurements(display: str, lexicon: Lexicon) -> Concepts:
    """The whole display must be the name: "Creatinine, urine" and "Weight for length" only contain one."""
    text = display
    if loinc := _LOINC_NAME.fullmatch(display):
        text = f"{loinc['specimen']} {loinc['analyte']}"
    plain = _any_of("measurement filler").sub(" ", text)
    # Brackets may hold a unit or an abbreviation, but also what makes it another test.
    unbracketed = _BRACKETS.sub(lambda aside: aside[0][1:-1] if _any_of("specimen").search(aside[0]) else "", plain)
    wordings = (display, text, plain, unbracketed, " ".join(reversed(unbracketed.split(","))))
    found = (_whole(wording.replace(",", " "), Kind.OBSERVATION, lexicon) for wording in wordings)
    return next(filter(None, found), ())[:1]


def route(written: str, display: str, concepts: Sequence[Concept]) -> Route:
    """The record's route decides, then its dose form, then how the drug is nearly always given."""
    for text, suffix in ((written, "route"), (written, "form"), (display, "form")):
        for way in (Route.INHALED, Route.TOPICAL, Route.SYSTEMIC):
            if _any_of(f"{way} {suffix}").search(text):
                return way
    return next((way for way in Route if concepts and all(way in c.tags for c in concepts)), Route.UNSTATED)


def _whole(text: str, kind: Kind, lexicon: Lexicon) -> Concepts:
    return tuple(concept for concept in lexicon.named(text) if concept.kind is kind)


def _of_kind(mentions: Iterable[Mention], kind: Kind) -> Concepts:
    return most_specific(concept for mention in mentions for concept in mention.concepts if concept.kind is kind)


def _less_salts(mentions: Iterable[Mention], text: str) -> Iterator[Mention]:
    """ "Losartan potassium" is no potassium supplement."""
    end = None
    for mention in mentions:
        follows = end is not None and text[end : mention.start].isspace()
        if not (follows and _any_of("salt").fullmatch(text[mention.start : mention.end])):
            yield mention
        end = mention.end


@cache
def _any_of(name: str) -> re.Pattern[str]:
    """A word list as a pattern. A phrase with ^ counts only at the start of the text, and one with $ at its end."""
    phrases = sorted(word_list(name), key=len, reverse=True)
    return re.compile("|".join(map(_pattern, phrases)), re.I)


def _pattern(phrase: str) -> str:
    words = phrase.strip("^$")
    before = "^" if phrase[0] == "^" else "(?<![a-z])" if words[0].isalpha() else ""
    after = r"\W*$" if phrase[-1] == "$" else "(?![a-z])" if words[-1].isalpha() else ""
    return before + re.escape(words) + after
