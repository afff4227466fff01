"""Whether a tumour is metastatic, advanced, resectable, measurable, recurrent, growing or gone."""

import re
from collections.abc import Sequence
from dataclasses import replace

from model.chart import Kind
from model.judges.rules.answer import Answer
from model.judges.rules.case import Case
from model.judges.rules.logic import agreed
from model.judges.rules.tumours.telling import at_odds, is_fresh, shown, silent, unsure
from model.plan.tumour_leaves import Extent, Untreated
from model.reading.tumours.course import NODES
from model.reading.tumours.extent import BLOOD, events, metastases, no_metastases
from model.reading.tumours.history import Part, Scale, Spread, Stage, State, Tumour

_GROWING = (State.PROGRESSIVE, State.RECURRENT)
_UNTREATED_DAYS = 21  # new brain metastases are treated within weeks
_QUIET = re.compile(r"asymptomatic|stable|controlled|no (?:neuro\w+ )?symptoms", re.IGNORECASE)
_CAME_BACK_DAYS = 180  # metastases this long after a clear staging are a recurrence


def judge_extent(rule: Extent, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    """Each judge gives None if the history has nothing to say."""
    answer = _JUDGES[rule.state](rule.state, tumour, case, wanted)
    if answer or rule.state in (
        State.METASTATIC,
        State.ADVANCED,
        State.LOCALLY_ADVANCED,
        State.UNRESECTABLE,
        *_GROWING,
    ):
        return answer or silent(rule.in_words(), case, Kind.DIAGNOSIS, wanted=wanted)
    return Answer(None, f"no record shows {rule.in_words()}")  # a chart seldom says these, so silence clears none


def judge_untreated(rule: Untreated, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    """The last word on their treatment decides. Those that are called new may have been treated since."""
    spread = [each for each in tumour.spread if each.present and not each.is_hint and each.site.is_a(rule.site)]
    if not spread:
        return silent(rule.site.name, case, Kind.DIAGNOSIS, wanted=wanted)
    said = [each for each in spread if each.treated is not None]
    if not said:
        return unsure(spread, "not whether they were treated")
    last = [each for each in said if each.day == said[-1].day]
    if not all(each.treated for each in last):
        is_new = not any(each.treated for each in said) and is_fresh(last[-1], case, _UNTREATED_DAYS)
        if is_new and not case.records.under("procedure:radiation therapy"):
            answer = shown(True, last)
            return replace(answer, reason=f"{answer.reason}, untreated")
        return unsure(last, "they may have been treated since", likely_verdict=True)
    is_quiet = any(_QUIET.search(each.evidence.quote) and is_fresh(each, case) for each in spread)
    if rule.or_active and not is_quiet:
        return unsure(last, "not that they are quiet since their treatment", likely_verdict=False)
    answer = shown(False, last)
    return replace(answer, reason=f"{answer.reason}, treated")


def is_outweighed(spread: Sequence[Part], *, by: Sequence[Part]) -> bool:
    """Whether a single sentence is all that speaks of metastases, and a later note speaks against them."""
    written, later = spread[0].evidence.when, by[-1].evidence.when if by else None
    return len(spread) == 1 and bool(spread[0].evidence.quote and written and later and later.latest > written.latest)


def _metastatic(_: State, tumour: Tumour, case: Case, wanted: bool) -> Answer | None:
    spread, denials = metastases(tumour), no_metastases(tumour)
    if any(part.sure for part in spread):
        return at_odds(spread[-1], denials[-1]) if is_outweighed(spread, by=denials) else shown(True, spread)
    suspected = [each for each in spread if wanted or not (isinstance(each, Spread) and each.is_hint)]
    clear = _in_order(denials, _gone(tumour))
    if suspected and not (clear and clear[-1].day > suspected[-1].day):
        return unsure(suspected, "that is not certain", likely_verdict=True)
    has_nodes = any(each.scale == Scale.N and each.value.low.rank for each in tumour.stages)
    near = [each for each in tumour.spread if each.present and each.sure and not (has_nodes and each.site.id == NODES)]
    if near and not (clear and (not wanted or isinstance(clear[-1], Stage))):
        return unsure(near, "that may be regional")
    return _not_so_far(clear, tumour, case, wanted)


def _advanced(state: State, tumour: Tumour, case: Case, wanted: bool) -> Answer | None:
    """Advanced, locally advanced or unresectable. A high stage suggests these, and rules nobody out by them."""
    said, spread = events(tumour, state), metastases(tumour)
    is_spread = any(part.sure for part in spread)
    if is_spread and state == State.LOCALLY_ADVANCED:
        return unsure([*said, *spread], "not whether it is also locally advanced")
    if any(each.sure for each in said):
        return shown(True, said)
    groups = [each for each in tumour.stages if each.scale == Scale.GROUP]
    high = [
        *(each for each in groups if each.value.low.rank >= 3),
        *events(tumour, State.LOCALLY_ADVANCED, State.UNRESECTABLE),
    ]
    if likely := [*said, *spread, *(high if state != State.UNRESECTABLE else ())]:
        is_plain = wanted or (is_spread and state == State.ADVANCED)
        return shown(True, likely) if is_plain else unsure(likely, f"not that it is {state}", likely_verdict=True)
    is_first_stage = state != State.UNRESECTABLE and all(each.value.high.rank <= 1 for each in groups)
    return _not_so_far(_in_order(groups if is_first_stage else [], _gone(tumour)), tumour, case, wanted)


def _not_so_far(clear: Sequence[Part], tumour: Tumour, case: Case, wanted: bool) -> Answer | None:
    """An early stage, or no evidence of disease, if that is still the last word."""
    if not clear or tumour.is_a(BLOOD):
        return None
    if since := events(tumour, *_GROWING):
        return at_odds(clear[-1], since[-1])
    if wanted and not is_fresh(clear[-1], case, case.policy.note_days):
        return unsure(clear, "it may have changed since", likely_verdict=False)
    return shown(False, clear)


def _resectable(state: State, tumour: Tumour, case: Case, _: bool) -> Answer | None:
    said, against = events(tumour, state), events(tumour, State.UNRESECTABLE)
    if said:
        return at_odds(said[-1], against[-1]) if against else shown(True, said)
    if against and is_fresh(against[-1], case) and any(part.sure for part in metastases(tumour)):
        return shown(False, against)
    return unsure(against, "that may change", likely_verdict=False) if against else None


def _measurable(state: State, tumour: Tumour, case: Case, wanted: bool) -> Answer | None:
    said: Sequence[Part] = events(tumour, State.MEASURABLE)
    if state == State.EVALUABLE:
        said = _in_order(said, events(tumour, State.PROGRESSIVE), metastases(tumour))
    if wanted and (fresh := [each for each in said if is_fresh(each, case)]):
        return shown(True, fresh)
    return unsure(said, "a person must measure it", likely_verdict=True) if said else None


def _recurrent(state: State, tumour: Tumour, case: Case, wanted: bool) -> Answer | None:
    if said := events(tumour, state):
        return shown(True, said)
    spread, early, gone = metastases(tumour), no_metastases(tumour), _gone(tumour)
    came_back = spread if early and spread and (spread[0].day - early[0].day).days > _CAME_BACK_DAYS else []
    if likely := came_back or events(tumour, State.PROGRESSIVE):
        is_plain = wanted and (came_back or tumour.is_a(BLOOD))
        return shown(True, likely) if is_plain else unsure(likely, "not that it had gone before", likely_verdict=True)
    return shown(False, gone) if gone and not spread and is_fresh(gone[-1], case) else None


def _resistant(state: State, tumour: Tumour, case: Case, _: bool) -> Answer | None:
    """Resistance comes after sensitivity, and stays."""
    is_of_platinum = state != State.CASTRATION_RESISTANT
    if resistant := events(tumour, State.PLATINUM_RESISTANT if is_of_platinum else state):
        return shown(state != State.PLATINUM_SENSITIVE, resistant)
    sensitive = events(tumour, State.PLATINUM_SENSITIVE) if is_of_platinum else []
    if sensitive and state == State.PLATINUM_SENSITIVE and is_fresh(sensitive[-1], case):
        return shown(True, sensitive)
    return (
        unsure(sensitive, "that may have changed", likely_verdict=state == State.PLATINUM_SENSITIVE)
        if sensitive
        else None
    )


def _latest(state: State, tumour: Tumour, case: Case, wanted: bool) -> Answer | None:
    """Progressive, controlled or gone: the last word decides, while it is fresh."""
    course = [each for each in events(tumour, *_GROWING, State.CONTROLLED, State.NO_EVIDENT) if each.sure]
    if not course:
        return None
    means: dict[State, dict[State, bool | None]] = {  # whether each last word shows the state
        State.PROGRESSIVE: {State.PROGRESSIVE: True, State.RECURRENT: wanted or None},
        State.CONTROLLED: {State.CONTROLLED: True, State.NO_EVIDENT: True},
        State.NO_EVIDENT: {State.NO_EVIDENT: True, State.CONTROLLED: None},
    }
    last = [each for each in course if each.day == course[-1].day]
    last = [each for each in last if each.state != State.RECURRENT] or last  # "recurrent" stays in its name for good
    holds = agreed(means[state].get(each.state, False) for each in last)
    if holds is None:
        return at_odds(last[0], last[-1]) if last[1:] else unsure(last, f"not that it is {state} disease")
    grew_before = wanted and not holds and any(each.state in _GROWING for each in course)
    if grew_before or not is_fresh(last[-1], case):
        return unsure(last, "that may have changed", likely_verdict=holds)
    return shown(holds, last)


def _gone(tumour: Tumour) -> list[Part]:
    return [each for each in events(tumour, State.NO_EVIDENT) if each.sure]


def _in_order(*parts: Sequence[Part]) -> list[Part]:
    return sorted((part for some in parts for part in some), key=lambda part: part.day)


_JUDGES = {
    State.METASTATIC: _metastatic,
    **dict.fromkeys((State.ADVANCED, State.LOCALLY_ADVANCED, State.UNRESECTABLE), _advanced),
    State.RESECTABLE: _resectable,
    **dict.fromkeys((State.MEASURABLE, State.EVALUABLE), _measurable),
    State.RECURRENT: _recurrent,
    **dict.fromkeys((State.CASTRATION_RESISTANT, State.PLATINUM_RESISTANT, State.PLATINUM_SENSITIVE), _resistant),
    **dict.fromkeys((State.PROGRESSIVE, State.CONTROLLED, State.NO_EVIDENT), _latest),
}
