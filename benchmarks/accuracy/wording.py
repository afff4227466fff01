"""The figures that need no fitting: negation in notes, one-criterion cases, and the share of criteria understood."""

import re
import subprocess
import sys
from pathlib import Path

from benchmarks import assertions, understanding
from benchmarks.accuracy.figures import Figure, share


def negation(data: Path) -> Figure:
    """F1 on the held-out half. It is 2J / (1 + J) of the share J, which is given Wilson's interval."""
    counts = assertions.measure(data / "text" / "assertions.jsonl")["held out"]["negation"]
    overlap = share(counts.right, counts.found + counts.labelled - counts.right)
    return Figure(*(2 * each / (1 + each) for each in (overlap.value, overlap.low, overlap.high) if each is not None))


def cases(data: Path) -> tuple[int, int]:
    """How many are right through the real command, and how many there are."""
    shared, command = data.resolve().parent, Path(sys.executable).with_name("trialsieve")
    arguments = [shared / "tools" / "run_cases.py", shared / "cases" / "criteria.toml", "--command", command]
    ran = subprocess.run([sys.executable, *arguments, "--at-least", "0"], check=True, capture_output=True, text=True)
    right, total = re.findall(r"(\d+) of (\d+) cases right", ran.stdout)[-1]
    return int(right), int(total)


def understood(data: Path, *, every: int = 1) -> dict[str, Figure]:
    return {name: share(each.count, each.total) for name, each in understanding.measure(data, every=every).items()}
