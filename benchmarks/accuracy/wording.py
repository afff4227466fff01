"""The figures that need no fitting: negation in notes, and the share of criteria understood."""

from pathlib import Path

from benchmarks import assertions, understanding
from benchmarks.accuracy.figures import Figure, share


def negation(data: Path) -> Figure:
    """F1 on the held-out half. It is 2J / (1 + J) of the share J, which is given Wilson's interval."""
    counts = assertions.measure(data / "text" / "assertions.jsonl")["held out"]["negation"]
    overlap = share(counts.right, counts.found + counts.labelled - counts.right)
    return Figure(*(2 * each / (1 + each) for each in (overlap.value, overlap.low, overlap.high) if each is not None))


def understood(data: Path, *, every: int = 1) -> dict[str, Figure]:
    return {name: share(each.count, each.total) for name, each in understanding.measure(data, every=every).items()}
