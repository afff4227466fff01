"""Lists of markers, in a note or a criterion: "EGFR/ALK neg", "negative for KRAS and NRAS mutations".

Items with only "and", "or", a comma or a slash between them make a list, which shares what stands before its first
item and after its last.
"""

import re

from model.chart import Quantity
from model.reading.tumours.genes import Gene
from model.reading.tumours.history import Alteration
from model.reading.tumours.marker_cues import LEAD, NAMED, kind_named
from model.reading.tumours.marker_items import Item, Said, items_at

_JOINER = re.compile(
    r"(?:-(?=[\s,]))?[\s)]*(?P<joiner>,?\s?(?:and/or|and|or|nor|plus)|[,/&]|)[\s(]*(?:(?:an?|the)\s)?", re.IGNORECASE
)
_RESPECTIVELY = re.compile(
    r"[\s:=]*((?:[+-]|pos\w*|neg\w*|\d{1,3}(?:%|(?=/\d{1,3}%)))(?:\s?/\s?(?:[+-]|pos\w*|neg\w*|\d{1,3}%|[0-3]\+?))+)",
    re.IGNORECASE,
)


def lists_in(text: str, topic: Gene | None = None) -> list[list[Item]]:
    """`topic` is the marker that was named last before this text, to which a bare "FISH negative" belongs."""
    lists: list[list[Item]] = []
    end = 0
    for match in NAMED.finditer(text):
        if match.start() < end:
            continue
        for item in items_at(match, lists[-1][-1].gene if lists else topic):
            joiner = _JOINER.fullmatch(text, end, max(end, item.start)) if lists else None
            if joiner and "\n" not in joiner[0]:
                item.joined_by = joiner["joiner"].strip(" ,").lower() or joiner["joiner"]
                lists[-1].append(item)
            else:
                lists.append([item])
            end = item.end
    end = 0
    for items in lists:
        _share_ending(items, text)
        _share_lead(items, text, end)
        end = items[-1].end
    return lists


def _share_ending(items: list[Item], text: str) -> None:
    """ "ER/PR positive", "EGFR or ALK alterations", "EGFR mutation and ALK fusion were not detected"."""
    last = items[-1]
    if len(items) > 1 and (each := _RESPECTIVELY.match(text, last.start + len(last.written))) and items[-2].is_bare:
        results = [result.strip().lower() for result in each[1].split("/")]
        for item, result in zip(items[-len(results) :], results, strict=False):
            item.said, item.levels = None, []
            if result[0].isdigit():
                item.levels = [Quantity(float(result.rstrip("%+")), "IHC" if item.gene.name == "HER2" else "%")]
            else:
                item.said = Said.YES if result[0] in "+p" else Said.NO
        last.end = each.end()
        return
    for item, following in zip(items[-2::-1], items[::-1], strict=False):
        is_denial = following.said in (Said.NO, Said.UNTESTED) and not following.is_adjective
        if item.is_bare and following.joined_by and following.written:
            if following.change or following.exon or (following.levels and following.joined_by == ","):
                continue
            item.kinds, item.said, item.levels = list(following.kinds), following.said, list(following.levels)
            item.is_plural, item.is_target, item.is_adjective = (
                following.is_plural,
                following.is_target,
                following.is_adjective,
            )
        elif not (item.said or item.by_ish or item.levels) and is_denial:
            if (
                following.is_plural
                or following.joined_by in ("or", "nor")
                or (following.joined_by == "/" and following.kinds)
            ):
                item.said, item.is_plural = following.said, following.is_plural
            elif following.joined_by != "," and not (item.change or item.exon):
                item.said = Said.UNCLEAR if following.kinds else None


def _share_lead(items: list[Item], text: str, since: int) -> None:
    """ "Negative for EGFR, ALK and ROS1", "mutations in KRAS or NRAS", "germline BRCA2"."""
    first = items[0]
    reach = max(since, first.start - 90)
    starts = (each.start() + reach for each in re.finditer(r"\b\w", text[reach : first.start]))
    lead = next((found for at in starts if (found := LEAD.match(text, at, first.start))), None)
    if not lead:
        return
    said = next((Said[role.upper()] for role in ("no", "yes", "untested", "unclear") if lead[role]), None)
    kind = kind_named(lead["kind"]) if lead["kind"] else Alteration.MUTATION if lead["adjective"] else None
    is_kept = (lead["no"] or "").lower() in ("intact", "retained", "preserved")
    reaches_all = " " in (lead["no"] or "") or any(item.joined_by in ("or", "nor", "/") for item in items) or kind
    if said or kind or lead["origin"]:
        for item in [each for each in items if each.start == first.start]:
            item.start = lead.start()
    if lead["exon"] and not first.exon:
        first.exon = int(lead["exon"])
    for item in items:
        item.origin = item.origin or (lead["origin"] or "").lower()
        if (kind or is_kept) and not item.kinds:
            item.kinds = [kind or Alteration.LOSS]
        is_reached = item is first or item.joined_by in ("or", "nor", "/") or (item.is_adjective and reaches_all)
        if said == Said.NO and is_reached and Said.YES in (item.said, item.by_ish):  # "no EGFR mutation detected"
            item.said, item.by_ish = Said.NO, None
        elif said == Said.NO and item is first and item.is_adjective:  # "not triple-negative"
            item.said = Said.UNTESTED
        elif item.said or item.by_ish or item.levels:
            said = None
        elif said and item is not first and not reaches_all and (item.change or item.exon):
            item.said = Said.UNCLEAR if said == Said.NO else None
        else:
            item.said = said
