"""How far a tumour has spread by now, from all that its history says."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date

from model.reading.tumours.course import NODES
from model.reading.tumours.history import Categories, Category, Event, Part, Scale, Spread, Stage, State, Tumour
from model.reading.tumours.sites import METASTASIS

BLOOD = "diagnosis:hematologic malignancy"
STAGE_IV = Categories(Category(4), Category(4))
BELOW_IV = Categories(Category(0), Category(3))

# For these, stage IV begins before there are distant metastases. Each is given the first letter that means them.
_DISTANT_FROM = {
    "head and neck cancer": "c",
    "thyroid cancer": "c",
    "bladder cancer": "b",
    "cervical cancer": "b",
    "uterine cancer": "b",
    "prostate cancer": "b",
    "esophageal cancer": "b",
    "liver cancer": "b",
}
# A spread to these sites may still be within the region of the tumour.
_REGIONAL = {
    "lung cancer": ("lung metastases",),
    "liver cancer": ("liver metastases",),
    "mesothelioma": ("pleural metastases", "peritoneal metastases"),
    "melanoma": ("skin metastases",),
    "breast cancer": ("skin metastases",),
    "kidney cancer": ("adrenal metastases",),
}
# These keep the stage of their diagnosis, and spread through the abdomen at stage III.
_KEEP_STAGE = (
    "gynecologic cancer",
    "primary peritoneal cancer",
    "hematologic malignancy",
    "brain cancer",
    "germ cell tumor",
)

# From the ranks of T and N to those of the stage, with M0, by the AJCC's 8th edition.
_GROUPS: dict[str, Callable[[int, int], tuple[int, ...]]] = {
    "colorectal cancer": lambda t, n: (3,) if n else (2,) if t > 2 else (1,) if t else (0, 1),
    "melanoma": lambda t, n: (3,) if n else (2,) if t > 2 else (0, 1, 2),
    "non-small cell lung cancer": lambda t, n: (3,) if n > 1 or t == 4 else (2, 3) if n else (0, 1, 2),
}
_FROM_THE_START = re.compile(r"de novo|diagnos|\bdx\b|present(?:ed|ing|ation)", re.IGNORECASE)
_SINCE_THEN = re.compile(r"\b(?:now|develop\w+|subsequent\w*|later|new\w*|distant|widely|since)\b", re.IGNORECASE)


def keeps_stage(tumour: Tumour) -> bool:
    return any(tumour.is_a(f"diagnosis:{name}") for name in _KEEP_STAGE)


def is_distant(spread: Spread, tumour: Tumour) -> bool | None:
    regional = (site for name, sites in _REGIONAL.items() if tumour.is_a(f"diagnosis:{name}") for site in sites)
    return None if spread.site.id == NODES or spread.site.name in regional else True


def shows_metastases(stage: Stage, tumour: Tumour) -> bool | None:
    if tumour.is_a(BLOOD) or tumour.is_a("diagnosis:brain cancer") or stage.scale in (Scale.T, Scale.N):
        return None
    if stage.scale == Scale.M:
        return stage.value.low.rank > 0
    letter = next((letter for name, letter in _DISTANT_FROM.items() if tumour.is_a(f"diagnosis:{name}")), "")
    if (is_four := STAGE_IV.holds(stage.value)) and letter:
        is_likely = not stage.value.low.letters and not tumour.is_a("diagnosis:head and neck cancer")
        return True if is_likely or stage.value.low.letters >= letter else None
    return is_four if is_four or not keeps_stage(tumour) or stage.value.high.rank < 3 else None


def metastases(tumour: Tumour) -> list[Part]:
    """What shows distant spread, oldest first. So does a suspicion, until a later note finds the patient clear."""
    cleared = max(
        (
            each.day
            for each in (*no_metastases(tumour), *events(tumour, State.NO_EVIDENT))
            if not isinstance(each, Stage)
        ),
        default=date.min,
    )
    found: list[Part] = [
        replace(each, sure=False) if _is_loose(each, tumour) else each
        for each in tumour.spread
        if each.present and is_distant(each, tumour) and (each.sure or each.day >= cleared)
    ]
    found += [each for each in tumour.stages if shows_metastases(each, tumour)]
    return sorted(found, key=lambda part: part.day)


def no_metastases(tumour: Tumour) -> list[Part]:
    """What says that there is none, oldest first."""
    found: list[Part] = [each for each in tumour.spread if not each.present and each.site.id == METASTASIS]
    found += [each for each in tumour.stages if shows_metastases(each, tumour) is False]
    return sorted((part for part in found if part.sure), key=lambda part: part.day)


def stage_by_tnm(tumour: Tumour) -> list[Stage]:
    """The stage groups that its T, N and M allow, for the cancers whose groups follow plainly from them."""
    groups = next((groups for name, groups in _GROUPS.items() if tumour.is_a(f"diagnosis:{name}")), None)
    t, n, m = ([s for s in tumour.stages if s.scale == scale and s.sure] for scale in (Scale.T, Scale.N, Scale.M))
    if not (groups and n):
        return []
    pairs = [(size.value.low.rank, each.value.low.rank) for size in t for each in n] or [
        (size, each.value.low.rank) for size in range(1, 5) for each in n
    ]
    ranks = [rank for size, nodes in pairs for rank in groups(size, nodes)]
    is_m0 = m and not any(each.value.low.rank for each in m)
    return [
        replace(n[-1], scale=Scale.GROUP, value=Categories(Category(min(ranks)), Category(max(ranks) if is_m0 else 4)))
    ]


def most_exact(stages: Sequence[Stage]) -> list[Stage]:
    """Without a "stage III" beside a "stage IIIB"."""
    values = {each.value for each in stages}
    return [each for each in stages if not any(other != each.value and each.value.holds(other) for other in values)]


def events(tumour: Tumour, *states: State) -> list[Event]:
    return [event for event in tumour.events if event.state in states]


def advanced_from(tumour: Tumour) -> date | None:
    """The day by which the tumour could no longer be treated for cure, or `date.min` if that was so from the start."""
    shown = [part for part in (*metastases(tumour), *events(tumour, State.UNRESECTABLE)) if part.sure]
    is_from_start = not _was_early(tumour) and any(
        not part.dated and _FROM_THE_START.search(part.evidence.quote) for part in shown
    )
    if is_from_start or tumour.is_a(BLOOD):
        return date.min
    return min((part.when.earliest if part.dated else part.day for part in shown if part.when), default=None)


def seems_advanced_from_start(tumour: Tumour) -> bool:
    """Doctors also say "stage IV" of a cancer that came back, and most breast cancers that have spread did."""
    is_fourth = any(isinstance(part, Stage) and part.sure for part in metastases(tumour))
    return is_fourth and not _was_early(tumour) and not tumour.is_a("diagnosis:breast cancer")


def _was_early(tumour: Tumour) -> bool:
    stages = (each for each in tumour.stages if shows_metastases(each, tumour) is False)
    return any([*stages, *events(tumour, State.RECURRENT, State.NO_EVIDENT)])


def _is_loose(spread: Spread, tumour: Tumour) -> bool:
    """ "Metastatic melanoma, stage IIIB": beside a lower stage, the bare word means the nodes."""
    if spread.site.id != METASTASIS or not spread.evidence.quote or _SINCE_THEN.search(spread.evidence.quote):
        return False
    is_beside = any(
        each.evidence.resource == spread.evidence.resource and shows_metastases(each, tumour) is False
        for each in tumour.stages
    )
    return is_beside and not events(tumour, State.RECURRENT, State.PROGRESSIVE)
