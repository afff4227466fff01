"""Tables of measured figures, and their places in the docs."""

import re
from collections.abc import Iterable, Sequence
from pathlib import Path

DOCS = Path(__file__).parents[1] / "docs"


def markdown(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in (headings, ["---"] * len(headings), *rows))


def fill(page: Path, name: str, table: str) -> None:
    """Replaces what stands between `<!-- name -->` and `<!-- /name -->`."""
    before, _, after = re.split(f"<!-- /?{name} -->", page.read_text(encoding="utf-8"))
    page.write_text(f"{before}<!-- {name} -->\n{table}\n<!-- /{name} -->{after}", encoding="utf-8")
