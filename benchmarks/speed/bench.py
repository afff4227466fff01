"""Runs commands against the clock, and holds figures to their targets."""

import math
import os
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

import orjson

from model.screening import Outcome

AS_OF = date(2025, 8, 1)
TRIALSIEVE = Path(sys.executable).with_name("trialsieve")
_PARTLY_READ = 3
_ONE_CORE = "BENCH_ONE_CORE"


def seconds_now() -> float:
    """For a command that times parts of itself, by the same measure as the bench that started it."""
    return time.process_time() if _ONE_CORE in os.environ else time.perf_counter()


@dataclass(frozen=True, slots=True)
class Timing:
    seconds: float
    gigabytes: float  # the peak of its largest process
    output: Path

    def pairs(self, *outcomes: Outcome) -> set[tuple[str, str]]:
        """Of a screen: each patient and study with one of these outcomes."""
        with self.output.open("rb") as lines:
            return {(r["patient"], r["study"]) for r in map(orjson.loads, lines) if r["outcome"] in outcomes}


@dataclass
class Bench:
    shared: Path
    folder: Path
    share: float  # of the paper's cohort
    stored: int  # how many charts a funnel is counted over
    baseline_every: int  # the baseline is timed on one patient in this many
    one_core: bool  # each command gets one thread, and CPU time counts in place of the clock's
    missed: list[str] = field(default_factory=list)

    @property
    def registry(self) -> Path:
        return self.shared / "data/registry/studies-v2.jsonl.gz"

    @property
    def _threads(self) -> dict[str, str]:
        return {"OMP_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false", _ONE_CORE: "1"} if self.one_core else {}

    def empty_home(self) -> Path:
        return Path(tempfile.mkdtemp(dir=self.folder))

    def screen(
        self, name: str, source: Path, study: Path, *options: object, home: Path | None = None, as_of: date = AS_OF
    ) -> Timing:
        flags = ["--source", source, "--study", study, "--as-of", as_of, "--format", "jsonl"]
        return self.time(name, TRIALSIEVE, "screen", *flags, *options, home=home)

    def time(self, name: str, *command: object, home: Path | None = None) -> Timing:
        """With the default settings, and an empty home unless one is given."""
        env = {key: value for key, value in os.environ.items() if not key.startswith("TRIALSIEVE_")}
        env = {key: value for key, value in env.items() if not key.endswith("_NUM_THREADS")}
        env |= self._threads
        env["TRIALSIEVE_HOME"] = str(home or self.empty_home())
        output = self.empty_home() / "output"
        with output.open("wb") as results, tempfile.TemporaryFile("w+") as messages:
            began = time.perf_counter()
            process = subprocess.Popen(list(map(str, command)), env=env, stdout=results, stderr=messages)
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - began
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, _PARTLY_READ):
                messages.seek(0)
                sys.exit(f"{name} failed:\n{messages.read()}")
        cpu, gigabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e9
        print(f"  {name:52} {seconds:7.1f} s {cpu:7.1f} CPU s {gigabytes:5.2f} GB", flush=True)
        return Timing(cpu if self.one_core else seconds, gigabytes, output)

    def delegate(self, module: str, *options: object) -> None:
        """Runs a benchmark that prints its own figures, and exits with 1 if it misses its target."""
        command = [sys.executable, "-m", module, *map(str, options)]
        if subprocess.run(command, env=os.environ | self._threads, check=False).returncode:
            self.missed.append(module)

    def expect(self, name: str, figure: float, *, least: float = -math.inf, most: float = math.inf) -> None:
        target = f"at least {least:g}" if most == math.inf else f"at most {most:g}"
        is_met = least <= figure <= most
        print(f"  {'met' if is_met else 'MISSED':6} {name}: {figure:.3g} (target: {target})", flush=True)
        if not is_met:
            self.missed.append(name)
