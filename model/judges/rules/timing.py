"""Whether one record falls in the time that a criterion asks about: ever, now, or in a window."""

from model.chart import Kind
from model.judges.rules.case import Case
from model.judges.rules.records import Record, Stance
from model.plan.tree import Has, Tense, Window

CANCER = "diagnosis:cancer"
BEHAVIOR = "diagnosis:health behavior"
ADDICTION = "diagnosis:substance use disorder"
OFTEN_PAST = frozenset({"drug:anticancer therapy", "procedure:surgery", "procedure:radiation therapy", CANCER})
# One attack, however long ago, shows each of these for life.
_SHOWN_BY_AN_ATTACK = tuple(
    f"diagnosis:{name}"
    for name in (
        "asthma",
        "cerebrovascular disease",
        "chronic obstructive pulmonary disease",
        "coronary artery disease",
        "diabetes mellitus",
        "heart failure",
        "hypertension",
        "sickle cell disease",
    )
)
_OPERATIONS = ("procedure:surgery", "procedure:major surgery")
_TOBACCO = "diagnosis:tobacco use"  # "a smoking history" is said as often of one who has quit
_LONG_EPISODE = 90  # days: one that may last longer, such as a pregnancy, is not dated by its onset alone

_NEVER_MEANT_OF_THE_PAST = frozenset({"diagnosis:pregnancy", "diagnosis:breastfeeding", "diagnosis:smoking"})

IS_PLANNED = "is planned"
IS_HISTORY = "is told as history"
IS_UNDATED = "has no date of its own"
MAY_BE_OLDER = "is not known to have lasted that long"
SEEMS_NEWER = "seems to have begun too lately"

# Whether it does, and if not surely so, why: a clause that follows the record's name.
Timing = tuple[bool | None, str]


def timing(rule: Has, record: Record, case: Case) -> Timing:
    if record.until:
        case.calendar.watch(record.until.earliest)
    if rule.allergy:
        return (False, "is no longer active") if record.over and rule.tense != Tense.EVER else (True, "")
    if record.stance == Stance.PLANNED:
        return _planned(rule, record, case)
    if rule.tense == Tense.PLANNED and record.concept.kind == Kind.PROCEDURE:
        if rule.window and _within(rule.window, record, case)[0] is not False:
            return None, "is not a plan, though the criterion's period may reach back as well"
        return _not_a_plan(record, case)
    if rule.window:
        return (_within if rule.window.relation == "within" else _begun)(rule.window, record, case)
    if rule.tense == Tense.EVER:
        return True, ""
    if rule.tense == Tense.PLAIN and _shows_for_life(record, rule, case):
        return True, ""
    holds, why = is_current(record, case, as_operation=rule.concept.id in _OPERATIONS)
    if holds and _is_old_habit(rule, record, case):
        return None, "is too long ago to show a present habit"
    if record.lull and record.concept.kind == Kind.DIAGNOSIS and rule.tense == Tense.PLAIN:
        is_given_up = (
            holds is False and BEHAVIOR in record.concept.ancestors and ADDICTION not in record.concept.ancestors
        )
        return False if is_given_up else None, record.lull
    # A bare "stroke", "cancer" or "chemotherapy" is as often meant of the past as of the present.
    may_mean_past = "event" in record.concept.tags or not OFTEN_PAST.isdisjoint(record.concept.ancestors)
    if rule.tense == Tense.PLAIN and record.historical and not record.over and record.concept.lasts_days is None:
        is_kept = record.concept.kind == Kind.DIAGNOSIS and _TOBACCO not in record.concept.ancestors
        return (True, "") if is_kept else (holds or None, why)
    may_mean_past = may_mean_past or (record.historical and not record.last)
    is_of_now = rule.concept.id in _NEVER_MEANT_OF_THE_PAST or (rule.concept.name.startswith("acute ") and record.last)
    if rule.tense == Tense.PLAIN and holds is False and may_mean_past and not is_of_now:
        return None, f"{why}, and the criterion does not say whether the past counts"
    return holds, why


def _planned(rule: Has, record: Record, case: Case) -> Timing:
    when = record.due or record.written
    if when and case.calendar.expired(when.latest, case.policy.note_days):
        return False, "was planned long ago"
    if record.due and case.calendar.expired(record.due.latest, 0):
        return None, "was due before now, and may have been done"
    if rule.tense != Tense.PLANNED:
        return None if rule.tense == Tense.PLAIN else False, IS_PLANNED
    if record.due and rule.window and not case.calendar.reached(rule.window.length.before(record.due.earliest)):
        return None, f"is not due within {rule.window.length}"
    return True, IS_PLANNED


def _not_a_plan(record: Record, case: Case) -> Timing:
    """A procedure that was done shows no plan for another. One that a note merely names may be either."""
    is_coded_as_done = not record.from_note and ("lasting" in record.concept.tags or not record.last)
    is_done = record.historical or record.narrated or record.over or is_coded_as_done
    if is_done or is_current(record, case, as_operation=True)[0] is False:
        return False, "is not a plan"
    return None, "may already be done"


def _shows_for_life(record: Record, rule: Has, case: Case) -> bool:
    diseases = (case.vocabulary[id] for id in _SHOWN_BY_AN_ATTACK if id in record.concept.ancestors)
    return "event" in record.concept.tags and any(disease.is_a(rule.concept) for disease in diseases)


