"""python -m benchmarks.accuracy ../shared/data [--fit] [--encoder NAME]

Prints the tables of docs/accuracy.md, and writes them there if they are of the default models.
"""

import argparse
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from benchmarks.accuracy.fitting import fit_weights
from benchmarks.accuracy.tables import SETS, examine_set, figures_table, parts_table, pooled
from benchmarks.pages import DOCS, fill
from model.learned.profiles import ModelSettings
from model.screener import load_screener


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true", help="also replace the shipped ranking weights")
    parser.add_argument("--encoder", default="", help="the phrase ranker's, in place of the default")
    arguments = parser.parse_args()
    models, names = ModelSettings(encoder=arguments.encoder, threads=1), list(SETS)
    produced_by = load_screener(models).version  # also downloads the models, once
    with ProcessPoolExecutor(2) as pool:
        sets = dict(zip(names, pool.map(partial(examine_set, data=arguments.data, models=models), names), strict=True))
    if arguments.fit:
        fit_weights(pooled(sets)).write()
    for name, table in (("figures", figures_table), ("parts", parts_table)):
        text = table(sets)
        print(text, end="\n\n", flush=True)
        if not arguments.encoder:
            fill(DOCS / "accuracy.md", name, text)
    print(f"Produced by {produced_by}")


if __name__ == "__main__":
    main()
