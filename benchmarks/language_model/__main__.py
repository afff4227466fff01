"""python -m benchmarks.language_model DATA_FOLDER passages|reading|drafting [--unanswered FILE]"""

import argparse
import json
from pathlib import Path

from benchmarks.language_model import drafting, passages, reading

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("part", choices=["passages", "reading", "drafting"])
parser.add_argument("--unanswered", type=Path, help="Write the requests that have no recorded answer. Score nothing.")
options = parser.parse_args()

if options.part == "passages":
    passages.report(options.data)
else:
    replay = {"reading": reading, "drafting": drafting}[options.part]
    missed = replay.report(options.data, is_scored=not options.unanswered)
    if options.unanswered:
        options.unanswered.write_text("".join(f"{json.dumps(each)}\n" for each in missed), encoding="utf-8")
