"""`trialsieve screen` as a user runs it, in an empty home."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.scoring import read_results

_READ_IN_PART = 3  # the exit status


def screen(source: Path, studies: Path, as_of: object, pairs: Path | None) -> dict[tuple[str, str], dict[str, Any]]:
    """The results of these pairs, or of all, by patient and study."""
    with tempfile.TemporaryDirectory() as home:
        output, whom = Path(home) / "results.jsonl", ["--pairs", str(pairs)] if pairs else ["--all"]
        command = [Path(sys.executable).with_name("trialsieve"), "screen", "--source", source, "--study", studies]
        command += ["--as-of", str(as_of), *whom, "--format", "jsonl", "--output", output]
        done = subprocess.run(command, env={**os.environ, "TRIALSIEVE_HOME": home}, capture_output=True, text=True)
        if done.returncode not in (0, _READ_IN_PART):
            raise RuntimeError(done.stderr)
        return read_results(output)
