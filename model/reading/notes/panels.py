"""Infections that are named as tests or vaccines: "HIV, HBV and HCV negative", "flu and shingles shots"."""

import re
from collections.abc import Mapping, Sequence

from model.chart import Kind
from model.reading.notes.context import without
from model.reading.notes.cues import Effect
from model.terminology.concept import Concept, Mention
from model.terminology.vocabulary import Vocabulary

Effects = Mapping[Effect, str]

_FLAGS = re.IGNORECASE
_TEST = (
    r"(?:serolog(?:y|ies)|screen(?:s|ing)?|panels?|tests?|testing|studies|labs|work-?up|titers?|antibod(?:y|ies)|abs?"
    r"|antigens?|ag|pcrs?|naats?|rna|dna|ig[gm]|swabs?|cultures?|cx|toxin|assays?|status)"
)
_AS_TEST = re.compile(rf"(?:[\s/-](?:[12]|surface|core|stool|urine|urinary|rapid|total))*(?:[\s/]{_TEST}\b)+", _FLAGS)
_OF_THE_ILL = re.compile(r"labs|stud|status|culture|cx|rna|dna", _FLAGS)  # as often of one who has the infection
_TYPES = re.compile(r"(?:[\s-][AB12])?\s?(?:and|&|/|\+)\s?[B2]\b")  # "influenza A and B"
_BETWEEN = re.compile(rf"(?:{_AS_TEST.pattern})?\s?(?:/|,?\s?(?:and|&)\s|,)\s?(?:[\w-]+(?:,\s|,?\sand\s|/))?", _FLAGS)
_LINKS = r"(?:[\s:,-]|(?:is|are|was|were|all|both|also|still|came|back|returned|have|has|been|results?)\b){0,12}"
_OUTCOMES = {
    Effect.NEGATIVE_TEST: r"neg(?:ative)?|non-?reactive|not\sdetected|undetectable",
    Effect.SOUGHT: r"pending|ordered|sent|drawn|collected|obtained|in\sprocess|to\sbe\s\w+",
    Effect.VACCINE: r"vaccines?|vaccinations?|immuni[sz]ations?|shots?|boosters?|toxoids?|series"
    r"|up[\s-]to[\s-]date|utd",
    Effect.PSEUDO: r"pos(?:itive)?|reactive|detected|grew|growing|show\w+|confirm\w+|\+|elevated|high|[<>]?\d",
}
_OUTCOME = re.compile(
    rf"{_LINKS}(?:{'|'.join(f'(?P<{e}>{words})' for e, words in _OUTCOMES.items())})(?![a-z])", _FLAGS
)
_ORDER = re.compile(
    r"\b(?:(?:re)?check(?:ing)?|send(?:ing)?|sent|order(?:ed|ing)?|obtain|draw|add\son)\s(?:an?\s)?$", _FLAGS
)
_HAS = re.compile(r"\b(?:with|w/|of|h/o|hx|pmh:?|has|had|known|chronic|treated|active|acute|for)\s$", _FLAGS)
_TESTED_FOR = re.compile(rf"\b{_TEST}\sfor\s$", _FLAGS)
_PRODUCT = re.compile(
    r"[\s,(-]{1,3}(?:[\w-]+[\s,]{1,2}){0,2}?(?:seasonal|injectable|\w{0,6}-?valent|toxoids?|recombinant|conjugate"
    r"|polysaccharide|mrna|adjuvanted|inactivated|attenuated|split\svirus|preservative.free|unspecified\sformulation"
    r"|pfizer|moderna|fluzone|fluarix|flulaval|shingrix|engerix|heplisav)\b"
    r"|\s(?:#\d|\d\sdoses|dose\s#?\d|0\.5\s?ml|(?:given|administered)(?=\s(?:today|on\s\d|\d)))"
    r"|(?:\s\(\w+\))?\s?[|\t].{0,60}?(?:deltoid|\blot\b|0\.5\s?ml)",
    _FLAGS,
)
_OF_VACCINES = re.compile(
    r"\b(?:(?:vaccin|immuni[sz])(?:es|ations|ated|ed)|shots|boosters|jabs|(?:up[\s-]to[\s-]date|utd)\s(?:on|for))\b",
    _FLAGS,
)
_OF_ILLNESS = re.compile(
    r"\b(?:has|had|have|with|history|hx|h/o|pmh|known|chronic|treated|active|acute|develop\w+|diagnos\w+|got|caught"
    r"|contracted|after|despite|but|because|given\s(?:her|his|the)|since|due\sto|her|his|she|he|positive|now|recent"
    r"|declined|refused|admitted|until|during|no|not)\b",
    _FLAGS,
)
_WAS_HAD = re.compile(r"\s(?:infection|disease|carrier|positive|outbreak|flare|as\sa\schild\b(?!\.))", _FLAGS)
# These name what an infection does to the patient, and no test or vaccine goes by them.
_ILLNESS = re.compile(
    r"(?:infection|sepsis|abscess|emia|(?<!hepat)itis|pneumonia|pna|uti|uri|shock|disease)s?$", _FLAGS
)


