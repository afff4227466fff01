"""Which of the patient's tumours a rule is about, and the answer for them."""

from collections.abc import Sequence
from dataclasses import replace

from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.judges.rules.tumours.extent import judge_extent, judge_untreated
from model.judges.rules.tumours.lines import judge_lines
from model.judges.rules.tumours.markers import judge_marked
from model.judges.rules.tumours.progression import judge_progressed
from model.judges.rules.tumours.stage import judge_staged
from model.plan.tree import AllOf, AnyOf, Has, Rule
from model.plan.tumour_leaves import Extent, Lines, Marked, Progressed, Staged, TumourLeaf, Untreated
from model.reading.tumours.history import Tumour
from model.reading.tumours.identity import are_one, is_minor
from model.reading.tumours.sites import CANCER, METASTASIS, is_primary
from model.terminology.concept import Concept


def about(rule: AllOf, case: Case) -> Case:
    """In "HER2-positive gastric cancer" the marker is that cancer's, and not the patient's old breast cancer's."""
    if not case.records.tumours:
        return case
    return replace(case, cancers=named) if (named := tuple(_cancers(rule.parts))) else case


def judge_tumour(rule: TumourLeaf, case: Case, *, wanted: bool) -> Answer:
    if isinstance(rule, Lines | Progressed) and _is_about_other_disease(rule, case):
        return Answer(None, "lines of therapy are counted only for a cancer")
    tumours = _meant(case) or [Tumour(case.vocabulary[CANCER])]
    answers = [_judged(rule, tumour, case, wanted=wanted) for tumour in tumours]
    on_record = [answer for answer in answers if answer.evidence]
    if len({answer.holds for answer in answers}) == 1:
        return (on_record or answers)[0]
    if found := [answer for answer in on_record if answer.holds]:
        is_any_cancer = not _subjects(case) and isinstance(
            rule, Extent | Staged
        )  # "metastatic cancer" in a heart study
        if wanted or is_any_cancer:
            return found[0]
    evidence = cited(each for answer in answers for each in answer.evidence[:2])
    return Answer(None, f"{(on_record or answers)[0].reason}, but the patient has more than one tumour", evidence)


def _judged(rule: TumourLeaf, tumour: Tumour, case: Case, *, wanted: bool) -> Answer:
    match rule:
        case Staged():
            return judge_staged(rule, tumour, case, wanted=wanted)
        case Extent():
            return judge_extent(rule, tumour, case, wanted=wanted)
        case Untreated():
            return judge_untreated(rule, tumour, case, wanted=wanted)
        case Marked():
            return judge_marked(rule, tumour, wanted=wanted)
        case Lines():
            return judge_lines(rule, tumour, case, wanted=wanted)
        case Progressed():
            return judge_progressed(rule, tumour, case, wanted=wanted)


def _cancers(parts: Sequence[Rule]) -> list[Concept]:
    inner = [each for part in parts if isinstance(part, AnyOf | AllOf) for each in _cancers(part.parts)]
    named = [part.concept for part in parts if isinstance(part, Has) and not part.other and not part.own]
    return [
        *inner,
        *(each for each in named if is_primary(each) or ("broad" in each.tags and CANCER in each.ancestors)),
    ]


def _subjects(case: Case) -> list[Concept]:
    return [each for each in case.cancers or case.own_diseases if CANCER in each.ancestors and each.id != METASTASIS]


def _is_about_other_disease(rule: Lines | Progressed, case: Case) -> bool:
    names_drug = rule.drug if isinstance(rule, Lines) else rule.treatment
    is_cancer_study = any(not {CANCER, "diagnosis:tumor"}.isdisjoint(each.ancestors) for each in case.own_diseases)
    return bool(case.own_diseases) and not (names_drug or case.cancers or is_cancer_study)


def _meant(case: Case) -> list[Tumour]:
    """Those that are of the kind, or else those that may be. A tumour with no name may be of any."""
    tumours, subjects = case.records.tumours, _subjects(case)
    fitting = [each for each in tumours if not subjects or any(each.is_a(subject.id) for subject in subjects)]
    fitting = fitting or [
        each
        for each in tumours
        if not is_primary(each.concept) or any(are_one(each.concept, subject, case.vocabulary) for subject in subjects)
    ]
    return [each for each in fitting if not is_minor([each.concept])] or fitting
