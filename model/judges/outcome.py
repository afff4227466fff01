"""From a pair's verdicts to its outcome, also after staff have corrected some."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date

from model.judges.arms import arms_in_words, with_arms
from model.screening import Basis, Judgment, Outcome, Screening, Verdict
from model.study import Section

# The share of its score that a pair keeps when a criterion rules it out, and when a quote that is in doubt would.
_RULED_OUT, _TO_VERIFY = 0.25, 0.6


@dataclass(frozen=True, slots=True)
class Correction:
    verdict: Verdict
    explanation: str


def concluded(screening: Screening) -> Screening:
    """With the outcome that its criteria and relevance give. `summary` holds the reason for the relevance so far."""
    screening = _by_criteria(with_arms(screening))
    if not (screening.relevant and screening.arms):
        return screening
    if screening.outcome.listed and not any(arm.is_open for arm in screening.arms):
        screening = replace(
            screening, outcome=Outcome.EXCLUDED, eligible_on=None, summary="Every arm is closed or full."
        )
    return replace(screening, summary=screening.summary + arms_in_words(screening))


def _by_criteria(screening: Screening) -> Screening:
    blockers = [judgment for judgment in screening.criteria if judgment.rules_out]
    eligible_on = _eligible_on(blockers)
    if blockers and not eligible_on and screening.relevant:
        return replace(screening, outcome=Outcome.EXCLUDED, eligible_on=None, summary=_blocked("Ruled out", blockers))
    if not screening.relevant:
        return screening
    if eligible_on:
        summary = _blocked(f"Ruled out until {eligible_on}", blockers)
        return replace(screening, outcome=Outcome.ELIGIBLE_LATER, eligible_on=eligible_on, summary=summary)
    own = [judgment for judgment in screening.criteria if not judgment.is_aside]
    unknown = sum(judgment.verdict == Verdict.UNKNOWN or judgment.basis == Basis.MODEL for judgment in own)
    summary = f"Nothing rules the patient out. Still to check: {unknown} of {len(own)} criteria."
    return replace(screening, outcome=Outcome.CANDIDATE, eligible_on=None, summary=summary)


def share_kept(criteria: Sequence[Judgment]) -> float:
    if any(judgment.rules_out for judgment in criteria):
        return _RULED_OUT
    return _TO_VERIFY if any(judgment.verify and not judgment.is_aside for judgment in criteria) else 1.0


def corrected(screening: Screening, corrections: Mapping[int, Correction]) -> Screening:
    """With staff's verdicts, by criterion index, in place of the machine's."""
    if not corrections or not screening.criteria:
        return screening
    criteria = list(screening.criteria)
    for index, correction in corrections.items():
        criteria[index] = replace(
            criteria[index],
            verdict=correction.verdict,
            basis=Basis.REVIEWER,
            explanation=correction.explanation,
            clears_on=None,
            verify=False,
        )
    criteria = list(with_arms(replace(screening, criteria=tuple(criteria))).criteria)
    score = min(1.0, screening.score * share_kept(criteria) / share_kept(screening.criteria))
    return concluded(replace(screening, criteria=tuple(criteria), score=score, reasons=_corrected_reasons(criteria)))


def _corrected_reasons(criteria: Sequence[Judgment]) -> tuple[str, ...]:
    """The machine's own reasons rest on verdicts that no longer stand."""
    reasons = []
    for section, how in ((Section.INCLUSION, "met"), (Section.EXCLUSION, "cleared")):
        if own := [each for each in criteria if each.section == section and not each.for_person]:
            settled = sum(each.favourable and each.basis != Basis.MODEL for each in own)
            reasons.append(f"With staff's corrections, {settled} of {len(own)} {section} criteria are {how}.")
    if any(each.rules_out and each.basis == Basis.REVIEWER for each in criteria):
        reasons.append("A correction rules the patient out, which lowers the rank.")
    return tuple(reasons)


def _eligible_on(blockers: Sequence[Judgment]) -> date | None:
    days = [judgment.clears_on for judgment in blockers if judgment.clears_on]
    return max(days) if days and len(days) == len(blockers) else None


def _blocked(lead: str, blockers: Sequence[Judgment]) -> str:
    more = f" and {len(blockers) - 1} more" if len(blockers) > 1 else ""
    return f"{lead} by “{' '.join(blockers[0].text.split())}”{more}."
