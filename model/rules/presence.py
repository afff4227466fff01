"""Whether the patient has a diagnosis, drug, procedure or allergy."""

import re
from collections.abc import Sequence

from model.chart import Kind
from model.criteria.tree import Has, Qualifier, Tense
from model.rules.answer import Answer, cited
from model.rules.case import Case
from model.rules.records import Record, Stance
from model.rules.timing import CANCER, Timing, is_current, timing
from model.terminology.concept import Concept, Route

_METASTASIS = "diagnosis:metastatic cancer"


def judge_presence(rule: Has, case: Case, *, wanted: bool) -> Answer:
    records = case.records.under(rule.concept.id, allergy=rule.allergy)
    weighed = [
        (record, *_weighed(rule, record, case, wanted=wanted)) for record in records if record.stance != Stance.DENIED
    ]
    if found := [record for record, holds, _ in weighed if holds]:
        return _contradiction(rule, found, records, case) or Answer(True, f"{_told(found[0], rule)}", _cite(found))
    denials = _denials(rule, records, case)
    if doubts := [(record, why) for record, holds, why in weighed if holds is None]:
        record, why = doubts[0]
        if not (denials and all(r.stance == Stance.DOUBTED and r.day <= denials[0].day for r, _ in doubts)):
            return Answer(None, f"{_told(record, rule)}, but it {why}", _cite([record for record, _ in doubts]))
    is_plain = all(qualifier.understood for qualifier in rule.qualifiers)
    if denials and (is_plain or not wanted):
        return _denied(rule, denials, case, wanted=wanted)
    sex = case.chart.patient.sex
    if rule.concept.sex and sex and rule.concept.sex != sex and not records and (is_plain or not wanted):
        return Answer(False, f"the patient is {sex}", case.patient_evidence(sex))
    if broader := _broader(rule, case, wanted=wanted):
        return Answer(None, f"{_told(broader[0], rule)}, but not whether it is {rule.concept.name}", _cite(broader))
    return _silence(rule, weighed, case, wanted=wanted)


def signs_of(rule: Has, case: Case) -> tuple[bool | None, str]:
    """Whether any record shows a study's subject, or may. One that others contradict still does."""
    records = (record for record in case.records.under(rule.concept.id) if record.stance != Stance.DENIED)
    possible = None
    for record in records:
        holds = timing(rule, record, case)[0]
        if holds and record.stance != Stance.DOUBTED:
            return True, _told(record, rule)
        possible = possible or (record if holds is not False else None)
    possible = possible or next(iter(_broader(rule, case, wanted=True)), None)
    return (None, _told(possible, rule)) if possible else (False, "")


def _weighed(rule: Has, record: Record, case: Case, *, wanted: bool) -> Timing:
    if any(record.concept.is_a(kind) for kind in rule.excepting):
        return False, "is among the exceptions"
    if not wanted and _is_own_disease(rule, record.concept, case):
        return False, "is the study's own disease"
    holds, why = timing(rule, record, case)
    if holds is False:
        return holds, why
    objections = [
        (holds, why),
        _by_route(rule, record, wanted=wanted),
        *(_qualified(q, record, case) for q in rule.qualifiers),
    ]
    if record.stance == Stance.DOUBTED and not rule.suspected:
        objections.append((None, "is not confirmed"))
    if any(kind.is_a(record.concept) for kind in rule.excepting):
        objections.append((None, "may be among the exceptions"))
    if not wanted and not rule.qualifiers and not rule.allergy and rule.concept in case.own_diseases:
        objections.append((None, "may be the study's own disease"))
    return min(objections, key=lambda objection: {False: 0, None: 1, True: 2}[objection[0]])


def _is_own_disease(rule: Has, concept: Concept, case: Case) -> bool:
    """ "Other malignancy" in a lung cancer study counts neither the lung cancer nor its metastases."""
    for own in case.own_diseases:
        if own.is_a(rule.concept) and (own != rule.concept or rule.other):
            if concept.is_a(own) or own.is_a(concept) or (CANCER in own.ancestors and _is_spread(concept)):
                return True
    return False


def _by_route(rule: Has, record: Record, *, wanted: bool) -> Timing:
    if rule.concept.kind != Kind.DRUG or rule.allergy:
        return True, ""
    route = next((route for route in (Route.TOPICAL, Route.INHALED) if route in record.concept.tags), record.route)
    is_local = route in (Route.TOPICAL, Route.INHALED)
    if rule.route == Route.UNSTATED:
        is_meant = route in rule.concept.tags or (route == Route.INHALED and (wanted or rule.concept == record.concept))
        return (None, f"is {route}, and the criterion names no route") if is_local and not is_meant else (True, "")
    if route == Route.UNSTATED:
        is_usual = rule.route == Route.SYSTEMIC and record.concept != rule.concept and record.from_note
        return (
            (True, "")
            if is_usual or (rule.route == Route.SYSTEMIC and not record.from_note)
            else (None, "has no route")
        )
    return route == rule.route, f"is {route}"


def _qualified(qualifier: Qualifier, record: Record, case: Case) -> Timing:
    is_anticancer = not {"drug:anticancer therapy", "procedure:radiation therapy"}.isdisjoint(record.concept.ancestors)
    if qualifier.indication and is_anticancer and _is_only_cancer(qualifier.indication, case):
        return True, ""
    words = " ".join(record.words.lower().replace("-", " ").split())

    def longest(wordings: Sequence[str]) -> int:
        said = (
            w for w in wordings if w in words and re.search(rf"(?<!not )(?<!non )(?<!no )\b{re.escape(w)}\b", words)
        )
        return max(map(len, said), default=0)

    confirmed, denied = longest(qualifier.wordings), longest(qualifier.contraries)
    if confirmed > denied:
        return True, ""
    return (False, f"is not {qualifier.text}") if denied else (None, f"does not show “{qualifier.text}”")


