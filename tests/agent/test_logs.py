import json
import logging
import sys

import pytest

from agent.operating.logs import JsonFormatter
from model.errors import TrialsieveError


def line(logger, *, error=None):
    try:
        raise error or ValueError("Ann Smith")
    except Exception:
        record = logging.LogRecord(logger, logging.WARNING, "x.py", 1, "Got %s", ("Patient/ann",), sys.exc_info())
    return JsonFormatter().format(record)


@pytest.mark.parametrize("logger", ["urllib3.connectionpool", "pypdf._reader", "py.warnings", "celery.app.trace"])
def test_what_other_libraries_quote_is_left_out(logger):
    assert "ann" not in line(logger).lower()


def test_a_foreign_error_is_logged_by_kind_and_place():
    assert json.loads(line("agent"))["error"].startswith("Unexpected ValueError in agent/test_logs.py:")


def test_our_own_error_is_logged_in_full():
    assert json.loads(line("agent", error=TrialsieveError("The server is down.")))["error"] == "The server is down."
