"""The tab-separated files in data/."""

from importlib.resources import files


def read_table(name: str) -> list[list[str]]:
    """The cells of each row, without the comments and the header."""
    lines = (files("model.reading.notes") / "data" / name).read_text(encoding="utf-8").splitlines()
    return [line.split("\t") for line in lines if line and not line.startswith("#")][1:]
