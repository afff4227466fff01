"""Reads JSON Lines, plain or gzipped, as the labelled sets are published."""

import gzip
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from model.errors import InputError

T = TypeVar("T")


def read_lines(path: Path, read: Callable[[dict[str, Any]], T], *, needs: str) -> list[T]:
    """`needs` says what each line must hold, for the message about one that `read` cannot take."""
    items = []
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, start=1):
                try:
                    if line.strip():
                        items.append(read(json.loads(line)))
                except (AttributeError, KeyError, RecursionError, TypeError, ValueError):
                    raise InputError(f"Line {number} of {path} cannot be read: each must be {needs}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError) as error:
        raise InputError(f"Cannot read {path}: {error}. Check the file.") from None
    if not items:
        raise InputError(f"{path} is empty: each line must be {needs}.")
    return items
