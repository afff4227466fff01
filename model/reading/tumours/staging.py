"""Stage groups, TNM categories and the count of involved lymph nodes."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from model.chart import Kind
from model.reading.notes.finding import Assertion, Span
from model.reading.tumours.history import Categories, Category, Scale, Stage
from model.reading.tumours.passages import Passage, Section
from model.reading.tumours.sites import CANCER
from model.screening import Says

STAGE = "observation:cancer stage"
NODE_POSITIVE = Categories(Category(1), Category(3))
NODE_NEGATIVE = Categories(Category(0), Category(0))

_RANKS = {"0": 0, "i": 1, "ii": 2, "iii": 3, "iv": 4, "1": 1, "2": 2, "3": 3, "4": 4}
_GROUP = (
    r"(?!(?-i:is\b|i\.e))"  # "the stage is pending" is no stage IS
    r"(?:IV|I{1,3}|[0-4])(?:[\s-]?(?-i:[A-D])[1-3]?|[a-d][1-3]?|[es])?(?![a-z\d]|\.\d|\s(?:year|month|week|day)s?\b)"
)
_LINK = r"\s?(?:[-~–]|/|to|through|,?\s?(?:and/or|or|and)|,)\s?"
_SYSTEMS = {"rai": "Rai", "iss": "ISS", "r-iss": "ISS", "durie-salmon": "Durie-Salmon", "durie salmon": "Durie-Salmon"}
_STAGE = re.compile(
    rf"\b(?:(?P<basis>clinical(?:ly)?|y?patholog\w+|surgical|y?[cp](?=\s?stage)|{'|'.join(_SYSTEMS)})\s?)?"
    r"(?:(?:ajcc|figo|uicc|tnm|prognostic|anatomic|ann arbor|lugano|tumou?r)\s){0,3}"
    r"(?:stages?|stg\.?|(?:up|re)?staged(?: as| to)?|(?<=iss )|figo(?! grade))(?:\s?group(?:ing)?)?"
    r"(?:\s?\((?:ajcc|figo|uicc)[^)]{0,20}\))?(?: (?:is|was|of|at diagnosis))?[\s:=|-]{0,6}(?:(?:ajcc|figo|stage)\s)?"
    rf"(?P<values>{_GROUP}(?:(?:\s?\([^()]{{1,40}}\))?{_LINK}(?:stages?\s)?(?:{_GROUP}|(?-i:[A-D])\b)){{0,8}})",
    re.IGNORECASE | re.ASCII,
)
_GROUP_ITEM = re.compile(rf"\([^()]*\)|\b(?:(?P<value>{_GROUP})|(?-i:(?P<letter>[A-D]))\b)", re.IGNORECASE | re.ASCII)
_IS_RANGE = re.compile(r"[-~–]|\bto\b|through")
_NO_CANCER = re.compile(
    r"ckd|kidney (?:disease|failure|injury)|renal (?:disease|failure|insuff)|\baki\b|kdigo|ulcer|pressure|decub|wound"
    r"|tanner|fibrosis|gold\b|copd|hypertension|\bhtn\b|diastolic|heart failure|\bhf|acc/aha|lymphedema|prolapse|sleep"
    r"|labor|sarcoid|endometriosis|retinopathy|\brop\b|hoehn|gvhd|bclc|binet|liver disease|bruce|repair|reconstruct"
    r"|mohs",
    re.IGNORECASE,
)
_OTHER_NEXT = re.compile(rf"\s(?:\w+\s){{0,2}}?(?:{_NO_CANCER.pattern})", re.IGNORECASE)
_OTHER_BEFORE = re.compile(rf"(?:{_NO_CANCER.pattern})\w*[\s,:(-]{{0,3}}$", re.IGNORECASE)

# Scanned reports have O for 0 and I or l for 1.
_VALUE = r"(?:[0-4](?:mic?|[a-d][1-2]?)?|is|a|[xXO]|[Il][a-c]?(?![IVa-z]))"
_CATEGORY = re.compile(
    r"(?P<prefix>(?<![a-wz])(?:y?[cp]|y|r[cp]?)|(?<=\d[a-d])[cp])?\s?(?P<scale>[TNM])\s?"
    rf"(?P<values>{_VALUE}(?:{_LINK}(?:y?[cp])?(?:(?P=scale){_VALUE}|{_VALUE}(?![^\WNM]|/| [a-z]+ ?node)"
    rf"|[b-d]\b)){{0,5}})"
    r"(?=[^a-zA-Z\d]|$|y?[cp]?[NM][\dxXOI]|[LVRG][\dOX])(?:\s?\((?:sn|i[+-]|m|f|\d{1,2}(?:/\d{1,3})?)\)){0,2}"
)
_CATEGORY_ITEM = re.compile(rf"(?:\b|(?<=[TNM]))(?:(?P<value>{_VALUE})|(?P<letter>[b-d]))(?![a-z\d])")
_BETWEEN_CATEGORIES = re.compile(r"[\s,;./]{0,3}")
_SAYS_STAGE = re.compile(
    r"(?:\bstag(?:e|es|ed|ing)|tnm|ajcc|category|clinical(?:ly)?|patholog\w+|primary tumou?r|lymph nodes?|metastasis)"
    r"(?: [TNM])?(?: is| was| of)?[\s:.(|=-]{1,5}$",
    re.IGNORECASE,
)
_STAGED_NEXT = re.compile(
    r"\s(?:\w+\s){0,2}(?:disease|tumou?rs?|cancer|\w*carcinoma|melanoma|nsclc|scc)\b", re.IGNORECASE
)
_BASIS_BEFORE = re.compile(r"\b(clinical|patholog|pTN)[^.;]{0,40}$", re.IGNORECASE)

_LABEL = 8  # characters beside a finding, without which it is a form's label
_NODE = r"(?:(?:lymph[\s.]+)?nodes?|s?lns?|slnb|alnd)\b"
_COUNTS = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"]
_COUNT = rf"(?:\d{{1,2}}|{'|'.join(_COUNTS)})"
_ANY_NODE = re.compile(rf"\b{_NODE}|nodal", re.IGNORECASE)
_FRACTION = re.compile(
    rf"(?<![\w/.])(?P<some>{_COUNT})\s?(?:/|\(?(?:out )?of )\s?(?P<all>{_COUNT})(?![\w/]|\.\d)", re.IGNORECASE
)
_INVOLVED = re.compile(r"positive|metasta|involv|carcinoma|tumou?r|melanoma|\+", re.IGNORECASE)
_CLEAR = re.compile(r"\b(?:negative|neg|no|not|free|benign|reactive|without|uninvolved)\b", re.IGNORECASE)
_NODES_SAID = re.compile(
    r"\b(?:(?:lymph[\s-])?node|LN|SLN)[\s-](?P<after>positive|negative)|\b(?P<before>positive|negative) "
    rf"(?:\w+ ){{0,2}}{_NODE}"
    rf"|\b{_NODE} (?:was|were|is|are) (?P<verb>positive|negative)",
    re.IGNORECASE,
)
_NODES_CLEAR = re.compile(
    r"negative for (?:\w+ )?(?:tumou?r|carcinoma|malignan|metasta)|no (?:evidence of )?"
    r"(?:tumou?r|carcinoma|malignan|metasta)"
    r"|free of (?:tumou?r|carcinoma|metasta)",
    re.IGNORECASE,
)
_NODES_INVOLVED = re.compile(
    r"metastatic (?:[\w-]+ ){0,4}(?:\w*carcinoma|melanoma|tumou?r)|positive for (?:metasta|\w*carcinoma|malignan)"
    r"|(?:node|nodal) metastas[ei]s(?!\s?[:(])|metastas[ei]s (?:to|in) (?:\w+ ){0,3}(?:lymph )?nodes?",
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class Staging:
    """As written, in a note or a criterion. It has no values if the category could not be assessed."""

    span: Span
    scale: Scale
    values: tuple[Categories, ...]
    basis: str = ""


def groups_in(text: str) -> Iterator[Staging]:
    """ "Stage IIIB", "stages I-IIIA", "stage IIIC (unresectable) or IV", but not the stage of kidney disease."""
    for match in _STAGE.finditer(text):
        if _OTHER_NEXT.match(text, match.end()) or _OTHER_BEFORE.search(
            text, max(0, match.start() - 30), match.start()
        ):
            continue
        said = (match["basis"] or "").lower()
        basis = _SYSTEMS.get(said) or _basis(said) or _basis_before(text, match.start())
        yield Staging(Span(*match.span()), Scale.GROUP, _values(match["values"], _GROUP_ITEM), basis)


def categories_in(text: str, *, alone: bool = False) -> Iterator[Staging]:
    """T, N and M. A bare "T2" is more often a vertebra or a scan, so it needs a prefix, a neighbour or `alone`."""
    chains: list[list[re.Match[str]]] = []
    for match in _CATEGORY.finditer(text):
        last = chains[-1][-1] if chains else None
        if last and _follows(last, match, text):
            chains[-1].append(match)
        elif not text[max(0, match.start() - 1) : match.start()].isalnum() or match[0][0] == " ":
            chains.append([match])
    for chain in chains:
        first, start = chain[0], chain[0].start() + (chain[0][0][0] == " ")
        is_said = _SAYS_STAGE.search(text, max(0, start - 30), start) or _STAGED_NEXT.match(text, first.end())
        is_prefixed = first["prefix"] and not text[max(0, start - 1) : start].isalnum()
        is_digit = first["values"][0].isdigit()
        if not (is_prefixed or (is_digit and (len(chain) > 1 or is_said or alone)) or len(chain) > 2):
            continue
        basis = _basis_before(text, start)
        for match in chain:
            basis = _basis(match["prefix"] or "") or basis
            span = Span(match.start() + (match[0][0] == " "), match.end())
            yield Staging(span, Scale(match["scale"]), _values(match["values"], _CATEGORY_ITEM), basis)


def stages_in(passage: Passage) -> Iterator[tuple[Span, Stage]]:
    text = passage.text
    found = [staging for staging in groups_in(text) if not _is_of_other_disease(passage, staging.span)]
    is_value = len(text) < 12 and _SAYS_STAGE.search(passage.before[-40:])
    categories = list(categories_in(text, alone=bool(is_value)))
    if passage.section != Section.GROSS or len({each.scale for each in categories}) > 1:
        found += categories
    for each in found:
        assertion = passage.context(each.span.start).assertion
        is_denied = assertion == Assertion.NEGATED and re.search(
            r"\b(?:not?|without)\b[^,;:(]{0,20}$", text[: each.span.start]
        )
        if each.values and passage.is_own(each.span.start) and not is_denied:
            value = Categories(min(v.low for v in each.values), max(v.high for v in each.values))
            cited = passage.cite(
                each.span, stage_in_words(each.scale, (value,), each.basis), sure=not _is_untied(each, passage)
            )
            yield each.span, Stage(each.scale, value, each.basis, **cited)


def nodes_in(passages: Sequence[Passage]) -> Iterator[tuple[Passage, Span, Stage]]:
    """One note's word on the regional nodes. They are clear only if no part of it says or hints otherwise."""
    found = [(p, *said) for p in passages if p.section not in (Section.GROSS, Section.GENERAL) and (said := _nodes(p))]
    involved = [each for each in found if each[2]]
    is_hinted = any(verdict is None for _, _, verdict in found)
    for passage, span, verdict in involved[:1] or ([] if is_hinted else found[:1]):
        label, value = ("node-positive", NODE_POSITIVE) if verdict else ("node-negative", NODE_NEGATIVE)
        yield passage, span, Stage(Scale.N, value, **passage.cite(span, label, Says.NOW if verdict else Says.ABSENT))


