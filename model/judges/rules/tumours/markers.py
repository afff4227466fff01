"""Whether a tumour has a biomarker. Tested and absent is an answer, and never tested is not."""

from collections.abc import Sequence
from dataclasses import replace

from model.chart import Quantity
from model.judges.rules.answer import Answer, cited
from model.judges.rules.tumours.telling import at_odds, shown, unsure
from model.plan.tumour_leaves import Marked
from model.reading.tumours.genes import GENES, codon_of, members_of
from model.reading.tumours.history import Alteration, Marker, Tumour, Variant
from model.reading.tumours.markers import POSITIVE_FROM, at_least

_LOW_POSITIVE = 11  # percent of cells, under which a hormone receptor is "low positive"
_SMALL = (Alteration.MUTATION, Alteration.INSERTION, Alteration.DELETION)
# These arise under treatment, so a test from before it does not deny them.
_ACQUIRED = ("EGFR T790M", "EGFR C797", "ESR1", "MET amplification")
# For these there are approved drugs. Of any other alteration, a person must say whether it is "actionable".
_ACTIONABLE = (
    Variant("EGFR", Alteration.DELETION, 19),
    Variant("EGFR", Alteration.MUTATION, 21, "L858R"),
    Variant("BRAF", Alteration.MUTATION, 15, "V600"),
    Variant("KRAS", Alteration.MUTATION, 2, "G12C"),
    Variant("MET", Alteration.MUTATION, 14),
)


def judge_marked(rule: Marked, tumour: Tumour, *, wanted: bool) -> Answer:
    variant = rule.variant
    own = _by_results(rule, tumour, wanted=wanted)
    members = {
        gene: _by_results(
            replace(rule, variant=replace(variant, name=gene.name, kind=_kind_in(gene.name, variant))),
            tumour,
            wanted=wanted,
        )
        for gene in members_of(variant.name)
    }
    found = [answer for answer in members.values() if answer and answer.holds]
    if found:
        is_denied = own and own.holds is False
        return _both(own, found[0]) if own and is_denied else found[0]
    core = [answer for gene, answer in members.items() if "core" in gene.tags]
    if not (own and own.holds is not None) and core and all(answer and answer.holds is False for answer in core):
        denials = [answer for answer in core if answer]
        return Answer(
            False,
            "; ".join(answer.reason for answer in denials),
            cited(e for answer in denials for e in answer.evidence[:1]),
        )
    if own:
        return own
    if partial := next(filter(None, members.values()), None):
        return Answer(
            None,
            f"{partial.reason}, but that is only part of {variant.name}",
            partial.evidence,
            likely_verdict=partial.likely,
        )
    return needs_test(rule)


def needs_test(rule: Marked) -> Answer:
    name = "MSI or MMR" if rule.variant.name == "MSI" else rule.variant.name
    return Answer(None, f"no {name} result is on record, so the patient needs this test")


def _kind_in(member: str, variant: Variant) -> Alteration:
    """A tumour is mismatch repair deficient if it has lost one of the proteins."""
    return Alteration.LOSS if GENES[member].group == "MSI" else variant.kind


def _both(one: Answer, other: Answer) -> Answer:
    return Answer(None, f"{one.reason}, but {other.reason}", cited([*one.evidence[:2], *other.evidence[:2]]))


def _by_results(rule: Marked, tumour: Tumour, *, wanted: bool) -> Answer | None:
    """None if no result bears on it."""
    asked = rule.variant
    group = GENES[asked.name].group
    results = [each for each in tumour.markers if each.variant.name in (asked.name, group)]
    if asked.kind == Alteration.LOW:
        return _her2_low(results)
    if asked.kind in (Alteration.STATUS, Alteration.AMPLIFICATION) and GENES[asked.name].is_status:
        results = [
            each
            for each in results
            if each.variant.kind == Alteration.STATUS
            or (each.present and each.variant.kind == Alteration.AMPLIFICATION)
        ]
        verdicts = [_status(rule, each) for each in results]
    else:
        results = [each for each in results if each.variant.kind not in (Alteration.STATUS, Alteration.LOW)]
        verdicts = [_alteration(asked, each, results) for each in results]
    if not results:
        return None
    yes, no = (
        [each for each, verdict in zip(results, verdicts, strict=True) if verdict is side] for side in (True, False)
    )
    if yes and no and any(each.sure for each in no):
        newer, older = (yes, no) if wanted else (no, yes)
        if newer[-1].day > older[-1].day and (wanted or asked.kind == Alteration.STATUS) and newer[-1].sure:
            return shown(wanted, newer[-1:])  # the latest sample decides, but only in the patient's favour
        is_acquired = _is_acquired(asked) and yes[0].day > no[-1].day
        return shown(True, yes) if is_acquired else at_odds(no[-1], yes[-1], likely_verdict=yes[-1].day >= no[-1].day)
    is_low = all(
        each.level and not at_least(each.level, _LOW_POSITIVE) and each.level.comparator is None for each in yes
    )
    if yes and is_low and not wanted and not rule.level and asked.name in ("ER", "PR"):
        return unsure(yes, "many protocols count so low a level as negative", likely_verdict=True)
    if yes:
        is_known = any(_is_actionable(each.variant) for each in yes)
        return (
            unsure(yes, "a person must say whether it is actionable", likely_verdict=True)
            if rule.actionable and not wanted and not is_known
            else shown(True, yes)
        )
    open_ = [
        each
        for each, verdict in zip(results, verdicts, strict=True)
        if verdict is None and each.present and _may_be(asked, each, results)
    ]
    if not no or open_:
        return unsure(open_ or results, f"that does not settle {rule.in_words()}")
    if (
        _is_acquired(asked)
        and wanted
        and any(not line.began or line.began.latest > no[-1].day for line in tumour.lines)
    ):
        return unsure(no, "it can arise under treatment, so the patient needs this test again")
    return shown(False, no)


