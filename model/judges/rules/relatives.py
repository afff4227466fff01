"""Whether a disease runs in the patient's family."""

import re
from collections.abc import Iterator

from model.chart import Part, Status, Topic
from model.judges.rules.answer import Answer, cited
from model.judges.rules.case import Case
from model.judges.rules.sets import is_among
from model.plan.tree import InFamily
from model.reading.notes.finding import Assertion
from model.screening import Evidence
from model.terminology.relatives import Relation, relation_in

_Sign = tuple[bool | None, Evidence]  # surely, or only perhaps
_CLAUSE_END = re.compile(r"[,;]|\bbut\b")
_DENIAL = re.compile(r"\b(?:no|not|none|never|negative|neg|denies|denied|without)\b", re.IGNORECASE)


def judge_family(rule: InFamily, case: Case, *, wanted: bool) -> Answer:
    asked = f"{rule.concept.name} in a {'first-degree ' if rule.is_close else ''}relative"
    signs = [*_coded(rule, case), *_noted(rule, case, wanted=wanted)]
    if sure := [evidence for holds, evidence in signs if holds]:
        return Answer(True, f"the chart records {asked}", cited(sure))
    if signs:
        return Answer(None, f"a record may show {asked}", cited(evidence for _, evidence in signs), likely_verdict=True)
    unread = (Part.FAMILY, Part.DIAGNOSES, Part.NOTES, Part.ANY, Part.PATIENT)
    is_unread = Topic.RELATIVES in case.chart.kept_back or any(gap.part in unread for gap in case.chart.gaps)
    if is_unread or any(not each.concept for each in case.records.family):
        return Answer(None, f"no record shows {asked}, and part of the family history could not be read")
    return Answer(None if wanted else False, f"no record shows {asked}", by_silence=True)


def _coded(rule: InFamily, case: Case) -> Iterator[_Sign]:
    for record in case.records.family:
        concepts, fact = [record.concept] if record.concept else [], record.fact
        is_same = is_among(rule.concept, concepts, fact)
        is_broader = any(rule.concept.is_a(concept) for concept in concepts)  # "mother: cancer"
        is_near = _is_near(rule, record.relation)
        if (is_same or is_broader) and is_near is not False and fact.status != Status.REFUTED:
            is_sure = is_same and is_near and fact.status != Status.DOUBTED
            yield is_sure or None, Evidence(fact.resource, fact.dated, record.label)


def _noted(rule: InFamily, case: Case, *, wanted: bool) -> Iterator[_Sign]:
    """Whose disease it is may be misread, so a note alone rules nobody out."""
    for read in reversed(case.records.reading.notes):
        note = read.note
        for finding in read.findings:
            if finding.context.assertion != Assertion.OTHER_PERSON or not is_among(rule.concept, [finding.concept]):
                continue
            quote, start = finding.sentence.of(note.text), finding.sentence.start
            before, after = quote[: finding.span.start - start], quote[finding.span.start - start :]
            lead = _CLAUSE_END.split(before)[-1]
            own = relation_in(lead + _CLAUSE_END.split(after)[0])
            relation = own or relation_in(finding.context.cue)
            is_near = _is_near(rule, relation) if relation else None
            if is_near is not False and not _DENIAL.search(lead if own else before):
                evidence = Evidence(note.resource, note.when, finding.concept.name, quote, start, note.flag or "")
                yield (wanted and is_near) or None, evidence


def _is_near(rule: InFamily, relation: Relation) -> bool | None:
    if relation.degree is None:
        return None if rule.is_close else True
    return relation.degree == 1 if rule.is_close else relation.degree > 0
