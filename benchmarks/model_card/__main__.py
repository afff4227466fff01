"""python -m benchmarks.model_card ../shared/data [--only TABLE ...] [--steps N] [--seeds N]"""

import argparse
import re
from pathlib import Path

from agent.training.public import PublicData
from benchmarks.model_card import compose, enrolment, ranker
from benchmarks.model_card.bench import Bench

CARD = Path(__file__).parents[2] / "docs" / "models.md"
TABLES = {
    "shipped": compose.shipped,
    "mimic": compose.mimic,
    "designs": compose.designs,
    "enrolment": enrolment.enrolment,
    "classifier": ranker.classifier,
    "calibration": ranker.calibration,
    "cva": ranker.history_of_cva,
    "trials": ranker.paper_trials,
    "tuning": ranker.tuning,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--steps", type=int, default=150, help="for each design that is compared")
    parser.add_argument("--seeds", type=int, default=2)
    arguments = parser.parse_args()
    bench = Bench(PublicData(arguments.data), arguments.steps, arguments.seeds)
    for name in arguments.only:
        table = TABLES[name](bench)
        print(table, end="\n\n", flush=True)
        before, _, after = re.split(f"<!-- /?{name} -->", CARD.read_text(encoding="utf-8"))
        CARD.write_text(f"{before}<!-- {name} -->\n{table}\n<!-- /{name} -->{after}", encoding="utf-8")


if __name__ == "__main__":
    main()