def _status(rule: Marked, result: Marker) -> bool | None:
    if result.variant.name != rule.variant.name:  # "hormone receptor negative" says it of both
        return False if result.present is False else None
    if not (bound := rule.level):
        return result.present
    if result.level and result.level.unit == bound.unit:
        return _reaches(result.level, bound)
    lowest = POSITIVE_FROM.get(rule.variant.name, 3)
    if result.level and rule.variant.name == "PD-L1":  # the combined score is never below the tumour cells' own
        return True if bound.unit == "CPS" and _reaches(result.level, bound) else None
    if result.present is False:
        return False if bound.number >= lowest and bound.unit != "CPS" else None
    return True if result.present and bound.number <= lowest and bound.unit != "IHC" else None


def _reaches(level: Quantity, bound: Quantity) -> bool | None:
    if bound.comparator == ">" and level.comparator == ">" and level.number >= bound.number:
        return True
    return at_least(level, bound.number + (0.01 if bound.comparator == ">" else 0))


def _her2_low(results: Sequence[Marker]) -> Answer | None:
    """IHC 1+, or 2+ and not amplified."""
    status = [each for each in results if each.variant.kind == Alteration.STATUS]
    is_denied = any(each.present is False for each in status)
    low = [each for each in results if each.variant.kind == Alteration.LOW]
    low += [
        each for each in status if each.level and (each.level.number == 1 or (each.level.number == 2 and is_denied))
    ]
    other = [each for each in status if each.present or (each.level and not each.level.number)]
    if low and other:
        return at_odds(other[-1], low[-1])
    if low or other:
        return shown(bool(low), low or other)
    return unsure(status, "not its IHC score") if status else None


def _alteration(asked: Variant, result: Marker, results: Sequence[Marker]) -> bool | None:
    found = result.variant
    if result.present is None:
        return None
    if not result.present:
        is_whole = (
            found.kind == Alteration.ANY
            or _is_kind(asked.kind, found.kind)
            or _usual(found) == _usual(asked) != Alteration.ANY
        )
        is_whole |= asked.kind == Alteration.ANY and found.kind == _usual(asked)
        is_searched = found.origin != "germline" or asked.origin == "germline"
        return False if is_whole and is_searched and _is_within(asked, found) else None
    if found.name != asked.name:
        return None
    is_kind = (
        asked.kind == Alteration.ANY
        or _is_kind(found.kind, asked.kind)
        or (found.kind == Alteration.ANY and asked.kind == _usual(found))
    )
    if is_kind and _is_within(found, asked):
        return True if asked.origin in ("", found.origin) else None
    is_other = found.kind in _SMALL and asked.kind in _SMALL and _differs(found, asked)
    return (
        False
        if is_other and "driver" in GENES[asked.name].tags and not _is_acquired(asked) and not _is_acquired(found)
        else None
    )


def _usual(variant: Variant) -> Alteration:
    """What "EGFR positive" and "ALK positive" mean."""
    if variant.kind != Alteration.ANY:
        return variant.kind
    return (
        Alteration.FUSION
        if "fused" in GENES[variant.name].tags
        else Alteration.ANY
        if variant.name in ("MET", "HER2") or variant.name.startswith("FGFR")
        else Alteration.MUTATION
    )


def _is_kind(kind: Alteration, of: Alteration) -> bool:
    return kind == of or (of == Alteration.MUTATION and kind in _SMALL)


def _is_within(narrow: Variant, broad: Variant) -> bool:
    """G12C is within G12, within exon 2, and within the gene."""
    is_change = narrow.change == broad.change or (
        broad.change[-1:].isdigit() and codon_of(narrow.change) == codon_of(broad.change)
    )
    return (not broad.change or is_change) and broad.exon in (None, narrow.exon)


def _differs(one: Variant, other: Variant) -> bool:
    if one.exon and other.exon and one.exon != other.exon:
        return True
    if one.change and other.change:
        return not _is_within(one, other) and not _is_within(other, one)
    return bool(one.change and other.exon and other.kind != Alteration.MUTATION and one.kind != other.kind)


def _may_be(asked: Variant, result: Marker, results: Sequence[Marker]) -> bool:
    """Whether a result that is present may be the asked one. "EGFR-mutant" may, until a report says which."""
    found = result.variant
    if found.kind == Alteration.STATUS:
        return True
    is_explained = any(
        other.present
        and other.variant != found
        and (other.variant.change or other.variant.exon)
        and _is_within(other.variant, found)
        for other in results
    )
    is_related = (
        Alteration.ANY in (found.kind, asked.kind)
        or found.kind == asked.kind
        or {found.kind, asked.kind} <= set(_SMALL)
    )
    return is_related and not is_explained and not _differs(found, asked)


def _is_acquired(variant: Variant) -> bool:
    return f"{variant.name} {variant.change or variant.kind}".startswith(_ACQUIRED)


def _is_actionable(found: Variant) -> bool:
    is_listed = any(
        each.name == found.name and _is_kind(found.kind, each.kind) and _is_within(found, each) for each in _ACTIONABLE
    )
    return is_listed or _usual(found) == Alteration.FUSION
