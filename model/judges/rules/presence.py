"""Whether the patient has a diagnosis, drug, procedure or allergy."""

from collections.abc import Sequence
from dataclasses import replace

from model.chart import Kind, Topic
from model.drafters.grammar.words import window_in_words
from model.judges.rules.answer import Answer
from model.judges.rules.broader import broader_records
from model.judges.rules.case import Case
from model.judges.rules.denials import contradiction, denials_of, denies_all, may_be_to_come, rivals_of
from model.judges.rules.later import as_they_stand
from model.judges.rules.likely import of_doubts, other_kinds
from model.judges.rules.minor import is_minor_for
from model.judges.rules.narrowing import by_route, qualified
from model.judges.rules.own_disease import METASTASIS, apart_from_own
from model.judges.rules.records import Record, Stance
from model.judges.rules.timing import BEHAVIOR, Timing, timing
from model.judges.rules.verify import surest_first
from model.judges.rules.wording import cite, name_of, record_in_words
from model.plan.tree import Has, Tense
from model.terminology.diagnoses import IS_SUSPECTED

_Weighed = tuple[Record, bool | None, str]
_NODES = "diagnosis:lymph node metastases"
_IMPLANT = "procedure:implanted device"
_WEIGHT = {False: 0, None: 1, True: 2}


def judge_presence(rule: Has, case: Case, *, wanted: bool) -> Answer:
    records = case.records.under(rule.concept.id, allergy=rule.allergy)
    for until in filter(None, (record.until for record in records)):
        case.calendar.watch(until.earliest)
    if records and not rule.allergy and (rule.tense != Tense.EVER or rule.window):
        records = as_they_stand(records, case, wanted=wanted)
    weighed = [(r, *_weighed(rule, r, case, wanted=wanted)) for r in records if r.stance != Stance.DENIED]
    if found := [record for record, holds, _ in weighed if holds]:
        found.sort(key=lambda record: bool(record.evidence.flag))
        if contradicted := contradiction(rule, found, records, case):
            return contradicted
        if case.is_deciding and case.opinion and not wanted:
            found = surest_first(found, rule, case.opinion)
        reason = ", ".join(filter(None, [record_in_words(found[0], rule), window_in_words(rule.window)]))
        return Answer(True, reason, cite(found))
    denials = denials_of(rule, records, case)
    whole = [denial for denial in denials if denies_all(denial, rule)]
    doubts = [(record, why) for record, holds, why in weighed if holds is None]
    is_settled = whole and all(
        (record.stance == Stance.DOUBTED or record.doubt) and record.day < whole[0].day for record, _ in doubts
    )
    if doubts and not is_settled:
        record, why = doubts[0]
        reason, likely_verdict = (
            f"{record_in_words(record, rule)}, but it {why}",
            of_doubts(rule, doubts, case, wanted=wanted),
        )
        return Answer(None, reason, cite([record for record, _ in doubts]), likely_verdict=likely_verdict)
    if against := _against(rule, records, whole, case, wanted=wanted):
        is_plain = all(qualifier.understood for qualifier in rule.qualifiers)
        if not wanted or (is_plain and not may_be_to_come(rule)):
            return against
        return against.doubted("the criterion may mean something else")
    broader = broader_records(rule, case, wanted=wanted)
    # "Metastatic" beside "no brain metastases" has said that it is of another kind, however long ago.
    if broader := [record for record in broader if wanted or not whole or record.day > whole[0].day]:
        reason = f"{record_in_words(broader[0], rule)}, but not whether it is {rule.concept.name}"
        return Answer(None, reason, cite(broader))
    if not wanted and (unknown := _could_be_it(rule, case)):
        reason = f"no record shows {name_of(rule)}, but the meaning of one is not known, and it could be that"
        return Answer(None, reason, cite(unknown))
    return _silence(rule, weighed, denials, case, wanted=wanted)


