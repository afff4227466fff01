"""python -m benchmarks.language_model DATA_FOLDER passages|reading|drafting [--unanswered FILE]"""

import argparse
import json
import tempfile
from pathlib import Path

from agent.runs.site import Site
from agent.settings import Settings
from benchmarks.language_model import drafting, passages, reading

parser = argparse.ArgumentParser(usage=__doc__)
parser.add_argument("data", type=Path)
parser.add_argument("part", choices=["passages", "reading", "drafting"])
parser.add_argument("--unanswered", type=Path, help="Write the requests that have no recorded answer. Score nothing.")
options = parser.parse_args()

missed, is_scored = [], not options.unanswered
match options.part:
    case "passages":
        with tempfile.TemporaryDirectory() as home, Site(Settings(home=Path(home))) as site:
            passages.report(site, options.data)
    case "reading":
        missed = reading.report(options.data, is_scored=is_scored)
    case "drafting":
        missed = drafting.report(options.data, is_scored=is_scored)
if options.unanswered:
    options.unanswered.write_text("".join(f"{json.dumps(each)}\n" for each in missed), encoding="utf-8")
