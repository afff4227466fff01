"""The real app, but for two kinds of chart: one kills its process, and one raises an error that quotes it."""

import os
import signal

from agent.runs import doubts
from workers import app

__all__ = ["app"]

_save_chart = doubts.save_chart


def _save_or_fail(session, row, chart, **options):
    _save_chart(session, row, chart, **options)
    if "Poison" in chart.patient.name:
        os.kill(os.getpid(), signal.SIGKILL)
    if "Raises" in chart.patient.name:
        raise ValueError(repr(chart))


doubts.save_chart = _save_or_fail
