"""How often Python looks for garbage, in a process that is Trialsieve's own."""

import gc


def collect_seldom() -> None:
    """Charts are millions of small objects with no cycles, which the collector would only scan again and again."""
    gc.set_threshold(100_000, 20, 20)