def stage_in_words(scale: Scale, values: Sequence[Categories], basis: str = "") -> str:
    named = " or ".join(value.on(scale) for value in values)
    return " ".join(filter(None, [basis, "stage" if scale == Scale.GROUP else "", named]))


def _nodes(passage: Passage) -> tuple[Span, bool | None] | None:
    text = passage.text
    node = _ANY_NODE.search(text)
    if not (node or (passage.is_report and _ANY_NODE.search(passage.before[-80:]))) or not passage.is_own(0):
        return None
    for match in _FRACTION.finditer(text):
        some, all_ = (int(n) if n.isdigit() else _COUNTS.index(n.lower()) for n in match.group("some", "all"))
        is_date = any(span.start <= match.start() < span.end for span, _ in passage.dates)
        is_beside = node and (
            _INVOLVED.search(text) or re.match(rf"\s(?:\w+\s)?{_NODE}", text[match.end() :], re.IGNORECASE)
        )
        if all_ and some <= all_ and not is_date and (is_beside or _NODES_INVOLVED.search(text) or not some):
            if some and not _CLEAR.search(text[max(0, match.start() - 25) : match.end() + 40].split(",")[0]):
                return Span(*match.span()), True
            if not some and not any(m["some"] not in ("0", "zero") for m in _FRACTION.finditer(text)):
                return Span(*match.span()), False
    if said := _NODES_SAID.search(text):
        is_positive = (said["after"] or said["before"] or said["verb"]).lower() == "positive"
        is_label = re.match(r"\s?[:=]", text[said.end() :]) or _CLEAR.search(text[: said.start()][-20:])
        return None if is_label else (Span(*said.span()), is_positive)
    if (
        node
        and passage.is_report
        and (clear := _NODES_CLEAR.search(text))
        and not _NODES_INVOLVED.search(text[: clear.start()])
    ):
        return Span(*clear.span()), False
    if (said := _NODES_INVOLVED.search(text)) and passage.context(said.start()).assertion != Assertion.NEGATED:
        is_sure = (
            len(text) > len(said[0]) + _LABEL
            and node
            and passage.context(said.start()).assertion == Assertion.AFFIRMED
            and passage.is_report
        )
        return Span(*said.span()), True if is_sure and not _CLEAR.search(text[: said.start()]) else None
    return None


