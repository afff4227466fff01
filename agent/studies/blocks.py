"""Criteria text as blocks: each list item or paragraph, with its wrapped lines joined and its marker taken off."""

import re
from dataclasses import dataclass, replace
from itertools import pairwise

from agent.studies.headings import read_heading
from agent.studies.words import APPENDED_LIMIT

# Word saves its Symbol and Wingdings bullets as private-use characters.
GLYPHS = "•·°▪▫◦‣⁃∙○●■□◆◇♦❖➢➤►▶✓✔☐§\uf000-\uf0ff"
_MARKERS = {
    "bullet": rf"[{GLYPHS}]\s*|\*\s+|\*(?=\w[^*]*$)|[-–—]{{1,3}}\s+|[-–—]{{1,3}}(?=[^\W\d])(?!.*--$)|\+\s+(?=[A-Z])",
    "ring": r"o(?:\s{2,}|\s(?=[A-Z]))",
    # "3.1 Patients" is numbering and "1.5 mg" is not: a quantity goes on in lower case or in a short unit.
    "outline": r"\d+(?:\.\d+){2,}\.?\s+|\d+\.\d+(?:\.\s+|\s{2,}|\s(?=[A-Z][a-z]{2}|(?:No|At|An?) |[A-Z]{4}))",
    "number": r"\d{1,3}(?:\.\)?(?:\s+|(?=[^\W\d]))|\s?[-–]\s+(?=[A-Z])|\s{2,}(?=[A-Z]))|[IE] ?\d{1,2}[.:)]\s+",
    "bracketed": r"\(?\d{1,3}\)\s*|\[\d{1,3}\]\s*",
    "roman": r"\(?(?:i{1,3}|iv|vi{0,3}|ix|xi{0,3})[.)]\s+",
    "letter": r"\(?[a-z][.)]\s+",
    "capital": r"\(?(?:[A-Z]|[IVX]{2,4})(?:\)\s+|\.\s+(?![a-z]))",  # but not "H. pylori"
}
_MARKER = re.compile("|".join(f"(?P<{style}>{pattern})" for style, pattern in _MARKERS.items()))
_EMPHASIS = re.compile(r"^#{1,6} +|^\*\*([^*]+)\*\*")  # Markdown's, on a heading
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")
_SPACES = str.maketrans(
    dict.fromkeys("\xa0\u2002\u2003\u2007\u2009\u202f\u3000", " ") | dict.fromkeys("\x00\u200b\ufeff\xad")
)
_WRAP_WIDTHS = range(55, 121)


@dataclass(frozen=True, slots=True)
class Block:
    text: str
    indent: int = 0
    style: str = ""  # of its marker; empty for a paragraph


def read_blocks(text: str) -> list[Block]:
    lines = [line.expandtabs(4).rstrip() for line in _ESCAPE.sub(r"\1", text.translate(_SPACES)).splitlines()]
    width = _wrap_width(lines)
    blocks: list[Block] = []
    for above, line in pairwise(["", *lines]):
        if not line:
            continue
        block = as_block(line)
        if above and _continues(blocks[-1], above, line, block, width):
            blocks[-1] = replace(blocks[-1], text=f"{blocks[-1].text} {' '.join(line.split())}".strip())
        else:
            blocks.append(block)
    return [block for block in blocks if re.search(r"\w", block.text)]


def as_block(line: str) -> Block:
    text, style = line.lstrip(), ""
    indent = len(line) - len(text)
    text = _EMPHASIS.sub(r"\1", text)
    for _ in range(2):  # the registry puts its own bullet before the author's
        if marker := _MARKER.match(text + " "):
            text, style = text[marker.end() :], marker.lastgroup or ""
    return Block(" ".join(text.split()), indent, style)


def _wrap_width(lines: list[str]) -> int | None:
    """The column at which the text was hard-wrapped, if some full line plainly runs on into the next."""
    lengths = sorted(map(len, lines))
    # Tools append unwrapped lines to wrapped records, so a lone long line does not set the width.
    width = max((length for length in lengths if length in _WRAP_WIDTHS), default=None)
    if width is None or sum(length > width for length in lengths) > len(lengths) // 10:
        return None
    for above, line in pairwise(lines):
        runs_on = line and (line.lstrip()[0].islower() or line[0] == " ") and not as_block(line).style
        if runs_on and _is_full(above, line, width):
            return width
    return None


def _is_full(above: str, line: str, width: int) -> bool:
    return len(above) <= width < len(above) + len(line.split()[0]) + 4


def _continues(last: Block, above: str, line: str, block: Block, width: int | None) -> bool:
    if APPENDED_LIMIT.fullmatch(line):
        return False
    if not last.text:  # a marker on a line of its own, as text copied from a PDF has it
        return True
    full = width is not None and _is_full(above, line, width)
    hangs = bool(last.style) and block.indent > last.indent + 1
    if block.style:  # a wrapped sentence can go on with "- " or "2. "
        return full and hangs and not above.endswith((":", ".", ";")) and block.text[:1].islower()
    if full and (hangs or (not last.style and not above.endswith((".", ":")))):
        return True
    if (
        read_heading("".join(block.text.partition(":")[:2]))
        or read_heading(last.text)
        or block.text.upper() in ("OR", "AND")
    ):
        return False
    if hangs:
        return not above.endswith(":")
    if block.text[0].islower():
        return full or (len(above) >= _WRAP_WIDTHS.start and not above.endswith((".", ";", ":")))
    return full and not last.style
