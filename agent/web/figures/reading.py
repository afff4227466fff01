"""As much of a chart's reading as a page can wait for: a thousand notes would hold it up."""

from collections.abc import Collection
from dataclasses import replace
from datetime import date

from model.chart import Chart
from model.reading.chart import Reading, read_chart
from model.terminology.vocabulary import Vocabulary

_NOTES_FOR_TRENDS = 20  # the latest
_NOTES_FOR_TUMOURS = 50  # of the oldest, which hold the diagnosis, and as many of the latest


def read_for_page(chart: Chart, vocabulary: Vocabulary, as_of: date, *, cited: Collection[str] = ()) -> Reading:
    """The `cited` resources are read wherever they stand."""

    def read(*, latest: int, oldest: int = 0) -> Reading:
        skipped = range(oldest, len(chart.notes) - latest)
        notes = tuple(note for index, note in enumerate(chart.notes) if index not in skipped or note.resource in cited)
        return read_chart(replace(chart, notes=notes), vocabulary, as_of)

    reading = read(latest=_NOTES_FOR_TRENDS)
    if reading.tumours and len(reading.chart.notes) < len(chart.notes):
        return read(latest=_NOTES_FOR_TUMOURS, oldest=_NOTES_FOR_TUMOURS)
    return reading


def notes_left_out(chart: Chart) -> int:
    """At most, from a tumour's history."""
    return max(0, len(chart.notes) - 2 * _NOTES_FOR_TUMOURS)
