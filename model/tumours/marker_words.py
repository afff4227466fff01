"""The words around a marker's name, in a note or a criterion: "EGFR/ALK neg", "HER2 2+, FISH amplified".

A name and the words that describe it make an item. Items with only "and", "or", a comma or a slash between them make
a list, which shares what stands before its first item ("negative for") and after its last ("were not detected").
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto

from model.chart import Comparator, Quantity
from model.tumours.genes import CHANGE, GENES, NAME, Gene, gene_named, kind_of, one_letter
from model.tumours.history import Alteration, Variant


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
        gene, exon = self.gene, self.exon or self.gene.exon_of(self.change)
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


_KINDS = {
    Alteration.INSERTION: r"insertions?|ins|duplications?",
    Alteration.DELETION: r"deletions?|del",
    Alteration.FUSION: r"fusions?|rearrangements?|translocations?",
    Alteration.AMPLIFICATION: r"(?:co-?)?amplifications?|amp|copy[\s-]number gain",
    Alteration.MUTATION: r"mutations?|mut|skipping|missense|nonsense|frameshift|truncation|splice(?: site)?|snv"
    r"|stop gain",
    Alteration.ANY: r"alterations?|aberrations?|variants?|abnormalit(?:y|ies)|loss[\s-]of[\s-]function|inactivation",
    Alteration.LOSS: r"(?:copy[\s-]number )?loss|lost",
}
_ADJECTIVES = {"mut": Alteration.MUTATION, "amp": Alteration.AMPLIFICATION, "alt": Alteration.ANY}
_KIND = "|".join(_KINDS.values())
_NUMBER = r"\d{1,3}(?:\.\d+)?"
_COMPARATORS: dict[str, Comparator] = {
    **dict.fromkeys(("<", "less than", "below", "under"), "<"),
    **dict.fromkeys(("<=", "=<", "≤", "</=", "at most"), "<="),
    **dict.fromkeys((">", "greater than", "more than", "above", "over"), ">"),
    **dict.fromkeys((">=", "=>", "≥", ">/=", "at least", "greater than or equal to"), ">="),
}
_COMPARE = "|".join(sorted(map(re.escape, _COMPARATORS), key=len, reverse=True))
_WORDS = {
    "target": r"(?:(?:tyrosine )?kinase )?inhibit\w+|tkis?|directed|target\w+|antibod\w+|therap\w+|blockade|agents?"
    r"|phos\w*"
    r"|pathways?|interval|degraders?|modulators?|antagonists?|vaccine",
    "skip": rf"(?:vaf|af|maf|cfdna|(?:variant )?allele (?:frequency|fraction))[\s:=]*{_NUMBER}\s?%?|"
    r"(?-i:c\.[\d(*-]\S*|N[MP]_[\d.]+)"
    r"|allred(?: score)?[\s:]*\d(?:/8)?|clone \S+|22c3|28-8|sp\d+|d5f3|4b5",
    "ratio": rf"(?:her2/cep17 )?ratio[\s:=of]*(?P<ratio_number>{_NUMBER})",
    "untested": r"pending|ordered|sent|awaited|requested|unknown(?! sig)|undetermined|qns|insufficient|failed"
    r"|to follow|cannot be \w+"
    r"|not (?:yet )?(?:been )?(?:done|performed|tested|assessed|available|known|evaluable|reported|applicable)"
    r"|in process|n/a"
    r"|(?:will|to) be \w+",
    "unclear": r"equivocal|indeterminate|borderline|intermediate|vus|(?:un(?:known|certain)|unclear) "
    r"(?:clinical )?significance",
    "no": r"not? (?:\w+ ){0,2}?(?:detected|identified|found|present|seen|observed)|(?:not |non[\s-]?|un)"
    r"(?:amplified|mutated|mutant|rearranged|overexpress\w+)"
    rf"|no (?:\w+ ){{0,2}}?(?:{_KIND}|expression|staining|overexpression)|negative|negativity|neg|wild[\s-]?type|wt"
    r"|absent|undetected|normal"
    r"|stable|stability|proficient|proficiency|intact|retained|preserved",
    "low": r"(?:ultra[\s-]?)?low(?![\s-]positive|[\s-]grade|[\s-]risk)",
    "yes": r"(?:low[\s-])?positive|positivity|pos|detected|present|identified|found|overexpress\w+|expressing|high"
    r"(?![\s-](?:grade|risk))|hi"
    r"|deficient|deficiency|unstable",
    "adjective": r"mutant|mutated|amplified|altered|rearranged|translocated|driven",
    "ish": r"(?:[fcsd]|d-?)?ish|(?:fluorescen\w+ )?in[\s-]situ hybridi[sz]ation",
    "exon": r"(?:exons?|ex)\s?(?P<exon_number>\d\d?)(?:\s?(?P<exon_kind>del|ins)(?![a-z]))?|"
    r"(?P<short_kind>del|ins)\s?(?P<short>19|20)"
    r"|e?(?P<bare>19|20)\s?(?P<bare_kind>del|ins)",
    "change": CHANGE,
    "score": r"(?:(?:ihc|score|scored)[\s:=]*(?:of\s)?)?(?P<points>[0-3])\s?\+|(?:ihc|score)[\s:=]*(?:of\s)?"
    r"(?P<zero>[0-3])(?![\d.%])|\+\+\+",
    "scale": r"cps|combined positive score|tps|tumou?r proportion score",
    "level": rf"(?P<compare>{_COMPARE})?\s?[~≈]?\s?(?P<number>{_NUMBER})(?:\s?%?\s?(?:-|to)\s?(?P<up_to>{_NUMBER}))?"
    r"\s?(?P<unit>%|percent|mut(?:ation)?s?\s?(?:/|per )\s?m(?:b|egabase)|m/mb)?(?![\d/]|\.\d)"
    r"(?P<or_more> or (?:more|greater|higher))?",
    "kind": _KIND,
    "origin": r"germline|somatic",
    "plural": r"were|are|all|both",
    "filler": r"genes?|genome|genomic|genetic|proteins?|receptors?|status|test(?:s|ing|ed)?|results?|analysis|by|via"
    r"|is|was|in|at|of|with"
    r"|an?|the|showed|shows|revealed|ihc|immunohistochemi\w+|immunostain\w*|immune stain|stain\w*|pcr|ngs|seq|[dr]na"
    r"|tumou?r|cells?"
    r"|activating|sensiti[sz]ing|pathogenic|likely|deleterious|known|point|hotspot|classical?|common|in-?frame"
    r"|substitution|proto-oncogene"
    r"|expression|nuclear|nuclei|strong(?:ly)?|weak(?:ly)?|moderate(?:ly)?|diffuse(?:ly)?|focal(?:ly)?|approximately"
    r"|about|score"
    r"|reflex|again|also|now|remains|biallelic|homozygous|gof|lof|interpretation|overall|final|ag|presence|specimen"
    r"|tissue",
}
_WORD = re.compile(
    rf"(?:{'|'.join(f'(?P<{name}>{pattern})' for name, pattern in _WORDS.items())})(?:(?<=[+%*])|(?![a-z\d]))",
    re.IGNORECASE,
)
_GAP = re.compile(r"(?::\s+)?[ :|=()\[\]→]*(?:-(?=[\s\w])\s?)?")
_SIGN = re.compile(
    r"\s?\(?(?P<sign>\+(?!/-(?![/+]))|-(?=[\s/,;.)]|$)(?!\s\S*[a-z\d]{0}(?<=\s-\s)))(?:ve)?\)?|(?P<ve>\s?-ve)",
    re.IGNORECASE,
)
_HYPHEN = re.compile(
    r"-[\s,]*(?:and/or|and|or|/)?\s?[\w-]{1,12}(?:-[\s,]*(?:and|or)\s\w{1,12})?-"
    r"(?:positive|mutant|mutated|directed|targeted)",
    re.IGNORECASE,
)
_GOES_ON = re.compile(
    rf"[,;/]?\s?(?:(?:but|and|with)\s)?(?=(?:reflex\s)?(?:{_WORDS['ish']}|ihc|{_WORDS['scale']}|non[\s-]?amplified"
    r"|not amplified|amplified|ratio|vaf"
    rf"|[<>≤≥]?\d+\s?%|vus|(?:a )?variant of un|(?-i:p\.)))",
    re.IGNORECASE,
)
_OR_KIND = re.compile(rf"\s?(?:/|,?\s(?:and/or|or)\s|,\s)(?:gene\s)?(?=(?:{_KIND})\b(?!\s(?:of|in)\s))", re.IGNORECASE)
_ASIDE = re.compile(r"\s?\([^()]{1,40}\)")
_JOINER = re.compile(
    r"(?:-(?=[\s,]))?[\s)]*(?P<joiner>,?\s?(?:and/or|and|or|nor|plus)|[,/&]|)[\s(]*(?:(?:an?|the)\s)?", re.IGNORECASE
)
_NAMED = re.compile(
    rf"(?<![a-z\d])(?:(?P<partner>(?-i:[A-Z][A-Z\d]{{2,7}}))(?:-|::)(?=ALK|ROS1|RET|NTRK|NRG1))?"
    r"(?P<prefix>(?-i:[gsdp]|m(?=BRCA|IDH)))?"
    rf"(?P<name>{NAME})(?P<suffix>(?-i:m|wt|hi|-?H|-?L|S|(?<=MMR)-?[dpDP]))?"
    rf"(?=ex\s?\d|vIII|[A-Z]\d{{2,3}}[A-Z]\b|[^a-z\d]|$)"
    r"|\b(?P<triple>triple[\s-](?:negative|positive)|(?-i:m?TNBC))\b"
    r"|(?<![\w.])(?=(?:exons?|ex)\s?\d|(?:del|ins)\s?(?:19|20)\b|(?:19|20)\s?(?:del|ins)|"
    r"(?-i:(?:p\.)?[A-Z]\d{2,4}[A-Z]\b)|[fcs]?ish\b|[ct]ps\b)",
    re.IGNORECASE,
)
_FUSED_TO = re.compile(r"(?:-|::)(?-i:[A-Z][A-Z\d]{2,7})(?=\s(?:gene )?(?:fusion|rearr))")
_ONLY_IN = {"L858R": "EGFR", "T790M": "EGFR", "C797S": "EGFR", "V600E": "BRAF", "V600K": "BRAF", "V617F": "JAK2"}
_LEAD = re.compile(
    r"(?:(?P<no>negative for|no evidence (?:of|for)|did not (?:show|reveal|detect|identify|have)|(?:does|do) not "
    r"(?:have|harbou?r|carry)"
    r"|not?|neither|low probability of|without|lack(?:s|ing)?(?: of)?|absence of|wild[\s-]?type(?: for)?|"
    r"(?:intact|retained|preserved)|non-?)|"
    r"(?P<yes>positive for)"
    r"|(?P<untested>(?:test(?:ed|ing)?|evaluat\w+|assess\w*|screen\w*|look\w*|send|sent|pending|check\w*)(?: for)?"
    r"|await\w*|rule out|r/o)"
    r"|(?P<unclear>vus|variants? of un\w+ significance))?\s?:?\s?"
    r"(?:(?:an?|any|the|known|other|actionable|reportable|detectable|targetable|activating|sensiti[sz]ing|pathogenic"
    r"|deleterious|driver"
    r"|nuclear|expression|in|of|(?P<origin>germline|somatic))\s){0,5}"
    rf"(?:(?:(?:exon\s?(?P<exon>\d\d?)\s)?(?P<kind>{_KIND})(?:\s(?:or|and)\s(?:{_KIND}))?|"
    r"(?P<adjective>mutant|mutated))"
    r"(?:\s(?:(?:was|were|of|nuclear|expression|detected|identified|found)\s){0,3}(?:in|of|involving|for)\s(?:the\s)?"
    r"|\s"
    r"(?<=mutant )|\s(?<=mutated )|\s?[:(]\s?))?$",
    re.IGNORECASE,
)
_RESPECTIVELY = re.compile(
    r"[\s:=]*((?:[+-]|pos\w*|neg\w*|\d{1,3}%)(?:\s?/\s?(?:[+-]|pos\w*|neg\w*|\d{1,3}%|[0-3]\+?))+)", re.IGNORECASE
)


def lists_in(text: str, topic: Gene | None = None) -> list[list[Item]]:
    """`topic` is the marker that was named last before this text, to which a bare "FISH negative" belongs."""
    lists: list[list[Item]] = []
    end = 0
    for match in _NAMED.finditer(text):
        if match.start() < end:
            continue
        for item in _items(match, lists[-1][-1].gene if lists else topic):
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


def _items(match: re.Match[str], topic: Gene | None) -> Iterator[Item]:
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
    if match["partner"] or (fused := _FUSED_TO.match(text, item.end)):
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
        sign = _SIGN.match(text, at) if at == item.end else None
        is_dash = sign and sign["sign"] == "-" and (_HYPHEN.match(text, at) or (text[at] == " " and "(" not in sign[0]))
        is_dash = is_dash or (sign and re.match(r" \+ \w", text[at:]))
        if sign and not is_dash and (is_ish or not item.said) and not item.levels[1:]:
            _say(item, Said.YES if sign["sign"] == "+" else Said.NO, is_ish=is_ish)
            at = item.end = sign.end()
            continue
        gap = _GAP.match(text, at)
        start = gap.end() if gap else at
        word = _WORD.match(text, start) or _after_break(item, text, at)
        if not word:
            if (aside := _ASIDE.match(text, at)) and _is_aside(aside[0], item):
                item.end = aside.end() if at == item.end or _NAMED.search(aside[0]) else item.end
                at = aside.end()
                continue
            break
        role = next(name for name in _WORDS if word[name] is not None)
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
    onward = (_OR_KIND.match(text, at) if item.kinds else None) or _GOES_ON.match(text, at)
    return _WORD.match(text, onward.end()) if onward else None


def _is_aside(words: str, item: Item) -> bool:
    """ "(ER)", "(D5F3)" and "(SP1 clone)", but not another marker in brackets."""
    return all(gene_named(each["name"]) == item.gene for each in _NAMED.finditer(words) if each["name"])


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
        item.kinds.append(_ADJECTIVES.get(said[:3], Alteration.MUTATION if said == "driven" else Alteration.FUSION))
        item.is_adjective = True
        _say(item, Said.YES, is_ish=is_ish or said == "amplified")
    elif role == "exon":
        exon = int(word["exon_number"] or word["short"] or word["bare"])
        if item.exon not in (None, exon):
            return False
        item.exon = exon
        if kind := word["exon_kind"] or word["short_kind"] or word["bare_kind"]:
            item.kinds.insert(0, _kind(kind))
    elif role == "change":
        change = one_letter(word[0])
        if item.change not in ("", change) or (item.exon and item.gene.exon_of(change) not in (None, item.exon)):
            return False
        item.change = change
    elif role == "kind":
        is_further = item.kinds and not re.search(r"(?:or|/|,)\s?(?:gene )?$", word.string[: word.start()])
        if not is_further or item.kinds[-1] == Alteration.ANY:
            item.kinds[len(item.kinds) - bool(is_further) :] = [_kind(said)]
    elif role == "score":
        item.levels.append(Quantity(int(word["points"] or word["zero"] or 3), "IHC"))
    elif role == "level":
        return _take_level(item, word, scale)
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
    comparator = ">=" if word["or_more"] else _COMPARATORS.get((word["compare"] or "").lower())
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


def _kind(word: str) -> Alteration:
    return next(kind for kind, pattern in _KINDS.items() if re.fullmatch(pattern, word, re.IGNORECASE))


def _share_ending(items: list[Item], text: str) -> None:
    """ "ER/PR positive", "EGFR or ALK alterations", "EGFR mutation and ALK fusion were not detected"."""
    last = items[-1]
    if len(items) > 1 and (each := _RESPECTIVELY.match(text, last.start + len(last.written))) and items[-2].is_bare:
        results = [result.strip().lower() for result in each[1].split("/")]
        for item, result in zip(items[-len(results) :], results, strict=False):
            item.said, item.levels = None, []
            if result[0].isdigit():
                item.levels = [Quantity(float(result.rstrip("%+")), "%" if "%" in result else "IHC")]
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
    lead = next((found for at in starts if (found := _LEAD.match(text, at, first.start))), None)
    if not lead:
        return
    said = next((Said[role.upper()] for role in ("no", "yes", "untested", "unclear") if lead[role]), None)
    kind = _kind(lead["kind"]) if lead["kind"] else Alteration.MUTATION if lead["adjective"] else None
    is_kept = (lead["no"] or "").lower() in ("intact", "retained", "preserved")
    reaches_all = " " in (lead["no"] or "") or any(item.joined_by in ("or", "nor", "/") for item in items) or kind
    first.start = lead.start() if said or kind or lead["origin"] else first.start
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
