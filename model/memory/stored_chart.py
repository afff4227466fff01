"""All that the screener asks of a store."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from model.chart import Chart


@dataclass(slots=True)
class Additions:
    """What a screen worked out that the store did not have."""

    index: bytes | None = None
    notes: bytes | None = None
    entries: dict[bytes, bytes] = field(default_factory=dict)  # vectors and answers, made from this chart
    entries_of_studies: dict[bytes, bytes] = field(default_factory=dict)
    still_used: list[bytes] | None = None  # if text has left the chart: its other entries are to be deleted


class StoredChart(Protocol):
    """A chart in a store, with the `Additions` of earlier screens. They may be of an earlier state of the chart."""

    digest: str
    additions: Additions

    def chart(self) -> Chart: ...

    def index(self) -> bytes | None: ...

    def notes(self) -> bytes | None: ...

    def entries(self, keys: Sequence[bytes]) -> Mapping[bytes, bytes]:
        """Those that the store has, whichever chart or study they were made from."""
