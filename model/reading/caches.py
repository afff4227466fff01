"""Templates and copied text repeat most lines, within a chart and across charts, so each is read once a process."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any, TypeVar, cast

_LINES_KEPT = 20_000

Function = TypeVar("Function", bound=Callable[..., Any])

_clearers: list[Callable[[], None]] = []


def once_a_text(function: Function) -> Function:
    """As `lru_cache`, for a function that is given a patient's words."""
    cached = lru_cache(_LINES_KEPT)(function)
    _clearers.append(cached.cache_clear)
    return cast(Function, cached)


def forget_texts() -> None:
    """So that no text of a forgotten patient stays in memory."""
    for clear in _clearers:
        clear()
