"""Whether something happened often enough. Only coded records are counted: a note repeats what earlier ones said."""

from collections import defaultdict
from dataclasses import replace
from datetime import date

from model.chart import Kind
from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.judges.rules.sets import Judge, coded_facts, is_among, with_only
from model.judges.rules.stays import judge_admitted
from model.plan.tree import Admitted, Counted, Has, Measured, Tense, Tested
from model.reading.chart import CodedFact

_ONE_EPISODE = 30  # days in which records of an attack or an infection are taken to be of the same one


def judge_counted(rule: Counted, case: Case, judge: Judge, *, wanted: bool) -> Answer:
    if isinstance(rule.part, Admitted):
        return judge_admitted(rule.part, case, wanted=wanted, times=rule.times)
    part = _at_any_time(rule.part)
    occasions = [(facts, judge(part, with_only(facts, case))) for facts in _occasions(part, case)]
    found = [(facts, answer) for facts, answer in occasions if answer.holds]
    evidence = cited(answer.evidence[0] for _, answer in found if answer.evidence)
    told = f"the chart records {part.concept.name} as asked {len(found)} time{'' if len(found) == 1 else 's'}"
    if len(found) >= rule.times:
        dated = [facts for facts, _ in found if any(each.fact.when or not _is_episode(each) for each in facts)]
        counted = Answer(True, told, evidence)
        return counted if wanted or len(dated) >= rule.times else counted.doubted("a later bill may repeat an old code")
    once = judge(part, case)
    if not found and once.holds is not True:
        return once if once.holds is None or once.by_silence or not wanted else once.doubted("there may be others")
    could_count = sum(answer.holds is not False and bool(answer.evidence) for _, answer in occasions)
    is_in_notes = any(record.from_note for record in case.records.under(part.concept.id))
    reason = f"{told}, and not {rule.times}"
    if wanted or could_count >= rule.times or is_in_notes or not found or case.unread(part.concept.kind):
        return Answer(None, f"{reason}, but there may be others", evidence or once.evidence)
    return Answer(False, reason, evidence, by_silence=True)


def _at_any_time(part: Has | Measured | Tested) -> Has | Measured | Tested:
    """With no window, a count is over the whole chart."""
    if isinstance(part, Has) and part.tense == Tense.PLAIN and not part.window:
        return replace(part, tense=Tense.EVER)
    return replace(part, ever=True) if isinstance(part, Measured) and not part.window else part


def _occasions(part: Has | Measured | Tested, case: Case) -> list[list[CodedFact]]:
    """Newest first: the records of each day, or of each episode."""
    by_day: dict[date, list[CodedFact]] = defaultdict(list)
    for each in coded_facts(case):
        if each.fact.dated and is_among(part.concept, each.meaning.concepts, each.fact) and not each.meaning.past:
            by_day[each.fact.dated.latest].append(each)
    occasions: list[list[CodedFact]] = []
    later = date.max
    for day in sorted(by_day, reverse=True):
        if (later - day).days <= _ONE_EPISODE and any(map(_is_episode, by_day[day])):
            occasions[-1] += by_day[day]
        else:
            occasions.append(by_day[day])
        later = day
    return occasions


def _is_episode(coded: CodedFact) -> bool:
    concepts = coded.meaning.concepts if coded.fact.kind == Kind.DIAGNOSIS else ()
    return any(concept.lasts_days is not None or "event" in concept.tags for concept in concepts)
