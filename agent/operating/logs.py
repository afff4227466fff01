"""Logs as JSON lines, with no patient data even when something fails."""

import logging
import sys
import traceback
from datetime import UTC, datetime
from pathlib import Path

import orjson

from model.errors import TrialsieveError

_OURS = ("agent", "fhir_adapters", "model", "workers")
_TRUSTED = (*_OURS, "kombu", "apscheduler", "alembic")


def describe(error: BaseException) -> str:
    """Our own errors are written to hold no patient data. Of any other, only the kind and the place can be shown."""
    if isinstance(error, TrialsieveError):
        return str(error)
    return f"Unexpected {type(error).__name__} in {next(reversed(_places(error)), 'another process')}."


class JsonFormatter(logging.Formatter):
    """Other libraries put URLs, documents and exceptions into their messages, so those are withheld."""

    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": _message(record),
            **getattr(record, "facts", {}),
        }
        if record.exc_info and (error := record.exc_info[1]):
            line |= {"error": describe(error), "trace": _places(error)}
        return orjson.dumps(line, default=str).decode()


class _TerminalFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return _terminal_line(record)


def tidy_terminal_logs() -> None:
    """For a command that sets up no log: each warning is one line, said once however many jobs meet it."""
    said: set[str] = set()

    def is_new(record: logging.LogRecord) -> bool:
        known = (line := _terminal_line(record)) in said
        said.add(line)
        return not known

    if handler := logging.lastResort:
        handler.setFormatter(_TerminalFormatter())
        handler.addFilter(is_new)


def configure_logs(level: int = logging.INFO) -> None:
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.captureWarnings(True)
    for name in _OURS:
        logging.getLogger(name).setLevel(level)


def _terminal_line(record: logging.LogRecord) -> str:
    error = record.exc_info and record.exc_info[1]
    return f"Warning: {record.getMessage()}" + (f": {describe(error)}" if error else "")


def _message(record: logging.LogRecord) -> str:
    package = record.name.partition(".")[0]
    if package in _TRUSTED or record.name.startswith("celery.worker.consumer"):
        return record.getMessage()
    if package == "celery":
        return str(record.msg)
    return f"Withheld, since it may quote a record: see {Path(record.pathname).name}:{record.lineno}"


def _places(error: BaseException) -> list[str]:
    return [f"{'/'.join(Path(f.filename).parts[-2:])}:{f.lineno}" for f in traceback.extract_tb(error.__traceback__)]
