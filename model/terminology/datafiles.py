"""The tab-separated files under data/, which hold all of the vocabulary's words."""

import csv
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from model.errors import TrialsieveError

DATA = Path(__file__).parent / "data"


def read_rows(name: str) -> list[dict[str, str]]:
    """The rows of data/NAME.tsv by column. Cells left off the end of a row are empty."""
    with (DATA / f"{name}.tsv").open(encoding="utf-8") as file:
        lines = (line for line in file if not line.startswith("#"))
        return list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE, restval=""))


def values(cell: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, cell.split("|")))) if cell else ()


@cache
def word_list(name: str) -> tuple[str, ...]:
    """One of the named lists in data/word_lists.tsv."""
    return tuple(word for row in read_rows("word_lists") if row["list"] == name for word in values(row["words"]))


def package_folder(package: str) -> Path:
    """Where a dependency keeps its files, found without running it."""
    spec = find_spec(package)
    if not spec or not spec.origin:
        raise TrialsieveError(f"The package {package} is missing. Install Trialsieve again, with its dependencies.")
    return Path(spec.origin).parent
