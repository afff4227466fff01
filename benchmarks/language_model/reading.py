"""Runs `trialsieve screen --pairs` on the labelled sets, while a loopback server plays a large model's answers back."""

from pathlib import Path

from benchmarks.answers import AS_OF
from benchmarks.command import screen
from benchmarks.language_model.replay import Replay
from benchmarks.language_model.sets import RECORDED, read_lines
from benchmarks.pages import DOCS, fill, markdown
from benchmarks.scoring import Results, score_criteria
from benchmarks.set_aside import PARTS, is_set_aside
from model.learned.language_model.check import cases, reading_question
from tests.chat_server import MockChat

_HEADINGS = ("Set", "Criteria", "No language model", "Replayed", "Outcomes changed")
_COUNTED = ("exact", "other passages", "cited passage gone", "never asked")


def report(data: Path, *, is_scored: bool) -> list[dict]:
    """Returns the requests that had no answer."""
    scores, requests, missed = [], [], []
    for name in AS_OF:
        folder, replay = data / "judged" / name, Replay(read_lines(RECORDED / f"{name}.jsonl"))
        replayed = _screened(folder, replay)
        missed += [each | {"set": name} for each in replay.missed]
        requests.append((f"`judged/{name}`", *(replay.counts[each] for each in _COUNTED)))
        if is_scored:
            scores += _scores(folder, _screened(folder, None), replayed)
    print(counts := markdown(("Requests", *map(str.capitalize, _COUNTED)), requests))
    if is_scored:
        print(table := markdown(_HEADINGS, scores))
        fill(DOCS / "language-model.md", "reading", f"{table}\n\n{counts}")
    return missed


def _screened(folder: Path, replay: Replay | None) -> Results:
    inputs = folder / "fhir", folder / "studies.jsonl.gz", AS_OF[folder.name], folder / "pairs.tsv"
    if replay is None:
        return screen(*inputs)
    # A recording cannot sit the check, so the server answers those cases from their key.
    of_check = {reading_question(case).prompt.text for case in (*cases()["reading"], *cases()["orders"])}
    with MockChat(lambda each: replay(each) if each.task == "reading" and each.text not in of_check else None) as chat:
        return screen(*inputs, language_model=chat.url)


def _scores(folder: Path, plain: Results, replayed: Results) -> list[tuple[object, ...]]:
    labels, rows = read_lines(folder / "labels.jsonl"), []
    for part, sides in PARTS.items():
        own = [each for each in labels if is_set_aside(each["patient"]) in sides]
        before, after = score_criteria(plain, own), score_criteria(replayed, own)
        pairs = [pair for pair in plain if is_set_aside(pair[0]) in sides]
        changed = sum(replayed[pair]["outcome"] != plain[pair]["outcome"] for pair in pairs)
        accuracies = (f"{each['accuracy']:.3f}" for each in (before, after))
        rows.append((f"`judged/{folder.name}`, {part}", after["criteria"], *accuracies, f"{changed} of {len(pairs)}"))
    return rows
