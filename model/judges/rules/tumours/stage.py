"""A tumour's stage, or its T, N or M, as it is now."""

from collections.abc import Sequence

from model.judges.rules.answer import Answer
from model.judges.rules.case import Case
from model.judges.rules.logic import agreed, any_holds
from model.judges.rules.tumours.extent import is_outweighed, judge_extent
from model.judges.rules.tumours.telling import at_odds, is_fresh, shown, unsure
from model.plan.tumour_leaves import Extent, Staged
from model.reading.tumours.course import NODES
from model.reading.tumours.extent import BELOW_IV, STAGE_IV, events, keeps_stage, metastases, most_exact, stage_by_tnm
from model.reading.tumours.history import Categories, Category, Part, Scale, Stage, State, Tumour

_STAGE_DAYS = 365  # with no word since, the tumour may have grown
_TNM = ("", "clinical", "pathologic")
# The values with and without distant metastases.
_WITH = {Scale.GROUP: STAGE_IV, Scale.M: Categories(Category(1), Category(1))}
_WITHOUT = {Scale.GROUP: BELOW_IV, Scale.M: Categories(Category(0), Category(0))}


def judge_staged(rule: Staged, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    stages = _on_its_scale(rule, tumour)
    follows_spread = rule.scale in _WITH and rule.basis in _TNM and not rule.at_diagnosis
    spread = metastases(tumour) if follows_spread else []
    if any(part.sure for part in spread):
        return _when_metastatic(rule, stages, spread, tumour, wanted=wanted)
    stages = stages or (stage_by_tnm(tumour) if rule.scale == Scale.GROUP and rule.basis in _TNM else [])
    if not stages:
        return _when_unstaged(rule, tumour, case, wanted=wanted)
    answer = _by_stages(rule, stages, wanted=wanted)
    is_higher_asked = any(value.high > stages[-1].value.high for value in rule.values)
    may_change = follows_spread if answer.holds else is_higher_asked and not rule.at_diagnosis
    if answer.holds != (not wanted) or not may_change:
        return answer
    near = [each for each in tumour.spread if each.present and each.sure and each.site.id != NODES]  # the other lung
    if since := [*spread, *near, *events(tumour, State.RECURRENT, State.PROGRESSIVE)]:
        return at_odds(stages[-1], since[-1])
    if not any(is_fresh(each, case, _STAGE_DAYS) for each in (*stages, *events(tumour, State.NO_EVIDENT))):
        return answer.doubted("it may have changed since")
    return answer


def _on_its_scale(rule: Staged, tumour: Tumour) -> list[Stage]:
    """A clinical stage stands in for a pathologic one that the chart lacks, but not for a Rai stage."""
    stages = [each for each in tumour.stages if each.scale == rule.scale]
    if not rule.basis:
        return stages
    same = [each for each in stages if each.basis == rule.basis]
    return same or [each for each in stages if rule.basis in _TNM and each.basis in _TNM]


def _when_metastatic(
    rule: Staged, stages: Sequence[Stage], spread: Sequence[Part], tumour: Tumour, *, wanted: bool
) -> Answer:
    """It is stage IV and M1, whatever it was at diagnosis."""
    now = _WITH[rule.scale]
    stated = [each for each in stages if now.holds(each.value)]
    if stages and not stated and (keeps_stage(tumour) or is_outweighed(spread, by=stages)):
        answer = _by_stages(rule, stages, wanted=wanted)
        return answer if answer.holds in (wanted, _holds(rule, now)) else at_odds(stages[-1], spread[-1])
    holds = any_holds(_holds(rule, each.value) for each in stated) if stated else _holds(rule, now)
    may_have_moved = _holds(rule, now) is None and not all(isinstance(part, Stage) for part in spread)  # IVA to IVB
    if holds is None or (not holds and may_have_moved):
        return unsure(stated or spread, f"not whether that is {rule.in_words()}", likely_verdict=True)
    return shown(holds, stated if any(each.sure for each in stated) else spread)


def _when_unstaged(rule: Staged, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    """With no metastases it is M0, and for most cancers below stage IV."""
    is_other = rule.scale == Scale.GROUP and (keeps_stage(tumour) or tumour.is_a("diagnosis:head and neck cancer"))
    holds = _holds(rule, _WITHOUT[rule.scale]) if rule.scale in _WITHOUT and rule.basis in _TNM else None
    if holds is not None and not is_other:
        answer = judge_extent(Extent(State.METASTATIC), tumour, case, wanted=wanted != holds)
        if answer.holds is False and answer.evidence:
            return Answer(holds, answer.reason, answer.evidence)
    return Answer(None, f"no record gives the {'stage' if rule.scale == Scale.GROUP else f'{rule.scale} category'}")


def _by_stages(rule: Staged, stages: Sequence[Stage], *, wanted: bool) -> Answer:
    """Stages that disagree decide only in the patient's favour, and only if the latest does."""
    exact = most_exact([each for each in stages if each.sure] or stages)
    verdicts = [_holds(rule, each.value) for each in exact]
    holds, last = agreed(verdicts), exact[-1]
    is_stand_in = rule.basis and all(each.basis not in ("", rule.basis) for each in exact)
    if holds is not None and not (is_stand_in and holds != wanted):
        return shown(holds, exact)
    other = next((each for each, verdict in zip(exact, verdicts, strict=True) if verdict != verdicts[-1]), None)
    if not other:
        return unsure(exact, f"not whether that is {rule.in_words()}", likely_verdict=holds)
    is_newer = last.day > other.day or (last.basis, other.basis) == ("pathologic", "clinical")
    if verdicts[-1] == wanted and is_newer:
        return shown(wanted, [last])
    return at_odds(other, last, likely_verdict=verdicts[-1])


def _holds(rule: Staged, value: Categories) -> bool | None:
    def is_asked(each: Categories) -> bool | None:
        return any_holds(asked.holds(each) for asked in rule.values)

    holds = is_asked(value)
    if holds is None:  # "II to III" is within "II or III"
        ranks = (Category(rank) for rank in range(value.low.rank, value.high.rank + 1))
        return all(is_asked(Categories(rank, rank)) for rank in ranks) or None
    # Editions differ in their letters: a protocol's "IIIB or IV" was often written before there was a IIIC.
    follows_letter = any(each.high.rank == value.low.rank and each.high < value.low for each in rule.values)
    return None if not holds and follows_letter and any(each.low > value.high for each in rule.values) else holds
