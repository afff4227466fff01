"""A criterion's stages and biomarkers. They are read by the same code as a chart's, so both know the same spellings."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from model.chart import Quantity
from model.plan.tree import Not, Rule, all_of, any_of
from model.plan.tumour_leaves import Marked, Staged
from model.reading.tumours.history import Alteration, Categories, Category, Scale, Variant
from model.reading.tumours.marker_items import Item, Said
from model.reading.tumours.marker_lists import lists_in
from model.reading.tumours.staging import NODE_NEGATIVE, NODE_POSITIVE, Staging, categories_in, groups_in

_HIGHEST = {Scale.GROUP: 4, Scale.T: 4, Scale.N: 3, Scale.M: 1}
_UPWARD = r"or (?:higher|greater|above|more|worse|beyond)|and above"
_DOWNWARD = r"or (?:lower|less|below|earlier)|and below"
_ONWARD = re.compile(rf"\s(?:(?P<up>{_UPWARD})|(?P<down>{_DOWNWARD}))\b(?!\sthan)", re.IGNORECASE)
_COMPARED = re.compile(
    r"(?:(?P<up>≥|>=|=>|at least)|(?P<down>≤|<=|=<|up to)|(?P<over>>|(?:greater|higher|more) than|beyond|above)"
    r"|(?P<under><|(?:less|lower) than|below))\s?$",
    re.IGNORECASE,
)
_SIGN_INSIDE = re.compile(r"\b(stage)(\s?)(≥|>=|=>|≤|<=|=<|>|<)", re.IGNORECASE)
_AT_DIAGNOSIS = re.compile(
    r"\b(?:at (?:the )?(?:time of )?(?:initial |original |first )?(?:diagnosis|presentation)|initially|history of"
    r"|survivors?)\b",
    re.IGNORECASE,
)
_BETWEEN_CATEGORIES = re.compile(r"[\s,;]{0,3}(?:(?:and|with)\s)?(?:any [TNM][\s,]{1,2})?")
_NODES = re.compile(
    r"\b(?:(?:axillary |regional )?(?:lymph[\s-])?node[\s-](positive|negative)|(positive|negative) "
    r"(?:axillary |regional )?(?:lymph )?nodes?)\b",
    re.IGNORECASE,
)
# "(IHC 3+ or IHC 2+/ISH+)" after "HER2-positive" says what every pathologist means by it.
_DEFINITION = re.compile(
    r"(?:(?<=positive)|(?<=negative)|(?<=low)|(?<=\+))\s?\((?:[^()]|\([^()]*\))*(?:IHC|ISH|immunohisto)"
    r"(?:[^()]|\([^()]*\))*\)",
    re.IGNORECASE,
)
_ACTIONABLE = re.compile(
    r"sensiti[sz]ing|sensitive|actionable|targetable|activating|amenable to|classic|common|driver|"
    r"(?:approved|available) ",
    re.IGNORECASE,
)
_NO_RESULT = re.compile(
    r"\s?(?:status|test|analys|assay|result|screen|level|or (?:neg|pos|wild|unknown)|/\s?(?:neg|pos|-))", re.IGNORECASE
)


@dataclass(frozen=True, slots=True)
class Term:
    start: int
    end: int
    rule: Rule


def stage_terms(text: str) -> Iterator[Term]:
    text = _SIGN_INSIDE.sub(r"\3\2\1", text)  # "stage ≥ II" is "≥ stage II"
    at_diagnosis = bool(_AT_DIAGNOSIS.search(text))
    for staging in groups_in(text):
        yield _term(staging, text, at_diagnosis=at_diagnosis)
    chain: list[Term] = []
    for staging in categories_in(text, alone=True):
        if not staging.values:
            continue
        term = _term(staging, text, at_diagnosis=at_diagnosis)
        is_next = chain and _BETWEEN_CATEGORIES.fullmatch(text, chain[-1].end, term.start) and staging.scale != Scale.T
        if is_next:
            chain[-1] = Term(chain[-1].start, term.end, all_of([chain[-1].rule, term.rule]))
        else:
            chain.append(term)
    yield from chain
    for match in _NODES.finditer(text):
        value = NODE_POSITIVE if (match[1] or match[2]).lower() == "positive" else NODE_NEGATIVE
        if not re.search(r"(?:\d|one|two|three|four|more|fewer|less)\s$", text[: match.start()]):
            yield Term(*match.span(), Staged(Scale.N, (value,)))


def marker_terms(text: str) -> Iterator[Term]:
    defined = {match.start(): match.end() for match in _DEFINITION.finditer(text)}
    text = _DEFINITION.sub(lambda match: " " * len(match[0]), text)
    actionable = bool(_ACTIONABLE.search(text))
    for items in lists_in(text):
        rules = [_marked(item, actionable=actionable) for item in items]
        end = defined.get(items[-1].end, items[-1].end)
        if all(rules) and not _NO_RESULT.match(text, end):
            by_place = {item.start: item for item in reversed(items)}  # the three of "triple-negative" are one
            named = sorted(by_place.values(), key=lambda item: item.start)
            joined = [
                all_of(r for i, r in zip(items, rules, strict=True) if r and i.start == each.start) for each in named
            ]
            yield Term(items[0].start, end, _listed(named, joined))


def _term(staging: Staging, text: str, *, at_diagnosis: bool) -> Term:
    start, end, values = staging.span.start, staging.span.end, staging.values
    lowest, highest = Category(0), Category(_HIGHEST[staging.scale])
    if said := _ONWARD.match(text, end) or _COMPARED.search(text, 0, start):
        start, end, low, high = min(start, said.start()), max(end, said.end()), values[-1].low, values[-1].high
        if said.lastgroup == "over" and not high.letters and high < highest:
            low = Category(high.rank + 1)
        elif said.lastgroup == "under" and not low.letters and low > lowest:
            high = Category(low.rank - 1)
        is_upward = said.lastgroup in ("up", "over")
        values = (
            *values[:-1],
            Categories(low, max(low, highest) if low.rank < highest.rank else Category(low.rank, low.letters and "d"))
            if is_upward
            else Categories(lowest, high),
        )
    return Term(start, end, Staged(staging.scale, values, staging.basis, at_diagnosis))


def _marked(item: Item, *, actionable: bool) -> Rule | None:
    said = item.said or item.by_ish
    if item.is_bare or item.is_target or said in (Said.UNTESTED, Said.UNCLEAR):
        return None
    variants = [replace(each, exon=item.gene.exon_of(each.change)) if each.change else each for each in item.variants]
    if variants[0].kind != Alteration.STATUS:
        is_general = actionable and not (item.change or item.exon)
        rule = any_of(Marked(variant, actionable=is_general) for variant in variants)
        return Not(rule) if said == Said.NO else None if said == Said.LOW else rule
    status = Marked(variants[0])
    if item.levels and not (said and item.gene.name == "HER2"):
        bound = _level(status, item.levels[0])
        return Not(bound) if bound and said == Said.NO and not isinstance(bound, Not) else bound
    if said == Said.LOW:
        return Marked(Variant("HER2", Alteration.LOW)) if item.gene.name == "HER2" else None
    return Not(status) if said == Said.NO else status if said or item.kinds else None


def _level(status: Marked, level: Quantity) -> Rule | None:
    def bound(number: float, *, above: bool) -> Marked:
        return replace(status, level=Quantity(number, level.unit, ">" if above else ">="))

    if level.up_to:
        return all_of([bound(level.number, above=False), Not(bound(level.up_to, above=True))])
    if level.comparator in ("<", "<="):
        return Not(bound(level.number, above=level.comparator == "<="))
    is_top_score = level.unit == "IHC" and level.number == 3
    return bound(level.number, above=level.comparator == ">") if level.comparator or is_top_score else None


def _listed(items: Sequence[Item], rules: Sequence[Rule]) -> Rule:
    """ "ER and/or PR positive, HER2-negative", "EGFR/ALK wild-type", "EGFR, ALK or ROS1 alterations"."""
    groups = [[rules[0]]]
    for i, (item, rule) in enumerate(zip(items[1:], rules[1:], strict=True), 1):
        before = groups[-1][-1]
        are_denied = isinstance(rule, Not), isinstance(before, Not)
        is_or = item.joined_by in ("or", "and/or")
        are_kin = not item.gene.is_status or item.gene.group == items[i - 1].gene.group != ""
        ends_in_or = any(each.joined_by in ("or", "and/or") for each in items[i:])
        if all(are_denied):
            is_choice = is_or and item.gene.is_status and not are_kin
        else:
            is_listed = item.joined_by == "/" or (item.joined_by in (",", "") and (ends_in_or or len(items) > 2))
            is_choice = is_or or (not any(are_denied) and are_kin and is_listed)
        if is_choice:
            groups[-1].append(rule)
        else:
            groups.append([rule])
    return all_of(map(any_of, groups))
