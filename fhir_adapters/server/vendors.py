"""The presets in vendors.toml."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True, slots=True, kw_only=True)
class Vendor:
    trusts_last_updated: bool
    refetch_days: int
    lacks: Sequence[str]
    not_exported: Sequence[str]
    always_narrowed: Sequence[str]
    narrowed: Mapping[str, Mapping[str, Sequence[str]]]


@dataclass(frozen=True, slots=True, kw_only=True)
class OutcomeCode:
    gap: str = ""
    notice: str = ""


_PRESETS = tomllib.loads(files(__package__).joinpath("vendors.toml").read_text(encoding="utf-8"))
VENDORS = {name: Vendor(**_PRESETS["vendors"]["generic"] | own) for name, own in _PRESETS["vendors"].items()}
OUTCOME_CODES = {code: OutcomeCode(**meaning) for code, meaning in _PRESETS["outcome_codes"].items()}
