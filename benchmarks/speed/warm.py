"""Screens a source for one study after another in one process, and prints the seconds of each but the first.

python -m benchmarks.speed.warm SOURCE STUDIES
"""

import sys

from agent.operating.garbage import collect_seldom
from agent.reports.jsonl import as_json
from agent.runs.once import open_screen
from agent.runs.request import Request
from agent.runs.site import Site
from agent.settings import load_settings
from agent.studies.read import read_studies
from benchmarks.speed.bench import AS_OF, seconds_now


def main(source: str, studies: str) -> None:
    with Site(load_settings()) as site:
        for number, study in enumerate(read_studies(studies)):
            site.screener().forget()  # so that whatever it knows of a chart comes from the store
            began = seconds_now()
            with open_screen(site, Request(source=source, studies=[study], as_of=AS_OF), lambda _: None) as screen:
                listed = [as_json(each) for own in screen.results() for each in own if each.outcome.listed]
            if number:
                print(seconds_now() - began, len(listed), flush=True)


if __name__ == "__main__":
    collect_seldom()
    main(*sys.argv[1:])