def _is_of_other_disease(passage: Passage, stage: Span) -> bool:
    """ "Stage 3 gout": the diagnosis right beside it is no cancer, or its clause names only another disease."""
    diagnoses = [name for name in passage.names if name.concept.kind == Kind.DIAGNOSIS]
    gaps = {name: passage.text[min(name.span.end, stage.end) : max(name.span.start, stage.start)] for name in diagnoses}
    beside = [name for name, gap in gaps.items() if not gap.strip(" ,:(")]
    if not beside and not any(CANCER in name.concept.ancestors for name in diagnoses):
        beside = [name for name, gap in gaps.items() if name.span.end <= stage.start and len(gap.split()) < 3]
    return bool(beside) and not any(CANCER in name.concept.ancestors for name in beside)


def _is_untied(staging: Staging, passage: Passage) -> bool:
    """Many things have a "stage 4". A cancer's has a numeral or a letter, or stands in a sentence about it."""
    is_plain_digit = (
        staging.scale == Scale.GROUP
        and staging.span.of(passage.text)[-1].isdigit()
        and not staging.values[0].low.letters
    )
    is_tied = (
        staging.basis or not passage.source.quote or any(CANCER in name.concept.ancestors for name in passage.names)
    )
    return is_plain_digit and not is_tied


def _follows(last: re.Match[str], match: re.Match[str], text: str) -> bool:
    in_order = "TNM".index(last["scale"]) < "TNM".index(match["scale"])
    return in_order and bool(_BETWEEN_CATEGORIES.fullmatch(text, last.end(), match.start()))


