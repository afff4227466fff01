"""python -m benchmarks.model_card ../shared/data [--only TABLE ...] [--beside TITLE CHECKPOINT] [--validation]"""

import argparse
from pathlib import Path

from agent.training.public import PublicData
from benchmarks.model_card import compose, picking, ranker
from benchmarks.model_card.bench import Bench
from benchmarks.pages import DOCS, fill
from model.learned.models import load_models
from model.learned.profiles import ModelSettings
from model.learned.training.splits import Split
from model.terminology.vocabulary import load_vocabulary

CARD = DOCS / "models.md"
TABLES = {
    "picking": picking.picking,
    "unread": compose.unread,
    "rule-made": compose.rule_made,
    "mimic": compose.mimic,
    "classifier": ranker.classifier,
    "calibration": ranker.calibration,
    "tuning": ranker.tuning,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--beside", nargs=2, metavar=("TITLE", "CHECKPOINT"), help="another one on the same encoder")
    parser.add_argument("--validation", action="store_true", help="to choose settings by: the card is left as it is")
    arguments = parser.parse_args()
    split = Split.VALIDATION if arguments.validation else Split.TEST
    measured = {"Shipped": load_models(ModelSettings(), load_vocabulary())}
    if arguments.beside:
        title, path = arguments.beside
        measured[title] = load_models(ModelSettings(checkpoint=Path(path)), load_vocabulary())
    bench = Bench(PublicData(arguments.data), split, measured)
    for name in arguments.only:
        table = TABLES[name](bench)
        print(table, end="\n\n", flush=True)
        if split == Split.TEST:
            fill(CARD, name, table)


if __name__ == "__main__":
    main()
