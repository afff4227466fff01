"""`trialsieve screen` as a user runs it, in an empty home."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from benchmarks.scoring import read_results

_READ_IN_PART = 3  # the exit status


def screen(
    source: Path, studies: Path, as_of: object, pairs: Path | None, *, language_model: str = ""
) -> dict[tuple[str, str], dict[str, Any]]:
    """The results of these pairs, or of all, by patient and study. `language_model` is the URL of one that reads."""
    with tempfile.TemporaryDirectory() as home:
        output, whom = Path(home) / "results.jsonl", ["--pairs", str(pairs)] if pairs else ["--all"]
        env = {**os.environ, "TRIALSIEVE_HOME": home}
        if language_model:
            settings = {"URL": language_model, "NAME": "replay", "READS_CHARTS": "true"}
            env |= {f"TRIALSIEVE_LANGUAGE_MODEL__{name}": value for name, value in settings.items()}
            _run(env, "language-model", "check")
        inputs = ["--source", source, "--study", studies, "--as-of", as_of, *whom]
        _run(env, "screen", *inputs, "--format", "jsonl", "--output", output)
        return read_results(output)


def _run(env: dict[str, str], *arguments: object) -> None:
    command = [str(each) for each in (Path(sys.executable).with_name("trialsieve"), *arguments)]
    done = subprocess.run(command, env=env, capture_output=True, text=True)
    if done.returncode not in (0, _READ_IN_PART):
        raise RuntimeError(done.stdout + done.stderr)