def _values(written: str, item: re.Pattern[str]) -> tuple[Categories, ...]:
    values: list[Categories] = []
    end = 0
    for match in item.finditer(written):
        if match["value"]:
            category = _category(match["value"], is_group=item is _GROUP_ITEM)
        else:
            category = Category(values[-1].high.rank, match["letter"].lower()) if match["letter"] and values else None
        if category and values and _IS_RANGE.search(written, end, match.start()) and values[-1].low <= category:
            values[-1] = Categories(values[-1].low, category)
        elif category:
            values.append(Categories(category, category))
        end = match.end()
    return tuple(values)


def _category(written: str, *, is_group: bool) -> Category | None:
    written = re.sub(r"[\s-]", "", written.lower())
    if not is_group and not written[0].isdigit():
        known = {"is": Category(0, "is"), "a": Category(0, "a"), "o": Category(0), "x": None}
        return known.get(written, Category(1, written[1:]))
    rank = next(rank for rank in sorted(_RANKS, key=len, reverse=True) if written.startswith(rank))
    return Category(_RANKS[rank], written[len(rank) :].replace("mic", "mi").strip("es"))


def _basis(said: str) -> str:
    said = said.lower().lstrip("yr")
    return "clinical" if said.startswith("c") else "pathologic" if said.startswith(("p", "s")) else ""


def _basis_before(text: str, at: int) -> str:
    found = _BASIS_BEFORE.search(text, max(0, at - 50), at)
    return _basis(found[1]) if found and re.search(r"stag|tn|^\w+\s?$", found[0], re.IGNORECASE) else ""
