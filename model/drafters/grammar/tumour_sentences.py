"""Sentences about a tumour and its treatment. One is read only if every word of it is known here.

sentence    = clause {("and" | "with" | "," | "who") clause}
clause      = description | treatment | progression
description = {extent | marker | cancer | "untreated"}, such as "unresectable or metastatic HER2-low breast cancer"
treatment   = ["no"] [count] ["lines of"] drugs ["for advanced disease"] ["including" drugs]
progression = "progressed on" ["or intolerant to"] [count "lines of"] drugs

In any other sentence the stages and biomarkers are read, and the general grammar reads the rest. The symbols of the
patterns are explained in `tumour_words`.
"""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

from model.chart import Kind
from model.drafters.grammar.tumour_descriptions import Words, read_description
from model.drafters.grammar.tumour_terms import Term, marker_terms, stage_terms
from model.drafters.grammar.tumour_treatments import (
    read_after,
    read_naive,
    read_progression,
    read_progressive,
    read_treatment,
)
from model.drafters.grammar.tumour_words import words_of
from model.plan.tree import If, Rule, Unless, Unread, all_of, any_of, leaves
from model.plan.tumour_leaves import Staged
from model.reading.tumours.history import Scale
from model.reading.tumours.sites import CANCER
from model.terminology.vocabulary import Vocabulary

_MAY_BE = re.compile(
    r"stage|\b[cpy]*[TNM][0-4]|metasta|advanced|resectable|operable|measurable|recurr|relaps|refractory|resistan"
    r"|sensitive|progress|fail|lines?\b"
    r"|evidence of disease|regimen|(?:prior|previous)\b.*\bfor|untreated|naive|node|(?-i:[A-Z][A-Z\d])|receptor"
    r"|triple|microsat|mismatch"
    r"|exon|mutation",
    re.IGNORECASE,
)
# Without one of these, "relapsed disease" and "treatment-naive" may be said of any disease.
_OF_CANCER = re.compile(
    r"metasta|systemic regimen|evidence of disease|resectable|measurable|for advanced|stages? (?:IV|I{1,3}|0)\b"
    r"|\blines?\b|tumou?r|cancer|malignan|recist"
    r"|\b[cpy]*[TNM][0-4]|node|stages? (?:IV|I{1,3})[A-C]\d?\b",
    re.IGNORECASE,
)
_PIECE_END = re.compile(
    r"[.;](?=\s|$)(?<!\bv\.)(?<!i\.e\.)(?<!e\.g\.)|:(?=\s|$)|,?\s(?=unless\b|except\b)|$", re.IGNORECASE
)
_PIECE_START = re.compile(
    r"[\s.;:]*(?:(?:unless|or|and)\s)?(?:(?:adult )?(?:(?:wo)?men|(?:fe)?males?|adults?)"
    r"(?: (?:or|and) (?:(?:wo)?men|(?:fe)?males?))?(?: (?:patients|subjects|participants))? with\s)?",
    re.IGNORECASE,
)
_BESIDE_STAGE = re.compile(r"(?:^|[:;,.(]\s?|\b(?:with|of|have|has|or|and|be|is)\s)$", re.IGNORECASE)
_AFTER_STAGE = re.compile(r"\s?(?:$|[,;.:()]|(?:disease|tumou?rs?|or|and|at|with|by|per|according)\b)", re.IGNORECASE)
_OF_ANOTHER_KIND = re.compile(
    r"vertebra|spin(?:e|al)|level|weighted|\bmri\b|flair|score|thyro|tsh|free t|influenza|segment|arter|occlusion"
    r"|injur|fab\b",
    re.IGNORECASE,
)

_OTHER_EXTENT = re.compile(
    r"(?<!;\s)\bor (?:\w+ ){0,3}(?:metasta|recurr|relaps|advanced|unresect|inoperable)", re.IGNORECASE
)

_DRUGS = r"[TS]H?(?:\([TH,|]+\))?(?:[,|&+]{0,2}R?[TS]H?(?:\([TH,|]+\))?)*"
_SETTING = r"F(?:X[,|&]{0,2})+[DC]{0,2}(?:\(C\))?"
_WHAT = rf"R*(?P<count>Q)?R*(?P<what>L?R?(?:H\+?R?)?(?:{_DRUGS})?H?L?)(?P<setting>{_SETTING})?(?P<purpose>F[CD])?"
_INCLUDING = rf"(?:,?E(?P<including>Q?R?L?{_DRUGS}L?))?"
_PROGRESSION = re.compile(
    rf"(?P<no>N)?D?(?:R?(?:X\|)?(?:[PK](?:O\|O|O)?\|?){{1,2}}I?O?{_WHAT}"
    rf"(?:\|I)?{_INCLUDING}|R*(?:H\+)?(?P<resisted>{_DRUGS})(?:K|&?P))"
)
_TREATMENT = re.compile(rf"(?P<no>N)?{_WHAT}{_INCLUDING}(?P<allowed>W)?")
_AFTER = re.compile(rf"O{_WHAT}{_INCLUDING}")
_NAIVE = re.compile(rf"(?:U(?:\+(?P<with>T))?|(?P<what>T)V)(?P<setting>{_SETTING})?")
_PROGRESSIVE = re.compile(r"N?P")
_DESCRIPTION = re.compile(r"N?(?:[XMCDU]|TV)(?:[,|&+F]{0,2}N?(?:[XMCDU]|TV)|\([XMCD,|&]*\))*")
_LONGEST = 60  # words