def as_tests(
    sentence: str, mentions: Sequence[Mention], effects: Sequence[Effects], vocabulary: Vocabulary
) -> list[Effects]:
    """The effects on each mention, with what the end of a list of tests says of every infection in it."""
    changed = list(effects)
    for run in _lists(sentence, mentions):
        first, last = mentions[run[0]], mentions[run[-1]]
        end = types.end() if (types := _TYPES.match(sentence, last.end)) else last.end
        noun = _AS_TEST.match(sentence, end)
        is_vaccine = "drug:vaccine" in last.concepts[0].ancestors
        outcome = _OUTCOME.search(sentence, last.start, last.end) if is_vaccine else None
        outcome = outcome or _OUTCOME.match(sentence, noun.end() if noun else end)
        noun = None if noun and not outcome and _OF_THE_ILL.search(noun[0]) else noun
        effect = Effect(str(outcome.lastgroup)) if outcome else None
        since = max(0, first.start - 24)
        order = _ORDER.search(sentence, since, first.start)
        is_had = _HAS.search(sentence, since, first.start) and not _TESTED_FOR.search(sentence, since, first.start)
        if effect is None and Effect.PLANNED in effects[run[0]] and "drug:vaccine" in first.concepts[0].ancestors:
            for index in run:  # "due for Tdap, shingles and RSV"
                changed[index] = {**changed[index], Effect.VACCINE: effects[run[0]][Effect.PLANNED]}
        if effect is Effect.PSEUDO or not (said := outcome or order or noun):
            continue
        is_plural = said[0].endswith("s") and not said[0].endswith("series")
        has_comma = "," in sentence[first.end : last.start]
        is_shared = effect is Effect.VACCINE and (len(run) == 1 or is_plural or not (is_had or has_comma))
        for index in run if is_shared or not (is_had or effect is Effect.VACCINE) else run[-1:]:
            mention = mentions[index]
            is_illness = _ILLNESS.search(sentence, mention.start, mention.end)
            is_own = index == run[-1] and noun
            if _is_infection(mention.concepts[0]) and ((is_shared and is_plural) or is_own or not is_illness):
                others = without(effects[index], Effect.SOUGHT)
                changed[index] = {**others, effect or Effect.SOUGHT: said[0].strip(" :,-").lower()}
    for index, mention in enumerate(mentions):
        if _is_infection(mention.concepts[0]) and (product := _PRODUCT.match(sentence, mention.end)):
            changed[index] = {**changed[index], Effect.VACCINE: product[0].split()[-1].lower()}
        elif _is_infection(mention.concepts[0]) and (word := _vaccines_before(sentence, mention, vocabulary)):
            changed[index] = {**without(changed[index], Effect.SOUGHT), Effect.VACCINE: word}
    return changed


def _vaccines_before(sentence: str, mention: Mention, vocabulary: Vocabulary) -> str:
    """The word by which a sentence turns to vaccines, if nothing before this name turns it back to illness."""
    word = max(_OF_VACCINES.finditer(sentence, 0, mention.start), key=re.Match.start, default=None)
    if not word or _OF_ILLNESS.search(sentence, word.end(), mention.start):
        return ""
    written = sentence[mention.start : mention.end]
    is_had = _ILLNESS.search(written) or _WAS_HAD.match(sentence, mention.end)
    return word[0].lower() if not is_had and vaccine_for(written, mention.concepts[0], vocabulary) else ""


def vaccine_for(written: str, concept: Concept, vocabulary: Vocabulary) -> Concept | None:
    """What the name of an infection stands for in a list of vaccines. Any other name stands for itself."""
    if not _is_infection(concept):
        return concept
    return next((found for name in (written, concept.name) for found in vocabulary.named(f"{name} vaccine")), None)


def with_bare_vaccines(sentence: str, mentions: list[Mention], vocabulary: Vocabulary) -> list[Mention]:
    """In a list of vaccines, a row's first word may be a name that means nothing elsewhere: "MMR", "Pneumococcal"."""
    word = re.match(r"[A-Za-z]+", sentence)
    if not word or (mentions and mentions[0].start < word.end()):
        return mentions
    vaccines = vocabulary.named(f"{word[0]} vaccine")
    return [Mention(0, word.end(), vaccines), *mentions] if vaccines else mentions


def _lists(sentence: str, mentions: Sequence[Mention]) -> list[list[int]]:
    """The places of the infections, tests and vaccines that are listed together."""
    runs: list[list[int]] = []
    for index, mention in enumerate(mentions):
        concept = mention.concepts[0]
        if _is_infection(concept) or concept.kind is Kind.OBSERVATION or "drug:vaccine" in concept.ancestors:
            follows = runs and runs[-1][-1] == index - 1
            if follows and _BETWEEN.fullmatch(sentence, mentions[index - 1].end, mention.start):
                runs[-1].append(index)
            else:
                runs.append([index])
    return runs


def _is_infection(concept: Concept) -> bool:
    return "diagnosis:infection" in concept.ancestors or concept.id == "diagnosis:hepatitis"
