"""Age, sex and childbearing potential."""

from datetime import date

from model.dates import Duration, years_between
from model.drafters.grammar.words import limits_in_words
from model.judges.rules.answer import Answer
from model.judges.rules.case import Case
from model.judges.rules.logic import agreed, all_hold, any_holds
from model.judges.rules.presence import judge_presence
from model.plan.tree import Age, Bound, Has, SexIs, Tense

_FERTILE_AGES = Age(((Bound(">=", 8, "year"), Bound("<", 60, "year")),))
_OLDEST = 130
_ENDS_FERTILITY = ("diagnosis:postmenopausal state", "procedure:hysterectomy")


def judge_age(rule: Age, case: Case, *, wanted: bool) -> Answer:
    born = case.chart.patient.born
    if unlikely := case.chart.patient.unlikely_birth:
        reason = f"the birth date {unlikely} is a placeholder or a likely error, so the age is not known"
        return Answer(None, reason, case.patient_evidence(f"born {unlikely} (likely error)"))
    if not born:
        return Answer(None, "no birth date is recorded")
    days = {born.earliest, born.latest}
    holds = agreed(
        any_holds(all_hold(_is_aged(day, bound, case, wanted=wanted) for bound in bounds) for bounds in rule.limits)
        for day in days
    )
    years = {day: years_between(day, case.calendar.as_of) for day in days}
    ages = sorted(set(years.values()))
    age = f"age {' or '.join(map(str, ages))}" if ages[-1] >= 2 else f"born {born}, the age"
    verb = {True: "is", False: "is not", None: "may or may not be"}[holds]
    for day, count in years.items():  # the explanation names the age
        case.calendar.watch(Duration(count + 1, "year").after(day))
    evidence = (*case.patient_evidence(f"born {born}"), *filter(None, [case.records.introduction]))
    answer = Answer(holds, f"{age} {verb} {limits_in_words(rule.limits)}", evidence)
    floors = (b.number for bounds in rule.limits for b in bounds if b.comparator[0] == ">" and b.unit == "year")
    return (
        answer.doubted("that is nobody's age") if holds == (not wanted) and max(floors, default=0) > _OLDEST else answer
    )


def _is_aged(born: date, bound: Bound, case: Case, *, wanted: bool) -> bool | None:
    """Ages are counted in whole units: one is "70" until the 71st birthday."""

    def reached(count: float) -> bool:
        return case.calendar.reached(Duration(count, bound.unit).after(born))  # type: ignore[arg-type]

    if bound.comparator in (">=", "<"):
        return reached(bound.number) == (bound.comparator == ">=")
    is_past = reached(bound.number + (bound.number == int(bound.number)))
    if bound.comparator == ">" and wanted and not is_past and reached(bound.number):
        return None  # protocols often write "over 18" for "18 or over"
    return is_past == (bound.comparator == ">")


def judge_sex(rule: SexIs, case: Case, *, wanted: bool) -> Answer:
    sex = case.chart.patient.sex
    if not sex:
        return Answer(None, "the patient's sex is not recorded as female or male")
    if case.chart.patient.sexes_differ:
        answer = Answer(sex == rule.sex, f"the patient was born {sex}", case.patient_evidence(f"{sex} at birth"))
        return answer if answer.holds == wanted else answer.doubted("is registered as the other sex")
    return Answer(sex == rule.sex, f"the patient is {sex}", case.patient_evidence(sex))


def judge_fertility(case: Case) -> Answer:
    """A chart can show that a patient cannot bear children, and never that she can."""
    for answer in (judge_sex(SexIs("female"), case, wanted=False), judge_age(_FERTILE_AGES, case, wanted=True)):
        if answer.holds is False:
            return Answer(False, f"not of childbearing potential: {answer.reason}", answer.evidence)
    for id in _ENDS_FERTILITY:
        answer = judge_presence(Has(case.vocabulary[id], tense=Tense.EVER), case, wanted=True)
        if answer.holds:
            return Answer(False, f"not of childbearing potential: {answer.reason}", answer.evidence)
    return Answer(None, "the chart does not settle childbearing potential")
