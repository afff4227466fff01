"""The lists of reasons for which a patient goes no further, so that a report can count them."""

from agent.store.tables.results import ConsentStep, DecisionRow, ReasonCode, StaffStatus, Stage
from model.errors import InputError

REASONS = {
    ReasonCode.CRITERION: "Fails a criterion",
    ReasonCode.WRONG_DIAGNOSIS: "Does not have the condition",
    ReasonCode.TOO_UNWELL: "Too unwell",
    ReasonCode.CANNOT_CONSENT: "Cannot give consent",
    ReasonCode.OTHER_STUDY: "In another study",
    ReasonCode.OTHER_TREATMENT: "Another treatment is preferred",
    ReasonCode.WINDOW_MISSED: "The enrolment window passed",
    ReasonCode.MOVED: "Moved away, or in care elsewhere",
    ReasonCode.UNREACHABLE: "Could not be reached",
    ReasonCode.NOT_INTERESTED: "Not interested in research",
    ReasonCode.TRAVEL: "Travel or distance",
    ReasonCode.TIME: "Too many visits, or no time",
    ReasonCode.RISKS: "Worried about risks",
    ReasonCode.RANDOMISATION: "Does not want randomisation or placebo",
    ReasonCode.COST: "Cost or insurance",
    ReasonCode.LANGUAGE: "No materials or interpreter for their language",
    ReasonCode.OTHER: "Another reason",
}


def _codes(names: str) -> tuple[ReasonCode, ...]:
    return tuple(map(ReasonCode, names.split()))


REASONS_FOR: dict[Stage | None, tuple[ReasonCode, ...]] = {
    StaffStatus.INELIGIBLE: _codes(
        "criterion wrong_diagnosis too_unwell cannot_consent other_study window_missed moved language other"
    ),
    ConsentStep.PHYSICIAN_REFUSED: _codes("too_unwell other_treatment other_study cannot_consent risks other"),
    StaffStatus.DECLINED: _codes(
        "not_interested travel time risks randomisation other_treatment cost too_unwell language unreachable other"
    ),
    ConsentStep.SCREEN_FAILURE: _codes("criterion wrong_diagnosis too_unwell window_missed other"),
}


def check_reason(stage: Stage | None, code: ReasonCode | None, *, criterion: str, words: str) -> None:
    allowed = REASONS_FOR.get(stage, ())
    if code and code not in allowed:
        advice = f"Choose one of {', '.join(allowed)}." if allowed else "Leave it out."
        raise InputError(f"The reason {code} does not go with {stage or 'no status'}. {advice}")
    if (code == ReasonCode.CRITERION) != bool(criterion):
        raise InputError("The reason “criterion” goes together with one of the study's criteria. Give both or neither.")
    if code == ReasonCode.OTHER and not words.strip():
        raise InputError("Say in a few words what the other reason is.")


def listed_reason(decision: DecisionRow) -> str:
    """Never staff's own words, so it may go into a report. Words with no code count as another reason."""
    if decision.stage not in REASONS_FOR:
        return ""
    code = decision.reason_code or (ReasonCode.OTHER if decision.reason else None)
    return decision.reason_criterion or (REASONS[code] if code else "No reason given")
