"""How many lines of therapy a tumour has had, and what it has progressed on."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta

from model.chart import Kind
from model.criteria.tumour_leaves import Lines, Progressed
from model.rules.answer import Answer, cited
from model.rules.case import Case
from model.rules.records import Stance
from model.rules.tumours.telling import is_fresh, shown, silent, told, unsure
from model.terminology.concept import Concept
from model.tumours.extent import advanced_from, events, seems_advanced_from_start
from model.tumours.history import Ending, Event, Intent, Line, State, Tally, Tumour
from model.tumours.lines import gives

_TOO_SOON = timedelta(days=21)
_REFRACTORY = timedelta(days=60)  # after the last dose, progression still counts as on the drug
_NAIVE_DAYS = 60  # a patient who is untreated does not stay so for long


def judge_lines(rule: Lines, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    answers = [_at_least(rule.least, rule, tumour, case, wanted=wanted)] if rule.least else []
    if rule.most is not None:
        over = _at_least(rule.most + 1, rule, tumour, case, wanted=not wanted)
        holds, leaning = (None if each is None else not each for each in (over.holds, over.leaning))
        answers.append(replace(over, holds=holds, leaning=leaning))
    return min(
        answers,
        key=lambda answer: {False: 0, None: 1, True: 2}[answer.holds],
        default=Answer(True, "any number of lines will do"),
    )


def judge_progressed(rule: Progressed, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    drug = rule.treatment
    lines = [line for line in tumour.lines if line.sure and (not drug or gives(line, drug))]
    endings = (Ending.PROGRESSION, Ending.TOXICITY) if rule.or_intolerant else (Ending.PROGRESSION,)
    ended = [line for line in lines if line.ending in endings and line.ended_by]
    for line in reversed(ended):
        answer = Answer(
            True, f"{line.name} ended with {line.ending}", cited(filter(None, [line.ended_by, line.evidence]))
        )
        if wanted or not rule.during or _was_during(line, drug):
            return answer
    growth = events(tumour, State.PROGRESSIVE, State.RECURRENT)
    began = _began(drug, lines, case)
    after = [each for each in growth if began and each.when and each.when.earliest > began + _TOO_SOON]
    if dated := [each for each in after if each.sure and (each.dated or wanted)]:
        answer = Answer(
            True,
            f"{told(dated[-1])}, after {drug.name if drug else 'treatment'} was begun",
            cited([dated[-1].evidence, *(line.evidence for line in lines)]),
        )
        is_last = not tumour.lines or not lines or lines[-1] is tumour.lines[-1]
        return (
            answer if not rule.during or (wanted and is_last) else answer.doubted("not that it was still being given")
        )
    followed = [line for line in lines if line is not tumour.lines[-1] and line.intent != Intent.EARLY]
    if ended or followed:
        line = (ended or followed)[-1]
        why = "not that it progressed while on it" if ended else "not why it ended"
        return Answer(None, f"the chart shows {line.name}, but {why}", (line.evidence,), leaning=True)
    return _not_progressed(rule, lines, growth if not began else after, tumour, case, wanted=wanted)


def _at_least(count: int, rule: Lines, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    """What rules a patient out is counted strictly, and what lets them in is counted as it most likely was."""
    possible = [line for line in tumour.lines if _may_count(line, rule)]
    likely = [
        line
        for line in possible
        if line.sure
        and (not rule.drug or gives(line, rule.drug))
        and (line.intent == Intent.ADVANCED or not rule.advanced)
    ]
    counted = likely if wanted else _surely(likely, count, rule, tumour)
    numbered = max(
        (line for line in tumour.lines if line.number and line.sure and not rule.drug),
        key=lambda line: line.number or 0,
        default=None,
    )
    tallies = [
        each
        for each in tumour.tallies
        if each.sure and each.count and (not rule.drug or (each.drug and each.drug.is_a(rule.drug)))
    ]
    if len(counted) >= count:
        return Answer(True, _listed(counted), cited(line.evidence for line in reversed(counted)))
    if numbered and (numbered.number or 0) >= count:
        return Answer(True, f"the chart shows {numbered.name} as line {numbered.number}", (numbered.evidence,))
    if enough := [each for each in tallies if each.count >= count]:
        is_plain = (
            wanted or not rule.advanced or any(each.intent == Intent.ADVANCED or each.count > count for each in enough)
        )
        return (
            shown(True, enough) if is_plain else unsure(enough, "not how many were for advanced disease", leaning=True)
        )
    numbers = [line.number or 0 for line in tumour.lines] + [each.count for each in tumour.tallies]
    unnamed = max(numbers, default=0) - sum(line.intent != Intent.EARLY for line in tumour.lines)
    if len(possible) + max(0, unnamed) >= count:
        reason = (
            f"{_listed(possible)}, but not surely {replace(rule, least=count, most=None).in_words()}"
            if possible
            else f"the chart does not name the drugs of {unnamed} lines"
        )
        return Answer(
            None,
            reason,
            cited([*(line.evidence for line in reversed(possible)), *(each.evidence for each in tumour.tallies)]),
            leaning=len(likely) >= count or None,
        )
    if closed := _closed(rule, possible, tumour, case):
        return closed
    answer = silent(
        replace(rule, least=count, most=None).in_words().removeprefix("at least 1 line of "),
        case,
        Kind.DRUG,
        wanted=wanted,
    )
    if not possible:
        return answer
    return replace(
        answer,
        reason=f"{_listed(possible)}, and no more",
        evidence=cited(line.evidence for line in possible),
        leaning=False if wanted else None,
    )


def _may_count(line: Line, rule: Lines) -> bool:
    return (not rule.drug or gives(line, rule.drug) is not False) and not (
        rule.advanced and line.intent == Intent.EARLY
    )


def _surely(lines: Sequence[Line], count: int, rule: Lines, tumour: Tumour) -> list[Line]:
    """Protocols differ on whether adjuvant therapy is a line, and on a change of drug for its toxicity."""
    if count == 1:
        if advanced_from(tumour) is None:
            return list(lines)
        return [line for line in lines if line.intent != Intent.EARLY and not (rule.advanced and line.presumed)]
    kept: list[Line] = []
    for line in lines:
        before = kept[-1] if kept else None
        is_switch = (
            before
            and before.ending != Ending.PROGRESSION
            and (
                before.ending == Ending.TOXICITY
                or (
                    line.intent != Intent.ADVANCED
                    and (tumour.is_a("diagnosis:breast cancer") or not advanced_from(tumour))
                )
                or tumour.is_a("diagnosis:hematologic malignancy")
            )
        )
        is_extra = (
            all(record.continues for record in line.records)
            or not line.drugs
            or all("class" in drug.tags for drug in line.drugs)
        )
        if line.number or not (line.intent == Intent.EARLY or is_switch or is_extra):
            kept.append(line)
    if kept and kept[0].intent == Intent.UNSTATED and kept[0].ending != Ending.PROGRESSION:
        kept = kept[1:]
    highest = max((line.number or 0 for line in kept), default=0)
    return kept[-highest:] if kept and kept[-1].number == highest else kept


def _closed(rule: Lines, possible: Sequence[Line], tumour: Tumour, case: Case) -> Answer | None:
    """What says that there were no more lines than these: a recent count, or the number of the line now given."""
    if naive := _naive(rule.drug, tumour, case, advanced=rule.advanced):
        return shown(False, naive)
    fresh = [
        t
        for t in tumour.tallies
        if t.count and not t.drug and t.sure and is_fresh(t, case, _NAIVE_DAYS) and not _since(t, tumour.lines)
    ]
    if fresh and (rule.advanced or fresh[-1].intent != Intent.ADVANCED):
        return shown(False, fresh)
    last = tumour.lines[-1] if tumour.lines else None
    if (
        last
        and last.number
        and last.sure
        and any(is_fresh(record, case, _NAIVE_DAYS) and record.evidence.quote for record in last.records)
    ):
        is_current = last.ongoing and not any(
            each.day >= last.records[0].day for each in events(tumour, State.PROGRESSIVE)
        )
        if is_current and (rule.advanced or advanced_from(tumour) == date.min or seems_advanced_from_start(tumour)):
            return Answer(False, f"the patient is on {last.name}, as line {last.number}", (last.evidence,))
    return None


def _naive(drug: Concept | None, tumour: Tumour, case: Case, *, advanced: bool) -> list[Tally]:
    """Recent statements that no such treatment was given, if nothing in the chart says otherwise."""
    said = [
        each
        for each in tumour.tallies
        if not each.count
        and each.sure
        and (not each.drug or (drug and drug.is_a(each.drug)))
        and (advanced or each.intent != Intent.ADVANCED)
    ]
    given = [line for line in tumour.lines if _may_count(line, Lines(drug=drug, advanced=advanced))]
    return (
        []
        if given
        else [
            each
            for each in said
            if is_fresh(each, case, _NAIVE_DAYS) and not (each.dated and each.when != each.evidence.when)
        ]
    )


def _since(tally: Tally, lines: Sequence[Line]) -> bool:
    return any(line.ongoing or (line.began and line.began.latest >= tally.day) for line in lines)


def _listed(lines: Sequence[Line]) -> str:
    return f"the chart shows {len(lines)} line{'s' * (len(lines) != 1)}: {', then '.join(line.name for line in lines)}"


def _began(treatment: Concept | None, lines: Sequence[Line], case: Case) -> date | None:
    if treatment and treatment.kind == Kind.PROCEDURE:
        done = (r.began or r.last for r in case.records.under(treatment.id) if r.stance == Stance.AFFIRMED)
        return min((when.latest for when in done if when), default=None)
    return min((line.began.latest for line in lines if line.began), default=None)


def _was_during(line: Line, drug: Concept | None) -> bool:
    """Whether a record that names the drug says so itself, or its last dose was shortly before."""
    own = [record for record in line.records if not drug or any(each.is_a(drug) for each in record.drugs)]
    if any(
        record.ending == Ending.PROGRESSION
        and record.when
        and not record.last
        and " after " not in record.evidence.quote
        for record in own
    ):
        return True
    seen = line.ended_by.when if line.ended_by else None
    return len(line.drugs) == 1 and bool(seen and line.last and seen.latest - line.last.earliest <= _REFRACTORY)


def _not_progressed(
    rule: Progressed, lines: Sequence[Line], growth: Sequence[Event], tumour: Tumour, case: Case, *, wanted: bool
) -> Answer:
    drug = rule.treatment
    if not (drug and drug.kind == Kind.PROCEDURE) and (naive := _naive(drug, tumour, case, advanced=False)):
        return shown(False, naive)
    is_treated = (
        lines
        or (drug and case.records.under(drug.id))
        or any(not drug or gives(line, drug) is not False for line in tumour.lines)
    )
    if growth and is_treated:
        return unsure(growth, f"not that it came after {drug.name if drug else 'treatment'}", leaning=wanted or None)
    calm = [
        each
        for each in events(tumour, State.CONTROLLED, State.NO_EVIDENT)
        if each.sure and is_fresh(each, case, _NAIVE_DAYS)
    ]
    if lines and calm and all(line.ongoing for line in lines):
        return Answer(
            False,
            f"{told(calm[-1])}, and the patient is still on {lines[-1].name}",
            cited([calm[-1].evidence, lines[-1].evidence]),
        )
    answer = silent(rule.in_words(), case, Kind.DRUG, wanted=wanted)
    return (
        replace(answer, evidence=cited(line.evidence for line in lines), leaning=False) if lines and wanted else answer
    )
