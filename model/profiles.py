"""Which models to run."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class ModelSettings:
    profile: str = "compact"
