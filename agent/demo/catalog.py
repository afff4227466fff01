"""The illnesses, tests and words that invented charts are drawn from."""

from functools import cache
from pathlib import Path
from typing import Any

import msgspec
import yaml

from model.chart import Sex


class Treatment(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    any: list[str]
    chance: float = 1
    days: int | None = None


class Illness(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """Its fields are explained at the top of `data/illnesses.yaml`."""

    words: list[str]
    codes: dict[str, str]
    text: str = ""
    chance: float = 0
    given: dict[str, float] = {}
    unless: list[str] = []
    sex: Sex | None = None
    ages: tuple[int, int] = (0, 120)
    since: tuple[int, int] = (200, 4000)
    lasts: int | None = None
    admitted: bool = False
    fatal: float = 0
    drugs: list[Treatment] = []
    procedures: list[Treatment] = []
    labs: dict[str, tuple[float, float]] = {}
    symptoms: list[str] = []
    plans: list[str] = []


class Assay(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """A lab test, a vital sign or a score."""

    name: str
    usual: tuple[float, float]
    bounds: tuple[float, float]
    loinc: str = ""
    unit: str = ""
    words: list[str] = []
    written: str = ""  # the unit, as a note gives it
    grades: list[str] = []
    normal: tuple[float, float] | None = None
    digits: int = 0
    chance: float = 0
    category: str = "laboratory"


@cache
def illnesses() -> dict[str, Illness]:
    return msgspec.convert(table("illnesses"), dict[str, Illness])


@cache
def assays() -> dict[str, Assay]:
    return msgspec.convert(table("tests"), dict[str, Assay])


@cache
def ingredient_of(drug: str) -> tuple[str, str]:
    """Its RxNorm code and name."""
    ((code, name),) = (ingredient for start, ingredient in table("codes")["drugs"].items() if drug.startswith(start))
    return code, name


@cache
def table(name: str) -> Any:
    return yaml.safe_load((Path(__file__).parent / "data" / f"{name}.yaml").read_text(encoding="utf-8"))
