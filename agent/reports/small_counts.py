"""Counts that may leave the hospital."""

SMALLEST = 11  # the threshold that the US Centers for Medicare & Medicaid Services use for a cell
_ROUNDED_TO = 5


def rounded(count: int) -> int:
    """0 for a small count. The others are rounded, or the difference of two would give a small one away."""
    return 0 if count < SMALLEST else round(count / _ROUNDED_TO) * _ROUNDED_TO


def masked(count: int) -> int | str:
    return rounded(count) or f"<{SMALLEST}"
