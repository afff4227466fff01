"""A tumour's stage and extent as they are now."""

from collections.abc import Sequence
from dataclasses import replace

from model.chart import Kind
from model.criteria.tumour_leaves import Extent, Staged, Untreated
from model.rules.answer import Answer
from model.rules.case import Case
from model.rules.logic import agreed, any_holds
from model.rules.tumours.telling import at_odds, is_fresh, shown, silent, unsure
from model.tumours.course import NODES
from model.tumours.extent import BELOW_IV, BLOOD, STAGE_IV, events, keeps_stage, metastases, no_metastases
from model.tumours.history import Categories, Category, Part, Scale, Spread, Stage, State, Tumour

_STAGE_DAYS = 365  # with no word since, the tumour may have grown
_M1 = Categories(Category(1), Category(1))
_TNM = ("", "clinical", "pathologic")


def judge_staged(rule: Staged, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    stages = [each for each in tumour.stages if each.scale == rule.scale and _is_on(rule.basis, each)]
    stages = (
        [each for each in stages if each.basis == rule.basis] if rule.basis and _has(rule.basis, stages) else stages
    )
    late = (
        {Scale.GROUP: STAGE_IV, Scale.M: _M1}.get(rule.scale) if rule.basis in _TNM and not rule.at_diagnosis else None
    )
    spread = metastases(tumour) if late else []
    is_late = late and any(part.sure for part in spread) and not tumour.is_a(BLOOD)
    if late and is_late:
        stated = [each for each in stages if late.holds(each.value)]
        earlier = [each for each in stages if each not in stated]
        if earlier and (keeps_stage(tumour) or _is_restaged(earlier, spread)) and not stated:
            answer = _by_stages(rule, earlier, wanted=wanted)
            return (
                answer
                if answer.holds == wanted or answer.holds == _holds(rule, late)
                else at_odds(earlier[-1], spread[-1])
            )
        holds = any_holds(_holds(rule, each.value) for each in stated) if stated else _holds(rule, late)
        if holds is False and any(not isinstance(part, Stage) for part in spread) and _holds(rule, late) is None:
            holds = None  # IVA at diagnosis may be IVB by now
        if holds is None:
            return unsure(stated or spread, f"not whether that is {rule.in_words()}", leaning=True)
        return shown(holds, stated if any(each.sure for each in stated) else spread)
    if not stages:
        return _unstaged(rule, tumour, case, wanted=wanted)
    answer = _by_stages(rule, stages, wanted=wanted)
    if answer.holds is None or rule.at_diagnosis:
        return answer
    since = [*spread, *events(tumour, State.RECURRENT, State.PROGRESSIVE)]
    may_have_grown = (
        any(value.high > stages[-1].value.high for value in rule.values) if not answer.holds else bool(late)
    )
    if rule.scale == Scale.GROUP and not answer.holds:  # the other lung's nodules, or the liver's, may be stage IV
        since += [each for each in tumour.spread if each.present and each.site.id != NODES and each.sure]
    if may_have_grown and since and answer.holds != wanted:
        return at_odds(stages[-1], since[-1])
    lately = [*stages, *events(tumour, State.NO_EVIDENT)]
    if may_have_grown and answer.holds != wanted and not any(is_fresh(each, case, _STAGE_DAYS) for each in lately):
        return answer.doubted("it may have changed since")
    return answer


def judge_extent(rule: Extent, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    state, name = rule.state, rule.in_words()
    if state in (State.PROGRESSIVE, State.CONTROLLED, State.NO_EVIDENT):
        return _latest_state(state, tumour, case, wanted=wanted)
    said: list[Part] = [*events(tumour, state)]
    spread = metastases(tumour)
    is_spread = any(part.sure for part in spread)
    if state == State.EVALUABLE:
        said = sorted([*events(tumour, State.MEASURABLE, State.PROGRESSIVE), *spread], key=lambda part: part.day)
    if state in (State.MEASURABLE, State.EVALUABLE):
        fresh = [each for each in said if is_fresh(each, case)]
        return (
            shown(True, fresh)
            if fresh and wanted
            else unsure(said, "a person must measure it", leaning=True)
            if said
            else Answer(None, f"no record shows {name}")
        )
    if state == State.RECURRENT:
        return _recurrence(said, tumour, case, wanted=wanted)
    if state == State.RESECTABLE:
        against = [*events(tumour, State.UNRESECTABLE)]
        if against and not said:
            return (
                shown(False, against)
                if is_fresh(against[-1], case) and is_spread
                else unsure(against, "that may change", leaning=False)
            )
        return (
            at_odds(said[-1], against[-1])
            if said and against
            else shown(True, said)
            if said
            else Answer(None, f"no record shows {name}")
        )
    if state == State.METASTATIC:
        said = spread
    elif state == State.LOCALLY_ADVANCED and is_spread:
        return unsure([*said, *spread], "not whether it is also locally advanced")
    elif not said or not any(each.sure for each in said):
        likely = [*spread, *(_advanced(tumour) if state != State.UNRESECTABLE else ())]
        if any(part.sure for part in likely):
            return (
                shown(True, likely)
                if wanted or (is_spread and state == State.ADVANCED)
                else unsure(likely, f"not that it is {state}", leaning=True)
            )
        said += likely
    clear = _free_of(state, tumour)
    if any(part.sure for part in said):
        is_denied = state == State.METASTATIC and _is_restaged(no_metastases(tumour), said)
        return at_odds(said[-1], no_metastases(tumour)[-1]) if is_denied else shown(True, said)
    if clear and not (said and said[-1].day >= clear[-1].day):
        since = events(tumour, State.RECURRENT, State.PROGRESSIVE)
        nodes = [
            each for each in tumour.spread if each.present and each.sure and wanted and not isinstance(clear[-1], Stage)
        ]
        if since or nodes:
            return at_odds(clear[-1], [*nodes, *since][-1])
        return (
            shown(False, clear)
            if not wanted or is_fresh(clear[-1], case, case.policy.note_days)
            else unsure(clear, "it may have changed since", leaning=False)
        )
    is_regional = any(each.scale == Scale.N and each.value.low.rank for each in tumour.stages)
    said = [each for each in said if wanted or not (isinstance(each, Spread) and each.is_hint)]
    if near := said or [
        each for each in tumour.spread if each.present and each.sure and not (is_regional and each.site.id == NODES)
    ]:
        return unsure(near, "that is not certain" if said else "that may be regional", leaning=bool(said) or None)
    return silent(name, case, Kind.DIAGNOSIS, wanted=wanted)


def judge_untreated(rule: Untreated, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    """The last word on their treatment decides. Those that are called new may have been treated since."""
    spread = [each for each in tumour.spread if each.present and not each.is_hint and each.site.is_a(rule.site)]
    said = [each for each in spread if each.treated is not None]
    if not said:
        return (
            unsure(spread, "not whether they were treated")
            if spread
            else silent(rule.site.name, case, Kind.DIAGNOSIS, wanted=wanted)
        )
    last = [each for each in said if each.day == said[-1].day]
    if all(each.treated for each in last):
        answer = shown(False, last)
        return replace(answer, reason=f"{answer.reason}, treated")
    return unsure(last, "they may have been treated since", leaning=True)


def _is_on(basis: str, stage: Stage) -> bool:
    return not basis or stage.basis == basis or (basis in _TNM and stage.basis in _TNM)


def _has(basis: str, stages: Sequence[Stage]) -> bool:
    return any(each.basis == basis for each in stages)


def _holds(rule: Staged, value: Categories) -> bool | None:
    if (holds := any_holds(each.holds(value) for each in rule.values)) is not False:
        whole = Categories(min(each.low for each in rule.values), max(each.high for each in rule.values))
        covers_ranks = all(
            any(each.holds(Categories(Category(n), Category(n))) for each in rule.values)
            for n in range(value.low.rank, value.high.rank + 1)
        )
        return True if holds or (covers_ranks and whole.holds(value)) else None
    # Editions differ in their letters: a protocol's "IIIB or IV" was often written before there was a IIIC.
    is_between = any(each.high.rank == value.low.rank and each.high < value.low for each in rule.values)
    return None if is_between and any(each.low > value.high for each in rule.values) else False


def _by_stages(rule: Staged, stages: Sequence[Stage], *, wanted: bool) -> Answer:
    """Stages that disagree decide only in the patient's favour, and only if the latest does."""
    stages = [each for each in stages if each.sure] or stages
    exact = [s for s in stages if not any(o.value != s.value and s.value.holds(o.value) for o in stages)]
    verdicts = [_holds(rule, each.value) for each in exact]
    holds = agreed(verdicts)
    is_other_basis = rule.basis and all(each.basis not in ("", rule.basis) for each in exact)
    if holds is not None and not (is_other_basis and holds != wanted):
        return shown(holds, exact)
    if len(set(verdicts)) == 1:
        return unsure(exact, f"not whether that is {rule.in_words()}", leaning=holds)
    other = next(each for each, verdict in zip(exact, verdicts, strict=True) if verdict != verdicts[-1])
    is_newer = exact[-1].day > other.day or (exact[-1].basis, other.basis) == ("pathologic", "clinical")
    return (
        shown(wanted, exact[-1:])
        if verdicts[-1] == wanted and is_newer
        else at_odds(other, exact[-1], leaning=verdicts[-1])
    )


def _unstaged(rule: Staged, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    """With no metastases it is M0, and not stage IV."""
    if rule.scale in (Scale.GROUP, Scale.M) and rule.basis in _TNM and not keeps_stage(tumour):
        value = BELOW_IV if rule.scale == Scale.GROUP else Categories(Category(0), Category(0))
        is_plain = rule.scale == Scale.M or not tumour.is_a("diagnosis:head and neck cancer")
        if (holds := _holds(rule, value)) is not None and is_plain:
            answer = judge_extent(Extent(State.METASTATIC), tumour, case, wanted=wanted != holds)
            if answer.holds is False and answer.evidence:
                return Answer(holds, answer.reason, answer.evidence)
    return Answer(None, f"no record gives the {'stage' if rule.scale == Scale.GROUP else f'{rule.scale} category'}")


def _is_restaged(early: Sequence[Part], spread: Sequence[Part]) -> bool:
    """Whether the word against metastases is as new as any for them, and so is not just the stage at diagnosis."""
    if not early or any(not part.evidence.quote for part in spread if part.sure):
        return False
    last = (
        max(part.evidence.when.latest for part in spread if part.evidence.when)
        if any(p.evidence.when for p in spread)
        else None
    )
    written = early[-1].evidence.when
    return bool(last and written and written.latest > last and len(spread) == 1)


def _advanced(tumour: Tumour) -> list[Part]:
    third = [each for each in tumour.stages if each.scale == Scale.GROUP and each.value.low.rank >= 3]
    return [*third, *events(tumour, State.LOCALLY_ADVANCED, State.UNRESECTABLE)]


def _free_of(state: State, tumour: Tumour) -> list[Part]:
    """What shows that the tumour has not gone so far, oldest first."""
    if tumour.is_a(BLOOD):
        return []
    gone: list[Part] = [each for each in events(tumour, State.NO_EVIDENT) if each.sure]
    if state == State.METASTATIC:
        return sorted([*no_metastases(tumour), *gone], key=lambda part: part.day)
    groups = [each for each in tumour.stages if each.scale == Scale.GROUP]
    is_early = groups and all(each.value.high.rank <= 1 for each in groups) and state != State.UNRESECTABLE
    return sorted([*(groups if is_early else ()), *gone], key=lambda part: part.day)


def _recurrence(said: Sequence[Part], tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    if said:
        return shown(True, said)
    spread, early = metastases(tumour), no_metastases(tumour)
    came_back = spread if early and spread and (spread[0].day - early[0].day).days > _STAGE_DAYS / 2 else []
    if likely := came_back or events(tumour, State.PROGRESSIVE):
        return (
            shown(True, likely)
            if wanted and (came_back or tumour.is_a(BLOOD))
            else unsure(likely, "not that it had gone before", leaning=True)
        )
    gone = events(tumour, State.NO_EVIDENT)
    if gone and not spread and is_fresh(gone[-1], case):
        return shown(False, gone)
    return silent("recurrent disease", case, Kind.DIAGNOSIS, wanted=wanted)


def _latest_state(state: State, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    """The last word on the tumour's course decides, while it is fresh."""
    growing = (State.PROGRESSIVE, State.RECURRENT)
    course = [each for each in events(tumour, *growing, State.CONTROLLED, State.NO_EVIDENT) if each.sure]
    if not course:
        return (
            silent(f"{state} disease", case, Kind.DIAGNOSIS, wanted=wanted)
            if state == State.PROGRESSIVE
            else Answer(None, f"no record shows {state} disease")
        )

    def holds(other: State) -> bool | None:
        if state == State.PROGRESSIVE:
            return (
                True
                if other == state or (other == State.RECURRENT and wanted)
                else None
                if other == State.RECURRENT
                else False
            )
        return False if other in growing else True if other == state or state == State.CONTROLLED else None

    last = [each for each in course if each.day == course[-1].day]
    last = [each for each in last if each.state != State.RECURRENT] or last
    verdict = agreed(holds(each.state) for each in last)
    if verdict is None:
        return at_odds(last[0], last[-1]) if len(last) > 1 else unsure(last, f"not that it is {state} disease")
    is_settled = is_fresh(last[-1], case) and not (
        verdict != wanted and any(each.state in growing for each in course) and not verdict
    )
    return shown(verdict, last) if is_settled else unsure(last, "that may have changed", leaning=verdict)
