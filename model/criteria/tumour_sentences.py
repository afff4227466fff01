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
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from model.chart import Kind
from model.criteria.tree import Has, Not, Rule, Unless, Unread, all_of, any_of, leaves, negated
from model.criteria.tumour_leaves import Extent, Lines, Progressed, Staged
from model.criteria.tumour_terms import Term, marker_terms, stage_terms
from model.criteria.tumour_words import Word, words_of
from model.terminology.concept import Concept
from model.terminology.vocabulary import Vocabulary
from model.tumours.history import Scale, State
from model.tumours.regimens import COUNTS, ORDINALS
from model.tumours.sites import CANCER

Words = Sequence[Word]

_MAY_BE = re.compile(
    r"stage|\b[cpy]*[TNM][0-4]|metasta|advanced|resectable|operable|measurable|recurr|relaps|refractory|resistan"
    r"|progress|fail|lines?\b"
    r"|regimen|untreated|naive|node|(?-i:[A-Z][A-Z\d])|receptor|triple|microsat|mismatch|exon|mutation",
    re.IGNORECASE,
)
# Without one of these, "relapsed disease" and "treatment-naive" may be said of any disease.
_OF_CANCER = re.compile(
    r"metasta|resectable|\blines?\b|tumou?r|cancer|malignan|recist|\b[cpy]*[TNM][0-4]|node|stage (?:IV|I{1,3})[A-C]\b",
    re.IGNORECASE,
)
_PIECE_END = re.compile(
    r"[.;](?=\s|$)(?<!\bv\.)(?<!i\.e\.)(?<!e\.g\.)|:(?=\s|$)|,?\s(?=unless\b|except\b)|$", re.IGNORECASE
)
_PIECE_START = re.compile(r"[\s.;:]*(?:(?:unless|or|and)\s)?", re.IGNORECASE)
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
_WHAT = rf"R*(?P<count>Q)?R*(?P<what>L?R?(?:H\+?)?(?:{_DRUGS})?H?L?)(?P<setting>{_SETTING})?(?:F[CD])?"
_INCLUDING = rf"(?:,?E(?P<including>Q?R?L?{_DRUGS}L?))?"
_PROGRESSION = re.compile(
    rf"(?P<no>N)?D?(?:R?(?:X\|)?(?:[PK](?:O\|O|O)?\|?){{1,2}}(?P<intolerant>I)?O?{_WHAT}"
    rf"(?P<or_intolerant>\|I)?{_INCLUDING}|(?P<resisted>{_DRUGS})K)"
)
_TREATMENT = re.compile(rf"(?P<no>N)?{_WHAT}{_INCLUDING}(?P<allowed>W)?")
_NAIVE = re.compile(rf"(?:U|(?P<what>T)V)(?P<setting>{_SETTING})?")
_DESCRIPTION = re.compile(r"N?(?:[XMCDU]|TV)(?:[,|&+F]{0,2}N?(?:[XMCDU]|TV)|\([XMCD,|&]*\))*")
_CONNECTOR = re.compile(r"[,&+]{0,2}")
_LONGEST = 60  # words


def tumour_terms(text: str, vocabulary: Vocabulary) -> list[Term]:
    """The stretches of one line that ask about a tumour's history, in order."""
    terms: list[Term] = []
    at = 0
    while at < len(text) and _MAY_BE.search(text, at):
        start = (_PIECE_START.match(text, at) or re.Match()).end()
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
    symbols = "".join(word.symbol for word in words)
    empty = {i for each in re.finditer(r"\(,?\)|,$", symbols) for i in range(*each.span())}
    words = [word for i, word in enumerate(words) if i not in empty]
    symbols = "".join(word.symbol for word in words)
    is_anchored = re.search("[CMTS]", symbols) or _OF_CANCER.search(text)
    return _clauses(words, symbols, 0) if is_anchored and re.search("[XMLPKUVQ]", symbols) else None


