"""python -m benchmarks.language_model DATA_FOLDER reading|drafting [--unanswered FILE]"""

import argparse
import json
from pathlib import Path

from benchmarks.language_model import drafting, reading

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("part", choices=["reading", "drafting"])
parser.add_argument("--unanswered", type=Path, help="Write the requests that have no recorded answer. Score nothing.")
options = parser.parse_args()

missed, is_scored = [], not options.unanswered
match options.part:
    case "reading":
        missed = reading.report(options.data, is_scored=is_scored)
    case "drafting":
        missed = drafting.report(options.data, is_scored=is_scored)
if options.unanswered:
    options.unanswered.write_text("".join(f"{json.dumps(each)}\n" for each in missed), encoding="utf-8")
