"""How many lines of therapy a tumour has had.

What rules a patient out is counted strictly, and what lets them in is counted as it most likely was.
"""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date

from model.chart import Kind
from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.judges.rules.logic import opposite
from model.judges.rules.tumours.telling import is_fresh, shown, silent, unsure
from model.plan.tumour_leaves import Lines
from model.reading.tumours.extent import BLOOD, advanced_from, events, seems_advanced_from_start
from model.reading.tumours.history import Ending, Intent, Line, State, Tally, Tumour
from model.reading.tumours.lines import gives

LATELY = 60  # days. A patient does not stay untreated, or on one line, for long


def judge_lines(rule: Lines, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    answers = [_at_least(replace(rule, most=None), tumour, case, wanted=wanted)] if rule.least else []
    if rule.most is not None:
        over = _at_least(replace(rule, least=rule.most + 1, most=None), tumour, case, wanted=not wanted)
        answers.append(replace(over, holds=opposite(over.holds), likely_verdict=opposite(over.likely_verdict)))
    worst_first = sorted(answers, key=lambda answer: (False, None, True).index(answer.holds))
    return worst_first[0] if answers else Answer(True, "any number of lines will do")


def said_untreated(rule: Lines, tumour: Tumour, case: Case) -> list[Tally]:
    """Recent statements that no such line was given, if nothing in the chart says otherwise."""

    def covers(tally: Tally) -> bool:
        is_of_drug = not tally.drug or bool(rule.drug and rule.drug.is_a(tally.drug))
        is_of_now = not tally.dated or tally.when == tally.evidence.when
        return is_of_drug and is_of_now and (rule.advanced or tally.intent != Intent.ADVANCED)

    said = [each for each in tumour.tallies if not each.count and each.sure and covers(each)]
    return [] if _possible(rule, tumour) else [each for each in said if is_fresh(each, case, LATELY)]


def _at_least(rule: Lines, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    possible = _possible(rule, tumour)
    likely = [line for line in possible if line.sure and (not rule.drug or gives(line, rule.drug))]
    likely = [line for line in likely if line.intent == Intent.ADVANCED or not rule.advanced]
    counted = likely if wanted else _surely(likely, rule, tumour)
    if len(counted) >= rule.least:
        return Answer(True, _listed(counted), cited(line.evidence for line in reversed(counted)))
    if stated := _by_stated_number(rule, tumour, wanted=wanted):
        return stated
    highest = max([*(line.number or 0 for line in tumour.lines), *(each.count for each in tumour.tallies)], default=0)
    unnamed = max(0, highest - sum(line.intent != Intent.EARLY for line in tumour.lines))
    if len(possible) + unnamed >= rule.least:
        known = _listed(possible) if possible else "the chart counts lines whose drugs it does not name"
        evidence = cited([*(line.evidence for line in reversed(possible)), *(each.evidence for each in tumour.tallies)])
        likely_verdict = len(likely) >= rule.least or None
        return Answer(None, f"{known}, but not surely {rule.in_words()}", evidence, likely_verdict=likely_verdict)
    return _no_more(rule, tumour, case) or _by_silence(rule, possible, tumour, case, wanted=wanted)


def _possible(rule: Lines, tumour: Tumour) -> list[Line]:
    lines = (line for line in tumour.lines if not rule.drug or gives(line, rule.drug) is not False)
    return [line for line in lines if not (rule.advanced and line.intent == Intent.EARLY)]


def _surely(lines: Sequence[Line], rule: Lines, tumour: Tumour) -> list[Line]:
    """Protocols differ on whether adjuvant therapy is a line, and on a change of drug for its toxicity."""
    if rule.least == 1 and not advanced_from(tumour):
        return list(lines)
    lines = [line for line in lines if line.intent != Intent.EARLY]
    if rule.least == 1:
        return [line for line in lines if not (rule.advanced and line.presumed)]
    kept: list[Line] = []
    for line in lines:
        is_named = any("class" not in drug.tags for drug in line.drugs)
        is_own = is_named and not all(record.continues for record in line.records)
        if line.number or (is_own and not (kept and _may_be_one(kept[-1], line, tumour))):
            kept.append(line)
    may_be_adjuvant = kept and kept[0].intent == Intent.UNSTATED and kept[0].ending != Ending.PROGRESSION
    kept = kept[1:] if may_be_adjuvant else kept
    highest = max((line.number or 0 for line in kept), default=0)
    return kept[-highest:] if kept and kept[-1].number == highest else kept  # the doctor's own count stands


def _may_be_one(first: Line, second: Line, tumour: Tumour) -> bool:
    """A blood cancer's line, and adjuvant therapy, are often several regimens in a row."""
    if first.ending in (Ending.PROGRESSION, Ending.TOXICITY):
        return first.ending == Ending.TOXICITY
    may_be_early = tumour.is_a("diagnosis:breast cancer") or not advanced_from(tumour)
    return tumour.is_a(BLOOD) or (second.intent != Intent.ADVANCED and may_be_early)


def _by_stated_number(rule: Lines, tumour: Tumour, *, wanted: bool) -> Answer | None:
    """ "On third line" and "three prior lines" count those whose drugs are not named too."""
    for line in reversed(tumour.lines) if not rule.drug else ():
        if line.sure and line.number and line.number >= rule.least:
            return Answer(True, f"the chart shows {line.name} as line {line.number}", (line.evidence,))
    tallies = [each for each in tumour.tallies if not rule.drug or (each.drug and each.drug.is_a(rule.drug))]
    if not (enough := [each for each in tallies if each.sure and each.count >= rule.least]):
        return None
    is_in_setting = not rule.advanced or any(t.intent == Intent.ADVANCED or t.count > rule.least for t in enough)
    if wanted or is_in_setting:
        return shown(True, enough)
    return unsure(enough, "not how many were for advanced disease", likely_verdict=True)


def _no_more(rule: Lines, tumour: Tumour, case: Case) -> Answer | None:
    """What says that there were no more lines than the chart shows: a recent count, or the present line's number."""

    def is_current(tally: Tally) -> bool:
        is_overtaken = any(line.ongoing or (line.began and line.began.latest >= tally.day) for line in tumour.lines)
        is_of_all = not tally.drug and (rule.advanced or tally.intent != Intent.ADVANCED)
        return tally.sure and is_of_all and not is_overtaken and is_fresh(tally, case, LATELY)

    if counts := said_untreated(rule, tumour, case) or [t for t in tumour.tallies if t.count and is_current(t)]:
        return shown(False, counts)
    last = tumour.lines[-1] if tumour.lines else None
    if not (last and last.number and last.sure and last.ongoing):
        return None
    is_recent = any(record.evidence.quote and is_fresh(record, case, LATELY) for record in last.records)
    has_grown = any(each.day >= last.records[0].day for each in events(tumour, State.PROGRESSIVE))
    had_no_adjuvant = advanced_from(tumour) == date.min or seems_advanced_from_start(tumour)
    if is_recent and not has_grown and (rule.advanced or had_no_adjuvant):
        return Answer(False, f"the patient is on {last.name}, as line {last.number}", (last.evidence,))
    return None


def _by_silence(rule: Lines, possible: Sequence[Line], tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    grown = [each for each in events(tumour, State.PROGRESSIVE) if each.sure]
    if grown and not tumour.lines and rule.least == 1:
        return unsure(grown, "not on what treatment", likely_verdict=not rule.drug or None)
    answer = silent(rule.in_words().removeprefix("at least 1 line of "), case, Kind.DRUG, wanted=wanted)
    if not possible:
        return answer
    evidence, likely_verdict = cited(line.evidence for line in possible), False if wanted else None
    return replace(answer, reason=f"{_listed(possible)}, and no more", evidence=evidence, likely_verdict=likely_verdict)


def _listed(lines: Sequence[Line]) -> str:
    return f"the chart shows {len(lines)} line{'s' * (len(lines) != 1)}: {', then '.join(line.name for line in lines)}"
