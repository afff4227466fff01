"""Times whole commands side by side, and exits with 1 if a figure misses its target. It needs idle cores.

python -m benchmarks.speed ../shared [ROW ...]
"""

import argparse
import os
import platform
import sys
import tempfile
from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.rows import ROWS


def main() -> None:
    rows = "\n".join(f"  {name:10} {row.__doc__}" for name, row in ROWS.items())
    parser = argparse.ArgumentParser(
        description=__doc__, epilog=f"rows:\n{rows}", formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("shared", type=Path, help="the folder of data/ and studies/")
    parser.add_argument("rows", nargs="*", help="all of them, if none is named")
    parser.add_argument("--share", type=float, default=0.05, help="how much of the paper's cohort to screen, twice")
    parser.add_argument("--stored", type=int, default=10_000, help="how many charts to count a funnel over")
    parser.add_argument("--one-core", action="store_true", help="compare CPU times on one thread, for a busy machine")
    parser.add_argument("--baseline-every", type=int, default=1, help="time the baseline on one patient in this many")
    options = parser.parse_args()
    if unknown := set(options.rows) - set(ROWS):
        parser.error(f"there is no row {', '.join(sorted(unknown))}: choose from {', '.join(ROWS)}")
    if not (options.shared / "data").is_dir():
        parser.error(f"{options.shared} has no data folder")

    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}")
    missed = []
    for name in options.rows or ROWS:
        print(f"\n{name}: {ROWS[name].__doc__}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            bench = Bench(
                options.shared.resolve(),
                Path(folder),
                share=options.share,
                stored=options.stored,
                one_core=options.one_core,
                baseline_every=options.baseline_every,
            )
            ROWS[name](bench)
        missed += bench.missed
    sys.exit(f"\nMissed: {'; '.join(missed)}" if missed else 0)


if __name__ == "__main__":
    main()
