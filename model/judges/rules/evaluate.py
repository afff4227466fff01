"""A whole rule against one chart.

`wanted` says whether the rule's holding is in the patient's favour. It flips under "not", and it is what lets
silence clear a "must not have" without ever satisfying or failing a "must have".
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from model.drafters.grammar.tumour_concepts import as_tumour_rule
from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.judges.rules.changes import judge_changed
from model.judges.rules.counts import judge_counted
from model.judges.rules.logic import agreed, at_least, opposite
from model.judges.rules.people import judge_age, judge_fertility, judge_sex
from model.judges.rules.presence import judge_presence
from model.judges.rules.relatives import judge_family
from model.judges.rules.sets import judge_set
from model.judges.rules.signs import sign_of, treatments_of
from model.judges.rules.stays import judge_admitted
from model.judges.rules.tumours.flat import by_extent, doubt_of, outgrown
from model.judges.rules.tumours.judge import about, judge_tumour
from model.judges.rules.values import judge_measured, judge_tested
from model.judges.rules.verify import verified
from model.plan import tree
from model.plan.tumour_leaves import TumourLeaf

_MOST_REASONS = 4
_LONGEST_QUOTE = 80  # of a criterion's own words


def evaluate(rule: tree.Rule, case: Case, *, wanted: bool) -> Answer:
    match rule:
        case tree.Not(part):
            answer = evaluate(part, case, wanted=not wanted)
            return replace(answer, holds=opposite(answer.holds), likely_verdict=opposite(answer.likely_verdict))
        case tree.AllOf(parts):
            case = about(rule, case)
            return _counted(len(parts), [evaluate(part, case, wanted=wanted) for part in parts])
        case tree.AnyOf(parts):
            return _counted(1, [evaluate(part, case, wanted=wanted) for part in parts])
        case tree.AtLeast(count, parts):
            return _counted(min(count, len(parts)), [evaluate(part, case, wanted=wanted) for part in parts])
        case tree.Ambiguous(parts):
            answers = [evaluate(part, case, wanted=wanted) for part in parts]
            if agreed(answer.holds for answer in answers) is not None or all(a.holds is None for a in answers):
                return answers[0]
            unsure = _told(None, [Answer(None, "the criterion can be read in two ways"), *answers])
            return replace(unsure, likely_verdict=agreed(answer.likely for answer in answers))
        case tree.If(condition, then):
            meant = tree.AnyOf((tree.Not(condition), then)) if wanted else tree.AllOf((condition, then))
            return evaluate(meant, case, wanted=wanted)
        case tree.Unless(part, exception):
            answer = evaluate(part, case, wanted=wanted)
            if answer.holds == wanted:
                return answer
            excuse = evaluate(exception if wanted else tree.Not(exception), case, wanted=wanted)
            return _counted(1 if wanted else 2, [answer, excuse], every_reason=True)
    if of_tumour := outgrown(rule, case) if isinstance(rule, tree.Has) else as_tumour_rule(rule):
        return evaluate(of_tumour, case, wanted=wanted)
    answer = _leaf(rule, case, wanted=wanted)
    if answer.holds and not wanted and isinstance(rule, tree.Has) and (why := doubt_of(rule, case)):
        return answer.doubted(why)
    if answer.holds is None and isinstance(rule, tree.Has) and (of_tumour := by_extent(rule, case)):
        by_history = evaluate(of_tumour, case, wanted=wanted)
        if by_history.holds is not None and not by_history.by_silence:
            return by_history
    if answer.holds == (not wanted) and answer.evidence and all(evidence.flag for evidence in answer.evidence):
        return answer.doubted(f"only in a {answer.evidence[0].flag} note")
    if answer.holds == (not wanted) and case.is_deciding and case.opinion:
        return verified(answer, rule, case.opinion)
    return answer


def _leaf(rule: tree.Leaf, case: Case, *, wanted: bool) -> Answer:
    match rule:
        case tree.Has(listed) | tree.Measured(listed) | tree.Tested(listed) if isinstance(listed, tree.ConceptSet):
            return judge_set(rule, listed, case, partial(evaluate, wanted=wanted))
        case tree.Has(own=True) if case.own_diseases:  # "relapsed disease"
            each = (replace(rule, concept=disease, own=False) for disease in case.own_diseases)
            return evaluate(tree.any_of(each), case, wanted=wanted)
        case tree.Has():
            answer = judge_presence(rule, case, wanted=wanted)
            if not answer.evidence and (shown := _pointing_to(rule, case, wanted=wanted)):
                return Answer(None, f"{answer.reason}, but {shown.reason}", shown.evidence, likely_verdict=True)
            if not rule.definition or answer.holds:
                return answer
            by_parts = evaluate(rule.definition, case, wanted=wanted)
            is_narrower = rule.qualifiers or rule.window
            return answer if by_parts.holds is None or (by_parts.holds and is_narrower) else by_parts
        case tree.Measured():
            return judge_measured(rule, case, wanted=wanted)
        case tree.Tested():
            return judge_tested(rule, case, wanted=wanted)
        case tree.Special():
            assert isinstance(rule, TumourLeaf)
            return judge_tumour(rule, case, wanted=wanted)
        case tree.Changed():
            return judge_changed(rule, case, wanted=wanted)
        case tree.Admitted():
            return judge_admitted(rule, case, wanted=wanted)
        case tree.Counted():
            return judge_counted(rule, case, partial(evaluate, wanted=wanted), wanted=wanted)
        case tree.InFamily():
            return judge_family(rule, case, wanted=wanted)
        case tree.Age():
            return judge_age(rule, case, wanted=wanted)
        case tree.SexIs():
            return judge_sex(rule, case, wanted=wanted)
        case tree.Fertile():
            return judge_fertility(case)
        case tree.Unread(text):
            return Answer(None, f"“{_shortened(text)}” is not understood")
        case tree.ForPerson():
            return Answer(None, "a person must check what no chart can answer")
        case tree.Remark():
            return Answer(wanted, "it requires nothing")


def _pointing_to(rule: tree.Has, case: Case, *, wanted: bool) -> Answer | None:
    """A result that suggests the diagnosis, or a treatment that keeps silence from clearing it."""
    sign = sign_of(rule, case.vocabulary)
    answers = [judge_measured(sign, case, wanted=True)] if sign else []
    if not wanted:
        answers += (judge_presence(each, case, wanted=True) for each in treatments_of(rule, case.vocabulary))
    return next((answer for answer in answers if answer.holds), None)


def _counted(count: int, answers: Sequence[Answer], *, every_reason: bool = False) -> Answer:
    holds = at_least(count, (answer.holds for answer in answers))
    deciding = [answer for answer in answers if answer.holds == holds]
    needed = count if holds else len(answers) - count + 1
    if holds is not None and len(on_record := [answer for answer in deciding if not answer.by_silence]) >= needed:
        deciding = on_record
    shown = [
        answer for answer in answers if answer.holds == holds or every_reason or (holds is None and answer.evidence)
    ]
    if holds is not None:
        return _told(holds, deciding)
    likely_verdict = at_least(count, (answer.likely for answer in answers))
    return replace(
        _told(None, shown), likely_verdict=likely_verdict if any(answer.evidence for answer in shown) else None
    )


def _told(holds: bool | None, answers: Sequence[Answer]) -> Answer:
    """What a note or a coded record says comes before age and sex, and those before silence."""
    ordered = sorted(answers, key=lambda answer: (not answer.verify, not answer.evidence, answer.is_demographic))
    reasons = list(dict.fromkeys(reason for answer in ordered for reason in answer.reason.split("; ")))
    more = [f"and {len(reasons) - _MOST_REASONS} more"] if len(reasons) > _MOST_REASONS + 1 else reasons[_MOST_REASONS:]
    firsts = (evidence for answer in ordered for evidence in answer.evidence[:1])
    evidence = cited([*firsts, *(evidence for answer in ordered for evidence in answer.evidence[1:])])
    by_silence = holds is not None and any(answer.by_silence for answer in answers)
    verify = holds is None and any(answer.verify for answer in answers)
    return Answer(holds, "; ".join([*reasons[:_MOST_REASONS], *more]), evidence, by_silence, verify=verify)


def _shortened(text: str) -> str:
    text = text.replace("; ", ", ")
    return text if len(text) <= _LONGEST_QUOTE else f"{text[:_LONGEST_QUOTE].rsplit(' ', 1)[0]}…"
