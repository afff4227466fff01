"""How long records are believed. A site changes these in its settings, and a study in its file."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Self

from model.errors import InputError
from model.terminology.concept import Concept


@dataclass(frozen=True, slots=True)
class Policy:
    washout_days: int = 90  # a blocker that ends this soon makes the patient `eligible_later`
    order_days: int = 455  # an active order, with nothing since, shows current use for a year's refills and a quarter
    note_days: int = 180  # a drug named in a note is taken to be current for this long
    procedure_days: int = 30  # a procedure, or an order during a stay, is taken to be going on for this long
    lasts_days: dict[str, int] = field(default_factory=dict)  # by concept id, in place of the vocabulary's

    def lasts(self, concept: Concept) -> int | None:
        return self.lasts_days.get(concept.id, concept.lasts_days)

    def changed(self, changes: Iterable[tuple[str, int]]) -> Self:
        """With a study's changes, each named by a field or by a concept id."""
        names = [f.name for f in fields(self) if f.name != "lasts_days"]
        policy = self
        for name, days in changes:
            if name in names:
                policy = replace(policy, **{name: days})  # type: ignore[arg-type]
            elif ":" in name:
                policy = replace(policy, lasts_days={**policy.lasts_days, name: days})
            else:
                raise InputError(f"Unknown policy {name!r}: use {', '.join(names)} or a concept id.")
        return policy
