"""Screens the labelled sets with `trialsieve screen`, while a loopback server plays a large model's answers back.

An answer is found by the digest of its request. A change to the rules can change which passages a request holds. The
answer then still stands if the patient and the criterion are the same, and every passage that it cites is still there.
"""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from contextlib import closing
from pathlib import Path

from agent.language_model.approval import record_check
from agent.settings import Settings
from agent.store.database import open_store
from benchmarks.language_model.sets import AS_OF, PARTS, RECORDED, digest, is_set_aside, read_lines
from model.language_model.task import Use
from tests.chat_server import Asked, MockChat, verdict


class Replay:
    def __init__(self, recorded: list[dict]) -> None:
        self._by_request = {each["request"]: each for each in recorded}
        self._by_question = defaultdict(list)
        for each in recorded:
            self._by_question[each["question"]].append(each)
        self.counts, self.missed = Counter[str](), []

    def __call__(self, asked: Asked) -> dict:
        lines = asked.text.splitlines()
        request, question = digest(asked.instructions, asked.text), digest(asked.instructions, lines[0], *lines[-2:])
        if found := self._by_request.get(request):
            self.counts["exact"] += 1
            return verdict(found["verdict"], *found["passages"], reason=found["reason"])
        numbers = {digest(text): number for number, text in asked.passages().items()}
        for found in self._by_question[question]:
            if numbers.keys() >= set(found["cited"]):
                self.counts["other passages"] += 1
                return verdict(found["verdict"], *map(numbers.get, found["cited"]), reason=found["reason"])
        self.counts["missed"] += 1
        self.missed.append({"request": request, "question": question, "text": asked.text, "passages": numbers})
        return verdict("unknown")


def report(data: Path, *, is_scored: bool) -> list[dict]:
    missed = []
    for name in AS_OF:
        replay, folder = Replay(read_lines(RECORDED / f"{name}.jsonl")), data / "judged" / name
        with tempfile.TemporaryDirectory() as scratch, MockChat(replay) as chat:
            home, model = Path(scratch), {"url": chat.url, "name": "replay", "reads_charts": True}
            settings = Settings(home=home, language_model=model)
            with closing(open_store(settings)) as store:  # a recording cannot sit the check
                record_check(store, settings.language_model, serves=chat.serves, uses=[Use.READING])
            results = {"replayed": _screen(folder, home, model)}
            print(f"{name}: requests {dict(replay.counts)}")
            if is_scored:
                results["no language model"] = _screen(folder, home, {})
                _print_scores(data.parent / "tools" / "score.py", folder, results)
        missed += [each | {"set": name} for each in replay.missed]
    return missed


def _screen(folder: Path, home: Path, model: dict) -> dict:
    variables = {f"TRIALSIEVE_LANGUAGE_MODEL__{name.upper()}": str(value) for name, value in model.items()}
    command = [
        *(Path(sys.executable).with_name("trialsieve"), "screen", "--source", folder / "fhir", "--format", "jsonl"),
        *("--study", folder / "studies.jsonl.gz", "--pairs", folder / "pairs.tsv", "--as-of", str(AS_OF[folder.name])),
    ]
    env = {**os.environ, **variables, "TRIALSIEVE_HOME": str(home)}
    lines = subprocess.run(command, env=env, stdout=subprocess.PIPE, check=True).stdout.splitlines()
    return {(each["patient"], each["study"]): each for each in map(json.loads, lines)}


def _print_scores(scorer: Path, folder: Path, results: dict[str, dict]) -> None:
    score, labels = runpy.run_path(str(scorer))["score_criteria"], read_lines(folder / "labels.jsonl")
    for way, own in results.items():
        for part, sides in PARTS.items():
            figures = score(own, [each for each in labels if is_set_aside(each["patient"]) in sides])
            shown = ", ".join(f"{key} {figures[key]:.3f}" for key in ("accuracy", "macro_f1"))
            print(f"{folder.name}, {way}, {part}, {figures['criteria']} criteria: {shown}")
    replayed, plain = ({pair: each["outcome"] for pair, each in own.items()} for own in results.values())
    print(
        f"{folder.name}: outcomes that differ: {sum(replayed[pair] != plain[pair] for pair in plain)} of {len(plain)}"
    )
