"""The results of a tumour's biomarker tests."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from model.chart import Quantity
from model.reading.notes.finding import Assertion, Span
from model.reading.tumours.genes import Gene
from model.reading.tumours.history import Alteration, Marker, Variant
from model.reading.tumours.marker_items import Item, Said
from model.reading.tumours.marker_lists import lists_in
from model.reading.tumours.passages import Passage, Section
from model.screening import Says

# The lowest level that is positive, by ASCO/CAP for the receptors and by the FDA's label for TMB.
POSITIVE_FROM = {"ER": 1, "PR": 1, "HR": 1, "PD-L1": 1, "TMB": 10}

_MENU = 3  # genes
_AMPLIFIED = 2  # a lower ratio may still be positive, by the number of copies
_VERDICTS = {Said.YES: True, Said.NO: False, Said.UNCLEAR: None}
_OF_SECTION = {Section.FOUND: Said.YES, Section.NEGATIVES: Said.NO, Section.UNCERTAIN: Said.UNCLEAR}
_IN_BLOOD = re.compile(r"ctdna|cfdna|liquid biopsy|plasma|guardant|cell-free|circulating tumou?r", re.IGNORECASE)
_INHERITED = re.compile(r"germline|hereditary|invitae|myriad|ambry|genetic (?:testing|counsel)", re.IGNORECASE)
_OF_RECEPTORS = re.compile(r"\bER\b|her-?\s?2|estrogen|progesterone|breast|pgr|receptor", re.IGNORECASE)
# A denial whose reach is not known: "not indicative of mismatch repair deficiency".
_DENIED = re.compile(
    r"\b(?:no|not|nor|without|absence|lack\w*|unlikely|exclud\w+|against)\b(?:(?!\bbut\b)[^,;:(|]){0,45}$",
    re.IGNORECASE,
)
_DENIED_NEXT = re.compile(
    r"[^,;:(|]{0,25}\b(?:(?:is|was|were|are) (?:not|absent|unlikely|negative)|ruled out|excluded)\b", re.IGNORECASE
)
_SOUGHT = re.compile(
    r"\b(?:if|whether|should|would|eligib\w+|trials? (?:for|of|in)|stud(?:y|ies) (?:for|of|in)|requires?|mandates?"
    r"|await\w*|likely to|likelihood|chance|suspect\w*|enrol\w+ in|(?:send|sent) \w+ for|emergence of"
    r"|look\w* for"
    r"|(?:test\w*|evaluat\w+|assess\w*|screen\w*|check\w*|biops\w+|sent|send) for|to "
    r"(?:assess|confirm|check|evaluate|exclude))\b[^;:]*$",
    re.IGNORECASE,
)


def markers_in(passage: Passage, topic: Gene | None) -> Iterator[tuple[Span, Marker]]:
    text = passage.text
    lists = lists_in(text, topic)
    if _is_menu([item for items in lists for item in items], passage):
        return
    ends = [0, *(items[-1].end for items in lists)]
    for item, since in ((item, since) for items, since in zip(lists, ends, strict=False) for item in items):
        if passage.section == Section.OPTIONS and not (item.said or item.change):
            continue
        if item.is_target or not passage.is_own(item.end - 1) or _is_other_sense(item, passage):
            continue
        if _SOUGHT.search(text, 0, item.start) and not (item.said == Said.NO and not item.is_adjective):
            continue
        for variant, present, level in _results(item, passage):
            if not variant.origin and not item.gene.is_status and _INHERITED.search(text):
                variant = replace(variant, origin="germline")
            span = Span(item.start, item.end)
            if present and (_DENIED.search(text, since, item.start) or _DENIED_NEXT.match(text, item.end)):
                present = None
            says = Says.NOW if present else Says.ABSENT
            # Plasma misses a third of what the tissue holds, so its silence is no negative.
            sure = present is not False or not _IN_BLOOD.search(text + passage.title)
            cited = passage.cite(span, result_in_words(variant, present, level), says, sure=sure)
            yield span, Marker(variant, present, level, **cited)


def result_in_words(variant: Variant, present: bool | None, level: Quantity | None = None) -> str:
    if variant.kind == Alteration.LOW:
        return "HER2 low" if present else "HER2 not low"
    if variant.kind != Alteration.STATUS:
        return {True: f"{variant}", False: f"no {variant}", None: f"{variant} of uncertain meaning"}[present]
    if variant.name == "MSI":
        return {True: "MSI-high or dMMR", False: "MSS or pMMR", None: "MSI equivocal"}[present]
    words = ("high", "low") if variant.name == "TMB" else ("positive", "negative")
    verdict = "equivocal" if present is None else words[not present]
    return f"{variant.name} {verdict}" + (f" ({level_in_words(level)})" if level else "")


def level_in_words(level: Quantity) -> str:
    number = f"{level.comparator or ''}{level.number:g}" + (f"–{level.up_to:g}" if level.up_to else "")
    forms = {"%": "{}%", "CPS": "CPS {}", "IHC": "IHC {}+" if level.number else "IHC {}"}
    return forms.get(level.unit, "{} " + level.unit).format(number)


def at_least(level: Quantity, number: float) -> bool | None:
    """None if the level is a range that lies on both sides."""
    low = -1 if level.comparator in ("<", "<=") else level.number
    high = float("inf") if level.comparator in (">", ">=") else level.up_to or level.number
    if high < number or (high == number and level.comparator == "<"):
        return False
    return True if low >= number else None


def _results(item: Item, passage: Passage) -> Iterator[tuple[Variant, bool | None, Quantity | None]]:
    listed = _OF_SECTION.get(passage.section)
    said = Said.UNCLEAR if listed == Said.UNCLEAR else item.said
    if said == Said.UNTESTED and not item.levels:
        return
    for variant in item.variants:
        if variant.kind == Alteration.STATUS:
            yield from _status(item, variant, said or (listed if listed == Said.NO else None))
            continue
        verdict = (
            said or item.by_ish or (listed if listed == Said.NO or (item.is_bare and _is_alone(passage)) else None)
        )
        if not verdict and (item.kinds or item.change or item.exon):
            is_denied = passage.context(item.start).assertion == Assertion.NEGATED and not item.change
            verdict = Said.UNCLEAR if is_denied else None if _is_test_name(item, passage) else Said.YES
        if verdict in _VERDICTS:
            yield variant, _VERDICTS[verdict], None


def _status(item: Item, variant: Variant, said: Said | None) -> Iterator[tuple[Variant, bool | None, Quantity | None]]:
    name = variant.name
    if name == "HER2":
        yield from _her2(item, variant, said)
        return
    if said == Said.LOW:
        said = Said.NO if name in ("MSI", "TMB") else Said.UNCLEAR
    if not said and name == "MSI" and Alteration.LOSS in item.kinds:
        said = Said.YES
    levels = [level for level in item.levels if level.unit != "IHC"] if name in POSITIVE_FROM else []
    for level in levels:
        yield variant, _VERDICTS[said] if said in _VERDICTS else at_least(level, POSITIVE_FROM[name]), level
    if not levels and said in _VERDICTS:
        yield variant, _VERDICTS[said], None


def _her2(item: Item, variant: Variant, said: Said | None) -> Iterator[tuple[Variant, bool | None, Quantity | None]]:
    """IHC 3+ is positive, 0 and 1+ are negative, and hybridization decides 2+."""
    score = next((level for level in item.levels if level.unit == "IHC"), None)
    if Alteration.AMPLIFICATION in item.kinds and not item.by_ish:
        if said == Said.NO:  # sequencing misses some, and the protein can be overexpressed without it
            yield Variant("HER2", Alteration.AMPLIFICATION), False, None
            return
        said = said or Said.YES
    votes = {
        {Said.YES: True, Said.NO: False, Said.LOW: False}.get(said) if said else None,
        _VERDICTS.get(item.by_ish) if item.by_ish else None,
        item.ratio >= _AMPLIFIED if item.ratio and not item.by_ish and (item.ratio >= _AMPLIFIED or said) else None,
        {0: False, 1: False, 3: True}.get(int(score.number)) if score else None,
    } - {None}
    if votes or score or Said.UNCLEAR in (said, item.by_ish):
        yield variant, votes.pop() if len(votes) == 1 else None, score
    if said == Said.LOW:
        yield Variant("HER2", Alteration.LOW), True, None


def _is_menu(items: Sequence[Item], passage: Passage) -> bool:
    """No tumour has three driver genes altered, so a list of them with no verdict is what a test looks for."""
    drivers = {
        item.gene.name for item in items if not item.is_bare and not item.said and item.gene.tags & {"driver", "fused"}
    }
    return len(drivers - {"HER2"}) >= _MENU and passage.section not in _OF_SECTION


def _is_other_sense(item: Item, passage: Passage) -> bool:
    """ "HR 88%", "PR" for a partial response, "MMR" the vaccine, and the "pH" of a blood gas."""
    if item.written in ("PR", "HR") and not _OF_RECEPTORS.search(passage.before[-120:] + passage.text):
        return not (item.written == "HR" and item.said in (Said.YES, Said.NO))
    if item.written == "MMR":
        return bool(re.search(r"vaccin|titer|immun(?!o)|igg", passage.text, re.IGNORECASE))
    return item.written.lower() in ("estrogen", "progesterone") and not (
        item.said in _VERDICTS and _OF_RECEPTORS.search(passage.text)
    )


def _is_test_name(item: Item, passage: Passage) -> bool:
    """ "EGFR mutation analysis", and a form's label with no answer."""
    return bool(
        re.match(
            r"\s?(?:analysis|test|status|panel|assay|stud|screen|result|:\s*$|\?)",
            passage.text[item.end :],
            re.IGNORECASE,
        )
    )


def _is_alone(passage: Passage) -> bool:
    """A list of names, and no sentence about them."""
    return not re.search(r"\b[a-z]{4,}\b", passage.text.rpartition(":")[2])