def _weighed(rule: Has, record: Record, case: Case, *, wanted: bool) -> Timing:
    concept = record.concept
    if any(concept.is_a(kind) for kind in rule.excepting):
        return False, "is among the exceptions"
    own = (True, "") if wanted else apart_from_own(rule, record, case)
    if own[0] is False:
        return own
    holds, why = timing(rule, record, case)
    if holds is False:
        return holds, why
    objections = [(holds, why), own, by_route(rule, record, wanted=wanted)]
    objections += [qualified(qualifier, rule, record, case) for qualifier in rule.qualifiers]
    if record.stance == Stance.DOUBTED and not rule.suspected:
        objections.insert(0, (None, "is not confirmed"))
    if record.doubt and not (rule.suspected and record.doubt == IS_SUSPECTED):
        objections.insert(0, (None, record.doubt))
    if any(kind.is_a(concept) for kind in rule.excepting):
        objections.append((None, "may be among the exceptions"))
    if "symptom" in concept.tags and "broad" in rule.concept.tags and "symptom" not in rule.concept.name:
        objections.append((None, "is a symptom, and no diagnosis"))
    if not wanted and is_minor_for(concept, rule.concept):
        objections.append((None, "may be too minor to be meant"))
    if concept.id == _NODES and rule.concept.id == METASTASIS:
        objections.append((None, "may be regional"))
    if concept.sex and case.chart.patient.sex not in (None, concept.sex):
        objections.append((None, f"does not fit a patient recorded as {case.chart.patient.sex}"))
    return min(objections, key=lambda objection: _WEIGHT[objection[0]])


def _against(
    rule: Has, records: Sequence[Record], denials: Sequence[Record], case: Case, *, wanted: bool
) -> Answer | None:
    """A record that the patient does not have it. Only the patient's sex is true for ever."""
    sex = case.chart.patient.sex
    if rule.concept.sex and sex and rule.concept.sex != sex and all(r.stance == Stance.DENIED for r in records):
        return Answer(False, f"the patient is {sex}", case.patient_evidence(sex))
    if denials and _is_recent(denials[0], case):
        return Answer(False, record_in_words(denials[0], rule), cite([d for d in denials if _is_recent(d, case)]))
    if wanted and BEHAVIOR in rule.concept.ancestors and not records and not rule.window:
        rivals = [rival for rival in rivals_of(rule, rule, case) if _is_recent(rival, case)]
        if rivals and not case.records.ended_after(rivals[0]):
            return Answer(False, record_in_words(rivals[0], rule), cite(rivals))
    return None


def _could_be_it(rule: Has, case: Case) -> list[Record]:
    """Records whose meaning is not known, and that would count if they were of the concept."""
    records = case.records.unresolved(rule.concept, allergy=rule.allergy)
    counting = (r for r in records if r.stance != Stance.DENIED and timing(rule, r, case)[0] is not False)
    return [record for record in counting if by_route(rule, record, wanted=False)[0] is not False]


def _is_recent(record: Record, case: Case) -> bool:
    return bool(record.written and not case.calendar.expired(record.written.latest, case.policy.note_days))


def _silence(rule: Has, weighed: Sequence[_Weighed], denials: Sequence[Record], case: Case, *, wanted: bool) -> Answer:
    """Silence clears a "must not have", and leaves a "must have" unknown. What came near is shown."""
    near = [record for record, _, _ in weighed] or list(denials)
    reason = f"no record shows {name_of(rule)}"
    if weighed:
        reason = f"{record_in_words(near[0], rule)}, but it {weighed[0][2]}"
    elif denials:
        reason += f", and {record_in_words(near[0], rule)}{'' if denies_all(near[0], rule) else ' in part'}"
    elif wanted and (near := other_kinds(rule, case)):
        reason += f", and {record_in_words(near[0], rule)}"
    answer = Answer(None, reason, cite(near), likely_verdict=False if near else None)
    if case.unread(Kind.ALLERGY if rule.allergy else rule.concept.kind):
        return replace(answer, reason=f"{reason}, and part of the chart could not be read", likely_verdict=None)
    if (topic := _topic(rule)) in case.chart.kept_back:
        return replace(answer, reason=f"{reason}, and the EHR's {topic} could not be read", likely_verdict=None)
    return answer if wanted else replace(answer, holds=False, by_silence=True, likely_verdict=None)


def _topic(rule: Has) -> Topic | None:
    if rule.allergy or rule.concept.kind != Kind.PROCEDURE:
        return None
    if rule.tense == Tense.PLANNED:
        return Topic.PLANNED_PROCEDURES
    return Topic.IMPLANTS if _IMPLANT in (rule.concept.id, *rule.concept.ancestors) else None