def _is_old_habit(rule: Has, record: Record, case: Case) -> bool:
    is_habit = BEHAVIOR in rule.concept.ancestors and ADDICTION not in rule.concept.ancestors
    return bool(is_habit and record.written and case.calendar.expired(record.day, case.policy.order_days))


def is_current(record: Record, case: Case, *, as_operation: bool = False) -> Timing:
    """A mastectomy lasts for life, but the operation is soon over."""
    holds, why = _goes_on(record, case, as_operation=as_operation)
    return (None, record.lull) if holds and record.lull else (holds, why)


def _goes_on(record: Record, case: Case, *, as_operation: bool) -> Timing:
    concept = record.concept
    if concept.kind == Kind.PROCEDURE and "lasting" in concept.tags and not as_operation:
        return True, ""
    if record.over and concept.kind != Kind.PROCEDURE:
        return False, "has ended"
    if concept.kind == Kind.DRUG:
        return _in_use(record, case)
    if concept.kind == Kind.PROCEDURE and record.goes_on:
        if record.over:
            return False, "has ended"
        is_old = record.written and case.calendar.expired(
            record.day, case.policy.order_days if record.active else case.policy.procedure_days
        )
        return (None, "may have gone on since") if is_old else (True, "")
    lasts = case.policy.procedure_days if concept.kind == Kind.PROCEDURE else case.policy.lasts(concept)
    if lasts is None:
        may_be_over = CANCER in concept.ancestors or (_TOBACCO in concept.ancestors and not record.last)
        return (None, IS_HISTORY) if record.historical and may_be_over else (True, "")
    if record.historical and not record.last:
        return False, IS_HISTORY
    when = record.last or record.written
    if not when:
        return None, "has no date"
    if case.calendar.expired(when.latest, lasts):
        return False, "is too long ago to be current"
    if concept.kind == Kind.PROCEDURE and not record.last and not record.from_note:
        return None, IS_UNDATED
    return (None, "is not said to be going on") if record.narrated and not record.last else (True, "")


def _in_use(record: Record, case: Case) -> Timing:
    if record.brief:
        is_open = (
            record.active and record.last and not case.calendar.expired(record.last.latest, case.policy.procedure_days)
        )
        return (None if is_open else False), "was given in hospital or as a single dose"
    if record.until:
        return True, ""
    if record.narrated and not (record.historical and not record.last):
        days = case.policy.procedure_days if record.last else case.policy.note_days
        if record.written and case.calendar.expired(record.day, days):
            return False, "is too long ago to be current"
        return None, "is not said to be going on"
    if not record.last:
        return (False, IS_HISTORY) if record.historical else (None, "has no date")
    if record.runs_out and case.calendar.expired(record.runs_out.latest, 0):
        may_be_renewed = record.active or not case.calendar.expired(record.runs_out.latest, case.policy.procedure_days)
        return None if may_be_renewed else False, "has run out"
    days = case.policy.order_days if record.active else case.policy.note_days
    if not case.calendar.expired(record.last.latest, case.policy.lasts(record.concept) or days):
        return True, ""
    return (
        (None, "is an old order that nothing confirms") if record.active else (False, "is too long ago to be current")
    )


def _within(window: Window, record: Record, case: Case) -> Timing:
    concept = record.concept
    is_lasting = concept.kind == Kind.DIAGNOSIS and case.policy.lasts(concept) is None and "event" not in concept.tags
    is_drug = concept.kind == Kind.DRUG and not record.narrated
    is_long = (
        concept.kind == Kind.DIAGNOSIS and "event" not in concept.tags and (concept.lasts_days or 0) > _LONG_EPISODE
    )
    is_relied_on = record.goes_on and concept.kind == Kind.PROCEDURE and "lasting" not in concept.tags
    goes_on = is_current(record, case)[0] if is_drug or is_lasting or is_long or is_relied_on else False
    if goes_on and (is_drug or is_relied_on):
        return True, ""
    outside = f"is not within the last {window.length}"
    if (is_lasting or is_long) and goes_on is not False:
        # No washout passes while the disease lasts, so this clock does not move.
        is_seen = record.last and not case.calendar.expired(record.last.earliest, window.length.days)
        return (True, "") if is_seen else (None, "may have gone on since")
    if record.last:
        last = (
            record.until if is_drug and record.until and not record.lull else record.last
        )  # a washout starts when the order ends
        inside = case.calendar.within(last, window.length)
        may_have_lasted = record.runs_out and case.calendar.within(record.runs_out, window.length)
        if inside is False and (goes_on is None or may_have_lasted):
            return None, "may have gone on since"
        return inside, outside if inside is False else "is dated too vaguely"
    if (known := record.no_later_than or record.written) and case.calendar.within(known, window.length) is False:
        return False, outside
    return None, IS_UNDATED


def _begun(window: Window, record: Record, case: Case) -> Timing:
    """Only the earliest record tells when something began, so a late one says nothing against a long course."""
    known = record.began or record.written
    is_recent = case.calendar.within(known, window.length) if known else None
    if window.relation == "new":
        if is_recent is False:
            return False, f"began more than {window.length} ago"
        return (True, "") if is_recent and record.began else (None, "has no date of onset")
    holds, why = is_current(record, case) if record.concept.kind == Kind.DRUG else (True, "")
    if not holds:
        return holds, why
    if is_recent is False:
        return True, ""
    return None, SEEMS_NEWER if is_recent and record.began and record.from_note else MAY_BE_OLDER
