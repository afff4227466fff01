"""A cancer criterion's sentence as a string of symbols, for `tumour_sentences` to read.

X an extent or a stage    M a biomarker     C a cancer          D "disease"        U "untreated"
T a drug or a class       H "therapy"       Q a count           L "lines"          R "prior", "received"
P "progressed"            O "on", "after"   I "intolerant"      K "refractory"     F "for", "in"
V "naive"                 S a transplant    ! "must"
N "no", "without"         W "allowed"       E "including"       | "or"   & "and"   + "with"   , ( )
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from model.chart import Kind
from model.drafters.grammar.tumour_terms import marker_terms, stage_terms
from model.plan.tree import Has, Not, Rule, all_of
from model.plan.tumour_leaves import Extent
from model.reading.tumours.drugs import ANTICANCER, SHARED
from model.reading.tumours.history import State
from model.reading.tumours.sites import CANCER, METASTASIS, cancers_in, is_primary
from model.reading.tumours.treatment_cues import COUNTS, ORDINALS
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary

_COUNT = rf"(?:\d|{'|'.join(COUNTS)})(?: \(\d\))?"
_HOW = (
    r"(?:histo|cyto|patho|histopatho|radio)(?:logi|graphi)(?:c|cal|cally)|histology|cytology|pathology|biopsy"
    r"|clinically|centrally"
)
_METHOD = (
    rf"{_HOW}|the|an?|or|and|and/or|local(?:ly)?|central|most|recent|tumou?r|tissue|blood|plasma|hematology"
    r"|laboratory|lab|test(?:ing)?|assay"
    r"|results?|imaging|ct|mri|scans?|ngs|pcr|ihc|f?ish|next[\s-]generation|sequencing|immunohistochemistry|ctdna"
    r"|clia|cap|certified"
    r"|validated|fda|approved|current|asco|guidelines?|criteria|review|assessment|investigators?|standard|core|needle"
    r"|sample|specimen"
    r"|response|recist ?v?[\d.]*|physical|exam\w*|ajcc|uicc|figo|iaslc|imwg|who|tnm|staging|system|manual"
    r"|classification|edition|version"
    r"|v?\d[\d.]*(?:th)?|by|of|in|on"
    r"|evaluation|solid tumou?rs|american joint committee on cancer|using"
)
_WORDS = {
    " ": r"(?:as )?(?:(?:confirmed|determined|assessed|documented|defined|detected|identified|proven) )?"
    r"(?:by|per|according to|based on|using)"
    rf"(?:[\s/,.()-]+(?:{_METHOD})\b)+"
    rf"|(?:{_HOW})(?:[\s/,-]+(?:(?:and/)?or\s|and\s)?(?:{_HOW}))*(?:[\s-]"
    r"(?:confirm\w+|prove[nd]|document\w+|verified|diagnos\w+|demonstration|proof))?"
    r"|(?:prior to|before|at(?: the time of)?) (?:the )?(?:study (?:entry|enrol+ment)|enrol+ment|randomi[sz]ation"
    r"|registration|screening|baseline|\S+-TKI treatment)"
    r"|at (?:the )?(?:time of )?(?:initial )?diagnosis|amenable to targeted therap\w+|(?:ajcc|recist)"
    r"(?: v?[\d.]+(?:th)?)?(?: edition)?"
    r"|(?:patients?|subjects?|participants?|individuals|those)(?: (?:with|who))?|to(?= (?:have|be))"
    r"|ha(?:ve|s|ving)|be(?:en)?|is|are"
    r"|in (?:any|either(?: the)? [\w-]+ or [\w-]+)(?: disease)? setting"
    r"|any [TN]|with or without \w+|required|considered|(?:suspected )?deleterious|pathogenic|(?<=% )of "
    r"(?:the )?tumou?r cells"
    r"|different|(?:bi|uni)-?dimensional(?:ly)?|meets the definition of"
    r"|resulting in|(?:see )?(?:appendix|section) [\w.]+|i\.e\.,?|demonstration|an?|the|any|their|of|that|which|who"
    r"|whose|either|both|documented"
    r"|documentation|confirmed|proven|known|evidence|presence|diagnosis|diagnosed"
    r"|invasive|primary|systemic|standard(?:[\s-]of[\s-]care)?|anti-?(?:cancer|tumou?r|neoplastic)|based|containing"
    r"|distant|objective|most recent|last"
    r"|sensiti[sz]ing|activating|actionable|targetable|clinical(?= stage| [cT])|pathologic(?:al)?(?= stage| [pT])"
    r"|stage(?= [cpy]*T\d)",
    "Q": r"(?:(?:no|not) more than|at most|up to|(?:a )?maximum(?: of)?|at least|(?:a )?minimum(?: of)?|"
    rf"(?:more|greater|less|fewer) than|only|exactly|[<>]=?|=[<>]|[≤≥])\s?{_COUNT}"
    rf"(?:,? (?:but|and) (?:no|not) more than {_COUNT})?|{_COUNT}(?:\s?(?:-|to|or)\s?{_COUNT}| or "
    r"(?:more|fewer|less))?",
    "U": r"(?:previously )?untreated|(?:systemic )?(?:treatment|therapy)[\s-]naive|not previously treated"
    r"|study treatment (?:must|will) be (?:the )?first[\s-]line (?:therapy|treatment)",
    "V": r"naive",
    "!": r"must|should|(?:are|is) required(?= to)|needs?(?= to)",
    "L": rf"(?:(?:{'|'.join(ORDINALS)}|front)[\s-])?lines?|regimens?",
    "H": r"therap(?:y|ies)|treatments?|agents?|drugs?",
    "R": r"past|prior|previous(?:ly)?|receiv(?:ed|ing)|receipt|had|undergone|(?:pre)?treated(?: with)?",
    "P": r"(?:disease |tumou?r )?progression(?: of disease)?|progressed|fail(?:ed|ure)"
    r"|(?:progressive disease|progressing|(?:clinical )?relapsed?|recurred|recurrence)"
    r"(?=(?: or (?:clinical )?relapsed?)?(?: \([^()]*\))? (?:on|after|following|during|despite|while))",
    "K": r"(?:refractory|resistant|not responsive|unresponsive|(?:acquired )?resistance)(?: to)|"
    r"(?:acquired )?resistance",
    "O": r"(?:while )?on|after|following|during|despite|while",
    "I": r"intoleran(?:t|ce)(?: to| of)?",
    "F": r"for(?: (?:the )?treatment of)?|in",
    "D": r"diseases?|tumou?rs?(?! burden)|setting|malignancy|lesions?|cancer",
    "N": r"no|not|never|without|absence|non",
    "W": r"allowed|permitted",
    "E": r"including|(?:which|that) (?:must )?(?:have )?included?|one of which",
    "|": r"and\s?/\s?or|or|/",
    "&": r"and|plus",
    "+": r"with|harbou?r(?:s|ing)?|carrying",
    ",": ",",
    "(": r"[(\[]",
    ")": r"[)\]]",
}
_STATES = {
    State.METASTATIC: r"metastatic|metastas[ie]s",
    State.LOCALLY_ADVANCED: r"(?:locally|loco-?regionally)[\s-]advanced",
    State.NO_EVIDENT: r"no evidence of disease(?! progression)",
    State.ADVANCED: r"advanced|extensive[\s-]stage|incurable|not (?:amenable to|suitable for|curable (?:by|with)) "
    r"(?:\w+ )??"
    r"(?:curative|radical|surgery or)(?: \w+){0,2}? ?(?:therapy|treatment|surgery|radiation|radiotherapy)",
    State.UNRESECTABLE: r"(?:surgically )?(?:un|non-?|ir)resectable|inoperable|not amenable to (?:curative )?"
    r"(?:surgery|(?:surgical )?resection)",
    State.PLATINUM_RESISTANT: r"platinum[\s-]resistant(?:(?: or |/)(?:platinum-)?refractory)?",
    State.PLATINUM_SENSITIVE: r"platinum[\s-]sensitive",
    State.RESECTABLE: r"(?:surgically )?(?:resectable|operable)",
    State.MEASURABLE: r"(?:(?:at least|≥) ?(?:one|1) (?:(?:site|lesion) (?:of|that meets the definition of) "
    r"|radio\w+ |(?:bi|uni)-?dimensionally )?)?measurable(?: target)?",
    State.EVALUABLE: r"evaluable|assessable|(?<=or )non-?\s?measurable",
    State.RECURRENT: r"(?:locally |locoregionally )?recurrent|relapsed",
    State.PROGRESSIVE: r"progressive|refractory|(?<=or )persistent|persistent(?= or)",
}
_PATTERNS = [
    (symbol, rule, re.compile(rf"(?:{pattern})(?:(?<!\w)|(?!\w))", re.IGNORECASE))
    for symbol, rule, pattern in [
        *((symbol, None, pattern) for symbol, pattern in _WORDS.items()),
        *(("X", Extent(state), pattern) for state, pattern in _STATES.items()),
    ]
]
_EXAMPLES = re.compile(r"\((?:e\.?g\.?,? )?([\w-]+)(?:, [\w-]+)+(?:,? (?:or|and) [\w-]+)?\.?\)")
_NOT_SPACE = re.compile(r"[^\s-]")
_SAYS_STATE = re.compile(
    r"metastatic|advanced|recurrent|relapsed|refractory|(?:limited|extensive)[\s-]stage", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Word:
    symbol: str
    start: int
    end: int
    text: str
    rule: Rule | None = None
    concept: Concept | None = None


def words_of(text: str, vocabulary: Vocabulary) -> list[Word] | None:
    """None if any word is not known."""
    known: dict[int, list[Word]] = {}
    for word in _named(text, vocabulary):
        known.setdefault(word.start, []).append(word)
    words: list[Word] = []
    at = 0
    while following := _NOT_SPACE.search(text, at):
        at = following.start()
        if (examples := _EXAMPLES.match(text, at)) and _are_kinds(known.get(examples.start(1), ()), words[-2:]):
            at = examples.end()
            continue
        matches = ((symbol, rule, pattern.match(text, at)) for symbol, rule, pattern in _PATTERNS)
        options = [Word(symbol, at, found.end(), found[0], rule) for symbol, rule, found in matches if found]
        options += known.get(at, ())
        if not options:
            return None
        longest = max(options, key=lambda each: each.end)
        at, opened = longest.end, longest.text.count("(") - longest.text.count(")")
        if longest.symbol != " ":
            words.append(longest)
        elif opened:
            return _closed(text, at, vocabulary) if opened > 0 and ")" in text[at:] else None
    return words


def _are_kinds(examples: Sequence[Word], before: Sequence[Word]) -> bool:
    """The examples of a class of drugs add nothing to it, so they need not all be known."""
    classes = [word.concept for word in before if word.symbol == "T" and word.concept]
    return any(word.concept and word.concept.is_a(each) for word in examples for each in classes)


def _closed(text: str, at: int, vocabulary: Vocabulary) -> list[Word] | None:
    """Reads it again without the bracket that ends a source: "per RECIST (version 1.1)"."""
    opening, closing = text.rindex("(", 0, at), text.index(")", at)
    return words_of(f"{text[:opening]} {text[opening + 1 : closing]} {text[closing + 1 :]}", vocabulary)


def _named(text: str, vocabulary: Vocabulary) -> Iterator[Word]:
    masked = text
    for symbol, terms in (("X", stage_terms(text)), ("M", marker_terms(text))):
        for term in terms:
            yield Word(symbol, term.start, term.end, text[term.start : term.end], term.rule)
            masked = masked[: term.start] + "." * (term.end - term.start) + masked[term.end :]
    for match in re.finditer(r"\b(?:non[\s-]?metastatic|localized)\b", text, re.IGNORECASE):
        yield Word("X", *match.span(), match[0], Not(Extent(State.METASTATIC)))
    for match in re.finditer(r"\blimited[\s-]stage\b", text, re.IGNORECASE):
        yield Word("X", *match.span(), match[0], Not(Extent(State.ADVANCED)))
    masked = _SAYS_STATE.sub(lambda match: "." * len(match[0]), masked)
    for mention in vocabulary.find(masked):
        concept, place = mention.concepts[0], (mention.start, mention.end, text[mention.start : mention.end])
        if is_primary(concept) or (CANCER in concept.ancestors and METASTASIS not in concept.ancestors):
            yield Word("C", *place, _cancer(concept, vocabulary), concept)
        elif concept.id == ANTICANCER:
            yield Word("H", *place, concept=concept)
        elif ANTICANCER in concept.ancestors or concept.id in SHARED:
            yield Word("T", *place, concept=concept)
        elif concept.kind == Kind.PROCEDURE and "transplant" in concept.name and "cell" in concept.name:
            yield Word("S", *place, concept=concept)
    for span, concept in cancers_in(masked, vocabulary):
        yield Word("C", span.start, span.end, span.of(text), Has(concept), concept)


def _cancer(concept: Concept, vocabulary: Vocabulary) -> Rule:
    """ "mCRC" is a colorectal cancer that is metastatic."""
    if METASTASIS not in concept.ancestors:
        return Has(concept)
    return all_of([Has(vocabulary[f"diagnosis:{concept.name.removeprefix('metastatic ')}"]), Extent(State.METASTATIC)])
