"""The pages of the manual, and the code in them."""

import re
import shlex
import textwrap
from pathlib import Path

from typer.testing import CliRunner

from agent.cli.app import app

ROOT = Path(__file__).resolve().parents[3]
PAGES = [
    "README.md",
    "CONTRIBUTING.md",
    "CHANGELOG.md",
    *sorted(f"docs/{path.name}" for path in (ROOT / "docs").glob("*.md")),
]

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def prose(page):
    return _BLOCK.sub("", read(page))


def blocks(page, language):
    return [textwrap.dedent(code) for marked, code in _BLOCK.findall(read(page)) if marked == language]


def commands(block):
    """The words of each line of shell. Of `NAME=$(command)` it gives the command's."""
    lines = re.sub(r"\w+=\$\((.*)\)", r"\1", block.replace("\\\n", " ")).splitlines()
    return [words for line in lines if (words := shlex.split(line, comments=True))]


def block_with(page, words):
    return commands(next(block for block in blocks(page, "sh") if words in block))


def run(lines, **meanings):
    """Each line's output. `meanings` stand in for the example's own ids."""
    outputs = []
    for _, *words in lines:
        arguments = [meanings.get(word, word) for word in words]
        result = CliRunner().invoke(app, arguments, input="a long passphrase\n", catch_exceptions=False)
        assert result.exit_code == 0, result.output
        outputs.append(result.stdout)
    return outputs
