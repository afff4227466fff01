"""The presets in vendors.toml, which explains each field."""

import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True, slots=True, kw_only=True)
class Vendor:
    trusts_last_updated: bool
    refetch_days: int
    lacks: Sequence[str]
    not_exported: Sequence[str]
    always_narrowed: Sequence[str]
    double_checked: Sequence[str]
    searches_links: bool
    holds_opt_outs: bool
    undated: Sequence[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class Narrowing:
    parameter: str
    values: Sequence[str]
    rare: Sequence[str]


@dataclass(frozen=True, slots=True, kw_only=True)
class OutcomeCode:
    withholds: bool = False
    notice: str = ""


_PRESETS = tomllib.loads(files("fhir_adapters.server").joinpath("vendors.toml").read_text(encoding="utf-8"))
VENDORS = {name: Vendor(**_PRESETS["vendors"]["generic"] | own) for name, own in _PRESETS["vendors"].items()}
NARROWINGS = {kind: Narrowing(**fields) for kind, fields in _PRESETS["narrowings"].items()}
OUTCOME_CODES = {code: OutcomeCode(**meaning) for code, meaning in _PRESETS["outcome_codes"].items()}
