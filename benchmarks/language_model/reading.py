"""Screens the labelled sets as `screen --pairs` does, while a loopback server plays a large model's answers back.

An answer is found by the digest of its request. A change to the rules can change which passages a request holds. The
answer then still stands if the patient and the criterion are the same, and every passage that it cites is still there.
"""

from collections import Counter, defaultdict
from pathlib import Path

from agent.language_model.approval import record_check
from agent.language_model.settings import LanguageModelSettings
from agent.reports.jsonl import as_json
from agent.runs.site import Site
from benchmarks.language_model.sets import AS_OF, PARTS, RECORDED, digest, is_set_aside, read_lines, screened
from benchmarks.scoring import score_criteria
from model.learned.language_model.task import Use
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


def report(site: Site, data: Path, *, is_scored: bool) -> list[dict]:
    return [each for name in AS_OF for each in replay_set(site, data / "judged" / name, is_scored=is_scored)]


def replay_set(site: Site, folder: Path, *, is_scored: bool) -> list[dict]:
    """Returns the requests that had no answer."""
    replay, plain = Replay(read_lines(RECORDED / f"{folder.name}.jsonl")), screened(site, folder)
    with MockChat(replay) as chat:
        site.settings.language_model = model = LanguageModelSettings(url=chat.url, name="replay", reads_charts=True)
        record_check(site.store, model, serves=chat.serves, uses=[Use.READING])  # a recording cannot sit the check
        replayed = screened(site, folder)
        site.settings.language_model = LanguageModelSettings()
    print(f"{folder.name}: requests {dict(replay.counts)}")
    if is_scored:
        ways = {"replayed": replayed, "no language model": plain}
        results = {way: {pair: as_json(each) for pair, each in own.items()} for way, own in ways.items()}
        _print_scores(folder, results)
    return [each | {"set": folder.name} for each in replay.missed]


def _print_scores(folder: Path, results: dict[str, dict]) -> None:
    labels = read_lines(folder / "labels.jsonl")
    for way, own in results.items():
        for part, sides in PARTS.items():
            figures = score_criteria(own, [each for each in labels if is_set_aside(each["patient"]) in sides])
            shown = ", ".join(f"{key} {figures[key]:.3f}" for key in ("accuracy", "macro_f1"))
            print(f"{folder.name}, {way}, {part}, {figures['criteria']} criteria: {shown}")
    replayed, plain = ({pair: each["outcome"] for pair, each in own.items()} for own in results.values())
    print(f"{folder.name}: outcomes changed: {sum(replayed[pair] != plain[pair] for pair in plain)} of {len(plain)}")
