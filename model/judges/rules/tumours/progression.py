"""Whether a tumour has progressed on or after a treatment."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from model.chart import Kind
from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.judges.rules.records import Stance
from model.judges.rules.tumours.lines import LATELY, said_untreated
from model.judges.rules.tumours.telling import is_fresh, shown, silent, told, unsure
from model.plan.tumour_leaves import Lines, Progressed
from model.reading.tumours.extent import events
from model.reading.tumours.history import Ending, Event, Intent, Line, State, Tumour
from model.reading.tumours.lines import TOO_SOON, gives
from model.terminology.concept import Concept

_REFRACTORY = timedelta(days=60)  # after the last dose, progression still counts as on the drug


def judge_progressed(rule: Progressed, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    drug, name = rule.treatment, rule.treatment.name if rule.treatment else "treatment"
    lines = [line for line in tumour.lines if line.sure and (not drug or gives(line, drug))]
    endings = (Ending.PROGRESSION, Ending.TOXICITY) if rule.or_intolerant else (Ending.PROGRESSION,)
    ended = [line for line in lines if line.ending in endings]
    for line in reversed(ended):
        if line.ended_by and (wanted or not rule.during or _was_during(line, drug)):
            return Answer(True, f"{line.name} ended with {line.ending}", cited([line.ended_by, line.evidence]))
    growth, is_later = _growth(drug, lines, tumour, case)
    if sure := [each for each in growth if is_later and each.sure and (each.dated or wanted)]:
        evidence = cited([sure[-1].evidence, *(line.evidence for line in lines)])
        answer = Answer(True, f"{told(sure[-1])}, after {name} was begun", evidence)
        was_last = wanted and not any(line is not tumour.lines[-1] for line in lines[-1:])
        return answer if was_last or not rule.during else answer.doubted("not that it was still being given")
    replaced = [line for line in lines if line is not tumour.lines[-1] and line.intent != Intent.EARLY]
    if over := ended or replaced:
        why = "not that it progressed while on it" if ended else "not why it ended"
        return Answer(None, f"the chart shows {over[-1].name}, but {why}", (over[-1].evidence,), likely_verdict=True)
    may_be_treated = any(not drug or gives(line, drug) is not False for line in tumour.lines)
    if growth and (may_be_treated or (drug and case.records.under(drug.id))):
        return unsure(growth, f"not that it came after {name}", likely_verdict=wanted or None)
    return _not_progressed(rule, lines, tumour, case, wanted=wanted)


def _growth(treatment: Concept | None, lines: Sequence[Line], tumour: Tumour, case: Case) -> tuple[list[Event], bool]:
    """The progressions and relapses that may have followed the treatment, and whether its start is known."""
    starts = [line.began for line in lines]
    if treatment and treatment.kind == Kind.PROCEDURE:
        starts = [r.began or r.last for r in case.records.under(treatment.id) if r.stance == Stance.AFFIRMED]
    began = min((when.latest for when in starts if when), default=None)
    growth = events(tumour, State.PROGRESSIVE, State.RECURRENT)
    if not began:
        return growth, False
    # An undated "progressed on X" tells of X's line, whenever it was written.
    retold = {r.evidence.quote for line in tumour.lines for r in line.records if r.ending == Ending.PROGRESSION}
    growth = [each for each in growth if each.dated or each.evidence.quote not in retold]
    return [each for each in growth if each.when and each.when.earliest > began + TOO_SOON], True


def _was_during(line: Line, drug: Concept | None) -> bool:
    """Whether a record that names the drug says so itself, or the last dose was shortly before."""
    own = (record for record in line.records if not drug or any(each.is_a(drug) for each in record.drugs))
    if any(r.ending == Ending.PROGRESSION and not r.last and " after " not in r.evidence.quote for r in own):
        return True
    seen = line.ended_by.when if line.ended_by else None
    return len(line.drugs) == 1 and bool(seen and line.last and seen.latest - line.last.earliest <= _REFRACTORY)


def _not_progressed(rule: Progressed, lines: Sequence[Line], tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    """The patient was never treated, or is responding now."""
    is_drug = not rule.treatment or rule.treatment.kind == Kind.DRUG
    if is_drug and (untreated := said_untreated(Lines(drug=rule.treatment), tumour, case)):
        return shown(False, untreated)
    calm = [e for e in events(tumour, State.CONTROLLED, State.NO_EVIDENT) if e.sure and is_fresh(e, case, LATELY)]
    if lines and calm and all(line.ongoing for line in lines):
        reason = f"{told(calm[-1])}, and the patient is still on {lines[-1].name}"
        return Answer(False, reason, cited([calm[-1].evidence, lines[-1].evidence]))
    answer = silent(rule.in_words(), case, Kind.DRUG, wanted=wanted)
    if not (lines and wanted):
        return answer
    return replace(answer, evidence=cited(line.evidence for line in lines), likely_verdict=False)
