"""How many cores a process may keep busy."""

import os
import sys

_has_one_core = False


def usable_cores(asked: int) -> int:
    """The number asked for; for 0, OMP_NUM_THREADS, or else every core that the process is allowed to run on."""
    if _has_one_core:
        return 1
    limit = os.environ.get("OMP_NUM_THREADS", "")
    allowed = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count()
    return asked or (int(limit) if limit.isdecimal() else 0) or allowed or 1


def keep_to_one_core() -> None:
    """For a process that is one of as many as there are cores."""
    global _has_one_core
    _has_one_core = True