def tumour_terms(text: str, vocabulary: Vocabulary) -> list[Term]:
    """The stretches of one line that ask about a tumour's history, in order."""
    terms: list[Term] = []
    at = 0
    while at < len(text) and _MAY_BE.search(text, at):
        start = lead.end() if (lead := _PIECE_START.match(text, at)) else at
        end = _PIECE_END.search(text, start + 1)
        at = end.start() if end else len(text)
        piece = text[start:at]
        if (not end or end[0] != ":") and (rule := _sentence(piece, vocabulary)):
            terms.append(Term(start, at, rule))
        else:
            terms += (Term(start + term.start, start + term.end, term.rule) for term in _parts(piece, text, vocabulary))
    return terms


def _parts(piece: str, line: str, vocabulary: Vocabulary) -> Iterator[Term]:
    stages = list(stage_terms(piece))
    diagnoses = [m.concepts[0] for m in vocabulary.find(line) if m.concepts[0].kind == Kind.DIAGNOSIS] if stages else []
    names_cancer = any(CANCER in concept.ancestors or concept.id == "diagnosis:tumor" for concept in diagnoses)

    def is_of_cancer(term: Term) -> bool:
        staged = [leaf for leaf in leaves(term.rule) if isinstance(leaf, Staged)]
        if staged[0].scale != Scale.GROUP:
            return len(staged) > 1 or bool(staged[0].basis) or (names_cancer and not _OF_ANOTHER_KIND.search(line))
        stands_alone = _BESIDE_STAGE.search(piece, 0, term.start) and _AFTER_STAGE.match(piece, term.end)
        return names_cancer or (not diagnoses and bool(stands_alone))

    stages = list(filter(is_of_cancer, stages))
    if len(stages) == 1 and _OTHER_EXTENT.search(f"{piece[: stages[0].start]};{piece[stages[0].end :]}"):
        stages = [replace(stages[0], rule=Unless(stages[0].rule, Unread("the other extents that it names")))]
    end = 0
    for term in sorted([*stages, *marker_terms(piece)], key=lambda each: each.start):
        if term.start >= end:
            end = term.end
            yield term


def _sentence(text: str, vocabulary: Vocabulary) -> Rule | None:
    words = words_of(text, vocabulary) if _MAY_BE.search(text) else None
    if not words or len(words) > _LONGEST:
        return None
    must = next((i for i, word in enumerate(words) if word.symbol == "!"), 0)
    whom = (
        words[:must]
        if words[must - 1].symbol not in ",&" and not {"C", "M", "X"}.isdisjoint(w.symbol for w in words[:must])
        else []
    )
    then = _statement([word for word in words[len(whom) :] if word.symbol != "!"], text)
    if not whom or not then:
        return then
    condition = _clauses(whom, "".join(word.symbol for word in whom), 0)  # "Patients with HER2+ disease must have ..."
    return If(condition, then) if condition else None


def _statement(words: Words, text: str) -> Rule | None:
    symbols = "".join(word.symbol for word in words)
    empty = {i for each in re.finditer(r"\(,?\)|[,|&]+$|^[|&]", symbols) for i in range(*each.span())}
    words = [word for i, word in enumerate(words) if i not in empty]
    symbols = "".join(word.symbol for word in words)
    is_anchored = re.search("[CMTS]", symbols) or _OF_CANCER.search(text)
    return _clauses(words, symbols, 0) if symbols and is_anchored and re.search("[XMLPKUVQ]|TH?FC", symbols) else None


def _clauses(words: Words, symbols: str, at: int) -> Rule | None:
    """The longest first clause after which the rest can be read too."""
    at = len(symbols) - len(symbols[at:].lstrip(",&+"))
    readers: list[tuple[re.Pattern[str], Callable[[re.Match[str], Words], Rule | None]]] = [
        (_PROGRESSION, read_progression),
        (_AFTER, read_after),
        (_NAIVE, read_naive),
        (_PROGRESSIVE, read_progressive),
        (_DESCRIPTION, read_description),
        (_TREATMENT, read_treatment),
    ]
    for end in range(len(symbols), at, -1):
        rule = next(
            (r for pattern, read in readers if (m := pattern.fullmatch(symbols, at, end)) and (r := read(m, words))),
            None,
        )
        if rule and end == len(symbols):
            return rule
        if rule and symbols[at] != "N" and symbols[end] == "|" and not at and symbols[end + 1 : end + 2] in ("P", "K"):
            rest = _clauses(words, symbols, end + 1)
            return rest and any_of([rule, rest])
        if rule and symbols[at] != "N" and symbols[end] not in "|FV(":
            rest = _clauses(words, symbols, end)
            return rest and all_of([rule, rest])
    return None
