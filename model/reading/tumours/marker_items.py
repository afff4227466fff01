"""A marker's name with the words that describe it: "EGFR exon 19 del", "HER2 2+, FISH amplified"."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from model.chart import Quantity
from model.reading.tumours.genes import GENES, Gene, gene_named, kind_of, one_letter
from model.reading.tumours.history import Alteration, Variant
from model.reading.tumours.marker_cues import (
    ADJECTIVES,
    ASIDE,
    COMPARATORS,
    FUSED_TO,
    GAP,
    GOES_ON,
    HYPHEN,
    NAMED,
    OR_KIND,
    SIGN,
    WORD,
    WORDS,
    kind_named,
)


class Said(Enum):
    YES = auto()
    NO = auto()
    UNCLEAR = auto()  # equivocal, or of unknown significance
    UNTESTED = auto()  # pending, ordered, failed
    LOW = auto()


@dataclass(slots=True)
class Item:
    gene: Gene
    start: int
    end: int
    written: str
    kinds: list[Alteration] = field(default_factory=list)  # several in "FGFR mutation or fusion"
    exon: int | None = None
    change: str = ""
    origin: str = ""
    said: Said | None = None
    by_ish: Said | None = None  # what in situ hybridization showed
    ratio: float | None = None  # of HER2 to the centromere, by hybridization
    levels: list[Quantity] = field(default_factory=list)
    is_adjective: bool = False  # "EGFR-mutant" is its own verdict
    is_plural: bool = False  # "... were negative"
    is_target: bool = False  # "EGFR inhibitor" names a drug
    joined_by: str | None = None  # what stands between it and the item before it in a list

    @property
    def is_bare(self) -> bool:
        return not (self.kinds or self.exon or self.change or self.said or self.by_ish or self.levels or self.ratio)

    @property
    def variants(self) -> list[Variant]:
        gene, exon = self.gene, self.gene.exon_of(self.change) or self.exon
        kinds = self.kinds or [Alteration.MUTATION if exon else Alteration.ANY]
        if self.change:
            is_general = kinds[0] in (Alteration.ANY, Alteration.MUTATION)
            kinds = [kind_of(self.change) if is_general or kind_of(self.change) != Alteration.MUTATION else kinds[0]]
        is_gene = gene.name == "HER2" and (
            exon
            or self.change
            or self.written.upper() == "ERBB2"
            or {Alteration.MUTATION, Alteration.ANY} & {*self.kinds}
        )
        if gene.is_status and not is_gene:
            return [Variant(gene.name, Alteration.STATUS)]
        if "fused" in gene.tags and not self.change and kinds[0] == Alteration.MUTATION:
            kinds = [Alteration.ANY]  # people say "ALK mutation" of a fusion
        return [Variant(gene.name, kind, exon, self.change, self.origin) for kind in dict.fromkeys(kinds)]


_ONLY_IN = {"L858R": "EGFR", "T790M": "EGFR", "C797S": "EGFR", "V600E": "BRAF", "V600K": "BRAF", "V617F": "JAK2"}


def items_at(match: re.Match[str], topic: Gene | None) -> Iterator[Item]:
    text = match.string
    if triple := match["triple"]:
        said = Said.YES if triple.lower().endswith("positive") else Said.NO
        yield from (
            Item(GENES[name], *match.span(), triple, said=said, is_adjective=True) for name in ("ER", "PR", "HER2")
        )
        return
    is_of_unknown = re.search(r"\b[A-Z][A-Z\d]{2,7}[\s(]+$", text[max(0, match.start() - 12) : match.start()])
    gene = (
        gene_named(match["name"])
        if match["name"]
        else _implied(text[match.start() :][:20], None if is_of_unknown else topic)
    )
    if not gene or text[max(0, match.start() - 5) : match.start()].lower() in ("anti-", "anti "):
        return
    item = Item(gene, *match.span(), match["name"] or "")
    prefix, suffix = match["prefix"] or "", (match["suffix"] or "").strip("-").lower()
    if (prefix and (prefix in "dp") != (item.written == "MMR")) or (
        suffix in ("h", "l", "s", "hi") and not gene.is_status
    ):
        return
    item.origin = {"g": "germline", "s": "somatic"}.get(prefix, "")
    item.said = {"wt": Said.NO, "l": Said.NO, "s": Said.NO, "p": Said.NO, "g": None, "": None}.get(
        suffix or prefix.strip("s"), Said.YES
    )
    if "m" in (prefix, suffix):
        item.kinds.append(Alteration.MUTATION)
    if match["partner"] or (fused := FUSED_TO.match(text, item.end)):
        item.kinds.append(Alteration.FUSION)
        item.end = fused.end() if not match["partner"] and fused else item.end
    item.is_adjective = item.said is not None
    _describe(item, text)
    if item.end > item.start and (item.written != "MS" or item.said == Said.NO):
        yield item


def _implied(words: str, topic: Gene | None) -> Gene | None:
    """The gene of a change or a test that is written without it."""
    if name := next((name for change, name in _ONLY_IN.items() if words.removeprefix("p.").startswith(change)), ""):
        return GENES[name]
    if re.match(r"[ct]ps", words, re.IGNORECASE):
        return GENES["PD-L1"]
    if re.match(r"[fcs]?ish", words, re.IGNORECASE):
        return topic if topic and topic.name == "HER2" else None
    if re.match(r"(?:exon|ex)\s?19\s?del|del\s?19|19\s?del", words, re.IGNORECASE):
        return GENES["EGFR"]
    return topic if topic and (not topic.is_status or topic.name == "HER2") else None


def _describe(item: Item, text: str) -> None:
    """Takes the words after the name, for as long as they describe it."""
    at, scale, is_ish = item.end, "", False
    while True:
        sign = SIGN.match(text, at) if at == item.end else None
        is_dash = sign and sign["sign"] == "-" and (HYPHEN.match(text, at) or (text[at] == " " and "(" not in sign[0]))
        is_dash = is_dash or (sign and re.match(r" \+ \w", text[at:]))
        if sign and not is_dash and (is_ish or not item.said) and not item.levels[1:]:
            _say(item, Said.YES if sign["sign"] == "+" else Said.NO, is_ish=is_ish)
            at = item.end = sign.end()
            continue
        gap = GAP.match(text, at)
        start = gap.end() if gap else at
        word = WORD.match(text, start) or _after_break(item, text, at)
        if not word:
            if (aside := ASIDE.match(text, at)) and _is_aside(aside[0], item):
                item.end = aside.end() if at == item.end or NAMED.search(aside[0]) else item.end
                at = aside.end()
                continue
            break
        role = next(name for name in WORDS if word[name] is not None)
        if role == "target":
            item.is_target = not item.is_adjective and not item.said
            break
        if role in ("ish", "scale"):
            is_ish, scale = role == "ish", "CPS" if word[0].lower().startswith("c") else ""
        elif not _take(item, role, word, scale, is_ish=is_ish):
            break
        at = word.end()
        item.end = item.end if role in ("filler", "plural") else at
    if text[item.end : item.end + 1] == ")" and text.count("(", item.start, item.end) > text.count(
        ")", item.start, item.end
    ):
        item.end += 1


def _after_break(item: Item, text: str, at: int) -> re.Match[str] | None:
    """What belongs to the item though a comma or an "or" comes first."""
    at += text[at : at + 1] == ")"
    onward = (OR_KIND.match(text, at) if item.kinds else None) or GOES_ON.match(text, at)
    return WORD.match(text, onward.end()) if onward else None


def _is_aside(words: str, item: Item) -> bool:
    """ "(ER)", "(D5F3)" and "(SP1 clone)", but not another marker in brackets."""
    return all(gene_named(each["name"]) == item.gene for each in NAMED.finditer(words) if each["name"])


def _take(item: Item, role: str, word: re.Match[str], scale: str, *, is_ish: bool) -> bool:
    """False if the word begins another item."""
    said = word[0].lower()
    if role in ("yes", "no", "unclear", "untested", "low"):
        is_lost = said == "absent" and item.gene.group == "MSI"
        if Alteration.LOSS in item.kinds and re.search("expression|staining", said):
            return True  # "loss (no expression)"
        if item.gene.group == "MSI" and (is_lost or said in ("intact", "retained", "preserved")):
            item.kinds.append(Alteration.LOSS)
        elif said.endswith("amplified") and not item.gene.is_status:
            item.kinds.append(Alteration.AMPLIFICATION)
        _say(item, Said.YES if is_lost else Said[role.upper()], is_ish=is_ish or said.endswith("amplified"))
    elif role == "adjective":
        item.kinds.append(ADJECTIVES.get(said[:3], Alteration.MUTATION if said == "driven" else Alteration.FUSION))
        item.is_adjective = True
        _say(item, Said.YES, is_ish=is_ish or said == "amplified")
    elif role == "exon":
        exon = int(word["exon_number"] or word["short"] or word["bare"])
        if item.exon not in (None, exon):
            return False
        item.exon = exon
        if kind := word["exon_kind"] or word["short_kind"] or word["bare_kind"]:
            item.kinds.insert(0, kind_named(kind))
    elif role == "change":
        change = one_letter(word[0])
        if item.change not in ("", change) or (item.exon and item.gene.exon_of(change) not in (None, item.exon)):
            return False
        item.change = change
    elif role == "kind":
        is_further = item.kinds and not re.search(r"(?:or|/|,)\s?(?:gene )?$", word.string[: word.start()])
        if not is_further or item.kinds[-1] == Alteration.ANY:
            item.kinds[len(item.kinds) - bool(is_further) :] = [kind_named(said)]
    elif role == "score":
        item.levels.append(Quantity(int(word["points"] or word["zero"] or 3), "IHC"))
    elif role == "level":
        return _take_level(item, word, scale)
    elif role == "allred" and item.gene.group == "HR":
        item.said = item.said or (Said.YES if int(word["allred_score"] or word["eighths"]) > 2 else Said.NO)
    elif role == "ratio":
        item.ratio = float(word["ratio_number"])
    elif role == "origin":
        item.origin = said
    elif role == "plural":
        item.is_plural = True
    return True


def _take_level(item: Item, word: re.Match[str], scale: str) -> bool:
    name, number = item.gene.name, float(word["number"])
    is_percent = (word["unit"] or "").lower() in ("%", "percent")
    if name == "HER2" and word[0].strip() == "0":
        unit = "IHC"
    elif name == "PD-L1" and (scale or is_percent or not number):
        unit = scale or "%"
    elif name in ("ER", "PR", "HR") and is_percent:
        unit = "%"
    elif name == "TMB" and not is_percent:
        unit = "mut/Mb"
    else:
        return is_percent
    comparator = ">=" if word["or_more"] else COMPARATORS.get((word["compare"] or "").lower())
    if number <= 100 or name == "TMB":
        item.levels.append(Quantity(number, unit, comparator, float(word["up_to"]) if word["up_to"] else None))
    return True


def _say(item: Item, said: Said, *, is_ish: bool) -> None:
    """The first verdict stands, unless a later one takes it back: "MSI-high not detected", "detected (VUS)"."""
    if is_ish and item.gene.name == "HER2":
        item.by_ish = item.by_ish or said
    elif (
        item.said is None
        or (item.said == Said.YES and said in (Said.UNCLEAR, Said.UNTESTED))
        or (item.said == Said.YES and said == Said.NO and (item.gene.name in ("MSI", "TMB") or not item.gene.is_status))
    ):
        item.said = said