def _clauses(words: Words, symbols: str, at: int) -> Rule | None:
    """The longest first clause after which the rest can be read too."""
    at = (_CONNECTOR.match(symbols, at) or re.Match()).end()
    readers: list[tuple[re.Pattern[str], Callable[[re.Match[str], Words], Rule | None]]] = [
        (_PROGRESSION, _progression),
        (_NAIVE, _naive),
        (_DESCRIPTION, _description),
        (_TREATMENT, _treatment),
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
        if rule and symbols[at] != "N" and symbols[end] not in "|FOV(":
            rest = _clauses(words, symbols, end)
            return rest and all_of([rule, rest])
    return None


def _part(match: re.Match[str], name: str, words: Words) -> Words:
    return words[slice(*match.span(name))] if match.groupdict().get(name) else []


def _description(match: re.Match[str], words: Words) -> Rule | None:
    described = _without_brackets(words[match.start() : match.end()])
    if described is None:
        return None
    is_denied = described[0].symbol == "N"
    alternatives: list[list[Word]] = [[]]
    for i, word in enumerate(described[is_denied:], is_denied):
        is_new = (
            word.symbol == "|"
            and described[i + 1].symbol in "XMU"
            and any(w.symbol in "CD" for w in alternatives[-1][-2:])
        )
        alternatives = [*alternatives, []] if is_new else [*alternatives[:-1], [*alternatives[-1], word]]
    rules = [_described(each) for each in alternatives]
    if not all(rules) or (is_denied and any(word.symbol in "&+N" for word in described[1:])):
        return None
    rule = any_of(filter(None, rules))
    return negated(rule) if is_denied else rule


def _without_brackets(words: Words) -> list[Word] | None:
    """A bracket after a word of its own kind says the same in other words: "metastatic (stage IV)", "... (NSCLC)"."""
    kept: list[Word] = []
    start = None
    for i, word in enumerate(words):
        if word.symbol == "(":
            start = i + 1
        elif word.symbol == ")":
            inner, start = [each for each in words[start:i] if each.symbol != "D"], None
            symbols = {each.symbol for each in inner} - set(",|&")
            if len(symbols) > 1 or (inner and not (rule := _described(inner))):
                return None
            head = next((j for j in range(len(kept) - 1, -1, -1) if kept[j].symbol != "D"), 0)
            if symbols == {kept[head].symbol} and rule and (own := kept[head].rule):
                kept[head] = Word(
                    kept[head].symbol,
                    0,
                    0,
                    "",
                    own if symbols == {"M"} or isinstance(own, Staged) else any_of([own, rule]),
                )
            elif inner:
                kept += [Word("+", 0, 0, ""), Word(symbols.pop(), 0, 0, "", rule)]
        elif start is None:
            kept.append(word)
    return kept


def _described(words: Words) -> Rule | None:
    """Words of one kind make a list, and every list must hold."""
    runs: list[list[tuple[str, Rule]]] = []
    kind = link = ""
    is_advanced = any(_is_advanced(word) for word in words)
    for i, word in enumerate(words):
        rule = word.rule
        if word.symbol in "UV":
            rule = Lines(most=0, drug=words[i - 1].concept if word.symbol == "V" else None, advanced=is_advanced)
        if not rule:
            link += word.symbol.strip("DT")
            continue
        if "|" in link and word.symbol != kind:
            return None
        if word.symbol != kind or "+" in link or "F" in link:
            runs.append([])
        runs[-1].append((link, negated(rule) if "N" in link else rule))
        kind, link = word.symbol, ""
    return all_of(map(_listed, runs)) if runs and "|" not in link and "N" not in link else None


def _listed(run: Sequence[tuple[str, Rule]]) -> Rule:
    """ "Or" binds loosest, which asks the least of a patient. A comma means the "or" that follows it."""
    groups = [[run[0][1]]]
    for i, (link, rule) in enumerate(run[1:], 1):
        if isinstance(groups[-1][-1], Not) and "|" in link and "N" in run[i - 1][0]:
            groups[-1].append(negated(rule))  # "without metastatic or recurrent disease"
        elif (
            "|" in link
            or ("," in link and any("|" in later for later, _ in run[i:]))
            or (link and _exclude(groups[-1][-1], rule))
        ):
            groups.append([rule])
        else:
            groups[-1].append(rule)
    return any_of(map(all_of, groups))


def _exclude(one: Rule, other: Rule) -> bool:
    """Nobody is both: "locally advanced and metastatic", "breast and ovarian cancer"."""
    if {one, other} == {Extent(State.LOCALLY_ADVANCED), Extent(State.METASTATIC)}:
        return True
    are_stages = isinstance(one, Staged) and isinstance(other, Staged) and one.scale == other.scale
    return are_stages or (isinstance(one, Has) and isinstance(other, Has))


def _is_advanced(word: Word) -> bool:
    found = leaves(word.rule) if word.rule and not isinstance(word.rule, Not) else []
    late = (State.METASTATIC, State.ADVANCED, State.UNRESECTABLE, State.RECURRENT)
    return any(
        (isinstance(leaf, Extent) and leaf.state in late)
        or (isinstance(leaf, Staged) and leaf.scale == Scale.GROUP and leaf.values[-1].high.rank == 4)
        for leaf in found
    )


def _setting(match: re.Match[str], words: Words) -> bool | None:
    """Whether it is for advanced disease. None if it is for some other."""
    setting = _part(match, "setting", words)
    return (any(map(_is_advanced, setting)) or None) if setting else False


def _naive(match: re.Match[str], words: Words) -> Rule | None:
    advanced = _setting(match, words)
    drug = next((word.concept for word in _part(match, "what", words)), None)
    is_earlier = any(map(_is_advanced, words[: match.start()]))
    return None if advanced is None else Lines(most=0, drug=drug, advanced=advanced or is_earlier)


def _treatment(match: re.Match[str], words: Words) -> Rule | None:
    what, advanced = _part(match, "what", words), _setting(match, words)
    is_prior = match["count"] or match["no"] or "R" in match[0]
    is_line = any(word.symbol == "L" or "regimen" in word.text for word in what)
    if (
        advanced is None
        or not what
        or not is_prior
        or not (advanced or (match["count"] and is_line))
        or "S" in match[0]
    ):
        return None
    if any(word.symbol == "L" and _ordinal(word) for word in what):
        return None
    least, most = _count(_part(match, "count", words))
    if match["allowed"] and (most is None or least):
        return None
    if match["no"] and most is None and not match["including"]:
        return _each(what, lambda drug: Lines(0, least - 1, drug, advanced), denied=True)
    if (match["no"] or most is not None) and sum(word.symbol == "T" for word in what) > 1:
        return None
    rule = _each(what, lambda drug: Lines(least, most, drug, advanced))
    if including := _part(match, "including", words):
        rule = all_of([rule, _each(including, lambda drug: Lines(1, None, drug))]) if least else None
    return None if match["no"] else rule


def _progression(match: re.Match[str], words: Words) -> Rule | None:
    own = words[match.start() : match.end()]
    what = _part(match, "what", words) or _part(match, "resisted", words)
    said = " ".join(word.text.lower() for word in own if word.symbol in "PKO")
    if not what or _setting(match, words) is None or (not re.search("[OK]", match[0]) and "fail" not in said):
        return None
    if match["resisted"] and any(word.concept and word.concept.name == "platinum" for word in what):
        return None  # it means a relapse within six months
    or_intolerant = bool(match["intolerant"] or match["or_intolerant"]) or "fail" in said
    during = not re.search(r"after|following|fail|relaps", said) and "X" not in match[0][:3]
    rule = _each(
        [*what, Word("&", 0, 0, ""), *_part(match, "including", words)],
        lambda drug: Progressed(drug, during, or_intolerant),
    )
    least, most = _count(_part(match, "count", words))
    least = max([least, *(_ordinal(word) for word in what if word.symbol == "L")])
    if least > 1 or most is not None:
        rule = all_of([rule, Lines(least, most, advanced=bool(match["setting"]))])
    return negated(rule) if match["no"] else rule


def _each(words: Words, make: Callable[[Concept | None], Rule], *, denied: bool = False) -> Rule:
    """For each drug of a list, less those that a bracket gives as examples."""
    outside = [
        word
        for is_inner, group in groupby(range(len(words)), lambda i: _is_inside(words, i))
        if not is_inner
        for word in (words[i] for i in group)
    ]
    groups: list[list[Rule]] = [[]]
    has_or = any(word.symbol == "|" and word.text != "/" for word in outside)
    for word in outside:
        if word.symbol in "TS":
            groups[-1].append(make(word.concept))
        elif word.symbol in "&+" or (word.symbol == "," and not has_or):
            groups.append([])
    rules = [(all_of if denied else any_of)(group) for group in groups if group]
    return all_of(rules) if rules else make(None)


def _is_inside(words: Words, at: int) -> bool:
    symbols = "".join(word.symbol for word in words[: at + 1])
    return symbols.count("(") > symbols.count(")")


def _count(words: Words) -> tuple[int, int | None]:
    """The least and the most. With no count it is at least one, and so a bare "two" is at least two."""
    if not words:
        return 1, None
    said = re.sub(r" \(\d\)", "", words[0].text.lower())
    first, *rest = (COUNTS[n] if n in COUNTS else int(n) for n in re.findall(rf"\d|\b(?:{'|'.join(COUNTS)})\b", said))
    if rest:
        return first, rest[0]
    if re.search(r"not? more|at most|up to|maximum|<=|=<|≤|or (?:fewer|less)", said):
        return 0, first
    if re.search(r"less|fewer|<", said):
        return 0, max(0, first - 1)
    if re.search(r"only|exactly", said) or not first:
        return first, first
    return first + bool(re.search(r"than|>(?!=)(?<!=>)", said)), None


def _ordinal(word: Word) -> int:
    name = re.split(r"[\s-]", word.text.lower())[0]
    return ORDINALS.get(name, int(name == "front"))