def _is_only_cancer(concept: Concept, case: Case) -> bool:
    """If so, it is what any anticancer treatment was for."""
    cancers = [record.concept for record in case.records.under(CANCER) if record.stance == Stance.AFFIRMED]
    primaries = [c for c in cancers if c.is_a(concept) or not (concept.is_a(c) or _is_spread(c))]
    return bool(primaries) and not _is_spread(concept) and all(c.is_a(concept) for c in primaries)


def _is_spread(concept: Concept) -> bool:
    """Whether it tells of a cancer's spread or tissue, and so may be no cancer of its own."""
    return _METASTASIS in concept.ancestors or "histology" in concept.tags


def _contradiction(rule: Has, found: Sequence[Record], records: Sequence[Record], case: Case) -> Answer | None:
    latest = found[0]
    if rule.window and rule.window.relation == "new":
        earlier = [r for r in records if r.stance == Stance.AFFIRMED and timing(rule, r, case)[0] is False]
        if earlier:
            return Answer(None, f"{_told(latest, rule)}, but also earlier", _cite([latest, earlier[-1]]))
    for concept in dict.fromkeys(record.concept for record in found):
        against = [
            record
            for id in sorted(concept.rivals)
            for record in case.records.under(id)
            if record.stance == Stance.AFFIRMED
            and not record.concept.is_a(rule.concept)
            and is_current(record, case)[0]
        ]
        denials = [r for r in records if r.stance == Stance.DENIED and r.concept in (concept, rule.concept)]
        against += [record for record in denials if record.day >= latest.day]
        is_state = concept.kind == Kind.DRUG and rule.tense != Tense.EVER and not rule.window
        against += [
            r for r in records if is_state and r.concept == concept and r.over and not r.brief and r.day > latest.day
        ]
        if not against:
            return None
    return Answer(
        None, f"{_told(latest, rule)}, yet {_told(against[0], rule)}", _cite([latest, *against[:2], *found[1:]])
    )


def _denials(rule: Has, records: Sequence[Record], case: Case) -> list[Record]:
    """ "No cancer" denies every cancer, unless the chart also records one."""
    broader = [
        record
        for record in case.records.above(rule.concept, allergy=rule.allergy)
        if record.stance == Stance.DENIED
        and all(r.stance == Stance.DENIED for r in case.records.under(record.concept.id, allergy=rule.allergy))
    ]
    own = [record for record in records if record.stance == Stance.DENIED and record.concept == rule.concept]
    return sorted([*own, *broader], key=lambda record: record.day, reverse=True)


def _denied(rule: Has, denials: Sequence[Record], case: Case, *, wanted: bool) -> Answer:
    denial = denials[0]
    if not denial.written or case.calendar.expired(denial.written.latest, case.policy.note_days):
        silence = _silence(rule, [], case, wanted=wanted)
        return Answer(
            silence.holds, f"{_told(denial, rule)}; {silence.reason} since", _cite(denials), silence.by_silence
        )
    return Answer(False, _told(denial, rule), _cite(denials))


def _broader(rule: Has, case: Case, *, wanted: bool) -> list[Record]:
    """ "Lung cancer" may be non-small cell, unless the chart says elsewhere which kind it is."""
    return [
        record
        for record in case.records.above(rule.concept, allergy=rule.allergy)
        if record.stance == Stance.AFFIRMED
        and "broad" not in record.concept.tags
        and timing(rule, record, case)[0] is not False
        and (wanted or record.concept not in case.own_diseases or not rule.concept.is_a(case.vocabulary[_METASTASIS]))
        and not any(
            other.concept != record.concept and not rule.concept.is_a(other.concept) and other.stance == Stance.AFFIRMED
            for other in case.records.under(record.concept.id, allergy=rule.allergy)
        )
    ]


def _silence(rule: Has, weighed: Sequence[tuple[Record, bool | None, str]], case: Case, *, wanted: bool) -> Answer:
    """Silence clears a "must not have", and leaves a "must have" unknown."""
    others = [record for record, _, _ in weighed]
    absent = f"no record shows {'allergy to ' if rule.allergy else ''}{rule.concept.name}"
    reason = f"{_told(others[0], rule)}, but it {weighed[0][2]}" if weighed else absent
    if case.unread(Kind.ALLERGY if rule.allergy else rule.concept.kind):
        return Answer(None, f"{reason}, and part of the chart could not be read", _cite(others))
    return Answer(None if wanted else False, reason, _cite(others), by_silence=not wanted)


def _told(record: Record, rule: Has) -> str:
    name = f"allergy to {record.concept.name}" if rule.allergy else record.concept.name
    verb = {Stance.DENIED: "denied", Stance.DOUBTED: "suspected"}.get(
        record.stance, "noted" if record.from_note else "recorded"
    )
    if record.over and record.concept.kind == Kind.DRUG:
        name = f"past {name}"
    when = record.began or record.last or record.written
    return f"{name} is {verb}" + (f" ({when})" if when else "")


def _cite(records: Sequence[Record]) -> tuple:
    """One record of each concept before any second one, and those of flagged notes last."""
    firsts = {record.concept: record for record in reversed(records) if not record.evidence.flag}
    ordered = sorted(records, key=lambda record: (bool(record.evidence.flag), firsts.get(record.concept) is not record))
    return cited(record.evidence for record in ordered)
