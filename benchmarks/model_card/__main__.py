"""python -m benchmarks.model_card ../shared/data [--only TABLE ...] [--steps N] [--seeds N] [--validation]"""

import argparse
from pathlib import Path

from agent.training.public import PublicData
from benchmarks.model_card import compose, enrolment, ranker
from benchmarks.model_card.bench import Bench
from benchmarks.pages import DOCS, fill
from model.learned.training.splits import Split

CARD = DOCS / "models.md"
TABLES = {
    "shipped": compose.shipped,
    "mimic": compose.mimic,
    "designs": compose.designs,
    "enrolment": enrolment.enrolment,
    "longer": enrolment.longer,
    "classifier": ranker.classifier,
    "calibration": ranker.calibration,
    "trials": ranker.paper_trials,
    "tuning": ranker.tuning,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--steps", type=int, default=200, help="for each design that is compared")
    parser.add_argument("--seeds", type=int, default=2)
    parser.add_argument("--validation", action="store_true", help="to choose settings by: the card is left as it is")
    arguments = parser.parse_args()
    split = Split.VALIDATION if arguments.validation else Split.TEST
    bench = Bench(PublicData(arguments.data), arguments.steps, arguments.seeds, split)
    for name in arguments.only:
        table = TABLES[name](bench)
        print(table, end="\n\n", flush=True)
        if split == Split.TEST:
            fill(CARD, name, table)


if __name__ == "__main__":
    main()
