"""SMART scopes: those to ask for, and what the granted ones allow."""

import re
from collections.abc import Iterable

_READ_SCOPE = re.compile(r"\w+/(\w+|\*)\.(?:read|\*|c?ru?d?s?)(?:\?.*)?")


def scopes_for(reads: Iterable[str], writes: Iterable[str], *, v2: bool) -> list[str]:
    """A scope for each type, because Oracle Health takes no wildcard."""
    writes = set(writes)
    if v2:
        return [f"system/{name}.{'cruds' if name in writes else 'rs'}" for name in sorted({*reads, *writes})]
    return [f"system/{name}.read" for name in sorted({*reads, *writes})] + [
        f"system/{name}.write" for name in sorted(writes)
    ]


def readable_types(scopes: Iterable[str]) -> set[str]:
    """A wildcard gives "*"."""
    return {match[1] for scope in scopes if (match := _READ_SCOPE.fullmatch(scope))}
