"""Kleene's three-valued logic, with None for unknown."""

from collections.abc import Iterable


def at_least(count: int, values: Iterable[bool | None]) -> bool | None:
    values = list(values)
    if values.count(True) >= count:
        return True
    return False if len(values) - values.count(False) < count else None


def any_holds(values: Iterable[bool | None]) -> bool | None:
    return at_least(1, values)


def all_hold(values: Iterable[bool | None]) -> bool | None:
    values = list(values)
    return at_least(len(values), values)


def opposite(value: bool | None) -> bool | None:
    return None if value is None else not value


def agreed(values: Iterable[bool | None]) -> bool | None:
    """The value, if it is the same in every case."""
    distinct = set(values)
    return distinct.pop() if len(distinct) == 1 else None
