"""Which of a study's arms a patient fits. The open arm that they come nearest to decides the outcome."""

from dataclasses import replace
from datetime import date

from model.screening import ArmFit, Judgment, Screening


def with_arms(screening: Screening) -> Screening:
    """Says which arms fit, and sets aside the criteria of every arm but the nearest, so that they rule nobody out."""
    if not (screening.arms and screening.criteria):
        return screening
    criteria = [replace(judgment, is_aside=False) for judgment in screening.criteria]

    def blockers(arm: ArmFit) -> list[Judgment]:
        return [each for each in criteria if each.rules_out and (not each.arms or arm.name in each.arms)]

    def distance(arm: ArmFit) -> tuple[bool, int, date, int, int]:
        last_day = max((each.clears_on or date.max for each in blockers(arm)), default=date.min)
        unmet = sum(not each.favourable for each in criteria if arm.name in each.arms)
        return not arm.is_open, len(arm.lacking), last_day, len(blockers(arm)), unmet

    nearest = min(screening.arms, key=distance)
    return replace(
        screening,
        arms=tuple(replace(arm, fits=not (arm.lacking or blockers(arm))) for arm in screening.arms),
        criteria=tuple(replace(each, is_aside=bool(each.arms) and nearest.name not in each.arms) for each in criteria),
    )


def arms_in_words(screening: Screening) -> str:
    """A sentence to follow the summary, with its leading space."""
    fitting = [arm.name if arm.is_open else f"{arm.name} (closed)" for arm in screening.arms if arm.fits]
    return f" Fits {', '.join(fitting)}." if fitting else ""
